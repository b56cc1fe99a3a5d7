//! Floats as their bits, and the classes that they fall into.

use serde::{Deserialize, Serialize};
use std::fmt;

use super::{Bits, Flags, FloatKind, FloatOp, IntOp, Op};

/// A `half`, `bfloat`, `float` or `double`. Two are equal if their bits are, so a NaN equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Float {
    kind: FloatKind,
    bits: u64,
}

bitflags::bitflags! {
    /// A set of classes of floats, numbered as in the mask of `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatClasses: u16 {
        const SIGNALING_NAN = 1;
        const QUIET_NAN = 1 << 1;
        const NEGATIVE_INFINITY = 1 << 2;
        const NEGATIVE_NORMAL = 1 << 3;
        const NEGATIVE_SUBNORMAL = 1 << 4;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const POSITIVE_SUBNORMAL = 1 << 7;
        const POSITIVE_NORMAL = 1 << 8;
        const POSITIVE_INFINITY = 1 << 9;
    }
}

impl FloatClasses {
    pub const NAN: Self = Self::SIGNALING_NAN.union(Self::QUIET_NAN);
    pub const INFINITY: Self = Self::NEGATIVE_INFINITY.union(Self::POSITIVE_INFINITY);
    pub const NORMAL: Self = Self::NEGATIVE_NORMAL.union(Self::POSITIVE_NORMAL);
    pub const SUBNORMAL: Self = Self::NEGATIVE_SUBNORMAL.union(Self::POSITIVE_SUBNORMAL);
    pub const ZERO: Self = Self::NEGATIVE_ZERO.union(Self::POSITIVE_ZERO);

    /// The classes that make an operation with these flags poison, in an operand or in the result.
    pub fn excluded_by(flags: Flags) -> Self {
        let exclusions = [(Flags::NNAN, Self::NAN), (Flags::NINF, Self::INFINITY)];
        exclusions.into_iter().filter(|&(flag, _)| flags.contains(flag)).map(|(_, classes)| classes).collect()
    }

    /// The classes of the negated values.
    pub fn negated(self) -> Self {
        let numbers = (self - Self::NAN).bits().reverse_bits() >> 4;
        Self::from_bits_retain(numbers) | (self & Self::NAN)
    }

    /// The words of the `nofpclass` attribute. A set comes before its parts.
    const WORDS: [(&str, Self); 16] = [
        ("all", Self::all()),
        ("nan", Self::NAN),
        ("snan", Self::SIGNALING_NAN),
        ("qnan", Self::QUIET_NAN),
        ("inf", Self::INFINITY),
        ("ninf", Self::NEGATIVE_INFINITY),
        ("pinf", Self::POSITIVE_INFINITY),
        ("norm", Self::NORMAL),
        ("nnorm", Self::NEGATIVE_NORMAL),
        ("pnorm", Self::POSITIVE_NORMAL),
        ("sub", Self::SUBNORMAL),
        ("nsub", Self::NEGATIVE_SUBNORMAL),
        ("psub", Self::POSITIVE_SUBNORMAL),
        ("zero", Self::ZERO),
        ("nzero", Self::NEGATIVE_ZERO),
        ("pzero", Self::POSITIVE_ZERO),
    ];

    /// The classes in the argument of a `nofpclass` attribute, such as `nan ninf`.
    pub fn parse(argument: &str) -> Option<Self> {
        let class = |word: &str| match Self::WORDS.iter().find(|(known, _)| *known == word) {
            Some(&(_, classes)) => Some(classes),
            None => Self::from_bits(word.parse().ok()?),
        };
        argument.split_whitespace().map(class).collect()
    }

    /// The fewest words that [`Self::parse`] reads as this set.
    pub fn words(mut self) -> impl Iterator<Item = &'static str> {
        Self::WORDS.into_iter().filter_map(move |(word, classes)| {
            if !self.contains(classes) {
                return None;
            }
            self -= classes;
            Some(word)
        })
    }
}

impl FloatOp {
    /// Whether it rounds to an integer.
    pub fn is_rounding(self) -> bool {
        use FloatOp::*;
        matches!(self, Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt)
    }
}

impl Op {
    /// Those of `nnan`, `ninf` and `nsz` in `flags` that promise no more on this operation than they do of its
    /// result alone. It can take them over from any operation whose result it computes.
    ///
    /// The flags speak of the operands too. So `fdiv` cannot take `ninf`, as `1 / inf` is zero. `fmul` can take it
    /// together with `nnan`, as a product with an infinity is an infinity or a NaN.
    pub fn flags_about_result(self, flags: Flags) -> Flags {
        use FloatOp::*;
        let all = Flags::NNAN | Flags::NINF | Flags::NSZ;
        flags
            & match self {
                Self::Int(IntOp::Select) | Self::Float(Neg | Abs | Canonicalize | Ldexp) => all,
                Self::Float(op) if op.is_rounding() => all,
                Self::Float(Add | Sub | Mul | Fma | MulAdd | Sqrt) if flags.contains(Flags::NNAN) => all,
                Self::Float(Add | Sub | Mul | Fma | MulAdd | Sqrt | Rem | Minimum | Maximum) => {
                    all - Flags::NINF
                }
                Self::Float(MinNum | MaxNum | MinimumNum | MaximumNum) => Flags::NSZ,
                Self::Float(Div) => Flags::NNAN,
                _ => Flags::empty(),
            }
    }
}

impl FloatKind {
    /// The kinds that a [`Float`] can have. Others are read, shared and printed, but not computed with.
    pub const MODELLED: [Self; 4] = [Self::Half, Self::BFloat, Self::Float, Self::Double];

    pub fn is_modelled(self) -> bool {
        self <= Self::Double
    }

    /// The bits of the significand, the implicit one included.
    pub fn precision(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::BFloat => 8,
            Self::Float => 24,
            Self::Double => 53,
            Self::X86Fp80 => 64,
            Self::Fp128 => 113,
            Self::PpcFp128 => 106,
        }
    }

    /// The bits of the exponent of a modelled kind.
    pub fn exponent_width(self) -> u32 {
        self.width() - self.precision()
    }
}

impl Float {
    /// The kind is a modelled one, and `bits` has its width.
    pub fn new(kind: FloatKind, bits: Bits) -> Self {
        debug_assert!(kind.is_modelled() && bits.width() == kind.width());
        Self { kind, bits: bits.unsigned() as u64 }
    }

    /// Positive zero.
    pub fn zero(kind: FloatKind) -> Self {
        Self { kind, bits: 0 }
    }

    pub fn infinity(kind: FloatKind) -> Self {
        Self { kind, bits: (Bits::low_mask(kind.exponent_width()) as u64) << (kind.precision() - 1) }
    }

    /// The quiet NaN without a sign or a payload, which LLVM calls the preferred one.
    pub fn nan(kind: FloatKind) -> Self {
        Self::infinity(kind).quieted()
    }

    /// The `double` with the bits of `value`.
    pub fn double(value: f64) -> Self {
        Self { kind: FloatKind::Double, bits: value.to_bits() }
    }

    pub fn kind(self) -> FloatKind {
        self.kind
    }

    pub fn bits(self) -> Bits {
        Bits::new(self.kind.width(), self.bits.into())
    }

    /// Whether the sign bit is set, also in a zero or a NaN.
    pub fn is_negative(self) -> bool {
        self.bits().is_negative()
    }

    pub fn with_sign(self, is_negative: bool) -> Self {
        let sign = 1 << (self.kind.width() - 1);
        Self { bits: if is_negative { self.bits | sign } else { self.bits & !sign }, ..self }
    }

    /// This NaN with its quiet bit set.
    pub fn quieted(self) -> Self {
        Self { bits: self.bits | 1 << (self.kind.precision() - 2), ..self }
    }

    /// The one class that it is in.
    pub fn class(self) -> FloatClasses {
        let (magnitude, infinity) = (self.with_sign(false).bits, Self::infinity(self.kind).bits);
        let positive = match magnitude {
            0 => FloatClasses::POSITIVE_ZERO,
            _ if magnitude & infinity == 0 => FloatClasses::POSITIVE_SUBNORMAL,
            _ if magnitude < infinity => FloatClasses::POSITIVE_NORMAL,
            _ if magnitude == infinity => FloatClasses::POSITIVE_INFINITY,
            _ if self == self.quieted() => FloatClasses::QUIET_NAN,
            _ => FloatClasses::SIGNALING_NAN,
        };
        if self.is_negative() { positive.negated() } else { positive }
    }

    pub fn is_nan(self) -> bool {
        FloatClasses::NAN.contains(self.class())
    }

    /// The nearest float of another kind. A NaN keeps its sign, its quiet bit and the high bits of its payload,
    /// and is quieted only if none of them is set.
    pub fn converted(self, kind: FloatKind) -> Self {
        use rustc_apfloat::{Float as _, FloatConvert as _};
        if self.is_nan() {
            let fraction = self.bits << (u64::BITS + 1 - self.kind.precision());
            let payload = fraction >> (u64::BITS + 1 - kind.precision());
            let nan = Self { kind, bits: Self::infinity(kind).bits | payload };
            return if payload == 0 { nan.quieted() } else { nan }.with_sign(self.is_negative());
        }
        let bits = with_format!(self.kind, From => with_format!(kind, To => {
            let converted: To = From::from_bits(self.bits.into()).convert(&mut false).value;
            converted.to_bits()
        }));
        Self { kind, bits: bits as u64 }
    }

    /// The same value in another kind, if that has it.
    pub fn exactly_as(self, kind: FloatKind) -> Option<Self> {
        Some(self.converted(kind)).filter(|other| other.converted(self.kind) == self)
    }

    /// Its value for printing. Nothing is computed with it.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.converted(FloatKind::Double).bits)
    }

    /// A literal of LLVM IR, if it is exactly a float of this kind. All but `0xH` and `0xR` spell a `double`.
    pub fn parse(literal: &str, kind: FloatKind) -> Option<Self> {
        let hexadecimal = |kind: FloatKind, digits: &str| {
            let bits = u64::from_str_radix(digits, 16).ok()?;
            (u128::from(bits) <= Bits::low_mask(kind.width())).then_some(Self { kind, bits })
        };
        let written = match literal.strip_prefix("0x") {
            Some(digits) if let Some(digits) = digits.strip_prefix('H') => {
                hexadecimal(FloatKind::Half, digits)?
            }
            Some(digits) if let Some(digits) = digits.strip_prefix('R') => {
                hexadecimal(FloatKind::BFloat, digits)?
            }
            Some(digits) => hexadecimal(FloatKind::Double, digits)?,
            None => Self::double(literal.parse().ok()?),
        };
        if !kind.is_modelled() || ![kind, FloatKind::Double].contains(&written.kind) {
            return None;
        }
        written.exactly_as(kind)
    }
}

/// As LLVM spells it: with seven digits if those are exact enough, and else as bits.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FloatKind::Half => return write!(f, "0xH{:04X}", self.bits),
            FloatKind::BFloat => return write!(f, "0xR{:04X}", self.bits),
            _ => {}
        }
        let double = self.converted(FloatKind::Double);
        let short = format!("{:.6e}", self.to_f64());
        match short.split_once('e').filter(|_| short.parse().map(Self::double) == Ok(double)) {
            Some((digits, exponent)) => match exponent.strip_prefix('-') {
                Some(exponent) => write!(f, "{digits}e-{exponent:0>2}"),
                None => write!(f, "{digits}e+{exponent:0>2}"),
            },
            None => write!(f, "0x{:X}", double.bits),
        }
    }
}

/// Evaluates `$body` with `$name` as the type by which `rustc_apfloat` computes in a modelled kind.
macro_rules! with_format {
    ($kind:expr, $name:ident => $body:expr) => {
        match $kind {
            $crate::ir::FloatKind::Half => {
                type $name = rustc_apfloat::ieee::Half;
                $body
            }
            $crate::ir::FloatKind::BFloat => {
                type $name = rustc_apfloat::ieee::BFloat;
                $body
            }
            $crate::ir::FloatKind::Float => {
                type $name = rustc_apfloat::ieee::Single;
                $body
            }
            $crate::ir::FloatKind::Double => {
                type $name = rustc_apfloat::ieee::Double;
                $body
            }
            other => unreachable!("nothing computes with {other:?}"),
        }
    };
}
pub(crate) use with_format;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_as_any_wider_kind() {
        for bits in 0..=u16::MAX {
            let half = Float::new(FloatKind::Half, Bits::new(16, bits.into()));
            for kind in [FloatKind::Float, FloatKind::Double] {
                let wide = half.exactly_as(kind).expect("a wider kind has the value");
                assert_eq!(Float::parse(&wide.to_string(), kind), Some(wide));
            }
        }
    }

    #[test]
    fn literals_are_spelled_as_llvm_does() {
        let respelled = |literal, kind| Float::parse(literal, kind).map(|float| float.to_string());
        assert_eq!(respelled("-0.0", FloatKind::Float).unwrap(), "-0.000000e+00");
        assert_eq!(respelled("1.0e-300", FloatKind::Double).unwrap(), "1.000000e-300");
        assert_eq!(respelled("1.5", FloatKind::BFloat).unwrap(), "0xR3FC0");
        assert_eq!(respelled("0x7FF0000020000000", FloatKind::Float).unwrap(), "0x7FF0000020000000");
        assert_eq!(respelled("0.1", FloatKind::Float), None);
        assert_eq!(respelled("0x7FF0000000000001", FloatKind::Float), None);
    }
}
