//! The e-graph of one function: nodes, classes, and the unions and refinement edges between them.

mod addresses;
mod class;
mod graph;
mod node;
mod table;

pub use addresses::is_null_invalid;
pub use class::Traits;
pub use graph::{Graph, Link, Phi, Relation};
pub use node::{Head, Node, PhiId};
pub use table::Table;
