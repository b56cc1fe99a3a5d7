//! Two things that a program can ask for besides optimized text: a function's e-graph, and proofs of rules.

use std::path::Path;

use anyhow::Context as _;

use super::Options;
use super::pipeline::{self, Settings};
use super::trip::Trip;
use crate::cost::FlowAnalysis;
use crate::decide::{Checker, DEFAULT_EFFORT};
use crate::extract::public::EGraph;
use crate::extract::{Choices, Prices, Pricing};
use crate::load::Subject;
use crate::prove::{Status, Verdict};
use crate::smt::{DEFAULT_SOLVER, EmbeddedZ3, SolverCommand};
use crate::source::Source;

/// Applies the rules to the function `@name` as it is written, and hands its e-graph to `look`.
///
/// # Errors
///
/// The input has a mistake, or defines no such function.
pub fn with_egraph<T>(
    source: &Source,
    name: &str,
    options: &Options,
    look: impl FnOnce(&EGraph<'_>) -> T,
) -> anyhow::Result<T> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let is_wanted = |function: &crate::ir::Function| function.name.as_str().trim_matches('"') == name;
    let found = pipeline::map_functions(&program, |function| Ok(Some(function).filter(is_wanted)))?;
    let function = &found
        .into_iter()
        .flatten()
        .next()
        .with_context(|| format!("{} defines no function `{name}`", source.name()))?;
    let context = settings.context().for_function(function);
    let analysis = FlowAnalysis::new(function, context.cost, context.module);
    let mut trip = Trip::begin(function, &analysis, context, |_| {});
    while trip.iterate() {}
    trip.settle();
    let prices = Prices::new(&trip.saturated, trip.scope());
    let choices = &Choices::new(&trip.saturated, &prices, Pricing::All);
    Ok(look(&EGraph { graph: &trip.saturated.graph, choices, function }))
}

/// What the solver made of one rule or pair.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// The name of the rule or pair.
    pub name: String,
    /// Where it is written, as `FILE:LINE`.
    pub place: String,
    /// The verdict in the words that `eqsat-opt prove` counts it under, such as `proved`, `undecided` or `wrong`.
    pub status: &'static str,
    /// Whether it is proved. The report says at which types.
    pub is_proved: bool,
    /// Whether there is a counterexample. The report shows it.
    pub is_refuted: bool,
    /// What `eqsat-opt prove` prints for it.
    pub report: String,
}

impl Proof {
    pub(crate) fn new(subject: &Subject, verdict: &Verdict) -> Self {
        Self {
            name: subject.name().into(),
            place: subject.place(),
            status: verdict.status.summary(),
            is_proved: verdict.status.is_proved(),
            is_refuted: verdict.status == Status::Refuted,
            report: verdict.to_string(),
        }
    }
}

/// Proves what `--rules` takes: a rule file, an `.ll` file of pairs, or a folder of them.
///
/// # Errors
///
/// A file cannot be read or has a mistake, or `z3` is not on the path.
pub fn prove(path: impl AsRef<Path>) -> anyhow::Result<Vec<Proof>> {
    let solver = SolverCommand::find(DEFAULT_SOLVER)?;
    prove_all(Subject::read(&[path.as_ref().to_owned()])?, Some(&solver))
}

/// Like [`prove`], for the text of one file and with a z3 of the caller's. Without one it only tries inputs, so it
/// refutes what it can and proves nothing.
///
/// # Errors
///
/// The text has a mistake, or the solver fails.
pub fn prove_with(source: Source, z3: Option<EmbeddedZ3>) -> anyhow::Result<Vec<Proof>> {
    prove_all(Subject::of([Ok(source)])?, z3.map(SolverCommand::embedded).as_ref())
}

fn prove_all(subjects: Vec<Subject>, solver: Option<&SolverCommand>) -> anyhow::Result<Vec<Proof>> {
    let prove = |subject: Subject| {
        let verdict = subject.prove(&mut Checker::new(solver, DEFAULT_EFFORT))?;
        Ok(Proof::new(&subject, &verdict))
    };
    subjects.into_iter().map(prove).collect()
}
