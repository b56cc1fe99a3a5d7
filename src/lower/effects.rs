//! What an instruction may do besides giving a result.

use crate::ir::{Inst, Kind, Module, TypeKind, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Whether its result may depend on memory.
    pub reads: bool,
    /// Whether it may change what a load gives.
    pub writes: bool,
    /// Whether it has to stay even if its result is unused.
    pub is_essential: bool,
}

impl Effects {
    const ALL: Self = Self { reads: true, writes: true, is_essential: true };

    pub fn of(inst: &Inst, module: &Module) -> Self {
        let none = Self::default();
        let mentions_local =
            |(index, operand): (usize, &Value)| operand.as_inst().is_some() && inst.only_mentions(index);
        match &inst.kind {
            Kind::Pure(_) | Kind::Phi | Kind::Debug(_) => none,
            Kind::Alloca(alloca) => Self { is_essential: alloca.marker.is_some(), ..none },
            Kind::Load(access) if access.is_plain() => Self { reads: true, ..none },
            Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable => Self { is_essential: true, ..none },
            Kind::Call(_) if inst.operands.iter().enumerate().any(mentions_local) => Self::ALL,
            Kind::Call(_) if inst.as_pure().is_some() => none,
            Kind::Call(_) if inst.intrinsic() == Some("assume") => Self { is_essential: true, ..none },
            Kind::Call(call) if call.bundles.is_empty() && inst.callee().is_some() => {
                Self::of_call(inst, module)
            }
            _ => Self::ALL,
        }
    }

    fn of_call(inst: &Inst, module: &Module) -> Self {
        let has = |name| module.call_attribute(inst, name).is_some();
        let memory = match module.call_attribute(inst, "memory") {
            Some(memory) => memory,
            None if has("readnone") => "none",
            None if has("readonly") => "read",
            None => return Self::ALL,
        };
        let written = || memory.split(',').map(str::trim).filter(|location| location.contains("write"));
        // An intrinsic that writes only hidden state cannot synchronize with another thread.
        let is_hidden = |location: &str| {
            location.starts_with("inaccessiblemem") && inst.intrinsic().is_some() && has("nosync")
        };
        // The call itself copies a `byval` argument, whatever the callee reads.
        let is_copied = |index| module.argument_attribute(inst, index, "byval").is_some();
        let must_be_last =
            inst.call().and_then(|call| call.tail).is_some_and(|tail| tail.as_str() == "musttail");
        let is_bound = must_be_last
            || has("convergent")
            || has("strictfp")
            || matches!(inst.ty.kind(), TypeKind::Token | TypeKind::Void);
        Self {
            reads: memory.contains("read") || (0..inst.arguments().len()).any(is_copied),
            writes: !written().all(is_hidden),
            is_essential: written().next().is_some() || is_bound || !has("nounwind") || !has("willreturn"),
        }
    }
}
