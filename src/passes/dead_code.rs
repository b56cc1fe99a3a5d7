//! Removal of the values that nothing needs.

use cranelift_entity::EntitySet;

use crate::ir::{Function, Inst, InstId, Kind, Module, Value, salvage};

/// Deletes the PHIs and pure instructions that no effect depends on. Returns whether there were any.
pub fn remove_dead_code(function: &mut Function, module: &Module) -> bool {
    remove_unneeded(function, module, |function, inst| has_no_effect(&function[inst]))
}

/// Deletes each instruction that `may_go`, unless one that stays uses it. Returns whether there were any.
pub fn remove_unneeded(
    function: &mut Function,
    module: &Module,
    may_go: impl Fn(&Function, InstId) -> bool,
) -> bool {
    let mut live = EntitySet::with_capacity(function.insts.len());
    let mut pending = Vec::new();
    let (mut total, mut kept) = (0, 0);
    for (_, root) in function.code() {
        total += 1;
        if may_go(function, root) || !live.insert(root) {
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
        let remaining =
            |value: Value| value.as_inst().is_none_or(|inst| live.contains(inst)).then_some(value);
        let records = function.body().map(|(_, inst)| inst).filter(|&inst| function[inst].is_debug());
        let loses_value =
            |&record: &InstId| function[record].operands.iter().any(|&value| remaining(value).is_none());
        for record in records.filter(loses_value).collect::<Vec<_>>() {
            function[record] = salvage(&function[record], function, module, remaining);
        }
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
