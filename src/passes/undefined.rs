//! Code that no defined run gets past.

use crate::ir::{Bits, Function, Inst, Kind, Type};

/// Ends each block at its first plain access through null or poison, or at an assumption that is false.
/// Returns whether there was any. The PHIs of its successors still name the block.
pub fn cut_at_undefined_behaviour(function: &mut Function) -> bool {
    let mut changed = false;
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        if let Some(position) =
            function[block].insts.iter().position(|&inst| is_undefined(&function[inst], function))
        {
            let metadata = function[function[block].insts[position]].attachment("dbg").into_iter().collect();
            let end =
                function.insts.push(Inst { metadata, ..Inst::new(Kind::Unreachable, Type::void(), []) });
            function[block].insts.splice(position.., [end]);
            changed = true;
        }
    }
    changed
}

fn is_undefined(inst: &Inst, function: &Function) -> bool {
    match inst.kind {
        Kind::Load(access) | Kind::Store(access) if access.is_plain() => {
            let object = function.object_of(inst.operands[inst.operands.len() - 1]);
            object
                .as_constant()
                .is_some_and(|constant| constant.is_poison() || function.is_invalid_null(object))
        }
        Kind::Call(_) => {
            inst.operands[0].as_int().is_some_and(Bits::is_zero) && inst.intrinsic() == Some("assume")
        }
        _ => false,
    }
}
