//! What is known about one value, and how two pieces of knowledge combine.

use std::fmt;

use super::FloatFacts;
use crate::ir::{Bits, Constant, ConstantKind, Float, FloatClasses, Predicate, Type};

/// What holds for every lane of a value unless that lane is poison, for every choice of `undef`.
///
/// The bits and the two ranges are kept tight against each other. Facts that contradict each other
/// describe poison or dead code, of which anything is true, and become "zero or poison".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    pub(super) zeros: u128,
    pub(super) ones: u128,
    pub(super) umin: u128,
    pub(super) umax: u128,
    pub(super) smin: i128,
    pub(super) smax: i128,
    /// Zero for a value that is no modelled integer.
    pub(super) width: u32,
    pub(super) at_most_one_bit: bool,
    pub(super) not_poison: bool,
    pub(super) not_undef: bool,
    /// Unknown for a value that is no modelled float.
    pub(super) floats: FloatFacts,
}

impl Facts {
    /// Nothing but the width, which is `None` for all but modelled integers.
    pub fn unknown(width: Option<u32>) -> Self {
        let mask = Bits::low_mask(width.unwrap_or(Bits::MAX_WIDTH));
        let smax = (mask >> 1) as i128;
        Self {
            zeros: 0,
            ones: 0,
            umin: 0,
            umax: mask,
            smin: !smax,
            smax,
            width: width.unwrap_or(0),
            at_most_one_bit: mask == 1,
            not_poison: false,
            not_undef: false,
            floats: FloatFacts::UNKNOWN,
        }
    }

    pub fn exactly(value: Bits) -> Self {
        Self::poison_or(value).assume_noundef()
    }

    /// The integer or float of type `ty` that has these bits.
    pub fn of_bits(ty: Type, bits: Bits) -> Self {
        match ty.modelled_float() {
            Some(kind) => {
                Self::unknown(None).with_floats(FloatFacts::exactly(Float::new(kind, bits))).assume_noundef()
            }
            None => Self::exactly(bits),
        }
    }

    pub(super) fn poison_or(value: Bits) -> Self {
        let (unsigned, signed) = (value.unsigned(), value.signed());
        Self {
            zeros: (!value).unsigned(),
            ones: unsigned,
            umin: unsigned,
            umax: unsigned,
            smin: signed,
            smax: signed,
            width: value.width(),
            at_most_one_bit: unsigned & unsigned.wrapping_sub(1) == 0,
            not_poison: false,
            not_undef: false,
            floats: FloatFacts::UNKNOWN,
        }
    }

    pub fn of_constant(constant: Constant) -> Self {
        let unknown = Self::unknown(constant.ty().modelled_width());
        match constant.kind() {
            ConstantKind::Int(value) => Self::exactly(*value),
            ConstantKind::Float(value) => Self::of_bits(constant.ty(), value.bits()),
            ConstantKind::Poison if constant.ty().modelled_float().is_some() => {
                Self { not_undef: true, floats: FloatFacts::of(FloatClasses::empty()), ..unknown }
            }
            ConstantKind::Poison => Self { not_undef: true, ..unknown },
            ConstantKind::Zero
            | ConstantKind::Global(_)
            | ConstantKind::Bytes(_)
            | ConstantKind::Number(_) => unknown.assume_noundef(),
            ConstantKind::Aggregate(elements) => {
                let (mut values, mut not_poison, mut not_undef) = (None, true, true);
                for &element in elements {
                    // Nested aggregates are not searched, so that this does not recurse.
                    let facts = match element.kind() {
                        ConstantKind::Aggregate(_) => Self::unknown(None),
                        _ => Self::of_constant(element),
                    };
                    not_poison &= facts.not_poison;
                    not_undef &= facts.not_undef;
                    if constant.ty().lane_width().is_some() && !element.is_poison() {
                        values = Some(values.map_or(facts, |earlier| facts.join(&earlier)));
                    }
                }
                Self { not_poison, not_undef, ..values.unwrap_or(unknown) }
            }
            ConstantKind::Undef | ConstantKind::Expression { .. } | ConstantKind::Other(_) => unknown,
        }
    }

    /// The values from `low` up to `high_exclusive`, wrapping around. Equal bounds say nothing.
    pub fn in_range(low: Bits, high_exclusive: Bits) -> Self {
        let span = (high_exclusive - low).unsigned().wrapping_sub(1);
        Self::unknown(Some(low.width())).on_arc(low.unsigned(), span).tightened()
    }

    pub fn with_bits(zeros: Bits, ones: Bits) -> Self {
        Self::unknown(Some(zeros.width())).with_known(zeros.unsigned(), ones.unsigned()).tightened()
    }

    /// What this value is if `self predicate other` is true.
    pub fn given(&self, predicate: Predicate, other: &Self) -> Self {
        if self.width == 0 || self.width != other.width {
            return *self;
        }
        let all = *self;
        match predicate {
            Predicate::Eq => all.with_values_of(other),
            Predicate::Ne if other.umin == other.umax => {
                all.on_arc(other.umin.wrapping_add(1), all.mask() - 1)
            }
            Predicate::Ne => all,
            Predicate::Ult => all.unsigned_within(0, other.umax.saturating_sub(1)),
            Predicate::Ule => all.unsigned_within(0, other.umax),
            Predicate::Ugt => all.unsigned_within(other.umin.saturating_add(1), u128::MAX),
            Predicate::Uge => all.unsigned_within(other.umin, u128::MAX),
            Predicate::Slt => all.signed_within(i128::MIN, other.smax.saturating_sub(1)),
            Predicate::Sle => all.signed_within(i128::MIN, other.smax),
            Predicate::Sgt => all.signed_within(other.smin.saturating_add(1), i128::MAX),
            Predicate::Sge => all.signed_within(other.smin, i128::MAX),
        }
        .tightened()
    }

    /// Both hold.
    pub fn meet(&self, other: &Self) -> Self {
        let both = Self {
            not_poison: self.not_poison | other.not_poison,
            not_undef: self.not_undef | other.not_undef,
            floats: self.floats.meet(other.floats),
            ..*self
        };
        if self.width == 0 || self.width != other.width {
            return both;
        }
        let narrowed = both.with_values_of(other);
        if narrowed == both { both } else { narrowed.tightened() }
    }

    /// One of the two holds.
    pub fn join(&self, other: &Self) -> Self {
        let (not_poison, not_undef) = (self.not_poison & other.not_poison, self.not_undef & other.not_undef);
        if self.width != other.width {
            return Self { not_poison, not_undef, ..Self::unknown(self.width()) };
        }
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
            width: self.width,
            at_most_one_bit: self.at_most_one_bit & other.at_most_one_bit,
            not_poison,
            not_undef,
            floats: self.floats.join(other.floats),
        }
    }

    /// A join for fixpoints, in which `self` is the earlier round: whatever moved is given up, except
    /// for the sign, being nonzero, and the low bits that a first step kept. A bound that has moved
    /// stops at the nearest of `limits`, or just before it.
    pub fn widen(&self, later: &Self, limits: &[i128]) -> Self {
        let mut wide = self.join(later);
        if self.width == 0 {
            return wide;
        }
        let all = Self::unknown(self.width());
        if wide.known() != self.known() {
            let low = wide.known().trailing_ones();
            let is_steady = self.umin == self.umax || low == self.known().trailing_ones();
            let kept = self.sign_bit() | if is_steady { Bits::low_mask(low) } else { 0 };
            wide.zeros &= kept;
            wide.ones &= kept;
        }
        let stops = |side: i128| limits.iter().flat_map(move |&limit| [limit, limit.saturating_add(side)]);
        let unsigned = |side| stops(side).filter_map(|stop| u128::try_from(stop).ok());
        if wide.umin < self.umin {
            wide.umin = unsigned(1).filter(|&stop| stop <= wide.umin).fold(wide.umin.min(1), u128::max);
        }
        if wide.umax > self.umax {
            wide.umax = unsigned(-1).filter(|&stop| stop >= wide.umax).fold(all.umax, u128::min);
        }
        if wide.smin < self.smin {
            wide.smin = stops(1).filter(|&stop| stop <= wide.smin).fold(all.smin, i128::max);
        }
        if wide.smax > self.smax {
            wide.smax = stops(-1).filter(|&stop| stop >= wide.smax).fold(all.smax, i128::min);
        }
        wide.tightened()
    }

    pub fn is_constant(&self) -> bool {
        self.umin == self.umax
    }

    /// The one value that it has unless it is poison.
    pub fn constant(&self) -> Option<Bits> {
        (self.umin == self.umax).then(|| Bits::new(self.width, self.umin))
    }

    pub fn width(&self) -> Option<u32> {
        (self.width != 0).then_some(self.width)
    }

    pub fn floats(&self) -> FloatFacts {
        self.floats
    }

    /// These facts of a float, and those too.
    pub fn with_floats(self, floats: FloatFacts) -> Self {
        Self { floats: self.floats.meet(floats), ..self }
    }

    pub fn zeros(&self) -> u128 {
        self.zeros
    }

    pub fn ones(&self) -> u128 {
        self.ones
    }

    /// The least and the greatest value.
    pub fn unsigned_range(&self) -> (u128, u128) {
        (self.umin, self.umax)
    }

    pub fn signed_range(&self) -> (i128, i128) {
        (self.smin, self.smax)
    }

    pub fn has_at_most_one_bit(&self) -> bool {
        self.at_most_one_bit
    }

    /// Whether it may have this value.
    pub fn admits(&self, value: Bits) -> bool {
        let bits = value.unsigned();
        (bits & self.zeros) | (!bits & self.ones) == 0
            && (self.umin..=self.umax).contains(&bits)
            && (self.smin..=self.smax).contains(&value.signed())
            && (!self.at_most_one_bit || bits & bits.wrapping_sub(1) == 0)
    }

    pub fn is_not_poison(&self) -> bool {
        self.not_poison
    }

    /// Whether all uses see the same value, which may be poison.
    pub fn is_not_undef(&self) -> bool {
        self.not_undef
    }

    pub fn assume_noundef(self) -> Self {
        Self { not_poison: true, not_undef: true, ..self }
    }

    /// The same values, of something that may be poison or `undef`.
    pub fn without_guarantees(self) -> Self {
        Self { not_poison: false, not_undef: false, ..self }
    }

    pub fn assume_not_poison(self) -> Self {
        Self { not_poison: true, ..self }
    }

    pub fn assume_not_undef(self) -> Self {
        Self { not_undef: true, ..self }
    }

    /// Whether it is the zero extension of a value of `bits` bits.
    pub fn fits_unsigned(&self, bits: u32) -> bool {
        self.width != 0 && self.umax <= Bits::low_mask(bits)
    }

    /// Whether it is the sign extension of a value of `bits` bits.
    pub fn fits_signed(&self, bits: u32) -> bool {
        self.width != 0 && self.signed_bits() <= bits
    }

    /// The fewest bits that hold it as a signed number.
    pub(super) fn signed_bits(&self) -> u32 {
        Bits::MAX_WIDTH + 1 - self.smax.max(!self.smin).leading_zeros()
    }

    pub(super) fn mask(&self) -> u128 {
        Bits::low_mask(self.width)
    }

    pub(super) fn sign_bit(&self) -> u128 {
        Bits::sign_mask(self.width)
    }

    pub(super) fn known(&self) -> u128 {
        self.zeros | self.ones
    }

    /// The bits that may be set.
    pub(super) fn possible(&self) -> u128 {
        !self.zeros & self.mask()
    }

    pub(super) fn is_nonzero(&self) -> bool {
        self.umin != 0
    }

    /// Whether it may be any value of its width.
    pub(super) fn is_any_value(&self) -> bool {
        let smax = (self.umax >> 1) as i128;
        self.known() | self.umin == 0 && self.umax == self.mask() && (self.smin, self.smax) == (!smax, smax)
    }

    /// The signed reading of `value` at this width.
    pub(super) fn signed(&self, value: u128) -> i128 {
        Bits::new(self.width, value).signed()
    }
}

/// The facts that say something, such as `bits 0000???0, u[2, 12], not poison`.
impl fmt::Display for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(value) = self.constant() {
            parts.push(value.to_string());
        } else if self.width != 0 {
            let from_bits = Self::unknown(self.width()).with_known(self.zeros, self.ones).tightened();
            if self.known() != 0 {
                let digit = |bit| match (self.zeros >> bit & 1, self.ones >> bit & 1) {
                    (1, _) => '0',
                    (_, 1) => '1',
                    _ => '?',
                };
                parts.push(format!("bits {}", (0..self.width).rev().map(digit).collect::<String>()));
            }
            if self.unsigned_range() != from_bits.unsigned_range() {
                parts.push(format!("u[{}, {}]", self.umin, self.umax));
            }
            if self.signed_range() != from_bits.signed_range() && self.smin < 0 {
                parts.push(format!("s[{}, {}]", self.smin, self.smax));
            }
            if self.at_most_one_bit && !from_bits.at_most_one_bit {
                parts.push("at most one bit".into());
            }
        }
        parts.extend((self.floats != FloatFacts::UNKNOWN).then(|| self.floats.to_string()));
        match (self.not_poison, self.not_undef) {
            (true, true) => parts.push("noundef".into()),
            (true, false) => parts.push("not poison".into()),
            (false, true) => parts.push("not undef".into()),
            (false, false) => {}
        }
        if parts.is_empty() { f.write_str("unknown") } else { f.write_str(&parts.join(", ")) }
    }
}
