//! Runs a circuit on given inputs.

use cranelift_entity::EntityRef as _;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::gate::truth;
use super::{Circuit, FloatGate, Gate, Numbers, Table, Wire};
use crate::ir::{Bits, Float, FloatKind, FloatOp};
use crate::semantics::Lane;

pub type Keys = SmallVec<[Lane; 2]>;

/// A value for each input, and entries of the tables. The entries that it lacks are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment {
    pub inputs: Vec<Bits>,
    pub entries: FxHashMap<(Table, Keys), Bits>,
}

/// The value of each wire that a run has computed.
#[derive(Default)]
pub struct Values {
    lanes: Vec<Lane>,
    /// Over the reals, whether a result may have been rounded. The run then says nothing.
    pub is_rounded: bool,
}

impl Values {
    pub fn lane(&self, wire: Wire) -> Lane {
        self.lanes[wire.index()]
    }

    pub fn holds(&self, wire: Wire) -> bool {
        self.lane(wire) == truth(true)
    }
}

impl Circuit {
    /// Computes the wires of `cone`. `fill` gives the entries that the assignment lacks, which then keeps them.
    pub fn run(
        &self,
        cone: &[Wire],
        assignment: &mut Assignment,
        choices: &[Bits],
        values: &mut Values,
        mut fill: impl FnMut(Wire, Table, &Keys) -> Bits,
    ) {
        values.lanes.resize(self.size(), Lane::Poison);
        values.is_rounded = false;
        for &wire in cone {
            let (gate, width) = (self.gate(wire), self.width(wire));
            values.lanes[wire.index()] = match gate {
                Gate::Input(index) => Lane::Value(assignment.inputs[*index]),
                Gate::Choice(index) => Lane::Value(choices[*index]),
                Gate::Lookup(table, keys) => {
                    let key = (*table, keys.iter().map(|&key| values.lane(key)).collect());
                    Lane::Value(
                        *assignment.entries.entry(key).or_insert_with_key(|key| fill(wire, *table, &key.1)),
                    )
                }
                Gate::Float(..) if self.numbers == Numbers::Reals && width > 1 => {
                    let exact = as_exact_real(gate.compute(width, |wire| values.lane(wire)));
                    values.is_rounded |= exact.is_none();
                    exact.unwrap_or(Lane::Poison)
                }
                _ => gate.compute(width, |wire| values.lane(wire)),
            };
        }
    }

    /// Whether it is certain that a run has neither rounded nor overflowed at this wire.
    pub fn is_exact(&self, wire: Wire, values: &Values) -> bool {
        let Gate::Float(gate, kind, ref operands) = *self.gate(wire) else { return true };
        let double = |wire, kind| {
            values.lane(wire).value().map(|bits| Float::new(kind, bits).converted(FloatKind::Double))
        };
        let result = match gate {
            FloatGate::Math(FloatOp::Ldexp) | FloatGate::FromInt { .. } => return false,
            FloatGate::Math(_) => double(wire, kind),
            FloatGate::Convert(to) => double(wire, to),
            _ => return true,
        };
        let operands: Option<Vec<_>> = operands.iter().map(|&operand| double(operand, kind)).collect();
        let (Some(result), Some(operands)) = (result, operands) else { return true };
        let is_moderate = |it: f64| it.is_nan() || it == 0.0 || (1e-100..1e100).contains(&it.abs());
        let numbers: Vec<_> = operands.iter().map(|operand| operand.to_f64()).collect();
        let bits: Vec<_> = operands.iter().map(|operand| operand.bits()).collect();
        let gate =
            if let FloatGate::Convert(_) = gate { FloatGate::Convert(FloatKind::Double) } else { gate };
        numbers.iter().copied().chain([result.to_f64()]).all(is_moderate)
            && (result.is_nan()
                || gate.compute(FloatKind::Double, 64, &bits) == Lane::Value(result.bits())
                    && leaves_no_remainder(gate, &numbers, result.to_f64()))
    }

    /// The value of every wire where all choices are zero.
    pub fn values(&self, assignment: &Assignment) -> Values {
        let zero = |unknown: &super::Unknown| Bits::zero(unknown.shape.width());
        let (mut assignment, mut values) = (assignment.clone(), Values::default());
        assignment.inputs.extend(self.inputs[assignment.inputs.len()..].iter().map(zero));
        let (all, choices) =
            (Vec::from_iter(self.nodes.keys()), Vec::from_iter(self.choices.iter().map(zero)));
        self.run(&all, &mut assignment, &choices, &mut values, |_, table, _| {
            Bits::zero(table.entries.width())
        });
        values
    }
}

/// Whether `result`, which an operation on doubles gave, is the real number that it stands for. All are so far from
/// the ends of the range that the error of a product is itself a double.
fn leaves_no_remainder(gate: FloatGate, operands: &[f64], result: f64) -> bool {
    let is_sum = |a: f64, b: f64| result - a == b && result - b == a;
    let is_product = |a: f64, b: f64, product: f64| a.mul_add(b, -product) == 0.0;
    let FloatGate::Math(op) = gate else { return true };
    match (op, operands) {
        (FloatOp::Add, &[a, b]) => is_sum(a, b),
        (FloatOp::Sub, &[a, b]) => is_sum(a, -b),
        (FloatOp::Mul, &[a, b]) => is_product(a, b, result),
        (FloatOp::Div, &[a, b]) => is_product(result, b, a),
        (FloatOp::Sqrt, &[a]) => is_product(result, result, a),
        (FloatOp::Fma | FloatOp::MulAdd, &[a, b, c]) => is_product(a, b, a * b) && is_sum(a * b, c),
        // The others choose an operand, or give a whole number or a remainder.
        _ => true,
    }
}

/// The result of an operation on doubles, if it is certain that nothing was rounded.
///
/// That is so for a number of at most 12 significant bits between 2^-8 and 2^8, provided that the operands are
/// such numbers too: their exact sums and products fit in a double, and a quotient or root that is not exact
/// fills more bits than these. The reals have only one zero.
fn as_exact_real(lane: Lane) -> Option<Lane> {
    let Lane::Value(bits) = lane else { return Some(lane) };
    let magnitude = (bits & Bits::signed_max(64)).unsigned();
    if magnitude == 0 {
        return Some(Lane::Value(Bits::zero(64)));
    }
    ((magnitude >> 52).abs_diff(1023) <= 8 && magnitude.trailing_zeros() > 52 - 12).then_some(lane)
}
