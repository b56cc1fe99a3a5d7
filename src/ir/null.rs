//! Whether a pointer may be null. Every rule and pass asks here.

use super::{ConstantKind, Function, GlobalKind, Kind, Linkage, Module, Value};

impl Function {
    /// Whether an object may lie at the null of this address space.
    pub fn null_is_valid(&self, space: u32) -> bool {
        space != 0
            || self.attributes.iter().any(|attribute| match attribute.name {
                "null_pointer_is_valid" => true,
                // This is how releases up to LLVM 10 spell it, and later ones still read it.
                "\"null-pointer-is-valid\"" => attribute.argument != "\"false\"",
                _ => false,
            })
    }

    /// Whether `pointer` is a null at which no object can lie.
    pub fn is_invalid_null(&self, pointer: Value) -> bool {
        let Some(constant) = pointer.as_constant() else { return false };
        *constant.kind() == ConstantKind::Zero
            && constant.ty().address_space().is_some_and(|space| !self.null_is_valid(space))
    }

    /// Whether `pointer` may be null where it is not poison, judging by its definition and not by its operands.
    pub fn may_be_null(&self, pointer: Value, module: &Module) -> bool {
        let Some(space) = self.type_of(pointer).address_space() else { return true };
        let inst = self.definition(pointer);
        let attribute = |name| match pointer {
            Value::Argument(index) => self.parameters[index as usize].attributes.get(name),
            _ => module.result_attribute(inst?, name),
        };
        if attribute("nonnull").is_some() || inst.is_some_and(|inst| inst.attachment("nonnull").is_some()) {
            return false;
        }
        let is_object = match module.global_of(pointer) {
            Some((linkage, kind)) => linkage != Linkage::MaybeAbsent && !matches!(kind, GlobalKind::Indirect),
            None if inst.is_some_and(|inst| matches!(inst.kind, Kind::Alloca(_))) => true,
            None => attribute("dereferenceable").is_some_and(|bytes| bytes != "0"),
        };
        !is_object || self.null_is_valid(space)
    }
}
