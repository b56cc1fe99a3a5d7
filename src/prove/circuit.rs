//! A formula over integer operations, which the evaluator runs and the solver decides.

use cranelift_entity::{EntityRef as _, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Bits, Flags, IntOp};
use crate::semantics::{Lane, UndefinedBehaviour, evaluate};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);
entity_impl!(Wire, "w");

/// The first five give a lane. The others give a truth, which is one bit that is never poison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// The bits of the input with this index. A formula is satisfied by some value of each input.
    Input(usize),
    /// The bits of the choice with this index. A formula has to hold for every value of each choice.
    Choice(usize),
    Constant(Lane),
    /// Poison where it traps. It is neither `freeze` nor `anyext`, which are built from choices.
    Operation(IntOp, Flags, SmallVec<[Wire; 3]>),
    /// A truth, the lane if it holds, and the lane if not.
    If([Wire; 3]),
    Truth(bool),
    /// Both are poison, or both are the same value.
    Same([Wire; 2]),
    /// Whether this division of these operands is undefined behaviour.
    Traps(IntOp, [Wire; 2]),
    Not(Wire),
    And([Wire; 2]),
}

impl Gate {
    pub fn operands(&self) -> &[Wire] {
        match self {
            Self::Input(_) | Self::Choice(_) | Self::Constant(_) | Self::Truth(_) => &[],
            Self::Operation(_, _, operands) => operands,
            Self::If(operands) => operands,
            Self::Same(operands) | Self::Traps(_, operands) | Self::And(operands) => operands,
            Self::Not(operand) => std::slice::from_ref(operand),
        }
    }

    /// The value of a gate that is no input and no choice.
    fn compute(&self, width: u32, value: impl Fn(Wire) -> Lane) -> Lane {
        let holds = |wire| value(wire) == truth(true);
        match *self {
            Self::Input(_) | Self::Choice(_) => unreachable!("these are given, not computed"),
            Self::Constant(lane) => lane,
            Self::Operation(op, flags, ref operands) => {
                let lanes: SmallVec<[Lane; 3]> = operands.iter().map(|&wire| value(wire)).collect();
                evaluate(op, flags, width, &lanes).unwrap_or(Lane::Poison)
            }
            Self::If([condition, yes, no]) => value(if holds(condition) { yes } else { no }),
            Self::Truth(known) => truth(known),
            Self::Same([a, b]) => truth(value(a) == value(b)),
            Self::Traps(op, [a, b]) => {
                let width = value(b).value().map_or(1, Bits::width);
                truth(evaluate(op, Flags::empty(), width, &[value(a), value(b)]) == Err(UndefinedBehaviour))
            }
            Self::Not(a) => truth(!holds(a)),
            Self::And([a, b]) => truth(holds(a) && holds(b)),
        }
    }
}

fn truth(holds: bool) -> Lane {
    Lane::Value(Bits::from_bool(holds))
}

/// Gates, each after its operands. Equal gates are one, and those of constants are folded.
#[derive(Default)]
pub struct Circuit {
    gates: PrimaryMap<Wire, (Gate, u32)>,
    known: FxHashMap<(Gate, u32), Wire>,
    /// The width of each input.
    pub inputs: Vec<u32>,
    /// The width of each choice.
    pub choices: Vec<u32>,
}

/// The value of each wire of a circuit.
#[derive(Default)]
pub struct Values(Vec<Lane>);

impl Values {
    pub fn lane(&self, wire: Wire) -> Lane {
        self.0[wire.index()]
    }

    pub fn holds(&self, wire: Wire) -> bool {
        self.lane(wire) == truth(true)
    }
}

impl Circuit {
    pub fn gates(&self) -> impl DoubleEndedIterator<Item = (Wire, &Gate)> + ExactSizeIterator {
        self.gates.iter().map(|(wire, (gate, _))| (wire, gate))
    }

    pub fn width(&self, wire: Wire) -> u32 {
        self.gates[wire].1
    }

    /// The value of a wire that depends on no input and no choice.
    pub fn fixed(&self, wire: Wire) -> Option<Lane> {
        match self.gates[wire].0 {
            Gate::Constant(lane) => Some(lane),
            Gate::Truth(known) => Some(truth(known)),
            _ => None,
        }
    }

    pub fn decided(&self, wire: Wire) -> Option<bool> {
        self.fixed(wire).map(|lane| lane == truth(true))
    }

    pub fn run(&self, inputs: &[Bits], choices: &[Bits], values: &mut Values) {
        values.0.clear();
        for (gate, width) in self.gates.values() {
            let lane = match *gate {
                Gate::Input(index) => Lane::Value(inputs[index]),
                Gate::Choice(index) => Lane::Value(choices[index]),
                _ => gate.compute(*width, |wire| values.lane(wire)),
            };
            values.0.push(lane);
        }
    }

    fn add(&mut self, mut gate: Gate, width: u32) -> Wire {
        if !gate.operands().is_empty() && gate.operands().iter().all(|&wire| self.fixed(wire).is_some()) {
            let lane = gate.compute(width, |wire| self.fixed(wire).expect("all operands are fixed"));
            gate = match gate {
                Gate::Operation(..) | Gate::If(_) => Gate::Constant(lane),
                _ => Gate::Truth(lane == truth(true)),
            };
        }
        *self.known.entry((gate, width)).or_insert_with_key(|key| self.gates.push(key.clone()))
    }

    pub fn input(&mut self, width: u32) -> Wire {
        self.inputs.push(width);
        self.add(Gate::Input(self.inputs.len() - 1), width)
    }

    pub fn choice(&mut self, width: u32) -> Wire {
        self.choices.push(width);
        self.add(Gate::Choice(self.choices.len() - 1), width)
    }

    pub fn constant(&mut self, value: Bits) -> Wire {
        self.add(Gate::Constant(Lane::Value(value)), value.width())
    }

    pub fn poison(&mut self, width: u32) -> Wire {
        self.add(Gate::Constant(Lane::Poison), width)
    }

    pub fn operation(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[Wire]) -> Wire {
        debug_assert!(!matches!(op, IntOp::Freeze | IntOp::AnyExt));
        self.add(Gate::Operation(op, flags, operands.into()), width)
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, flags: Flags, width: u32, operand: Wire) -> Wire {
        match self.width(operand).cmp(&width) {
            std::cmp::Ordering::Less => self.operation(IntOp::ZExt, Flags::empty(), width, &[operand]),
            std::cmp::Ordering::Equal => operand,
            std::cmp::Ordering::Greater => self.operation(IntOp::Trunc, flags, width, &[operand]),
        }
    }

    /// `operand` below the high bits of `filler`.
    pub fn extend_with(&mut self, operand: Wire, filler: Wire) -> Wire {
        let width = self.width(filler);
        let mask = self.constant(!Bits::all_ones(self.width(operand)).resize(width));
        let high = self.operation(IntOp::And, Flags::empty(), width, &[filler, mask]);
        let low = self.resize(Flags::empty(), width, operand);
        self.operation(IntOp::Or, Flags::empty(), width, &[high, low])
    }

    /// `operand`, or `fallback` if that is poison.
    pub fn freeze(&mut self, operand: Wire, fallback: Wire) -> Wire {
        let is_poison = self.is_poison(operand);
        self.either(is_poison, fallback, operand)
    }

    pub fn either(&mut self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        match self.decided(condition) {
            Some(holds) => [no, yes][usize::from(holds)],
            None => self.add(Gate::If([condition, yes, no]), self.width(yes)),
        }
    }

    pub fn truth(&mut self, holds: bool) -> Wire {
        self.add(Gate::Truth(holds), 1)
    }

    pub fn same(&mut self, a: Wire, b: Wire) -> Wire {
        if a == b { self.truth(true) } else { self.add(Gate::Same([a.min(b), a.max(b)]), 1) }
    }

    pub fn is(&mut self, wire: Wire, value: Bits) -> Wire {
        let value = self.constant(value);
        self.same(wire, value)
    }

    pub fn is_poison(&mut self, wire: Wire) -> Wire {
        let poison = self.poison(self.width(wire));
        self.same(wire, poison)
    }

    pub fn is_value(&mut self, wire: Wire) -> Wire {
        let is_poison = self.is_poison(wire);
        self.not(is_poison)
    }

    pub fn traps(&mut self, op: IntOp, operands: [Wire; 2]) -> Wire {
        self.add(Gate::Traps(op, operands), 1)
    }

    pub fn not(&mut self, wire: Wire) -> Wire {
        match self.gates[wire].0 {
            Gate::Not(inner) => inner,
            _ => self.add(Gate::Not(wire), 1),
        }
    }

    pub fn all(&mut self, truths: impl IntoIterator<Item = Wire>) -> Wire {
        let always = self.truth(true);
        truths.into_iter().fold(always, |a, b| match (self.decided(a), self.decided(b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (Some(false), _) | (_, Some(true)) => a,
            _ => self.add(Gate::And([a, b]), 1),
        })
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Wire>) -> Wire {
        let opposites: Vec<_> = truths.into_iter().map(|wire| self.not(wire)).collect();
        let none = self.all(opposites);
        self.not(none)
    }
}
