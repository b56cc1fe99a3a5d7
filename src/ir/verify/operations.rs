//! The types that pure operations take and give.

use crate::ir::{CastOp, IntOp, Module, Op, Type, TypeKind, Value};

impl Module {
    /// The type of `op` on `operands`, each with its type, or why it has none. A cast needs its `target`.
    pub fn result_type(
        &self,
        op: Op,
        operands: &[(Value, Type)],
        target: Option<Type>,
    ) -> Result<Type, String> {
        let result = match (op, operands) {
            (Op::Gep(element), [(_, base), indices @ ..]) => self.address_type(element, *base, indices),
            (_, &[(_, source)]) if op.is_cast() => {
                let target = target.filter(|&target| op.can_cast(source, target)).ok_or_else(|| {
                    format!("`{}` cannot turn `{source}` into `{}`", op.name(), target.unwrap_or(source))
                });
                return target;
            }
            (Op::ExtractValue(indices), &[(_, aggregate)]) => self.field_type(aggregate, &indices),
            (Op::InsertValue(indices), &[(_, aggregate), (_, field)]) => {
                (self.field_type(aggregate, &indices) == Some(field)).then_some(aggregate)
            }
            (Op::ShuffleVector, &[(_, vector), _, (mask, mask_type)])
                if mask.as_constant().is_none() || is_scalable(vector) != is_scalable(mask_type) =>
            {
                None
            }
            _ if op.is_instruction() => op.signature().apply(operands.iter().map(|&(_, ty)| ty), None),
            _ => None,
        };
        result.ok_or_else(|| {
            let types: Vec<_> = operands.iter().map(|(_, ty)| format!("`{ty}`")).collect();
            let what = match op {
                Op::Gep(element) => format!(" with these indices into `{element}`"),
                Op::ExtractValue(_) | Op::InsertValue(_) => " with these indices".to_owned(),
                _ => String::new(),
            };
            format!("`{}` is not defined on {}{what}", op.name(), types.join(", "))
        })
    }

    fn address_type(&self, element: Type, base: Type, indices: &[(Value, Type)]) -> Option<Type> {
        let space = base.address_space()?;
        let (mut lanes, mut reached) = (base.lanes(), element);
        for (position, &(index, ty)) in indices.iter().enumerate() {
            ty.int_width()?;
            if ty.lanes().is_some_and(|own| *lanes.get_or_insert(own) != own) {
                return None;
            }
            if position > 0 {
                let field = match self.resolve(reached).kind() {
                    TypeKind::Struct { .. } => usize::try_from(index.as_int()?.unsigned()).ok()?,
                    _ => 0,
                };
                reached = self.element_type(reached, field)?;
            }
        }
        Some(match base.pointee() {
            None if lanes == base.lanes() => base,
            pointee => {
                Type::new(TypeKind::Pointer { space, pointee: pointee.map(|_| reached) }).with_lanes(lanes)
            }
        })
    }

    fn field_type(&self, aggregate: Type, indices: &[u32]) -> Option<Type> {
        indices.iter().try_fold(aggregate, |ty, &index| match self.resolve(ty).kind() {
            TypeKind::Array { element, length } => (u64::from(index) < *length).then_some(*element),
            TypeKind::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        })
    }
}

impl Op {
    /// Whether it is a cast that can turn `source` into `target`.
    pub fn can_cast(self, source: Type, target: Type) -> bool {
        is_valid_cast(self, source, target)
    }
}

fn is_valid_cast(op: Op, source: Type, target: Type) -> bool {
    use CastOp::*;
    use TypeKind::{Float, Int, Pointer};
    if op == Op::Cast(BitCast) {
        let count =
            |ty: Type| ty.lanes().map_or((1, false), |lanes| (u64::from(lanes.count), lanes.scalable));
        let size = |ty: Type| match ty.scalar().kind() {
            Int(width) => Some((u64::from(*width) * count(ty).0, count(ty).1)),
            Float(kind) => Some((u64::from(kind.width()) * count(ty).0, count(ty).1)),
            _ => None,
        };
        return match (source.scalar().kind(), target.scalar().kind()) {
            (Pointer { space: from, .. }, Pointer { space: to, .. }) => {
                from == to && count(source) == count(target)
            }
            (TypeKind::Other(_), _) | (_, TypeKind::Other(_)) => true,
            _ => source == target || size(source).is_some_and(|bits| Some(bits) == size(target)),
        };
    }
    source.lanes() == target.lanes()
        && match (op, source.scalar().kind(), target.scalar().kind()) {
            (Op::Int(IntOp::Trunc), Int(from), Int(to)) => from > to,
            (Op::Int(IntOp::ZExt | IntOp::SExt), Int(from), Int(to)) => from < to,
            (Op::Cast(FpTrunc), Float(from), Float(to)) => from.width() > to.width(),
            (Op::Cast(FpExt), Float(from), Float(to)) => from.width() < to.width(),
            (Op::Cast(AddrSpaceCast), Pointer { space: from, .. }, Pointer { space: to, .. }) => from != to,
            (Op::Cast(FpToUi | FpToSi), Float(_), Int(_))
            | (Op::Cast(UiToFp | SiToFp), Int(_), Float(_))
            | (Op::Cast(PtrToInt | PtrToAddr), Pointer { .. }, Int(_))
            | (Op::Cast(IntToPtr), Int(_), Pointer { .. }) => true,
            _ => false,
        }
}

fn is_scalable(ty: Type) -> bool {
    ty.lanes().is_some_and(|lanes| lanes.scalable)
}

pub(super) fn is_scalar_int(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Int(_))
}
