//! Allocas whose address never leaves the function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Edits;
use crate::ir::{
    AllocaUse, AllocaUses, Constant, ConstantKind, Derivation, Effects, Function, InstId, IntOp, Kind,
    Module, Predicate, Usage,
};

/// Nothing says where an alloca lies. If the program learns of its address only by comparing it with unrelated
/// pointers, it may as well lie where none of them points.
///
/// That holds only if all such compares are decided together. If `%a == %p` became false while `%a + 1 == %p + 1`
/// stayed, the two could disagree.
pub(super) fn decide_compares(function: &mut Function, module: &Module, edits: &mut Edits) {
    if !function.code().any(|(_, inst)| is_pointer_compare(function, inst)) {
        return;
    }
    for uses in AllocaUses::find(function, module) {
        let other_side = |used: &AllocaUse| {
            let other = function[used.inst].operands[1 - used.operand].as_inst();
            other.and_then(|other| uses.derived.get(&other).copied())
        };
        if uses.with_usage(Usage::Compare).any(|used| used.pointer == Derivation::Merged) {
            continue;
        }
        // A compare of two pointers into the alloca is one of their offsets, and tells nothing of its address.
        for used in uses.with_usage(Usage::Compare).filter(|used| other_side(used).is_none()) {
            let is_ne = function[used.inst].int_op() == Some(IntOp::ICmp(Predicate::Ne));
            edits.replacements.insert(used.inst, Constant::bool(is_ne).into());
        }
    }
}

fn is_pointer_compare(function: &Function, inst: InstId) -> bool {
    matches!(function[inst].int_op(), Some(IntOp::ICmp(_)))
        && function.type_of(function[inst].operands[0]).address_space().is_some()
}

/// A lifetime in which nothing happens needs no markers. Without them the alloca is as alive as it was before,
/// which is no less than after them.
pub(super) fn drop_empty_lifetimes(function: &mut Function, _: &Module, edits: &mut Edits) {
    // A sanitizer takes the end of a lifetime as the order to guard the memory.
    if function.attributes.iter().any(|attribute| attribute.name.starts_with("sanitize_")) {
        return;
    }
    let mut started = FxHashMap::default();
    for (_, id) in function.code() {
        let inst = &function[id];
        match inst.intrinsic().filter(|_| matches!(inst.kind, Kind::Call(_)) && !inst.is_must_tail()) {
            Some(name) if name.starts_with("lifetime.start") => _ = started.insert(inst.arguments(), id),
            Some(name) if name.starts_with("lifetime.end") => {
                edits.idle.extend(started.remove(inst.arguments()).into_iter().flat_map(|start| [start, id]));
            }
            _ if started.is_empty() || matches!(inst.kind, Kind::Pure(_)) => {}
            _ => started = FxHashMap::default(),
        }
    }
}

/// A load from an alloca that nothing writes gives `undef`.
pub(super) fn read_unwritten(function: &mut Function, module: &Module, edits: &mut Edits) {
    for uses in AllocaUses::find(function, module) {
        if uses.uses.iter().any(|used| used.usage.writes()) {
            continue;
        }
        for used in uses.with_usage(Usage::Read).filter(|used| used.pointer != Derivation::Merged) {
            let load = &function[used.inst];
            if matches!(load.kind, Kind::Load(_)) {
                edits.replacements.insert(used.inst, Constant::new(load.ty, ConstantKind::Undef).into());
            }
        }
    }
}

/// The writes to an alloca that nothing reads go. So does the alloca, unless something looks at its address.
pub(super) fn drop_unread(function: &mut Function, module: &Module, edits: &mut Edits) {
    for uses in AllocaUses::find(function, module) {
        let only_changes = |used: &AllocaUse| {
            used.pointer != Derivation::Merged
                && match used.usage {
                    Usage::Write | Usage::Mark => true,
                    Usage::Pass { writes: true, .. } => only_writes_argument(used, function, module),
                    _ => false,
                }
        };
        let changes: FxHashSet<InstId> =
            uses.uses.iter().filter(|used| only_changes(used)).map(|used| used.inst).collect();
        // What a call reads of the alloca does not matter if the call goes.
        let (changes, others): (Vec<&AllocaUse>, Vec<_>) =
            uses.uses.iter().partition(|used| changes.contains(&used.inst));
        if others.iter().any(|used| used.usage.reads()) {
            continue;
        }
        // A write that stays needs the alloca to be alive, so the markers go only with all other uses.
        for used in changes.into_iter().filter(|used| others.is_empty() || used.usage != Usage::Mark) {
            edits.idle.insert(used.inst);
            if !function[used.inst].ty.is_void() {
                edits.replacements.insert(used.inst, Constant::zero(function[used.inst].ty).into());
            }
        }
    }
}

/// Whether a call does nothing but change the object that one argument points into.
fn only_writes_argument(used: &AllocaUse, function: &Function, module: &Module) -> bool {
    let call = &function[used.inst];
    // The result of `llvm.invariant.start` only names it for an `llvm.invariant.end`.
    if call.intrinsic().is_some_and(|name| name.starts_with("va_") || name.starts_with("invariant.")) {
        return matches!(call.kind, Kind::Call(_));
    }
    let is_harmless = |(index, &argument): (usize, _)| {
        let ty = function.type_of(argument);
        argument == call.operands[used.operand]
            || ty.lane_width().is_some()
            || (ty.address_space().is_some() && module.argument_attribute(call, index, "readonly").is_some())
    };
    call.ty.is_void()
        && Effects::only_writes_arguments(call, module)
        && call.arguments().iter().enumerate().all(is_harmless)
}
