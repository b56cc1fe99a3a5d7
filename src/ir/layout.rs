//! The data layout of a module.

use std::collections::BTreeMap;

use super::sizes::StructLayouts;
use super::{Type, TypeKind};

#[derive(Clone, Debug, PartialEq)]
pub struct DataLayout {
    big_endian: bool,
    pub native_widths: Vec<u32>,
    /// False for a target whose layout only LLVM knows. No type has a size then.
    pub is_known: bool,
    non_integral_spaces: Vec<u32>,
    pointers: BTreeMap<u32, PointerLayout>,
    int_alignments: BTreeMap<u32, Alignment>,
    float_alignments: BTreeMap<u32, Alignment>,
    vector_alignments: BTreeMap<u32, Alignment>,
    pub(super) aggregate_alignment: Alignment,
    pub(super) structs: StructLayouts,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Alignment {
    pub abi: u64,
    /// What an alloca or a global gets if it states none. It is never less than the ABI's.
    pub preferred: u64,
}

impl Alignment {
    fn new(abi: u64, preferred: u64) -> Self {
        Self { abi, preferred: preferred.max(abi) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct PointerLayout {
    width: u32,
    align: Alignment,
    index_width: u32,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            is_known: true,
            big_endian: false,
            native_widths: Vec::new(),
            non_integral_spaces: Vec::new(),
            pointers: [(0, PointerLayout { width: 64, align: Alignment::new(8, 8), index_width: 64 })].into(),
            int_alignments: [(1, 1, 1), (8, 1, 1), (16, 2, 2), (32, 4, 4), (64, 4, 8)]
                .map(|(width, abi, preferred)| (width, Alignment::new(abi, preferred)))
                .into(),
            float_alignments: BTreeMap::new(),
            vector_alignments: BTreeMap::new(),
            aggregate_alignment: Alignment::new(1, 8),
            structs: StructLayouts::default(),
        }
    }
}

impl DataLayout {
    pub fn unknown() -> Self {
        Self { is_known: false, ..Self::default() }
    }

    pub fn is_known(&self) -> bool {
        self.is_known
    }

    /// None where the layout is not known.
    pub fn is_big_endian(&self) -> Option<bool> {
        self.is_known.then_some(self.big_endian)
    }

    /// Whether a pointer of this space always has the same address. In a non-integral space it may change.
    pub fn has_stable_addresses(&self, space: u32) -> bool {
        (self.is_known || space == 0) && !self.non_integral_spaces.contains(&space)
    }

    /// Reads a layout string. The error is the specification that is malformed.
    pub fn parse(text: &str) -> Result<Self, &str> {
        let mut layout = Self::default();
        for specification in text.split('-').filter(|specification| !specification.is_empty()) {
            layout.apply(specification).ok_or(specification)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, specification: &str) -> Option<()> {
        let (letters, rest) = specification
            .split_at(specification.find(|c: char| !c.is_alphabetic()).unwrap_or(specification.len()));
        // A pointer's address space may be followed by a name in parentheses.
        let number = |field: &str| match field.split('(').next() {
            Some("") | None => Some(0),
            Some(digits) => digits.parse::<u32>().ok(),
        };
        let numbers = || rest.split(':').map(number).collect::<Option<Vec<_>>>();
        let bytes = |bits: &u32| u64::from(bits / 8).max(1);
        let alignment =
            |fields: &[u32]| Some(Alignment::new(bytes(fields.first()?), fields.get(1).map_or(1, bytes)));
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "n" => self.native_widths = numbers()?,
            "ni" => self.non_integral_spaces.extend(&numbers()?[1..]),
            "a" => self.aggregate_alignment = alignment(&numbers()?[1..])?,
            "i" | "f" | "v" => {
                let numbers = numbers()?;
                let table = match letters {
                    "i" => &mut self.int_alignments,
                    "f" => &mut self.float_alignments,
                    _ => &mut self.vector_alignments,
                };
                table.insert(numbers[0], alignment(&numbers[1..])?);
            }
            _ if letters.starts_with('p') => {
                let numbers = numbers()?;
                let width = *numbers.get(1).filter(|&&width| width > 0)?;
                let index_width = numbers.get(4).copied().filter(|&width| width > 0).unwrap_or(width);
                self.pointers.insert(
                    numbers[0],
                    PointerLayout { width, align: alignment(&numbers[2..])?, index_width },
                );
                if letters != "p" {
                    self.non_integral_spaces.push(numbers[0]);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Whether `pointer` is nothing but an address, of the width of `int`.
    pub fn is_integral(&self, pointer: Type, int: Type) -> bool {
        let width = pointer.address_space().and_then(|space| self.address_width(space));
        width.is_some() && width == int.int_width()
    }

    /// The bits of a pointer that is nothing but an address.
    pub fn address_width(&self, space: u32) -> Option<u32> {
        (self.is_known && !self.non_integral_spaces.contains(&space)).then(|| self.pointer_width(space))
    }

    /// In bits.
    fn pointer_width(&self, space: u32) -> u32 {
        self.pointer(space).width
    }

    /// The bits of a pointer that address arithmetic works on.
    pub fn index_width(&self, space: u32) -> u32 {
        self.pointer(space).index_width
    }

    /// How many bytes of an integer of `size` bytes are less significant than the one at `index` in memory.
    pub fn significance(&self, index: u64, size: u64) -> u64 {
        if self.big_endian { size - 1 - index } else { index }
    }

    /// Whether a sum of two such offsets cannot wrap around the address space.
    pub fn is_small_offset(&self, offset: i64, space: u32) -> bool {
        offset.unsigned_abs() >> self.index_width(space).saturating_sub(3).min(u64::BITS - 3) == 0
    }

    fn pointer(&self, space: u32) -> PointerLayout {
        *self.pointers.get(&space).unwrap_or_else(|| &self.pointers[&0])
    }

    /// The bits of a scalar or of a vector of fixed length.
    pub(super) fn width_of(&self, ty: Type) -> Option<u64> {
        match ty.kind() {
            _ if !self.is_known => None,
            TypeKind::Int(width) => Some((*width).into()),
            TypeKind::Float(kind) => Some(kind.width().into()),
            TypeKind::Pointer { space, .. } => Some(self.pointer_width(*space).into()),
            TypeKind::Vector { element, lanes } if !lanes.scalable => {
                self.width_of(*element)?.checked_mul(lanes.count.into())
            }
            _ => None,
        }
    }

    pub(super) fn scalar_alignment(&self, ty: Type, size: u64) -> Option<Alignment> {
        let width = u32::try_from(self.width_of(ty)?).ok()?;
        let listed = match ty.kind() {
            TypeKind::Int(_) => {
                let next = self.int_alignments.range(width..).next();
                next.or(self.int_alignments.last_key_value()).map(|(_, align)| *align)
            }
            TypeKind::Pointer { space, .. } => Some(self.pointer(*space).align),
            TypeKind::Float(_) => self.float_alignments.get(&width).copied(),
            _ => self.vector_alignments.get(&width).copied(),
        };
        listed.or(size.checked_next_power_of_two().map(|natural| Alignment::new(natural, natural)))
    }
}
