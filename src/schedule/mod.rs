//! Schedules: when each rewrite is tried at each node, and when that stops.

mod budgets;
mod eager;
mod finish;
mod visit;

pub use budgets::Budgets;
pub use eager::Eager;

use crate::egraph::{Graph, Node};
use crate::rewrite::{Notes, Scope, Site};
use crate::rules::Native;

/// An e-graph with all that rewrites need to work on it.
pub struct Engine<'a> {
    pub graph: Graph,
    pub scope: Scope<'a>,
    pub notes: Notes,
}

impl Engine<'_> {
    fn site<'s>(&'s mut self, root: egg::Id, node: &'s Node) -> Site<'s> {
        let Self { graph, scope, notes } = self;
        Site { graph, scope, notes, root, node, rule: Native::Sharing.name() }
    }
}
