//! The float gates in SMT-LIB. Arithmetic uses the floating-point theory, and the rest works on the bits.

use super::integers::{bit, extend, is_negative, literal, number, slice};
use super::{Detail, Encoded, FALSE, Writer, bit_vector};
use crate::circuit::FloatGate;
use crate::ir::{Bits, Float, FloatKind, FloatOp};

fn conversion(kind: FloatKind) -> String {
    format!("(_ to_fp {} {})", kind.exponent_width(), kind.precision())
}

pub(super) fn from_bits(kind: FloatKind, bits: &str) -> String {
    format!("({} {bits})", conversion(kind))
}

/// All bits but the sign. Magnitudes are ordered as unsigned integers are, with the NaNs above infinity.
pub(super) fn magnitude(operand: &Encoded) -> String {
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
        use FloatOp::{Ceil, Floor, Rem, Round, RoundEven, Trunc};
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
            FloatGate::Less | FloatGate::Equal => {
                plain(bit(&self.compare(op == FloatGate::Less, a, b, kind)))
            }
            FloatGate::WithNan => {
                let bits = format!("(ite {} {} {})", self.is_nan(a, kind), b.bits, a.bits);
                Encoded { number: a.number.clone(), ..plain(bits) }
            }
            FloatGate::ToInt { is_signed } => to_integer(a, kind, is_signed, width),
            FloatGate::Math(op @ (Floor | Ceil | Trunc | Round | RoundEven)) => {
                plain(self.integral(op, a, kind))
            }
            FloatGate::Convert(to) => plain(self.converted(a, kind, to)),
            // The theory's remainder rounds in another way, and is too large to decide.
            _ if self.detail == Detail::Outline || op == FloatGate::Math(Rem) => {
                plain(self.outline(op, kind, operands))
            }
            FloatGate::FromInt { is_signed } => {
                // z3 misreads the narrowest integers, and a signed conversion serves for both kinds.
                let spare = (kind.precision() + 3).saturating_sub(a.width).max(1);
                self.rounded(
                    kind,
                    format!("({} RNE {})", conversion(kind), extend(is_signed, spare, &a.bits)),
                )
            }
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
                    _ => unreachable!("{op:?} is built from other gates"),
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
        match operand.number {
            Some(_) => self.apply("fp.isNaN", kind, &[operand]),
            None => format!("(bvugt {} {})", magnitude(operand), literal(Float::infinity(kind).bits())),
        }
    }

    /// Whether `a < b`, or else whether `a == b`.
    fn compare(&mut self, wants_less: bool, a: &Encoded, b: &Encoded, kind: FloatKind) -> String {
        if a.number.is_some() || b.number.is_some() {
            return self.apply(if wants_less { "fp.lt" } else { "fp.eq" }, kind, &[a, b]);
        }
        let (left, right) = (self.name(magnitude(a)), self.name(magnitude(b)));
        let are_zeros = format!("(= (bvor {left} {right}) {})", number(0, a.width));
        let (a_sign, b_sign) = (is_negative(a), is_negative(b));
        let holds = match wants_less {
            true => format!(
                "(ite {a_sign} (ite {b_sign} (bvugt {left} {right}) (not {are_zeros})) (and (not {b_sign}) (bvult {left} {right})))"
            ),
            false => format!("(or {are_zeros} (= {} {}))", a.bits, b.bits),
        };
        format!("(and (not {}) (not {}) {holds})", self.is_nan(a, kind), self.is_nan(b, kind))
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

    /// `fpext` and `fptrunc`, which move the fraction and change the bias of the exponent.
    fn converted(&mut self, a: &Encoded, from: FloatKind, to: FloatKind) -> String {
        let size = self.name(magnitude(a));
        let finite =
            if to.width() > from.width() { widened(&size, from, to) } else { self.narrowed(&size, from, to) };
        let [old, new] = [from, to].map(|kind| literal(Float::infinity(kind).bits()));
        let size = slice(&format!("(ite (= {size} {old}) {new} {finite})"), 0, to.width() - 1);
        let number = format!("(concat {} {size})", slice(&a.bits, a.width - 1, 1));
        format!("(ite {} {} {number})", self.is_nan(a, from), literal(Float::nan(to).bits()))
    }

    /// Shifts out the bits that do not fit, rounding to even. A carry raises the exponent, up to that of infinity.
    fn narrowed(&mut self, size: &str, from: FloatKind, to: FloatKind) -> String {
        let (width, fraction, lost) = (from.width(), from.precision() - 1, from.precision() - to.precision());
        let number = |value: u128| literal(Bits::new(width, value));
        let (rebias, one) = (bias(from) - bias(to), number(1));
        let exponent = format!("(bvlshr {size} {})", number(fraction.into()));
        let is_normal = self.name(format!("(or {} (bvugt {exponent} {}))", rebias == 0, number(rebias)));
        let significand =
            format!("(bvor (bvand {size} {}) {})", number(Bits::low_mask(fraction)), number(1 << fraction));
        let exact = self
            .name(format!("(ite {is_normal} (bvsub {size} {}) {significand})", number(rebias << fraction)));
        let deeper = format!("(bvsub {} {exponent})", number(rebias + u128::from(lost) + 1));
        let shift = self.name(format!("(ite {is_normal} {} {deeper})", number(lost.into())));
        let almost_half = format!("(bvsub (bvshl {one} (bvsub {shift} {one})) {one})");
        let rounded =
            format!("(bvlshr (bvadd {exact} {almost_half} (bvand (bvlshr {exact} {shift}) {one})) {shift})");
        let (rounded, infinity) = (self.name(rounded), number(Float::infinity(to).bits().unsigned()));
        slice(&format!("(ite (bvult {rounded} {infinity}) {rounded} {infinity})"), 0, to.width())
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
}

fn bias(kind: FloatKind) -> u128 {
    Bits::signed_max(kind.exponent_width()).unsigned()
}

/// A finite magnitude in a wider kind. A subnormal one becomes normal, if the exponent gains bits.
fn widened(size: &str, from: FloatKind, to: FloatKind) -> String {
    let (old, new, rebias) = (from.precision() - 1, to.precision() - 1, bias(to) - bias(from));
    let placed = |shift: u32, exponent: u128| {
        let [shift, exponent] =
            [shift.into(), exponent << new].map(|value| literal(Bits::new(to.width(), value)));
        format!("(bvadd (bvshl {} {shift}) {exponent})", extend(false, to.width() - from.width(), size))
    };
    let is_below = |bit: u32| format!("(bvult {size} {})", literal(Bits::new(from.width(), 1 << bit)));
    let subnormal = (0..old).rev().filter(|_| rebias > 0).fold(placed(new - old, rebias), |larger, top| {
        format!("(ite {} {} {larger})", is_below(top + 1), placed(new - top, rebias - u128::from(old - top)))
    });
    format!("(ite {} {} {subnormal})", is_below(0), number(0, to.width()))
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
    let bias = bias(kind);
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
