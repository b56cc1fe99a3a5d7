//! The float gates in SMT-LIB. Arithmetic uses the floating-point theory, and the rest works on the bits.

use super::integers::{bit, extend, is_negative, literal, number, slice};
use super::{Encoded, FALSE, Writer, bit_vector};
use crate::ir::{Bits, Float, FloatKind, FloatOp};
use crate::prove::circuit::FloatGate;

fn conversion(kind: FloatKind) -> String {
    format!("(_ to_fp {} {})", kind.exponent_width(), kind.precision())
}

pub(super) fn from_bits(kind: FloatKind, bits: &str) -> String {
    format!("({} {bits})", conversion(kind))
}

/// All bits but the sign. Magnitudes are ordered as unsigned integers are, with the NaNs above infinity.
fn magnitude(operand: &Encoded) -> String {
    format!("(concat #b0 {})", slice(&operand.bits, 0, operand.width - 1))
}

impl Writer<'_> {
    /// Its `poison` leaves out that of the operands.
    pub(super) fn float(
        &mut self,
        op: FloatGate,
        kind: FloatKind,
        width: u32,
        operands: &[&Encoded],
    ) -> Encoded {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let plain = |bits| Encoded { bits, poison: FALSE.into(), number: None, width };
        let own_number = |name: &str| match &a.number {
            Some((own, term)) if *own == kind => Some((kind, format!("({name} {term})"))),
            _ => None,
        };
        match op {
            FloatGate::Neg => {
                let (sign, rest) = (slice(&a.bits, width - 1, 1), slice(&a.bits, 0, width - 1));
                Encoded { number: own_number("fp.neg"), ..plain(format!("(concat (bvnot {sign}) {rest})")) }
            }
            FloatGate::Abs => Encoded { number: own_number("fp.abs"), ..plain(magnitude(a)) },
            FloatGate::IsNan => plain(bit(&self.is_nan(a, kind))),
            FloatGate::Less => plain(bit(&self.apply("fp.lt", kind, operands))),
            FloatGate::Equal => plain(bit(&self.apply("fp.eq", kind, operands))),
            FloatGate::WithNan => {
                let bits = format!("(ite {} {} {})", self.is_nan(a, kind), b.bits, a.bits);
                Encoded { number: Some((kind, self.term(a, kind))), ..plain(bits) }
            }
            FloatGate::ToInt { is_signed } => to_integer(a, kind, is_signed, width),
            FloatGate::FromInt { is_signed } => {
                // z3 misreads the narrowest integers, and a signed conversion serves for both kinds.
                let spare = (kind.precision() + 3).saturating_sub(a.width).max(1);
                self.rounded(
                    kind,
                    format!("({} RNE {})", conversion(kind), extend(is_signed, spare, &a.bits)),
                )
            }
            FloatGate::Convert(to) => {
                let term = self.apply(&format!("{} RNE", conversion(to)), kind, operands);
                self.rounded(to, term)
            }
            FloatGate::Math(FloatOp::Rem) => plain(self.remainder(a, b, kind)),
            FloatGate::Math(FloatOp::Ldexp) => {
                let term = scaled(&self.term(a, kind), b, kind);
                self.rounded(kind, term)
            }
            FloatGate::Math(op) => {
                let name = match op {
                    FloatOp::Add => "fp.add RNE",
                    FloatOp::Mul => "fp.mul RNE",
                    FloatOp::Div => "fp.div RNE",
                    FloatOp::Sqrt => "fp.sqrt RNE",
                    FloatOp::Fma => "fp.fma RNE",
                    _ => return plain(self.integral(op, a, kind)),
                };
                let term = self.apply(name, kind, operands);
                self.rounded(kind, term)
            }
        }
    }

    fn term(&mut self, operand: &Encoded, kind: FloatKind) -> String {
        self.number(operand, kind).expect("any bits are a float")
    }

    fn apply(&mut self, name: &str, kind: FloatKind, operands: &[&Encoded]) -> String {
        let terms: Vec<_> = operands.iter().map(|operand| self.term(operand, kind)).collect();
        format!("({name} {})", terms.join(" "))
    }

    fn is_nan(&mut self, operand: &Encoded, kind: FloatKind) -> String {
        self.apply("fp.isNaN", kind, &[operand])
    }

    /// The theory has no way from a float to its bits, so these are a variable that converts to the float.
    fn rounded(&mut self, kind: FloatKind, term: String) -> Encoded {
        self.has_numbers = true;
        let term = self.name(term);
        let fact = |bits: &str| format!("(= {} {term})", from_bits(kind, bits));
        let bits = self.auxiliary(term.clone(), &bit_vector(kind.width()), fact);
        let bits = format!("(ite (fp.isNaN {term}) {} {bits})", literal(Float::nan(kind).bits()));
        Encoded { bits, poison: FALSE.into(), number: Some((kind, term)), width: kind.width() }
    }

    /// Rounds to an integer by adding to the magnitude and clearing the bits below the binary point. A carry
    /// out of the fraction raises the exponent, which is just what is needed.
    fn integral(&mut self, op: FloatOp, a: &Encoded, kind: FloatKind) -> String {
        let (width, fraction) = (kind.width(), kind.precision() - 1);
        let constant = |value: f64| literal(Float::double(value).converted(kind).bits());
        let (size, zero, one, half) = (self.name(magnitude(a)), constant(0.0), constant(1.0), constant(0.5));
        let exponent = format!("(bvlshr (bvsub {size} {one}) {})", number(fraction, width));
        let below =
            self.name(format!("(bvlshr {} {exponent})", literal(Bits::new(width, Bits::low_mask(fraction)))));
        let almost_half = format!("(bvlshr {below} {})", number(1, width));
        let exactly_half = format!("(bvxor {below} {almost_half})");
        let is_odd = format!("(distinct {zero} (bvand {size} (bvshl {exactly_half} {})))", number(1, width));
        let is_away = match op {
            FloatOp::Floor => is_negative(a),
            FloatOp::Ceil => format!("(not {})", is_negative(a)),
            _ => FALSE.into(),
        };
        let (addend, reaches_one) = match op {
            FloatOp::Round => (exactly_half, format!("(bvuge {size} {half})")),
            FloatOp::RoundEven => {
                (format!("(ite {is_odd} {exactly_half} {almost_half})"), format!("(bvugt {size} {half})"))
            }
            _ => (
                format!("(ite {is_away} {below} {zero})"),
                format!("(and {is_away} (distinct {size} {zero}))"),
            ),
        };
        let large = format!("(bvand (bvadd {size} {addend}) (bvnot {below}))");
        let size = format!("(ite (bvult {size} {one}) (ite {reaches_one} {one} {zero}) {large})");
        format!(
            "(ite {} {} {})",
            self.is_nan(a, kind),
            literal(Float::nan(kind).bits()),
            with_sign_of(a, &size)
        )
    }

    /// The theory's remainder rounds differently and is too large to decide. So this is exact only where the
    /// dividend is no larger than the divisor. Elsewhere it is some number below the divisor.
    fn remainder(&mut self, a: &Encoded, b: &Encoded, kind: FloatKind) -> String {
        let (dividend, divisor) = (self.name(magnitude(a)), self.name(magnitude(b)));
        let (zero, infinity) = (number(0, kind.width()), literal(Float::infinity(kind).bits()));
        let fact = |rest: &str| format!("(or (= {divisor} {zero}) (bvult {rest} {divisor}))");
        let rest = self.auxiliary(format!("frem {dividend} {divisor}"), &bit_vector(kind.width()), fact);
        for (_, [x, y, earlier]) in self.remainders.iter().filter(|(of, _)| *of == kind) {
            self.facts += &format!("(=> (and (= {dividend} {x}) (= {divisor} {y})) (= {rest} {earlier}))\n");
        }
        self.remainders.push((kind, [dividend.clone(), divisor.clone(), rest.clone()]));
        let size = format!(
            "(ite (bvult {dividend} {divisor}) {dividend} (ite (= {dividend} {divisor}) {zero} {rest}))"
        );
        let is_nan =
            format!("(or (bvuge {dividend} {infinity}) (bvugt {divisor} {infinity}) (= {divisor} {zero}))");
        format!("(ite {is_nan} {} {})", literal(Float::nan(kind).bits()), with_sign_of(a, &size))
    }
}

fn with_sign_of(signed: &Encoded, magnitude: &str) -> String {
    format!("(concat {} {})", slice(&signed.bits, signed.width - 1, 1), slice(magnitude, 0, signed.width - 1))
}

/// `ldexp` multiplies exactly in a format with three more bits of exponent, and then rounds once. A power beyond
/// what that format holds gives zero or infinity anyway.
fn scaled(value: &str, power: &Encoded, kind: FloatKind) -> String {
    let (exponent, precision) = (kind.exponent_width() + 3, kind.precision());
    let (width, limit) = (power.width + exponent, 1u32 << (exponent - 2));
    let (power, limit) = (extend(true, exponent, &power.bits), format!("(_ bv{limit} {width})"));
    let clamped = format!(
        "(ite (bvsgt {power} {limit}) {limit} (ite (bvslt {power} (bvneg {limit})) (bvneg {limit}) {power}))"
    );
    let biased = format!("(bvadd {} {})", slice(&clamped, 0, exponent), literal(Bits::signed_max(exponent)));
    let factor = format!("(fp #b0 {biased} {})", number(0, precision - 1));
    format!("({} RNE (fp.mul RNE ((_ to_fp {exponent} {precision}) RNE {value}) {factor}))", conversion(kind))
}

/// Shifts the significand into place, in an integer that is wide enough to show what does not fit.
fn to_integer(a: &Encoded, kind: FloatKind, is_signed: bool, width: u32) -> Encoded {
    let (fraction, exponent_width) = (kind.precision() - 1, kind.exponent_width());
    let wide = width + kind.width();
    let number = |value: u128| format!("(_ bv{value} {wide})");
    let bias = Bits::signed_max(exponent_width).unsigned();
    let exponent = extend(false, wide - exponent_width, &slice(&a.bits, fraction, exponent_width));
    let significand =
        extend(false, wide - fraction - 1, &format!("(concat #b1 {})", slice(&a.bits, 0, fraction)));
    let shifted = format!("(bvshl {significand} (bvsub {exponent} {}))", number(bias));
    let size = slice(&shifted, fraction, width);
    let bits = format!("(ite {} (bvneg {size}) {size})", is_negative(a));
    let is_huge = format!("(bvuge {exponent} {})", number((bias + u128::from(width)).min(2 * bias + 1)));
    let limit = |signed: Bits, unsigned: Bits| literal(if is_signed { signed } else { unsigned });
    let lowest = limit(Bits::signed_min(width), Bits::zero(width));
    let highest = limit(Bits::signed_max(width), Bits::all_ones(width));
    let poison = format!("(or {is_huge} (bvugt {size} (ite {} {lowest} {highest})))", is_negative(a));
    Encoded { bits, poison, number: None, width }
}
