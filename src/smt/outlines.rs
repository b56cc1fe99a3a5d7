//! Float arithmetic in outline: its signs and special cases exactly, and any other result as an unknown function
//! of the magnitudes.
//!
//! Most rules about floats move signs about or rest on a special case, such as `x * 1`. An outline proves those
//! without a multiplier in the formula, so as quickly for `double` as for `half`. It allows more than the
//! arithmetic does, so what is true of it is true of floats, but a counterexample to it may not be real.

use std::fmt::Write as _;

use super::floats::magnitude;
use super::integers::{is_negative, literal, slice};
use super::{Encoded, FALSE, Writer, bit_vector};
use crate::circuit::FloatGate;
use crate::ir::{Bits, Float, FloatKind, FloatOp};

/// A use of an unknown function.
pub(super) struct Application {
    function: (FloatGate, FloatKind, u32),
    arguments: Vec<String>,
    result: String,
}

/// The bits of zero, one and infinity.
fn landmarks(kind: FloatKind) -> [String; 3] {
    [0.0, 1.0, f64::INFINITY].map(|value| literal(Float::double(value).converted(kind).bits()))
}

impl Writer<'_> {
    /// The bits of the result of an operation that rounds.
    pub(super) fn outline(&mut self, gate: FloatGate, kind: FloatKind, operands: &[&Encoded]) -> String {
        let (first, second) = (operands[0], operands[operands.len().min(2) - 1]);
        let [zero, one, infinity] = landmarks(kind);
        let nan = literal(Float::nan(kind).bits());
        let unknown = |this: &mut Self, arguments: &[&str], fact: &dyn Fn(&str) -> String| {
            this.apply_unknown((gate, kind, second.width), kind, arguments, fact)
        };
        let is_number = |result: &str| format!("(bvule {result} {infinity})");
        if let FloatGate::FromInt { is_signed } = gate {
            let is_below = if is_signed { is_negative(first) } else { FALSE.into() };
            let size = self.name(format!("(ite {is_below} (bvneg {0}) {0})", first.bits));
            let is_zero = format!("(= {size} {})", literal(Bits::zero(first.width)));
            let size = unknown(self, &[&size], &|r| {
                format!("(and {} (ite {is_zero} (= {r} {zero}) (bvuge {r} {one})))", is_number(r))
            });
            return signed(&is_below, &size, kind);
        }
        let a = self.name(magnitude(first));
        let b =
            if gate == FloatGate::Math(FloatOp::Ldexp) { a.clone() } else { self.name(magnitude(second)) };
        let [low, high] =
            [(&a, &b), (&b, &a)].map(|(x, y)| self.name(format!("(ite (bvule {a} {b}) {x} {y})")));
        let differ = self.name(format!("(xor {} {})", is_negative(first), is_negative(second)));
        let (is_nan, is_below, size) = match gate {
            FloatGate::Math(FloatOp::Add) => {
                let fact = |r: &str| {
                    format!(
                        "(or (= {low} {zero}) (bvuge {high} {infinity}) (and (bvugt {r} {zero}) {} (ite {differ} (bvule {r} {high}) (bvuge {r} {high}))))",
                        is_number(r)
                    )
                };
                let (rest, cancels) =
                    (unknown(self, &[&low, &high, &differ], &fact), format!("(and {differ} (= {a} {b}))"));
                let size = format!(
                    "(ite {cancels} {zero} (ite (or (= {low} {zero}) (= {high} {infinity})) {high} {rest}))"
                );
                let is_below = format!(
                    "(and (not {cancels}) (ite (bvuge {a} {b}) {} {}))",
                    is_negative(first),
                    is_negative(second)
                );
                (format!("(and {differ} (= {low} {infinity}))"), is_below, size)
            }
            FloatGate::Math(FloatOp::Mul) => {
                let rest = unknown(self, &[&low, &high], &is_number);
                let size = format!(
                    "(ite (= {low} {zero}) {zero} (ite (= {high} {infinity}) {infinity} (ite (= {a} {one}) {b} (ite (= {b} {one}) {a} {rest}))))"
                );
                (format!("(and (= {low} {zero}) (= {high} {infinity}))"), differ, size)
            }
            FloatGate::Math(FloatOp::Div) => {
                let rest = format!(
                    "(ite (= {b} {one}) {a} (ite (= {a} {b}) {one} {}))",
                    unknown(self, &[&a, &b], &is_number)
                );
                let size = format!(
                    "(ite (or (= {a} {zero}) (= {b} {infinity})) {zero} (ite (or (= {b} {zero}) (= {a} {infinity})) {infinity} {rest}))"
                );
                (format!("(or (= {high} {zero}) (= {low} {infinity}))"), differ, size)
            }
            FloatGate::Math(FloatOp::Rem) => {
                let rest = unknown(self, &[&a, &b], &|r| format!("(or (= {b} {zero}) (bvult {r} {b}))"));
                let size = format!("(ite (bvult {a} {b}) {a} (ite (= {a} {b}) {zero} {rest}))");
                (format!("(or (= {a} {infinity}) (= {b} {zero}))"), is_negative(first), size)
            }
            FloatGate::Math(FloatOp::Fma) => {
                let addend = operands[2];
                let result = unknown(self, &[&low, &high, &differ, &addend.bits], &|_| "true".into());
                let result = self.with_exact_step(kind, operands, &result);
                let size = self.name(format!("(concat #b0 {})", slice(&result, 0, kind.width() - 1)));
                let is_nan =
                    format!("(or (bvugt {} {infinity}) (bvugt {size} {infinity}))", magnitude(addend));
                (is_nan, format!("(bvslt {result} {zero})"), size)
            }
            // `sqrt` and `ldexp` keep a zero and an infinity as they are.
            _ => {
                let is_root = gate == FloatGate::Math(FloatOp::Sqrt);

                let fact = |r: &str| {
                    if is_root {
                        format!("(and (bvugt {r} {zero}) (bvult {r} {infinity}))")
                    } else {
                        is_number(r)
                    }
                };
                let rest = unknown(self, &[&a, if operands.len() > 1 { &second.bits } else { &a }], &fact);
                let is_nan = if is_root {
                    format!("(and {} (distinct {a} {zero}))", is_negative(first))
                } else {
                    FALSE.into()
                };
                (
                    is_nan,
                    is_negative(first),
                    format!("(ite (= {a} {zero}) {zero} (ite (= {a} {infinity}) {infinity} {rest}))"),
                )
            }
        };
        format!("(ite (or (bvugt {high} {infinity}) {is_nan}) {nan} {})", signed(&is_below, &size, kind))
    }

    /// An `fma` is a sum if a factor is 0, 1 or -1. Otherwise it is a product if the addend is zero, and else `rest`.
    fn with_exact_step(&mut self, kind: FloatKind, operands: &[&Encoded], rest: &str) -> String {
        let [zero, one, _] = landmarks(kind);
        let [a, b, addend] = [0, 1, 2].map(|position| self.name(magnitude(operands[position])));
        let product = self.outline(FloatGate::Math(FloatOp::Mul), kind, &operands[..2]);
        let product = Encoded { bits: self.name(product), width: kind.width(), ..Encoded::default() };
        let sum = self.outline(FloatGate::Math(FloatOp::Add), kind, &[&product, operands[2]]);
        let is_exact = format!("(or (= {a} {one}) (= {b} {one}) (= {a} {zero}) (= {b} {zero}))");
        self.name(format!("(ite {is_exact} {sum} (ite (= {addend} {zero}) {} {rest}))", product.bits))
    }

    fn apply_unknown(
        &mut self,
        function: (FloatGate, FloatKind, u32),
        kind: FloatKind,
        arguments: &[&str],
        fact: &dyn Fn(&str) -> String,
    ) -> String {
        let result = self.auxiliary(format!("{function:?} {arguments:?}"), &bit_vector(kind.width()), fact);
        if self.applications.iter().all(|earlier| earlier.result != result) {
            for earlier in self.applications.iter().filter(|earlier| earlier.function == function) {
                let equations = String::from_iter(
                    arguments.iter().zip(&earlier.arguments).map(|(a, b)| format!(" (= {a} {b})")),
                );
                _ = writeln!(self.facts, "(=> (and true{equations}) (= {result} {}))", earlier.result);
            }
            let arguments = arguments.iter().map(|&argument| argument.into()).collect();
            self.applications.push(Application { function, arguments, result: result.clone() });
        }
        result
    }
}

fn signed(is_negative: &str, magnitude: &str, kind: FloatKind) -> String {
    format!("(concat (ite {is_negative} #b1 #b0) {})", slice(magnitude, 0, kind.width() - 1))
}
