//! The conditions and invariants behind the solver's answers, in words.

use std::fmt::Write as _;

use egg::Id;

use super::Names;
use super::listing::Lines;
use crate::analysis::{Check, Facts, Knowledge, Question, Reason};
use crate::driver::{Context, Round};
use crate::egraph::{Formula, Head};
use crate::ir::{BlockId, Function, InstId};
use crate::text::FunctionPrinter;

/// The values below a class among which the PHIs of loops are sought, and the joins above a guard that are asked.
const MAX_LOOKED_AT: usize = 64;

/// A function whose values all have names, with its printer.
#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub function: &'a Function,
    pub printer: &'a FunctionPrinter<'a>,
}

impl Wording<'_> {
    /// An instruction on one line.
    pub fn instruction(&self, inst: InstId) -> String {
        self.printer.statement(inst).lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    pub fn label(&self, block: BlockId) -> String {
        self.function[block].name.map(|name| format!("%{name}")).unwrap_or_default()
    }

    /// The edge of a branch or a switch to a block, or an assumption.
    pub fn condition(&self, inst: InstId, to: Option<BlockId>) -> String {
        let test = self.function[inst].operands[0].as_inst();
        let test = test.map(|test| format!(", where `{}`", self.instruction(test))).unwrap_or_default();
        let place = to.map_or("after".into(), |to| format!("on the edge to {} of", self.label(to)));
        format!("{place} `{}`{test}", self.instruction(inst))
    }

    fn edge(&self, from: BlockId, to: BlockId) -> String {
        let branch = self.instruction(self.function.terminator(from));
        format!("the edge from {} to {}, of `{branch}`", self.label(from), self.label(to))
    }

    fn reason(&self, reason: &Reason, knowledge: &Knowledge) -> String {
        let spell = |inequality| knowledge.spell(inequality, &|value| self.printer.value(value));
        match *reason {
            Reason::Condition(inst, to) => self.condition(inst, to),
            Reason::Invariant(ref inequality, block) => {
                format!("by the invariant `{}` of {}", spell(inequality), self.label(block))
            }
            Reason::Range(phi, block, facts) => {
                let range = range(&self.printer.value(phi.into()), &facts);
                format!("by the invariant `{range}` of {}", self.label(block))
            }
            Reason::Failure(ref inequality, from, to) => {
                format!(
                    "the invariant `{}` would show it, but fails on {}",
                    spell(inequality),
                    self.edge(from, to)
                )
            }
        }
    }

    fn reasons(&self, question: Question, knowledge: &Knowledge) -> Vec<String> {
        knowledge.reasons(question).iter().map(|reason| self.reason(reason, knowledge)).collect()
    }
}

/// The narrower of the two ranges of a value, and the low bits that it always has.
fn range(name: &str, facts: &Facts) -> String {
    let ((least, greatest), (low, high)) = (facts.unsigned_range(), facts.signed_range());
    let mut text = match high.abs_diff(low) < greatest - least {
        true => format!("{low} <= signed({name}) <= {high}"),
        false => format!("{least} <= {name} <= {greatest}"),
    };
    let step = 1u128.checked_shl((facts.zeros() | facts.ones()).trailing_ones());
    if let Some(step) = step.filter(|&step| step > 1 && least < greatest) {
        _ = write!(text, ", in steps of {step}");
    }
    text
}

/// The text of `--explain` for the checks that go before the first round.
pub fn of_checks(
    function: &Function,
    knowledge: &Knowledge,
    checks: &[Check],
    names: &Names,
    context: Context<'_>,
) -> String {
    let named = names.by_id(function);
    let printer = context.printer().of(&named);
    let wording = Wording { function: &named, printer: &printer };
    let mut text = format!("@{}, remove-checks\n", function.name);
    for &check in checks {
        let target = function[check.branch].blocks[usize::from(check.passes_if)];
        _ = writeln!(
            text,
            "  {}\n    never goes to {}",
            wording.instruction(check.branch),
            wording.label(target)
        );
        let question = knowledge.question_about_check(check, function);
        for reason in question.into_iter().flat_map(|question| wording.reasons(question, knowledge)) {
            _ = writeln!(text, "      {reason}");
        }
    }
    text
}

/// Why lowering has decided a compare, or at which edge that has failed.
pub fn of_instruction(inst: InstId, round: Round<'_>, lines: &Lines<'_>) -> Vec<String> {
    let knowledge = round.saturated.graph.orders.knowledge.borrow();
    let question = knowledge.question_about(inst);
    question.map(|question| lines.wording().reasons(question, &knowledge)).unwrap_or_default()
}

/// The invariants of the loops that `classes` are computed in.
pub fn of_facts(classes: &[Id], round: Round<'_>, lines: &Lines<'_>) -> Vec<String> {
    let (graph, mut found, mut pending) = (&round.saturated.graph, Vec::new(), classes.to_vec());
    let knowledge = graph.orders.knowledge.borrow();
    for _ in 0..MAX_LOOKED_AT {
        let Some(node) = pending.pop().map(|class| graph.principal(class)) else { break };
        match node.head {
            Head::Phi(phi) if !graph.phis[phi].is_twin => {
                found.extend(knowledge.range_of(graph.phis[phi].inst))
            }
            Head::Pure(_) => pending.extend(&node.args),
            _ => {}
        }
    }
    found.iter().map(|reason| lines.wording().reason(reason, &knowledge)).collect()
}

/// Why the tests in a guard hold.
pub fn of_guard(tests: &[Formula], round: Round<'_>, lines: &Lines<'_>) -> Vec<String> {
    let (graph, mut found) = (&round.saturated.graph, Vec::new());
    for test in tests {
        if let Some((question, true)) = graph.ask(test, round.function, round.context.module) {
            found.extend(lines.wording().reasons(question, &graph.orders.knowledge.borrow()));
        }
    }
    found
}

/// The edges on which the tests in a guard were lost, on the way to the instruction `site`.
pub fn against_guard(
    tests: &[Formula],
    site: Option<InstId>,
    round: Round<'_>,
    lines: &Lines<'_>,
) -> Vec<String> {
    let (graph, mut found) = (&round.saturated.graph, Vec::new());
    for test in tests {
        if let Some((question, false)) = graph.ask(test, round.function, round.context.module) {
            let lost = site.and_then(|site| lost_on_the_way(question, site, round, lines.wording()));
            match lost {
                Some(lost) => found.push(lost),
                None => found.extend(lines.wording().reasons(question, &graph.orders.knowledge.borrow())),
            }
        }
    }
    found
}

/// Names the nearest join or branch above `site` at which the test holds on one edge, and not on another that leads there.
fn lost_on_the_way(
    question: Question,
    site: InstId,
    round: Round<'_>,
    wording: Wording<'_>,
) -> Option<String> {
    let Round { function, flow, saturated, context, .. } = round;
    let mut knowledge = saturated.graph.orders.knowledge.borrow_mut();
    let home = knowledge.block_of(site);
    let mut solver = knowledge.solver(function, context.module);
    for block in std::iter::successors(Some(home), |&block| flow.dominators.parent(block)).take(MAX_LOOKED_AT)
    {
        let is_way_in = |&&from: &&BlockId| !flow.dominators.dominates(block, from);
        let ways_in =
            Vec::from_iter(flow.cfg.predecessors(block).iter().filter(is_way_in).map(|&from| (from, block)));
        let others = match ways_in[..] {
            [(from, _)] => function.successors(from).iter().map(|&to| (from, to)).collect(),
            _ => ways_in.clone(),
        };
        let mut holds = |&(from, to): &(BlockId, BlockId)| solver.holds_on_edge(question.test, from, to);
        if let Some(bad) = ways_in.iter().find(|edge| holds(edge) == Some(false))
            && let Some(good) = others.iter().find(|edge| holds(edge) == Some(true))
        {
            let [from, to] = [good.0, good.1].map(|block| wording.label(block));
            return Some(format!("it holds from {from} to {to}, but not on {}", wording.edge(bad.0, bad.1)));
        }
    }
    None
}

/// Appends each of `lines` that `text` does not have yet, after `separator`.
pub fn append_new(text: &mut String, separator: &str, lines: impl IntoIterator<Item = String>) {
    for line in lines {
        if !text.contains(&line) {
            _ = write!(text, "{separator}{line}");
        }
    }
}
