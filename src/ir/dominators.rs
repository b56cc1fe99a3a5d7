//! The dominator tree, by the Semi-NCA algorithm.

use cranelift_entity::SecondaryMap;

use super::{BlockId, Cfg, filled_map};

pub struct Dominators {
    nodes: SecondaryMap<BlockId, Option<TreeNode>>,
    /// The reachable blocks, each before those that it dominates. Siblings are in reverse postorder,
    /// so a block follows all its predecessors except those on a cycle through it.
    pub preorder: Vec<BlockId>,
}

#[derive(Clone, Copy)]
struct TreeNode {
    /// The entry is its own parent.
    parent: BlockId,
    /// An ancestor, spaced so that any other is a logarithmic number of steps away.
    skip: BlockId,
    depth: u32,
    /// The subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let (entry, count) = (cfg.order[0], cfg.block_count());
        let mut parents = filled_map(count, entry);
        for (&(block, _), parent) in cfg.preorder.iter().zip(immediate_dominators(cfg)) {
            parents[block] = cfg.preorder[parent].0;
        }
        let mut sizes = filled_map(count, 1);
        cfg.order[1..].iter().rev().for_each(|&block| sizes[parents[block]] += sizes[block]);

        let mut tree = Self { nodes: filled_map(count, None), preorder: vec![entry; cfg.order.len()] };
        tree.nodes[entry] =
            Some(TreeNode { parent: entry, skip: entry, depth: 0, start: 0, size: sizes[entry] });
        let mut filled = filled_map(count, 1);
        for &block in &cfg.order[1..] {
            let parent = parents[block];
            let above = tree.node(parent);
            let skipped = tree.node(above.skip);
            let evenly_spaced = above.depth - skipped.depth == skipped.depth - tree.node(skipped.skip).depth;
            let skip = if evenly_spaced { skipped.skip } else { parent };
            let start = above.start + filled[parent];
            filled[parent] += sizes[block];
            tree.nodes[block] =
                Some(TreeNode { parent, skip, depth: above.depth + 1, start, size: sizes[block] });
            tree.preorder[start as usize] = block;
        }
        tree
    }

    fn node(&self, block: BlockId) -> TreeNode {
        self.nodes[block].expect("the block is reachable")
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].map(|node| node.parent).filter(|&parent| parent != block)
    }

    /// The index of a reachable block in [`Self::preorder`].
    pub fn index(&self, block: BlockId) -> u32 {
        self.node(block).start
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        match (self.nodes[above], self.nodes[below]) {
            (Some(above), Some(below)) => (above.start..above.start + above.size).contains(&below.start),
            (_, below) => below.is_none(),
        }
    }

    /// The deepest block that dominates both of two reachable blocks.
    pub fn common(&self, mut first: BlockId, second: BlockId) -> BlockId {
        while !self.dominates(first, second) {
            let node = self.node(first);
            first = if self.dominates(node.skip, second) { node.parent } else { node.skip };
        }
        first
    }
}

/// For each index into the search's preorder, that of its immediate dominator.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    let mut indices = filled_map(cfg.block_count(), None);
    cfg.preorder.iter().enumerate().for_each(|(index, &(block, _))| indices[block] = Some(index));
    let mut dominators: Vec<usize> = cfg.preorder.iter().map(|&(_, parent)| parent).collect();
    let mut ancestors = dominators.clone();
    let mut semis: Vec<usize> = (0..dominators.len()).collect();
    // The lowest semidominator on the compressed path from each block to its ancestor.
    let mut lowest = semis.clone();
    let mut path = Vec::new();
    for current in (1..dominators.len()).rev() {
        for predecessor in
            cfg.predecessors(cfg.preorder[current].0).iter().filter_map(|&block| indices[block])
        {
            let mut step = predecessor;
            while step > current && ancestors[step] > current {
                path.push(step);
                step = ancestors[step];
            }
            while let Some(step) = path.pop() {
                lowest[step] = lowest[step].min(lowest[ancestors[step]]);
                ancestors[step] = ancestors[ancestors[step]];
            }
            semis[current] = semis[current].min(lowest[predecessor]);
        }
        lowest[current] = semis[current];
    }
    for current in 1..dominators.len() {
        while dominators[current] > semis[current] {
            dominators[current] = dominators[dominators[current]];
        }
    }
    dominators
}
