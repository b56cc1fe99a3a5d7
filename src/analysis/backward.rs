//! The facts of an operand, from those of the result.

use super::Facts;
use crate::ir::{Bits, Flags, IntOp, Predicate};

impl Facts {
    /// What the operand at `position` must be if `op` gives a value with these facts, and not poison. `operands` has
    /// what is known of all operands so far, and the answer includes that. None if nothing follows.
    ///
    /// The operand is not poison then either. Of a `select` this says something only if it shows which arm was taken.
    pub fn of_operand(&self, op: IntOp, flags: Flags, operands: &[Self], position: usize) -> Option<Self> {
        let own = &operands[position];
        own.width().and(self.width())?;
        let found = match op {
            IntOp::ICmp(predicate) => {
                let predicate = if self.constant()?.is_zero() { predicate.inverse() } else { predicate };
                let predicate = if position == 0 { predicate } else { predicate.swapped() };
                let other = &operands[1 - position];
                let mut found = own.given(predicate, other);
                if flags.contains(Flags::SAMESIGN) {
                    let sign = other.sign_bit();
                    found = found.with_known(other.zeros & sign, other.ones & sign).tightened();
                    found = found.given(predicate.other_signedness(), other);
                }
                found
            }
            IntOp::Select => {
                let is_excluded = |arm: usize| operands[arm].decides(Predicate::Eq, self) == Some(false);
                let taken = [1, 2].into_iter().find(|&taken| is_excluded(3 - taken))?;
                match position {
                    0 => Self::exactly(Bits::from_bool(taken == 1)),
                    _ if position == taken => own.meet(&self.without_guarantees()),
                    _ => return None,
                }
            }
            _ => own.meet(&self.undone(op, flags, operands, position)?.without_guarantees()),
        };
        Some(found.assume_not_poison())
    }

    fn undone(&self, op: IntOp, flags: Flags, operands: &[Self], position: usize) -> Option<Self> {
        let (own, other) = (&operands[position], &operands[operands.len().min(2) - 1 - position.min(1)]);
        let apply = |op, flags, operands: &[Self]| Self::transfer(op, flags, own.width(), operands);
        let with_bits = |zeros: u128, ones: u128| match zeros | ones {
            0 => None,
            _ => Some(own.blank().with_known(zeros, ones).tightened()),
        };
        // The inverse of an operation that has not wrapped does not wrap either.
        let no_wrap = flags & (Flags::NUW | Flags::NSW);
        match op {
            IntOp::And => with_bits(self.zeros & other.ones, self.ones),
            IntOp::Or => with_bits(self.zeros, self.ones & other.zeros),
            IntOp::ZExt | IntOp::SExt => Some(apply(IntOp::Trunc, Flags::empty(), &[*self])),
            IntOp::Trunc if flags.contains(Flags::NUW) => Some(apply(IntOp::ZExt, Flags::empty(), &[*self])),
            IntOp::Trunc if flags.contains(Flags::NSW) => Some(apply(IntOp::SExt, Flags::empty(), &[*self])),
            IntOp::Trunc => with_bits(self.zeros, self.ones),
            _ if operands.len() != 2 || !other.is_constant() => None,
            IntOp::Xor => Some(apply(IntOp::Xor, Flags::empty(), &[*self, *other])),
            IntOp::Add => Some(apply(IntOp::Sub, no_wrap, &[*self, *other])),
            IntOp::Sub if position == 0 => Some(apply(IntOp::Add, no_wrap, &[*self, *other])),
            IntOp::Sub => Some(apply(IntOp::Sub, no_wrap, &[*other, *self])),
            _ if position != 0 || other.umin >= self.width.into() => None,
            IntOp::LShr | IntOp::AShr => with_bits(self.zeros << other.umin, self.ones << other.umin),
            IntOp::Shl => with_bits(self.zeros >> other.umin, self.ones >> other.umin),
            _ => None,
        }
    }
}
