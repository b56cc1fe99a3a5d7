//! What is known about values without running the program.

mod arithmetic;
mod bitwise;
mod facts;
#[cfg(test)]
mod float_tests;
mod floats;
mod latitude;
mod operation;
#[cfg(test)]
mod tests;
mod tighten;
mod transfer;

pub use facts::Facts;
pub use floats::FloatFacts;
pub use latitude::Latitude;
