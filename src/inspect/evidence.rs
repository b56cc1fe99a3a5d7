//! The facts that made a guard hold, and where they came from.

use std::fmt::Write as _;

use egg::Id;
use rustc_hash::FxHashSet;

use super::listing::Lines;
use super::output::Output;
use super::{reasons, rule_text};
use crate::analysis::Facts;
use crate::driver::Round;
use crate::egraph::{Formula, Graph, Head};
use crate::ir::{InstId, Kind, Symbol, Value};
use crate::rewrite::Match;
use crate::rules::{Guard, TermId, TermKind, reachable};

/// The values that are looked at below a guard's variable or a condition, and the blocks above a site.
const MAX_LOOKED_AT: usize = 64;

/// A guard that held, with what was known of each value that it asks about.
pub struct Evidence {
    guard: String,
    values: Vec<(Symbol, Id, Facts)>,
    tests: Vec<Formula>,
}

impl Evidence {
    /// For each guard that is neither a hint nor about constants alone.
    pub fn of_guards(matched: Match<'_>) -> Vec<Self> {
        let of_guard = |guard: &Guard| {
            let mut asked = Vec::new();
            add_asked_terms(matched, guard, &mut asked);
            let value = |term: TermId| match matched.rule.terms[term].kind {
                TermKind::Variable(name) => {
                    let class = matched.bindings.classes[term];
                    Some((name, class, *matched.graph.facts(class)))
                }
                _ => None,
            };
            let values: Vec<_> =
                reachable(&matched.rule.terms, asked, |_| true).into_iter().filter_map(value).collect();
            (!values.is_empty()).then(|| Self {
                guard: rule_text::guard(matched, guard),
                values,
                tests: matched.formulas(guard),
            })
        };
        matched.rule.guards.iter().filter_map(of_guard).collect()
    }

    /// A line for the guard, and indented ones for its values. `site` is the instruction that the rule was applied for.
    pub fn describe(
        &self,
        site: Option<InstId>,
        round: Round<'_>,
        output: &Output<'_>,
        lines: &Lines<'_>,
    ) -> String {
        let (graph, mut text) = (output.graph, format!("since {}", self.guard));
        for &(name, class, facts) in &self.values {
            let source = match graph.principal(class).head {
                Head::Argument(_) if !has_attributes(graph, class, round) => String::new(),
                Head::Argument(_) => ", by its attributes".into(),
                Head::Constant(_) => String::new(),
                _ => format!(", by `{}`", lines.definition(graph.plain(class))),
            };
            _ = write!(text, "\n  {name} is {}: {facts}{source}", lines.name(class));
            for condition in conditions_on(&regional_leaves(graph, class), site, round, lines) {
                _ = write!(text, "\n    {condition}");
            }
        }
        let classes = Vec::from_iter(self.values.iter().map(|&(_, class, _)| class));
        let reasons =
            [reasons::of_guard(&self.tests, round, lines), reasons::of_facts(&classes, round, lines)];
        reasons::append_new(&mut text, "\n  ", reasons.concat());
        text
    }
}

fn has_attributes(graph: &Graph, class: Id, round: Round<'_>) -> bool {
    matches!(graph.principal(class).head, Head::Argument(index) if !round.function.parameters[index as usize].attributes.is_empty())
}

fn add_asked_terms(matched: Match<'_>, guard: &Guard, asked: &mut Vec<TermId>) {
    match guard {
        Guard::Hint(..) => {}
        Guard::All(guards) | Guard::Any(guards) => {
            // The matcher has stopped at the first alternative that holds, and no more must be asked here.
            let count = if matches!(guard, Guard::Any(_)) { 1 } else { guards.len() };
            let holding = guards.iter().filter(|guard| matched.holds(guard)).take(count);
            holding.for_each(|guard| add_asked_terms(matched, guard, asked));
        }
        _ => guard.for_each_atom(&mut |_, term| asked.push(term)),
    }
}

/// The values at or below `class` of which a branch or an assumption has told something.
pub fn regional_leaves(graph: &Graph, class: Id) -> Vec<Id> {
    let (mut found, mut pending) = (Vec::new(), vec![class]);
    for _ in 0..MAX_LOOKED_AT {
        let Some(class) = pending.pop() else { break };
        found.extend(graph.class(class).base.map(|base| graph.plain(base)));
        let node = graph.principal(class);
        pending.extend(node.args.iter().filter(|_| node.op().is_some()));
    }
    found
}

/// A line for each branch and assumption that holds at `site` and tests one of `values`, nearest first.
pub fn conditions_on(
    values: &[Id],
    site: Option<InstId>,
    round: Round<'_>,
    lines: &Lines<'_>,
) -> Vec<String> {
    let Some(site) = site.filter(|_| !values.is_empty()) else { return Vec::new() };
    let Round { function, flow, saturated, .. } = round;
    let is_wanted = |value: Value| match value {
        Value::Argument(index) => {
            values.iter().any(|&id| saturated.graph.node(id).head == Head::Argument(index))
        }
        Value::Inst(inst) => {
            saturated.classes[inst].is_some_and(|id| values.contains(&saturated.graph.plain(id)))
        }
        Value::Constant(_) => false,
    };
    let tests_one = |condition: Value| {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![condition]);
        while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_LOOKED_AT) {
            if is_wanted(value) {
                return true;
            }
            let pure =
                value.as_inst().filter(|&inst| seen.insert(inst)).and_then(|inst| function[inst].as_pure());
            pending.extend(pure.iter().flat_map(|pure| pure.operands));
        }
        false
    };
    let home = flow.dominators.preorder.iter().copied().find(|&block| function[block].insts.contains(&site));
    let mut found = Vec::new();
    for block in std::iter::successors(home, |&block| flow.dominators.parent(block)) {
        let earlier: Vec<_> =
            function[block].insts.iter().copied().take_while(|&inst| inst != site).collect();
        let assumptions =
            earlier.into_iter().rev().filter(|&inst| function[inst].intrinsic() == Some("assume"));
        found.extend(
            assumptions
                .filter(|&inst| tests_one(function[inst].operands[0]))
                .map(|inst| lines.wording().condition(inst, None)),
        );
        let entries =
            flow.cfg.predecessors(block).iter().filter(|&&from| !flow.dominators.dominates(block, from));
        if let [&from] = entries.collect::<Vec<_>>()[..] {
            let branch = function.terminator(from);
            let condition = function[branch]
                .operands
                .first()
                .filter(|_| matches!(function[branch].kind, Kind::Br | Kind::Switch));
            if condition.is_some_and(|&condition| tests_one(condition)) {
                found.push(lines.wording().condition(branch, Some(block)));
            }
        }
    }
    found
}
