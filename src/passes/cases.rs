//! Switches that have fewer ways to go than they list.

use super::simplify_cfg::{remove_stale_incoming, remove_unreachable_blocks};
use crate::ir::{Function, Inst, InstId, IntOp, Kind, Module, Type};

/// Deletes the cases that `dead` lists for each switch, by the index of their edge and in ascending order.
/// Returns whether there were any.
pub fn remove_cases(function: &mut Function, module: &Module, dead: &[(InstId, Vec<usize>)]) -> bool {
    for (switch, edges) in dead {
        let weights = module.branch_weights(&function[*switch]).unwrap_or_default();
        let switch = &mut function[*switch];
        let stays = |index: &usize| edges.binary_search(index).is_err();
        let weights: Vec<_> = (0..weights.len()).filter(stays).map(|index| weights[index]).collect();
        let kept = switch.incoming().enumerate().filter(|(index, _)| stays(index));
        (switch.operands, switch.blocks) = kept.map(|(_, edge)| edge).unzip();
        switch.set_branch_weights(&weights);
    }
    if !dead.is_empty() {
        remove_unreachable_blocks(function);
        remove_stale_incoming(function);
    }
    !dead.is_empty()
}

/// A switch on a select between two constants, as a branch on its condition.
pub fn as_branch(switch: &Inst, function: &Function) -> Option<Inst> {
    // With other edges gone, loop metadata could come to describe another loop.
    if !matches!(switch.kind, Kind::Switch) || switch.attachment("llvm.loop").is_some() {
        return None;
    }
    let select =
        function.definition(switch.operands[0]).filter(|inst| inst.int_op() == Some(IntOp::Select))?;
    let destination = |arm: usize| switch.destination_for(select.operands[arm].as_int()?);
    let [yes, no] = [destination(1)?, destination(2)?];
    let metadata = switch.attachment("dbg").into_iter();
    // Between two equal constants even `undef` may choose, while a branch on it is undefined behaviour.
    Some(if yes == no {
        Inst { metadata: metadata.collect(), ..Inst::jump(yes) }
    } else {
        Inst {
            blocks: [yes, no].into_iter().collect(),
            metadata: metadata.chain(select.attachment("prof")).collect(),
            ..Inst::new(Kind::Br, Type::void(), [select.operands[0]])
        }
    })
}
