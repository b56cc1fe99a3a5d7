//! The order of the passes.

use super::Context;
use super::apply::{apply_all, apply_where_it_pays};
use super::gain::{unless_crowded, where_it_pays};
use super::round::{Carryover, saturate_in_rounds};
use crate::cost::Shrinking;
use crate::ir::{Function, Module};
use crate::passes::{
    Inlining, hide_induction_variables, infer_address_spaces, lower_hints, merge_tails, promote_allocas,
    remove_checks, repair_direct_calls, simplify_cfg, simplify_phis, sink_loads, thread_state_machines,
    thread_switches, unfold_selects,
};
use crate::rules::Native;

/// How often the clean-up passes are repeated on each other's results.
const CLEAN_UP_ROUNDS: usize = 4;

/// A function that has gained or lost one in so many instructions before saturation counts as rewritten. A smaller
/// change, such as one threaded switch in an interpreter, leaves most of its registers as they were.
const REWRITTEN_PART: usize = 8;

/// A step of the pipeline that can be asked for by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Pass {
    /// Turn the selects that choose a switch's next state into branches.
    UnfoldSelects,
    /// Jump straight to the case on each path that knows a switch's operand.
    ThreadSwitches,
    /// Access memory through the address space that a flat pointer is known to point into.
    InferAddressSpaces,
    /// Fold constant branches, delete unreachable blocks and merge straight-line ones.
    SimplifyCfg,
    /// Delete redundant, duplicate and dead PHIs.
    SimplifyPhis,
    /// Delete the branches to a trap or a panic that are never taken.
    RemoveChecks,
    /// Apply the rules in an e-graph, and extract the cheapest result.
    Saturate,
    /// Make one block of the equal ends of blocks that jump to the same place.
    MergeTails,
    /// Freeze the variables of the loops in which the back end's strength reduction would cost bytes.
    HideInductionVariables,
}

/// Runs the passes that the options ask for. Returns whether the function changed.
pub fn run(function: &mut Function, context: Context<'_>, carryover: &mut Carryover) -> bool {
    if context.options.only_applies {
        return apply_all(function, context);
    }
    let changed = match &context.options.passes {
        Some(passes) => {
            passes.iter().fold(false, |changed, pass| pass.run(function, context, carryover) | changed)
        }
        None => run_default(function, context, carryover),
    };
    if changed {
        repair_direct_calls(function, context.module);
    }
    changed
}

fn run_default(function: &mut Function, context: Context<'_>, carryover: &mut Carryover) -> bool {
    let size_before = function.code().count();
    // No margin may undo this, and the other passes cannot follow a value through an alloca.
    let promoted = promote_allocas(function, context.env(), |native| context.registry.has(native));
    if promoted {
        clean_up(function, context.module);
    }
    let hinted = context.registry.has(Native::BranchHints) && lower_hints(function);
    let applied = infer_address_spaces(function, context.env(), Inlining::MayFollow)
        | apply_where_it_pays(function, context);
    let threaded = thread_state_machines(function, context.env());
    if threaded {
        clean_up(function, context.module);
    }
    let prepared = promoted || hinted || applied || threaded;
    // New branch weights change what the allocator takes for hot, in all of the function.
    let is_rewritten =
        hinted || (prepared && function.code().count().abs_diff(size_before) >= size_before / REWRITTEN_PART);
    let unchecked = context.registry.has(Native::RegionFacts) && remove_passing_checks(function, context);
    let improved = where_it_pays(
        function,
        context,
        carryover,
        is_rewritten,
        |function, analysis, context, carryover| {
            let saturated = saturate_in_rounds(function, analysis, context, carryover, clean_up);
            if saturated {
                // A pointer may have lost the inputs that kept it flat.
                infer_address_spaces(function, context.env(), Inlining::MayFollow);
            }
            let sunk = context.registry.has(Native::SinkLoads) && sink_loads(function, context.module);
            saturated || sunk
        },
    );
    prepared | unchecked | improved | shrink(function, context)
}

fn remove_passing_checks(function: &mut Function, context: Context<'_>) -> bool {
    remove_checks(function, context.module, |function, knowledge, checks| {
        context.observer.inspect(|observer| observer.remove_checks(function, knowledge, checks, context));
    })
}

/// What only the models for size ask for. It comes last, since both passes hide from the rules what a value is.
fn shrink(function: &mut Function, context: Context<'_>) -> bool {
    let Shrinking { tail_margin, tail_share_of_spills, .. } = context.cost.description.shrinking;
    let merged = tail_margin.is_some()
        && unless_crowded(function, context, tail_share_of_spills, |function| {
            merge_all_tails(function, context)
        });
    merged | hide_induction_variables(function, context.env())
}

/// A merged tail is a new place to jump to, and the blocks before it may end alike in turn.
fn merge_all_tails(function: &mut Function, context: Context<'_>) -> bool {
    let margin = context.cost.description.shrinking.tail_margin.unwrap_or_default();
    let mut rounds = 0;
    while rounds < CLEAN_UP_ROUNDS && merge_tails(function, context.env(), margin) {
        clean_up(function, context.module);
        rounds += 1;
    }
    rounds > 0
}

impl Pass {
    fn run(self, function: &mut Function, context: Context<'_>, carryover: &mut Carryover) -> bool {
        match self {
            Self::UnfoldSelects => unfold_selects(function, context.env()),
            Self::ThreadSwitches => {
                let threaded = thread_switches(function, context.env());
                if threaded {
                    clean_up(function, context.module);
                }
                threaded
            }
            Self::InferAddressSpaces => infer_address_spaces(function, context.env(), Inlining::IsOver),
            Self::SimplifyCfg => repeat(function, context.module, simplify_cfg),
            Self::SimplifyPhis => repeat(function, context.module, simplify_phis),
            Self::RemoveChecks => remove_passing_checks(function, context),
            Self::Saturate => {
                apply_where_it_pays(function, context)
                    | where_it_pays(
                        function,
                        context,
                        carryover,
                        true,
                        |function, analysis, context, carryover| {
                            saturate_in_rounds(function, analysis, context, carryover, |function, module| {
                                repeat(function, module, simplify_phis)
                            })
                        },
                    )
            }
            Self::MergeTails => merge_all_tails(function, context),
            Self::HideInductionVariables => hide_induction_variables(function, context.env()),
        }
    }
}

/// The two passes take turns, until each has found nothing since the last change.
fn clean_up(function: &mut Function, module: &Module) -> bool {
    let (mut changed, mut idle_turns) = (false, 0);
    for pass in [simplify_cfg, simplify_phis].iter().cycle().take(2 * CLEAN_UP_ROUNDS) {
        if pass(function, module) {
            (changed, idle_turns) = (true, 0);
        } else if idle_turns == 1 {
            break;
        } else {
            idle_turns += 1;
        }
    }
    changed
}

fn repeat(function: &mut Function, module: &Module, pass: fn(&mut Function, &Module) -> bool) -> bool {
    (0..CLEAN_UP_ROUNDS).take_while(|_| pass(function, module)).count() > 0
}
