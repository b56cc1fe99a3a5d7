//! The facts of an operation's result, from those of its operands.

use super::{Facts, arithmetic, bitwise};
use crate::ir::{Arithmetic, Bits, Flags, IntOp, Predicate};
use crate::semantics::{Lane, evaluate};

impl Facts {
    /// The facts of `op`, whose result has `width` bits if it is a modelled integer.
    pub fn transfer(op: IntOp, flags: Flags, width: Option<u32>, operands: &[Self]) -> Self {
        if op == IntOp::Freeze {
            // Frozen poison is any value at all.
            return if operands[0].not_poison { operands[0] } else { Self::unknown(width) }.assume_noundef();
        }
        let mut result = match width {
            Some(width) if are_modelled(operands) => values(op, flags, width, operands),
            None if op == IntOp::Select => {
                Self::unknown(None).with_floats(operands[1].floats.join(operands[2].floats).under(flags))
            }
            _ => Self::unknown(width),
        };
        result.not_poison = operands.iter().all(Self::is_not_poison)
            && !may_shift_too_far(op, operands)
            && (flags.is_empty() || Self::implied_flags(op, width, operands).contains(flags));
        result.not_undef =
            (op != IntOp::AnyExt && !flags.contains(Flags::NSZ) && operands.iter().all(Self::is_not_undef))
                || (result.not_poison && result.umin == result.umax);
        result
    }

    /// The result of comparing two values with these facts, if it is the same for all of them.
    pub fn decides(&self, predicate: Predicate, other: &Self) -> Option<bool> {
        if self.width == 0 || other.width == 0 { None } else { compare(predicate, self, other) }
    }

    /// The flags that would add no poison to `op`.
    pub fn implied_flags(op: IntOp, width: Option<u32>, operands: &[Self]) -> Flags {
        let Some(width) = width.filter(|_| are_modelled(operands)) else { return Flags::empty() };
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let when = |holds: bool, flag: Flags| if holds { flag } else { Flags::empty() };
        let wrapping = |unsigned, signed| {
            let never = |kind| arithmetic::overflows(kind, a, b) == Some(false);
            when(never(unsigned), Flags::NUW) | when(never(signed), Flags::NSW)
        };
        let longest_shift = || b.umax.min((width - 1).into()) as u32;
        match op {
            IntOp::Add => wrapping(Arithmetic::UAdd, Arithmetic::SAdd),
            IntOp::Sub => wrapping(Arithmetic::USub, Arithmetic::SSub),
            IntOp::Mul => wrapping(Arithmetic::UMul, Arithmetic::SMul),
            IntOp::Shl | IntOp::Trunc => {
                let room = if op == IntOp::Shl { width - longest_shift() } else { width };
                when(a.fits_unsigned(room), Flags::NUW) | when(a.fits_signed(room), Flags::NSW)
            }
            IntOp::LShr | IntOp::AShr => when(a.zeros.trailing_ones() >= longest_shift(), Flags::EXACT),
            IntOp::UDiv | IntOp::SDiv => {
                when(b.at_most_one_bit && a.zeros.trailing_ones() >= b.umax.max(1).ilog2(), Flags::EXACT)
            }
            IntOp::Or => when(a.possible() & b.possible() == 0, Flags::DISJOINT),
            IntOp::ZExt => when(a.smin >= 0, Flags::NNEG),
            IntOp::ICmp(_) => {
                when(((a.zeros & b.zeros) | (a.ones & b.ones)) & a.sign_bit() != 0, Flags::SAMESIGN)
            }
            IntOp::Abs => when(a.smin != a.signed(a.sign_bit()), Flags::MIN_POISON),
            IntOp::Ctlz | IntOp::Cttz => when(a.is_nonzero(), Flags::ZERO_POISON),
            _ => Flags::empty(),
        }
    }
}

fn are_modelled(operands: &[Facts]) -> bool {
    operands.iter().all(|operand| operand.width != 0)
}

fn may_shift_too_far(op: IntOp, operands: &[Facts]) -> bool {
    matches!(op, IntOp::Shl | IntOp::LShr | IntOp::AShr | IntOp::UShlSat | IntOp::SShlSat)
        && operands[1].umax >= operands[1].width.into()
}

/// The values that the result may have. What this says about poison and `undef` means nothing.
fn values(op: IntOp, flags: Flags, width: u32, operands: &[Facts]) -> Facts {
    use IntOp::*;
    let blank = Facts::unknown(Some(width));
    if op != AnyExt && operands.iter().all(|operand| operand.umin == operand.umax) {
        let lane =
            |index: usize| operands.get(index).and_then(Facts::constant).map_or(Lane::Poison, Lane::Value);
        let result = evaluate(op, flags, width, &[lane(0), lane(1), lane(2)][..operands.len()]);
        return Facts::poison_or(result.ok().and_then(Lane::value).unwrap_or(Bits::zero(width)));
    }
    let (a, b) = (&operands[0], &operands[operands.len().min(2) - 1]);
    let is_opaque = match op {
        Add | Sub | Xor => flags.is_empty() && (a.is_any_value() || b.is_any_value()),
        Mul | And | Or | Trunc | ICmp(_) => a.is_any_value() && b.is_any_value(),
        _ => false,
    };
    if is_opaque {
        return blank;
    }
    let truth =
        |decided: Option<bool>| decided.map_or(blank, |value| Facts::poison_or(Bits::from_bool(value)));
    match op {
        Freeze => return *a,
        Select => {
            return match a.constant() {
                Some(condition) => operands[if condition.is_zero() { 2 } else { 1 }],
                None => operands[1].join(&operands[2]),
            };
        }
        ICmp(predicate) => {
            let in_other_order = || compare(predicate.other_signedness(), a, b);
            return truth(
                compare(predicate, a, b).or_else(|| flags.contains(Flags::SAMESIGN).then(in_other_order)?),
            );
        }
        Overflows(kind) => return truth(arithmetic::overflows(kind, a, b)),
        Add => arithmetic::add(flags, a, b),
        Sub => arithmetic::sub(flags, a, b),
        Mul => arithmetic::mul(flags, a, b),
        UDiv => arithmetic::udiv(flags, a, b),
        SDiv => arithmetic::sdiv(flags, a, b),
        URem => arithmetic::urem(a, b),
        SRem => arithmetic::srem(a, b),
        Abs => arithmetic::abs(flags, a),
        UAddSat | SAddSat | USubSat | SSubSat => arithmetic::saturating(op, a, b),
        UShlSat => blank.unsigned_within(a.umin, u128::MAX),
        SShlSat => blank.with_known(a.zeros & a.sign_bit(), a.ones & a.sign_bit()).nonzero_if(a.is_nonzero()),
        Shl => bitwise::shl(flags, a, b),
        LShr => bitwise::lshr(flags, a, b),
        AShr => bitwise::ashr(flags, a, b),
        And => bitwise::and(a, b),
        Or => bitwise::or(flags, a, b),
        Xor => bitwise::xor(a, b),
        CtPop | Ctlz | Cttz => bitwise::count(op, flags, a),
        BSwap | BitReverse => bitwise::permute(op, a),
        FShl | FShr => bitwise::funnel(op, a, b, &operands[2]),
        Trunc => truncate(flags, blank, a),
        ZExt => {
            let highest = if flags.contains(Flags::NNEG) { a.smax.max(0) as u128 } else { a.umax };
            blank.with_known(a.zeros, a.ones).unsigned_within(a.umin, highest).one_bit_if(a.at_most_one_bit)
        }
        SExt => {
            let extend = |bits| a.signed(bits) as u128 & blank.umax;
            let bounded = blank.signed_within(a.smin, a.smax).unsigned_within(extend(a.umin), extend(a.umax));
            bounded.with_known(extend(a.zeros), extend(a.ones)).one_bit_if(a.at_most_one_bit && a.smin >= 0)
        }
        AnyExt => blank.with_known(a.zeros, a.ones).unsigned_within(a.umin, u128::MAX),
        UMin => extremum(Predicate::Ule, a, b),
        UMax => extremum(Predicate::Uge, a, b),
        SMin => extremum(Predicate::Sle, a, b),
        SMax => extremum(Predicate::Sge, a, b),
        UCmp => three_way(Predicate::Ult, blank, a, b),
        SCmp => three_way(Predicate::Slt, blank, a, b),
    }
    .tightened()
}

/// The result of a compare, if the facts decide it.
pub(super) fn compare(predicate: Predicate, a: &Facts, b: &Facts) -> Option<bool> {
    let decide = |always: bool, never: bool| (always || never).then_some(always);
    match predicate {
        Predicate::Eq => {
            let share_a_value = match b.constant() {
                Some(value) => a.admits(value),
                None => a.is_any_value() || b.is_any_value() || a.with_values_of(b).consistent().is_some(),
            };
            decide(a.umin == b.umax && a.umax == b.umin, !share_a_value)
        }
        Predicate::Ult => decide(a.umax < b.umin, a.umin >= b.umax),
        Predicate::Slt => decide(a.smax < b.smin, a.smin >= b.smax),
        Predicate::Ugt | Predicate::Sgt => compare(predicate.swapped(), b, a),
        _ => compare(predicate.inverse(), a, b).map(|opposite| !opposite),
    }
}

fn truncate(flags: Flags, blank: Facts, a: &Facts) -> Facts {
    let mut result = blank.with_known(a.zeros, a.ones).one_bit_if(a.at_most_one_bit);
    if flags.contains(Flags::NUW) {
        result = result.unsigned_within(a.umin, a.umax);
    }
    if flags.contains(Flags::NSW) {
        result = result.signed_within(a.smin, a.smax).nonzero_if(a.is_nonzero());
        if flags.contains(Flags::NUW) {
            result = result.signed_within(0, i128::MAX);
        }
    }
    let result = result.nonzero_if(a.is_nonzero() && a.fits_signed(blank.width));
    a.arcs().into_iter().fold(result, |result, (start, span)| result.on_arc(start, span))
}

/// The operand that stands in the relation `wins` to the other.
fn extremum(wins: Predicate, a: &Facts, b: &Facts) -> Facts {
    match (compare(wins, a, b), compare(wins, b, a)) {
        (Some(true), _) => *a,
        (_, Some(true)) => *b,
        _ => a.given(wins, b).join(&b.given(wins, a)),
    }
}

fn three_way(less: Predicate, blank: Facts, a: &Facts, b: &Facts) -> Facts {
    let may_be = |predicate| compare(predicate, a, b) != Some(false);
    [(less, -1), (Predicate::Eq, 0), (less.swapped(), 1)]
        .into_iter()
        .filter(|&(predicate, _)| may_be(predicate))
        .map(|(_, result)| Facts::poison_or(Bits::from_signed(blank.width, result)))
        .reduce(|some, others| some.join(&others))
        .unwrap_or(blank)
}
