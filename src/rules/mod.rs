//! Rewrite rules: reading them, checking their types, and the set in force.

mod elaborate;
mod family;
mod file;
mod memory;
mod native;
mod parse;
mod rule;
mod scope;
mod set;
mod syntax;
#[cfg(test)]
mod tests;
mod validate;
mod walk;
mod widths;

pub use file::{Origin, RuleFile, is_reserved};
pub use memory::{MemoryRule, Tree};
pub use native::{NATIVE_RULES, Native};
pub use rule::*;
pub use set::RuleSet;
pub use walk::reachable;
pub use widths::{is_well_typed, is_width, literal_fits};
