//! How the workbench watches a function being saturated. Watching never changes the result.

use super::Context;
use crate::analysis::{Check, Knowledge};
use crate::extract::Extraction;
use crate::ir::{ControlFlow, Function, InstId};
use crate::lower::Saturated;
use crate::rewrite::{Limits, Listener, Scope};
use crate::schedule::Iteration;

/// Hears what happens to one function, in order: what the rules do in a round, and then the round.
pub trait Observer: Listener {
    /// These checks are about to go, before the first round.
    fn remove_checks(&self, _: &Function, _: &Knowledge, _: &[Check], _: Context<'_>) {}

    fn end_round(&self, _: Round<'_>) {}

    /// Follows each round, and says how the rules came to stop in it.
    fn stop(&self, _: Stop) {}

    /// A rule has rewritten an instruction outside any round. The last argument prints that instruction.
    fn applied(&self, _rule: &'static str, _: InstId, _: &dyn Fn() -> String) {}

    /// The function has changed, but does not get the rounds that are left: it is too large, or has nothing new in it.
    fn skip_rounds(&self, _is_too_large: bool) {}

    /// All rounds are undone, since they have gained less than `margin`. Both are in hundredths.
    fn undo_rounds(&self, _gain: i64, _margin: u64) {}
}

pub struct Stop {
    /// Whether no rule could have added anything, at any node.
    pub is_saturated: bool,
    pub limits: Limits,
    /// The eager pass, and then each iteration of the fixpoint schedule.
    pub iterations: Vec<Iteration>,
}

/// One trip through an e-graph, when it is over.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub context: Context<'a>,
    pub scope: Scope<'a>,
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    pub saturated: &'a Saturated,
    pub extraction: Option<&'a Extraction>,
    /// The function with what was extracted.
    pub placed: Option<&'a Function>,
    /// Whether `placed` replaces `function`.
    pub is_taken: bool,
}
