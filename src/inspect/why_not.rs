//! What became of one rule at each place where it might have fired.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use anyhow::bail;
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::derivation::Derivation;
use super::listing::Lines;
use super::margin::{Margin, Margins};
use super::output::Output;
use super::recorder::{Log, Record};
use super::{Budget, price_of, reasons, rule_text};
use crate::analysis::Facts;
use crate::driver::Round;
use crate::egraph::{Formula, Link, Relation};
use crate::ir::{InstId, Symbol};
use crate::report::{counted, in_units};
use crate::rewrite::{Limits, Match, Mismatch, Miss, Scope, diagnose};
use crate::rules::{Native, Printer, Rule, RuleSet, TermKind, reachable};
use crate::schedule::Schedule;

/// The places that are shown for each outcome.
const MAX_PLACES: usize = 12;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Fired,
    Lost,
    Anticipated,
    Refused,
    Unproved,
    Starved,
    Late,
    Missed,
}

pub struct Verdict {
    outcome: Outcome,
    /// The instruction, and whether the rule looked at that and not at something that rules made for it.
    place: (Option<InstId>, bool),
    /// How much of the pattern is there.
    closeness: u32,
    text: String,
}

impl Verdict {
    /// For a rule that has rewritten the function itself, outside the e-graph.
    pub fn applied(function: &str, inst: InstId, statement: &str) -> Self {
        let text = format!("  @{function}: {statement}\n");
        Self { outcome: Outcome::Fired, place: (Some(inst), true), closeness: 0, text }
    }
}

/// A match that a guard turned down.
pub struct Refusal {
    root: Id,
    cause: String,
    constants: Vec<String>,
    variables: Vec<(Symbol, Id, Facts)>,
    tests: Vec<Formula>,
}

impl Refusal {
    pub fn of(matched: Match<'_>) -> Self {
        let Match { rule, bindings, graph, .. } = matched;
        let failed = rule.guards.iter().find(|guard| !matched.holds(guard));
        let cause = failed
            .map_or("a width or a constant that the rule computes does not exist here".into(), |guard| {
                format!("the guard `{}` is not known to hold", rule_text::guard(matched, guard))
            });
        let mut refusal = Self {
            root: bindings.classes[rule.pattern],
            cause,
            constants: Vec::new(),
            variables: Vec::new(),
            tests: failed.map(|guard| matched.formulas(guard)).unwrap_or_default(),
        };
        for term in reachable(&rule.terms, [rule.pattern], |term| !term.is_constant) {
            match (&rule.terms[term].kind, rule_text::constant(matched, term)) {
                (TermKind::Symbolic(name), Some(value)) => {
                    refusal.constants.push(format!("{name} is {value}"))
                }
                (TermKind::Variable(name), _) => {
                    refusal.variables.push((
                        *name,
                        bindings.classes[term],
                        *graph.facts(bindings.classes[term]),
                    ));
                }
                _ => {}
            }
        }
        for (id, ty) in &rule.types {
            if let Some((name, bound)) = ty.name().zip(bindings.types[id]) {
                let value = bound.int_width().map_or_else(|| bound.to_string(), |bits| bits.to_string());
                refusal.constants.push(format!("{name} is {value}"));
            }
        }
        refusal
    }
}

pub fn check_name(rule: &str, rules: &RuleSet) -> anyhow::Result<()> {
    let names: Vec<_> = rules.names().chain(super::essential_rules()).collect();
    if names.contains(&rule) {
        return Ok(());
    } else if RuleSet::default().names().any(|name| name == rule) {
        bail!("the rule `{rule}` is disabled");
    }
    let distances = names.iter().map(|name| (strsim::levenshtein(rule, name), name));
    match distances.min() {
        Some((edits, closest)) if 2 * edits <= rule.len() => {
            bail!("there is no rule `{rule}`; there is `{closest}`")
        }
        _ => bail!("there is no rule `{rule}`; --list-rules names them all"),
    }
}

/// One round, asked about one rule.
pub struct Inquiry<'a> {
    pub rule: &'a str,
    pub round: Round<'a>,
    pub number: u32,
    pub log: &'a Log,
    pub output: &'a Output<'a>,
    pub derivation: &'a Derivation,
    pub lines: &'a Lines<'a>,
}

impl Inquiry<'_> {
    pub fn add_verdicts(&self, verdicts: &mut Vec<Verdict>) {
        let mut judged = FxHashSet::default();
        let mut add = |node: Id, (outcome, reason): (Outcome, String), closeness| {
            if judged.insert(node) || outcome == Outcome::Fired {
                verdicts.push(self.verdict(node, outcome, &reason, closeness));
            }
        };
        let graph = self.output.graph;
        let mut used = FxHashSet::default();
        for change in &self.derivation.changes {
            used.extend(change.account.steps().filter_map(|step| step.link));
        }
        let margins = Margins::new(self.output);
        let mut own: Vec<_> =
            graph.links.iter().enumerate().filter(|(_, link)| link.rule == self.rule).collect();
        own.sort_by_key(|(index, _)| !used.contains(index));
        for (index, link) in own {
            add(link.from, self.judge_link(link, used.contains(&index), margins.as_ref()), 0);
        }
        let mut earlier = FxHashMap::<Id, Vec<&Link>>::default();
        graph.links.iter().for_each(|link| earlier.entry(graph.find(link.from)).or_default().push(link));
        for link in &self.log.repeats {
            let mut links = earlier.get(&graph.find(link.from)).into_iter().flatten();
            let first = links.find(|first| graph.resolve(first.to) == graph.resolve(link.to));
            let author = first.map_or("the e-graph".into(), |first| format!("`{}`", first.rule));
            add(
                link.from,
                (
                    Outcome::Anticipated,
                    format!("{author} had that result already: {}", self.lines.result(link.to)),
                ),
                0,
            );
        }
        for refusal in &self.log.refusals {
            add(refusal.root, (Outcome::Refused, self.describe(refusal)), 0);
        }
        for &(inst, node) in
            self.output.instructions.iter().filter(|_| self.rule == Native::RegionFacts.name())
        {
            let failure = reasons::of_instruction(inst, self.round, self.lines).join("\n");
            if !failure.is_empty() && graph.constant(node).is_none() {
                add(node, (Outcome::Unproved, failure), 0);
            }
        }
        let rules = self.round.context.options.rules.rules();
        if let Some(rule) = rules.iter().find(|rule| rule.name.as_str() == self.rule) {
            let starved: FxHashMap<_, _> = self.log.starved.iter().copied().collect();
            let unheard = Scope { listener: None, ..self.round.scope };
            for (node, miss) in diagnose(graph, &unheard, rule) {
                let mut links = earlier.get(&graph.find(node)).into_iter().flatten();
                let replacement = links.find(|link| link.relation == Relation::Replaces).copied();
                let judgement = match miss {
                    Some(miss) => self.judge_miss(rule, miss),
                    None => self.judge_untried(starved.get(&node).copied(), replacement),
                };
                add(node, judgement, miss.map_or(u32::MAX, |miss| miss.step as u32));
            }
        }
        for change in self.derivation.changes.iter().filter(|_| self.round.is_taken) {
            // What lowering does leaves no link.
            if let Some(step) =
                change.account.steps().next().filter(|step| step.rule == self.rule && step.link.is_none())
            {
                let text =
                    format!("{}\n    gave {}\n", self.place(Some(change.inst)), self.lines.result(step.to));
                verdicts.push(Verdict {
                    outcome: Outcome::Fired,
                    place: (Some(change.inst), true),
                    closeness: 0,
                    text,
                });
            }
        }
    }

    fn place(&self, site: Option<InstId>) -> String {
        let round = if self.number > 1 { format!(", round {}", self.number) } else { String::new() };
        let instruction = site.map(|site| self.lines.instruction(site)).unwrap_or_default();
        format!("  @{}{round}: {instruction}", self.round.function.name)
    }

    fn verdict(&self, node: Id, outcome: Outcome, reason: &str, closeness: u32) -> Verdict {
        let (site, is_input) = (self.output.site(node), self.output.owner(node).is_some());
        let mut text = self.place(site);
        if !is_input {
            _ = write!(text, "\n    at {}, which rules made for it", self.lines.definition(node));
        }
        reason.lines().for_each(|line| _ = write!(text, "\n    {line}"));
        Verdict { outcome, place: (site, is_input), closeness, text: text + "\n" }
    }

    fn judge_link(&self, link: &Link, is_used: bool, margins: Option<&Margins<'_>>) -> (Outcome, String) {
        let result = self.lines.result(link.to);
        let Round { function, placed, context, is_taken, .. } = self.round;
        let reason = match margins.map(|margins| margins.of(link)) {
            _ if is_used && is_taken => return (Outcome::Fired, format!("gave {result}")),
            _ if is_used => {
                let excess =
                    price_of(placed.unwrap_or(function), context) as f64 - price_of(function, context) as f64;
                format!(
                    "was chosen, but the function then cost {} more once all was placed, so the input stays",
                    in_units(excess)
                )
            }
            Some(Margin::Dearer(0)) => {
                "costs the same as what was chosen, and on a tie the input stays".into()
            }
            Some(Margin::Dearer(margin @ 1..)) => {
                format!("costs {} more than what was chosen", in_units(margin as f64))
            }
            Some(Margin::Dearer(margin)) => format!(
                "might cost {} less, but the extractor did not take it; try --extract ilp",
                in_units(-margin as f64)
            ),
            Some(Margin::Unneeded) => "is a value that the output does not need".into(),
            Some(Margin::Impossible) => "needs an operation that the output cannot have".into(),
            None => "was not used, because nothing could be extracted and placed".into(),
        };
        (Outcome::Lost, format!("offered {result}\nwhich {reason}"))
    }

    fn describe(&self, refusal: &Refusal) -> String {
        let mut text = refusal.cause.clone();
        for &(name, class, facts) in &refusal.variables {
            _ = write!(text, "\n  {name} is {}: {facts}", self.lines.name(class));
        }
        if !refusal.constants.is_empty() {
            _ = write!(text, "\n  {}", refusal.constants.join(", "));
        }
        let edges =
            reasons::against_guard(&refusal.tests, self.output.site(refusal.root), self.round, self.lines);
        reasons::append_new(&mut text, "\n  ", edges);
        text
    }

    /// The rule matches in the final graph, but was never applied here.
    fn judge_untried(&self, starved: Option<Limits>, replacement: Option<&Link>) -> (Outcome, String) {
        let options = self.round.context.options;
        match (starved.and_then(|limit| Budget::all_of(limit).next()), replacement) {
            (Some(budget), _) => (Outcome::Starved, format!("no rule was tried here; {}", budget.remedy())),
            (_, Some(link)) => (
                Outcome::Anticipated,
                format!("`{}` replaced it first, with {}", link.rule, self.lines.result(link.to)),
            ),
            _ if options.schedule == Schedule::Eager => (
                Outcome::Late,
                "the pattern was not there yet at the one visit to this node; try --schedule fixpoint".into(),
            ),
            _ => (Outcome::Late, "the round ended before the rule was tried here again".into()),
        }
    }

    fn judge_miss(&self, rule: &Rule, Miss { term, value, mismatch, .. }: Miss) -> (Outcome, String) {
        let (found, wanted) = (self.lines.definition(value), Printer::new(rule).term(term));
        let reason = match mismatch {
            Mismatch::Shape => format!("`{found}` does not match `{wanted}`"),
            Mismatch::Predicate(own, other) => {
                format!("`{found}` has the predicate {own}, and the pattern {other}")
            }
            Mismatch::NoConstant => format!("`{found}` is no constant, as {wanted} has to be"),
            Mismatch::Type => format!("`{found}` has a type that `{wanted}` cannot have here"),
            Mismatch::Flags(flags) => {
                format!("`{found}` lacks {}", flags.keywords().collect::<Vec<_>>().join(" and "))
            }
            Mismatch::Repeat(first) => format!(
                "`{wanted}` would have to be both {} and {}",
                self.lines.name(first),
                self.lines.name(value)
            ),
            Mismatch::Refined => format!(
                "`{found}` matches only once it is refined, which a pattern with `freeze` does not allow"
            ),
            Mismatch::FloatEnvironment => {
                "rules about floats leave a function alone that is `strictfp` or flushes subnormals".into()
            }
            Mismatch::Condition => {
                "a guard does not hold, or a constant is not the one that the pattern computes".into()
            }
        };
        (Outcome::Missed, reason)
    }
}

pub fn report(rule: &str, rules: &RuleSet, records: &[&Record]) -> String {
    let mut text = match rules.rules().iter().find(|known| known.name.as_str() == rule) {
        Some(known) => {
            format!("{}: {}\n", rules.origin(known.name), rules.origin(known.name).text().trim_end())
        }
        None => format!("rule {rule}\n"),
    };
    let mut verdicts: Vec<_> = records.iter().flat_map(|record| distinct(&record.verdicts)).collect();
    verdicts.sort_by_key(|verdict| (verdict.outcome, std::cmp::Reverse(verdict.closeness), !verdict.place.1));
    let has_matched = verdicts.first().is_some_and(|verdict| verdict.outcome != Outcome::Missed);
    if !has_matched {
        text += "\nnothing matched\n";
    }
    for alike in verdicts.chunk_by(|first, second| first.outcome == second.outcome) {
        let title = match alike[0].outcome {
            Outcome::Fired => "it fired and reached the output",
            Outcome::Lost => "it matched and lost on cost",
            Outcome::Anticipated => "another rule came first",
            Outcome::Refused => "a guard failed",
            Outcome::Unproved => "an invariant failed",
            Outcome::Starved => "a budget ran out",
            Outcome::Late => "the match came too late",
            Outcome::Missed => "only part of the pattern is there",
        };
        _ = writeln!(text, "\n{title}, in {}:", counted(alike.len() as u64, "place"));
        alike.iter().take(MAX_PLACES).for_each(|verdict| text += &verdict.text);
        if alike.len() > MAX_PLACES {
            _ = writeln!(text, "  and {} more; --function narrows them down", alike.len() - MAX_PLACES);
        }
    }
    let budgets: BTreeSet<_> =
        records.iter().flat_map(|record| record.function.limits.iter().copied()).collect();
    for budget in budgets
        .into_iter()
        .filter(|&budget| !has_matched && !matches!(budget, Budget::Search | Budget::Schedule))
    {
        _ = writeln!(
            text,
            "\nthe {budget} budget ran out, so other rules may not have made the pattern yet; {}",
            budget.remedy()
        );
    }
    text
}

/// Each round meets the same instructions again, so a place has the best of its verdicts, from the first round with it.
fn distinct(verdicts: &[Verdict]) -> Vec<&Verdict> {
    let mut verdicts: Vec<_> = verdicts.iter().collect();
    verdicts.sort_by_key(|verdict| (verdict.place.0, verdict.outcome, !verdict.place.1));
    verdicts.dedup_by_key(|verdict| verdict.place.0);
    verdicts
}
