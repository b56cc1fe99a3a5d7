//! Strongly connected components, by Tarjan's algorithm.

use cranelift_entity::{EntityRef, SecondaryMap};

const UNSEEN: usize = 0;
const DONE: usize = usize::MAX;

/// Calls `visit` on each component that `roots` reach, after the components that it reaches itself.
pub fn for_each_component<Node: EntityRef, Successors: Iterator<Item = Node>>(
    roots: impl IntoIterator<Item = Node>,
    successors: impl Fn(Node) -> Successors,
    mut visit: impl FnMut(&[Node]),
) {
    // For a node in `open`, the lowest position there that it is known to reach, counted from 1.
    let mut lowest = SecondaryMap::with_default(UNSEEN);
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in roots {
        let mut entered = Some(root).filter(|&root| lowest[root] == UNSEEN);
        loop {
            if let Some(node) = entered.take() {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), successors(node)));
            }
            let Some(&mut (node, position, ref mut rest)) = path.last_mut() else { break };
            match rest.next() {
                Some(next) if lowest[next] == UNSEEN => entered = Some(next),
                Some(next) => lowest[node] = lowest[node].min(lowest[next]),
                None => {
                    path.pop();
                    if lowest[node] == position {
                        visit(&open[position - 1..]);
                        open.drain(position - 1..).for_each(|member| lowest[member] = DONE);
                    } else if let Some(&(parent, ..)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[node]);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::BlockId;

    #[test]
    fn components_follow_those_they_reach() {
        let edges: [&[usize]; 6] = [&[1], &[2, 4], &[3], &[2], &[0, 3], &[4, 5]];
        let mut found = Vec::new();
        for_each_component(
            (0..edges.len()).map(BlockId::new),
            |node| edges[node.index()].iter().map(|&next| BlockId::new(next)),
            |component| found.push(component.iter().map(|node| node.index()).collect::<Vec<_>>()),
        );
        assert_eq!(found, [vec![2, 3], vec![0, 1, 4], vec![5]]);
    }
}
