//! The terms of a pair's pure instructions, in the operations that rules have.

use super::translate::{Reach, Walk, name_of};
use crate::generalize::{Action, Kind, TermId, Terms};
use crate::ir::{Bits, CastOp, Constant, ConstantKind, Flags, Indices, Inst, IntOp, Op, Pure, Type, Value};

impl Walk<'_> {
    /// What a rule cannot say, or should not look into, is a variable: the same one for the same instruction.
    pub fn pure(&mut self, inst: &Inst, pure: &Pure, operands: &[TermId]) -> TermId {
        let operands = &operands[..pure.operands.len()];
        let is_sound = inst.call().is_none() || pure.is_well_typed(inst.ty, self.function);
        is_sound.then(|| self.operation(pure, inst.ty, operands)).flatten().unwrap_or_else(|| {
            let identity = format!(
                "{:?} {:?} {}",
                pure.op,
                pure.flags,
                String::from_iter(operands.iter().map(|id| format!("{id} ")))
            );
            self.terms.variable(identity, name_of(inst), inst.ty)
        })
    }

    /// A constant expression, as the instruction that computes it.
    pub fn expression(&mut self, constant: Constant) -> Option<TermId> {
        let ConstantKind::Expression { op, flags, ref operands } = *constant.kind() else { return None };
        let operands: Vec<_> = operands.iter().map(|&operand| Value::from(operand)).collect();
        let terms: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        self.operation(&Pure { op, flags, operands: &operands }, constant.ty(), &terms)
    }

    fn operation(&mut self, &Pure { op, flags, .. }: &Pure, ty: Type, operands: &[TermId]) -> Option<TermId> {
        let types = || operands.iter().map(|&id| self.terms[id].ty).chain([ty]);
        let is_integer = |ty: Type| ty.overflow_value().unwrap_or(ty).modelled_width().is_some();
        let is_known = |ty: Type| {
            is_integer(ty)
                || ty.lane_width().is_some()
                || ty.address_space().is_some() && ty.pointee().is_none()
        };
        let only_moves = matches!(op, Op::Int(IntOp::Select | IntOp::Freeze)) && flags.is_empty();
        let compares_variables =
            matches!(op, Op::Int(IntOp::ICmp(_))) && operands.iter().all(|&id| self.terms[id].is_variable());
        let is_wanted = match op {
            Op::ExtractValue(path) => return Some(field(self.terms, operands[0], path, ty)),
            Op::InsertValue(_) => true,
            Op::Int(_)
                if only_moves
                    || compares_variables && self.terms[operands[0]].ty.address_space().is_some() =>
            {
                true
            }
            Op::Int(_) | Op::WithOverflow(_) if types().all(is_integer) => true,
            _ => self.reach > Reach::Integers && types().all(is_known),
        };
        match op {
            _ if !is_wanted => None,
            Op::Gep(source) => self.gep(source, flags, ty, operands),
            Op::Int(IntOp::Freeze) => {
                let earlier = self.frozen.iter().filter(|&&other| other == operands[0]).count();
                self.frozen.push(operands[0]);
                Some(self.terms.add(Kind::Operation(Action::Pure(op), flags, operands.into(), earlier), ty))
            }
            Op::Cast(CastOp::BitCast)
                if self.terms[operands[0]].ty == ty && self.reach < Reach::IdleCasts =>
            {
                Some(operands[0])
            }
            _ => Some(self.terms.operation(op, flags, ty, operands)),
        }
    }

    /// A GEP as one `ptradd`, whose offset is the sum of the scaled indices and a constant.
    fn gep(&mut self, source: Type, flags: Flags, ty: Type, operands: &[TermId]) -> Option<TermId> {
        let (module, terms) = (&self.pair.module, &mut *self.terms);
        let width = module.layout.index_width(ty.address_space()?);
        let offset = module.gep_offset(source, operands[1..].iter().map(|&index| terms[index].value()))?;
        let wrapping = (flags & Flags::NUW)
            | if flags.with_implied().contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let (mut total, offset_type) =
            (None, Some(ty.with_width(width)).filter(|ty| ty.modelled_width().is_some())?);
        let mut add = |terms: &mut Terms, step: TermId| {
            total = Some(total.map_or(step, |sum| {
                terms.operation(Op::Int(IntOp::Add), wrapping, offset_type, &[sum, step])
            }));
        };
        for &(position, size) in &offset.scaled {
            let index = terms.resize(IntOp::SExt, operands[1 + position], width);
            let factor = terms.literal(
                Some(offset_type).filter(|&ty| ty == terms[index].ty)?,
                Bits::new(width, size.into()),
            );
            let step = if size == 1 {
                index
            } else {
                terms.operation(Op::Int(IntOp::Mul), wrapping, offset_type, &[index, factor])
            };
            add(terms, step);
        }
        if offset.constant != 0 || offset.scaled.is_empty() {
            let constant = terms.literal(offset_type, Bits::from_signed(width, offset.constant.into()));
            add(terms, constant);
        }
        Some(terms.operation(Op::ptradd(), flags, ty, &[operands[0], total?]))
    }
}

/// A field of an aggregate, seen through what puts that together.
pub fn field(terms: &mut Terms, mut whole: TermId, path: Indices, ty: Type) -> TermId {
    while let (Some(Op::InsertValue(other)), &[rest, part]) = (terms[whole].op(), terms[whole].operands()) {
        match other[0] == path[0] {
            true if other == path => return part,
            true => break,
            false => whole = rest,
        }
    }
    let (term, index) = (terms[whole].clone(), path[0] as usize);
    match (
        term.op(),
        term.constant().and_then(|constant| constant.element(index, ty)).filter(|_| path.len() == 1),
    ) {
        (Some(Op::WithOverflow(arithmetic)), _) => {
            let op = [arithmetic.operation().0, IntOp::Overflows(arithmetic)][index];
            terms.operation(Op::Int(op), Flags::empty(), ty, term.operands())
        }
        (_, Some(constant)) if constant.as_bits().is_some() || constant.is_poison() => {
            terms.constant(constant)
        }
        _ => terms.variable(format!("field {path:?} of {whole}"), "field", ty),
    }
}
