//! Proving rules.
//!
//! A rule at fixed widths makes one or two [`claim`]s. Each becomes an [`obligation`]: a [`circuit`] that is
//! true of its counterexamples. The [`solver`] decides that, and [`sample`] runs it.

mod circuit;
mod claim;
mod counterexample;
mod encode;
mod export;
mod functions;
mod judge;
mod load;
mod obligation;
mod pairs;
mod proof;
mod sample;
mod search;
mod smt;
mod solver;
mod subject;
#[cfg(test)]
mod tests;
mod widths;

pub use export::as_pairs;
pub use judge::DEFAULT_EFFORT;
pub use load::Loader;
pub use proof::{Status, Verdict};
pub use solver::{DEFAULT_SOLVER, SolverCommand};
pub use subject::Subject;
