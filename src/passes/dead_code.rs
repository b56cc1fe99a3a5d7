//! Removal of the values that nothing needs.

use cranelift_entity::EntitySet;

use crate::ir::{Function, Inst, Kind};

/// Deletes the PHIs and pure instructions that no effect depends on. Returns whether there were any.
pub fn remove_dead_code(function: &mut Function) -> bool {
    let mut live = EntitySet::with_capacity(function.insts.len());
    let mut pending = Vec::new();
    let (mut total, mut kept) = (0, 0);
    for (_, root) in function.code() {
        total += 1;
        if has_no_effect(&function[root]) || !live.insert(root) {
            continue;
        }
        pending.push(root);
        while let Some(inst) = pending.pop() {
            kept += 1;
            let operands = function[inst].operands.iter().filter_map(|operand| operand.as_inst());
            pending.extend(operands.filter(|&operand| live.insert(operand)));
        }
    }
    if kept < total {
        for &block in &function.layout {
            function.blocks[block]
                .insts
                .retain(|&inst| live.contains(inst) || function.insts[inst].is_debug());
        }
    }
    kept < total
}

fn has_no_effect(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Phi | Kind::Pure(_)) || inst.is_ptrmask()
}
