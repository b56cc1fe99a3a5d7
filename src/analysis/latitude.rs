//! The ways in which an operation may give different results for the same operands.
//!
//! `fsub 0.0, %x` may give a NaN of either sign, and `minnum nsz` either zero. A rule that looks at such an
//! operation settles on one of those results. That is right if the rule's own result is all that sees it. But an
//! instruction has one value for all its users, so a second user must not be left with another choice.

use super::Facts;
use crate::ir::{Flags, FloatClasses, FloatOp, IntOp, Op, Type};

bitflags::bitflags! {
    /// What is open about a value although its leaves are fixed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Latitude: u8 {
        /// The sign and the payload of a NaN.
        const NAN_BITS = 1;
        const ZERO_SIGN = 1 << 1;
        /// What these four fast-math flags allow.
        const REASSOC = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        /// Anything else, such as an integer that was made from the bits of a NaN. Every user can tell.
        const VALUE = 1 << 6;
        /// The same, for what was computed from a value that those four flags leave open.
        const INEXACT_VALUE = 1 << 7;
        /// The value may lie outside its facts, which are those of the operations as they are written.
        const INEXACT = Self::REASSOC.bits()
            | Self::ARCP.bits()
            | Self::CONTRACT.bits()
            | Self::AFN.bits()
            | Self::INEXACT_VALUE.bits();
    }
}

impl Latitude {
    /// What these fast-math flags leave open. An operation that has them does not mind that in its operands either.
    pub fn of_flags(flags: Flags) -> Self {
        let mut latitude = Self::empty();
        latitude.set(Self::ZERO_SIGN, flags.contains(Flags::NSZ));
        latitude.set(Self::REASSOC, flags.contains(Flags::REASSOC));
        latitude.set(Self::ARCP, flags.contains(Flags::ARCP));
        latitude.set(Self::CONTRACT, flags.contains(Flags::CONTRACT));
        latitude.set(Self::AFN, flags.contains(Flags::AFN));
        latitude
    }

    /// What the operation itself leaves open, given the facts of its result and its operands.
    pub fn of_operation(op: Op, flags: Flags, ty: Type, result: &Facts, operands: &[Facts]) -> Self {
        let mut latitude = Self::of_flags(flags);
        if ty.float_kind().is_none() {
            // A compare that is rewritten under `reassoc` may have another outcome. A zero's sign decides none.
            return if latitude.intersects(Self::INEXACT) { Self::INEXACT_VALUE } else { Self::empty() };
        }
        if op.is_float_math() && result.floats().may_be(FloatClasses::NAN) {
            latitude |= Self::NAN_BITS;
        }
        match step_of(op) {
            Op::Float(FloatOp::MulAdd) => latitude |= Self::CONTRACT,
            // The sign of a zero that these take becomes that of an infinity, or of any number.
            Op::Float(op @ (FloatOp::Div | FloatOp::CopySign))
                if flags.contains(Flags::NSZ)
                    && operands[1].floats().may_be(FloatClasses::ZERO)
                    && !(op == FloatOp::Div && flags.contains(Flags::NINF)) =>
            {
                latitude |= Self::VALUE;
            }
            Op::Float(FloatOp::MinNum | FloatOp::MaxNum) => {
                latitude |= Self::ZERO_SIGN;
                // A signaling NaN may be taken for a quiet one, which loses against a number.
                if operands.iter().any(|operand| operand.floats().may_be(FloatClasses::SIGNALING_NAN)) {
                    latitude |= Self::VALUE;
                }
            }
            _ => {}
        }
        latitude
    }

    /// The part of an operand's latitude that the result of `op` does not show.
    ///
    /// Arithmetic may pass on the payload of a NaN, so it shows which one it was given. That does not count if a NaN
    /// makes it poison, or if its flags let it give another value altogether.
    pub fn hidden_by(op: Op, flags: Flags, ty: Type) -> Self {
        let mut hidden = Self::of_flags(flags);
        if op.is_float_math() && ty.float_kind().is_none() {
            hidden |= Self::NAN_BITS | Self::ZERO_SIGN;
        } else if op.is_float_math() && flags.intersects(Flags::NNAN | Flags::REASSOC) {
            hidden |= Self::NAN_BITS;
        }
        hidden
    }

    /// What becomes of this latitude of an operand in the result of `op`.
    pub fn through(self, op: Op, flags: Flags, ty: Type) -> Self {
        let shown = self - Self::hidden_by(op, flags, ty);
        let keeps_its_kind = match step_of(op) {
            Op::Float(FloatOp::Neg | FloatOp::Abs) | Op::Int(IntOp::Select) => true,
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => true,
            // Whether a NaN is quiet decides whether it wins.
            Op::Float(FloatOp::MinNum | FloatOp::MaxNum) => false,
            _ => op.is_float_math() && shown == Self::NAN_BITS,
        };
        if shown.is_empty() || keeps_its_kind {
            shown
        } else if shown.intersects(Self::INEXACT) {
            Self::INEXACT_VALUE
        } else {
            Self::VALUE
        }
    }
}

/// The operation that a reduction repeats, and any other itself.
fn step_of(op: Op) -> Op {
    if let Op::Reduce(reduction) = op { reduction.step() } else { op }
}
