//! The gates of a circuit, and what each computes.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::FloatGate;
use crate::ir::{Bits, Flags, FloatKind, IntOp, Symbol};
use crate::semantics::{Lane, UndefinedBehaviour, evaluate};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);
entity_impl!(Wire, "w");

pub type Operands = SmallVec<[Wire; 3]>;

/// The gates before `Truth` give a lane. The others give a truth, which is one bit that is never poison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// The bits of the input with this index. A formula is satisfied by some value of each input.
    Input(usize),
    /// The bits of the choice with this index. A formula has to hold for every value of each choice.
    Choice(usize),
    /// The entry of a table under these keys. Like an input, a table may hold anything but poison.
    Lookup(Table, Operands),
    Constant(Lane),
    /// Poison where it traps. It is neither `freeze` nor `anyext`, which are built from choices.
    Operation(IntOp, Flags, Operands),
    /// An operation on the bits of floats of this kind. It is poison if an operand is.
    Float(FloatGate, FloatKind, Operands),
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

/// An unknown function, such as the one from addresses to the bytes that memory starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub name: Symbol,
    pub entries: Shape,
}

/// What unknown bits stand for. The solver sees only the width; the rest tells which values are worth trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Int(u32),
    /// A number of few bits whose values are all as likely, such as the index of a lane.
    Uniform(u32),
    /// One bit that switches on something unusual, such as poison.
    Flag,
    Float(FloatKind),
    /// The result that a float operation would like to give where it is free to. Only its sign matters, and
    /// whether it is one of the NaNs that the operation may give.
    Nan(FloatKind),
    /// The number of an allocated object.
    Object,
    Address(u32),
    /// The first address of an object, and the one after its last.
    Start(u32),
    End(u32),
    /// How far the source moves an `alloca` from where the target has it.
    Displacement(u32),
}

impl Shape {
    pub const OBJECT_WIDTH: u32 = 8;

    pub fn width(self) -> u32 {
        match self {
            Self::Int(width)
            | Self::Uniform(width)
            | Self::Address(width)
            | Self::Start(width)
            | Self::End(width)
            | Self::Displacement(width) => width,
            Self::Flag => 1,
            Self::Float(kind) | Self::Nan(kind) => kind.width(),
            Self::Object => Self::OBJECT_WIDTH,
        }
    }
}

impl Gate {
    pub fn operands(&self) -> &[Wire] {
        match self {
            Self::Input(_) | Self::Choice(_) | Self::Constant(_) | Self::Truth(_) => &[],
            Self::Lookup(_, operands) | Self::Operation(_, _, operands) | Self::Float(_, _, operands) => {
                operands
            }
            Self::If(operands) => operands,
            Self::Same(operands) | Self::Traps(_, operands) | Self::And(operands) => operands,
            Self::Not(operand) => std::slice::from_ref(operand),
        }
    }

    pub(super) fn operands_mut(&mut self) -> &mut [Wire] {
        match self {
            Self::Input(_) | Self::Choice(_) | Self::Constant(_) | Self::Truth(_) => &mut [],
            Self::Lookup(_, operands) | Self::Operation(_, _, operands) | Self::Float(_, _, operands) => {
                operands
            }
            Self::If(operands) => operands,
            Self::Same(operands) | Self::Traps(_, operands) | Self::And(operands) => operands,
            Self::Not(operand) => std::slice::from_mut(operand),
        }
    }

    /// The value of a gate that follows from its operands.
    pub(super) fn compute(&self, width: u32, value: impl Fn(Wire) -> Lane) -> Lane {
        let holds = |wire| value(wire) == truth(true);
        match *self {
            Self::Input(_) | Self::Choice(_) | Self::Lookup(..) => {
                unreachable!("these are given, not computed")
            }
            Self::Constant(lane) => lane,
            Self::Operation(op, flags, ref operands) => {
                let lanes: SmallVec<[Lane; 3]> = operands.iter().map(|&wire| value(wire)).collect();
                evaluate(op, flags, width, &lanes).unwrap_or(Lane::Poison)
            }
            Self::Float(op, kind, ref operands) => {
                let bits: Option<SmallVec<[Bits; 3]>> =
                    operands.iter().map(|&wire| value(wire).value()).collect();
                bits.map_or(Lane::Poison, |bits| op.compute(kind, width, &bits))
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

pub(super) fn truth(holds: bool) -> Lane {
    Lane::Value(Bits::from_bool(holds))
}
