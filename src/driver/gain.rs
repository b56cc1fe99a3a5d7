//! Keeps a function as it was unless the model sees a clear gain.
//!
//! Where values do not fit into the registers, any change makes the register allocator decide anew, and its result
//! moves by more than most rewrites save. So the more a function spills, the more a change has to gain.

use cranelift_entity::EntitySet;

use super::Context;
use super::round::Carryover;
use super::tiling::savings;
use crate::cost::{Cost, FlowAnalysis, Margin, Usage};
use crate::extract::Extractor;
use crate::ir::{Function, InstId, Kind};
use crate::passes::{recompute_addresses, recompute_cheap_values};

/// The part of its instructions' price that a function which spills is taken to be able to gain. One whose margin is
/// higher is not optimized in the first place.
const GREATEST_GAIN: f64 = 0.15;

/// Has `improve` change the function, and then computes cheap values again where holding them costs more.
/// Returns whether the function changed. Under a model without registers it only calls `improve`.
///
/// `is_rewritten` says that the function is far from the input, so that no margin can spare the allocator.
pub fn where_it_pays(
    function: &mut Function,
    context: Context<'_>,
    carryover: &mut Carryover,
    is_rewritten: bool,
    improve: impl FnOnce(&mut Function, &mut FlowAnalysis, Context<'_>, &mut Carryover) -> bool,
) -> bool {
    let (cost, module) = (context.cost, context.module);
    let mut analysis = FlowAnalysis::new(function, cost, module);
    if !cost.has_registers() {
        return improve(function, &mut analysis, context, carryover);
    }
    let usage_before = Usage::new(function, &analysis, cost, module);
    let before = cost.estimate(function, &usage_before, module).less(savings(function, &analysis, context));
    let Margin { new_operation, share_of_spills } = cost.description.margin;
    let for_spills = if is_rewritten { 0 } else { before.margin(share_of_spills) };
    let is_forced = context.options.extractor == Extractor::Random;
    let is_hopeless = for_spills as f64 > GREATEST_GAIN * (before.total - before.spills) as f64 && !is_forced;
    // An observer wants to see what the rules would have done.
    if is_hopeless && context.observer.is_none() {
        return false;
    }
    let (checkpoint, alignments) = (function.checkpoint(), carryover.raised_alignments.len());
    let improved = recompute_addresses(function, module, &usage_before)
        | improve(function, &mut analysis, Context { usage: Some(&usage_before), ..context }, carryover);
    let mut usage = usage_before;
    if improved {
        analysis.update(function, cost, module);
        usage = Usage::new(function, &analysis, cost, module);
    }
    if recompute_cheap_values(function, context.env(), &usage) {
        usage = Usage::new(function, &analysis, cost, module);
    } else if !improved {
        function.commit(checkpoint);
        return false;
    }
    let after = cost.estimate(function, &usage, module).less(savings(function, &analysis, context));
    let for_new_operations = match new_operation.0 {
        0 => 0,
        each => u64::from(each) * new_operations(function),
    };
    let margin = if is_rewritten { 0 } else { for_spills.max(for_new_operations) };
    if (after.total + margin <= before.total && !is_hopeless) || is_forced {
        function.commit(checkpoint);
        return true;
    }
    function.roll_back(checkpoint);
    carryover.raised_alignments.truncate(alignments);
    if let Some(observer) = context.observer {
        observer.undo_rounds(before.total as i64 - after.total as i64, margin);
    }
    false
}

/// Has `change` change the function, and undoes that if the function spills and has not gained `share_of_spills`.
/// Returns whether the function changed.
pub fn unless_crowded(
    function: &mut Function,
    context: Context<'_>,
    share_of_spills: Cost,
    change: impl FnOnce(&mut Function) -> bool,
) -> bool {
    let (before, checkpoint) = (context.price(function), function.checkpoint());
    let is_kept = change(function)
        && (before.spills == 0
            || context.price(function).total + before.margin(share_of_spills) <= before.total);
    if is_kept {
        function.commit(checkpoint);
    } else {
        function.roll_back(checkpoint);
    }
    is_kept
}

/// How many operations and PHIs the function has that it did not have at the checkpoint.
fn new_operations(function: &Function) -> u64 {
    let mut is_other = EntitySet::new();
    for (id, old) in function.insts.originals() {
        if old.kind != function[*id].kind || old.ty != function[*id].ty {
            is_other.insert(*id);
        }
    }
    let is_new = |&(_, id): &(_, InstId)| {
        matches!(function[id].kind, Kind::Pure(_) | Kind::Phi)
            && (function.insts.is_new(id) || is_other.contains(id))
    };
    function.code().filter(is_new).count() as u64
}
