//! What an instruction may do besides giving a result.

use super::conduct::{Conduct, Marks};
use super::{Bits, Constant, Function, Inst, Kind, Module, Storage, TypeKind, Value};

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
            Kind::Call(_) if inst.callee().is_none() || inst.is_must_tail() => Self::ALL,
            Kind::Call(_) => match inst.intrinsic() {
                None => Self::of_call(inst, module),
                Some(_) if inst.operands.iter().enumerate().any(mentions_local) => Self::ALL,
                Some(name) if is_hint(name) => Self { is_essential: true, ..none },
                Some(_)
                    if inst.as_pure().is_some()
                        && !module.conduct_of(inst).marks.contains(Marks::STRICTFP) =>
                {
                    none
                }
                Some(_) => Self::of_call(inst, module),
            },
            _ => Self::ALL,
        }
    }

    /// Whether a `call` always returns, and leaves no trace but its result and what its pointer arguments reach.
    /// Without `nosync` it may order the accesses of other threads, and inline assembly may do anything.
    pub fn only_writes_arguments(inst: &Inst, module: &Module) -> bool {
        let Conduct { writes, marks, .. } = module.conduct_of(inst);
        matches!(&inst.kind, Kind::Call(call) if call.bundles.is_empty())
            && inst.callee().is_some()
            && writes == Storage::ARGUMENTS
            && marks.contains(Marks::RETURNS | Marks::NOSYNC)
            && !marks.intersects(Marks::BOUND)
            && !inst.is_volatile_call()
    }

    /// What the attributes of a `call` or an `invoke` allow it. An operand bundle may add any effect, and so
    /// may all that runs before a call returns for the second time.
    pub fn of_call(inst: &Inst, module: &Module) -> Self {
        let Conduct { mut reads, mut writes, marks } = module.conduct_of(inst);
        if (reads & writes).is_all()
            || marks.contains(Marks::RETURNS_TWICE)
            || inst.call().is_none_or(|call| !call.bundles.is_empty())
            || (!(reads | writes).is_empty() && inst.is_volatile_call())
        {
            return Self::ALL;
        }
        // A lock in hidden memory is enough to let another thread's writes through.
        if !writes.is_empty() && (!marks.contains(Marks::NOSYNC) || inst.intrinsic().is_none()) {
            writes = Storage::all();
        }
        // The call itself copies a `byval` argument, whatever the callee reads.
        if marks.contains(Marks::BYVAL) {
            reads |= Storage::ARGUMENTS;
        }
        let is_bound =
            marks.intersects(Marks::BOUND) || matches!(inst.ty.kind(), TypeKind::Token | TypeKind::Void);
        Self {
            reads,
            writes,
            is_essential: !writes.is_empty() || is_bound || !marks.contains(Marks::RETURNS),
        }
    }
}

/// These intrinsics are declared to write only so that they are not deleted.
fn is_hint(intrinsic: &str) -> bool {
    intrinsic == "assume" || intrinsic.split('.').next() == Some("prefetch")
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
