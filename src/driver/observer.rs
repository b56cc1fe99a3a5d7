//! How the workbench watches a function being saturated. Watching never changes the result.

use super::Context;
use crate::extract::Extraction;
use crate::ir::{ControlFlow, Function};
use crate::lower::Saturated;
use crate::rewrite::Listener;

/// Hears what happens to one function, in order: what the rules do in a round, and then the round.
pub trait Observer: Listener {
    fn end_round(&self, round: Round<'_>);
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
