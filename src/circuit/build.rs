//! The ways to add gates to a circuit.

use super::{Circuit, FloatGate, Gate, Shape, Table, Unknown, Wire};
use crate::ir::{Bits, Flags, FloatKind, FloatOp, IntOp, Predicate, Symbol};
use crate::semantics::Lane;

/// How far [`Circuit::unpoisoned`] looks into a wire.
const MAX_DEPTH: u32 = 10;

impl Circuit {
    pub fn input(&mut self, shape: Shape) -> Wire {
        self.add_unknown(false, shape, None)
    }

    pub fn choice(&mut self, shape: Shape) -> Wire {
        self.add_unknown(true, shape, None)
    }

    pub fn add_unknown(&mut self, is_choice: bool, shape: Shape, undef: Option<u32>) -> Wire {
        self.push_unknown(is_choice, shape, undef, undef.is_some())
    }

    /// Another input or choice like `wire`, if that is one.
    pub fn draw_again(&mut self, wire: Wire, varies: bool) -> Option<Wire> {
        let Unknown { shape, undef, .. } = self.unknown(wire)?;
        Some(self.push_unknown(matches!(self.gate(wire), Gate::Choice(_)), shape, undef, varies))
    }

    fn push_unknown(&mut self, is_choice: bool, shape: Shape, undef: Option<u32>, varies: bool) -> Wire {
        let wire = self.nodes.next_key();
        let list = if is_choice { &mut self.choices } else { &mut self.inputs };
        let gate = if is_choice { Gate::Choice(list.len()) } else { Gate::Input(list.len()) };
        list.push(Unknown { wire, shape, undef, varies });
        self.add(gate, shape.width())
    }

    /// Turns a gate into an input, for all that use it.
    pub fn forget(&mut self, wire: Wire, shape: Shape) {
        if self.unknown(wire).is_none() {
            self.nodes[wire].gate = Gate::Input(self.inputs.len());
            self.inputs.push(Unknown { wire, shape, undef: None, varies: false });
        }
    }

    /// A truth that is an input.
    pub fn flag(&mut self) -> Wire {
        let bit = self.input(Shape::Flag);
        self.is_set(bit)
    }

    pub fn lookup(&mut self, name: &str, entries: Shape, keys: &[Wire]) -> Wire {
        self.add(Gate::Lookup(Table { name: Symbol::new(name), entries }, keys.into()), entries.width())
    }

    pub fn constant(&mut self, value: Bits) -> Wire {
        self.add(Gate::Constant(Lane::Value(value)), value.width())
    }

    pub fn number(&mut self, width: u32, value: impl Into<u128>) -> Wire {
        self.constant(Bits::new(width, value.into()))
    }

    pub fn zero(&mut self, width: u32) -> Wire {
        self.constant(Bits::zero(width))
    }

    pub fn poison(&mut self, width: u32) -> Wire {
        self.add(Gate::Constant(Lane::Poison), width)
    }

    pub fn operation(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[Wire]) -> Wire {
        debug_assert!(!matches!(op, IntOp::Freeze | IntOp::AnyExt));
        self.add(Gate::Operation(op, flags, operands.into()), width)
    }

    /// An operation without flags that keeps the width.
    pub fn binary(&mut self, op: IntOp, a: Wire, b: Wire) -> Wire {
        self.operation(op, Flags::empty(), self.width(a), &[a, b])
    }

    /// The same with a constant.
    pub fn with(&mut self, op: IntOp, a: Wire, b: Bits) -> Wire {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn plus(&mut self, a: Wire, b: u64) -> Wire {
        self.with(IntOp::Add, a, Bits::new(self.width(a), b.into()))
    }

    pub fn float(&mut self, op: FloatGate, kind: FloatKind, width: u32, operands: &[Wire]) -> Wire {
        let mut operands = super::gate::Operands::from(operands);
        // No solver finds out in reasonable time that a multiplier commutes.
        if matches!(op, FloatGate::Math(FloatOp::Add | FloatOp::Mul | FloatOp::Fma)) {
            operands[..2].sort();
        }
        self.add(Gate::Float(op, kind, operands), width)
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, flags: Flags, width: u32, operand: Wire) -> Wire {
        match self.width(operand).cmp(&width) {
            std::cmp::Ordering::Less => self.operation(IntOp::ZExt, Flags::empty(), width, &[operand]),
            std::cmp::Ordering::Equal => operand,
            std::cmp::Ordering::Greater => self.operation(IntOp::Trunc, flags, width, &[operand]),
        }
    }

    /// Sign-extends or truncates.
    pub fn resize_signed(&mut self, flags: Flags, width: u32, operand: Wire) -> Wire {
        match self.width(operand) < width {
            true => self.operation(IntOp::SExt, Flags::empty(), width, &[operand]),
            false => self.resize(flags, width, operand),
        }
    }

    /// `count` bits of `operand`, from bit `low` on.
    pub fn slice(&mut self, operand: Wire, low: u32, count: u32) -> Wire {
        let amount = Bits::new(self.width(operand), low.into());
        let shifted = if low == 0 { operand } else { self.with(IntOp::LShr, operand, amount) };
        self.resize(Flags::empty(), count, shifted)
    }

    /// The bits of all pieces, of which the first is the lowest.
    pub fn concatenate(&mut self, pieces: &[Wire]) -> Wire {
        let width = pieces.iter().map(|&piece| self.width(piece)).sum();
        let (mut whole, mut low) = (self.resize(Flags::empty(), width, pieces[0]), self.width(pieces[0]));
        for &piece in &pieces[1..] {
            let wide = self.resize(Flags::empty(), width, piece);
            let placed = self.with(IntOp::Shl, wide, Bits::new(width, low.into()));
            (whole, low) = (self.binary(IntOp::Or, whole, placed), low + self.width(piece));
        }
        whole
    }

    /// `operand` below the high bits of `filler`.
    pub fn extend_with(&mut self, operand: Wire, filler: Wire) -> Wire {
        let width = self.width(filler);
        if width == self.width(operand) {
            return operand;
        }
        let high = self.with(IntOp::And, filler, !Bits::all_ones(self.width(operand)).resize(width));
        let low = self.resize(Flags::empty(), width, operand);
        self.binary(IntOp::Or, high, low)
    }

    /// `operand`, or `fallback` if that is poison.
    pub fn freeze(&mut self, operand: Wire, fallback: Wire) -> Wire {
        let is_poison = self.is_poison(operand);
        self.either(is_poison, fallback, operand)
    }

    /// Never poison, and the same as `wire` wherever that is not. It keeps a sum a sum, so that addresses
    /// with one base and different offsets are seen to differ.
    pub fn unpoisoned(&mut self, wire: Wire) -> Wire {
        self.unpoisoned_within(wire, MAX_DEPTH)
    }

    fn unpoisoned_within(&mut self, wire: Wire, depth: u32) -> Wire {
        let is_poison = |this: &Self, arm| this.fixed(arm) == Some(Lane::Poison);
        match self.gate(wire).clone() {
            _ if !self.nodes[wire].may_be_poison => wire,
            Gate::If([_, yes, no]) if is_poison(self, yes) => self.unpoisoned_within(no, depth),
            Gate::Operation(op @ (IntOp::Add | IntOp::Mul), _, operands) if depth > 0 => {
                let [a, b] = [0, 1].map(|index| self.unpoisoned_within(operands[index], depth - 1));
                self.binary(op, a, b)
            }
            _ => {
                let zero = self.zero(self.width(wire));
                self.freeze(wire, zero)
            }
        }
    }

    pub fn either(&mut self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        self.add(Gate::If([condition, yes, no]), self.width(yes))
    }

    pub fn poison_if(&mut self, condition: Wire, wire: Wire) -> Wire {
        let poison = self.poison(self.width(wire));
        self.either(condition, poison, wire)
    }

    pub fn poison_unless(&mut self, condition: Wire, wire: Wire) -> Wire {
        let fails = self.not(condition);
        self.poison_if(fails, wire)
    }

    /// A truth as a lane of one bit.
    pub fn bit(&mut self, truth: Wire) -> Wire {
        let [yes, no] = [true, false].map(|value| self.constant(Bits::from_bool(value)));
        self.either(truth, yes, no)
    }

    pub fn truth(&mut self, holds: bool) -> Wire {
        self.add(Gate::Truth(holds), 1)
    }

    pub fn same(&mut self, a: Wire, b: Wire) -> Wire {
        self.add(Gate::Same([a, b]), 1)
    }

    pub fn distinct(&mut self, a: Wire, b: Wire) -> Wire {
        let same = self.same(a, b);
        self.not(same)
    }

    pub fn is(&mut self, wire: Wire, value: Bits) -> Wire {
        let value = self.constant(value);
        self.same(wire, value)
    }

    pub fn is_zero(&mut self, wire: Wire) -> Wire {
        self.is(wire, Bits::zero(self.width(wire)))
    }

    /// Whether a lane of one bit is true, and so not poison.
    pub fn is_set(&mut self, bit: Wire) -> Wire {
        self.is(bit, Bits::from_bool(true))
    }

    /// Whether neither is poison and the comparison holds.
    pub fn compare(&mut self, predicate: Predicate, a: Wire, b: Wire) -> Wire {
        let bit = self.operation(IntOp::ICmp(predicate), Flags::empty(), 1, &[a, b]);
        self.is_set(bit)
    }

    /// The same with an unsigned number, which has to fit.
    pub fn compare_to(&mut self, predicate: Predicate, a: Wire, b: impl Into<u128>) -> Wire {
        let b = self.number(self.width(a), b);
        self.compare(predicate, a, b)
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
        self.add(Gate::Not(wire), 1)
    }

    pub fn all(&mut self, truths: impl IntoIterator<Item = Wire>) -> Wire {
        let always = self.truth(true);
        truths.into_iter().fold(always, |a, b| self.add(Gate::And([a, b]), 1))
    }

    pub fn any(&mut self, truths: impl IntoIterator<Item = Wire>) -> Wire {
        let opposites: Vec<_> = truths.into_iter().map(|wire| self.not(wire)).collect();
        let none = self.all(opposites);
        self.not(none)
    }

    pub fn but_not(&mut self, holds: Wire, fails: Wire) -> Wire {
        let opposite = self.not(fails);
        self.all([holds, opposite])
    }

    pub fn implies(&mut self, premise: Wire, conclusion: Wire) -> Wire {
        let is_broken = self.but_not(premise, conclusion);
        self.not(is_broken)
    }
}
