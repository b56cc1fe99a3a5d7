//! Address-space inference: accessing memory through the space that a flat pointer is known to point into.

mod accesses;
mod constants;
mod guarantees;
mod infer;
mod rewrite;

use crate::cost::AddressSpaces;
use crate::cost::Environment;
use crate::ir::{Flags, Function, Module, Type};
use guarantees::Guarantees;
use infer::Inference;

/// Whether the function may yet be inlined. The inliner gives a callee that only reads a `byval` argument the
/// caller's own pointer, which may be in any space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    MayFollow,
    IsOver,
}

/// Returns whether the function changed.
pub fn infer_address_spaces(function: &mut Function, env: Environment<'_>, inlining: Inlining) -> bool {
    let spaces = &env.target.description.address_spaces;
    let Some(flat) = spaces.flat.filter(|_| !has_convention(function, &spaces.skipped_conventions)) else {
        return false;
    };
    // What may move to another space depends on the widths of the pointers.
    if !env.module.layout.is_known() {
        return false;
    }
    let null_is_valid = function.null_is_valid(flat);
    let target = Target { module: env.module, spaces, flat, null_is_valid, inlining };
    let inference = Inference::new(function, target, Guarantees::find(function, target));
    rewrite::rewrite(function, target, &inference)
}

fn has_convention(function: &Function, conventions: &[String]) -> bool {
    function.convention.is_some_and(|own| conventions.iter().any(|other| other == own.as_str()))
}

/// The address spaces, as one function sees them.
#[derive(Clone, Copy)]
struct Target<'a> {
    module: &'a Module,
    spaces: &'a AddressSpaces,
    flat: u32,
    null_is_valid: bool,
    inlining: Inlining,
}

impl Target<'_> {
    /// Whether it is a flat pointer, or a vector of them.
    fn is_flat(self, ty: Type) -> bool {
        ty.address_space() == Some(self.flat)
    }

    /// Whether a pointer that goes through an integer and comes back flat is merely cast.
    fn is_plain_round_trip(self, pointer: Type, integer: Type) -> bool {
        let keeps_all_bits = |space| {
            self.module.layout.is_integral(pointer.in_space(space), integer)
                && self.spaces.has_flat_bits(space)
        };
        pointer.address_space().is_some_and(keeps_all_bits) && keeps_all_bits(self.flat)
    }

    /// What a GEP makes of a pointer. Outside its object, a narrow pointer wraps where the flat one does not.
    fn through_gep(self, flags: Flags, base: Inferred) -> Inferred {
        let width = |space| self.module.layout.index_width(space);
        let is_narrow = base.specific().is_some_and(|space| width(space) != width(self.flat));
        if is_narrow && !flags.contains(Flags::INBOUNDS) { base.for_access() } else { base }
    }

    /// Those flags of a flat GEP that hold in `space` too. Only an offset within one object surely fits there.
    fn gep_flags(self, flags: Flags, space: u32) -> Flags {
        if flags.contains(Flags::INBOUNDS) || self.spaces.has_flat_bits(space) {
            flags
        } else {
            Flags::empty()
        }
    }
}

/// Where a flat pointer points.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Space {
    /// Nothing that flows into it is known to point anywhere yet.
    #[default]
    Uninitialized,
    Specific(u32),
    Flat,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Inferred {
    space: Space,
    /// Whether its counterpart in the specific space is known only to reach the same memory. It may then not
    /// be compared, or cast back, in the pointer's stead: `null`, for one, need not survive a cast.
    only_for_access: bool,
}

impl Inferred {
    const FLAT: Self = Self { space: Space::Flat, only_for_access: false };

    fn exactly(space: u32) -> Self {
        Self { space: Space::Specific(space), only_for_access: false }
    }

    fn for_access(self) -> Self {
        Self { only_for_access: true, ..self }
    }

    fn join(self, other: Self) -> Self {
        let space = match (self.space, other.space) {
            (Space::Uninitialized, space) | (space, Space::Uninitialized) => space,
            (first, second) if first == second => first,
            _ => Space::Flat,
        };
        Self { space, only_for_access: self.only_for_access || other.only_for_access }
    }

    fn specific(self) -> Option<u32> {
        match self.space {
            Space::Specific(space) => Some(space),
            _ => None,
        }
    }

    /// The space of a counterpart that can stand in for the pointer everywhere.
    fn exact(self) -> Option<u32> {
        self.specific().filter(|_| !self.only_for_access)
    }
}
