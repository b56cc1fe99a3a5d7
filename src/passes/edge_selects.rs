//! A PHI takes the arm of a select that the branch on its edge has chosen.
//!
//! The way round `while (a && --n)` is taken only where `a` holds:
//!
//! ```text
//! loop:  %n = phi i32 [ %start, %entry ], [ %next, %loop ]       ; takes %less
//!        %next = select i1 %a, i32 %less, i32 %n
//!        %again = select i1 %a, i1 %more, i1 false
//!        br i1 %again, label %loop, label %exit
//! ```
//!
//! The select and the branch see one value of `%a`: both dominate the edge, so it was not computed again after either.

use crate::ir::{BlockId, Flags, Function, IntOp, Kind, Value};

/// How many levels of `and` and `or` the condition of a branch is looked through.
const MAX_DEPTH: u32 = 3;

/// Returns whether the function changed. The selects stay.
pub fn decide_selects_on_edges(function: &mut Function) -> bool {
    let mut decided = Vec::new();
    for &block in &function.layout {
        for phi in function.phis(block) {
            for (index, (value, from)) in function[phi].incoming().enumerate() {
                decided.extend(arm_on_edge(function, value, from, block).map(|arm| (phi, index, arm)));
            }
        }
    }
    for &(phi, index, arm) in &decided {
        function[phi].operands[index] = arm;
    }
    !decided.is_empty()
}

fn arm_on_edge(function: &Function, value: Value, from: BlockId, to: BlockId) -> Option<Value> {
    let select = function.definition(value)?;
    // Under `nsz` a select may give another zero than its arm, and all its users have to see the same.
    if select.int_op() != Some(IntOp::Select) || select.flags.intersects(Flags::FAST) {
        return None;
    }
    let branch = &function[function.terminator(from)];
    let (Kind::Br, &[yes, no]) = (&branch.kind, &branch.blocks[..]) else { return None };
    let (test, holds) = (branch.operands[0], to == yes);
    let arm = select.operands[if holds { 1 } else { 2 }];
    // Where nothing can run, a select may be its own arm.
    (yes != no && arm != value && is_shared_by(function, test, holds, select.operands[0], MAX_DEPTH))
        .then_some(arm)
}

/// Whether `part` has the value `holds` wherever `test` has: it is one of the terms of a conjunction that is true, or
/// of a disjunction that is false.
fn is_shared_by(function: &Function, test: Value, holds: bool, part: Value, depth: u32) -> bool {
    if test == part {
        return true;
    }
    let Some(inst) = function.definition(test).filter(|_| depth > 0) else { return false };
    let is = |value: Value, wanted: bool| value.as_int().is_some_and(|bit| bit.is_zero() != wanted);
    let terms = match (inst.int_op(), &inst.operands[..], holds) {
        (Some(IntOp::And), &[first, second], true) | (Some(IntOp::Or), &[first, second], false) => {
            [first, second]
        }
        (Some(IntOp::Select), &[first, second, other], true) if is(other, false) => [first, second],
        (Some(IntOp::Select), &[first, other, second], false) if is(other, true) => [first, second],
        _ => return false,
    };
    terms.into_iter().any(|term| is_shared_by(function, term, holds, part, depth - 1))
}
