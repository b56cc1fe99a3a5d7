//! Other ways to write one instruction.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Function, Inst, InstId, IntOp, Kind, Op};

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

/// Those of `insts` that may be frozen, and are not yet. A back end does not look through a `freeze`, so it folds no
/// frozen address into a load, and takes no frozen PHI for an induction variable.
///
/// Nor would it find the alloca of a lifetime marker, which older releases let lie behind GEPs, casts and PHIs. With
/// one marker lost, it might give the place of a live alloca to another.
pub fn freezable(insts: impl Iterator<Item = InstId>, function: &Function) -> Vec<InstId> {
    let operands = |inst: InstId| function[inst].operands.iter().filter_map(|operand| operand.as_inst());
    let all = || function.code().map(|(_, inst)| inst);
    let is_marker =
        |&inst: &InstId| function[inst].intrinsic().is_some_and(|name| name.starts_with("lifetime"));
    let (mut excluded, mut pending) = (EntitySet::new(), Vec::from_iter(all().filter(is_marker)));
    while let Some(inst) = pending.pop() {
        pending.extend(operands(inst).filter(|&operand| excluded.insert(operand)));
    }
    excluded.extend(all().filter(|&inst| function[inst].int_op() == Some(IntOp::Freeze)).flat_map(operands));
    insts.filter(|&inst| !excluded.contains(inst)).collect()
}

#[cfg(test)]
mod tests {
    use crate::source::Source;
    use crate::text::Program;
    use crate::variants::neutral::Change;

    #[test]
    fn no_address_is_frozen_twice_or_on_the_way_to_a_lifetime_marker() {
        let text = "declare void @llvm.lifetime.start.p0i8(i64, i8*)
            define void @f() {
              %m = alloca [4 x i16]
              %marked = getelementptr [4 x i16], [4 x i16]* %m, i64 0, i64 0
              %frozen = getelementptr i16, i16* %marked, i64 1
              %free = getelementptr i16, i16* %frozen, i64 1
              %bytes = bitcast i16* %marked to i8*
              call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
              %hidden = freeze i16* %frozen
              store i16 1, i16* %free
              store i16 2, i16* %free
              ret void
            }";
        let source = Source::new("marked", text);
        let program = Program::read(&source).unwrap();
        let function = program.function(0).unwrap();
        let sites = Change::FreezeAddress.sites(&function, program.module());
        assert_eq!(Vec::from_iter(sites.iter().map(|&site| function[site].name.unwrap().as_str())), ["free"]);
    }
}
