//! Facts of sums, products and quotients. The results are not yet tightened.

use super::Facts;
use super::transfer::compare;
use crate::ir::{Arithmetic, Bits, Flags, IntOp, Predicate};

/// The known zeros and ones of `a + b + carry`, from those of `a` and `b`.
fn sum_bits(a: (u128, u128), b: (u128, u128), carry: u128) -> (u128, u128) {
    let greatest = (!a.0).wrapping_add(!b.0).wrapping_add(carry);
    let least = a.1.wrapping_add(b.1).wrapping_add(carry);
    let known_carries = !(greatest ^ a.0 ^ b.0) | (least ^ a.1 ^ b.1);
    let known = (a.0 | a.1) & (b.0 | b.1) & known_carries;
    (!least & known, least & known)
}

pub fn add(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let (zeros, ones) = sum_bits((a.zeros, a.ones), (b.zeros, b.ones), 0);
    let mut sum = a.blank().with_known(zeros, ones);
    if flags.contains(Flags::NUW) {
        sum = sum.unsigned_within(a.umin.saturating_add(b.umin), a.umax.saturating_add(b.umax));
    }
    if flags.contains(Flags::NSW) {
        sum = sum.signed_within(a.smin.saturating_add(b.smin), a.smax.saturating_add(b.smax));
    }
    for (a_start, a_span) in a.arcs() {
        for (b_start, b_span) in b.arcs() {
            sum = sum.on_arc(a_start.wrapping_add(b_start), a_span.saturating_add(b_span));
        }
    }
    sum
}

pub fn sub(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let (zeros, ones) = sum_bits((a.zeros, a.ones), (b.ones, b.zeros), 1);
    let mut difference = a.blank().with_known(zeros, ones);
    if flags.contains(Flags::NUW) {
        difference = difference.unsigned_within(a.umin.saturating_sub(b.umax), a.umax.saturating_sub(b.umin));
    }
    if flags.contains(Flags::NSW) {
        difference = difference.signed_within(a.smin.saturating_sub(b.smax), a.smax.saturating_sub(b.smin));
    }
    for (a_start, a_span) in a.arcs() {
        for (b_start, b_span) in b.arcs() {
            let start = a_start.wrapping_sub(b_start).wrapping_sub(b_span);
            difference = difference.on_arc(start, a_span.saturating_add(b_span));
        }
    }
    difference.nonzero_if(compare(Predicate::Eq, a, b) == Some(false))
}

/// The least and greatest of what `f` gives at the corners of two ranges.
fn corners(a: (i128, i128), b: (i128, i128), f: impl Fn(i128, i128) -> i128) -> (i128, i128) {
    let [p, q, r, s] = [f(a.0, b.0), f(a.0, b.1), f(a.1, b.0), f(a.1, b.1)];
    (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

pub fn mul(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    // An unknown bit of one factor first shows in the product above the trailing zeros of the other.
    let reach = |x: &Facts, y: &Facts| x.known().trailing_ones() + y.zeros.trailing_ones();
    let known = Bits::low_mask(reach(a, b).min(reach(b, a)));
    let low = a.ones.wrapping_mul(b.ones);
    let mut product = a.blank().with_known(!low & known, low & known);
    let mut keeps_nonzero = (a.ones | b.ones) & 1 == 1;
    if flags.contains(Flags::NUW) || overflows(Arithmetic::UMul, a, b) == Some(false) {
        product = product.unsigned_within(a.umin.saturating_mul(b.umin), a.umax.saturating_mul(b.umax));
    }
    if flags.contains(Flags::NSW) || overflows(Arithmetic::SMul, a, b) == Some(false) {
        let (low, high) = corners(a.signed_range(), b.signed_range(), i128::saturating_mul);
        product = product.signed_within(low, high);
        keeps_nonzero = true;
    }
    product
        .nonzero_if(keeps_nonzero && a.is_nonzero() && b.is_nonzero())
        .one_bit_if(a.at_most_one_bit && b.at_most_one_bit)
}

/// What a quotient without remainder adds: it has the trailing zeros that the divisor does not take.
fn quotient(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    if !flags.contains(Flags::EXACT) {
        return a.blank();
    }
    let taken = b.ones.trailing_zeros().min(b.umax.max(1).ilog2());
    let zeros = Bits::low_mask(a.zeros.trailing_ones().saturating_sub(taken));
    a.blank().with_known(zeros, a.ones & 1).nonzero_if(a.is_nonzero())
}

pub fn udiv(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    quotient(flags, a, b)
        .unsigned_within(a.umin / b.umax.max(1), a.umax / b.umin.max(1))
        .one_bit_if(a.at_most_one_bit && (b.at_most_one_bit || flags.contains(Flags::EXACT)))
}

pub fn sdiv(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let positive = (b.smax > 0).then(|| (b.umin.max(1) as i128, b.smax));
    let negative = (b.smin < 0).then(|| (b.smin, b.signed(b.umax)));
    let (low, high) = [positive, negative]
        .into_iter()
        .flatten()
        .map(|divisors| corners(a.signed_range(), divisors, i128::saturating_div))
        .fold((i128::MAX, i128::MIN), |hull, part| (hull.0.min(part.0), hull.1.max(part.1)));
    quotient(flags, a, b).signed_within(low, high)
}

/// A remainder differs from the dividend by a multiple of the divisor, so their low bits agree.
fn remainder(a: &Facts, b: &Facts) -> Facts {
    let low = Bits::low_mask(b.zeros.trailing_ones());
    a.blank().with_known(a.zeros & low, a.ones & low)
}

pub fn urem(a: &Facts, b: &Facts) -> Facts {
    if a.umax < b.umin {
        return *a;
    }
    remainder(a, b).unsigned_within(0, a.umax.min(b.umax.saturating_sub(1)))
}

pub fn srem(a: &Facts, b: &Facts) -> Facts {
    let limit = b.smin.unsigned_abs().max(b.smax.unsigned_abs()).saturating_sub(1) as i128;
    remainder(a, b).signed_within(a.smin.clamp(-limit, 0), a.smax.clamp(0, limit))
}

pub fn abs(flags: Flags, a: &Facts) -> Facts {
    if a.smin >= 0 {
        return *a;
    }
    let nearest_negative = a.signed(a.umax).unsigned_abs();
    let lowest = if a.smax < 0 { nearest_negative } else { nearest_negative.min(a.umin) };
    let highest = a.smin.unsigned_abs().max(a.smax.unsigned_abs());
    // Negation keeps the lowest set bit and the zeros below it.
    let kept = Bits::low_mask(a.zeros.trailing_ones() + 1);
    let sign = if flags.contains(Flags::MIN_POISON) { a.sign_bit() } else { 0 };
    a.blank()
        .with_known((a.zeros & Bits::low_mask(a.zeros.trailing_ones())) | sign, a.ones & kept)
        .unsigned_within(lowest, highest)
        .one_bit_if(a.at_most_one_bit)
}

pub fn saturating(op: IntOp, a: &Facts, b: &Facts) -> Facts {
    let all = a.blank();
    let unsigned = |low: u128, high| all.unsigned_within(low.min(all.umax), high);
    let signed = |low: i128, high: i128| all.signed_within(low.min(all.smax), high.max(all.smin));
    match op {
        IntOp::UAddSat => unsigned(a.umin.saturating_add(b.umin), a.umax.saturating_add(b.umax)),
        IntOp::USubSat => unsigned(a.umin.saturating_sub(b.umax), a.umax.saturating_sub(b.umin)),
        IntOp::SAddSat => signed(a.smin.saturating_add(b.smin), a.smax.saturating_add(b.smax)),
        _ => signed(a.smin.saturating_sub(b.smax), a.smax.saturating_sub(b.smin)),
    }
}

/// Whether it overflows, if the facts decide that.
pub fn overflows(kind: Arithmetic, a: &Facts, b: &Facts) -> Option<bool> {
    let all = a.blank();
    let unsigned = |least: Option<u128>, greatest: Option<u128>| {
        let fits = |result: Option<u128>| result.is_some_and(|result| result <= all.umax);
        (fits(least) == fits(greatest)).then(|| !fits(least))
    };
    // The results at the corners lie below the type's range, in it, or above it.
    let signed = |exact: fn(i128, i128) -> Option<i128>, saturated: fn(i128, i128) -> i128| {
        let side = |x, y| match exact(x, y) {
            Some(result) if (all.smin..=all.smax).contains(&result) => 0,
            _ => saturated(x, y).signum(),
        };
        let (low, high) = corners(a.signed_range(), b.signed_range(), side);
        (low == high).then_some(low != 0)
    };
    match kind {
        Arithmetic::UAdd => unsigned(a.umin.checked_add(b.umin), a.umax.checked_add(b.umax)),
        Arithmetic::UMul => unsigned(a.umin.checked_mul(b.umin), a.umax.checked_mul(b.umax)),
        Arithmetic::USub => compare(Predicate::Ult, a, b),
        Arithmetic::SAdd => signed(i128::checked_add, i128::saturating_add),
        Arithmetic::SSub => signed(i128::checked_sub, i128::saturating_sub),
        Arithmetic::SMul => signed(i128::checked_mul, i128::saturating_mul),
    }
}
