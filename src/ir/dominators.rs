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
        let entry = cfg.order[0];
        let mut tree =
            Self { nodes: filled_map(cfg.block_count(), None), preorder: vec![entry; cfg.order.len()] };
        for (&(block, _), vertex) in cfg.preorder.iter().zip(search_tree(cfg)) {
            let parent = cfg.preorder[vertex.dominator].0;
            tree.nodes[block] = Some(TreeNode { parent, skip: entry, depth: 0, start: 0, size: 1 });
        }
        // Until the next loop, `start` is counted back from the end of the parent's subtree.
        for &block in cfg.order[1..].iter().rev() {
            let node = tree.node(block);
            let above = tree.node(node.parent);
            tree.nodes[node.parent] = Some(TreeNode { size: above.size + node.size, ..above });
            tree.nodes[block] = Some(TreeNode { start: above.size - 1 + node.size, ..node });
        }
        for &block in &cfg.order[1..] {
            let node = tree.node(block);
            let above = tree.node(node.parent);
            let skipped = tree.node(above.skip);
            let evenly_spaced = above.depth - skipped.depth == skipped.depth - tree.node(skipped.skip).depth;
            let skip = if evenly_spaced { skipped.skip } else { node.parent };
            let start = above.start + above.size - node.start;
            tree.nodes[block] = Some(TreeNode { skip, depth: above.depth + 1, start, ..node });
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

/// A block in the tree of the depth-first search. It names others by their indices in the preorder of that.
#[derive(Clone, Copy)]
struct Vertex {
    dominator: usize,
    ancestor: usize,
    semidominator: usize,
    /// The lowest semidominator on the compressed path to its ancestor.
    lowest: usize,
}

/// Each vertex with its immediate dominator.
fn search_tree(cfg: &Cfg) -> Vec<Vertex> {
    let (mut indices, mut tree) = (filled_map(cfg.block_count(), None), Vec::with_capacity(cfg.order.len()));
    for (index, &(block, parent)) in cfg.preorder.iter().enumerate() {
        indices[block] = Some(index);
        tree.push(Vertex { dominator: parent, ancestor: parent, semidominator: index, lowest: index });
    }
    let mut path = Vec::new();
    for current in (1..tree.len()).rev() {
        for predecessor in
            cfg.predecessors(cfg.preorder[current].0).iter().filter_map(|&block| indices[block])
        {
            let mut step = predecessor;
            while step > current && tree[step].ancestor > current {
                path.push(step);
                step = tree[step].ancestor;
            }
            while let Some(step) = path.pop() {
                let above = tree[tree[step].ancestor];
                (tree[step].lowest, tree[step].ancestor) =
                    (tree[step].lowest.min(above.lowest), above.ancestor);
            }
            tree[current].semidominator = tree[current].semidominator.min(tree[predecessor].lowest);
        }
        tree[current].lowest = tree[current].semidominator;
    }
    for current in 1..tree.len() {
        while tree[current].dominator > tree[current].semidominator {
            tree[current].dominator = tree[tree[current].dominator].dominator;
        }
    }
    tree
}
