//! What every schedule does with a node before it tries rules there.

use egg::Id;

use crate::egraph::{CONGRUENCE, Graph, Node, Relation};
use crate::host::cancel;
use crate::rewrite::Engine;
use crate::rewrite::native::fold::fold;

/// The node with operands that are up to date, unless it has been folded or another has taken over from it.
pub fn prepare(engine: &mut Engine<'_>, id: Id) -> Option<Node> {
    cancel::checkpoint();
    let mut node = engine.graph.node(id).clone();
    if engine.graph.class(id).replacement.is_some() || !catch_up(engine, id, &mut node) {
        return None;
    }
    let mut site = engine.site(id, &node);
    fold(&mut site);
    (!site.is_replaced()).then_some(node)
}

/// Brings the operands of a node up to date. Returns false if another node has taken over from it.
///
/// Between the time that a node is added and its visit, an operand may have joined another class or
/// been replaced. After a union the node is still the same value, and is merely written with the
/// class's new root. A replacement, however, is only a refinement. Take `add (sub x x) y`, where
/// `sub x x` has been replaced by `0`. If `x` is poison then so is the sum, but `add 0 y` is not.
/// The updated node must therefore not join the class of the old one, where it could be exchanged for
/// it in both directions. It is added as a node of its own, with an edge from the old one, and
/// rules are tried there instead.
fn catch_up(engine: &mut Engine<'_>, id: Id, node: &mut Node) -> bool {
    let graph = &mut engine.graph;
    // A second `freeze` would be free to choose another value.
    if node.is_freeze() || node.args.iter().all(|&arg| graph.resolve(arg) == arg) {
        return true;
    }
    let is_refined = node.args.iter().any(|&arg| graph.resolve(arg) != graph.find(arg));
    node.args.iter_mut().for_each(|arg| *arg = graph.resolve(*arg));
    if !is_refined {
        if let Some(congruent) = graph.lookup(node.clone()) {
            link_congruent(graph, id, node, congruent, Relation::Equal);
        }
        return true;
    }
    let mut site = engine.site(id, node);
    fold(&mut site);
    if site.is_replaced() {
        return false;
    }
    let known = site.graph.size();
    let successor = site.add(node.clone());
    let (graph, is_new) = (&mut engine.graph, usize::from(successor) == known);
    if is_new {
        graph.set_depth(successor, graph.depth(successor).min(graph.depth(id)));
        graph.class_mut(successor).weight = graph.class(id).weight;
    }
    let own = graph.class(id);
    let is_alone = own.original.is_none() && own.members.len() == 1 && is_new;
    let relation = if is_alone { Relation::Replaces } else { Relation::Refines };
    link_congruent(graph, id, node, successor, relation);
    false
}

/// Links a node to its updated form, which is in `class`. The link names that very member, for explanations.
fn link_congruent(graph: &mut Graph, id: Id, updated: &Node, class: Id, relation: Relation) {
    if !graph.refines_to(id, class) {
        let mut canonical = updated.clone();
        graph.canonicalize(&mut canonical);
        graph.link(CONGRUENCE, id, graph.member_like(class, &canonical, None).unwrap_or(class), relation);
    }
}
