//! Rewrite rules: reading them, checking their types, and the set in force.

mod accesses;
mod elaborate;
mod family;
mod file;
mod format1;
mod forwarding;
mod infer;
mod native;
mod operator;
mod parse;
mod pattern;
mod phis;
mod prepared;
mod print;
mod rule;
mod scope;
mod set;
mod syntax;
#[cfg(test)]
mod tests;
mod validate;
mod walk;

pub use elaborate::INTEGER_OPERATORS;
pub use file::{Origin, RuleFile, is_reserved};
pub use native::{NATIVE_RULES, Native};
pub use operator::{is_width, literal_fits};
pub use pattern::read_pattern;
pub use phis::Places;
pub use prepared::PreparedFile;
pub use print::Printer;
pub use rule::*;
pub use set::RuleSet;
pub use walk::reachable;
