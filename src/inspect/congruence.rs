//! Steps between two nodes of one operation, where the operands of the first lead to those of the second.
//!
//! An edge from `a` to `b` lets extraction put `f(b)` for `f(a)`, although the graph has no link between the two.

use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::justification::Premises;
use super::paths::{Paths, Step};
use crate::egraph::{CONGRUENCE, Graph, Node, Table};

/// Adds such steps away from each of `starts`, and then to each of `ends`. Both lists have operands first.
pub fn add_congruences(graph: &Graph, starts: &[Id], ends: &[Id], paths: &mut Paths) {
    let mut times = graph.links.len()..;
    let step = |to, premises, time| Step { time, ..Step::unlinked(CONGRUENCE, to, premises) };
    for (&start, time) in starts.iter().zip(&mut times) {
        let onward = |&id: &Id| (id, closure(id, |id| paths.steps[id].iter().map(|step| step.to)));
        let reached: FxHashMap<_, _> = graph.node(start).args.iter().chain([&start]).map(onward).collect();
        for end in graph.ids().filter(|id| !reached[&start].contains(id)) {
            let found = premises(graph.node(start), graph.node(end), |from, to| reached[&from].contains(&to));
            paths.steps[start].extend(found.map(|premises| step(end, premises, time)));
        }
    }
    let mut sources = Table::<Vec<Id>>::new(graph.size());
    graph.ids().for_each(|from| paths.steps[from].iter().for_each(|step| sources[step.to].push(from)));
    for (&end, time) in ends.iter().zip(times) {
        let backward = |&id: &Id| (id, closure(id, |id| sources[id].iter().copied()));
        let leading: FxHashMap<_, _> = graph.node(end).args.iter().chain([&end]).map(backward).collect();
        for start in graph.ids().filter(|id| !leading[&end].contains(id)) {
            let found = premises(graph.node(start), graph.node(end), |from, to| leading[&to].contains(&from));
            sources[end].extend(found.is_some().then_some(start));
            paths.steps[start].extend(found.map(|premises| step(end, premises, time)));
        }
    }
}

fn closure<I: Iterator<Item = Id>>(first: Id, next: impl Fn(Id) -> I) -> FxHashSet<Id> {
    let (mut found, mut pending) = (FxHashSet::default(), vec![first]);
    while let Some(id) = pending.pop() {
        pending.extend(found.insert(id).then(|| next(id)).into_iter().flatten());
    }
    found
}

/// The pairs of operands that differ, if `to` refines `from` because each operand `leads` to its counterpart.
fn premises(from: &Node, to: &Node, leads: impl Fn(Id, Id) -> bool) -> Option<Premises> {
    let pairs = |from: &Node| from.args.iter().copied().zip(to.args.iter().copied()).collect::<Premises>();
    let is_refined = |from: &Node| {
        (from.head, from.ty, from.args.len()) == (to.head, to.ty, to.args.len())
            && from.flags.contains(to.flags)
            && pairs(from).into_iter().all(|(from, to)| leads(from, to))
    };
    if to.op().is_none() || to.is_freeze() {
        return None;
    }
    let from = [Some(from.clone()), from.commuted()].into_iter().flatten().find(is_refined)?;
    Some(pairs(&from).into_iter().filter(|(from, to)| from != to).collect())
}
