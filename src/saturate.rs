//! The pass that takes a function through an e-graph.

use crate::context::Context;
use crate::egraph::lower_and_saturate;
use crate::extract::Extraction;
use crate::ir::{ControlFlow, Function, Kind};
use crate::observer::{Event, Round};
use crate::options::Extractor;
use crate::place::place;
use crate::report::FunctionReport;

/// What a trip through an e-graph has done to a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Unchanged,
    Changed,
    /// Loads may now read constants, which only lowering them again finds out.
    Forwarded,
}

/// Lowers, saturates, extracts and places once.
pub fn saturate(function: &mut Function, context: Context<'_>, report: &mut FunctionReport) -> Outcome {
    let flow = ControlFlow::new(function);
    let saturated = lower_and_saturate(function, &flow, context, &mut report.failures);
    let extraction = Extraction::new(&saturated, function, context);
    let placed =
        extraction.as_ref().and_then(|extraction| place(function, &flow, &saturated, extraction, context));
    let rank = |function: &Function| {
        (context.cost.price_function(function, &flow.loops, context.module), open_branches(function))
    };
    let is_taken = placed.as_ref().is_some_and(|placed| {
        context.options.extractor == Extractor::Random || rank(placed) < rank(function)
    });
    context.observe(|| {
        let (extraction, placed) = (extraction.as_ref(), placed.as_ref());
        Event::Round(Round {
            context,
            function,
            flow: &flow,
            saturated: &saturated,
            extraction,
            placed,
            is_taken,
        })
    });
    let Some(result) = placed.filter(|_| is_taken) else { return Outcome::Unchanged };
    *function = result;
    report.raised_alignments.extend(saturated.raised_alignments);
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
