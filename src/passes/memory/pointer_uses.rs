//! Uses of a pointer that can do with a simpler one.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::Edits;
use crate::ir::{Flags, Function, Inst, InstId, IntOp, Kind, Module, Op, Value};

/// The barriers and GEPs that are looked through.
const MAX_STEPS: usize = 8;

pub(super) fn simplify(function: &mut Function, module: &Module, edits: &mut Edits) {
    let is_candidate = |inst: &Inst| {
        matches!(inst.kind, Kind::Call(_) | Kind::Ret) || matches!(inst.int_op(), Some(IntOp::ICmp(_)))
    };
    let (counts, mut changes) = (OnceCell::new(), Vec::new());
    let uses = |inst| counts.get_or_init(|| -> SecondaryMap<_, _> { function.use_counts() })[inst];
    for id in function.code().map(|(_, id)| id).filter(|&id| is_candidate(&function[id])) {
        let inst = &function[id];
        match barrier_operand(inst) {
            Some(_) if uses(id) == 0 => _ = edits.idle.insert(id),
            Some(pointer) if function.is_invalid_null(pointer) => edits.replacements.insert(id, pointer),
            // The last barrier alone decides which accesses may be taken to see the same value.
            Some(pointer) => changes.extend(without_barriers(pointer, function).map(|plain| (id, 0, plain))),
            None if inst.int_op().is_some() => {
                let is_null = |side: &usize| function.is_invalid_null(inst.operands[1 - side]);
                let plain = |side| Some((id, side, without_barriers(inst.operands[side], function)?));
                changes.extend((0..2).filter(is_null).filter_map(plain));
            }
            None => changes.extend(
                (0..inst.operands.len())
                    .filter_map(|operand| without_null(id, operand, function, module, uses)),
            ),
        }
    }
    for (user, operand, pointer) in changes {
        function[user].operands[operand] = pointer;
        edits.any_rewritten = true;
    }
}

/// The pointer that a call of `llvm.launder.invariant.group` or `llvm.strip.invariant.group` gives anew.
fn barrier_operand(inst: &Inst) -> Option<Value> {
    let name = inst.intrinsic().filter(|_| matches!(inst.kind, Kind::Call(_)) && !inst.is_must_tail())?;
    let is_barrier = name.starts_with("launder.invariant.group") || name.starts_with("strip.invariant.group");
    let &[pointer] = inst.arguments() else { return None };
    (is_barrier && inst.operands.len() == 2 && inst.ty.address_space().is_some()).then_some(pointer)
}

/// The pointer below the barriers that `pointer` has come through, if there are any.
fn without_barriers(pointer: Value, function: &Function) -> Option<Value> {
    let below = |&pointer: &Value| {
        barrier_operand(function.definition(pointer)?)
            .filter(|&it| function.type_of(it) == function.type_of(pointer))
    };
    std::iter::successors(Some(pointer), below).take(MAX_STEPS).skip(1).last()
}

/// An argument or a result that must not be null has no use for the null arm of a `select`.
/// Gives the operand that can become the other arm, which is one that serves this use alone.
fn without_null(
    id: InstId,
    index: usize,
    function: &Function,
    module: &Module,
    uses: impl Fn(InstId) -> u32,
) -> Option<(InstId, usize, Value)> {
    let pointer = function[id].operands[index];
    function.type_of(pointer).address_space()?;
    let select = function.definition(function.object_of(pointer))?;
    let arms = &select.operands.get(1..).filter(|_| select.int_op() == Some(IntOp::Select))?;
    let null = arms.iter().position(|&arm| function.is_invalid_null(arm))?;
    let attribute = |name| match function[id].kind {
        Kind::Ret => function.result_attributes.get(name),
        _ => module.argument_attribute(&function[id], index, name),
    };
    // No GEP on null can be dereferenced. One that is `inbounds` gives null again, or poison.
    let is_accessed = attribute("dereferenceable").is_some_and(|bytes| bytes != "0");
    (is_accessed || attribute("nonnull").is_some()).then_some(())?;
    let (mut user, mut operand) = (id, index);
    for step in function.pointers_below(pointer).filter_map(Value::as_inst) {
        if let Kind::Pure(Op::Gep(_) | Op::Cast(_)) = function[step].kind {
            (uses(step) == 1 && (is_accessed || function[step].flags.contains(Flags::INBOUNDS)))
                .then_some(())?;
            (user, operand) = (step, 0);
        }
    }
    Some((user, operand, arms[1 - null]))
}
