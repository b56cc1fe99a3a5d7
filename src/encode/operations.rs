//! The pure operations: those that work lane by lane, and those that move lanes about.

use super::{Encoder, Modelled, Scalar, Value, unmodelled};
use crate::circuit::{Numbers, Wire};
use crate::ir::{Bits, CastOp, Flags, IntOp, Op, Reduction, Type};

impl Encoder<'_> {
    /// The result of `op`. A division gives poison where it [`Self::traps`].
    pub fn operation(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Modelled<Value> {
        self.check_size()?;
        let types = self.scalar_types(ty)?;
        let lanes = match (op, operands) {
            (Op::Int(IntOp::Freeze), [value]) => self.freeze(value, &types),
            (Op::Int(IntOp::Select), [condition, yes, no]) => {
                let lane = |(index, &ty)| {
                    let picked = self.select(condition.lane(index).bits, yes.lanes[index], no.lanes[index]);
                    self.with_fast_math(picked, ty, flags)
                };
                types.iter().enumerate().map(lane).collect::<Modelled<_>>()?
            }
            (Op::WithOverflow(arithmetic), [first, _]) => {
                let value = self.operation(Op::Int(arithmetic.operation().0), flags, first.ty, operands)?;
                let overflows = Op::Int(IntOp::Overflows(arithmetic));
                [value.lanes, self.operation(overflows, flags, first.ty.with_width(1), operands)?.lanes]
                    .concat()
            }
            (Op::ExtractValue(path), [whole]) => {
                whole.lanes[self.field(whole.ty, &path)?..][..types.len()].to_vec()
            }
            (Op::InsertValue(path), [whole, part]) => {
                let (mut lanes, start) = (whole.lanes.clone(), self.field(whole.ty, &path)?);
                lanes[start..][..part.lanes.len()].copy_from_slice(&part.lanes);
                lanes
            }
            (Op::ExtractElement, [vector, index]) => vec![self.element(&vector.lanes, index.lanes[0].bits)],
            (Op::InsertElement, [vector, new, index]) => {
                let lane = |position: usize| {
                    let mut outcomes = vec![vector.lanes[position]; vector.lanes.len()];
                    outcomes[position] = new.lanes[0];
                    self.element(&outcomes, index.lanes[0].bits)
                };
                (0..types.len()).map(lane).collect()
            }
            (Op::ShuffleVector, [left, right, mask]) => {
                let both = [&left.lanes[..], &right.lanes].concat();
                mask.lanes.iter().map(|index| self.element(&both, index.bits)).collect()
            }
            (Op::Reduce(reduction), _) => vec![self.reduce(reduction, flags, ty, operands)?],
            (Op::Cast(CastOp::BitCast), [value]) => self.bitcast(value, &types)?,
            _ => {
                let lane = |index| {
                    let lanes: Vec<_> =
                        operands.iter().map(|value| (value.ty.scalar(), value.lane(index))).collect();
                    self.scalar_operation(op, flags, ty.scalar(), &lanes)
                };
                (0..types.len()).map(lane).collect::<Modelled<_>>()?
            }
        };
        Ok(Value { ty, lanes })
    }

    /// Whether it is undefined behaviour to execute `op`.
    pub fn traps(&mut self, op: Op, operands: &[Value]) -> Wire {
        let Some(op) = op.as_int().filter(|op| op.is_division()) else { return self.circuit.truth(false) };
        let lanes = operands[0].lanes.iter().zip(&operands[1].lanes);
        let traps: Vec<_> = lanes.map(|(a, b)| self.circuit.traps(op, [a.bits, b.bits])).collect();
        self.circuit.any(traps)
    }

    fn scalar_operation(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[(Type, Scalar)],
    ) -> Modelled<Scalar> {
        let (width, bits) =
            (self.shape(ty).width(), Vec::from_iter(operands.iter().map(|(_, lane)| lane.bits)));
        let bits = match op {
            Op::Int(IntOp::AnyExt) => {
                let filler = self.undef(self.shape(ty), 0);
                self.circuit.extend_with(bits[0], filler.bits)
            }
            Op::Int(op) => self.circuit.operation(op, flags, width, &bits),
            Op::Gep(source) => return self.gep(source, flags.with_implied(), ty, operands),
            Op::PtrMask
            | Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::AddrSpaceCast) => {
                return self.pointer_operation(op, ty, operands);
            }
            _ => self.float_operation(op, flags, ty, operands[0].0, &bits)?,
        };
        Ok(self.plain(bits))
    }

    fn select(&mut self, condition: Wire, yes: Scalar, no: Scalar) -> Scalar {
        let width = self.circuit.width(yes.bits);
        let bits =
            self.circuit.operation(IntOp::Select, Flags::empty(), width, &[condition, yes.bits, no.bits]);
        let is_set = self.circuit.is_set(condition);
        Scalar { bits, object: self.circuit.either(is_set, yes.object, no.object) }
    }

    fn freeze(&mut self, value: &Value, types: &[Type]) -> Vec<Scalar> {
        let settled = self.settle(&value.lanes);
        let lane = |(lane, &ty): (Scalar, &Type)| {
            let (is_poison, bits) = (self.circuit.is_poison(lane.bits), self.pick(self.shape(ty)));
            let picked = self.plain(bits);
            self.either(is_poison, picked, lane)
        };
        settled.into_iter().zip(types).map(lane).collect()
    }

    /// The first scalar of the field that `path` leads to.
    fn field(&self, mut ty: Type, path: &[u32]) -> Modelled<usize> {
        let mut start = 0;
        for &index in path {
            let field =
                |index| self.module.element_type(ty, index as usize).expect("the reader checks indices");
            for earlier in 0..index {
                start += self.scalar_types(field(earlier))?.len();
            }
            ty = field(index);
        }
        Ok(start)
    }

    /// The lane at `index`, or poison if there is none.
    fn element(&mut self, lanes: &[Scalar], index: Wire) -> Scalar {
        let (width, poison) =
            (self.circuit.width(index), self.circuit.poison(self.circuit.width(lanes[0].bits)));
        let mut found = self.plain(poison);
        for (&lane, position) in lanes.iter().zip(0..=Bits::low_mask(width)) {
            let is_here = self.circuit.is(index, Bits::new(width, position));
            found = self.either(is_here, lane, found);
        }
        found
    }

    fn reduce(
        &mut self,
        reduction: Reduction,
        flags: Flags,
        ty: Type,
        operands: &[Value],
    ) -> Modelled<Scalar> {
        if flags.contains(Flags::REASSOC) && self.circuit.numbers == Numbers::Floats {
            return unmodelled("the order in which a reduction with `reassoc` takes its lanes");
        }
        let mut lanes = operands.iter().flat_map(|value| value.lanes.iter().copied());
        let first = self.with_fast_math(lanes.next().expect("a vector has a lane"), ty, flags)?;
        lanes.try_fold(first, |total, lane| {
            self.scalar_operation(reduction.step(), flags, ty, &[(ty, total), (ty, lane)])
        })
    }

    fn bitcast(&mut self, value: &Value, types: &[Type]) -> Modelled<Vec<Scalar>> {
        if value.ty.scalar() == types[0] || value.ty.address_space().is_some() {
            return Ok(value.lanes.clone());
        } else if self.circuit.numbers == Numbers::Reals {
            return unmodelled("the bits of a real number");
        }
        let lanes = self.regroup(&value.bits(), self.shape(types[0]).width());
        Ok(lanes.into_iter().map(|bits| self.plain(bits)).collect())
    }

    /// The same bits in pieces of another width, as they lie in memory. A piece is poison if any of its bits is.
    pub(super) fn regroup(&mut self, pieces: &[Wire], to: u32) -> Vec<Wire> {
        let (from, is_big_endian) =
            (self.circuit.width(pieces[0]), self.module.layout.is_big_endian() == Some(true));
        let lowest_first = |mut pieces: Vec<Wire>| {
            if is_big_endian {
                pieces.reverse();
            }
            pieces
        };
        let pieces = lowest_first(pieces.to_vec());
        let join = |start: u32| {
            let part = |index: u32| {
                let (low, end) = (start.max(index * from), (start + to).min((index + 1) * from));
                self.circuit.slice(pieces[index as usize], low - index * from, end - low)
            };
            let parts: Vec<_> = (start / from..(start + to).div_ceil(from)).map(part).collect();
            self.circuit.concatenate(&parts)
        };
        lowest_first((0..from * pieces.len() as u32).step_by(to as usize).map(join).collect())
    }
}
