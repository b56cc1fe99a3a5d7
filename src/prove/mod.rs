//! Proves and tests rules.
//!
//! A rule at one [`typing`] makes one or two [`claim`]s, and each becomes an [`obligation`]: a circuit that is true of
//! its counterexamples. A [`proof`] decides those at many typings.

mod claim;
mod counterexample;
mod export;
mod idle;
mod induction;
mod judge;
mod matches;
mod obligation;
mod proof;
mod terms;
#[cfg(test)]
mod tests;
mod typing;
mod verdict;

pub use claim::with_noundef;
pub use export::as_pairs;
pub use idle::why_idle;
pub use judge::test;
pub use matches::{MatchCheck, Matched};
pub use proof::{Proof, find_fault, passes_at, prove_rule, test_rule};
pub use typing::{Parameter, Parameters, Typing};
pub use verdict::{Status, Verdict};
