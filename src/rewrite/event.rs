//! What rewrites tell a listener. Listening never changes the result.

use std::ops::Range;
use std::time::Duration;

use egg::Id;

use super::Match;
use crate::egraph::{Graph, Link, Node};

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
    /// A rule has added this node, or found it in the graph.
    Built(&'a Graph, &'a Node),
    /// A rule makes this offer. It is the graph's next link, unless it is repeated.
    Offering(&'a Graph, Link),
    /// A rule offered what the graph had already.
    Repeated(Link),
    /// No rule was tried on this node.
    Starved(Id, Limits),
}

bitflags::bitflags! {
    /// The bounds that have kept rules from doing all they could.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Limits: u8 {
        const NODES = 1;
        const RULE_DEPTH = 1 << 1;
        /// A rule had more matches at one node than it may apply.
        const MATCHES = 1 << 2;
        /// A value had more alternatives than a pattern may look at.
        const ALTERNATIVES = 1 << 3;
        /// Resubstitution or the solver left a search out, or gave it up.
        const SEARCH = 1 << 4;
        /// A match appeared at a node after the eager schedule's one visit there.
        const SCHEDULE = 1 << 5;
    }
}
