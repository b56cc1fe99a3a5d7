//! The gates on floats. They leave nothing open: what LLVM lets an operation choose is built around them.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::ir::{Bits, Float, FloatKind, FloatOp};
use crate::semantics::{Lane, float};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatGate {
    Neg,
    Abs,
    /// Arithmetic or rounding. Like `Convert`, it gives no NaN but the preferred one.
    Math(FloatOp),
    Convert(FloatKind),
    /// The gate's kind is that of the result.
    FromInt {
        is_signed: bool,
    },
    /// Poison where the result does not fit.
    ToInt {
        is_signed: bool,
    },
    /// These three give one bit.
    Less,
    Equal,
    IsNan,
    /// The first operand, or the second if the first is a NaN. The second has to be a NaN too, so arithmetic
    /// sees no difference between this and the first operand.
    WithNan,
}

impl FloatGate {
    pub(super) fn compute(self, kind: FloatKind, width: u32, operands: &[Bits]) -> Lane {
        let at = |index: usize| Float::new(kind, operands[index]);
        let settled = |result: Float| if result.is_nan() { Float::nan(result.kind()) } else { result }.bits();
        Lane::Value(match self {
            Self::Neg => float::compute(FloatOp::Neg, &[at(0)]).bits(),
            Self::Abs => float::compute(FloatOp::Abs, &[at(0)]).bits(),
            Self::Math(FloatOp::Ldexp) => settled(float::scale(at(0), operands[1])),
            Self::Math(op) => {
                settled(float::compute(op, &(0..operands.len()).map(at).collect::<SmallVec<[_; 3]>>()))
            }
            Self::Convert(to) => settled(float::resize(at(0), to)),
            Self::FromInt { is_signed } => float::from_integer(operands[0], is_signed, kind).bits(),
            Self::ToInt { is_signed } => {
                return float::to_integer(at(0), is_signed, width).map_or(Lane::Poison, Lane::Value);
            }
            Self::Less => Bits::from_bool(float::compare(at(0), at(1)) == Some(Ordering::Less)),
            Self::Equal => Bits::from_bool(float::compare(at(0), at(1)) == Some(Ordering::Equal)),
            Self::IsNan => Bits::from_bool(at(0).is_nan()),
            Self::WithNan => operands[usize::from(at(0).is_nan())],
        })
    }
}
