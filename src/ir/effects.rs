//! What an instruction may do besides giving a result.

use super::{Bits, Constant, Function, Inst, Kind, Module, TypeKind, Value};

bitflags::bitflags! {
    /// The parts of the machine's state that an instruction may read or write.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Storage: u8 {
        /// The objects that its pointer arguments point into.
        const ARGUMENTS = 1;
        /// Any other memory that a load could read.
        const OTHER = 1 << 1;
        /// State that no pointer reaches, such as the rounding mode: `inaccessiblemem` and `target_mem`.
        const HIDDEN = 1 << 2;
        const ADDRESSABLE = Self::ARGUMENTS.bits() | Self::OTHER.bits();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// What its result may depend on.
    pub reads: Storage,
    /// What may have changed after it, by its own writes or by those of a thread that it synchronizes with.
    pub writes: Storage,
    /// Whether it has to stay even if its result is unused.
    pub is_essential: bool,
}

impl Effects {
    const ALL: Self = Self { reads: Storage::all(), writes: Storage::all(), is_essential: true };

    pub fn of(inst: &Inst, module: &Module) -> Self {
        let none = Self::default();
        let mentions_local =
            |(index, operand): (usize, &Value)| operand.as_inst().is_some() && inst.only_mentions(index);
        match &inst.kind {
            Kind::Pure(_) | Kind::Phi | Kind::Debug(_) => none,
            Kind::Alloca(alloca) => Self { is_essential: alloca.marker.is_some(), ..none },
            Kind::Load(access) if access.is_plain() => Self { reads: Storage::ARGUMENTS, ..none },
            Kind::Store(access) if access.is_plain() => {
                Self { writes: Storage::ARGUMENTS, is_essential: true, ..none }
            }
            Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable => Self { is_essential: true, ..none },
            Kind::Call(_) if inst.operands.iter().enumerate().any(mentions_local) => Self::ALL,
            Kind::Call(_) if inst.is_must_tail() => Self::ALL,
            Kind::Call(_)
                if inst.as_pure().is_some() && module.call_attribute(inst, "strictfp").is_none() =>
            {
                none
            }
            Kind::Call(_) if inst.intrinsic().is_some_and(is_hint) => Self { is_essential: true, ..none },
            Kind::Call(_) if inst.callee().is_some() => Self::of_call(inst, module),
            _ => Self::ALL,
        }
    }

    /// Whether a `call` always returns, and leaves no trace but its result and what its pointer arguments reach.
    /// Without `nosync` it may order the accesses of other threads, and inline assembly may do anything.
    pub fn only_writes_arguments(inst: &Inst, module: &Module) -> bool {
        let attribute = |name| module.call_attribute(inst, name);
        matches!(&inst.kind, Kind::Call(call) if call.bundles.is_empty())
            && attribute("memory").is_some_and(|memory| accessed(memory, "write") == Storage::ARGUMENTS)
            && inst.callee().is_some()
            && !inst.is_volatile_call()
            && ["nounwind", "willreturn", "nosync"].into_iter().all(|name| attribute(name).is_some())
            && ["convergent", "strictfp"].into_iter().all(|name| attribute(name).is_none())
    }

    /// What the attributes of a `call` or an `invoke` allow it. An operand bundle may add any effect.
    pub fn of_call(inst: &Inst, module: &Module) -> Self {
        let has = |name| module.call_attribute(inst, name).is_some();
        let (mut reads, mut writes) = match module.call_attribute(inst, "memory") {
            _ if inst.call().is_none_or(|call| !call.bundles.is_empty()) => return Self::ALL,
            Some(memory) => (accessed(memory, "read"), accessed(memory, "write")),
            None if has("readnone") => (Storage::empty(), Storage::empty()),
            None if has("readonly") => (Storage::all(), Storage::empty()),
            None => return Self::ALL,
        };
        if !(reads | writes).is_empty() && inst.is_volatile_call() {
            return Self::ALL;
        }
        // A lock in hidden memory is enough to let another thread's writes through.
        let may_synchronize = inst.intrinsic().is_none() || !has("nosync");
        if may_synchronize && !writes.is_empty() {
            writes = Storage::all();
        }
        // The call itself copies a `byval` argument, whatever the callee reads.
        if (0..inst.arguments().len()).any(|index| module.argument_attribute(inst, index, "byval").is_some())
        {
            reads |= Storage::ARGUMENTS;
        }
        let is_bound = has("convergent")
            || has("strictfp")
            || matches!(inst.ty.kind(), TypeKind::Token | TypeKind::Void);
        let is_essential = !writes.is_empty() || is_bound || !has("nounwind") || !has("willreturn");
        Self { reads, writes, is_essential }
    }
}

/// These intrinsics are declared to write only so that they are not deleted.
fn is_hint(intrinsic: &str) -> bool {
    intrinsic == "assume" || intrinsic.split('.').next() == Some("prefetch")
}

/// What the argument of a `memory` attribute lets a call `"read"` or `"write"`.
///
/// In `memory(read, argmem: readwrite)`, the entry without a location stands for all that no other names.
/// `errno` and unknown locations may lie anywhere, so they add to the default and never take from it.
fn accessed(memory: &str, access: &str) -> Storage {
    let (mut allowed, mut named, mut by_default) = (Storage::empty(), Storage::empty(), false);
    for entry in memory.split(',') {
        let Some((location, kinds)) = entry.split_once(':') else {
            by_default |= entry.contains(access);
            continue;
        };
        let storage = match location.trim() {
            "argmem" => {
                named |= Storage::ARGUMENTS;
                Storage::ARGUMENTS
            }
            "inaccessiblemem" | "target_mem0" | "target_mem1" => Storage::HIDDEN,
            _ => Storage::all(),
        };
        if kinds.contains(access) {
            allowed |= storage;
        }
    }
    if by_default { allowed | !named } else { allowed }
}

impl Inst {
    /// Whether it is a call that has to stand right before its `ret`.
    pub fn is_must_tail(&self) -> bool {
        self.call().and_then(|call| call.tail).is_some_and(|tail| tail.as_str() == "musttail")
    }

    /// Whether it calls an intrinsic with an argument that makes the access volatile. The declaration's attributes
    /// do not show that, since they serve the plain calls too.
    ///
    /// Most intrinsics take an `i1` for this, and those of AMDGPU the top bit of their last argument. Another
    /// argument of that kind is taken for one, which is safe.
    pub fn is_volatile_call(&self) -> bool {
        let Some(name) = self.intrinsic() else { return false };
        let mut constants = self.arguments().iter().filter_map(|argument| argument.as_constant());
        let last = self.arguments().last().and_then(|argument| argument.as_int());
        constants.any(|constant| constant == Constant::bool(true))
            || (name.starts_with("amdgcn.") && last.is_some_and(Bits::is_negative))
    }
}

impl Function {
    /// Whether the optimizer may touch it. An `optnone` function says no, and a coroutine has to be split first.
    ///
    /// Once a coroutine has suspended, another thread may finish it and free its frame. So the way out to its caller
    /// must not come to need any value from before, and a `noalias` argument or the address of an alloca means
    /// something else afterwards. Nearly every rewrite could break one of these.
    pub fn may_be_changed(&self) -> bool {
        // Not every coroutine has the attribute that says so.
        let suspends = |inst: &Inst| inst.intrinsic().is_some_and(|name| name.starts_with("coro.suspend"));
        !self.attributes.has("optnone")
            && !self.attributes.has("presplitcoroutine")
            && !self.code().any(|(_, inst)| suspends(&self[inst]))
    }

    /// Whether its convergent calls are tied to its cycles by tokens.
    pub fn has_convergence_tokens(&self) -> bool {
        let mut intrinsics = self.code().filter_map(|(_, inst)| self[inst].intrinsic());
        intrinsics.any(|name| name.starts_with("experimental.convergence."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_of_a_memory_attribute_covers_what_is_not_named() {
        let (none, all) = (Storage::empty(), Storage::all());
        for (memory, reads, writes) in [
            ("none", none, none),
            ("read", all, none),
            ("read, argmem: readwrite", all, Storage::ARGUMENTS),
            ("readwrite, argmem: none", !Storage::ARGUMENTS, !Storage::ARGUMENTS),
            ("argmem: read, inaccessiblemem: write", Storage::ARGUMENTS, Storage::HIDDEN),
            ("target_mem0: read, errnomem: write", Storage::HIDDEN, all),
        ] {
            assert_eq!((accessed(memory, "read"), accessed(memory, "write")), (reads, writes), "{memory}");
        }
    }
}
