//! What the attributes of a call promise of its effects. Each list of attributes is read for this once.

use super::{Attribute, GlobalKind, Inst, Module};

bitflags::bitflags! {
    /// The parts of the machine's state that an instruction may read or write.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Storage: u8 {
        /// The objects that its pointer arguments point into.
        const ARGUMENTS = 1;
        /// Any other memory that a load could read.
        const OTHER = 1 << 1;
        /// State that no pointer reaches, such as the rounding mode: `inaccessiblemem` and `target_mem`.
        const HIDDEN = 1 << 2;
        const ADDRESSABLE = Self::ARGUMENTS.bits() | Self::OTHER.bits();
    }

    /// The attributes without an argument that bear on effects, and `byval`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Marks: u8 {
        const NOUNWIND = 1;
        const WILLRETURN = 1 << 1;
        const NOSYNC = 1 << 2;
        const CONVERGENT = 1 << 3;
        const STRICTFP = 1 << 4;
        const BYVAL = 1 << 5;
        const RETURNS_TWICE = 1 << 6;
        const RETURNS = Self::NOUNWIND.bits() | Self::WILLRETURN.bits();
        /// It is tied to the threads that run with it, or to the floating-point environment.
        const BOUND = Self::CONVERGENT.bits() | Self::STRICTFP.bits();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conduct {
    pub reads: Storage,
    pub writes: Storage,
    pub marks: Marks,
}

impl Conduct {
    pub const UNKNOWN: Self = Self { reads: Storage::all(), writes: Storage::all(), marks: Marks::empty() };

    pub fn of(attribute: &Attribute) -> Self {
        let marked = |marks| Self { marks, ..Self::UNKNOWN };
        let accessing = |reads, writes| Self { reads, writes, ..Self::UNKNOWN };
        match attribute.name {
            "memory" => {
                accessing(accessed(attribute.argument, "read"), accessed(attribute.argument, "write"))
            }
            "readnone" => accessing(Storage::empty(), Storage::empty()),
            "readonly" => accessing(Storage::all(), Storage::empty()),
            "nounwind" => marked(Marks::NOUNWIND),
            "willreturn" => marked(Marks::WILLRETURN),
            "nosync" => marked(Marks::NOSYNC),
            "convergent" => marked(Marks::CONVERGENT),
            "strictfp" => marked(Marks::STRICTFP),
            "returns_twice" => marked(Marks::RETURNS_TWICE),
            "byval" => marked(Marks::BYVAL),
            _ => Self::UNKNOWN,
        }
    }

    /// What both say together.
    pub fn and(self, other: Self) -> Self {
        Self {
            reads: self.reads & other.reads,
            writes: self.writes & other.writes,
            marks: self.marks | other.marks,
        }
    }
}

impl Module {
    /// What a call, its attribute groups and its callee say. It has [`Marks::BYVAL`] if any argument has.
    pub fn conduct_of(&self, inst: &Inst) -> Conduct {
        let Some(call) = inst.call() else { return Conduct::UNKNOWN };
        let mut conduct = call.attributes.conduct();
        for group in call.attributes.iter().filter_map(|attribute| self.attribute_groups.get(attribute.name))
        {
            conduct = conduct.and(group.conduct());
        }
        let mut declared = &[][..];
        if let Some(GlobalKind::Function { attributes, parameter_attributes, .. }) = self.callee_of(inst) {
            conduct = conduct.and(attributes.conduct());
            declared = parameter_attributes;
        }
        for attributes in call.arguments.iter().map(|argument| &argument.attributes).chain(declared) {
            conduct.marks |= attributes.conduct().marks & Marks::BYVAL;
        }
        conduct
    }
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
