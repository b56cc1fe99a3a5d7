//! A formula over integers and floats, which the evaluator runs and the solver decides.

mod build;
mod float;
mod gate;
mod run;
mod sample;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::float::FloatGate;
use self::gate::truth;
pub use self::gate::{Gate, Shape, Table, Wire};
pub use self::run::{Assignment, Keys, Values};
pub use self::sample::{first_open_choice, likely, likely_float, satisfy, satisfy_without_rounding};
use crate::ir::{Bits, IntOp};
use crate::semantics::Lane;

/// What the float gates of a circuit compute with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbers {
    #[default]
    Floats,
    /// Nothing is rounded. Each number is written as a `double`.
    Reals,
}

/// An input or a choice.
#[derive(Clone, Copy)]
pub struct Unknown {
    pub wire: Wire,
    pub shape: Shape,
    /// For one of the values that an `undef` shows, which `undef` that is.
    pub undef: Option<u32>,
    /// Whether the next use of a value that depends on it sees other bits.
    varies: bool,
}

#[derive(Clone)]
struct Node {
    gate: Gate,
    width: u32,
    may_be_poison: bool,
    /// Whether it depends on an `undef`.
    varies: bool,
}

/// Gates, each after its operands. Equal gates are one, and those of constants are folded.
#[derive(Clone, Default)]
pub struct Circuit {
    nodes: PrimaryMap<Wire, Node>,
    known: FxHashMap<(Gate, u32), Wire>,
    pub inputs: Vec<Unknown>,
    pub choices: Vec<Unknown>,
    pub numbers: Numbers,
}

impl Circuit {
    pub fn over(numbers: Numbers) -> Self {
        Self { numbers, ..Self::default() }
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn gate(&self, wire: Wire) -> &Gate {
        &self.nodes[wire].gate
    }

    pub fn width(&self, wire: Wire) -> u32 {
        self.nodes[wire].width
    }

    pub fn varies(&self, wire: Wire) -> bool {
        self.nodes[wire].varies
    }

    pub fn unknown(&self, wire: Wire) -> Option<Unknown> {
        match *self.gate(wire) {
            Gate::Input(index) => Some(self.inputs[index]),
            Gate::Choice(index) => Some(self.choices[index]),
            _ => None,
        }
    }

    /// The value of a wire that depends on nothing unknown.
    pub fn fixed(&self, wire: Wire) -> Option<Lane> {
        match *self.gate(wire) {
            Gate::Constant(lane) => Some(lane),
            Gate::Truth(known) => Some(truth(known)),
            _ => None,
        }
    }

    pub fn decided(&self, wire: Wire) -> Option<bool> {
        self.fixed(wire).map(|lane| lane == truth(true))
    }

    /// The roots and all that they are computed from, operands first.
    pub fn cone(&self, roots: &[Wire]) -> Vec<Wire> {
        self.cone_within(roots, |_| true)
    }

    pub fn cone_within(&self, roots: &[Wire], is_wanted: impl Fn(Wire) -> bool) -> Vec<Wire> {
        let (mut pending, mut seen) = (roots.to_vec(), FxHashSet::default());
        while let Some(wire) = pending.pop() {
            if is_wanted(wire) && seen.insert(wire) {
                pending.extend(self.gate(wire).operands());
            }
        }
        let mut cone = Vec::from_iter(seen);
        cone.sort();
        cone
    }

    /// Builds the gates of `cone` again, and moves `roots` to the copies. `replace` sees each wire with its gate
    /// on the copied operands, and may give a wire to use in its place.
    pub fn substitute(
        &mut self,
        cone: &[Wire],
        roots: &mut [Wire],
        mut replace: impl FnMut(&mut Self, Wire, &Gate) -> Option<Wire>,
    ) {
        let mut copies = FxHashMap::default();
        let follow =
            |copies: &FxHashMap<Wire, Wire>, wire: &mut Wire| *wire = *copies.get(wire).unwrap_or(wire);
        for &wire in cone {
            let mut gate = self.gate(wire).clone();
            gate.operands_mut().iter_mut().for_each(|operand| follow(&copies, operand));
            let copy = replace(self, wire, &gate).unwrap_or_else(|| self.add(gate, self.width(wire)));
            copies.insert(wire, copy);
        }
        roots.iter_mut().for_each(|root| follow(&copies, root));
    }

    /// Whether the two are never the same, as `p + 1` and `p + 2` are not.
    pub fn differ(&self, a: Wire, b: Wire) -> bool {
        let ((a_base, a_offset), (b_base, b_offset)) = (self.split_offset(a), self.split_offset(b));
        a_base == b_base && a_offset != b_offset && !self.nodes[a].may_be_poison
    }

    /// `to - from`, which is a constant if the two have one base.
    pub fn distance(&mut self, from: Wire, to: Wire) -> Wire {
        match (self.split_offset(from), self.split_offset(to)) {
            ((a, start), (b, end)) if a == b && !self.nodes[from].may_be_poison => self.constant(end - start),
            _ => self.binary(IntOp::Sub, to, from),
        }
    }

    /// The wire as the sum of another, if it is no constant, and a constant.
    fn split_offset(&self, wire: Wire) -> (Option<Wire>, Bits) {
        match self.gate(wire) {
            Gate::Constant(Lane::Value(value)) => (None, *value),
            Gate::Operation(IntOp::Add, flags, operands)
                if flags.is_empty()
                    && let Some(Lane::Value(offset)) = self.fixed(operands[1]) =>
            {
                (Some(operands[0]), offset)
            }
            _ => (Some(wire), Bits::zero(self.width(wire))),
        }
    }

    fn add(&mut self, mut gate: Gate, width: u32) -> Wire {
        if let Gate::Same([a, b]) | Gate::And([a, b]) = &mut gate {
            (*a, *b) = (*a.min(b), *a.max(b));
        }
        if let Some(simpler) = self.simplify(&gate, width) {
            return simpler;
        }
        let key = (gate, width);
        if let Some(&wire) = self.known.get(&key) {
            return wire;
        }
        let node = self.node(key.0.clone(), width);
        let wire = self.nodes.push(node);
        self.known.insert(key, wire);
        wire
    }

    fn node(&self, gate: Gate, width: u32) -> Node {
        let inherits = |flag: fn(&Node) -> bool| gate.operands().iter().any(|&wire| flag(&self.nodes[wire]));
        let may_be_poison = match gate {
            Gate::Constant(lane) => lane == Lane::Poison,
            Gate::Operation(op, flags, _) if !flags.is_empty() || op.is_shift() || op.is_division() => true,
            Gate::Float(FloatGate::ToInt { .. }, ..) => true,
            Gate::Float(..) if self.numbers == Numbers::Reals => true,
            Gate::Operation(..) | Gate::Float(..) | Gate::If(_) => inherits(|node| node.may_be_poison),
            _ => false,
        };
        let varies = match gate {
            Gate::Input(index) => self.inputs[index].varies,
            Gate::Choice(index) => self.choices[index].varies,
            _ => inherits(|node| node.varies),
        };
        Node { gate, width, may_be_poison, varies }
    }

    /// A wire that always has the value of the gate.
    fn simplify(&mut self, gate: &Gate, width: u32) -> Option<Wire> {
        let is_computed = match gate {
            Gate::Lookup(..) => false,
            Gate::Float(..) => self.numbers == Numbers::Floats,
            _ => !gate.operands().is_empty(),
        };
        if is_computed && gate.operands().iter().all(|&wire| self.fixed(wire).is_some()) {
            let lane = gate.compute(width, |wire| self.fixed(wire).expect("all operands are fixed"));
            return Some(match gate {
                Gate::Operation(..) | Gate::Float(..) | Gate::If(_) => self.add(Gate::Constant(lane), width),
                _ => self.truth(lane == truth(true)),
            });
        }
        let is_poison = |wire| self.fixed(wire) == Some(Lane::Poison);
        match *gate {
            Gate::If([_, yes, no]) if yes == no => Some(yes),
            Gate::If([condition, yes, no]) => Some(if self.decided(condition)? { yes } else { no }),
            Gate::Not(operand) => {
                if let Gate::Not(inner) = *self.gate(operand) {
                    Some(inner)
                } else {
                    None
                }
            }
            Gate::And([a, b]) => match (self.decided(a), self.decided(b)) {
                (Some(true), _) | (_, Some(false)) => Some(b),
                (Some(false), _) | (_, Some(true)) => Some(a),
                _ if *self.gate(b) == Gate::Not(a) => Some(self.truth(false)),
                _ => (a == b).then_some(a),
            },
            Gate::Same([a, b]) if a == b => Some(self.truth(true)),
            Gate::Same([a, b]) => {
                let only_one_is_poison = |a, b: Wire| is_poison(a) && !self.nodes[b].may_be_poison;
                (only_one_is_poison(a, b) || only_one_is_poison(b, a) || self.differ(a, b))
                    .then(|| self.truth(false))
            }
            Gate::Operation(IntOp::Select, _, ref operands) => match self.fixed(operands[0])? {
                Lane::Value(condition) => Some(operands[if condition.is_zero() { 2 } else { 1 }]),
                Lane::Poison => Some(self.poison(width)),
            },
            Gate::Operation(_, _, ref operands) | Gate::Float(_, _, ref operands)
                if operands.iter().copied().any(is_poison) =>
            {
                Some(self.poison(width))
            }
            Gate::Operation(IntOp::Add, flags, ref operands) if flags.is_empty() => {
                let step = self.fixed(operands[1])?.value()?;
                let (base, offset) = self.split_offset(operands[0]);
                match base? {
                    _ if step.is_zero() => Some(operands[0]),
                    base if base == operands[0] => None,
                    base => Some(self.with(IntOp::Add, base, offset + step)),
                }
            }
            _ => None,
        }
    }
}
