//! The float gates over the reals, where nothing is rounded and there is no NaN, infinity or second zero.

use super::integers::bit;
use super::{Encoded, FALSE, Writer};
use crate::circuit::{FloatGate, Wire};
use crate::ir::{Bits, Float, FloatKind, FloatOp};

impl Writer<'_> {
    /// A division by zero and the root of a negative number are poison. None for a gate that needs bits.
    pub(super) fn real(&mut self, op: FloatGate, wires: &[Wire], operands: &[&Encoded]) -> Option<Encoded> {
        let term = |(&wire, operand): (&Wire, &&Encoded)| {
            let own = self.number(operand, FloatKind::Double);
            own.or_else(|| constant(self.circuit.fixed(wire)?.value()?))
        };
        let terms: Vec<_> = wires.iter().zip(operands).map(term).collect::<Option<_>>()?;
        let (a, b) = (&terms[0], &terms[terms.len().min(2) - 1]);
        let truth = |truth: String| Encoded { bits: bit(&truth), poison: FALSE.into(), ..Encoded::default() };
        let mut poison = FALSE.to_owned();
        let number = match op {
            FloatGate::Less => return Some(truth(format!("(< {a} {b})"))),
            FloatGate::Equal => return Some(truth(format!("(= {a} {b})"))),
            FloatGate::Convert(_) => a.clone(),
            FloatGate::Neg => format!("(- {a})"),
            FloatGate::Abs => format!("(ite (< {a} 0.0) (- {a}) {a})"),
            FloatGate::Math(FloatOp::Add) => format!("(+ {a} {b})"),
            FloatGate::Math(FloatOp::Mul) => format!("(* {a} {b})"),
            FloatGate::Math(FloatOp::Fma) => format!("(+ (* {a} {b}) {})", terms[2]),
            FloatGate::Math(FloatOp::Div) => {
                poison = format!("(= {b} 0.0)");
                self.auxiliary(format!("/ {a} {b}"), "Real", |it| {
                    format!("(or {poison} (= (* {it} {b}) {a}))")
                })
            }
            FloatGate::Math(FloatOp::Sqrt) => {
                poison = format!("(< {a} 0.0)");
                let fact = |it: &str| format!("(or {poison} (and (>= {it} 0.0) (= (* {it} {it}) {a})))");
                self.auxiliary(format!("sqrt {a}"), "Real", fact)
            }
            _ => return None,
        };
        Some(Encoded { poison, number: Some((FloatKind::Double, number)), ..Encoded::default() })
    }
}

/// The exact decimal form of a finite double, which has at most 1,074 digits after the point.
fn constant(bits: Bits) -> Option<String> {
    let value =
        Float::new(Some(FloatKind::Double).filter(|kind| kind.width() == bits.width())?, bits).to_f64();
    let digits = format!("{:.1074}", value.abs());
    let digits = format!("{}0", digits.trim_end_matches('0'));
    value.is_finite().then(|| if value < 0.0 { format!("(- {digits})") } else { digits })
}
