//! Transformations of a function that run around the e-graph, and their order.

use crate::context::Context;
use crate::ir::Function;
use crate::report::FunctionReport;

/// A step of the pipeline that can be asked for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Pass {
    /// Apply the rules in an e-graph, and extract the cheapest result.
    Saturate,
}

/// Runs the passes that the options ask for. Returns whether the function changed.
pub fn run(function: &mut Function, context: Context<'_>, report: &mut FunctionReport) -> bool {
    let passes = context.options.passes.as_deref().unwrap_or(&[Pass::Saturate]);
    passes
        .iter()
        .fold(false, |changed, Pass::Saturate| crate::saturate::saturate(function, context, report) | changed)
}
