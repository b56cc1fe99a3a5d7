//! Listens to one function being optimized, and keeps what the questions need.

use std::sync::{Mutex, MutexGuard, PoisonError};

use egg::Id;
use rustc_hash::FxHashMap;

use super::derivation::Derivation;
use super::diff::{FunctionDiff, Steps};
use super::drawing::{self, Drawing};
use super::explain::Narrator;
use super::justification::Justifications;
use super::listing::Listing;
use super::output::Output;
use super::paths::Paths;
use super::why_not::{Refusal, Verdict};
use super::{
    Budget, FunctionStatistics, Names, Questions, Tally, dump, explain, price_of, reasons, savings, why_not,
};
use crate::analysis::{Check, Knowledge};
use crate::driver::{Context, Observer, Round, Stop};
use crate::egraph::Link;
use crate::ir::{Function, InstId};
use crate::report::{bare_name, in_units};
use crate::rewrite::{Event, Limits, Listener};

/// What was found out about one function.
#[derive(Default)]
pub struct Record {
    pub function: FunctionStatistics,
    pub rules: Tally,
    pub explanation: String,
    pub verdicts: Vec<Verdict>,
    pub diff: Option<FunctionDiff>,
    pub drawings: Vec<Drawing>,
}

/// The events of the round that is under way.
#[derive(Default)]
pub struct Log {
    pub justifications: Justifications,
    /// These three are kept only for the rule of `--why-not`.
    pub repeats: Vec<Link>,
    pub refusals: Vec<Refusal>,
    pub starved: Vec<(Id, Limits)>,
}

pub struct Recorder<'a> {
    questions: &'a Questions,
    /// Only if some answer is text.
    names: Option<Names>,
    /// Only for a diff.
    input: Option<Function>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    record: Record,
    log: Log,
    /// The function as the explanation has left it.
    explained: Option<Function>,
    /// The steps of each instruction that a round has changed.
    steps: FxHashMap<InstId, Steps>,
    /// The budget that has kept the function from another round, if there is no further one.
    cut_short_by: Option<Budget>,
    failure: Option<anyhow::Error>,
}

impl<'a> Recorder<'a> {
    pub fn new(input: &Function, context: Context<'_>, questions: &'a Questions) -> Self {
        let mut state = State { explained: questions.explain.then(|| input.clone()), ..State::default() };
        state.record.function.name = bare_name(input).into();
        state.record.function.cost_model = context.for_function(input).cost.name().into();
        state.record.function.cost_before = in_units(price_of(input, context) as f64);
        let Questions { explain, why_not, dump, diff, drawn_nodes, .. } = questions;
        let has_text = *explain || why_not.is_some() || dump.is_some() || *diff || *drawn_nodes > 0;
        let (names, input) = (has_text.then(|| Names::of(input)), diff.then(|| input.clone()));
        Self { questions, names, input, state: Mutex::new(state) }
    }

    pub fn finish(self, output: &Function, context: Context<'_>) -> anyhow::Result<Record> {
        let mut state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        state.explain_passes(output, context);
        if let Some((input, names)) = self.input.as_ref().zip(self.names.as_ref()) {
            state.record.diff = Some(FunctionDiff::new([input, output], names, &state.steps, context));
        }
        let function = &mut state.record.function;
        function.cost_after = in_units(price_of(output, context) as f64);
        function.limits.extend(state.cut_short_by);
        function.budget = function.limits.iter().copied().max_by_key(|budget| budget.weight());
        state.failure.map_or(Ok(state.record), Err)
    }

    pub fn dumps(&self) -> bool {
        self.questions.dump.is_some()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_watched(&self, rule: &str) -> bool {
        self.questions.why_not.as_deref() == Some(rule)
    }

    fn judge_round(&self, state: &mut State, round: Round<'_>) {
        let log = std::mem::take(&mut state.log);
        state.count(round);
        let number = state.record.function.rounds;
        if !round.is_taken && self.names.is_none() {
            return;
        }
        let output = Output::new(round);
        let derivation = Derivation::new(round, &output, &Paths::new(output.graph, &log.justifications));
        if round.is_taken {
            savings::credit(round, &output, &derivation, &mut state.record.rules);
        }
        let Some(names) = &self.names else { return };
        let listing = Listing::new(round, &output, names);
        let lines = listing.lines();
        state.explain_passes(round.function, round.context);
        let narrator =
            Narrator { round, output: &output, lines: &lines, justifications: &log.justifications };
        if self.questions.explain && round.is_taken {
            state.record.explanation += &explain::round(number, &derivation, narrator);
            state.explained = round.placed.cloned();
        }
        for change in derivation.changes.iter().filter(|_| self.questions.diff && round.is_taken) {
            state.steps.entry(change.inst).or_default().add(change, narrator);
        }
        if let Some(rule) = &self.questions.why_not {
            let inquiry = why_not::Inquiry {
                rule,
                round,
                number,
                log: &log,
                output: &output,
                derivation: &derivation,
                lines: &lines,
            };
            inquiry.add_verdicts(&mut state.record.verdicts);
        }
        // A later round that changes nothing only confirms the one before it.
        if number > 1 && !round.is_taken {
            return;
        }
        if let Some(dump) = &self.questions.dump {
            state.failure = state.failure.take().or(dump::write(dump, round, number, &output, &lines).err());
        }
        if self.questions.drawn_nodes > 0 {
            let name = bare_name(round.function);
            state.record.drawings.extend(drawing::of_stages(
                name,
                number,
                &output,
                &lines,
                self.questions.drawn_nodes,
            ));
        }
    }
}

impl State {
    fn count(&mut self, round: Round<'_>) {
        let (graph, function) = (&round.saturated.graph, &mut self.record.function);
        function.rounds += 1;
        if let Some(is_optimal) = round.extraction.and_then(|extraction| extraction.is_optimal) {
            *function.optimal.get_or_insert(true) &= is_optimal;
        }
        if graph.size() > function.nodes {
            function.nodes = graph.size();
            function.classes = graph.class_count();
        }
        graph.links.iter().for_each(|link| self.record.rules.of(savings::credited(link.rule)).matches += 1);
        self.cut_short_by = round.is_taken.then_some(Budget::Rounds);
    }

    /// Notes that something other than a round has made `now` of the function.
    fn explain_passes(&mut self, now: &Function, context: Context<'_>) {
        let Some(before) = self.explained.as_mut() else { return };
        let is_same =
            |((_, old), (_, new)): ((_, InstId), (_, InstId))| old == new && before[old] == now[new];
        if before.code().count() != now.code().count() || !before.code().zip(now.code()).all(is_same) {
            self.record.explanation += &explain::heading(before, now, "passes outside the e-graph", context);
            before.clone_from(now);
        }
    }
}

impl Observer for Recorder<'_> {
    fn remove_checks(
        &self,
        function: &Function,
        knowledge: &Knowledge,
        checks: &[Check],
        context: Context<'_>,
    ) {
        if let Some(names) = self.names.as_ref().filter(|_| self.questions.explain) {
            let state = &mut *self.state();
            state.record.explanation += &reasons::of_checks(function, knowledge, checks, names, context);
        }
    }

    fn end_round(&self, round: Round<'_>) {
        self.judge_round(&mut self.state(), round);
    }

    fn stop(&self, Stop { is_saturated, limits, iterations }: Stop) {
        let function = &mut self.state().record.function;
        function.limits.extend(Budget::all_of(limits));
        function.saturated = is_saturated;
        function.iterations.push(iterations);
    }

    fn applied(&self, rule: &'static str, inst: InstId, statement: &dyn Fn() -> String) {
        let record = &mut self.state().record;
        record.rules.of(rule).matches += 1;
        record.rules.of(rule).used += 1;
        if self.is_watched(rule) {
            record.verdicts.push(Verdict::applied(&record.function.name, inst, &statement()));
        }
    }

    fn skip_rounds(&self, is_too_large: bool) {
        self.state().cut_short_by = is_too_large.then_some(Budget::RoundSize);
    }

    fn undo_rounds(&self, gain: i64, margin: u64) {
        let state = &mut *self.state();
        let Record { function, rules, explanation, .. } = &mut state.record;
        function.left_alone = true;
        rules.0.values_mut().for_each(|rule| (rule.used, rule.saved) = (0, 0.0));
        if state.explained.take().is_some() {
            let (name, gain, margin) = (&function.name, in_units(gain as f64), in_units(margin as f64));
            *explanation += &format!(
                "@{name} stays as it was: with its registers counted it gains {gain}, and the margin is {margin}\n"
            );
        }
    }
}

impl Listener for Recorder<'_> {
    fn hear(&self, event: Event<'_>) {
        let state = &mut *self.state();
        state.log.justifications.keeps_evidence = self.questions.explain || self.questions.diff;
        state.log.justifications.hear(&event);
        match event {
            Event::Tried { rule, time, nodes } => {
                let statistics = state.record.rules.of(rule);
                statistics.seconds += time.as_secs_f64();
                statistics.nodes += nodes.len() as u64;
            }
            Event::Repeated(link) => {
                state.record.rules.of(link.rule).matches += 1;
                state.log.repeats.extend(self.is_watched(link.rule).then_some(link));
            }
            Event::Refused(matched) if self.is_watched(matched.program.name) => {
                state.log.refusals.push(Refusal::of(matched));
            }
            Event::Starved(node, budget) if self.questions.why_not.is_some() => {
                state.log.starved.push((node, budget))
            }
            _ => {}
        }
    }
}
