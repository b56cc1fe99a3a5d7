//! What each operation on floats means, in the default environment: to nearest, with subnormals.
//!
//! `rustc_apfloat` does the arithmetic, so no result depends on the host.

use std::cmp::Ordering;

use rustc_apfloat::{Float as Arithmetic, Round, Status};

use crate::ir::{Bits, Float, FloatKind, FloatOp, with_format};

/// The result of any operation but `ldexp`.
///
/// Where LLVM may choose, it gives the first NaN among the operands quieted, or else the preferred NaN; it takes
/// a signaling NaN for a quiet one; and `fmuladd` rounds once.
pub fn compute(op: FloatOp, operands: &[Float]) -> Float {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let extreme = |wanted: Ordering| {
        let by_sign = b.is_negative().cmp(&a.is_negative());
        if compare(a, b).is_some_and(|order| order.then(by_sign) == wanted) { a } else { b }
    };
    let result = match op {
        FloatOp::Neg => return a.with_sign(!a.is_negative()),
        FloatOp::Abs => return a.with_sign(false),
        FloatOp::CopySign => return a.with_sign(b.is_negative()),
        FloatOp::MinNum | FloatOp::MaxNum | FloatOp::MinimumNum | FloatOp::MaximumNum
            if a.is_nan() != b.is_nan() =>
        {
            return if a.is_nan() { b } else { a };
        }
        _ if let Some(nan) = operands.iter().find(|operand| operand.is_nan()) => return nan.quieted(),
        FloatOp::MinNum | FloatOp::Minimum | FloatOp::MinimumNum => extreme(Ordering::Less),
        FloatOp::MaxNum | FloatOp::Maximum | FloatOp::MaximumNum => extreme(Ordering::Greater),
        _ => with_format!(a.kind(), F => {
            wrap(a.kind(), on_numbers::<F>(op, unwrap(a), unwrap(b), unwrap(operands[operands.len() - 1])))
        }),
    };
    if result.is_nan() { Float::nan(a.kind()) } else { result }
}

fn on_numbers<F: Arithmetic>(op: FloatOp, a: F, b: F, c: F) -> F {
    match op {
        FloatOp::Add => (a + b).value,
        FloatOp::Sub => (a - b).value,
        FloatOp::Mul => (a * b).value,
        FloatOp::Div => (a / b).value,
        FloatOp::Rem => a.c_fmod(b).value.copy_sign(a),
        FloatOp::Fma | FloatOp::MulAdd => a.mul_add(b, c).value,
        FloatOp::Sqrt => square_root(a),
        FloatOp::Floor => a.round_to_integral(Round::TowardNegative).value,
        FloatOp::Ceil => a.round_to_integral(Round::TowardPositive).value,
        FloatOp::Trunc => a.round_to_integral(Round::TowardZero).value,
        FloatOp::Round => a.round_to_integral(Round::NearestTiesToAway).value,
        FloatOp::RoundEven | FloatOp::Rint | FloatOp::NearbyInt => {
            a.round_to_integral(Round::NearestTiesToEven).value
        }
        FloatOp::Canonicalize => a,
        _ => unreachable!("{op:?} does not round"),
    }
}

/// The crate has no square root. This takes an integer root with two or three bits more than the format keeps,
/// and sets its lowest bit if it is inexact, which is enough for the conversion back to round correctly.
fn square_root<F: Arithmetic>(a: F) -> F {
    if a.is_negative() && !a.is_zero() {
        return F::NAN;
    } else if !a.is_finite_non_zero() {
        return a;
    }
    let (mut exponent, precision) = (0, F::PRECISION as i32);
    let significand = a.frexp(&mut exponent).scalbn(precision).to_u128(128).value;
    let scale = 2 * (precision + 2) + (exponent & 1);
    let square = significand << (scale - precision);
    let root = square.isqrt();
    F::from_u128(root | u128::from(root * root != square)).value.scalbn((exponent - scale) / 2)
}

/// `ldexp`: the value times two to the power of a signed integer.
pub fn scale(value: Float, power: Bits) -> Float {
    let power = power.signed().clamp(i16::MIN.into(), i16::MAX.into()) as i32;
    if value.is_nan() {
        return value.quieted();
    }
    with_format!(value.kind(), F => wrap(value.kind(), unwrap::<F>(value).scalbn(power)))
}

/// `frexp`: a fraction whose magnitude is at least a half and below one, and the power of two that scales it to the
/// value. A zero, an infinity and a NaN are their own fractions, with the power 0.
pub fn split(value: Float) -> (Float, i32) {
    with_format!(value.kind(), F => {
        let (number, mut power) = (unwrap::<F>(value), 0);
        (if number.is_finite_non_zero() { wrap(value.kind(), number.frexp(&mut power)) } else { value }, power)
    })
}

/// None if one of them is NaN. The two zeros are equal.
pub fn compare(a: Float, b: Float) -> Option<Ordering> {
    with_format!(a.kind(), F => unwrap::<F>(a).partial_cmp(&unwrap(b)))
}

/// `fptrunc` and `fpext`.
pub fn resize(value: Float, kind: FloatKind) -> Float {
    if value.is_nan() { value.quieted() } else { value }.converted(kind)
}

pub fn from_integer(value: Bits, is_signed: bool, kind: FloatKind) -> Float {
    with_format!(kind, F => {
        wrap(kind, if is_signed { F::from_i128(value.signed()) } else { F::from_u128(value.unsigned()) }.value)
    })
}

/// Rounds toward zero. None if the result does not fit, which LLVM makes poison.
pub fn to_integer(value: Float, is_signed: bool, width: u32) -> Option<Bits> {
    let magnitude = with_format!(value.kind(), F => unwrap::<F>(value).abs().to_u128(128));
    if magnitude.status.contains(Status::INVALID_OP) {
        return None;
    }
    let limit = match (is_signed, value.is_negative()) {
        (false, false) => Bits::all_ones(width),
        (false, true) => Bits::zero(width),
        (true, false) => Bits::signed_max(width),
        (true, true) => Bits::signed_min(width),
    };
    let bits = Some(Bits::new(width, magnitude.value)).filter(|_| magnitude.value <= limit.unsigned())?;
    Some(if value.is_negative() { -bits } else { bits })
}

fn unwrap<F: Arithmetic>(value: Float) -> F {
    F::from_bits(value.bits().unsigned())
}

fn wrap<F: Arithmetic>(kind: FloatKind, value: F) -> Float {
    Float::new(kind, Bits::new(kind.width(), value.to_bits()))
}
