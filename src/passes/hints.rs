//! Turns `llvm.expect` into branch weights.
//!
//! The call gives its first argument, but hides that from the rules, and the back end drops it unread.
//!
//! ```text
//! %e = call i64 @llvm.expect.i64(i64 %x, i64 0)
//! %c = icmp ne i64 %e, 0                            %c = icmp ne i64 %x, 0
//! br i1 %c, label %a, label %b            becomes   br i1 %c, label %a, label %b, !prof !{..., i32 1, i32 2000}
//! ```

use smallvec::SmallVec;

use super::replacements::Replacements;
use crate::ir::{Bits, Function, InstId, Kind, Value};
use crate::semantics::{Lane, evaluate};

/// The operations that may stand between the call and the branch.
const MAX_STEPS: u32 = 4;
/// The weight of the expected edge where each other has 1, as LLVM has it.
const EXPECTED_WEIGHT: u128 = 2000;

/// Returns whether the function changed. A call that decides no branch stays, since it may once it is inlined.
pub fn lower_hints(function: &mut Function) -> bool {
    let mut replacements = Replacements::default();
    for index in 0..function.layout.len() {
        let id = function.terminator(function.layout[index]);
        let branch = &function[id];
        if matches!(branch.kind, Kind::Br | Kind::Switch)
            && let Some(&condition) = branch.operands.first()
            && let Some((call, value)) = expected_value(function, condition, MAX_STEPS)
            && let Some(likely) = branch.destination_for(value)
        {
            replacements.insert(call, function[call].operands[0]);
            // Weights that are there may have been measured.
            if branch.attachment("prof").is_none() {
                let weight = |&to| Bits::new(32, if to == likely { EXPECTED_WEIGHT } else { 1 });
                let weights: Vec<_> = branch.blocks.iter().map(weight).collect();
                function[id].set_branch_weights(&weights);
            }
        }
    }
    replacements.apply(function)
}

/// The hint from which `value` is computed with constants, and what it is if the hint is right.
fn expected_value(function: &Function, value: Value, steps: u32) -> Option<(InstId, Bits)> {
    let id = value.as_inst()?;
    let inst = &function[id];
    if let (Kind::Call(call), &[actual, expected]) = (&inst.kind, inst.arguments()) {
        // Where nothing can run, a call may take its own result, or that of a call which takes it.
        let is_chained = function.definition(actual).is_some_and(|it| it.intrinsic().is_some_and(is_hint));
        let is_well_typed = [actual, expected].iter().all(|&argument| function.type_of(argument) == inst.ty);
        let is_plain = call.bundles.is_empty() && is_well_typed && !is_chained;
        return if is_plain && is_hint(inst.intrinsic()?) { Some((id, expected.as_int()?)) } else { None };
    }
    let (op, (&variable, others)) = (inst.int_op()?, inst.operands.split_first()?);
    if others.iter().any(|other| other.as_int().is_none()) || inst.ty.lanes().is_some() {
        return None;
    }
    let (call, first) = expected_value(function, variable, steps.checked_sub(1)?)?;
    let lane = |operand: &Value| Lane::Value(operand.as_int().unwrap_or(first));
    let operands: SmallVec<[_; 3]> = inst.operands.iter().map(lane).collect();
    Some((call, evaluate(op, inst.flags, inst.ty.modelled_width()?, &operands).ok()?.value()?))
}

fn is_hint(intrinsic: &str) -> bool {
    intrinsic.starts_with("expect.i")
}
