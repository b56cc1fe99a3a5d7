//! The chains of rules that lead from each instruction of the input to what the output has in its place.

use std::collections::hash_map::Entry;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::output::Output;
use super::recorder::Log;
use crate::driver::Round;
use crate::egraph::{Head, Relation, Table};
use crate::ir::{InstId, Kind};
use crate::lower::Role;
use crate::rules::Native;

/// The nodes that the search for one chain may visit. It keeps the whole linear.
const MAX_SEARCHED: usize = 512;

#[derive(Clone, Copy)]
pub struct Step {
    pub rule: &'static str,
    pub to: Id,
    /// Its index in the graph's links. There is none for what lowering and congruence do.
    pub link: Option<usize>,
}

pub struct Chain {
    pub start: Id,
    pub steps: Vec<Step>,
    /// Whether it only gave an operand the shape that a later rule matched.
    pub is_premise: bool,
}

pub struct Change {
    pub inst: InstId,
    /// That of the instruction, then one for each value that these mention and that rules made.
    pub chains: Vec<Chain>,
    /// The earlier changes whose values it uses.
    pub partners: Vec<usize>,
}

pub struct Derivation {
    pub changes: Vec<Change>,
    /// For each node that a rule made, the first change that mentions it.
    pub mentioned_by: Table<Option<usize>>,
}

struct Tracer<'a> {
    output: &'a Output<'a>,
    log: &'a Log,
    /// The steps that lead away from each node.
    steps: Table<SmallVec<[Step; 1]>>,
    /// The nodes that have a chain of their own.
    is_traced: Table<bool>,
    derivation: Derivation,
}

impl Change {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.chains.iter().flat_map(|chain| &chain.steps)
    }
}

impl Derivation {
    pub fn new(round: Round<'_>, output: &Output<'_>, log: &Log) -> Self {
        let graph = output.graph;
        let derivation = Self { changes: Vec::new(), mentioned_by: Table::new(graph.size()) };
        let Some(placed) = round.placed else { return derivation };
        let mut tracer = Tracer {
            output,
            log,
            steps: Table::new(graph.size()),
            is_traced: Table::new(graph.size()),
            derivation,
        };
        for (index, link) in graph.links.iter().enumerate() {
            tracer.steps[link.from].push(Step { rule: link.rule, to: link.to, link: Some(index) });
            if link.relation == Relation::Equal {
                tracer.steps[link.to].push(Step { rule: link.rule, to: link.from, link: Some(index) });
            }
        }
        let homes = placed.inst_blocks();
        for &(inst, node) in &output.instructions {
            let is_merged = output.owner(node) != Some(inst) && homes[inst].is_none();
            let steps = if is_merged && round.saturated.roles[inst] == Role::Value {
                vec![Step { rule: rule_of_lowering(round, inst, node), to: node, link: None }]
            } else {
                tracer.steps_to_output(node)
            };
            if !steps.is_empty() {
                tracer.add_change(inst, Chain { start: node, steps, is_premise: false });
            }
        }
        tracer.derivation
    }
}

/// Why an instruction got the node of another value, and none of its own.
fn rule_of_lowering(round: Round<'_>, inst: InstId, node: Id) -> &'static str {
    let is_constant = matches!(round.saturated.graph.node(node).head, Head::Constant(_));
    let inst = &round.function[inst];
    let native = match inst.kind {
        Kind::Load(_) if is_constant && inst.operands[0].as_constant().is_some() => Native::ConstantLoads,
        Kind::Load(_) => Native::LoadReuse,
        Kind::Pure(_) if is_constant => Native::RegionFacts,
        _ => Native::Sharing,
    };
    native.name()
}

impl Tracer<'_> {
    fn add_change(&mut self, inst: InstId, own: Chain) {
        let mut change = Change { inst, chains: Vec::new(), partners: Vec::new() };
        let mut pending = vec![own];
        while let Some(chain) = pending.pop() {
            let waiting = pending.len();
            for step in &chain.steps {
                let premises = step.link.and_then(|link| self.log.premises.get(&link)).into_iter().flatten();
                for &(start, node) in premises.filter(|&&(start, node)| start != node) {
                    if self.output.owner(node).is_none() && self.derivation.mentioned_by[node].is_none() {
                        let steps = self.search(start, |id| id == node);
                        self.derivation.mentioned_by[node] = Some(self.derivation.changes.len());
                        pending.extend((!steps.is_empty()).then_some(Chain {
                            start,
                            steps,
                            is_premise: true,
                        }));
                    }
                }
            }
            for node in std::iter::once(chain.start).chain(chain.steps.iter().map(|step| step.to)) {
                self.mention(node, &mut change.partners, &mut pending);
            }
            pending[waiting..].reverse();
            change.chains.push(chain);
        }
        self.derivation.changes.push(change);
    }

    /// Notes that the change being built shows `node`, whose operands then need chains too.
    fn mention(&mut self, node: Id, partners: &mut Vec<usize>, pending: &mut Vec<Chain>) {
        if !self.output.is_made(node) {
            return;
        }
        let current = self.derivation.changes.len();
        self.derivation.mentioned_by[node].get_or_insert(current);
        for &id in std::iter::once(&node).chain(self.output.operands(node)) {
            partners.extend(self.derivation.mentioned_by[id].filter(|&other| other != current));
            if id != node && self.output.is_made(id) && !std::mem::replace(&mut self.is_traced[id], true) {
                pending.push(Chain { start: id, steps: self.steps_to_output(id), is_premise: false });
            }
        }
    }

    /// For a value that the output does not need, the steps that replaced it outright.
    fn steps_to_output(&self, start: Id) -> Vec<Step> {
        let (output, graph) = (self.output, self.output.graph);
        let Some(goal) = output.node_for(start) else {
            return self.search(start, |id| graph.find(id) == graph.resolve(start));
        };
        let mut steps = self.search(start, |id| id == goal);
        // From another instruction on, the chain is that instruction's.
        let is_other =
            |step: &Step| output.owner(step.to).is_some() && output.node_for(step.to) == Some(goal);
        steps.truncate(steps.iter().position(is_other).map_or(steps.len(), |last| last + 1));
        steps
    }

    /// The fewest links to a goal; and if links do not suffice, also steps between congruent nodes.
    fn search(&self, start: Id, is_goal: impl Fn(Id) -> bool) -> Vec<Step> {
        if is_goal(start) {
            return Vec::new();
        }
        let graph = self.output.graph;
        let mut came_from = FxHashMap::from_iter([(start, None)]);
        let (mut reached, mut linked, mut joined) = (vec![start], 0, 0);
        while joined < reached.len().min(MAX_SEARCHED) {
            let by_links = linked < reached.len().min(MAX_SEARCHED);
            let next = if by_links { &mut linked } else { &mut joined };
            let from = reached[std::mem::replace(next, *next + 1)];
            let (links, equals) = if by_links {
                (&self.steps[from][..], &[][..])
            } else {
                (&[][..], &graph.class(from).members[..])
            };
            let address = graph.node(from).args.first().filter(|_| graph.node(from).head == Head::Read);
            let unlinked =
                equals.iter().chain(address).map(|&to| Step { rule: Native::Sharing.name(), to, link: None });
            for step in links.iter().copied().chain(unlinked).take(MAX_SEARCHED) {
                let Entry::Vacant(entry) = came_from.entry(step.to) else { continue };
                entry.insert(Some((from, step)));
                if is_goal(step.to) {
                    let path: Vec<_> =
                        std::iter::successors(Some((from, step)), |(from, _)| came_from[from]).collect();
                    let shows = |(from, step): &(Id, Step)| !self.is_bookkeeping(*from, step);
                    return path.into_iter().rev().filter(shows).map(|(_, step)| step).collect();
                }
                reached.push(step.to);
            }
        }
        Vec::new()
    }

    /// Whether a step only leads from a value with its region's facts to that same value.
    fn is_bookkeeping(&self, from: Id, step: &Step) -> bool {
        matches!(self.output.graph.node(from).head, Head::Given(_)) && step.rule == Native::RegionFacts.name()
    }
}
