//! An equality-saturation optimizer for textual LLVM IR.

mod analysis;
#[doc(hidden)]
pub mod cli;
mod context;
mod cost;
mod egraph;
mod extract;
mod ir;
mod observer;
mod options;
mod passes;
mod pipeline;
mod place;
#[cfg(test)]
mod properties;
mod prove;
mod report;
mod rules;
mod saturate;
mod semantics;
mod source;
mod text;
mod workbench;

pub use cost::CostModel;
pub use options::{Budgets, Extractor, Options};
pub use passes::Pass;
pub use pipeline::optimize;
pub use rules::RuleSet;
pub use source::{Diagnostic, Source};
pub use workbench::{Budget, FunctionStatistics, RuleStatistics, Statistics, optimize_with_statistics};
