//! Experiments with rules and cost models: looking inside a run, and measuring what it is worth.

mod inspect;
mod statistics;
mod table;

pub use inspect::{Questions, inspect, optimize_with_statistics};
pub use statistics::{Budget, FunctionStatistics, RuleStatistics, Statistics};

use crate::context::Context;
use crate::ir::{ControlFlow, Function};

/// What a function costs, in hundredths.
fn price_of(function: &Function, context: Context<'_>) -> u64 {
    context.cost.price_function(function, &ControlFlow::new(function).loops, context.module)
}

/// A price as cost-model files write it.
fn in_units(hundredths: f64) -> f64 {
    hundredths.round() / 100.0 + 0.0
}

/// A function's name without the quotes that LLVM puts around an unusual one.
fn bare_name(function: &Function) -> &'static str {
    function.name.as_str().trim_matches('"')
}
