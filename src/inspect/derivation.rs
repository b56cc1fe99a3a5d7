//! The steps that lead from each instruction of the input to what the output has in its place.

use egg::Id;
use rustc_hash::FxHashSet;

use super::justification::Premises;
use super::output::Output;
use super::paths::{Paths, Step};
use crate::driver::Round;
use crate::egraph::{CONGRUENCE, Head, Table};
use crate::ir::{InstId, Kind};
use crate::lower::Role;
use crate::rules::Native;

pub enum Line {
    /// Begins the steps that join a premise of the step above.
    Premise(Id),
    /// Defines a value that rules made. If the output needs it, the steps to that follow.
    Definition(Id),
    Step(Id, Step),
}

/// Lines with their depths. What a step rests on stands below it, one level deeper.
#[derive(Default)]
pub struct Account {
    pub lines: Vec<(usize, Line)>,
    /// The earlier accounts whose values it uses.
    pub partners: Vec<usize>,
}

impl Account {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.lines
            .iter()
            .filter_map(|(_, line)| if let Line::Step(_, step) = line { Some(step) } else { None })
    }
}

pub struct Change {
    pub inst: InstId,
    pub account: Account,
}

pub struct Derivation {
    pub changes: Vec<Change>,
    /// For each node that a rule made, the first change that mentions it.
    pub mentioned_by: Table<Option<usize>>,
}

impl Derivation {
    pub fn new(round: Round<'_>, output: &Output<'_>, paths: &Paths) -> Self {
        let (mut tracer, mut changes) = (Tracer::new(output, paths), Vec::new());
        let Some(placed) = round.placed else { return Self { changes, mentioned_by: tracer.mentioned_by } };
        let homes = placed.inst_blocks();
        for &(inst, node) in &output.instructions {
            let is_own = output.owner(node) == Some(inst);
            let is_merged = !is_own && homes[inst].is_none() && round.saturated.roles[inst] == Role::Value;
            let mut steps =
                if is_merged && !output.is_made(node) { Vec::new() } else { tracer.steps_to_output(node) };
            if is_merged || (!is_own && !steps.is_empty()) {
                steps.insert(0, (node, step_of_lowering(round, output, inst, node)));
            }
            if !steps.is_empty() {
                changes.push(Change { inst, account: tracer.account(node, steps) });
            }
        }
        Self { changes, mentioned_by: tracer.mentioned_by }
    }
}

/// Why an instruction got the node of another value, and none of its own.
fn step_of_lowering(round: Round<'_>, output: &Output<'_>, id: InstId, node: Id) -> Step {
    let is_constant = matches!(output.graph.node(node).head, Head::Constant(_));
    let (inst, premises) = (&round.function[id], output.operands_as_written(round, id, node));
    let rule = match inst.kind {
        Kind::Load(_) if is_constant && inst.operands[0].as_constant().is_some() => {
            Native::ConstantLoads.name()
        }
        Kind::Load(_) => Native::LoadReuse.name(),
        Kind::Phi if is_constant => Native::RegionFacts.name(),
        _ if inst.as_pure().is_some() && premises.is_none() => Native::RegionFacts.name(),
        _ if premises.as_ref().is_some_and(|premises| !premises.is_empty()) => CONGRUENCE,
        _ => Native::Sharing.name(),
    };
    Step::unlinked(rule, node, premises.unwrap_or_else(Premises::new))
}

/// What is still to be written into an account, at some depth.
enum Task {
    /// If the flag is set, the output has the node to which it leads.
    Step(Id, Step, bool),
    Premise(Id, Id, usize),
    /// A value that is named. If the flag is set, the output has it as an operand.
    Mention(Id, bool),
}

pub struct Tracer<'a> {
    output: &'a Output<'a>,
    paths: &'a Paths,
    accounts: usize,
    mentioned_by: Table<Option<usize>>,
    /// The nodes whose steps to the output are written.
    is_traced: Table<bool>,
    /// Each premise is shown once, where it is first needed.
    shown: FxHashSet<(Id, Id)>,
}

impl<'a> Tracer<'a> {
    pub fn new(output: &'a Output<'a>, paths: &'a Paths) -> Self {
        let size = output.graph.size();
        Self {
            output,
            paths,
            accounts: 0,
            mentioned_by: Table::new(size),
            is_traced: Table::new(size),
            shown: FxHashSet::default(),
        }
    }

    /// Writes out `steps`, which lead away from `start`, with all that they rest on.
    pub fn account(&mut self, start: Id, steps: Vec<(Id, Step)>) -> Account {
        let (mut account, mut tasks) = (Account::default(), Vec::new());
        self.schedule(start, steps, 0, true, &mut tasks);
        while let Some((depth, task)) = tasks.pop() {
            match task {
                Task::Step(from, step, is_final) => {
                    tasks.extend(self.operands(step.to, depth + 1, is_final));
                    tasks.extend(
                        step.premises
                            .iter()
                            .rev()
                            .map(|&(from, to)| (depth + 1, Task::Premise(from, to, step.time))),
                    );
                    self.note(step.to, &mut account);
                    account.lines.push((depth, Line::Step(from, step)));
                }
                Task::Premise(from, to, time) if self.shown.insert((from, to)) => {
                    let steps = self.search(from, time, |id| id == to);
                    if !steps.is_empty() {
                        self.note(from, &mut account);
                        account.lines.push((depth, Line::Premise(from)));
                        self.schedule(from, steps, depth + 1, false, &mut tasks);
                    }
                }
                Task::Mention(node, is_needed) if self.output.is_made(node) => {
                    let is_untraced = is_needed && !std::mem::replace(&mut self.is_traced[node], true);
                    let steps = if is_untraced { self.steps_to_output(node) } else { Vec::new() };
                    if self.note(node, &mut account) || !steps.is_empty() {
                        account.lines.push((depth, Line::Definition(node)));
                    }
                    let is_new =
                        matches!(account.lines.last(), Some((_, Line::Definition(last))) if *last == node);
                    if is_untraced || is_new {
                        self.schedule(node, steps, depth + usize::from(is_new), is_untraced, &mut tasks);
                    }
                }
                Task::Premise(..) | Task::Mention(..) => {}
            }
        }
        self.accounts += 1;
        account
    }

    /// If the steps end in the output, so do the operands of the node at which they end.
    fn schedule(
        &self,
        start: Id,
        steps: Vec<(Id, Step)>,
        depth: usize,
        ends_in_output: bool,
        tasks: &mut Vec<(usize, Task)>,
    ) {
        let is_final = ends_in_output && steps.is_empty();
        let steps = steps.into_iter().rev().enumerate();
        tasks.extend(
            steps.map(|(later, (from, step))| (depth, Task::Step(from, step, ends_in_output && later == 0))),
        );
        tasks.extend(self.operands(start, depth, is_final));
    }

    /// The operands of a node that rules made, the last first.
    fn operands(
        &self,
        node: Id,
        depth: usize,
        is_needed: bool,
    ) -> impl Iterator<Item = (usize, Task)> + use<'a> {
        let operands = if self.output.is_made(node) { self.output.operands(node) } else { &[] };
        operands.iter().rev().map(move |&operand| (depth, Task::Mention(operand, is_needed)))
    }

    /// Notes that the account shows `node`. Returns whether nothing has before.
    fn note(&mut self, node: Id, account: &mut Account) -> bool {
        let earlier = self.mentioned_by[node];
        account.partners.extend(earlier.filter(|&other| other != self.accounts));
        self.mentioned_by[node] = earlier.or(self.output.is_made(node).then_some(self.accounts));
        earlier.is_none()
    }

    fn steps_to_output(&self, start: Id) -> Vec<(Id, Step)> {
        let (output, graph) = (self.output, self.output.graph);
        let Some(goal) = output.node_for(start) else {
            // The output does not need the value. If it was replaced outright, its users were built on that.
            return self.search(start, usize::MAX, |id| graph.find(id) == graph.resolve(start));
        };
        let mut steps = self.search(start, usize::MAX, |id| id == goal);
        // From another instruction on, the steps are that instruction's.
        let is_other = |(_, step): &(Id, Step)| {
            output.owner(step.to).is_some() && output.node_for(step.to) == Some(goal)
        };
        steps.truncate(steps.iter().position(is_other).map_or(steps.len(), |last| last + 1));
        steps
    }

    /// Leaves out the steps between a value with its region's facts and that same value.
    pub fn search(&self, start: Id, time: usize, is_goal: impl Fn(Id) -> bool) -> Vec<(Id, Step)> {
        let is_regional = |id: Id| matches!(self.output.graph.node(id).head, Head::Given(_));
        let path = self.paths.search(start, time, is_goal).unwrap_or_default().into_iter();
        let shown =
            path.filter(|&(from, step)| !(is_regional(from) && step.rule == Native::RegionFacts.name()));
        shown.map(|(from, step)| (from, step.clone())).collect()
    }
}
