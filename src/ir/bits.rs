//! Integers of a fixed width.

use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

/// An integer of 1 to [`Bits::MAX_WIDTH`] bits. Arithmetic wraps, and the bits above the width are zero.
///
/// It is packed because the alignment of a `u128` would make it and each `Option` of it a third to a half padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(Rust, packed(8))]
pub struct Bits {
    value: u128,
    width: u32,
}

/// Shifting a `u128` by a variable takes a dozen instructions, and nearly every operation needs a mask.
const LOW_MASKS: &[u128; Bits::MAX_WIDTH as usize + 1] = &{
    let (mut masks, mut count) = ([u128::MAX; _], 0);
    while count < Bits::MAX_WIDTH {
        masks[count as usize] = (1 << count) - 1;
        count += 1;
    }
    masks
};

impl Bits {
    /// Wider integers are read, shared and printed, but not computed with.
    pub const MAX_WIDTH: u32 = 128;

    /// The low `width` bits of `value`.
    #[inline]
    pub fn new(width: u32, value: u128) -> Self {
        debug_assert!((1..=Self::MAX_WIDTH).contains(&width));
        Self { value: value & Self::low_mask(width), width }
    }

    /// A number whose lowest `count` bits are set.
    #[inline]
    pub fn low_mask(count: u32) -> u128 {
        LOW_MASKS[count.min(Self::MAX_WIDTH) as usize]
    }

    /// The highest of so many bits.
    #[inline]
    pub fn sign_mask(width: u32) -> u128 {
        Self::low_mask(width) ^ Self::low_mask(width) >> 1
    }

    pub fn from_signed(width: u32, value: i128) -> Self {
        Self::new(width, value as u128)
    }

    /// The bounds in the argument of a `range` attribute, such as `i8 0, 9`.
    pub fn parse_range(argument: &str, width: u32) -> Option<[Self; 2]> {
        let (low, high) = argument.split_once(' ')?.1.split_once(',')?;
        let bound = |text: &str| Some(Self::from_signed(width, text.trim().parse().ok()?));
        Some([bound(low)?, bound(high)?])
    }

    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub fn all_ones(width: u32) -> Self {
        Self::new(width, u128::MAX)
    }

    pub fn signed_min(width: u32) -> Self {
        Self::new(width, Self::sign_mask(width))
    }

    pub fn signed_max(width: u32) -> Self {
        !Self::signed_min(width)
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn unsigned(self) -> u128 {
        self.value
    }

    #[inline]
    pub fn signed(self) -> i128 {
        let sign = Self::sign_mask(self.width);
        (self.value ^ sign).wrapping_sub(sign) as i128
    }

    pub fn is_zero(self) -> bool {
        self.value == 0
    }

    pub fn is_all_ones(self) -> bool {
        (!self).is_zero()
    }

    pub fn is_negative(self) -> bool {
        self.value & Self::sign_mask(self.width) != 0
    }

    pub fn leading_zeros(self) -> u32 {
        self.value.leading_zeros() - (Self::MAX_WIDTH - self.width)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.width)
    }

    /// Zero-extends or truncates.
    pub fn resize(self, width: u32) -> Self {
        Self::new(width, self.value)
    }

    /// Sign-extends or truncates.
    pub fn resize_signed(self, width: u32) -> Self {
        Self::from_signed(width, self.signed())
    }

    /// Shifting by the width or more leaves no bit of the operand, here and in the other shifts.
    pub fn shift_left(self, amount: u32) -> Self {
        Self::new(self.width, self.value.checked_shl(amount).unwrap_or(0))
    }

    pub fn shift_right(self, amount: u32) -> Self {
        Self::new(self.width, self.value.checked_shr(amount).unwrap_or(0))
    }

    pub fn shift_right_signed(self, amount: u32) -> Self {
        Self::from_signed(self.width, self.signed() >> amount.min(self.width - 1))
    }
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $on_u128:ident),*) => {$(
        impl $operator for Bits {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                debug_assert_eq!(self.width, other.width);
                Self::new(self.width, self.value.$on_u128(other.value))
            }
        }
    )*};
}

binary_operators!(
    Add add wrapping_add, Sub sub wrapping_sub, Mul mul wrapping_mul,
    BitAnd bitand bitand, BitOr bitor bitor, BitXor bitxor bitxor
);

impl Not for Bits {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.width, !self.value)
    }
}

impl Neg for Bits {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.width, self.value.wrapping_neg())
    }
}

/// As LLVM spells it: signed, and `true` or `false` at one bit.
impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.width == 1 { (self.value == 1).fmt(f) } else { self.signed().fmt(f) }
    }
}
