//! Accesses and intrinsics that their own operands make simpler, or needless.

use super::Sweep;
use crate::ir::{
    Access, Bits, CastOp, Constant, Function, GlobalKind, Inst, InstId, Kind, Module, Op, Type, Value,
};
use crate::rules::Native;

/// The longest copy or fill that becomes a store, in bytes.
const MAX_STORE_SIZE: u64 = 8;

impl Sweep<'_> {
    pub(super) fn simplify_intrinsic(&mut self, id: InstId, name: &str, in_force: &impl Fn(Native) -> bool) {
        let (function, module) = (self.function, self.module);
        match name.split('.').next() {
            Some("launder" | "strip") if in_force(Native::PointerUses) => self.simplify_barrier(id),
            Some("memcpy" | "memmove" | "memset") if in_force(Native::SimpleAccesses) => {
                self.simplify_write(id)
            }
            Some("objectsize") if in_force(Native::SimpleAccesses) => {
                if let Some(size) = object_size(&function[id], function, module) {
                    self.edits.replacements.insert(id, size.into());
                }
            }
            _ => {}
        }
    }

    pub(super) fn simplify_write(&mut self, id: InstId) {
        let (inst, function, module) = (&self.function[id], self.function, self.module);
        if is_idle(inst, function, module) {
            self.edits.idle.insert(id);
        } else if let Some(store) = as_store(inst, function, module) {
            self.edits.rewritten.push((id, store));
        }
    }

    /// A `llvm.stackrestore` has nothing to free if the stack has not moved since its `llvm.stacksave`, and need not
    /// free it if the next restore or a `ret` comes before any use of the stack. A save that nothing restores has no
    /// purpose.
    pub(super) fn drop_stack_restores(&mut self) {
        let function = self.function;
        let calls = |inst: &Inst, name| {
            matches!(inst.kind, Kind::Call(_)) && inst.intrinsic().is_some_and(|own| own.starts_with(name))
        };
        for &block in &function.layout {
            // The save that holds the present stack pointer, and the restore that has brought it there.
            let (mut current, mut last_restore) = (None, None);
            for &id in &function[block].insts {
                let inst = &function[id];
                if calls(inst, "stacksave") {
                    (current, last_restore) = (Some(Value::Inst(id)), None);
                    if self.uses(id) == 0 {
                        self.edits.idle.insert(id);
                    }
                } else if calls(inst, "stackrestore") && !inst.is_must_tail() {
                    let restored = inst.arguments().first().copied();
                    if restored.is_some() && restored == current {
                        self.edits.idle.insert(id);
                    } else {
                        self.edits.idle.extend(last_restore.replace(id));
                    }
                    current = restored;
                } else if inst.kind == Kind::Ret {
                    self.edits.idle.extend(last_restore);
                } else if inst.call().is_some() || matches!(inst.kind, Kind::Alloca(_)) {
                    (current, last_restore) = (None, None);
                }
            }
        }
    }
}

/// A write that changes nothing, or whose change no defined run can tell from the old contents.
fn is_idle(inst: &Inst, function: &Function, module: &Module) -> bool {
    let (destination, value) = match (&inst.kind, inst.plain_transfer()) {
        (Kind::Store(access), _) if access.is_plain() => (inst.operands[1], inst.operands[0]),
        (_, Some(transfer))
            if transfer.length == Some(0) || transfer.source == Some(transfer.destination) =>
        {
            return true;
        }
        (_, Some(transfer)) => (transfer.destination, inst.operands[1]),
        _ => return false,
    };
    let global = module.global_of(function.object_of(destination));
    // A store to a poison address stays, since it marks code that is never reached.
    let is_marker = destination.as_constant().is_some_and(Constant::is_poison);
    (value.as_constant().is_some_and(Constant::is_poison) && !is_marker)
        || matches!(global, Some((_, GlobalKind::Variable { is_constant: true, .. })))
}

/// What `llvm.objectsize` gives for a known place in an object of known size.
fn object_size(inst: &Inst, function: &Function, module: &Module) -> Option<Constant> {
    let location = function.locate(*inst.arguments().first()?, None, module);
    let size = function.size_of_object(location.base, module)?;
    let left = u64::try_from(location.offset).map_or(0, |offset| size.saturating_sub(offset));
    let value = Bits::new(inst.ty.modelled_width()?, left.into());
    (value.unsigned() == left.into() && !inst.is_must_tail()).then(|| Constant::int(inst.ty, value))
}

/// A short fill with a constant, or a short copy of constant data, as a store of an integer.
///
/// A copy of unknown bytes stays. An integer is poison as a whole if one of its bytes is, and it has no provenance.
fn as_store(inst: &Inst, function: &Function, module: &Module) -> Option<Inst> {
    let transfer = inst.plain_transfer().filter(|_| !module.typed_pointers)?;
    let length = transfer.length.filter(|length| length.is_power_of_two() && *length <= MAX_STORE_SIZE)?;
    let ty = Type::int(8 * length as u32);
    let value = match transfer.source {
        // The reads of an alloca can move to the source of its copy, and then the alloca goes as well.
        Some(_) if may_be_alloca(transfer.destination, function) => return None,
        Some(source) => module.load_constant(source.as_constant()?, ty)?,
        None => Constant::repeating(inst.operands[1].as_int()?, ty)?,
    };
    value.as_int().map(|_| store_instead_of(inst, value.into(), module))
}

fn may_be_alloca(pointer: Value, function: &Function) -> bool {
    let object = function.definition(function.object_of(pointer));
    object.is_some_and(|inst| {
        matches!(inst.kind, Kind::Alloca(_) | Kind::Pure(Op::Cast(CastOp::AddrSpaceCast)))
    })
}

/// A store of `value` that does what a copy or a fill does.
pub(super) fn store_instead_of(inst: &Inst, value: Value, module: &Module) -> Inst {
    let align = module.argument_attribute(inst, 0, "align").and_then(|align| align.parse().ok());
    let access = Access { volatile: false, atomic: None, align: align.or(Some(1)) };
    let kept = inst.metadata.iter().filter(|kept| matches!(kept.kind.as_str(), "dbg" | "DIAssignID"));
    let store = Inst::new(Kind::Store(access), Type::void(), [value, inst.operands[0]]);
    Inst { metadata: kept.copied().collect(), ..store }
}
