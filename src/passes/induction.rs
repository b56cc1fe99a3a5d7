//! Keeps a back end's loop strength reduction out of the loops in which it costs bytes.
//!
//! That pass gives a loop a variable for each address that advances with it, which saves time, and takes a
//! register, a start and a step. It is smaller mostly where it replaces a counter in a short loop. A variable whose
//! users all go through a `freeze` is no induction variable to it.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::cost::{Environment, Shrinking};
use crate::ir::{BlockId, ControlFlow, Function, Inst, InstId, IntOp, Kind, LoopId, Op, Value};

/// The first release of LLVM that has `freeze`.
const FREEZING_LLVM: u32 = 10;

/// Freezes the induction variables of the loops that the model names. Returns whether there were any.
pub fn hide_induction_variables(function: &mut Function, env: Environment<'_>) -> bool {
    let Shrinking { longest_reduced_loop, reduce_only_counters, .. } = env.cost.description.shrinking;
    if (longest_reduced_loop.is_none() && !reduce_only_counters) || env.llvm_version < FREEZING_LLVM {
        return false;
    }
    let loops = ControlFlow::new(function).loops;
    let mut sizes = SecondaryMap::<LoopId, u32>::new();
    function.code().filter_map(|(block, _)| loops.innermost(block)).for_each(|id| sizes[id] += 1);
    let mut hidden = EntitySet::new();
    for id in loops.all() {
        let (header, size) = (loops.header(id), sizes[id]);
        loops.parent(id).inspect(|&parent| sizes[parent] += size);
        let variables: Vec<_> =
            freezable_phis(function, header).filter(|&phi| has_step(phi, function)).collect();
        let is_counter = |&phi: &InstId| {
            function[phi].operands.iter().any(|start| start.as_int().is_some_and(|start| start.is_zero()))
        };
        if longest_reduced_loop.is_some_and(|limit| size > limit)
            || (reduce_only_counters && !variables.iter().any(is_counter))
        {
            hidden.extend(variables);
        }
    }
    if !hidden.is_empty() {
        freeze_values(function, &hidden);
    }
    !hidden.is_empty()
}

/// Whether one of its operands is the PHI itself plus something.
fn has_step(phi: InstId, function: &Function) -> bool {
    let mut operands = function[phi].operands.iter().filter_map(|&operand| function.definition(operand));
    operands.any(|step| {
        matches!(step.kind, Kind::Pure(Op::Gep(_) | Op::Int(IntOp::Add | IntOp::Sub)))
            && step.operands.contains(&phi.into())
    })
}

/// The integer and pointer PHIs of `block`, if other instructions may follow them there.
pub fn freezable_phis(function: &Function, block: BlockId) -> impl Iterator<Item = InstId> {
    let is_open = function[block].insts.iter().all(|&inst| !function[inst].is_exception_pad());
    function.phis(block).filter(move |&phi| {
        let ty = function[phi].ty;
        is_open && ty.lanes().is_none() && (ty.int_width().is_some() || ty.address_space().is_some())
    })
}

/// Has the users of each of `chosen` use a `freeze` of it. They are PHIs and operations.
pub fn freeze_values(function: &mut Function, chosen: &EntitySet<InstId>) {
    let mut freezes = SecondaryMap::<InstId, Option<InstId>>::new();
    for inst in chosen.iter() {
        let freeze = Inst::new(Kind::Pure(Op::Int(IntOp::Freeze)), function[inst].ty, [inst.into()]);
        freezes[inst] = Some(function.insts.push(freeze));
    }
    function.map_operands(|value| value.as_inst().and_then(|inst| freezes[inst]).map_or(value, Value::Inst));
    for block in function.layout.clone() {
        let (phis, others) = function[block].insts.split_at(function.phis(block).count());
        let mut insts = phis.to_vec();
        insts.extend(phis.iter().filter_map(|&phi| freezes[phi]));
        for &inst in others {
            insts.push(inst);
            insts.extend(freezes[inst]);
        }
        function[block].insts = insts;
    }
}
