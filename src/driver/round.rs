//! One round: a function's trip through an e-graph.

use super::{Context, Round};
use crate::extract::{Extraction, Extractor};
use crate::ir::{ControlFlow, Function, Kind, Symbol};
use crate::lower::lower_and_saturate;
use crate::place::place;
use crate::rewrite::{Listener, Scope};
use crate::synthesis::resubstitute::Failures;

/// What one round leaves for the next, and for the printer.
#[derive(Debug, Default)]
pub struct Carryover {
    /// Globals whose alignment has to be raised to at least so many bytes.
    pub raised_alignments: Vec<(Symbol, u64)>,
    failures: Failures,
}

/// What a trip through an e-graph has done to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Unchanged,
    Changed,
    /// Loads may now read constants, which only lowering them again finds out.
    Forwarded,
}

/// Lowers, saturates, extracts and places once.
pub fn saturate(function: &mut Function, context: Context<'_>, carryover: &mut Carryover) -> Outcome {
    let flow = ControlFlow::new(function);
    let (env, options) = (context.env(), context.options);
    let listener = context.observer.map(|observer| observer as &dyn Listener);
    let scope = Scope { function, env, registry: context.registry, listener };
    let saturated = lower_and_saturate(scope, &flow, options.budgets, &mut carryover.failures);
    let extraction = Extraction::new(&saturated, function, env, options.extractor, options.seed);
    let placed =
        extraction.as_ref().and_then(|extraction| place(function, &flow, &saturated, extraction, env));
    let rank = |function: &Function| {
        (context.cost.price_function(function, &flow.loops, context.module), open_branches(function))
    };
    let is_taken = placed.as_ref().is_some_and(|placed| {
        context.options.extractor == Extractor::Random || rank(placed) < rank(function)
    });
    if let Some(observer) = context.observer {
        let (extraction, placed) = (extraction.as_ref(), placed.as_ref());
        observer.end_round(Round {
            context,
            function,
            flow: &flow,
            saturated: &saturated,
            extraction,
            placed,
            is_taken,
        });
    }
    let Some(result) = placed.filter(|_| is_taken) else { return Outcome::Unchanged };
    *function = result;
    carryover.raised_alignments.extend(saturated.raised_alignments);
    if saturated.has_copies { Outcome::Forwarded } else { Outcome::Changed }
}

/// A branch on a constant costs what any does, but the clean-up then removes it.
fn open_branches(function: &Function) -> usize {
    let terminators = function.layout.iter().map(|&block| &function[function.terminator(block)]);
    let branches = terminators.filter(|inst| matches!(inst.kind, Kind::Br | Kind::Switch));
    branches
        .filter(|inst| inst.operands.first().is_some_and(|operand| operand.as_constant().is_none()))
        .count()
}
