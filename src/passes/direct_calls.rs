//! Keeps the calls valid that were indirect, and now name their callee.

use crate::ir::{CastOp, Function, GlobalKind, Inst, Kind, Module, Op};

/// LLVM has rules that hold for direct calls only. The input kept to them, so a call that breaks one has just
/// become direct, whichever pass did that.
pub fn repair_direct_calls(function: &mut Function, module: &Module) {
    let has_tokens = function.has_convergence_tokens();
    let mut disguised = Vec::new();
    let calls: Vec<_> = function.body().filter(|&(_, inst)| function[inst].call().is_some()).collect();
    for (block, id) in calls {
        let inst = &function[id];
        let (Some(call), Some(GlobalKind::Function { attributes, has_subprogram, .. })) =
            (inst.call(), module.callee_of(inst))
        else {
            continue;
        };
        let has_bundle =
            |wanted| call.bundles.iter().any(|(tag, _)| tag.as_str().trim_matches('"') == wanted);
        // A direct call may not authenticate its callee, nor be convergent without a token where others have one.
        let lacks_token = has_tokens && attributes.has("convergent") && !has_bundle("convergencectrl");
        if inst.intrinsic().is_none() && (has_bundle("ptrauth") || lacks_token) {
            disguised.push((block, id));
        } else if *has_subprogram && inst.attachment("dbg").is_none() {
            // A call that could be inlined needs a location, or LLVM drops the debug info of the whole module.
            let location = function.unknown_location();
            function[id].set_attachment("dbg", location);
        }
    }
    for (block, call) in disguised {
        let last = function[call].operands.len() - 1;
        let callee = function[call].operands[last];
        let cast = Inst::new(Kind::Pure(Op::Cast(CastOp::BitCast)), function.type_of(callee), [callee]);
        let cast = function.insts.push(cast);
        function[call].operands[last] = cast.into();
        let position = function[block].insts.iter().position(|&inst| inst == call);
        function[block].insts.insert(position.expect("the call is in its block"), cast);
    }
}
