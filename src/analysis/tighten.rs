//! Adding constraints to facts. Each leaves them loose, and `tightened` ends a series of them.

use super::Facts;
use crate::ir::Bits;

impl Facts {
    /// Nothing about a value of the same width.
    pub(super) fn blank(&self) -> Self {
        Self::unknown(self.width())
    }

    pub(super) fn with_known(mut self, zeros: u128, ones: u128) -> Self {
        self.zeros |= zeros & self.mask();
        self.ones |= ones & self.mask();
        self
    }

    pub(super) fn unsigned_within(mut self, low: u128, high: u128) -> Self {
        self.umin = self.umin.max(low);
        self.umax = self.umax.min(high);
        self
    }

    pub(super) fn signed_within(mut self, low: i128, high: i128) -> Self {
        self.smin = self.smin.max(low);
        self.smax = self.smax.min(high);
        self
    }

    pub(super) fn nonzero_if(self, condition: bool) -> Self {
        self.unsigned_within(condition.into(), u128::MAX)
    }

    pub(super) fn one_bit_if(mut self, condition: bool) -> Self {
        self.at_most_one_bit |= condition;
        self
    }

    /// The sign extension of a value of `bits` bits.
    pub(super) fn fitting_signed(self, bits: u32) -> Self {
        let limit = Bits::low_mask(bits - 1) as i128;
        self.signed_within(!limit, limit)
    }

    pub(super) fn with_values_of(self, other: &Self) -> Self {
        self.with_known(other.zeros, other.ones)
            .unsigned_within(other.umin, other.umax)
            .signed_within(other.smin, other.smax)
            .one_bit_if(other.at_most_one_bit)
    }

    /// One of `start`, `start + 1`, ..., `start + span`, which may wrap around.
    pub(super) fn on_arc(mut self, start: u128, span: u128) -> Self {
        let mask = self.mask();
        if span < mask {
            let (first, last) = (start & mask, start.wrapping_add(span) & mask);
            (self.umin, self.umax) = clip((self.umin, self.umax), first, last);
            (self.smin, self.smax) = clip((self.smin, self.smax), self.signed(first), self.signed(last));
        }
        self
    }

    /// Its two ranges, each as the start and span of an arc.
    pub(super) fn arcs(&self) -> [(u128, u128); 2] {
        [(self.umin, self.umax - self.umin), (self.smin as u128, self.smax.abs_diff(self.smin))]
    }

    pub(super) fn tightened(self) -> Self {
        self.consistent().unwrap_or_else(|| Self::poison_or(Bits::zero(self.width)))
    }

    /// The tight form, or none if no value has these facts.
    pub(super) fn consistent(mut self) -> Option<Self> {
        if self.zeros & self.ones != 0 || self.umin > self.umax || self.smin > self.smax {
            return None;
        }
        let (mask, sign) = (self.mask(), self.sign_bit());
        if self.known() != 0 {
            (self.umin, self.umax) = snap(self.umin, self.umax, self.zeros, self.ones, mask)?;
            // Flipping the sign bit turns the signed order into the unsigned one.
            let flip = self.known() & sign;
            let biased = |value: i128| (value as u128 ^ sign) & mask;
            let (low, high) =
                snap(biased(self.smin), biased(self.smax), self.zeros ^ flip, self.ones ^ flip, mask)?;
            (self.smin, self.smax) = (self.signed(low ^ sign), self.signed(high ^ sign));
        }

        // Together the ranges describe one interval of each sign.
        let nonnegative = (self.smax >= 0)
            .then(|| (self.umin.max(self.smin.max(0) as u128), self.umax.min(self.smax as u128)))
            .filter(|(low, high)| low <= high);
        let negative = (self.smin < 0)
            .then(|| {
                (self.umin.max(self.smin as u128 & mask), self.umax.min(self.smax.min(-1) as u128 & mask))
            })
            .filter(|(low, high)| low <= high);
        let (first, second) = (nonnegative.or(negative)?, negative.or(nonnegative)?);
        (self.umin, self.umax) = (first.0, second.1);
        (self.smin, self.smax) = (self.signed(second.0), self.signed(first.1));
        let varying = smear(first.0 ^ first.1) | smear(second.0 ^ second.1) | (first.0 ^ second.0);
        self = self.with_known(!first.0 & !varying, first.0 & !varying);

        let possible = self.possible();
        if possible & possible.wrapping_sub(1) == 0 {
            self.at_most_one_bit = true;
        } else if self.at_most_one_bit {
            return self.narrowed_to_one_bit();
        } else {
            self.at_most_one_bit = self.umax <= 2;
        }
        Some(self)
    }

    fn narrowed_to_one_bit(self) -> Option<Self> {
        let sign = self.sign_bit();
        let below_sign = if self.smax > 0 { smear(self.smax as u128) } else { 0 };
        let in_signed_range = below_sign | if self.smin == self.signed(sign) { sign } else { 0 };
        let candidates = self.possible() & in_signed_range & !smear(self.umin.saturating_sub(1));
        let candidates = if self.ones == 0 { candidates } else { candidates & self.ones };
        let highest = |bits: u128| smear(bits) ^ smear(bits) >> 1;
        let extremes =
            [candidates & candidates.wrapping_neg(), highest(candidates & !sign), highest(candidates)];
        let hull = extremes
            .into_iter()
            .filter(|&value| value != 0)
            .chain((self.umin == 0).then_some(0))
            .map(|value| Self::poison_or(Bits::new(self.width, value)))
            .reduce(|a, b| a.join(&b))?;
        Some(Self {
            zeros: !candidates & self.mask(),
            not_poison: self.not_poison,
            not_undef: self.not_undef,
            ..hull
        })
    }
}

/// All bits from the highest set one down.
pub(super) fn smear(bits: u128) -> u128 {
    Bits::low_mask(u128::BITS - bits.leading_zeros())
}

/// The hull of what `low..=high` shares with the wrapping interval from `first` to `last`.
fn clip<T: Ord + Copy>((low, high): (T, T), first: T, last: T) -> (T, T) {
    let wraps = first > last;
    (
        if wraps && low <= last { low } else { low.max(first) },
        if wraps && high >= first { high } else { high.min(last) },
    )
}

/// Moves both bounds inward to values that have the known bits.
fn snap(low: u128, high: u128, zeros: u128, ones: u128, mask: u128) -> Option<(u128, u128)> {
    let low = least_from(low, zeros, ones, mask)?;
    let high = mask ^ least_from(mask ^ high, ones, zeros, mask)?;
    (low <= high).then_some((low, high))
}

/// The least value from `start` on that has the known bits.
fn least_from(start: u128, zeros: u128, ones: u128, mask: u128) -> Option<u128> {
    let wrong = (start & zeros) | (!start & ones);
    if wrong == 0 {
        return Some(start);
    }
    // Set the lowest bit that can be set at or above the highest wrong one, and minimize the rest.
    let settable = !start & !zeros & mask & !(smear(wrong) >> 1);
    let raised = settable & settable.wrapping_neg();
    (raised != 0).then(|| (start & !(raised - 1)) | raised | ones)
}
