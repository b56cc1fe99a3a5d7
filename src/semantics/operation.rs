//! Any operation on integers and floats, one lane of its result at a time.

use smallvec::SmallVec;

use super::{Lane, evaluate, float};
use crate::ir::{Bits, CastOp, Flags, Float, FloatClasses, FloatOp, IntOp, Op, Type};

/// An operation with its types.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operand_types: &'a [Type],
    /// Decides where the lanes lie in a `bitcast` that changes their number. Without it that has no known result.
    pub is_big_endian: Option<bool>,
}

impl Operation<'_> {
    /// Whether each lane of the result depends only on that lane of the operands that are vectors.
    pub fn is_lanewise(&self) -> bool {
        match self.op {
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::Reduce(_) => false,
            Op::Cast(CastOp::BitCast) => self.ty.lanes() == self.operand_types[0].lanes(),
            _ => true,
        }
    }

    /// Lane `index` of the result. `operand(position, lane)` gives a lane of an operand; a scalar has lane 0.
    ///
    /// It is none where an operand is, for a division that traps, and for types without a model: pointers,
    /// aggregates and the widest numbers.
    pub fn lane(&self, index: usize, mut operand: impl FnMut(usize, usize) -> Option<Lane>) -> Option<Lane> {
        let types = self.operand_types;
        if self.is_lanewise() {
            let lane_of = |(position, ty): (usize, &Type)| operand(position, ty.lanes().map_or(0, |_| index));
            return self
                .scalar(&types.iter().enumerate().map(lane_of).collect::<Option<SmallVec<[_; 3]>>>()?);
        }
        let length = length(types[if let Op::Reduce(_) = self.op { types.len() - 1 } else { 0 }])?;
        let below = |lane: Lane, limit: usize| {
            lane.value()
                .map(Bits::unsigned)
                .filter(|&picked| picked < limit as u128)
                .map(|picked| picked as usize)
        };
        match self.op {
            Op::ExtractElement => {
                below(operand(1, 0)?, length).map_or(Some(Lane::Poison), |at| operand(0, at))
            }
            Op::InsertElement => match below(operand(2, 0)?, length) {
                Some(at) if at == index => operand(1, 0),
                Some(_) => operand(0, index),
                None => Some(Lane::Poison),
            },
            Op::ShuffleVector => below(operand(2, index)?, 2 * length)
                .map_or(Some(Lane::Poison), |at| operand(at / length, at % length)),
            Op::Reduce(reduction) => {
                let step = Operation { op: reduction.step(), operand_types: &[self.ty; 2], ..*self };
                let (vector, first) = (types.len() - 1, operand(0, 0)?);
                // The flags hold of a lone lane too, although no step sees it.
                let first = step.checked(&[], first);
                (1 - vector..length).try_fold(first, |total, at| step.scalar(&[total, operand(vector, at)?]))
            }
            _ => self.regrouped(index, length, |at| operand(0, at)),
        }
    }

    /// One lane of a lanewise operation, from that lane of each operand.
    pub fn scalar(&self, operands: &[Lane]) -> Option<Lane> {
        let width = self.ty.lane_width()?;
        if let Op::Int(op) = self.op {
            let result = evaluate(op, self.flags - Flags::FAST, width, operands).ok()?;
            return Some(if op == IntOp::Select { self.checked(&[], result) } else { result });
        }
        let Some(bits) = operands.iter().map(|lane| lane.value()).collect::<Option<SmallVec<[_; 3]>>>()
        else {
            return Some(Lane::Poison);
        };
        let source = self.operand_types[0].modelled_float();
        let float = |bits: Bits| Some(Float::new(source?, bits));
        let result = match self.op {
            Op::Float(FloatOp::Ldexp) => float::scale(float(bits[0])?, bits[1]).bits(),
            Op::Float(op) => {
                let floats: Option<SmallVec<[_; 3]>> = bits.iter().copied().map(float).collect();
                float::compute(op, &floats?).bits()
            }
            Op::FCmp(predicate) => {
                Bits::from_bool(predicate.holds(float::compare(float(bits[0])?, float(bits[1])?)))
            }
            Op::IsFpClass => {
                Bits::from_bool(u128::from(float(bits[0])?.class().bits()) & bits[1].unsigned() != 0)
            }
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => {
                float::resize(float(bits[0])?, self.ty.modelled_float()?).bits()
            }
            Op::Cast(op @ (CastOp::FpToUi | CastOp::FpToSi)) => {
                let integer = float::to_integer(float(bits[0])?, op == CastOp::FpToSi, width);
                return Some(integer.map_or(Lane::Poison, Lane::Value));
            }
            Op::Cast(CastOp::UiToFp) if self.flags.contains(Flags::NNEG) && bits[0].is_negative() => {
                return Some(Lane::Poison);
            }
            Op::Cast(op @ (CastOp::UiToFp | CastOp::SiToFp)) => {
                float::from_integer(bits[0], op == CastOp::SiToFp, self.ty.modelled_float()?).bits()
            }
            Op::Cast(CastOp::BitCast) => bits[0],
            _ => return None,
        };
        Some(self.checked(operands, Lane::Value(result)))
    }

    /// `result`, or poison if it or one of `operands` is a float that `nnan` or `ninf` rules out.
    fn checked(&self, operands: &[Lane], result: Lane) -> Lane {
        let excluded = FloatClasses::excluded_by(self.flags);
        let is_excluded = |(ty, lane): (&Type, &Lane)| {
            let float = ty.modelled_float().zip(lane.value()).map(|(kind, bits)| Float::new(kind, bits));
            float.is_some_and(|float| excluded.contains(float.class()))
        };
        let mut values = self.operand_types.iter().zip(operands).chain([(&self.ty, &result)]);
        if !excluded.is_empty() && values.any(is_excluded) { Lane::Poison } else { result }
    }

    /// A lane of a `bitcast`, which is poison if any of its bits comes from a poison lane.
    ///
    /// The operand is seen as one long integer. Its first lane holds the lowest bits of that on a little-endian
    /// target, and the highest on a big-endian one.
    fn regrouped(
        &self,
        index: usize,
        count: usize,
        mut operand: impl FnMut(usize) -> Option<Lane>,
    ) -> Option<Lane> {
        let (from, to) = (self.operand_types[0].lane_width()? as usize, self.ty.lane_width()? as usize);
        let is_big_endian = self.is_big_endian?;
        let rank = |index: usize, count: usize| if is_big_endian { count - 1 - index } else { index };
        let start = rank(index, length(self.ty)?) * to;
        let mut value = 0;
        for piece in start / from..(start + to).div_ceil(from) {
            let Lane::Value(bits) = operand(rank(piece, count))? else { return Some(Lane::Poison) };
            value |=
                bits.unsigned() >> start.saturating_sub(piece * from) << (piece * from).saturating_sub(start);
        }
        Some(Lane::Value(Bits::new(to as u32, value)))
    }
}

/// The number of lanes, which is 1 for a scalar and none for a scalable vector.
fn length(ty: Type) -> Option<usize> {
    ty.lanes().map_or(Some(1), |lanes| (!lanes.scalable).then_some(lanes.count as usize))
}
