//! What is known about values without running the program.

mod arithmetic;
mod backward;
mod bitwise;
mod declared;
mod facts;
#[cfg(test)]
mod float_tests;
mod floats;
mod latitude;
mod operation;
mod solver;
#[cfg(test)]
mod tests;
mod tighten;
mod transfer;

pub use facts::Facts;
pub use floats::FloatFacts;
pub use latitude::Latitude;
pub use solver::{Check, Knowledge, Point, Purpose, Question, Reason, Solver, TermId};
