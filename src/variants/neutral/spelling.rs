//! Other ways to write one instruction.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{ControlFlow, Flags, Function, Inst, InstId, IntOp, Kind, Op};
use crate::passes::freezable_phis;

/// The operation that gives the same with its operands exchanged. The back end moves a constant to the right anyway.
pub fn swapped(inst: &Inst) -> Option<IntOp> {
    inst.int_op()?.commuted().filter(|_| inst.operands.iter().all(|operand| operand.as_constant().is_none()))
}

pub fn swap(inst: &mut Inst) {
    if let Some(op) = swapped(inst) {
        inst.kind = Kind::Pure(Op::Int(op));
        inst.operands.swap(0, 1);
    }
}

/// What an instruction's flags make it equal to: `or disjoint` adds, and `zext nneg` extends the sign.
pub fn respelled(inst: &Inst) -> Option<(IntOp, Flags)> {
    match inst.int_op()? {
        IntOp::Or if inst.flags.contains(Flags::DISJOINT) => Some((IntOp::Add, Flags::NUW | Flags::NSW)),
        IntOp::ZExt if inst.flags.contains(Flags::NNEG) => Some((IntOp::SExt, Flags::empty())),
        _ => None,
    }
}

pub fn respell(inst: &mut Inst) {
    if let Some((op, flags)) = respelled(inst) {
        (inst.kind, inst.flags) = (Kind::Pure(Op::Int(op)), flags);
    }
}

/// Whether it is an integer operation with flags, which only add poison.
pub fn has_flags(inst: &Inst) -> bool {
    inst.int_op().is_some() && inst.ty.int_width().is_some() && !inst.flags.is_empty()
}

/// The branches and selects on a compare that nothing else names, not even a debug record.
pub fn invertible(function: &Function) -> Vec<InstId> {
    let mut uses = SecondaryMap::<InstId, u32>::new();
    let operands = function.body().flat_map(|(_, inst)| &function[inst].operands);
    operands.filter_map(|operand| operand.as_inst()).for_each(|inst| uses[inst] += 1);
    let is_invertible = |inst: &Inst| {
        let compare = inst.operands.first().and_then(|condition| condition.as_inst());
        (inst.kind == Kind::Br || inst.int_op() == Some(IntOp::Select))
            && inst.attachment("prof").is_none()
            && compare
                .is_some_and(|id| uses[id] == 1 && matches!(function[id].int_op(), Some(IntOp::ICmp(_))))
    };
    function.code().map(|(_, inst)| inst).filter(|&inst| is_invertible(&function[inst])).collect()
}

/// Inverts the compare of a branch or a select, and exchanges the two ways.
pub fn invert(function: &mut Function, user: InstId) {
    if let Some(compare) = function[user].operands[0].as_inst()
        && let Some(IntOp::ICmp(predicate)) = function[compare].int_op()
    {
        function[compare].kind = Kind::Pure(Op::Int(IntOp::ICmp(predicate.inverse())));
        match function[user].kind {
            Kind::Br => function[user].blocks.swap(0, 1),
            _ => function[user].operands.swap(1, 2),
        }
    }
}

/// The integer and pointer PHIs in the headers of loops, unless they are frozen already.
pub fn loop_variables(function: &Function) -> Vec<InstId> {
    let loops = ControlFlow::new(function).loops;
    let freezes =
        function.code().map(|(_, inst)| &function[inst]).filter(|inst| inst.int_op() == Some(IntOp::Freeze));
    let mut frozen = EntitySet::new();
    frozen.extend(freezes.filter_map(|freeze| freeze.operands[0].as_inst()));
    let phis = loops.all().flat_map(|id| freezable_phis(function, loops.header(id)));
    phis.filter(|&phi| !frozen.contains(phi)).collect()
}
