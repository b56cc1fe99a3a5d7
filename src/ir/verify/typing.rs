//! Checks the types and flags of one instruction.

use rustc_hash::FxHashSet;

use super::operations::is_scalar_int;
use crate::ir::{Call, Flags, Function, Inst, IntOp, Kind, Module, Op, Type, TypeKind, Value};

/// `operands` are those of `inst`, each with its type.
pub fn check(
    function: &Function,
    module: &Module,
    inst: &Inst,
    operands: &[(Value, Type)],
) -> Result<(), String> {
    if !inst.flags.is_empty() && !allowed_flags(inst).contains(inst.flags) {
        let stray = (inst.flags - allowed_flags(inst)).keywords().next().unwrap_or_default();
        return Err(format!("this instruction cannot be `{stray}`"));
    }
    match (&inst.kind, operands) {
        (Kind::Pure(op), _) => same("the result", inst.ty, module.result_type(*op, operands, Some(inst.ty))?),
        (Kind::Phi, _) => {
            require(operands.len() == inst.blocks.len(), "a PHI has one block for each value")?;
            operands.iter().try_for_each(|&(_, ty)| same("an incoming value", ty, inst.ty))
        }
        (Kind::Alloca(_), _) => {
            require(operands.iter().all(|&(_, ty)| is_scalar_int(ty)), "a count is an integer")
        }
        (Kind::Load(_), [(_, address)]) | (Kind::Store(_), [_, (_, address)]) => {
            require(is_pointer(*address), "an address is a pointer")
        }
        (Kind::Call(call) | Kind::Invoke(call) | Kind::CallBr(call), [arguments @ .., (_, callee)]) => {
            require(is_pointer(*callee), "a callee is a pointer")?;
            check_call(inst, call, arguments)
        }
        (Kind::Br, []) if inst.blocks.len() == 1 => Ok(()),
        (Kind::Br, [(_, condition)]) if inst.blocks.len() == 2 => {
            same("the condition", *condition, Type::bool())
        }
        (Kind::Switch, [(_, ty), cases @ ..]) if inst.blocks.len() == operands.len() => {
            require(is_scalar_int(*ty), "a `switch` is on an integer")?;
            let mut seen = FxHashSet::default();
            cases.iter().try_for_each(|&(case, case_type)| {
                same("a case", case_type, *ty)?;
                require(case.as_constant().is_some(), "a case is a constant")?;
                require(seen.insert(case), "this `switch` has one case twice")
            })
        }
        (Kind::Ret, []) => same("what is returned", Type::void(), function.result),
        (Kind::Ret, [(_, ty)]) => same("what is returned", *ty, function.result),
        (Kind::Unreachable | Kind::Debug(_) | Kind::Other(_), _) => Ok(()),
        _ => Err("this instruction has the wrong number of operands or blocks".into()),
    }
}

fn check_call(inst: &Inst, call: &Call, operands: &[(Value, Type)]) -> Result<(), String> {
    let bundled: usize = call.bundles.iter().map(|(_, count)| count).sum();
    require(operands.len() == call.arguments.len() + bundled, "a call has one operand for each argument")?;
    let Some(TypeKind::Function { result, parameters, variadic }) = call.signature.map(Type::kind) else {
        return Ok(());
    };
    let count = call.arguments.len();
    if count < parameters.len() || (count > parameters.len() && !variadic) {
        return Err(format!("the callee takes {} arguments, not {count}", parameters.len()));
    }
    for ((argument, &(_, ty)), &parameter) in call.arguments.iter().zip(operands).zip(parameters) {
        same(
            "an argument",
            if argument.as_metadata { Type::new(TypeKind::Metadata) } else { ty },
            parameter,
        )?;
    }
    same("the result", inst.ty, *result)
}

fn allowed_flags(inst: &Inst) -> Flags {
    match inst.kind {
        Kind::Pure(Op::Int(IntOp::Select)) | Kind::Phi | Kind::Call(_) if inst.ty.int_width().is_some() => {
            Flags::empty()
        }
        Kind::Phi | Kind::Call(_) => Flags::FAST,
        Kind::Pure(op) => op.allowed_flags(),
        _ => Flags::empty(),
    }
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Pointer { .. })
}

fn same(what: &str, actual: Type, wanted: Type) -> Result<(), String> {
    if actual == wanted { Ok(()) } else { Err(format!("{what} has the type `{actual}`, not `{wanted}`")) }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}
