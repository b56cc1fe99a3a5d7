//! Natural loops and their nesting. A cycle with several entries is no loop.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{BlockId, Cfg, Dominators};

/// An inner loop has a lower id than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: SecondaryMap<BlockId, Option<LoopId>>,
}

struct Loop {
    header: BlockId,
    parent: Option<LoopId>,
    /// Some loop around it, or itself: a shortcut on the way to the outermost one found so far.
    outer: LoopId,
    depth: u32,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut found = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        let reachable_predecessors =
            |block| cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from));
        let mut pending = Vec::new();
        for &header in dominators.preorder.iter().rev() {
            let is_latch =
                |&from: &BlockId| cfg.rank(from) >= cfg.rank(header) && dominators.dominates(header, from);
            pending.extend(cfg.predecessors(header).iter().copied().filter(is_latch));
            if pending.is_empty() {
                continue;
            }
            let current = found.loops.next_key();
            found.loops.push(Loop { header, parent: None, outer: current, depth: 1 });
            found.innermost[header] = Some(current);
            while let Some(block) = pending.pop() {
                match found.innermost[block].map(|inner| found.outermost(inner)) {
                    None => {
                        found.innermost[block] = Some(current);
                        pending.extend(reachable_predecessors(block));
                    }
                    Some(inner) if inner != current => {
                        found.loops[inner].parent = Some(current);
                        found.loops[inner].outer = current;
                        pending.extend(reachable_predecessors(found.loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        for id in found.loops.keys().rev() {
            found.loops[id].depth += found.loops[id].parent.map_or(0, |parent| found.loops[parent].depth);
        }
        found
    }

    fn outermost(&mut self, mut id: LoopId) -> LoopId {
        while self.loops[id].outer != id {
            self.loops[id].outer = self.loops[self.loops[id].outer].outer;
            id = self.loops[id].outer;
        }
        id
    }

    /// Every loop, inner ones first.
    pub fn all(&self) -> impl Iterator<Item = LoopId> + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id].parent
    }

    /// The number of loops around `block`.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        let mut around = std::iter::successors(self.innermost[block], |&inner| self.parent(inner));
        around.find(|&outer| outer >= id) == Some(id)
    }
}
