//! Collects like terms in a sum, and on the two sides of an equation.

use smallvec::{SmallVec, smallvec};

use super::cone::{Cone, Expr};
use crate::ir::{Bits, Flags, IntOp, Predicate};

/// A constant plus multiples of terms.
struct Sum {
    constant: Bits,
    summands: Vec<Summand>,
    /// The operations of the cone that would go with it.
    size: usize,
}

/// `coefficient * factor * term`.
#[derive(Clone, Copy)]
struct Summand {
    coefficient: Bits,
    factor: Option<usize>,
    term: usize,
}

impl Sum {
    /// Pushes the coefficients of some terms down through the linear operations.
    fn expand(cone: &Cone, starts: &[(usize, Bits)]) -> Self {
        let zero = Bits::zero(starts[0].1.width());
        let mut coefficients: SmallVec<[Option<Bits>; 32]> = smallvec![None; cone.terms.len()];
        let mut sum = Self { constant: zero, summands: Vec::new(), size: 0 };
        let mut parts: SmallVec<[(usize, Bits); 2]> = starts.into();
        for term in (0..cone.terms.len()).rev() {
            for (part, more) in parts.drain(..) {
                coefficients[part] = Some(coefficients[part].unwrap_or(zero) + more);
            }
            let Some(coefficient) = coefficients[term] else { continue };
            if let Some(value) = cone.constant(term) {
                sum.constant = sum.constant + coefficient * value;
            } else if let Some(linear) = linear_parts(cone, term) {
                parts.extend(linear.into_iter().map(|(part, scale)| (part, scale * coefficient)));
                sum.size += usize::from(!cone.terms[term].is_shared);
            } else if !coefficient.is_zero() {
                sum.summands.insert(0, Summand { coefficient, factor: None, term });
            }
        }
        sum.find_common_factors(cone);
        sum
    }

    fn find_common_factors(&mut self, cone: &Cone) {
        let factors = |summand: &Summand| {
            let product =
                cone.terms[summand.term].operation.as_ref().filter(|operation| operation.op == IntOp::Mul);
            product.map_or(&[][..], |product| &product.operands)
        };
        let before = self.summands.clone();
        for summand in &mut self.summands {
            let own = factors(summand);
            let is_common = |factor: &usize| {
                before.iter().any(|other| other.term != summand.term && factors(other).contains(factor))
            };
            if let Some(position) = own.iter().position(is_common) {
                (summand.factor, summand.term) = (Some(own[position]), own[1 - position]);
                self.size += 1;
            }
        }
    }

    /// Summands whose scale is the same but for the sign are scaled together. Each comes with whether it is subtracted.
    fn groups(&self) -> Vec<(Expr, bool)> {
        let width = self.constant.width();
        let magnitude = |summand: &Summand| summand.coefficient.min(-summand.coefficient);
        let mut left = self.summands.clone();
        let mut groups = Vec::new();
        while let Some(&first) = left.first() {
            let scale = magnitude(&first);
            let alike =
                left.extract_if(.., |other| magnitude(other) == scale && other.factor == first.factor);
            let signed: Vec<_> =
                alike.map(|summand| (Expr::Term(summand.term), summand.coefficient != scale)).collect();
            if scale.unsigned() == 1 && first.factor.is_none() {
                groups.extend(signed);
            } else if let Some((mut group, mut is_negated)) = chain(signed, width) {
                if let Some(factor) = first.factor {
                    group = Expr::apply(IntOp::Mul, width, [group, Expr::Term(factor)]);
                }
                if scale.unsigned() != 1 {
                    let constant = if std::mem::take(&mut is_negated) { -scale } else { scale };
                    group = scaled(group, constant);
                }
                groups.push((group, is_negated));
            }
        }
        groups
    }
}

fn scaled(value: Expr, by: Bits) -> Expr {
    let width = by.width();
    if by.unsigned().is_power_of_two() {
        return Expr::apply(
            IntOp::Shl,
            width,
            [value, Expr::Constant(Bits::new(width, by.trailing_zeros().into()))],
        );
    }
    Expr::apply(IntOp::Mul, width, [value, Expr::Constant(by)])
}

/// The operands of a linear operation, each with its scale.
fn linear_parts(cone: &Cone, term: usize) -> Option<SmallVec<[(usize, Bits); 2]>> {
    let (operation, width) = (cone.terms[term].operation.as_ref()?, cone.terms[term].width);
    let (&[a, b], one) = (&operation.operands[..], Bits::new(width, 1)) else { return None };
    Some(match (operation.op, cone.constant(b)) {
        (IntOp::Add, _) => smallvec![(a, one), (b, one)],
        (IntOp::Or, _) if operation.flags.contains(Flags::DISJOINT) => smallvec![(a, one), (b, one)],
        (IntOp::Sub, _) => smallvec![(a, one), (b, -one)],
        (IntOp::Xor, Some(mask)) if mask.is_all_ones() => smallvec![(a, -one), (b, one)],
        (IntOp::Mul, Some(factor)) => smallvec![(a, factor)],
        (IntOp::Shl, Some(amount)) if amount.unsigned() < width.into() => {
            smallvec![(a, one.shift_left(amount.unsigned() as u32))]
        }
        _ => return None,
    })
}

/// Adds and subtracts the parts. If all are subtracted, it is their sum, and true for "to be subtracted".
fn chain(mut parts: Vec<(Expr, bool)>, width: u32) -> Option<(Expr, bool)> {
    parts.sort_by_key(|(_, is_subtracted)| *is_subtracted);
    parts.into_iter().reduce(|(sum, is_negated), (part, is_subtracted)| {
        (
            Expr::apply(
                if is_negated == is_subtracted { IntOp::Add } else { IntOp::Sub },
                width,
                [sum, part],
            ),
            is_negated,
        )
    })
}

fn total(parts: Vec<(Expr, bool)>, constant: Bits) -> Expr {
    match chain(parts, constant.width()) {
        None => Expr::Constant(constant),
        Some((sum, true)) => Expr::apply(IntOp::Sub, constant.width(), [Expr::Constant(constant), sum]),
        Some((sum, false)) if constant.is_zero() => sum,
        Some((sum, false)) => Expr::apply(IntOp::Add, constant.width(), [sum, Expr::Constant(constant)]),
    }
}

/// Whether an operation on those `below` may be a sum with like terms.
pub fn may_collect(op: IntOp, below: &[IntOp]) -> bool {
    use IntOp::*;
    match op {
        Add | Sub => below.iter().any(|op| matches!(op, Add | Sub | Mul | Shl | Or | Xor)),
        Mul | Shl | Or | Xor | ICmp(Predicate::Eq | Predicate::Ne) => {
            below.iter().any(|op| matches!(op, Add | Sub | Mul))
        }
        _ => false,
    }
}

/// A form of the root with fewer operations. It uses no term more often than the root does.
pub fn collect_like_terms(cone: &Cone) -> Option<Expr> {
    let root = cone.terms[cone.root()].operation.as_ref()?;
    let one = Bits::new(cone.terms[root.operands[0]].width, 1);
    if let IntOp::ICmp(predicate) = root.op {
        if !predicate.is_equality() {
            return None;
        }
        let sum = Sum::expand(cone, &[(root.operands[0], one), (root.operands[1], -one)]);
        let (right, left): (Vec<_>, Vec<_>) =
            sum.groups().into_iter().partition(|(_, is_subtracted)| *is_subtracted);
        let right: Vec<_> = right.into_iter().map(|(part, _)| (part, false)).collect();
        let zero = Bits::zero(one.width());
        let sides = if left.is_empty() {
            [total(right, zero), total(left, sum.constant)]
        } else {
            [total(left, zero), total(right, -sum.constant)]
        };
        return Some(Expr::apply(root.op, 1, sides)).filter(|equation| equation.size() <= sum.size);
    }
    linear_parts(cone, cone.root())?;
    let sum = Sum::expand(cone, &[(cone.root(), one)]);
    (sum.size > 1 || sum.summands.len() < 2)
        .then(|| total(sum.groups(), sum.constant))
        .filter(|collected| collected.size() < sum.size)
}
