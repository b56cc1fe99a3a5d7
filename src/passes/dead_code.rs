//! Removal of the values that nothing needs.

use crate::ir::{Function, Inst, InstId, Kind, Module, Value, count_steps, filled_map, salvage};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unseen,
    /// It may go, and no user that stays is known yet.
    Passed,
    Needed,
}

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
    let mut marks = filled_map(function.insts.len(), Mark::Unseen);
    let (mut pending, mut passed) = (Vec::new(), 0);
    // Going backward, most instructions are known to be needed by the time that they are met.
    for &block in function.layout.iter().rev() {
        count_steps(function[block].insts.len());
        for &id in function[block].insts.iter().rev() {
            if marks[id] == Mark::Unseen {
                if function[id].is_debug() {
                    continue;
                } else if may_go(function, id) {
                    (marks[id], passed) = (Mark::Passed, passed + 1);
                    continue;
                }
            }
            marks[id] = Mark::Needed;
            let mut next = Some(id);
            while let Some(user) = next {
                for operand in function[user].operands.iter().filter_map(|operand| operand.as_inst()) {
                    if std::mem::replace(&mut marks[operand], Mark::Needed) == Mark::Passed {
                        pending.push(operand);
                        passed -= 1;
                    }
                }
                next = pending.pop();
            }
        }
    }
    if passed > 0 {
        let remaining =
            |value: Value| value.as_inst().is_none_or(|inst| marks[inst] == Mark::Needed).then_some(value);
        let records = function.body().map(|(_, inst)| inst).filter(|&inst| function[inst].is_debug());
        let loses_value =
            |&record: &InstId| function[record].operands.iter().any(|&value| remaining(value).is_none());
        for record in records.filter(loses_value).collect::<Vec<_>>() {
            function[record] = salvage(&function[record], function, module, remaining);
        }
        for &block in &function.layout {
            if function.blocks[block].insts.iter().any(|&inst| marks[inst] == Mark::Passed) {
                function.blocks[block].insts.retain(|&inst| marks[inst] != Mark::Passed);
            }
        }
    }
    passed > 0
}

fn has_no_effect(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Phi | Kind::Pure(_) => true,
        Kind::Call(_) => inst.ty.address_space().is_some() && inst.is_ptrmask(),
        _ => false,
    }
}
