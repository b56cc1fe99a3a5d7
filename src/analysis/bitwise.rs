//! Facts of bit logic, shifts and bit counts. The results are not yet tightened.

use super::transfer::compare;
use super::{Facts, arithmetic};
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::semantics::{Lane, evaluate};

/// Bit logic keeps the copies of the sign bit that both operands have.
fn logic(a: &Facts, b: &Facts, zeros: u128, ones: u128) -> Facts {
    a.blank().with_known(zeros, ones).fitting_signed(a.signed_bits().max(b.signed_bits()))
}

pub fn and(a: &Facts, b: &Facts) -> Facts {
    let mut result = logic(a, b, a.zeros | b.zeros, a.ones & b.ones)
        .unsigned_within(0, a.umax.min(b.umax))
        .signed_within(i128::MIN, a.smax.max(b.smax))
        .one_bit_if(a.at_most_one_bit || b.at_most_one_bit);
    for (value, mask) in [(a, b), (b, a)] {
        let cleared = value.possible() & !mask.ones;
        if cleared == 0 {
            return *value;
        }
        result = result.unsigned_within(value.umin.saturating_sub(cleared), u128::MAX);
        if cleared & a.sign_bit() == 0 {
            result = result.signed_within(value.smin.saturating_sub(cleared as i128), value.smax);
        }
    }
    result
}

pub fn or(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let result = logic(a, b, a.zeros & b.zeros, a.ones | b.ones)
        .unsigned_within(a.umin.max(b.umin), a.umax.saturating_add(b.umax))
        .signed_within(a.smin.min(b.smin), i128::MAX);
    if flags.contains(Flags::DISJOINT) || a.possible() & b.possible() == 0 {
        let sum = arithmetic::add(Flags::NUW | Flags::NSW, a, b);
        return result.with_values_of(&sum);
    }
    result
}

pub fn xor(a: &Facts, b: &Facts) -> Facts {
    let (known, value) = (a.known() & b.known(), a.ones ^ b.ones);
    let result = logic(a, b, !value & known, value & known);
    // Without carries or borrows below the sign bit, it is a sum or a difference.
    let is_empty = |bits: u128| bits & !a.sign_bit() == 0;
    if is_empty(a.possible() & b.possible()) {
        result.with_values_of(&arithmetic::add(Flags::empty(), a, b))
    } else if is_empty(a.possible() & !b.ones) {
        result.with_values_of(&arithmetic::sub(Flags::empty(), b, a))
    } else if is_empty(b.possible() & !a.ones) {
        result.with_values_of(&arithmetic::sub(Flags::empty(), a, b))
    } else {
        result.nonzero_if(compare(Predicate::Eq, a, b) == Some(false))
    }
}

/// The shortest and longest shift that is not poison, given that none longer than `limit` is.
fn amounts(amount: &Facts, limit: u32) -> (u32, u32) {
    let limit = u128::from(limit.min(amount.width - 1));
    (amount.umin.min(limit) as u32, amount.umax.min(limit) as u32)
}

/// The bits that every amount agrees on, found like a barrel shifter: one stage for each bit of the
/// amount. `shift` moves known zeros and ones.
fn shifted_bits(a: &Facts, amount: &Facts, shift: impl Fn((u128, u128), u32) -> (u128, u128)) -> Facts {
    let meaningful = a.width.next_power_of_two() - 1;
    let mut bits = shift((a.zeros, a.ones), amount.ones as u32 & meaningful);
    let mut stages = !amount.known() as u32 & meaningful;
    while stages != 0 && bits != (0, 0) {
        let moved = shift(bits, 1 << stages.trailing_zeros());
        bits = (bits.0 & moved.0, bits.1 & moved.1);
        stages &= stages - 1;
    }
    a.blank().with_known(bits.0, bits.1)
}

pub fn shl(flags: Flags, a: &Facts, amount: &Facts) -> Facts {
    let (least, most) = amounts(amount, u32::MAX);
    let mut result = shifted_bits(a, amount, |(zeros, ones), by| (!(!zeros << by), ones << by))
        .with_known(Bits::low_mask(a.zeros.trailing_ones() + least), 0)
        .one_bit_if(a.at_most_one_bit)
        .nonzero_if((a.ones << most) & a.mask() != 0);
    if flags.contains(Flags::NUW) || a.fits_unsigned(a.width - most) {
        let scale = |value: u128, by: u32| value.saturating_mul(1 << by);
        result = result.unsigned_within(scale(a.umin, least), scale(a.umax, most));
    }
    if flags.contains(Flags::NSW) || a.fits_signed(a.width - most) {
        let scale = |value: i128, by: u32| match value << by {
            scaled if scaled >> by == value => scaled,
            _ => value.saturating_mul(i128::MAX).saturating_mul(2),
        };
        let low = scale(a.smin, if a.smin < 0 { most } else { least });
        let high = scale(a.smax, if a.smax < 0 { least } else { most });
        result = result.signed_within(low, high).nonzero_if(a.is_nonzero());
    }
    result
}

/// An exact shift stops at the lowest set bit.
fn right_amounts(flags: Flags, a: &Facts, amount: &Facts) -> (u32, u32) {
    amounts(amount, if flags.contains(Flags::EXACT) { a.ones.trailing_zeros() } else { u32::MAX })
}

pub fn lshr(flags: Flags, a: &Facts, amount: &Facts) -> Facts {
    let (least, most) = right_amounts(flags, a, amount);
    let mask = a.mask();
    shifted_bits(a, amount, |(zeros, ones), by| (!((!zeros & mask) >> by) & mask, ones >> by))
        .unsigned_within(a.umin >> most, a.umax >> least)
        .nonzero_if(flags.contains(Flags::EXACT) && a.is_nonzero())
        .one_bit_if(a.at_most_one_bit)
}

pub fn ashr(flags: Flags, a: &Facts, amount: &Facts) -> Facts {
    let (least, most) = right_amounts(flags, a, amount);
    let shift = |bits: u128, by: u32| (a.signed(bits) >> by) as u128 & a.mask();
    let low = |f: &dyn Fn(u32) -> u128| f(least).min(f(most));
    let high = |f: &dyn Fn(u32) -> u128| f(least).max(f(most));
    shifted_bits(a, amount, |(zeros, ones), by| (shift(zeros, by), shift(ones, by)))
        .signed_within((a.smin >> least).min(a.smin >> most), (a.smax >> least).max(a.smax >> most))
        .unsigned_within(low(&|by| shift(a.umin, by)), high(&|by| shift(a.umax, by)))
        .nonzero_if(flags.contains(Flags::EXACT) && a.is_nonzero())
        .one_bit_if(a.at_most_one_bit && a.smin >= 0)
}

pub fn count(op: IntOp, flags: Flags, a: &Facts) -> Facts {
    let is_nonzero = a.is_nonzero() || flags.contains(Flags::ZERO_POISON);
    let leading = |value: u128| Bits::new(a.width, value).leading_zeros();
    let (least, most) = match op {
        IntOp::CtPop => {
            let most = if a.at_most_one_bit {
                1
            } else {
                a.possible().count_ones() - u32::from(a.umax != a.possible())
            };
            (a.ones.count_ones().max(is_nonzero.into()), most)
        }
        IntOp::Ctlz => (leading(a.umax), leading(a.umin.max(is_nonzero.into()))),
        _ => {
            let highest = if is_nonzero { a.umax.max(1).ilog2() } else { a.width };
            (a.zeros.trailing_ones(), a.ones.trailing_zeros().min(highest))
        }
    };
    a.blank().unsigned_within(least.into(), most.into())
}

/// Where an operation that only moves bits takes the given bits of its operands.
fn moved(op: IntOp, width: u32, operands: &[u128]) -> u128 {
    let lane =
        |index: usize| operands.get(index).map_or(Lane::Poison, |&bits| Lane::Value(Bits::new(width, bits)));
    let result = evaluate(op, Flags::empty(), width, &[lane(0), lane(1), lane(2)][..operands.len()]);
    result.ok().and_then(Lane::value).map_or(0, Bits::unsigned)
}

pub fn permute(op: IntOp, a: &Facts) -> Facts {
    a.blank()
        .with_known(moved(op, a.width, &[a.zeros]), moved(op, a.width, &[a.ones]))
        .nonzero_if(a.is_nonzero())
        .one_bit_if(a.at_most_one_bit)
}

pub fn funnel(op: IntOp, high: &Facts, low: &Facts, amount: &Facts) -> Facts {
    let Some(amount) = amount.constant() else { return high.blank() };
    let shift = |high_bits, low_bits| moved(op, high.width, &[high_bits, low_bits, amount.unsigned()]);
    high.blank().with_known(shift(high.zeros, low.zeros), shift(high.ones, low.ones))
}
