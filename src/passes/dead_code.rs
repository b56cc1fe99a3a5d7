//! Removal of the values that nothing needs.

use crate::ir::{Function, Inst, InstId, Kind, Module, Value, count_steps, filled_map, salvage};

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
    let mut live = filled_map(function.insts.len(), false);
    let mut pending = Vec::new();
    let (mut total, mut kept) = (0, 0);
    for &block in &function.layout {
        for &root in &function[block].insts {
            if function[root].is_debug() {
                continue;
            }
            total += 1;
            if live[root] || may_go(function, root) {
                continue;
            }
            live[root] = true;
            pending.push(root);
            while let Some(inst) = pending.pop() {
                kept += 1;
                for operand in &function[inst].operands {
                    if let Value::Inst(operand) = *operand
                        && !live[operand]
                    {
                        live[operand] = true;
                        pending.push(operand);
                    }
                }
            }
        }
    }
    count_steps(total);
    if kept < total {
        let remaining = |value: Value| value.as_inst().is_none_or(|inst| live[inst]).then_some(value);
        let records = function.body().map(|(_, inst)| inst).filter(|&inst| function[inst].is_debug());
        let loses_value =
            |&record: &InstId| function[record].operands.iter().any(|&value| remaining(value).is_none());
        for record in records.filter(loses_value).collect::<Vec<_>>() {
            function[record] = salvage(&function[record], function, module, remaining);
        }
        for &block in &function.layout {
            function.blocks[block].insts.retain(|&inst| live[inst] || function.insts[inst].is_debug());
        }
    }
    kept < total
}

fn has_no_effect(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Phi | Kind::Pure(_) => true,
        Kind::Call(_) => inst.ty.address_space().is_some() && inst.is_ptrmask(),
        _ => false,
    }
}
