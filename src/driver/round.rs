//! Rounds: a function goes through an e-graph, and what comes out through a fresh one.

use std::cmp::Reverse;

use super::trip::Trip;
use super::{Context, Round};
use crate::cost::{Frequencies, item_of};
use crate::extract::{Extraction, Extractor, Method};
use crate::ir::{BlockId, ControlFlow, Function, Kind, Module, Symbol};
use crate::passes::{remove_cases, simplify_memory};
use crate::place::{Terms, place};
use crate::schedule::Schedule;

/// What the rounds leave for the printer.
#[derive(Debug, Default)]
pub struct Carryover {
    /// Globals whose alignment has to be raised to at least so many bytes.
    pub raised_alignments: Vec<(Symbol, u64)>,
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

/// Saturates while that may pay, with `clean_up` and the rules about memory before, between and after the rounds.
pub fn saturate_in_rounds(
    function: &mut Function,
    context: Context<'_>,
    carryover: &mut Carryover,
    clean_up: fn(&mut Function, &Module) -> bool,
) -> bool {
    let tidy = |function: &mut Function| {
        let cleaned = clean_up(function, context.module);
        // With the stores and compares that go, branches and PHIs may too.
        let simplified = simplify_memory(function, context.module, |native| context.registry.has(native));
        (simplified && clean_up(function, context.module)) | simplified | cleaned
    };
    let (budgets, mut changed) = (context.options.budgets, tidy(function));
    for rounds_left in (0..budgets.rounds).rev() {
        let outcome = saturate(function, context, carryover, rounds_left > 0);
        if outcome == Outcome::Unchanged {
            break;
        }
        let size = function.code().count();
        let tidied = if tidy(function) { size.saturating_sub(function.code().count()) } else { 0 };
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
    let mut trip = Trip::begin(function, &flow, context, |_| {});
    let (env, options) = (context.env(), context.options);
    let frequencies = Frequencies::new(function, &flow, env.cost, env.module);
    let rank = |function: &Function| {
        let price_of = |block| {
            let branch = item_of(&function[function.terminator(block)], function, env.module);
            env.cost.price(&branch, env.module) * u64::from(frequencies.of(block))
        };
        let decided: Vec<_> = decided_branches(function).map(price_of).collect();
        let price = env.cost.price_instructions(function, &frequencies, env.module);
        (price - decided.iter().sum::<u64>(), Reverse(decided.len()), loads(function))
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
        let terms = extraction.as_ref().and_then(|extraction| Terms::new(saturated, extraction));
        // Placement copies the function, and that is when a run needs most memory. Only an observer needs this again.
        let extraction = extraction.filter(|_| context.observer.is_some());
        let placed = terms.and_then(|terms| place(function, &flow, saturated, &terms, env));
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
    let Trip { saturated, .. } = trip;
    if let Some(result) = placed.filter(|_| is_taken) {
        *function = result;
    }
    let lost_cases = remove_cases(function, env.module, &saturated.dead_cases);
    if !is_taken {
        return if lost_cases { Outcome::Changed } else { Outcome::Unchanged };
    }
    carryover.raised_alignments.extend(saturated.raised_alignments);
    if saturated.has_copies { Outcome::Forwarded } else { Outcome::Changed }
}

/// The blocks whose branch the clean-up will remove: it is on a constant, or its ways meet again at once, where no
/// PHI tells them apart.
fn decided_branches(function: &Function) -> impl Iterator<Item = BlockId> {
    let destination = |block: BlockId| {
        let first = function[block].insts.iter().map(|&inst| &function[inst]).find(|inst| !inst.is_debug());
        match first.map(|inst| (&inst.kind, &inst.blocks[..])) {
            Some((Kind::Br, &[next])) => next,
            _ => block,
        }
    };
    function.layout.iter().copied().filter(move |&block| {
        let branch = &function[function.terminator(block)];
        let (Kind::Br | Kind::Switch, Some(operand)) = (&branch.kind, branch.operands.first()) else {
            return false;
        };
        let end = destination(branch.blocks[0]);
        operand.as_constant().is_some()
            || (branch.blocks.iter().all(|&block| destination(block) == end)
                && function.phis(end).next().is_none())
    })
}

/// A cast may cost what the load did that it replaces, but without the load a store may be dead.
fn loads(function: &Function) -> usize {
    function.code().filter(|&(_, inst)| matches!(function[inst].kind, Kind::Load(_))).count()
}
