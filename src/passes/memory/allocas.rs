//! Allocas whose address never leaves the function, and lifetimes in which nothing happens.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sweep;
use super::reuse::Reuse;
use crate::ir::{
    AllocaUse, AllocaUses, Constant, Derivation, Effects, Function, InstId, IntOp, Kind, Module, Predicate,
    Usage, Value,
};
use crate::rules::Native;

/// A lifetime in which nothing happens needs no markers. Without them the alloca is as alive as it was before,
/// which is no less than after them.
#[derive(Default)]
pub(super) struct Lifetimes<'a> {
    /// The starts since the last instruction with an effect, by their arguments.
    started: FxHashMap<&'a [Value], InstId>,
}

impl<'a> Lifetimes<'a> {
    pub fn visit(&mut self, id: InstId, intrinsic: Option<&str>, sweep: &mut Sweep<'a>) {
        let (function, inst) = (sweep.function, &sweep.function[id]);
        match intrinsic {
            Some(name) if name.starts_with("lifetime.start") => _ = self.started.insert(inst.arguments(), id),
            Some(name) if name.starts_with("lifetime.end") && !inst.is_must_tail() => {
                // A sanitizer takes the end of a lifetime as the order to guard the memory.
                if let Some(start) = self.started.remove(inst.arguments())
                    && !function.attributes.iter().any(|attribute| attribute.name.starts_with("sanitize_"))
                {
                    sweep.edits.idle.extend([start, id]);
                }
            }
            _ if self.started.is_empty() => {}
            _ => self.started = FxHashMap::default(),
        }
    }
}

impl Reuse<'_> {
    /// Returns whether the writes to any of `allocas` go.
    pub(super) fn simplify_allocas(
        &mut self,
        allocas: &[AllocaUses],
        in_force: &impl Fn(Native) -> bool,
    ) -> bool {
        let mut dropped = Vec::new();
        for uses in allocas {
            if in_force(Native::PrivateAllocas) {
                self.decide_compares(uses);
            }
            if in_force(Native::UnreadAllocas) && self.drop_unread(uses) {
                dropped.push(uses);
            }
        }
        if !dropped.is_empty() {
            self.describe_variables(&dropped);
        }
        !dropped.is_empty()
    }

    /// Nothing says where an alloca lies. If the program learns of its address only by comparing it with unrelated
    /// pointers, it may as well lie where none of them points.
    ///
    /// That holds only if all such compares are decided together. If `%a == %p` became false while
    /// `%a + 1 == %p + 1` stayed, the two could disagree.
    fn decide_compares(&mut self, uses: &AllocaUses) {
        if uses.with_usage(Usage::Compare).any(|used| used.pointer == Derivation::Merged) {
            return;
        }
        for used in uses.with_usage(Usage::Compare) {
            let compare = &self.function[used.inst];
            // A compare of two pointers into the alloca is one of their offsets, and tells nothing of its address.
            let other = compare.operands[1 - used.operand].as_inst();
            if other.is_none_or(|other| !uses.derived.contains_key(&other)) {
                let is_ne = compare.int_op() == Some(IntOp::ICmp(Predicate::Ne));
                self.edits.replacements.insert(used.inst, Constant::bool(is_ne).into());
            }
        }
    }

    /// The writes to an alloca that nothing reads go. So does the alloca, unless something looks at its address.
    /// Returns whether there were any.
    fn drop_unread(&mut self, uses: &AllocaUses) -> bool {
        let (function, module) = (&*self.function, self.env.module);
        let left = uses.uses.iter().filter(|used| !self.edits.is_gone(used.inst));
        let only_changes = |used: &AllocaUse| {
            used.pointer != Derivation::Merged
                && match used.usage {
                    Usage::Write | Usage::Mark => true,
                    Usage::Pass { writes: true, .. } => only_writes_argument(used, function, module),
                    _ => false,
                }
        };
        let changes: FxHashSet<InstId> =
            left.clone().filter(|used| only_changes(used)).map(|used| used.inst).collect();
        // What a call reads of the alloca does not matter if the call goes.
        let (mut changes, others): (Vec<&AllocaUse>, Vec<_>) =
            left.partition(|used| changes.contains(&used.inst));
        let can_run = |inst| self.homes[inst].is_some_and(|block| self.flow.cfg.is_reachable(block));
        if others.iter().any(|used| used.usage.reads() && can_run(used.inst)) {
            return false;
        }
        // A write that stays needs the alloca to be alive, so the markers go only with all other uses.
        changes.retain(|used| others.is_empty() || used.usage != Usage::Mark);
        for used in &changes {
            self.edits.idle.insert(used.inst);
            if !function[used.inst].ty.is_void() {
                self.edits.replacements.insert(used.inst, Constant::zero(function[used.inst].ty).into());
            }
        }
        !changes.is_empty()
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
