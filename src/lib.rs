//! An equality-saturation optimizer for textual LLVM IR.
//!
//! [`optimize`] takes the text of a module and [`Options`], and returns the optimized text.
//!
//! ```
//! use eqsat_opt::{CostModel, Options, Source, optimize};
//!
//! let input = "
//! define i8 @sum(i8 %a, i8 %b) {
//!   %x = zext i8 %a to i32
//!   %y = zext i8 %b to i32
//!   %wide = add i32 %x, %y
//!   %sum = trunc i32 %wide to i8
//!   ret i8 %sum
//! }";
//! let mut options = Options::default();
//! options.cost = CostModel::built_in("size");
//!
//! let output = optimize(&Source::new("sum.ll", input), &options)?;
//! assert!(output.contains("%sum = add i8 %a, %b"));
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! To add a [`Rewrite`], a [cost function](CostModel::with_function) or an [extractor](Extract), to
//! [look at an e-graph](with_egraph) or to [`prove`] a rule, see the programs in `examples/`.
//!
//! The default features `cli` and `workbench` add the programs and the statistics. The optimizer builds without them.

// Much of what the optimizer can tell of its work is asked for by the workbench and the command line alone.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(feature = "cli")]
mod bisect;
mod circuit;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod compare;
#[cfg(feature = "cli")]
mod corpus;
mod cost;
mod decide;
mod driver;
mod egraph;
mod encode;
mod export;
mod extract;
#[cfg(feature = "cli")]
mod find;
mod generalize;
mod host;
#[cfg(feature = "workbench")]
mod inspect;
mod ir;
mod library;
mod load;
mod lower;
#[cfg(feature = "cli")]
mod machine;
#[cfg(feature = "cli")]
mod mine;
mod pairs;
mod passes;
#[cfg(feature = "cli")]
mod pick;
mod place;
#[cfg(test)]
mod properties;
mod prove;
#[cfg(feature = "workbench")]
mod report;
mod rewrite;
mod rules;
mod schedule;
mod semantics;
mod smt;
mod source;
mod synthesis;
mod text;
#[cfg(feature = "cli")]
mod tune;
mod validate;
#[cfg(feature = "cli")]
mod variants;

#[cfg(feature = "cli")]
pub use compare::{compare, summary as comparison};
#[cfg(feature = "cli")]
pub use corpus::{Failure, Module, places::Place};
pub use cost::{CostModel, Instruction, Processor};
pub use driver::pipeline::optimize;
pub use driver::prover::Prover;
pub use driver::queries::{Proof, prove, prove_with, with_egraph};
pub use driver::{Options, Pass};
pub use export::{Export, ExportedFold, export};
pub use extract::Extractor;
pub use extract::public::{Choice, Class, EGraph, Extract};
#[cfg(feature = "cli")]
pub use find::{Pattern, Sightings, find};
pub use host::cancel::Cancellation;
#[cfg(feature = "workbench")]
pub use inspect::{
    Budget, DiffLine, Drawing, Findings, FunctionDiff, FunctionStatistics, Questions, RuleStatistics,
    Statistics, Steps, inspect, optimize_with_statistics,
};
#[cfg(feature = "workbench")]
pub use inspect::{Joining, RuleLoader, equal, pair_of_terms};
pub use load::read_rule_files;
#[cfg(feature = "cli")]
pub use machine::Llc;
pub use rewrite::{Operation, Rewrite, Site, Value};
pub use rules::RuleSet;
pub use schedule::{Budgets, Iteration, Schedule};
pub use smt::EmbeddedZ3;
pub use source::{Diagnostic, Source};
