//! One e-graph for each function: lowering into it, and the rules that add alternatives.

mod algebra;
mod class;
mod graph;
mod lower;
mod matching;
mod native;
mod node;
mod saturator;
mod table;

pub use algebra::Failures;
pub use class::Traits;
pub use graph::{Graph, Link, Relation};
pub use lower::{POISONING_METADATA, Role, Root, Saturated, lower_and_saturate, promises_more};
pub use matching::{Match, RuleIndex};
pub use native::{NATIVE_RULES, Native};
pub use node::{Head, Node};
pub use saturator::Exhausted;
pub use table::Table;
