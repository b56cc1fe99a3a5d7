//! The edges of a function, and an order of its blocks.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{BlockId, Function, Groups, filled_map};

pub struct Cfg {
    predecessors: Groups<BlockId, BlockId>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// The reachable blocks as the search found them, each with the index of its parent in this list.
    pub(super) preorder: Vec<(BlockId, usize)>,
    ranks: SecondaryMap<BlockId, Option<u32>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut edges = Vec::with_capacity(2 * function.layout.len());
        for &block in &function.layout {
            edges.extend(function.successors(block).iter().map(|&successor| (successor, block)));
        }
        let predecessors = Groups::new(count, &edges);
        // Until the order is known, a rank only marks the blocks that the search has seen.
        let mut ranks = filled_map(count, None);
        ranks[function.entry()] = Some(0);
        let (mut preorder, mut order) = (Vec::with_capacity(count), Vec::with_capacity(count));
        preorder.push((function.entry(), 0));
        let mut stack = SmallVec::<[_; 32]>::new();
        stack.push((0, function.successors(function.entry()).iter()));
        while let Some((index, successors)) = stack.last_mut() {
            let index = *index;
            match successors.rfind(|&&successor| ranks[successor].is_none()) {
                Some(&next) => {
                    ranks[next] = Some(0);
                    stack.push((preorder.len(), function.successors(next).iter()));
                    preorder.push((next, index));
                }
                None => {
                    order.push(preorder[index].0);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order.iter().zip(0..).for_each(|(&block, rank)| ranks[block] = Some(rank));
        Self { predecessors, order, preorder, ranks }
    }

    /// The size of a table for the function's blocks.
    pub fn block_count(&self) -> usize {
        self.ranks.values().len()
    }

    /// One predecessor for each edge, unreachable ones too.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.of(block)
    }

    /// The block's index in [`Self::order`].
    pub fn rank(&self, block: BlockId) -> Option<u32> {
        self.ranks[block]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.ranks[block].is_some()
    }
}
