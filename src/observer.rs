//! How the workbench watches a function being saturated. Watching never changes the result.

use std::ops::Range;
use std::time::Duration;

use egg::Id;

use crate::context::Context;
use crate::egraph::{Exhausted, Link, Match, Saturated};
use crate::extract::Extraction;
use crate::ir::{ControlFlow, Function};

/// Hears what happens to one function, in order.
pub trait Observer: Sync {
    fn observe(&self, event: Event<'_>);
}

pub enum Event<'a> {
    /// A rule was tried on one node, and added the nodes with these ids.
    Tried {
        rule: &'static str,
        time: Duration,
        nodes: Range<usize>,
    },
    /// A pattern matched, but a guard, a width or a constant of the rule did not.
    Refused(Match<'a>),
    /// The replacement is built, and the next link, if there is one, is that of this match.
    Applying(Match<'a>),
    /// A rule offered what the graph had already.
    Repeated(Link),
    /// No rule was tried on this node.
    Starved(Id, Exhausted),
    Round(Round<'a>),
}

/// One trip through an e-graph, when it is over.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub context: Context<'a>,
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    pub saturated: &'a Saturated,
    pub extraction: Option<&'a Extraction>,
    /// The function with what was extracted.
    pub placed: Option<&'a Function>,
    /// Whether `placed` replaces `function`.
    pub is_taken: bool,
}

impl Context<'_> {
    /// Makes the event only if someone is watching.
    #[inline]
    pub fn observe<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(observer) = self.observer {
            observer.observe(event());
        }
    }
}
