//! Proving rules and pairs.
//!
//! [`encode`] turns LLVM's values and operations into a [`circuit`]. A rule at one [`typing`] makes one or two
//! [`claim`]s, and each becomes an [`obligation`]: a circuit that is true of its counterexamples. The two
//! [`functions`] of a pair become one too. The [`solver`] decides such a circuit, and [`sample`] runs it.

mod circuit;
mod claim;
mod counterexample;
mod encode;
mod export;
mod functions;
mod idle;
mod judge;
mod load;
mod matches;
mod obligation;
mod pairs;
mod proof;
pub mod queries;
mod sample;
mod search;
mod smt;
mod solver;
mod subject;
mod terms;
#[cfg(test)]
mod tests;
mod typing;
mod verdict;

pub use export::as_pairs;
pub use judge::DEFAULT_EFFORT;
pub use load::{Loaded, Loader, rule_files};
pub use matches::{MatchCheck, Matched};
pub use pairs::Trial;
pub use pairs::is_constant_name;
pub use solver::{DEFAULT_SOLVER, SolverCommand};
pub use subject::Subject;
pub use verdict::{Status, Verdict};
