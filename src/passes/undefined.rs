//! Code that no defined run gets past.

use crate::ir::{Bits, Function, Inst, Kind, Type};

/// Ends each block at its first plain access through null or poison, or at an assumption that is false.
/// Returns whether there was any. The PHIs of its successors still name the block.
pub fn cut_at_undefined_behaviour(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.layout.clone() {
        let is_invalid = |inst: &Inst| {
            let object = inst.plain_address().map(|operand| function.object_of(inst.operands[operand]));
            let assumed = inst.arguments().first().filter(|_| inst.intrinsic() == Some("assume"));
            assumed.is_some_and(|condition| condition.as_int().is_some_and(Bits::is_zero))
                || object.is_some_and(|object| {
                    function.is_invalid_null(object)
                        || object.as_constant().is_some_and(|object| object.is_poison())
                })
        };
        if let Some(position) = function[block].insts.iter().position(|&inst| is_invalid(&function[inst])) {
            let metadata = function[function[block].insts[position]].attachment("dbg").into_iter().collect();
            let end =
                function.insts.push(Inst { metadata, ..Inst::new(Kind::Unreachable, Type::void(), []) });
            function[block].insts.splice(position.., [end]);
            changed = true;
        }
    }
    changed
}
