//! What a proof over the reals may assume.
//!
//! `reassoc`, `arcp`, `contract` and `afn` allow a rewrite that is right for real numbers, if each operation that
//! it takes apart has the flag. An operation of the source without it is therefore some unknown number, of which
//! the target can make use only by computing it in the same way.

use super::{Encoder, Modelled, Side, unmodelled};
use crate::ir::{CastOp, Flags, FloatKind, FloatOp, Op};
use crate::prove::circuit::{FloatGate, Gate, Shape, Wire};

impl Encoder<'_> {
    /// Whether the source has anything to regroup. A lone `fmul reassoc x, 0` has not, and is not zero.
    pub fn may_rewrite(&self) -> bool {
        self.licences > 1
    }

    /// Takes note of an operation whose exact result is `result`.
    pub(super) fn over_the_reals(
        &mut self,
        op: Op,
        flags: Flags,
        result: Wire,
        operands: &[Wire],
    ) -> Modelled<Wire> {
        use FloatOp::*;
        let (is_licensed, weight) = match op {
            Op::FCmp(_)
            | Op::IsFpClass
            | Op::Float(MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum) => {
                let cause = format!("what `{}` without `nnan` does with a NaN, over the reals", op.name());
                return if flags.contains(Flags::NNAN) { Ok(result) } else { unmodelled(cause) };
            }
            Op::Float(Neg | Abs | CopySign | Canonicalize) | Op::Cast(CastOp::FpExt) => return Ok(result),
            Op::Float(Div) if flags.contains(Flags::ARCP) => (true, 2),
            Op::Float(Sqrt) if flags.contains(Flags::AFN) => (true, 2),
            Op::Float(Fma | MulAdd) => (flags.intersects(Flags::REASSOC | Flags::CONTRACT), 2),
            Op::Float(Add | Sub | Mul | Div | Sqrt) if flags.contains(Flags::REASSOC) => (true, 1),
            Op::Float(Mul) if flags.contains(Flags::ARCP) && self.takes(operands, Div) => (true, 1),
            Op::Float(Mul) => (flags.contains(Flags::CONTRACT), 0),
            Op::Float(Add | Sub) => (flags.contains(Flags::CONTRACT) && self.takes(operands, Mul), 2),
            Op::Cast(CastOp::FpToUi | CastOp::FpToSi) => {
                return unmodelled("a conversion to an integer, over the reals");
            }
            _ => (false, 0),
        };
        if self.side == Side::Source && is_licensed {
            self.licences += weight;
        } else if self.side == Side::Source {
            self.circuit.forget(result, Shape::Float(FloatKind::Double));
            self.doubt(
                self.path,
                format_args!("how an `{}` without a flag that allows rewriting rounds", op.name()),
            );
        }
        Ok(result)
    }

    /// Whether one of the operands is the result of `op`, or its negation.
    fn takes(&self, operands: &[Wire], op: FloatOp) -> bool {
        let passes_on = |wire| {
            matches!(
                self.circuit.gate(wire),
                Gate::If(_) | Gate::Float(FloatGate::Neg | FloatGate::Math(_), ..)
            )
        };
        let is_wanted =
            |wire| matches!(self.circuit.gate(wire), Gate::Float(FloatGate::Math(found), ..) if *found == op);
        self.circuit.cone_within(operands, passes_on).into_iter().any(is_wanted)
    }
}
