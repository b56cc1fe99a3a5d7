//! Constant addresses, and what the initializers of constant globals hold there.

use super::{Bits, CastOp, Constant, ConstantKind, GlobalKind, Linkage, Module, Op, Symbol, Type, TypeKind};

impl Module {
    /// The global that a constant address is derived from, and its distance from the start of that.
    pub fn global_and_offset(&self, mut address: Constant) -> Option<(Symbol, i64)> {
        let mut offset = 0i64;
        while let ConstantKind::Expression { op, operands, .. } = address.kind() {
            match op {
                Op::Cast(CastOp::BitCast) => {}
                Op::Gep(source) => {
                    let step = self.gep_offset(*source, operands[1..].iter().map(|index| index.as_int()))?;
                    offset = offset.checked_add(step.constant).filter(|_| step.scaled.is_empty())?;
                }
                _ => return None,
            }
            address = operands[0];
        }
        let ConstantKind::Global(name) = address.kind() else { return None };
        Some((*name, offset))
    }

    /// What a load of `ty` from `address` gives in every run of the program.
    pub fn load_constant(&self, address: Constant, ty: Type) -> Option<Constant> {
        let (name, offset) = self.global_and_offset(address)?;
        let global = self.globals.get(&name).filter(|global| global.linkage != Linkage::Replaceable)?;
        let GlobalKind::Variable { is_constant: true, initializer: Some(whole), .. } = global.kind else {
            return None;
        };
        let (offset, size) = (u64::try_from(offset).ok()?, self.store_size_of(ty)?);
        if offset.checked_add(size)? > self.store_size_of(whole.ty())? {
            return None;
        }
        let mut parts = std::iter::successors(Some((whole, offset)), |&(part, at)| self.part_at(part, at));
        if let Some((part, _)) = parts.find(|&(part, at)| at == 0 && part.ty() == ty) {
            return Some(part);
        }
        let is_zero = *whole.kind() == ConstantKind::Zero;
        match ty.kind() {
            TypeKind::Int(width) if width % 8 == 0 && *width <= Bits::MAX_WIDTH => {
                let value = (0..size).try_fold(0, |value, index| {
                    let byte = u128::from(self.byte_at(whole, offset + index)?);
                    Some(value | byte << (8 * self.significance(index, size)))
                })?;
                Some(Constant::scalar(Bits::new(*width, value)))
            }
            TypeKind::Pointer { space: 0, .. } | TypeKind::Vector { .. } if is_zero => {
                Some(Constant::zero(ty))
            }
            _ => None,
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
                let is_padded = element.int_width().is_none_or(|width| u64::from(width) != 8 * size);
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
        let value =
            scalar.as_int().filter(|value| value.width() % 8 == 0 && scalar.ty().lanes().is_none())?;
        Some((value.unsigned() >> (8 * self.significance(offset, u64::from(value.width() / 8)))) as u8)
    }

    /// How many bytes of an integer of `size` bytes are less significant than the one at `index`.
    fn significance(&self, index: u64, size: u64) -> u64 {
        if self.layout.big_endian { size - 1 - index } else { index }
    }
}
