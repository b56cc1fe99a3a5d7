//! Rounds: a function goes through an e-graph, and what comes out through a fresh one.

use std::cmp::Reverse;

use super::tiling::savings_in;
use super::trip::Trip;
use super::{Context, Round};
use crate::cost::{Environment, FlowAnalysis, item_of};
use crate::extract::{Extraction, Extractor, Method, Prices};
use crate::ir::{BlockId, Function, InstId, Kind, Module, Symbol};
use crate::lower::Saturated;
use crate::passes::{remove_cases, simplify_memory};
use crate::place::{Patch, Terms, place};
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
    /// It has lost instructions, and the rules have seen all that are left.
    Trimmed,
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
    analysis: &mut FlowAnalysis,
    context: Context<'_>,
    carryover: &mut Carryover,
    clean_up: fn(&mut Function, &Module) -> bool,
) -> bool {
    let budgets = context.options.budgets;
    let mut changed = tidy(function, analysis, context, true, clean_up);
    for rounds_left in (0..budgets.rounds).rev() {
        analysis.update(function, context.cost, context.module);
        let may_end_early = rounds_left > 0 && context.options.schedule != Schedule::Eager;
        let outcome = saturate(function, analysis, context, carryover, may_end_early);
        if outcome == Outcome::Unchanged {
            break;
        }
        let size = function.code().count();
        let is_small = size <= budgets.round_size as usize;
        let is_thorough = is_small || context.options.schedule != Schedule::Eager;
        let is_tidied = tidy(function, analysis, context, is_thorough, clean_up);
        let tidied = if is_tidied { size.saturating_sub(function.code().count()) } else { 0 };
        changed = true;
        // In a large function another eager round finds next to nothing, unless the clean-up has just
        // removed a good part of it.
        let is_worth_it = match outcome {
            Outcome::Forwarded => true,
            Outcome::Trimmed if !is_tidied => false,
            _ => is_small || tidied * budgets.round_size as usize >= size,
        };
        if context.options.schedule == Schedule::Eager && !is_worth_it {
            if let Some(observer) = context.observer.filter(|_| rounds_left > 0) {
                observer.skip_rounds(outcome != Outcome::Trimmed || is_tidied);
            }
            break;
        }
    }
    changed
}

#[inline(never)]
fn tidy(
    function: &mut Function,
    analysis: &mut FlowAnalysis,
    context: Context<'_>,
    is_thorough: bool,
    clean_up: fn(&mut Function, &Module) -> bool,
) -> bool {
    let cleaned = clean_up(function, context.module);
    // With the stores and compares that go, branches and PHIs may too.
    let simplified = simplify_memory(function, analysis, context.env(), is_thorough, |native| {
        context.registry.has(native)
    });
    (simplified && clean_up(function, context.module)) | simplified | cleaned
}

/// Lowers, saturates, extracts and places once.
///
/// Rules such as associativity never saturate, and fill the graph with variants of the input. A graph that
/// starts from a shorter function gets further with the same nodes. So if `may_end_early`, a graph that
/// keeps growing is given up as soon as a look finds something cheaper in it. The looks come at the same
/// sizes whatever the budget, so a run with more nodes goes the same way as one with fewer, and then further.
fn saturate(
    function: &mut Function,
    analysis: &FlowAnalysis,
    context: Context<'_>,
    carryover: &mut Carryover,
    may_end_early: bool,
) -> Outcome {
    let mut trip = Trip::begin(function, analysis, context, |_| {});
    let (env, options) = (context.env(), context.options);
    let method = Method {
        extractor: options.extractor,
        seed: options.seed,
        custom: options.custom_extractor.as_deref(),
        is_observed: context.observer.is_some(),
    };
    // The graph borrows the function, so a patch is tried on a copy while it lives.
    let try_on_copy = |patch: &Patch| {
        let mut copy = function.clone();
        let is_better = apply(&mut patch.clone(), &mut copy, analysis, context);
        (copy, is_better)
    };
    let mut next_look =
        if may_end_early { 2 * function.code().count() + NODES_BEFORE_FIRST_LOOK } else { usize::MAX };
    let (extraction, patch) = loop {
        let mut can_grow = true;
        while can_grow && trip.saturated.graph.size() < next_look {
            can_grow = trip.iterate();
        }
        trip.settle();
        let (saturated, prices) = (&trip.saturated, &Prices::new(&trip.saturated, trip.scope()));
        let extraction = Extraction::new(saturated, function, prices, method);
        let terms = extraction.as_ref().and_then(|extraction| Terms::new(saturated, extraction));
        let extraction = extraction.filter(|_| method.is_observed);
        let patch = terms.and_then(|terms| place(function, analysis, saturated, &terms, prices, env));
        if !can_grow || patch.as_ref().is_some_and(|patch| !patch.is_empty() && try_on_copy(patch).1) {
            break (extraction, patch);
        }
        next_look = saturated.graph.size() * GROWTH_BETWEEN_LOOKS;
    };
    if let Some(observer) = context.observer {
        let tried = patch.as_ref().map(try_on_copy);
        observer.end_round(Round {
            context,
            scope: trip.scope(),
            function,
            flow: &analysis.flow,
            saturated: &trip.saturated,
            extraction: extraction.as_ref(),
            placed: tried.as_ref().map(|(placed, _)| placed),
            is_taken: tried.as_ref().is_some_and(|&(_, is_better)| is_better),
        });
        observer.stop(trip.stop());
    }
    let Saturated { dead_cases, raised_alignments, has_copies, .. } = trip.saturated;
    let makes_operations = patch.as_ref().is_some_and(|patch| patch.makes_operations(function));
    let is_taken = patch.is_some_and(|mut patch| {
        let is_better = apply(&mut patch, function, analysis, context);
        if !is_better && !patch.is_empty() {
            patch.exchange(function);
        }
        is_better
    });
    let lost_cases = remove_cases(function, env.module, &dead_cases);
    if !is_taken {
        return if lost_cases { Outcome::Changed } else { Outcome::Unchanged };
    }
    carryover.raised_alignments.extend(raised_alignments);
    if has_copies {
        Outcome::Forwarded
    } else if makes_operations || lost_cases {
        Outcome::Changed
    } else {
        Outcome::Trimmed
    }
}

/// Applies a patch, unless it is empty, and says whether the function is better for it.
///
/// Extraction has to guess how often a new instruction will run, so the instructions that differ are priced again
/// where they stand. On a tie, more decided branches and then fewer loads win: a cast may cost what the load did
/// that it replaces, but without the load a store may be dead.
fn apply(patch: &mut Patch, function: &mut Function, analysis: &FlowAnalysis, context: Context<'_>) -> bool {
    if patch.is_empty() {
        return false;
    }
    let Environment { cost, module, .. } = context.env();
    let mut tiled = if cost.patterns().is_empty() { Vec::new() } else { patch.touched_blocks(function) };
    tiled.retain(|&block| analysis.flow.cfg.is_reachable(block));
    let measure = |function: &Function, insts: &[(BlockId, InstId)]| {
        let price = cost.price_instructions(insts.iter().copied(), function, &analysis.frequencies, module);
        let (mut spared, mut decided) = (savings_in(&tiled, function, analysis, context), 0);
        for block in decided_branches(function) {
            let branch = item_of(&function[function.terminator(block)], function, module);
            spared += cost.price(&branch, module) * u64::from(analysis.frequencies.of(block));
            decided += 1;
        }
        let loads = insts.iter().filter(|&&(_, inst)| matches!(function[inst].kind, Kind::Load(_))).count();
        (i128::from(price) - i128::from(spared), Reverse(decided), loads)
    };
    let before = measure(function, &patch.leaving);
    patch.exchange(function);
    measure(function, &patch.arriving) < before || context.options.extractor == Extractor::Random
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
