//! A PHI as a rule sees it: one value on each of two sides.
//!
//! The sides of a loop's PHI are the edges that enter the loop, and those that come back to its header. The sides of
//! a PHI with two edges are those, in the order of their blocks, so that all PHIs of a block agree on them.

use egg::Id;
use smallvec::SmallVec;

use super::{Graph, Head, Node, Phi, PhiId};
use crate::ir::{BlockId, ControlFlow, Function, Inst, InstId, Type};

/// The other PHIs of a loop that a rule looks at for each.
const MAX_NEIGHBOURS: usize = 16;

impl Phi {
    /// A PHI of the input of which nothing is known yet.
    pub fn new(id: InstId, block: BlockId, function: &Function, flow: &ControlFlow, graph: &Graph) -> Self {
        let is_merge = function[id].blocks.iter().all(|&from| flow.cfg.rank(from) < flow.cfg.rank(block));
        Self {
            inst: id,
            block,
            weight: 1,
            is_twin: false,
            is_merge,
            second_side: Self::second_side_of(&function[id], block, flow, is_merge),
            is_unrefined: false,
            older_nodes: graph.size(),
            has_one_user: false,
            can_have_twins: true,
            incoming: Vec::new(),
            entering: SmallVec::new(),
            edge_facts: Vec::new(),
            sustains: None,
        }
    }

    /// An edge comes back only from a block that the header dominates. So each entry into an irreducible cycle
    /// counts as a new start.
    fn second_side_of(inst: &Inst, block: BlockId, flow: &ControlFlow, is_merge: bool) -> u64 {
        match inst.blocks[..] {
            [first, second] if is_merge && first != second => 1 << u32::from(first < second),
            _ if is_merge || inst.blocks.len() > u64::BITS as usize => 0,
            _ => {
                let comes_back = |from| flow.cfg.is_reachable(from) && flow.dominators.dominates(block, from);
                inst.blocks.iter().rev().fold(0, |bits, &from| bits << 1 | u64::from(comes_back(from)))
            }
        }
    }

    pub fn is_recurrence(&self) -> bool {
        !self.is_merge && self.second_side != 0
    }

    /// The side of the edge with this index: 0 or 1.
    pub fn side_of(&self, edge: usize) -> usize {
        (self.second_side >> edge & 1) as usize
    }
}

impl Graph {
    /// Lets rules find a new PHI beside the others of its loop.
    pub fn note_phi(&mut self, phi: PhiId, class: Id) {
        if self.phis[phi].is_recurrence() {
            self.recurrences.entry(self.phis[phi].block).or_default().push(class);
        }
    }

    /// The other recurrences of the loop of `phi`, which is the node `own`.
    pub fn neighbours(&self, phi: PhiId, own: Id) -> impl Iterator<Item = Id> {
        let all = self.recurrences.get(&self.phis[phi].block).into_iter().flatten();
        all.copied().filter(move |&other| other != own).take(MAX_NEIGHBOURS)
    }

    /// The value of each side, if all edges of that side have the same.
    pub fn sides(&self, phi: PhiId) -> Option<[Id; 2]> {
        let phi = &self.phis[phi];
        if phi.second_side == 0 {
            return None;
        }
        let mut sides = [None; 2];
        for (edge, &value) in phi.incoming.iter().enumerate() {
            if self.find(*sides[phi.side_of(edge)].get_or_insert(value)) != self.find(value) {
                return None;
            }
        }
        Some([sides[0]?, sides[1]?])
    }

    /// Whether a value that is used in or below the block of `phi` is computed before that block.
    ///
    /// The leaves of the value dominate its use, and so does the block. Those that came before the block therefore
    /// dominate it. The anchor tells that of all leaves but those of regions, so an operation has to be older too.
    pub fn is_there_before(&self, value: Id, phi: PhiId, function: &Function) -> bool {
        let (class, phi) = (self.class(self.plain(value)), &self.phis[phi]);
        let start = self.pin_of(&Node::new(Head::Fixed(function[phi.block].insts[0]), Type::void(), &[]));
        let oldest = self.node(class.members[0]);
        let is_leaf = oldest.args.is_empty() && !matches!(oldest.head, Head::Given(_));
        class.anchor < start && (is_leaf || usize::from(class.members[0]) < phi.older_nodes)
    }
}
