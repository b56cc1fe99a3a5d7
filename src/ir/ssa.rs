//! Which definition of a variable reaches each block, and where several meet: the places of PHIs in pruned SSA form.

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use super::{BlockId, Cfg, Dominators, count_steps, filled_map};

/// Where the value comes from that a variable has at the start of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reaching {
    /// No definition lies on any way from the entry.
    Entry,
    /// The last definition in this block.
    End(BlockId),
    /// Different definitions meet at the start of this block, which is in their iterated dominance frontier.
    Merge(BlockId),
}

/// Traces one variable after another. The work for each stays within its live range.
pub struct ReachingDefinitions<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// The blocks at whose start the variable is live.
    live: Vec<BlockId>,
    reaching: SecondaryMap<BlockId, Option<Reaching>>,
    /// The edges into those blocks, as one linked list for each block that they leave.
    edges: Vec<Edge>,
    last_edge: SecondaryMap<BlockId, Option<u32>>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    to: BlockId,
    previous: Option<u32>,
}

impl<'a> ReachingDefinitions<'a> {
    pub fn new(cfg: &'a Cfg, dominators: &'a Dominators) -> Self {
        let count = cfg.block_count();
        let (reaching, last_edge) = (filled_map(count, None), filled_map(count, None));
        let (live, edges) = (Vec::with_capacity(count), Vec::with_capacity(2 * (count - 1)));
        Self { cfg, dominators, live, reaching, edges, last_edge }
    }

    /// Traces a variable that the reachable blocks `uses` need at their start. Each edge of its live range takes
    /// one unit of `fuel`. Returns false if that runs out.
    pub fn trace(
        &mut self,
        defines: impl Fn(BlockId) -> bool,
        uses: impl Iterator<Item = BlockId>,
        fuel: &mut usize,
    ) -> bool {
        let (cfg, dominators) = (self.cfg, self.dominators);
        self.live.drain(..).for_each(|block| self.reaching[block] = None);
        self.edges.drain(..).for_each(|edge| self.last_edge[edge.from] = None);
        uses.for_each(|block| self.mark_live(block));
        let (mut roots, mut visited) = (BinaryHeap::new(), 0);
        while let Some(&to) = self.live.get(visited) {
            let Some(left) = fuel.checked_sub(cfg.predecessors(to).len()) else { return false };
            count_steps(*fuel - left);
            (*fuel, visited) = (left, visited + 1);
            for &from in cfg.predecessors(to).iter().filter(|&&from| cfg.is_reachable(from)) {
                let previous = self.last_edge[from].replace(self.edges.len() as u32);
                self.edges.push(Edge { from, to, previous });
                if !defines(from) {
                    self.mark_live(from);
                } else if previous.is_none() {
                    roots.push((dominators.index(from), from));
                }
            }
        }
        // A root comes after those that it dominates, which have claimed their blocks and frontiers by then.
        let mut pending = Vec::new();
        while let Some((_, root)) = roots.pop() {
            let own = if defines(root) { Reaching::End(root) } else { Reaching::Merge(root) };
            let mut next = self.last_edge[root];
            while let Some(edge) = next.or_else(|| pending.pop()) {
                let Edge { to, previous, .. } = self.edges[edge as usize];
                next = previous;
                if self.reaching[to] != Some(Reaching::Entry) {
                    continue;
                }
                let is_below = to != root && dominators.dominates(root, to);
                self.reaching[to] = Some(if is_below { own } else { Reaching::Merge(to) });
                match (defines(to), is_below) {
                    (true, _) => {}
                    (false, true) => pending.extend(self.last_edge[to]),
                    (false, false) => roots.push((dominators.index(to), to)),
                }
            }
        }
        true
    }

    fn mark_live(&mut self, block: BlockId) {
        if self.reaching[block].replace(Reaching::Entry).is_none() {
            self.live.push(block);
        }
    }

    /// None where the variable is not live.
    pub fn at_start(&self, block: BlockId) -> Option<Reaching> {
        self.reaching[block]
    }

    /// The blocks in which the variable needs a PHI.
    pub fn merges(&self) -> impl Iterator<Item = BlockId> {
        self.live.iter().copied().filter(|&block| self.reaching[block] == Some(Reaching::Merge(block)))
    }
}
