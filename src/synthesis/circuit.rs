//! The integer operations on words whose bits are decision diagrams.

use super::diagram::{Bit, Diagrams};
use crate::ir::{Arithmetic, Bits, Flags, IntOp, Predicate};

/// An integer as a function of the variables. The lowest bit comes first.
#[derive(Clone, Debug)]
pub struct Word {
    pub bits: Vec<Bit>,
    pub poison: Bit,
}

pub fn constant(value: Bits) -> Vec<Bit> {
    (0..value.width()).map(|place| Bit::constant(value.unsigned() >> place & 1 == 1)).collect()
}

fn number(width: usize, value: usize) -> Vec<Bit> {
    constant(Bits::new(width as u32, value as u128))
}

fn sign(a: &[Bit]) -> Bit {
    a[a.len() - 1]
}

fn resize(a: &[Bit], width: usize, is_signed: bool) -> Vec<Bit> {
    let fill = if is_signed { sign(a) } else { Bit::FALSE };
    a.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

fn invert(a: &[Bit]) -> Vec<Bit> {
    a.iter().map(|&bit| !bit).collect()
}

fn reverse(a: &[Bit]) -> Vec<Bit> {
    a.iter().rev().copied().collect()
}

impl Diagrams {
    /// What [`crate::semantics::evaluate`] gives, with poison where that traps. `op` makes no choice of its own.
    pub fn operate(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[&Word]) -> Word {
        if let (IntOp::Select, [condition, yes, no]) = (op, operands) {
            let of_arm = self.choose(condition.bits[0], yes.poison, no.poison);
            let bits = self.select(condition.bits[0], &yes.bits, &no.bits);
            return Word { bits, poison: self.or(condition.poison, of_arm) };
        }
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(&[][..], |word| &word.bits));
        let bits = self.result(op, width as usize, [a, b, c]);
        let mut poison = self.is_out_of_domain(op, a, b);
        for flag in flags {
            let broken = self.breaks(op, flag, [a, b], &bits);
            poison = self.or(poison, broken);
        }
        Word { bits, poison: operands.iter().fold(poison, |any, word| self.or(any, word.poison)) }
    }

    fn result(&mut self, op: IntOp, width: usize, [a, b, c]: [&[Bit]; 3]) -> Vec<Bit> {
        use IntOp::*;
        match op {
            Add => self.add(a, b, Bit::FALSE),
            Sub => self.add(a, &invert(b), Bit::TRUE),
            Mul => self.multiply(a, b),
            UDiv | URem | SDiv | SRem => self.divide(op, a, b),
            Shl | LShr | AShr => self.shift(op, a, b),
            And => self.zip(a, b, Self::and),
            Or => self.zip(a, b, Self::or),
            Xor => self.zip(a, b, Self::xor),
            ICmp(predicate) => vec![self.compare(predicate, a, b)],
            Trunc | ZExt | SExt => resize(a, width, op == SExt),
            UMin | UMax | SMin | SMax => {
                let less = self.compare(
                    if matches!(op, UMin | UMax) { Predicate::Ult } else { Predicate::Slt },
                    a,
                    b,
                );
                self.select(if matches!(op, UMin | SMin) { less } else { !less }, a, b)
            }
            Abs => self.negate_if(sign(a), a),
            CtPop => a.iter().fold(number(width, 0), |count, &bit| self.add(&count, &number(width, 0), bit)),
            Ctlz => self.leading_zeros(a),
            Cttz => self.leading_zeros(&reverse(a)),
            BSwap => a.rchunks(8).flatten().copied().collect(),
            BitReverse => reverse(a),
            FShl => self.funnel_right(&reverse(b), &reverse(a), c).into_iter().rev().collect(),
            FShr => self.funnel_right(a, b, c),
            UAddSat => self.saturate(Add, Flags::NUW, a, b),
            SAddSat => self.saturate(Add, Flags::NSW, a, b),
            USubSat => self.saturate(Sub, Flags::NUW, a, b),
            SSubSat => self.saturate(Sub, Flags::NSW, a, b),
            UShlSat => self.saturate(Shl, Flags::NUW, a, b),
            SShlSat => self.saturate(Shl, Flags::NSW, a, b),
            UCmp | SCmp => {
                let less = self.compare(if op == UCmp { Predicate::Ult } else { Predicate::Slt }, a, b);
                resize(&[self.compare(Predicate::Ne, a, b), less], width, true)
            }
            Overflows(arithmetic) => vec![self.overflows(arithmetic, a, b)],
            Select | Freeze | AnyExt => unreachable!("`{}` is no function of its operands' bits", op.name()),
        }
    }

    fn is_out_of_domain(&mut self, op: IntOp, a: &[Bit], b: &[Bit]) -> Bit {
        use IntOp::*;
        let width = a.len() as u32;
        match op {
            Shl | LShr | AShr | UShlSat | SShlSat => {
                self.compare(Predicate::Ugt, b, &number(a.len(), a.len() - 1))
            }
            UDiv | URem => self.equals(b, Bits::zero(width)),
            SDiv | SRem => {
                let (lowest, minus_one) =
                    (self.equals(a, Bits::signed_min(width)), self.equals(b, Bits::all_ones(width)));
                let zero = self.equals(b, Bits::zero(width));
                self.choose(minus_one, lowest, zero)
            }
            _ => Bit::FALSE,
        }
    }

    fn breaks(&mut self, op: IntOp, flag: Flags, [a, b]: [&[Bit]; 2], result: &[Bit]) -> Bit {
        use IntOp::*;
        let (width, is_signed) = (a.len(), flag == Flags::NSW);
        let undone = match op {
            Add | Sub if is_signed => {
                let (differ, changed) = (self.xor(sign(a), sign(b)), self.xor(sign(a), sign(result)));
                return self.and(if op == Add { !differ } else { differ }, changed);
            }
            Add => return self.compare(Predicate::Ugt, a, &invert(b)),
            Sub => return self.compare(Predicate::Ult, a, b),
            Mul => {
                let [a, b, result] = [a, b, result].map(|word| resize(word, 2 * width, is_signed));
                let exact = self.multiply(&a, &b);
                return self.compare(Predicate::Ne, &exact, &result);
            }
            Or => {
                let common = self.zip(a, b, Self::and);
                return !self.equals(&common, Bits::zero(width as u32));
            }
            ZExt => return sign(a),
            ICmp(_) => return self.xor(sign(a), sign(b)),
            Abs => return sign(result),
            Ctlz | Cttz => return self.equals(a, Bits::zero(width as u32)),
            Shl => self.shift(if is_signed { AShr } else { LShr }, result, b),
            LShr | AShr => self.shift(Shl, result, b),
            UDiv | SDiv => self.multiply(result, b),
            Trunc => resize(result, width, is_signed),
            _ => return Bit::FALSE,
        };
        self.compare(Predicate::Ne, &undone, a)
    }

    fn overflows(&mut self, arithmetic: Arithmetic, a: &[Bit], b: &[Bit]) -> Bit {
        let (op, flag) = arithmetic.operation();
        let result = self.result(op, a.len(), [a, b, &[]]);
        self.breaks(op, flag, [a, b], &result)
    }

    fn saturate(&mut self, op: IntOp, flag: Flags, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        let result = self.result(op, a.len(), [a, b, &[]]);
        let overflows = self.breaks(op, flag, [a, b], &result);
        let mut limit =
            vec![if flag == Flags::NSW { !sign(a) } else { Bit::constant(op != IntOp::Sub) }; a.len()];
        if flag == Flags::NSW {
            limit[a.len() - 1] = sign(a);
        }
        self.select(overflows, &limit, &result)
    }

    fn zip(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Bit) -> Vec<Bit> {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Bit, yes: &[Bit], no: &[Bit]) -> Vec<Bit> {
        self.zip(yes, no, |this, yes, no| this.choose(condition, yes, no))
    }

    fn equals(&mut self, a: &[Bit], value: Bits) -> Bit {
        self.compare(Predicate::Eq, a, &constant(value))
    }

    pub fn compare(&mut self, predicate: Predicate, a: &[Bit], b: &[Bit]) -> Bit {
        use Predicate::*;
        match predicate {
            Ne | Uge | Sge | Ule | Sle => !self.compare(predicate.inverse(), a, b),
            Ugt | Sgt => self.compare(predicate.swapped(), b, a),
            // The highest place in which they differ decides.
            Eq | Ult | Slt => (0..a.len()).fold(Bit::constant(predicate == Eq), |below, place| {
                let verdict = match predicate {
                    Eq => Bit::FALSE,
                    Slt if place == a.len() - 1 => a[place],
                    _ => b[place],
                };
                let differ = self.xor(a[place], b[place]);
                self.choose(differ, verdict, below)
            }),
        }
    }

    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Vec<Bit> {
        let digit = |(&a, &b)| {
            let differ = self.xor(a, b);
            let sum = self.xor(differ, carry);
            carry = self.choose(differ, carry, a);
            sum
        };
        a.iter().zip(b).map(digit).collect()
    }

    fn negate_if(&mut self, condition: Bit, a: &[Bit]) -> Vec<Bit> {
        let negated = self.add(&invert(a), &vec![Bit::FALSE; a.len()], Bit::TRUE);
        self.select(condition, &negated, a)
    }

    /// Runs of ones in `b` cost one subtraction and one addition, so that small negative factors are cheap.
    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        let (mut product, mut previous) = (vec![Bit::FALSE; a.len()], Bit::FALSE);
        for (place, &bit) in b.iter().enumerate() {
            let changes = self.xor(bit, previous);
            if changes != Bit::FALSE {
                let addend = self.zip(a, &vec![bit; a.len()], Self::xor);
                let sum = self.add(&product[place..], &addend, bit);
                let high = self.select(changes, &sum, &product[place..]);
                product[place..].copy_from_slice(&high);
            }
            previous = bit;
        }
        product
    }

    fn divide(&mut self, op: IntOp, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        let is_signed = matches!(op, IntOp::SDiv | IntOp::SRem);
        let [a_sign, b_sign] = [a, b].map(|word| if is_signed { sign(word) } else { Bit::FALSE });
        let (mut quotient, divisor) = (self.negate_if(a_sign, a), self.negate_if(b_sign, b));
        let mut remainder = vec![Bit::FALSE; a.len()];
        for digit in quotient.iter_mut().rev() {
            remainder.rotate_right(1);
            remainder[0] = *digit;
            *digit = self.compare(Predicate::Uge, &remainder, &divisor);
            let reduced = self.add(&remainder, &invert(&divisor), Bit::TRUE);
            remainder = self.select(*digit, &reduced, &remainder);
        }
        if matches!(op, IntOp::URem | IntOp::SRem) {
            return self.negate_if(a_sign, &remainder);
        }
        let differ = self.xor(a_sign, b_sign);
        self.negate_if(differ, &quotient)
    }

    /// It is right for amounts below the width.
    fn shift(&mut self, op: IntOp, a: &[Bit], amount: &[Bit]) -> Vec<Bit> {
        if op == IntOp::Shl {
            return reverse(&self.shift(IntOp::LShr, &reverse(a), amount));
        }
        let stages = a.len().next_power_of_two().ilog2() as usize;
        amount[..stages].iter().enumerate().fold(a.to_vec(), |word, (stage, &bit)| {
            let shifted = resize(&word[1 << stage..], a.len(), op == IntOp::AShr);
            self.select(bit, &shifted, &word)
        })
    }

    fn funnel_right(&mut self, high: &[Bit], low: &[Bit], amount: &[Bit]) -> Vec<Bit> {
        let width = high.len();
        let amount = if width.is_power_of_two() {
            resize(&amount[..width.ilog2() as usize], width, false)
        } else {
            self.divide(IntOp::URem, amount, &number(width, width))
        };
        resize(
            &self.shift(IntOp::LShr, &[low, high].concat(), &resize(&amount, 2 * width, false)),
            width,
            false,
        )
    }

    fn leading_zeros(&mut self, a: &[Bit]) -> Vec<Bit> {
        let width = a.len();
        (0..width).fold(number(width, width), |count, place| {
            self.select(a[place], &number(width, width - 1 - place), &count)
        })
    }
}
