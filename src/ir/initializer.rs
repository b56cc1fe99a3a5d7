//! What the initializers of constant globals hold at an address.

use super::{Bits, Constant, ConstantKind, GlobalKind, Inst, Linkage, Module, Symbol, Type, TypeKind};

/// Longer vectors are not put together from bytes.
const MAX_LANES: u32 = 64;

impl Module {
    /// The initializer of the global `name`, if the global holds that in every run of the program.
    pub fn constant_contents(&self, name: Symbol) -> Option<Constant> {
        let global = self.globals.get(&name).filter(|global| global.linkage != Linkage::Replaceable)?;
        let GlobalKind::Variable { is_constant: true, initializer, .. } = global.kind else { return None };
        initializer
    }

    /// What a load of `ty` from `address` gives in every run of the program.
    pub fn load_constant(&self, address: Constant, ty: Type) -> Option<Constant> {
        let (name, offset) = self.global_and_offset(address)?;
        let whole = self.constant_contents(name)?;
        let space = address.ty().address_space()?;
        // A load that starts past the end is undefined behaviour, unless its offset wraps around.
        let offset = u64::try_from(offset).ok().filter(|_| self.layout.is_small_offset(offset, space))?;
        if offset >= self.size_of(whole.ty())? && self.store_size_of(ty)? > 0 {
            return Some(Constant::poison(ty));
        }
        self.read_constant(whole, offset, ty)
    }

    /// The value of type `ty` that lies at `offset` in what a store, a fill or a copy has written, if its value,
    /// its byte or its source is `operand`.
    pub fn read_written(&self, write: &Inst, operand: Constant, offset: u64, ty: Type) -> Option<Constant> {
        match write.memory_transfer().map(|transfer| transfer.source) {
            None => self.read_constant(operand, offset, ty),
            Some(None) => Constant::repeating(operand.as_int()?, ty),
            Some(Some(_)) => {
                let (name, start) = self.global_and_offset(operand)?;
                let offset = u64::try_from(start).ok()?.checked_add(offset)?;
                self.read_constant(self.constant_contents(name)?, offset, ty)
            }
        }
    }

    /// The value of type `ty` that lies at `offset` in `whole`, if all of it does.
    pub fn read_constant(&self, whole: Constant, offset: u64, ty: Type) -> Option<Constant> {
        let size = self.store_size_of(ty)?;
        if offset.checked_add(size)? > self.store_size_of(whole.ty())? {
            return None;
        }
        let mut parts = std::iter::successors(Some((whole, offset)), |&(part, at)| self.part_at(part, at));
        if let Some((part, _)) = parts.find(|&(part, at)| at == 0 && part.ty() == ty) {
            return Some(part);
        }
        let bits = || {
            let value = (0..size).try_fold(0, |value, index| {
                let byte = u128::from(self.byte_at(whole, offset + index)?);
                Some(value | byte << (8 * self.layout.significance(index, size)))
            });
            Some(Bits::new(8 * size as u32, value?))
        };
        match ty.kind() {
            _ if whole.is_poison() => Some(Constant::poison(ty)),
            TypeKind::Pointer { space: 0, .. } | TypeKind::Vector { .. }
                if *whole.kind() == ConstantKind::Zero =>
            {
                Some(Constant::zero(ty))
            }
            TypeKind::Pointer { space: 0, .. } if size <= 16 => bits()?.is_zero().then(|| Constant::zero(ty)),
            _ if !ty.has_whole_bytes() => None,
            TypeKind::Vector { element, lanes } if lanes.count <= MAX_LANES => {
                let step = size / u64::from(lanes.count);
                let lane = |index| self.read_constant(whole, offset + u64::from(index) * step, *element);
                Some(Constant::new(
                    ty,
                    ConstantKind::Aggregate((0..lanes.count).map(lane).collect::<Option<_>>()?),
                ))
            }
            TypeKind::Vector { .. } => None,
            _ => Some(Constant::from_bits(ty, bits()?)),
        }
    }

    /// The field or element of `whole` in which the byte at `offset` lies, and the offset within that.
    fn part_at(&self, whole: Constant, offset: u64) -> Option<(Constant, u64)> {
        let ty = whole.ty();
        let (index, start) = match self.resolve(ty).kind() {
            TypeKind::Struct { .. } => {
                let starts = self.field_offsets(ty)?;
                let index = starts.partition_point(|&start| start <= offset).checked_sub(1)?;
                (index, starts[index])
            }
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                let size = self.size_of(*element)?;
                // The lanes of a vector are packed, and the elements of an array padded.
                let is_padded = self.layout.width_of(*element) != Some(8 * size);
                let index = offset.checked_div(size).filter(|_| ty.lanes().is_none() || !is_padded)?;
                (usize::try_from(index).ok()?, index * size)
            }
            _ => return None,
        };
        let part = whole.element(index, self.element_type(ty, index)?)?;
        (offset - start < self.store_size_of(part.ty())?).then_some((part, offset - start))
    }

    fn byte_at(&self, whole: Constant, offset: u64) -> Option<u8> {
        let (scalar, offset) =
            std::iter::successors(Some((whole, offset)), |&(part, at)| self.part_at(part, at)).last()?;
        if *scalar.kind() == ConstantKind::Zero && scalar.ty().address_space() == Some(0) {
            return Some(0);
        }
        let value =
            scalar.as_bits().filter(|value| value.width() % 8 == 0 && scalar.ty().lanes().is_none())?;
        Some((value.unsigned() >> (8 * self.layout.significance(offset, u64::from(value.width() / 8)))) as u8)
    }
}

impl Constant {
    /// The value of type `ty` that has `byte` in each of its bytes.
    pub fn repeating(byte: Bits, ty: Type) -> Option<Self> {
        if byte.is_zero() && ty.address_space() == Some(0) {
            return Some(Self::zero(ty));
        }
        let width = ty.lane_width().filter(|_| ty.has_whole_bytes())?;
        Some(Self::from_bits(ty, Bits::new(width, u128::from_le_bytes([byte.unsigned() as u8; 16]))))
    }
}

impl Type {
    /// Whether it is an integer, a float or a fixed vector of them, and each lane fills the bytes that it is stored in.
    pub fn has_whole_bytes(self) -> bool {
        self.lane_width().is_some_and(|width| width % 8 == 0)
            && self.lanes().is_none_or(|lanes| !lanes.scalable)
    }
}
