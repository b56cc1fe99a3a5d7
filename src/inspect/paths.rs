//! The links of an e-graph as a graph of steps between nodes, and the ways through it.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::justification::{Justifications, Premises, paired_operands};
use crate::egraph::{CONGRUENCE, Graph, Head, Link, Relation, Table, Traits};
use crate::rules::Native;

#[derive(Clone)]
pub struct Step {
    pub rule: &'static str,
    pub to: Id,
    /// Its index in the graph's links. There is none for what lowering does.
    pub link: Option<usize>,
    /// Whether it takes an equality from its result to its pattern.
    pub is_backwards: bool,
    pub premises: Premises,
    /// Its premises are joined by steps of earlier times, so no explanation goes in a circle.
    pub time: usize,
}

impl Step {
    /// A step that no link records, and whose premises may use any link.
    pub fn unlinked(rule: &'static str, to: Id, premises: Premises) -> Self {
        Self { rule, to, link: None, is_backwards: false, premises, time: usize::MAX }
    }
}

pub struct Paths {
    /// The steps that lead away from each node.
    pub steps: Table<SmallVec<[Step; 1]>>,
}

impl Paths {
    pub fn new(graph: &Graph, justifications: &Justifications) -> Self {
        let mut steps = Table::<SmallVec<[Step; 1]>>::new(graph.size());
        for (index, link) in graph.links.iter().enumerate() {
            let known = justifications.of_link.get(&index).filter(|_| link.rule != CONGRUENCE);
            let to = known.and_then(|known| known.result).unwrap_or(link.to);
            let mut premises = match known {
                Some(known) => known.premises.clone(),
                None if link.rule == CONGRUENCE => {
                    paired_operands(graph, &graph.node(link.from).args, &graph.node(to).args)
                }
                None => Premises::new(),
            };
            premises.retain(|(from, to)| from != to);
            let step =
                Step { rule: link.rule, to, link: Some(index), is_backwards: false, premises, time: index };
            if known.is_some_and(|known| known.is_equality) || holds_backwards(graph, link) {
                steps[to].push(Step { to: link.from, is_backwards: true, ..step.clone() });
            }
            steps[link.from].push(step);
        }
        for id in graph.ids().filter(|&id| matches!(graph.node(id).head, Head::Read | Head::Settled)) {
            let operand = graph.node(id).args[0];
            steps[id]
                .push(Step { time: 0, ..Step::unlinked(Native::Sharing.name(), operand, Premises::new()) });
        }
        Self { steps }
    }

    /// The fewest steps from before `time` that lead to a goal.
    pub fn search(&self, start: Id, time: usize, is_goal: impl Fn(Id) -> bool) -> Option<Vec<(Id, &Step)>> {
        let mut came_from = FxHashMap::<Id, Option<(Id, &Step)>>::from_iter([(start, None)]);
        let mut queue = VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            if is_goal(from) {
                let mut path: Vec<_> =
                    std::iter::successors(came_from[&from], |(from, _)| came_from[from]).collect();
                path.reverse();
                return Some(path);
            }
            for step in self.steps[from].iter().filter(|step| step.time < time) {
                if let Entry::Vacant(entry) = came_from.entry(step.to) {
                    entry.insert(Some((from, step)));
                    queue.push_back(step.to);
                }
            }
        }
        None
    }
}

/// Whether a link is an equality. Whatever refines a well-defined value is equal to it.
fn holds_backwards(graph: &Graph, link: &Link) -> bool {
    let (from, to) = (graph.class(link.from), graph.class(link.to));
    let is_well_defined =
        from.facts.is_not_poison() && from.facts.is_not_undef() && from.traits.contains(Traits::DETERMINED);
    link.relation == Relation::Equal || (is_well_defined && from.anchor == to.anchor)
}
