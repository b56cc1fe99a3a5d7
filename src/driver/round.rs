//! Rounds: a function goes through an e-graph, and what comes out through a fresh one.

use super::trip::Trip;
use super::{Context, Round};
use crate::extract::{Extraction, Extractor, Method};
use crate::ir::{ControlFlow, Function, Kind, Module, Symbol};
use crate::place::place;
use crate::schedule::Schedule;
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
enum Outcome {
    Unchanged,
    Changed,
    /// Loads may now read constants, which only lowering them again finds out.
    Forwarded,
}

/// Under the fixpoint schedule, a graph that has grown by so many nodes is looked at for a cheaper function.
/// The next looks come each time that it has grown to three times its size.
const NODES_BEFORE_FIRST_LOOK: usize = 1000;
const GROWTH_BETWEEN_LOOKS: usize = 3;

/// Saturates while that may pay, with `tidy` before, between and after the rounds.
pub fn saturate_in_rounds(
    function: &mut Function,
    context: Context<'_>,
    carryover: &mut Carryover,
    tidy: fn(&mut Function, &Module) -> bool,
) -> bool {
    let (budgets, mut changed) = (context.options.budgets, tidy(function, context.module));
    for rounds_left in (0..budgets.rounds).rev() {
        let outcome = saturate(function, context, carryover, rounds_left > 0);
        if outcome == Outcome::Unchanged {
            break;
        }
        let size = function.code().count();
        let tidied =
            if tidy(function, context.module) { size.saturating_sub(function.code().count()) } else { 0 };
        changed = true;
        // In a large function another eager round finds next to nothing, unless the clean-up has just
        // removed a good part of it.
        let is_worth_it = size <= budgets.round_size as usize || tidied * budgets.round_size as usize >= size;
        if outcome == Outcome::Changed && context.options.schedule == Schedule::Eager && !is_worth_it {
            context.observer.filter(|_| rounds_left > 0).inspect(|observer| observer.skip_rounds());
            break;
        }
    }
    changed
}

/// Lowers, saturates, extracts and places once.
///
/// Rules such as associativity never saturate, and fill the graph with variants of the input. A graph that
/// starts from a shorter function gets further with the same nodes. So if `may_end_early`, a graph that
/// keeps growing is given up as soon as a look finds something cheaper in it. The looks come at the same
/// sizes whatever the budget, so a run with more nodes goes the same way as one with fewer, and then further.
fn saturate(
    function: &mut Function,
    context: Context<'_>,
    carryover: &mut Carryover,
    may_end_early: bool,
) -> Outcome {
    let flow = ControlFlow::new(function);
    let mut trip = Trip::begin(function, &flow, context, std::mem::take(&mut carryover.failures), |_| {});
    let (env, options) = (context.env(), context.options);
    let rank = |function: &Function| {
        (env.cost.price_function(function, &flow.loops, env.module), open_branches(function))
    };
    let method = Method {
        extractor: options.extractor,
        seed: options.seed,
        custom: options.custom_extractor.as_deref(),
    };
    let mut next_look =
        if may_end_early { 2 * function.insts.len() + NODES_BEFORE_FIRST_LOOK } else { usize::MAX };
    let (extraction, placed, is_taken) = loop {
        let mut can_grow = true;
        while can_grow && (options.schedule == Schedule::Eager || trip.saturated.graph.size() < next_look) {
            can_grow = trip.iterate();
        }
        trip.settle();
        let saturated = &trip.saturated;
        let extraction = Extraction::new(saturated, function, env, method);
        let placed =
            extraction.as_ref().and_then(|extraction| place(function, &flow, saturated, extraction, env));
        let is_taken = placed
            .as_ref()
            .is_some_and(|placed| options.extractor == Extractor::Random || rank(placed) < rank(function));
        if is_taken || !can_grow {
            break (extraction, placed, is_taken);
        }
        next_look = saturated.graph.size() * GROWTH_BETWEEN_LOOKS;
    };
    if let Some(observer) = context.observer {
        let (scope, saturated, extraction, placed) =
            (trip.scope(), &trip.saturated, extraction.as_ref(), placed.as_ref());
        observer.end_round(Round {
            context,
            scope,
            function,
            flow: &flow,
            saturated,
            extraction,
            placed,
            is_taken,
        });
        observer.stop(trip.stop());
    }
    let (saturated, failures) = trip.end();
    carryover.failures = failures;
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
