//! The data layout: sizes, alignments and offsets, all in bytes.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Bits, Module, Type, TypeKind};

/// Types nested deeper than this, which only a struct that contains itself is, have no size.
const MAX_DEPTH: u32 = 256;

#[derive(Clone, Debug)]
pub struct DataLayout {
    pub big_endian: bool,
    pub native_widths: Vec<u32>,
    /// False for a target whose layout only LLVM knows. No type has a size then.
    is_known: bool,
    non_integral_spaces: Vec<u32>,
    pointers: BTreeMap<u32, PointerLayout>,
    int_alignments: BTreeMap<u32, u64>,
    float_alignments: BTreeMap<u32, u64>,
    vector_alignments: BTreeMap<u32, u64>,
    aggregate_alignment: u64,
}

#[derive(Clone, Copy, Debug)]
struct PointerLayout {
    width: u32,
    align: u64,
    index_width: u32,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            is_known: true,
            big_endian: false,
            native_widths: Vec::new(),
            non_integral_spaces: Vec::new(),
            pointers: [(0, PointerLayout { width: 64, align: 8, index_width: 64 })].into(),
            int_alignments: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            float_alignments: BTreeMap::new(),
            vector_alignments: BTreeMap::new(),
            aggregate_alignment: 1,
        }
    }
}

impl DataLayout {
    pub fn unknown() -> Self {
        Self { is_known: false, ..Self::default() }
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
        match letters {
            "e" | "E" => self.big_endian = letters == "E",
            "n" => self.native_widths = numbers()?,
            "ni" => self.non_integral_spaces.extend(&numbers()?[1..]),
            "a" => self.aggregate_alignment = bytes(numbers()?.get(1)?),
            "i" | "f" | "v" => {
                let numbers = numbers()?;
                let table = match letters {
                    "i" => &mut self.int_alignments,
                    "f" => &mut self.float_alignments,
                    _ => &mut self.vector_alignments,
                };
                table.insert(numbers[0], bytes(numbers.get(1)?));
            }
            _ if letters.starts_with('p') => {
                let numbers = numbers()?;
                let width = *numbers.get(1).filter(|&&width| width > 0)?;
                let index_width = numbers.get(4).copied().filter(|&width| width > 0).unwrap_or(width);
                self.pointers
                    .insert(numbers[0], PointerLayout { width, align: bytes(numbers.get(2)?), index_width });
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
        pointer.address_space().is_some_and(|space| {
            self.is_known
                && !self.non_integral_spaces.contains(&space)
                && int.int_width() == Some(self.pointer_width(space))
        })
    }

    /// In bits.
    fn pointer_width(&self, space: u32) -> u32 {
        self.pointer(space).width
    }

    /// The bits of a pointer that address arithmetic works on.
    pub fn index_width(&self, space: u32) -> u32 {
        self.pointer(space).index_width
    }

    /// Whether a sum of two such offsets cannot wrap around the address space.
    pub fn is_small_offset(&self, offset: i64, space: u32) -> bool {
        offset.unsigned_abs() >> self.index_width(space).saturating_sub(3).min(u64::BITS - 3) == 0
    }

    fn pointer(&self, space: u32) -> PointerLayout {
        *self.pointers.get(&space).unwrap_or(&self.pointers[&0])
    }

    /// The bits of a scalar or of a vector of fixed length.
    fn width_of(&self, ty: Type) -> Option<u64> {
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

    fn scalar_alignment(&self, ty: Type, size: u64) -> Option<u64> {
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
        listed.or(size.checked_next_power_of_two())
    }
}

/// What the indices of a GEP add to its pointer.
#[derive(Default)]
pub struct GepOffset {
    pub constant: i64,
    /// The position of each index that is no constant, and the size that it is multiplied by.
    pub scaled: SmallVec<[(usize, u64); 2]>,
}

/// None of these has an answer for a scalable or opaque type.
impl Module {
    /// The distance between two elements of an array of `ty`.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        Some(self.size_and_alignment(ty, 0)?.0)
    }

    /// The alignment that the ABI demands.
    pub fn alignment_of(&self, ty: Type) -> Option<u64> {
        Some(self.size_and_alignment(ty, 0)?.1)
    }

    /// The bytes that a load or store of `ty` may touch.
    pub fn store_size_of(&self, ty: Type) -> Option<u64> {
        self.layout.width_of(ty).map(|width| width.div_ceil(8)).or_else(|| self.size_of(ty))
    }

    pub fn field_offset(&self, structure: Type, index: usize) -> Option<u64> {
        let TypeKind::Struct { fields, packed } = self.resolve(structure).kind() else { return None };
        let (end, _) = self.lay_out(fields.get(..index)?, *packed, 0)?;
        end.checked_next_multiple_of(if *packed { 1 } else { self.alignment_of(*fields.get(index)?)? })
    }

    /// Takes the value of each index that is a constant. There is no answer if the offset overflows.
    pub fn gep_offset(
        &self,
        source: Type,
        indices: impl IntoIterator<Item = Option<Bits>>,
    ) -> Option<GepOffset> {
        let (mut offset, mut ty) = (GepOffset::default(), source);
        for (position, index) in indices.into_iter().enumerate() {
            let step = match self.resolve(ty).kind() {
                TypeKind::Struct { .. } if position > 0 => {
                    let field = usize::try_from(index?.unsigned()).ok()?;
                    let step = self.field_offset(ty, field)?;
                    ty = self.element_type(ty, field)?;
                    i64::try_from(step).ok()?
                }
                // The lanes of a vector need not lie as the elements of an array do.
                TypeKind::Vector { .. } if position > 0 => return None,
                _ => {
                    ty = if position > 0 { self.element_type(ty, 0)? } else { ty };
                    let size = self.size_of(ty)?;
                    offset.scaled.extend(index.is_none().then_some((position, size)));
                    i64::try_from(index.map_or(0, Bits::signed).checked_mul(size.into())?).ok()?
                }
            };
            offset.constant = offset.constant.checked_add(step)?;
        }
        Some(offset)
    }

    fn size_and_alignment(&self, ty: Type, depth: u32) -> Option<(u64, u64)> {
        let depth = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        match self.resolve(ty).kind() {
            TypeKind::Array { element, length } => {
                let (size, align) = self.size_and_alignment(*element, depth)?;
                Some((size.checked_mul(*length)?, align))
            }
            TypeKind::Struct { fields, packed } => {
                let (end, align) = self.lay_out(fields, *packed, depth)?;
                let align = if *packed { 1 } else { align.max(self.layout.aggregate_alignment) };
                Some((end.checked_next_multiple_of(align)?, align))
            }
            _ => {
                let size = self.layout.width_of(ty)?.div_ceil(8);
                let align = self.layout.scalar_alignment(ty, size)?;
                Some((size.checked_next_multiple_of(align)?, align))
            }
        }
    }

    /// Where the last of `fields` ends, and their largest alignment.
    fn lay_out(&self, fields: &[Type], packed: bool, depth: u32) -> Option<(u64, u64)> {
        fields.iter().try_fold((0u64, 1), |(end, largest), &field| {
            let (size, align) = self.size_and_alignment(field, depth)?;
            let align = if packed { 1 } else { align };
            Some((end.checked_next_multiple_of(align)?.checked_add(size)?, align.max(largest)))
        })
    }
}
