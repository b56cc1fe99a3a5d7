//! Schedules: when each rewrite is tried at each node, and when that stops.

mod budgets;
mod eager;
mod finish;
mod fixpoint;
mod news;
mod visit;

pub use budgets::Budgets;
pub use eager::{engine_for, lower_eagerly};
pub use fixpoint::{Fixpoint, Iteration};

use egg::Id;

use crate::egraph::Node;
use crate::rewrite::native::twins::Recipe;
use crate::rewrite::{Engine, Limits, Visit};

/// When rules are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Schedule {
    /// Once at each node, as it is added. A match that appears later is missed.
    #[default]
    Eager,
    /// Again and again, until nothing changes or the nodes are spent.
    Fixpoint,
}

impl Engine<'_> {
    /// The bounds that have been reached so far.
    pub fn limits(&self) -> Limits {
        let mut limits = self.notes.limits;
        if self.graph.orders.knowledge.borrow().has_run_out() {
            limits |= Limits::SEARCH;
        }
        limits | if self.graph.view.was_cut.get() { Limits::ALTERNATIVES } else { Limits::empty() }
    }

    /// Adds a node that is no instruction of the function. The fixpoint schedule will visit it.
    pub fn add_for_later(&mut self, node: Node) -> Id {
        let id = self.graph.add(node);
        self.set_visit(id, Visit::Awaited);
        id
    }

    fn visit_of(&self, id: Id) -> Option<Visit> {
        self.visits.get(usize::from(id)).copied().flatten()
    }

    fn set_visit(&mut self, id: Id, visit: Visit) {
        if self.visits.len() <= usize::from(id) {
            self.visits.resize(2 * self.graph.size(), None);
        }
        self.visits[usize::from(id)] = Some(visit);
    }

    /// Adds the incoming values of one unfinished twin, and calls `settle` after each. If there is no such
    /// twin, it tries one rule that has waited for that. False if there is neither.
    fn complete_twin(&mut self, mut settle: impl FnMut(&mut Self)) -> bool {
        let Some(Recipe { twin, class, of, operation }) = self.notes.twins.next_unfinished() else {
            let was_tried = self.try_postponed();
            settle(self);
            return was_tried;
        };
        for value in self.graph.phis[of].incoming.clone() {
            let mut node = operation.clone();
            node.args[0] = self.graph.resolve(value);
            let incoming = self.site(class, &operation).add(node);
            settle(self);
            self.graph.phis[twin].incoming.push(incoming);
        }
        true
    }

    fn try_postponed(&mut self) -> bool {
        let Some((id, node, candidate)) = self.notes.twins.postponed.pop_front() else { return false };
        let mut site = self.site(id, &node);
        if !site.is_replaced() && site.can_afford(0) {
            site.notes.twins.are_complete = true;
            site.scope.registry.apply(candidate, &mut site);
            site.notes.twins.are_complete = false;
        }
        true
    }
}
