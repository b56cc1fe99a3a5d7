//! How much of a program an object file makes up.

use object::{Object as _, ObjectSection as _, Section, SectionFlags, SectionKind, elf};

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub code: u64,
    /// With constants, initial values and unwind tables: all that a device has to store.
    pub total: u64,
}

impl Size {
    /// Of an object or a linked program. None for an unknown format.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut size = Self::default();
        for section in object::File::parse(bytes).ok()?.sections().filter(is_stored) {
            size.total += section.size();
            if section.kind() == SectionKind::Text {
                size.code += section.size();
            }
        }
        Some(size)
    }

    pub fn exceeds(self, other: Self) -> bool {
        self.code > other.code || self.total > other.total
    }
}

fn is_stored(section: &Section<'_, '_>) -> bool {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text, Tls};
    match section.flags() {
        SectionFlags::Elf { sh_type, sh_flags } => {
            sh_flags.contains(elf::SHF_ALLOC) && sh_type != elf::SHT_NOBITS
        }
        _ => {
            matches!(section.kind(), Text | Data | ReadOnlyData | ReadOnlyDataWithRel | ReadOnlyString | Tls)
        }
    }
}
