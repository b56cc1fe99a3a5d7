//! Runs the optimizer under an observer, and answers questions about what it did.

mod budget;
mod congruence;
mod derivation;
mod diff;
mod drawing;
mod dump;
mod equal;
mod evidence;
mod explain;
mod justification;
mod listing;
mod loading;
mod margin;
mod names;
mod output;
mod paths;
mod reasons;
mod recorder;
mod rule_text;
mod savings;
mod statistics;
mod trial;
mod why_not;

use anyhow::ensure;
use serde::Serialize;
use wildmatch::WildMatch;

pub use self::budget::Budget;
pub use self::diff::{DiffLine, FunctionDiff, Steps};
pub use self::drawing::Drawing;
pub use self::dump::Dump;
pub use self::equal::{Joining, equal, join_pairs, pair_of_terms};
pub use self::loading::RuleLoader;
pub use self::names::Names;
use self::recorder::{Record, Recorder};
pub use self::statistics::{FunctionStatistics, RuleStatistics, Statistics, Tally};
use crate::driver::pipeline::{self, Optimized, Settings};
use crate::driver::{Context, Options};
use crate::ir::Function;
use crate::report::bare_name;
use crate::rules::Native;
use crate::source::Source;

/// What [`inspect`] is asked besides the statistics. Start from [`Questions::default`], which asks nothing.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Questions {
    /// The steps of all changes as one text, as for `--explain`.
    pub explain: bool,
    /// What became of the rule of this name, as for `--why-not`.
    pub why_not: Option<String>,
    /// Each function before and after, with the steps behind each line.
    pub diff: bool,
    /// The e-graphs stage by stage, drawn if they have at most so many nodes. Zero asks for none.
    pub drawn_nodes: usize,
    /// It is given the files of `--dump-egraph`.
    pub(crate) dump: Option<Dump>,
    /// Narrows all of these to the functions whose names match. `*` and `?` are wildcards.
    pub function: Option<String>,
}

/// The result of a run, with the answers to its [`Questions`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// The optimized module.
    pub output: String,
    /// What each rule did, and what became of each function.
    pub statistics: Statistics,
    /// The answers to `explain` and `why_not`.
    pub answers: String,
    /// The answer to `diff`.
    pub diffs: Vec<FunctionDiff>,
    /// The answer to `drawn_nodes`.
    pub drawings: Vec<Drawing>,
}

/// Like [`optimize`](crate::optimize), with the statistics of the run. The text is the same.
///
/// ```
/// use eqsat_opt::{CostModel, Options, RuleSet, Source, optimize_with_statistics};
///
/// let mut options = Options::default();
/// options.rules = RuleSet::empty();
/// options.rules.load("examples/experiment.rules")?;
/// options.cost = Some(CostModel::load("x86-64")?);
///
/// let input = "
/// define i1 @both(i1 %a, i1 %b) {
///   %both = select i1 %a, i1 %b, i1 false
///   ret i1 %both
/// }";
/// let (output, statistics) = optimize_with_statistics(&Source::new("both.ll", input), &options)?;
/// assert!(output.contains("%both = and i1"));
/// assert_eq!(statistics.rule("eager-and").map(|rule| rule.used), Some(1));
/// assert!(statistics.functions[0].cost_after < statistics.functions[0].cost_before);
/// # Ok::<(), anyhow::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`optimize`](crate::optimize).
pub fn optimize_with_statistics(source: &Source, options: &Options) -> anyhow::Result<(String, Statistics)> {
    inspect(source, options, &Questions::default()).map(|findings| (findings.output, findings.statistics))
}

/// Like [`optimize`](crate::optimize), and answers `questions` about the run. The text is the same.
///
/// ```
/// use eqsat_opt::{Options, Questions, Source, inspect};
///
/// let input = "define i8 @f(i8 %x) {\n  %y = xor i8 %x, -1\n  %z = xor i8 %y, -1\n  ret i8 %z\n}";
/// let mut questions = Questions::default();
/// questions.diff = true;
/// let findings = inspect(&Source::new("f.ll", input), &Options::default(), &questions)?;
///
/// let gone = findings.diffs[0].lines.iter().find(|line| !line.is_in_output).unwrap();
/// assert_eq!(gone.text, "  %y = xor i8 %x, -1");
/// assert!(gone.steps.as_ref().unwrap().text.starts_with("%z = xor i8 %y, -1\n    by "));
/// # Ok::<(), anyhow::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`optimize`](crate::optimize), or the questions name a rule or a function that does not exist.
pub fn inspect(source: &Source, options: &Options, questions: &Questions) -> anyhow::Result<Findings> {
    if let Some(rule) = &questions.why_not {
        why_not::check_name(rule, &options.rules)?;
    }
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let unasked = Questions::default();
    let results = pipeline::map_functions(&program, |function| {
        let is_asked = questions.is_about(bare_name(&function));
        let (optimized, record) = record(function, context, if is_asked { questions } else { &unasked })?;
        Ok((optimized.printed, record))
    })?;
    let (printed, records): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    if let Some(wanted) = &questions.function {
        let is_found = records.iter().any(|record| questions.is_about(&record.function.name));
        ensure!(is_found, "{} defines no function `{wanted}`", source.name());
    }
    let mut answers: String = records.iter().map(|record| record.explanation.as_str()).collect();
    if questions.explain && answers.is_empty() {
        answers += "nothing changed\n";
    }
    if let Some(rule) = &questions.why_not {
        let asked = records.iter().filter(|record| questions.is_about(&record.function.name));
        answers += &why_not::report(rule, &options.rules, &asked.collect::<Vec<_>>());
    }
    let functions = records.iter().map(|record| (record.function.clone(), &record.rules));
    let mut statistics = Statistics::new(context.cost.name(), &options.rules, functions);
    let has_no_model = !context.is_cost_given && context.cost.description.target.architectures.is_empty();
    let triple = context.module.triple.as_ref().filter(|triple| has_no_model && !triple.is_empty());
    statistics.triples_without_model.extend(triple.cloned());
    let (diffs, drawings): (Vec<_>, Vec<_>) =
        records.into_iter().map(|record| (record.diff, record.drawings)).unzip();
    let (diffs, drawings) = (diffs.into_iter().flatten().collect(), drawings.concat());
    Ok(Findings { output: program.print(printed), statistics, answers, diffs, drawings })
}

/// Optimizes one function under observation.
pub fn record(
    function: Function,
    context: Context<'_>,
    questions: &Questions,
) -> anyhow::Result<(Optimized, Record)> {
    let recorder = Recorder::new(&function, context, questions);
    let optimized = pipeline::optimize_function(function, Context { observer: Some(&recorder), ..context })?;
    let record = recorder.finish(&optimized.function, context)?;
    Ok((optimized, record))
}

impl Questions {
    fn is_about(&self, name: &str) -> bool {
        self.function.as_ref().is_none_or(|wanted| {
            WildMatch::new(wanted.strip_prefix('@').unwrap_or(wanted).trim_matches('"')).matches(name)
        })
    }
}

/// The rules that are in force whatever the rule set.
pub fn essential_rules<'a>() -> impl Iterator<Item = &'a str> {
    Native::ALL.iter().filter(|native| native.is_essential()).map(|native| native.name())
}

/// What a function costs, in hundredths.
pub fn price_of(function: &Function, context: Context<'_>) -> u64 {
    context.for_function(function).price(function).total
}
