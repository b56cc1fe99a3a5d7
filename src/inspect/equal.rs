//! Whether the rules in force lead from the value of one function to that of another, and how.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context as _, anyhow, bail, ensure};
use egg::Id;
use rustc_hash::FxHashMap;

use super::congruence::add_congruences;
use super::derivation::Tracer;
use super::explain::Narrator;
use super::justification::Justifications;
use super::listing::Listing;
use super::output::Output;
use super::paths::Paths;
use super::recorder::Recorder;
use super::savings::credited;
use super::{Budget, Dump, Findings, Names, Questions, Statistics};
use crate::cost::FlowAnalysis;
use crate::driver::pipeline::{self, Settings};
use crate::driver::trip::Trip;
use crate::driver::{Context, Observer, Options, Round, Stop};
use crate::egraph::{Graph, Head, Node};
use crate::extract::{Extraction, Method, Prices};
use crate::ir::{Function, InstId, IntOp, Kind, Op, Value};
use crate::prove::as_pairs;
use crate::report::bare_name;
use crate::rewrite::Engine;
use crate::rewrite::{Event, Limits, Listener};
use crate::rules::RuleFile;
use crate::source::Source;

/// Whether the rules lead from one `@src…` to its `@tgt…`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Joining {
    /// The name of the `@src…`, without the `@` and quotes.
    pub source: &'static str,
    /// That of the `@tgt…`.
    pub target: &'static str,
    /// Whether they do.
    pub joined: bool,
    /// The rule of each step.
    pub steps: Vec<&'static str>,
    /// What `eqsat-opt equal` prints for it: the steps, or why the rules have stopped.
    pub report: String,
}

/// Tries each `@src…` of a module against its `@tgt…`. The command's default is [the fixpoint
/// schedule](crate::Schedule::Fixpoint).
///
/// # Errors
///
/// The module has a mistake or no pair, or a function of a pair is no expression.
pub fn equal(source: &Source, options: &Options) -> anyhow::Result<Vec<Joining>> {
    Ok(join_pairs(source, options, None)?.0)
}

/// The same with the findings, whose answers are the report. Each e-graph goes into `dump` as it stands when the two meet, or the rules stop.
pub fn join_pairs(
    source: &Source,
    options: &Options,
    dump: Option<Dump>,
) -> anyhow::Result<(Vec<Joining>, Findings)> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let functions = pipeline::map_functions(&program, Ok)?;
    let mut joinings = Vec::new();
    let (context, questions, mut records) =
        (settings.context(), Questions { dump, ..Questions::default() }, Vec::new());
    for src in &functions {
        let Some(suffix) = bare_name(src).strip_prefix("src") else { continue };
        let tgt = functions.iter().find(|tgt| bare_name(tgt).strip_prefix("tgt") == Some(suffix));
        let tgt =
            tgt.with_context(|| format!("{} has `@src{suffix}` but no `@tgt{suffix}`", source.name()))?;
        check_pair(src, tgt).with_context(|| source.name().to_owned())?;
        let recorder = Recorder::new(src, context, &questions);
        let mut report = String::new();
        let steps = join(src, tgt, context, &recorder, &mut report);
        let joined = steps.is_some();
        let mut record = recorder.finish(if joined { tgt } else { src }, context)?;
        let steps = steps.unwrap_or_default();
        steps.iter().for_each(|rule| record.rules.of(credited(rule)).used += 1);
        joinings.push(Joining { source: bare_name(src), target: bare_name(tgt), joined, steps, report });
        records.push(record);
    }
    ensure!(!joinings.is_empty(), "{} defines no function `@src`", source.name());
    let functions = records.iter().map(|record| (record.function.clone(), &record.rules));
    let statistics = Statistics::new(context.cost.name(), &options.rules, functions);
    let answers = joinings.iter().map(|joining| joining.report.as_str()).collect();
    Ok((
        joinings,
        Findings { output: String::new(), statistics, answers, diffs: Vec::new(), drawings: Vec::new() },
    ))
}

/// The pair that `prove --print-pairs` would print for the rule from one term to the other, for [`equal`].
///
/// # Errors
///
/// A term has a mistake, or no form in IR.
pub fn pair_of_terms(start: &str, goal: &str) -> anyhow::Result<Source> {
    let file = RuleFile::read(Source::new("terms", format!("rule terms:\n{start}\n=> {goal}")));
    let file = file.map_err(|mistake| anyhow!("in the terms: {}", mistake.cause()))?;
    let [(rule, _)] = &file.rules[..] else { bail!("each side has to be one term") };
    let mut declarations = BTreeSet::new();
    let pair = as_pairs(rule, "", &mut declarations).context("the terms have no form in IR")?;
    Ok(Source::new("terms", declarations.iter().fold(pair, |text, line| text + line + "\n")))
}

fn check_pair(src: &Function, tgt: &Function) -> anyhow::Result<()> {
    for function in [src, tgt] {
        let is_expression = |(_, inst): (_, InstId)| {
            let inst = &function[inst];
            inst.as_pure().is_some()
                || inst.intrinsic() == Some("assume")
                || (inst.kind == Kind::Ret && inst.operands.len() == 1)
        };
        if function.layout.len() > 1 || !function.code().all(is_expression) {
            bail!(
                "`@{}` is no expression: `equal` takes one block of operations and assumptions that returns a value",
                function.name
            );
        }
    }
    let types = |function: &Function| {
        let parameters = (0..function.parameters.len() as u32).map(Value::Argument);
        parameters.chain([returned(function)]).map(|value| function.type_of(value)).collect::<Vec<_>>()
    };
    ensure!(types(src) == types(tgt), "`@{}` and `@{}` differ in their types", src.name, tgt.name);
    Ok(())
}

fn returned(function: &Function) -> Value {
    function[function.terminator(function.entry())].operands[0]
}

struct Witness<'a>(Mutex<Justifications>, &'a Recorder<'a>);

impl Listener for Witness<'_> {
    fn hear(&self, event: Event<'_>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).hear(&event);
        self.1.hear(event);
    }
}

impl Observer for Witness<'_> {}

/// Returns the rule of each step, if there is a way.
fn join(
    src: &Function,
    tgt: &Function,
    context: Context<'_>,
    recorder: &Recorder<'_>,
    report: &mut String,
) -> Option<Vec<&'static str>> {
    let witness = Witness(Mutex::default(), recorder);
    witness.0.lock().unwrap_or_else(PoisonError::into_inner).keeps_evidence = true;
    let context = Context { observer: Some(&witness), ..context };
    let analysis = FlowAnalysis::new(src, context.cost, context.module);
    // Lowering builds an instruction on what its operands have become. The steps have to begin and end
    // at the expressions as they are written, so those are added first.
    let (mut written, mut wanted) = (Vec::new(), Vec::new());
    let mut trip = Trip::begin(src, &analysis, context, |engine| {
        written = add_expression(engine, src);
        wanted = add_expression(engine, tgt);
    });
    let (start, goal) = (written[written.len() - 1], wanted[wanted.len() - 1]);
    let operations = || src.code().map(|(_, inst)| inst).filter(|&inst| src[inst].as_pure().is_some());
    let has_assumptions = src.code().any(|(_, inst)| src[inst].intrinsic() == Some("assume"));
    let mut can_grow = true;
    let outcome = loop {
        let justifications = witness.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (scope, saturated) = (trip.scope(), &trip.saturated);
        let mut paths = Paths::new(&saturated.graph, &justifications);
        add_congruences(&saturated.graph, &written, &wanted, &mut paths);
        // Only the lowered `@src` has the facts that its assumptions give.
        let lowered = returned(src).as_inst().and_then(|inst| saturated.classes[inst]);
        let lowered = lowered.filter(|_| has_assumptions || !can_grow);
        let joined = [start]
            .into_iter()
            .chain(lowered)
            .find(|&start| paths.search(start, usize::MAX, |id| id == goal).is_some());
        if let Some(first) = joined {
            let round = Round {
                context,
                scope,
                function: src,
                flow: &analysis.flow,
                saturated,
                extraction: None,
                placed: None,
                is_taken: false,
            };
            let mut output = Output::new(round);
            if first == start {
                output = output.with_instructions(operations().zip(written));
            }
            let listing = Listing::new(round, &output, &Names::of(src));
            let (lines, mut tracer) = (listing.lines(), Tracer::new(&output, &paths));
            let steps = tracer.search(first, usize::MAX, |id| id == goal);
            let narrator =
                Narrator { round, output: &output, lines: &lines, justifications: &justifications };
            let account = tracer.account(first, steps);
            let steps = narrator.tell(&account, returned(src).as_inst());
            _ = write!(
                report,
                "@{} leads to @{}\n  {}\n{steps}",
                src.name,
                tgt.name,
                lines.definition(first)
            );
            break Ok(account.steps().map(|step| step.rule).collect());
        }
        let is_reversed = paths.search(goal, usize::MAX, |id| id == start).is_some();
        drop(justifications);
        if !can_grow {
            break Err(is_reversed);
        }
        can_grow = trip.iterate();
    };
    trip.settle();
    let (scope, saturated, Options { extractor, seed, .. }) =
        (trip.scope(), &trip.saturated, context.options);
    let method = Method { extractor: *extractor, seed: *seed, custom: None, is_observed: true };
    let prices = Prices::new(saturated, scope);
    let extraction = if recorder.dumps() { Extraction::new(saturated, src, &prices, method) } else { None };
    let (function, flow, extraction) = (src, &analysis.flow, extraction.as_ref());
    recorder.end_round(Round {
        context,
        scope,
        function,
        flow,
        saturated,
        extraction,
        placed: None,
        is_taken: false,
    });
    let (nodes, stop) = (saturated.graph.size(), trip.stop());
    if let Err(is_reversed) = outcome {
        let (src, tgt) = (src.name, tgt.name);
        _ = writeln!(report, "@{src} does not lead to @{tgt}: {}", cause(&stop, nodes));
        if is_reversed {
            _ = writeln!(report, "  @{tgt} leads to @{src}, by a step that holds in that direction only");
        }
    }
    // If the two have met, no budget has kept the rules from it.
    recorder.stop(if outcome.is_ok() { Stop { limits: Limits::empty(), ..stop } } else { stop });
    outcome.ok()
}

fn cause(stop: &Stop, nodes: usize) -> String {
    match Budget::all_of(stop.limits - Limits::SEARCH - Limits::SCHEDULE).next() {
        _ if stop.is_saturated => {
            format!("the e-graph saturated at {nodes} nodes, so these rules cannot join them")
        }
        Some(budget) => format!("the {budget} budget ran out at {nodes} nodes; {}", budget.remedy()),
        None => "the eager schedule tries the rules once at each node; try --schedule fixpoint".into(),
    }
}

/// Adds the operations of `function` as they are written. Returns their nodes, and last that of the returned value.
fn add_expression(engine: &mut Engine<'_>, function: &Function) -> Vec<Id> {
    let src = engine.scope.function;
    let end = src.terminator(src.entry());
    let is_freeze = |inst: &InstId| src[*inst].kind == Kind::Pure(Op::Int(IntOp::Freeze));
    let mut freezes = src.code().map(|(_, inst)| inst).filter(is_freeze);
    let (mut nodes, mut added) = (FxHashMap::<InstId, Id>::default(), Vec::new());
    let node_of = |graph: &mut Graph, nodes: &FxHashMap<_, _>, value: Value| match value {
        Value::Constant(constant) => graph.add_constant(constant),
        Value::Argument(index) => graph.add(Node::new(Head::Argument(index), function.type_of(value), &[])),
        Value::Inst(inst) => nodes[&inst],
    };
    for (_, inst) in function.code() {
        let Some(pure) = function[inst].as_pure() else { continue };
        let args: Vec<Id> =
            pure.operands.iter().map(|&operand| node_of(&mut engine.graph, &nodes, operand)).collect();
        let mut node = Node::pure(pure.op, function[inst].ty, &args).with_flags(pure.flags);
        // The freezes of both sides correspond in their order, and all divisions stand in one place.
        node.site = if node.is_freeze() {
            freezes.next().or(Some(end))
        } else {
            engine.graph.may_trap(&node).then_some(end)
        };
        nodes.insert(inst, engine.add_for_later(node));
        added.push(nodes[&inst]);
    }
    engine.notes.division_order[end] = usize::MAX;
    added.push(node_of(&mut engine.graph, &nodes, returned(function)));
    added
}
