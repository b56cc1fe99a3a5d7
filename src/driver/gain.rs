//! Keeps a function as it was unless the model sees a clear gain.
//!
//! Where values do not fit into the registers, any change makes the register allocator decide anew, and its result
//! moves by more than most rewrites save. So the more a function spills, the more a change has to gain.

use super::Context;
use super::round::Carryover;
use crate::cost::{Cost, Margin, Usage};
use crate::extract::Extractor;
use crate::ir::{Function, InstId, Kind};
use crate::passes::{recompute_addresses, recompute_cheap_values};

/// Has `improve` change the function, and then computes cheap values again where holding them costs more.
/// Returns whether the function changed. Under a model without registers it only calls `improve`.
///
/// `is_changed` says that the function is no longer the input, so that no margin can spare the allocator.
pub fn where_it_pays(
    function: &mut Function,
    context: Context<'_>,
    carryover: &mut Carryover,
    is_changed: bool,
    improve: impl FnOnce(&mut Function, Context<'_>, &mut Carryover) -> bool,
) -> bool {
    let (cost, module) = (context.cost, context.module);
    if !cost.has_registers() {
        return improve(function, context, carryover);
    }
    let (input, alignments) = (function.clone(), carryover.raised_alignments.len());
    let before = Usage::new(&input, cost, module);
    let improved = recompute_addresses(function, module, &before)
        | improve(function, Context { usage: Some(&before), ..context }, carryover);
    let mut after = improved.then(|| Usage::new(function, cost, module));
    if recompute_cheap_values(function, context.env(), after.as_ref().unwrap_or(&before)) {
        after = Some(Usage::new(function, cost, module));
    }
    let Some(after) = after else { return false };
    let (before, after) = (cost.estimate(&input, &before, module), cost.estimate(function, &after, module));
    let Margin { new_operation, share_of_spills } = cost.description.margin;
    let for_new_operations = u64::from(new_operation.0) * new_operations(&input, function);
    let margin = if is_changed { 0 } else { before.margin(share_of_spills).max(for_new_operations) };
    let is_kept = after.total + margin <= before.total || context.options.extractor == Extractor::Random;
    if !is_kept {
        *function = input;
        carryover.raised_alignments.truncate(alignments);
        context
            .observer
            .inspect(|observer| observer.undo_rounds(before.total as i64 - after.total as i64, margin));
    }
    is_kept
}

/// Has `change` change the function, and undoes that if the function spills and has not gained `share_of_spills`.
/// Returns whether the function changed.
pub fn unless_crowded(
    function: &mut Function,
    context: Context<'_>,
    share_of_spills: Cost,
    change: impl FnOnce(&mut Function) -> bool,
) -> bool {
    let input = function.clone();
    if !change(function) {
        return false;
    }
    let price = |function| context.cost.price_function(function, context.module);
    let before = price(&input);
    let is_kept =
        before.spills == 0 || price(function).total + before.margin(share_of_spills) <= before.total;
    if !is_kept {
        *function = input;
    }
    is_kept
}

/// How many operations and PHIs of `output` are not those of `input` with the same id.
fn new_operations(input: &Function, output: &Function) -> u64 {
    let is_new = |&(_, id): &(_, InstId)| {
        let new = &output[id];
        matches!(new.kind, Kind::Pure(_) | Kind::Phi)
            && input.insts.get(id).is_none_or(|old| old.kind != new.kind || old.ty != new.ty)
    };
    output.code().filter(is_new).count() as u64
}
