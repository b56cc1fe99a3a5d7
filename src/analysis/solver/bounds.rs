//! The inequalities that operations and conditions give. Each holds provided that its operation is not poison.

use smallvec::{SmallVec, smallvec};

use super::conditions::ConditionId;
use super::induction::InvariantId;
use super::linear::{Atom, Linear, Sign};
use super::terms::Shape;
use super::{Solver, TermId};
use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp, Predicate};

/// The operations that are opened to write one term as a sum.
const MAX_OPENED: u32 = 16;

/// An inequality that a proof may use, once it has shown what that needs.
pub struct Bound {
    pub claim: Linear,
    pub need: Need,
    pub origin: Origin,
}

pub enum Need {
    Nothing,
    /// Another inequality.
    Proof(Linear),
    /// The sum is only known not to be zero. If it is shown not to be negative, it is positive.
    Direction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Definition,
    Condition(ConditionId),
    /// The condition of a `select`, in the case that it has this value.
    Choice(TermId),
    /// It is a mere candidate until it is confirmed.
    Invariant(InvariantId),
}

/// A sum that has the same low bits as an operation.
pub struct Parts {
    constant: i128,
    atoms: SmallVec<[(Atom, i64); 2]>,
    /// Whether it is the very number that the operation gives.
    pub is_exact: bool,
}

impl Solver<'_> {
    /// `atom` as a sum of its operands, if it is a linear operation. `no_wrap` adds to its flags.
    pub(super) fn parts(&self, Atom { term, sign }: Atom, no_wrap: Flags) -> Option<Parts> {
        let Shape::Operation { op, flags, operands: [first, second, _], .. } = self.terms[term].shape else {
            return None;
        };
        self.parts_of(op, flags | no_wrap, [first, second], sign).filter(|_| self.terms[term].width.is_some())
    }

    fn parts_of(&self, op: IntOp, flags: Flags, [first, second]: [TermId; 2], sign: Sign) -> Option<Parts> {
        let mut is_exact = flags.contains(sign.no_wrap()) || flags.contains(Flags::DISJOINT);
        let width = self.terms[first].width?;
        let constant = self.terms[second].constant();
        // Any reading of an operand gives the same low bits. A small negative number is likelier than a huge one.
        let reading = |term: TermId| match self.terms[term].shape {
            _ if is_exact => Atom { term, sign },
            Shape::Constant(_) | Shape::Operation { op: IntOp::SExt, .. } => {
                Atom { term, sign: Sign::Signed }
            }
            _ => Atom { term, sign },
        };
        let (left, right) = (reading(first), reading(second));
        let mut offset = 0;
        let atoms = match op {
            IntOp::Add if !is_exact && flags.contains(Flags::NUSW) && sign == Sign::Unsigned => {
                is_exact = true;
                smallvec![(Atom { term: first, sign }, 1), (Atom { term: second, sign: Sign::Signed }, 1)]
            }
            IntOp::Add => smallvec![(left, 1), (right, 1)],
            IntOp::Or if flags.contains(Flags::DISJOINT) => smallvec![(left, 1), (right, 1)],
            IntOp::Sub => smallvec![(left, 1), (right, -1)],
            IntOp::Mul => smallvec![(left, right.sign.read(constant?)?.try_into().ok()?)],
            IntOp::Shl => smallvec![(left, power_of_two(constant?)?)],
            IntOp::Trunc => smallvec![(left, 1)],
            IntOp::Xor if constant?.is_all_ones() => {
                is_exact = true;
                offset = sign.read(Bits::all_ones(width))?;
                smallvec![(Atom { term: first, sign }, -1)]
            }
            // With `nneg` it is both readings of its operand, and would lose one here.
            IntOp::ZExt if !flags.contains(Flags::NNEG) => {
                is_exact = true;
                smallvec![(Atom { term: first, sign: Sign::Unsigned }, 1)]
            }
            IntOp::SExt => {
                is_exact = sign == Sign::Signed;
                smallvec![(Atom { term: first, sign: Sign::Signed }, 1)]
            }
            _ => return None,
        };
        Some(Parts { constant: offset, atoms, is_exact })
    }

    /// Adds `factor` times `atom` to `sum`, with the operations opened that are exact by their flags.
    pub(super) fn add_opened(&self, sum: &mut Linear, atom: Atom, factor: i64) -> Option<()> {
        self.open(sum, atom, factor, &mut { MAX_OPENED })
    }

    fn open(&self, sum: &mut Linear, atom: Atom, factor: i64, fuel: &mut u32) -> Option<()> {
        if let Some(bits) = self.terms[atom.term].constant() {
            return sum.add_constant(atom.sign.read(bits)?, factor);
        }
        let Some(parts) = self.parts(atom, Flags::empty()).filter(|parts| parts.is_exact && *fuel > 0) else {
            return sum.add_atom(atom, factor);
        };
        *fuel -= 1;
        for (part, own) in parts.atoms {
            self.open(sum, part, own.checked_mul(factor)?, fuel)?;
        }
        sum.add_constant(parts.constant, factor)
    }

    /// The sum of these multiples of terms in one reading.
    pub(super) fn sum(&self, sign: Sign, terms: &[(TermId, i64)]) -> Option<Linear> {
        let mut sum = Linear::default();
        for &(term, factor) in terms {
            self.add_opened(&mut sum, Atom { term, sign }, factor)?;
        }
        Some(sum)
    }

    pub(super) fn sum_of_parts(&self, parts: &Parts) -> Option<Linear> {
        let mut sum = Linear::default().plus(parts.constant)?;
        for &(atom, factor) in &parts.atoms {
            self.add_opened(&mut sum, atom, factor)?;
        }
        Some(sum)
    }

    /// The claim that two terms are in an order, whatever the signedness of `predicate`.
    pub(super) fn order(
        &self,
        predicate: Predicate,
        [left, right]: [TermId; 2],
        sign: Sign,
    ) -> Option<Linear> {
        use Predicate::*;
        let direction = if matches!(predicate, Ult | Ule | Slt | Sle) { -1 } else { 1 };
        let difference = self.sum(sign, &[(left, direction), (right, -direction)])?;
        difference.plus(-i128::from(matches!(predicate, Ult | Ugt | Slt | Sgt)))
    }

    /// For a test for overflow, the claims that the exact result is not too low and that it is not too high.
    pub(super) fn fits(&self, test: TermId) -> Option<[Linear; 2]> {
        let Shape::Operation { op: IntOp::Overflows(arithmetic), operands: [left, right, _], .. } =
            self.terms[test].shape
        else {
            return None;
        };
        let (op, flag) = arithmetic.operation();
        let sign = if flag == Flags::NSW { Sign::Signed } else { Sign::Unsigned };
        let exact = self.sum_of_parts(&self.parts_of(op, flag, [left, right], sign)?)?;
        within(&exact, sign, self.terms[left].width?)
    }

    /// Whether a test says the same of the signed and of the unsigned readings.
    pub(super) fn has_both_readings(&self, test: TermId) -> bool {
        let Shape::Operation { op: IntOp::ICmp(predicate), flags, .. } = self.terms[test].shape else {
            return false;
        };
        predicate.is_equality() || flags.contains(Flags::SAMESIGN)
    }

    /// What follows if `test` has the value `truth`. An equation has both readings, and gives that of `sign`.
    pub(super) fn consequences(
        &self,
        test: TermId,
        truth: bool,
        sign: Sign,
    ) -> SmallVec<[(Linear, Need); 2]> {
        let Shape::Operation { op, flags, operands: [left, right, _], .. } = self.terms[test].shape else {
            return SmallVec::new();
        };
        let mut found = SmallVec::new();
        let mut add = |claim: Option<Linear>, need| found.extend(claim.map(|claim| (claim, need)));
        match op {
            IntOp::ICmp(predicate) => match if truth { predicate } else { predicate.inverse() } {
                predicate @ (Predicate::Eq | Predicate::Ne) => {
                    let need = || if predicate == Predicate::Eq { Need::Nothing } else { Need::Direction };
                    let difference = self.order(Predicate::Uge, [left, right], sign);
                    add(difference.as_ref().and_then(|difference| difference.times(-1)), need());
                    add(difference, need());
                }
                predicate => {
                    let sign = if flags.contains(Flags::SAMESIGN) { sign } else { Sign::of(predicate) };
                    add(self.order(predicate, [left, right], sign), Need::Nothing);
                }
            },
            _ => match self.fits(test) {
                Some(claims) if !truth => {
                    claims.into_iter().for_each(|claim| add(Some(claim), Need::Nothing))
                }
                // It has passed one limit if it keeps to the other.
                Some([low, high]) => {
                    add(negation(&low), Need::Proof(high.clone()));
                    add(negation(&high), Need::Proof(low));
                }
                None => {}
            },
        }
        found
    }

    /// Adds the bounds of `atom` from below, or from above, that follow from its operation. Some are in its other reading.
    pub(super) fn add_definitions(
        &mut self,
        atom: Atom,
        is_lower: bool,
        found: &mut Vec<Bound>,
    ) -> Option<()> {
        let Shape::Operation { op, mut flags, operands: [first, second, _], .. } =
            self.terms[atom.term].shape
        else {
            return None;
        };
        let (width, point) = (self.terms[atom.term].width?, self.search.point);
        let checked = self.conditions.on(atom.term, point).next().map(|note| note.no_wrap);
        flags |= checked.unwrap_or_default();
        if !flags.contains(atom.sign.no_wrap()) && matches!(op, IntOp::Or | IntOp::Trunc | IntOp::Add) {
            let operands = [first, second].map(|operand| self.facts_at(operand, point));
            flags |= Facts::implied_flags(op, Some(width), &operands[..op.arity()]);
        }
        let direction = if is_lower { 1 } else { -1 };
        // `factor` times the term is at least `limit`, or at most.
        let mut add = |sign, factor: i64, limit: Option<Linear>, need| {
            let mut claim = limit?.times(-direction)?;
            claim.add_atom(Atom { sign, ..atom }, factor * direction)?;
            found.push(Bound { claim, need, origin: Origin::Definition });
            Some(())
        };
        if let Some(parts) = self.parts(atom, flags) {
            let sum = self.sum_of_parts(&parts);
            if parts.is_exact {
                return add(atom.sign, 1, sum, Need::Nothing);
            }
            // The two differ by a multiple of 2^width. So a sum that is not too high is at most the result, and one
            // that is not too low is at least the result.
            if let Some([not_too_low, not_too_high]) = within(sum.as_ref()?, atom.sign, width) {
                add(atom.sign, 1, sum, Need::Proof(if is_lower { not_too_high } else { not_too_low }));
            }
            let other =
                self.parts(atom.converted(), flags).filter(|other| other.is_exact && op != IntOp::SExt)?;
            return add(atom.sign.other(), 1, self.sum_of_parts(&other), Need::Nothing);
        }
        use {IntOp::*, Sign::*};
        let sign = if matches!(op, SMin | SMax | AShr | SDiv | SRem) { Signed } else { Unsigned };
        let of = |terms: &[(TermId, i64)]| self.sum(sign, terms);
        let (left, right, constant) = (of(&[(first, 1)]), of(&[(second, 1)]), self.terms[second].constant());
        let divisor = constant.and_then(|constant| match op {
            LShr | AShr => power_of_two(constant),
            UDiv | SDiv => i64::try_from(sign.read(constant)?).ok().filter(|&divisor| divisor > 0),
            _ => None,
        });
        match (op, is_lower) {
            (ZExt, _) => {
                add(atom.sign, 1, self.sum(Signed, &[(first, 1)]), Need::Nothing);
                add(atom.sign, 1, left, Need::Nothing)
            }
            (UMin | SMin, false) | (UMax | SMax | Or | UAddSat, true) => {
                add(sign, 1, left, Need::Nothing);
                add(sign, 1, right, Need::Nothing)
            }
            (And, false) => {
                add(sign, 1, left, Need::Nothing);
                add(sign, 1, right.filter(|_| constant.is_none()), Need::Nothing)
            }
            // The mask takes away at most the bits that it lacks.
            (And, true) => add(sign, 1, left?.plus(-Unsigned.read(!constant?)?), Need::Nothing),
            (Or | UAddSat, false) => add(sign, 1, of(&[(first, 1), (second, 1)]), Need::Nothing),
            (LShr | AShr | UDiv | SDiv, _) if let Some(divisor) = divisor => {
                // A signed division rounds up below zero, where the others round down.
                let slack = if flags.contains(Flags::EXACT) || !is_lower { 0 } else { divisor - 1 };
                let is_free = op != SDiv || is_lower || flags.contains(Flags::EXACT);
                let need = if is_free { Need::Nothing } else { Need::Proof(left.clone()?) };
                add(sign, divisor, left?.plus((-slack).into()), need)
            }
            (LShr | UDiv | USubSat, false) => add(sign, 1, left, Need::Nothing),
            (AShr, false) => add(sign, 1, left.clone(), Need::Proof(left?)),
            (Shl, true) if flags.contains(Flags::NUW) => add(sign, 1, left, Need::Nothing),
            (USubSat, true) => add(sign, 1, of(&[(first, 1), (second, -1)]), Need::Nothing),
            (URem, false) => {
                add(sign, 1, left, Need::Nothing);
                add(sign, 1, right.filter(|_| constant.is_none())?.plus(-1), Need::Nothing)
            }
            (SRem, false) if constant.is_none() => add(sign, 1, right.clone()?.plus(-1), Need::Proof(right?)),
            (Abs, true) => {
                add(sign, 1, self.sum(Signed, &[(first, 1)]), Need::Nothing);
                add(sign, 1, self.sum(Signed, &[(first, -1)]), Need::Nothing)
            }
            _ => None,
        }
    }
}

/// The claims that `sum` is not too low for a type, and that it is not too high.
fn within(sum: &Linear, sign: Sign, width: u32) -> Option<[Linear; 2]> {
    let [least, greatest] = sign.limits(width)?;
    Some([sum.clone().plus(least.checked_neg()?)?, sum.times(-1)?.plus(greatest)?])
}

pub fn negation(claim: &Linear) -> Option<Linear> {
    claim.times(-1)?.plus(-1)
}

/// What a shift by `amount` multiplies or divides by.
fn power_of_two(amount: Bits) -> Option<i64> {
    if amount.unsigned() < amount.width().min(i64::BITS - 1).into() {
        Some(1 << amount.unsigned())
    } else {
        None
    }
}
