//! Strongly connected components.

use cranelift_entity::EntityRef;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Each component comes after those that it reaches, and has its nodes in the order of a depth-first search.
/// An edge that leaves `nodes` does not count.
pub fn components<Node: EntityRef, Successors: Iterator<Item = Node>>(
    nodes: &[Node],
    successors: impl Fn(Node) -> Successors,
) -> Vec<Vec<Node>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes.len(), 2 * nodes.len());
    let mut indices = FxHashMap::with_capacity_and_hasher(nodes.len(), FxBuildHasher);
    for &node in nodes {
        indices.insert(node.index(), graph.add_node(()));
    }
    for (&node, from) in nodes.iter().zip(graph.node_indices()) {
        for to in successors(node).filter_map(|next| indices.get(&next.index())) {
            graph.add_edge(from, *to, ());
        }
    }
    // petgraph's other algorithm, Tarjan's, recurses.
    let found = petgraph::algo::kosaraju_scc(&graph).into_iter();
    found.map(|component| component.into_iter().map(|index| nodes[index.index()]).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BlockId;

    #[test]
    fn components_follow_those_they_reach() {
        let edges: [&[usize]; 6] = [&[1], &[2, 4], &[3], &[2], &[0, 3], &[4, 5]];
        let nodes: Vec<_> = (0..edges.len()).map(BlockId::new).collect();
        let found = components(&nodes, |node| edges[node.index()].iter().map(|&next| BlockId::new(next)));
        let sorted = |component: Vec<BlockId>| {
            let mut indices: Vec<_> = component.iter().map(|node| node.index()).collect();
            indices.sort_unstable();
            indices
        };
        let found: Vec<_> = found.into_iter().map(sorted).collect();
        assert_eq!(found, [vec![2, 3], vec![0, 1, 4], vec![5]]);
    }
}
