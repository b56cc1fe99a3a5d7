//! Changes that mean nothing in the IR, and yet move the size of the machine code.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;

use crate::ir::{Function, InstId, IntOp, Kind, Op};

/// Exchanges the operands of about this share of the commutative operations.
pub fn swap_operands(function: &mut Function, share: f64, random: &mut Rng) {
    for (_, id) in function.code().collect::<Vec<_>>() {
        let inst = &mut function[id];
        // The back end moves a constant to the right in any case.
        if let Some(commuted) = inst.int_op().and_then(IntOp::commuted)
            && inst.operands.iter().all(|operand| operand.as_constant().is_none())
            && random.f64() < share
        {
            inst.kind = Kind::Pure(Op::Int(commuted));
            inst.operands.swap(0, 1);
        }
    }
}

/// Inverts about this share of the compares that only decide a branch, and exchanges its targets.
pub fn invert_branches(function: &mut Function, share: f64, random: &mut Rng) {
    let mut uses = SecondaryMap::<InstId, u32>::new();
    let operands = function.body().flat_map(|(_, inst)| &function[inst].operands);
    operands.filter_map(|operand| operand.as_inst()).for_each(|inst| uses[inst] += 1);
    for block in function.layout.clone() {
        let branch = function.terminator(block);
        let is_plain = function[branch].kind == Kind::Br && function[branch].attachment("prof").is_none();
        if let Some(compare) = function[branch].operands.first().and_then(|condition| condition.as_inst())
            && let Some(IntOp::ICmp(predicate)) = function[compare].int_op()
            && is_plain
            && uses[compare] == 1
            && random.f64() < share
        {
            function[compare].kind = Kind::Pure(Op::Int(IntOp::ICmp(predicate.inverse())));
            function[branch].blocks.swap(0, 1);
        }
    }
}

/// Moves about this share of the operations to just before their first user in their block.
pub fn delay_operations(function: &mut Function, share: f64, random: &mut Rng) {
    for block in function.layout.clone() {
        let insts = std::mem::take(&mut function[block].insts);
        // An instruction sorts by the position of what it stands before, then by its own.
        let mut first_use = rustc_hash::FxHashMap::<InstId, usize>::default();
        let mut order = Vec::with_capacity(insts.len());
        for (position, &id) in insts.iter().enumerate().rev() {
            let inst = &function[id];
            let is_movable = matches!(inst.kind, Kind::Pure(_)) && random.f64() < share;
            let place = first_use.get(&id).copied().filter(|_| is_movable).unwrap_or(position);
            order.push((place, position, id));
            for operand in inst
                .operands
                .iter()
                .filter_map(|operand| operand.as_inst())
                .filter(|_| !inst.is_phi() && !inst.is_debug())
            {
                first_use.entry(operand).and_modify(|first| *first = place.min(*first)).or_insert(place);
            }
        }
        order.sort_unstable();
        function[block].insts = order.into_iter().map(|(.., id)| id).collect();
    }
}
