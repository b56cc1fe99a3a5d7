//! Address arithmetic, the casts of pointers, and when one pointer may stand for another.

use super::objects::FORGED;
use super::{Encoder, Modelled, Scalar, Unmodelled};
use crate::circuit::{Shape, Wire};
use crate::ir::{Bits, CastOp, Flags, IntOp, Op, Predicate, Type, TypeKind};

fn space_of(pointer: Type) -> u32 {
    pointer.address_space().expect("the operation's signature says that it is a pointer")
}

impl Encoder<'_> {
    /// One lane of a `getelementptr`. The first operand is the base.
    pub(super) fn gep(
        &mut self,
        source: Type,
        flags: Flags,
        ty: Type,
        operands: &[(Type, Scalar)],
    ) -> Modelled<Scalar> {
        let (base, space) = (operands[0].1, space_of(ty));
        let width = self.module.layout.index_width(space);
        let wrapping =
            (flags & Flags::NUW) | if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let indices: Vec<_> = operands[1..].iter().map(|(_, index)| index.bits).collect();
        let mut addresses = vec![self.circuit.unpoisoned(base.bits)];
        let (mut total, mut faults) = (self.circuit.zero(width), vec![self.circuit.is_poison(base.bits)]);
        for offset in self.offsets(source, &indices, width, wrapping)? {
            total = self.circuit.operation(IntOp::Add, wrapping, width, &[total, offset]);
            let (offset, whole) = (self.circuit.unpoisoned(offset), addresses[addresses.len() - 1]);
            // Only as many bits of the address change as an index has.
            let old = self.circuit.resize(Flags::empty(), width, whole);
            let new = self.circuit.binary(IntOp::Add, old, offset);
            let carries = self.circuit.operation(IntOp::ICmp(Predicate::Ult), Flags::empty(), 1, &[new, old]);
            let is_negative = self.circuit.slice(offset, width - 1, 1);
            faults.extend(flags.contains(Flags::NUW).then(|| self.circuit.is_set(carries)));
            faults.extend(flags.contains(Flags::NUSW).then(|| self.circuit.distinct(carries, is_negative)));
            addresses.push(self.circuit.extend_with(new, whole));
        }
        faults.push(self.circuit.is_poison(total));
        let zeros: Vec<_> = indices.iter().map(|&index| self.circuit.is_zero(index)).collect();
        let stays = self.circuit.all(zeros);
        if flags.contains(Flags::INBOUNDS) && self.circuit.decided(stays) != Some(true) {
            let [start, end] = self.bounds(base, space);
            let order = addresses.iter().flat_map(|&address| [(start, address), (address, end)]);
            let order: Vec<_> = order.map(|(a, b)| self.circuit.compare(Predicate::Ule, a, b)).collect();
            let is_inside = self.circuit.all(order);
            let is_inside = self.circuit.any([stays, is_inside]);
            self.doubt_if_forged(base, is_inside);
            faults.push(self.circuit.not(is_inside));
        }
        let is_poison = self.circuit.any(faults);
        Ok(Scalar { bits: self.circuit.poison_if(is_poison, addresses[addresses.len() - 1]), ..base })
    }

    /// The bytes that each index adds, which are poison where they wrap against the flags.
    fn offsets(
        &mut self,
        mut ty: Type,
        indices: &[Wire],
        width: u32,
        wrapping: Flags,
    ) -> Modelled<Vec<Wire>> {
        let (module, mut offsets) = (self.module, Vec::new());
        for (position, &index) in indices.iter().enumerate() {
            let lacks_size = || Unmodelled(format!("the layout of {ty}"));
            if position > 0 && matches!(module.resolve(ty).kind(), TypeKind::Struct { .. }) {
                let field =
                    self.circuit.fixed(index).and_then(|lane| usize::try_from(lane.value()?.unsigned()).ok());
                let found = field
                    .and_then(|it| Some((*module.field_offsets(ty)?.get(it)?, module.element_type(ty, it)?)));
                let (offset, field) = found.ok_or_else(lacks_size)?;
                offsets.push(self.circuit.number(width, offset));
                ty = field;
                continue;
            }
            let element = if position > 0 { module.element_type(ty, 0) } else { Some(ty) };
            let (element, size) =
                element.and_then(|it| Some((it, module.size_of(it)?))).ok_or_else(lacks_size)?;
            let (index, factor) =
                (self.circuit.resize_signed(wrapping, width, index), self.circuit.number(width, size));
            offsets.push(if size == 1 {
                index
            } else {
                self.circuit.operation(IntOp::Mul, wrapping, width, &[index, factor])
            });
            ty = element;
        }
        Ok(offsets)
    }

    /// `llvm.ptrmask`, or a cast from or to a pointer.
    pub(super) fn pointer_operation(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[(Type, Scalar)],
    ) -> Modelled<Scalar> {
        let ((from, operand), width) = (operands[0], self.shape(ty).width());
        let pointer = if from.address_space().is_some() { from } else { ty };
        let (layout, space) = (&self.module.layout, space_of(pointer));
        Ok(match op {
            Op::PtrMask => {
                let ones = self.circuit.constant(Bits::all_ones(width));
                let mask = self.circuit.resize(
                    Flags::empty(),
                    self.circuit.width(operands[1].1.bits).min(width),
                    operands[1].1.bits,
                );
                let mask = self.circuit.extend_with(mask, ones);
                Scalar { bits: self.circuit.binary(IntOp::And, operand.bits, mask), ..operand }
            }
            Op::Cast(CastOp::AddrSpaceCast) => {
                self.doubt(self.path, "what `addrspacecast` does to an address");
                let (table, is_poison) =
                    (format!("cast from {from} to {ty}"), self.circuit.is_poison(operand.bits));
                let address = self.circuit.lookup(&table, self.shape(ty), &[operand.bits]);
                Scalar { bits: self.circuit.poison_if(is_poison, address), ..operand }
            }
            Op::Cast(CastOp::PtrToAddr) => {
                let address = self.circuit.resize(Flags::empty(), layout.index_width(space), operand.bits);
                let bits = self.circuit.resize(Flags::empty(), width, address);
                self.plain(bits)
            }
            Op::Cast(CastOp::PtrToInt) => {
                let is_news = self.escape(operand);
                self.doubt_calls_after(is_news);
                let bits = self.circuit.resize(Flags::empty(), width, operand.bits);
                self.plain(bits)
            }
            _ => {
                let address = self.circuit.resize(Flags::empty(), width, operand.bits);
                self.forge(address, space)
            }
        })
    }

    /// The pointer that `inttoptr` gives. It belongs to whichever object a table names for its address.
    pub(super) fn forge(&mut self, address: Wire, space: u32) -> Scalar {
        let (owner, escaped) =
            (self.circuit.lookup(&format!("owner {space}"), Shape::Object, &[address]), self.escaped());
        let owner = self.known_object(owner, &escaped);
        let object = self.circuit.with(IntOp::Or, owner, Bits::new(Shape::OBJECT_WIDTH, FORGED.into()));
        let (is_zero, is_valid) = (self.circuit.is_zero(address), self.null_is_valid(space));
        let (is_null, none) = (self.circuit.but_not(is_zero, is_valid), self.object_constant(0));
        Scalar { bits: address, object: self.circuit.either(is_null, none, object) }
    }

    /// Whether `target` may access all that `source` may. A source that belongs to no object may access nothing.
    ///
    /// LLVM has not settled what a forged pointer may do, and itself puts null for a pointer that equals it,
    /// and copies memory as integers, which have no provenance.
    /// Which `alloca`s of the two sides correspond is a guess. So a difference of these kinds refutes nothing.
    pub(super) fn keeps_provenance(&mut self, source: Scalar, target: Scalar, same_bits: Wire) -> Wire {
        let reasons = [self.circuit.is_zero(source.object), self.circuit.same(source.object, target.object)];
        let keeps = self.circuit.any(reasons);
        if self.circuit.decided(keeps).is_none_or(|keeps| !keeps) {
            let locals = [source, target].map(|pointer| self.is_local(pointer.object));
            let excuses = [
                self.is_forged(source),
                self.is_forged(target),
                self.circuit.all(locals),
                self.circuit.is_zero(target.object),
            ];
            let (is_excused, differs) = (self.circuit.any(excuses), self.circuit.but_not(same_bits, keeps));
            let when = self.circuit.all([differs, is_excused]);
            self.doubt(
                when,
                "the provenance of a pointer that is null, made from an integer or to an `alloca`",
            );
        }
        keeps
    }
}
