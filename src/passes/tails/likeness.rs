//! When one instruction can do the work of several, given PHIs for the operands in which they differ.

use crate::ir::{Function, Inst, Kind, Module, Op, TypeKind, Value};

/// Whether `inst` may be merged with any other.
pub fn is_mergeable(inst: &Inst, module: &Module) -> bool {
    let is_known_intrinsic = |name: &str| {
        inst.as_pure().is_some() || inst.memory_transfer().is_some() || name.starts_with("lifetime.")
    };
    match &inst.kind {
        Kind::Pure(_) | Kind::Load(_) | Kind::Store(_) => true,
        Kind::Call(call) => {
            let is_bound = |name| module.call_attribute(inst, name).is_some();
            // Inline assembly may define a symbol, and has no callee.
            (inst.callee().is_some() || inst.operands.last().is_some_and(|f| f.as_constant().is_none()))
                && inst.intrinsic().is_none_or(is_known_intrinsic)
                && call.bundles.is_empty()
                && call.arguments.iter().all(|argument| !argument.as_metadata)
                && !matches!(inst.ty.kind(), TypeKind::Token)
                && !["convergent", "nomerge", "returns_twice"].into_iter().any(is_bound)
        }
        _ => false,
    }
}

/// Whether two mergeable instructions can become one. This is an equivalence.
pub fn are_alike(first: &Inst, second: &Inst, function: &Function) -> bool {
    let agree = |(index, (&one, &other)): (usize, (&Value, &Value))| {
        one == other
            || (function.type_of(one) == function.type_of(other)
                && may_be_phi(first, index, function)
                && may_be_phi(second, index, function))
    };
    first.is_same_but_for_flags(second)
        && first.operands.len() == second.operands.len()
        && first.operands.iter().zip(&second.operands).enumerate().all(agree)
}

/// Some constants have to stay constants, such as the field in a GEP. The others are worth keeping in an
/// operation, and only a store or a call would put them into a register anyway.
fn may_be_phi(inst: &Inst, index: usize, function: &Function) -> bool {
    let operand = inst.operands[index];
    let ty = function.type_of(operand);
    let fits_phi =
        matches!(ty.scalar().kind(), TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer { .. });
    // Lifetime markers, `swifterror` and `inalloca` all want to see where their pointer comes from.
    let is_special = match operand {
        Value::Argument(index) => function.parameters[index as usize].attributes.has("swifterror"),
        Value::Inst(inst) => matches!(function[inst].kind, Kind::Alloca(_)),
        Value::Constant(_) => false,
    };
    let takes_constant = match &inst.kind {
        Kind::Store(_) | Kind::Pure(Op::Gep(_)) => index == 0,
        Kind::Call(call) => inst.intrinsic().is_none() && index < call.arguments.len(),
        _ => false,
    };
    let is_marker = inst.intrinsic().is_some_and(|name| name.starts_with("lifetime."));
    fits_phi && !is_special && !is_marker && (takes_constant || operand.as_constant().is_none())
}
