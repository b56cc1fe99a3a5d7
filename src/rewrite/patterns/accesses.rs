//! Matching and building the operations that the graph has no [`Op`] for: loads, stores, read addresses and PHIs.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::bindings::Match;
use crate::egraph::{Graph, Head, Node};
use crate::ir::{Op, Type};
use crate::rules::{AddressOp, Operator, TermId};

/// Whether `node` can be a `wanted`, judging by its head.
pub fn has_head_of(node: &Node, wanted: Operator) -> bool {
    match wanted {
        Operator::Load => matches!(node.head, Head::Fixed(_) | Head::Stripped(_) | Head::Load { .. }),
        Operator::Store => matches!(node.head, Head::Store(_)),
        Operator::Address(AddressOp::Read) => node.head == Head::Read,
        Operator::Address(AddressOp::Relocated) => node.head == Head::Relocated,
        Operator::Address(AddressOp::Copy) => matches!(node.head, Head::Fixed(_)),
        Operator::Address(AddressOp::Gep) => matches!(node.head, Head::Pure(Op::Gep(_))),
        Operator::Phi(_) => matches!(node.head, Head::Phi(_)),
        Operator::Pure(_) | Operator::FCmp => false,
    }
}

/// Lists of operands.
pub type Readings = SmallVec<[SmallVec<[Id; 3]>; 1]>;

/// The ways in which a rule sees the node `id`, which has the head of `op`. None if it is no `op` after all.
pub fn readings(graph: &Graph, id: Id, node: &Node, op: Operator) -> Readings {
    match (op, node.head) {
        (Operator::Phi(op), Head::Phi(phi)) => super::phis::readings(graph, id, phi, op),
        _ => operands(graph, node, op).into_iter().collect(),
    }
}

fn operands(graph: &Graph, node: &Node, op: Operator) -> Option<SmallVec<[Id; 3]>> {
    Some(match (op, node.head) {
        (Operator::Load | Operator::Store, _) => {
            let access = graph.access(node).filter(|_| is_modelled(accessed_type(graph, node)))?;
            node.args.iter().copied().chain([access.memory]).collect()
        }
        (_, Head::Fixed(alloca)) => smallvec![*graph.copy_sources.get(&alloca)?],
        _ => smallvec![node.args[0]],
    })
}

fn accessed_type(graph: &Graph, access: &Node) -> Type {
    if matches!(access.head, Head::Store(_)) { graph.ty(access.args[0]) } else { access.ty }
}

/// Whether the solver knows how a value of this type lies in memory.
fn is_modelled(ty: Type) -> bool {
    (ty.lane_width().is_some() || ty.address_space().is_some())
        && ty.lanes().is_none_or(|lanes| !lanes.scalable)
}

impl Match<'_> {
    fn node(&self, term: TermId) -> &Node {
        self.graph.node(self.bindings.classes[term])
    }

    /// Whether `memory` is what the matched `access` finds, and not merely a refinement of that. The memory of
    /// the output is a refinement only where extraction happens to choose so.
    pub(super) fn finds_memory(&self, access: TermId, memory: TermId) -> bool {
        let (graph, bound) = (self.graph, self.bindings.classes[memory]);
        graph
            .access(self.node(access))
            .is_some_and(|access| graph.resolve(access.memory) == graph.find(bound))
    }

    /// The node for a load or store of the replacement, given the classes of its operands but the memory.
    /// With it comes the matched access at which it stands.
    pub(super) fn new_access(&self, term: TermId, args: &[Id]) -> Option<(Node, Id)> {
        let size = |ty| self.env.module.store_size_of(ty).filter(|_| is_modelled(ty));
        let accesses = self.program.opened.iter().filter_map(|term| {
            self.rule.access(term)?;
            Some((term, self.graph.access(self.node(term))?))
        });
        // By then all accesses of the pattern have been made, as the proof assumes.
        let accesses: SmallVec<[_; 4]> = accesses.collect();
        let &(last, site) = accesses.iter().max_by_key(|(_, access)| access.position)?;
        if !self.finds_memory(last, self.rule.access(term)?.memory) {
            return None;
        }
        let (old, graph) = (self.node(last), self.graph);
        let old_size = size(accessed_type(graph, old))?;
        let node = if let &[value, _] = args {
            // Another thread may own the bytes beside those that the input writes.
            (size(graph.ty(value))? == old_size)
                .then(|| Node::new(old.head, old.ty, &[value, site.address]))?
        } else {
            let ty = self.ty(term)?;
            let is_alike = size(ty)? == old_size
                && graph.plain(site.address) == graph.plain(args[0])
                && !matches!(old.head, Head::Store(_) | Head::Load { is_alike: false, .. });
            let alignments = accesses
                .iter()
                .map(|(_, known)| graph.alignment_near(args[0], known, self.function, self.env.module));
            let align_log2 = alignments.max()?.trailing_zeros() as u8;
            Node::new(Head::Load { at: site.at, align_log2, is_alike }, ty, args)
        };
        Some((node, self.bindings.classes[last]))
    }
}
