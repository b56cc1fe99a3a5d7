//! Rewrite rules: reading them, checking their types, and the set in force.

mod rule;
mod set;

pub use rule::*;
pub use set::RuleSet;
