//! What rewrites tell a listener. Listening never changes the result.

use std::ops::Range;
use std::time::Duration;

use egg::Id;

use super::Match;
use crate::egraph::Link;

/// Hears what the rules do in one function, in order.
pub trait Listener: Sync {
    fn hear(&self, event: Event<'_>);
}

pub enum Event<'a> {
    /// A rule was tried on one node, and added the nodes with these ids.
    Tried { rule: &'static str, time: Duration, nodes: Range<usize> },
    /// A pattern matched, but a guard, a width or a constant of the rule did not.
    Refused(Match<'a>),
    /// The replacement is built, and the next link, if there is one, is that of this match.
    Applying(Match<'a>),
    /// A rule offered what the graph had already.
    Repeated(Link),
    /// No rule was tried on this node.
    Starved(Id, Exhausted),
}

/// The budget that kept rules from being applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exhausted {
    RuleDepth,
    Nodes,
}
