//! Lets rules ask the [solver](crate::analysis::Solver) about classes.
//!
//! A class is the same wherever it is used, so a rule must not rely on the branches above the instruction at hand. But
//! a class is used only where its leaves are there. So all that holds at its last leaf may be relied on, and the leaf
//! of a region brings the region's conditions with it.

use std::cell::RefCell;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Graph, Head};
use crate::analysis::{Knowledge, Point, Purpose, Question, Solver, TermId};
use crate::ir::{CastOp, Constant, Flags, Function, IntOp, Module, Op, Type, Value};

/// The nodes that are read to turn the classes of one formula into terms.
const MAX_NODES: u32 = 24;

#[derive(Default)]
pub struct Orders {
    pub knowledge: RefCell<Knowledge>,
    /// For each of a region's leaves, the value that it stands for, and a place that dominates all its uses.
    pub givens: FxHashMap<Id, (Value, Point)>,
}

/// An expression over classes, in which each operation follows its operands.
pub type Formula = SmallVec<[Part; 4]>;

#[derive(Clone, Copy)]
pub enum Part {
    Class(Id),
    Constant(Constant),
    Operation(Op, Flags, Type),
}

impl Graph {
    /// A term that is poison only where the formula is, and a place that dominates all uses of its classes.
    pub fn as_term(&self, formula: &[Part], solver: &mut Solver<'_>) -> Option<(TermId, Point)> {
        let mut reader = Reader { graph: self, solver, point: 0, fuel: MAX_NODES };
        let mut stack: SmallVec<[TermId; 4]> = SmallVec::new();
        for &part in formula {
            let term = match part {
                Part::Class(id) => reader.class(id)?,
                Part::Constant(constant) => reader.solver.term(constant.into()),
                Part::Operation(op, flags, ty) => {
                    let operands: SmallVec<[TermId; 3]> =
                        stack.drain(stack.len().checked_sub(op.arity())?..).collect();
                    reader.operation(op, flags, ty, &operands)?
                }
            };
            stack.push(term);
        }
        Some((stack.pop()?, reader.point))
    }

    /// Asks whether `guard` is true or poison wherever its classes can be used, for each choice of `undef`.
    pub fn ask(&self, guard: &[Part], function: &Function, module: &Module) -> Option<(Question, bool)> {
        let mut knowledge = self.orders.knowledge.borrow_mut();
        let mut solver = knowledge.solver(function, module);
        let (test, point) = self.as_term(guard, &mut solver)?;
        let question = Question { test, point, purpose: Purpose::Guard };
        Some((question, solver.answer(question) == Some(true)))
    }
}

struct Reader<'a, 'b> {
    graph: &'a Graph,
    solver: &'a mut Solver<'b>,
    point: Point,
    fuel: u32,
}

impl Reader<'_, '_> {
    /// No edge is followed, since a refinement may be another value.
    fn class(&mut self, id: Id) -> Option<TermId> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (graph, class) = (self.graph, self.graph.class(id));
        let node = graph.node(class.original.unwrap_or(class.members[0]));
        let value = match node.head {
            _ if node.ty.lanes().is_some() => return None,
            Head::Constant(constant) => constant.into(),
            Head::Argument(index) => Value::Argument(index),
            Head::Fixed(inst) => {
                // An operation with attributes stands in for later ones too, whose operands may have fewer flags than
                // the solver would find on its own.
                let term = self.solver.term(inst.into());
                if self.solver.is_operation(term) && !class.facts.is_not_poison() {
                    return None;
                }
                inst.into()
            }
            Head::Given(_) => {
                let &(value, point) = graph.orders.givens.get(&graph.find(id))?;
                self.point = self.point.max(point);
                value
            }
            Head::Phi(phi) if !graph.phis[phi].is_twin => {
                // The graph may have refined an incoming poison to a value of which the solver's answer is not true.
                let value = graph.phis[phi].inst.into();
                if class.facts.is_not_poison() && !self.solver.facts_of(value).is_not_poison() {
                    return None;
                }
                value
            }
            Head::Pure(op) => {
                let operands = node.args.iter().map(|&arg| self.class(arg));
                let operands: SmallVec<[TermId; 3]> = operands.collect::<Option<_>>()?;
                return self.operation(op, node.flags, node.ty, &operands);
            }
            _ => return None,
        };
        let term = self.solver.term(value);
        self.point = self.point.max(self.solver.anchor(term));
        Some(term)
    }

    fn operation(&mut self, op: Op, flags: Flags, ty: Type, operands: &[TermId]) -> Option<TermId> {
        let width = self.solver.width_of(ty)?;
        match op {
            _ if operands.iter().any(|&operand| self.solver.width(operand).is_none()) => None,
            Op::Int(IntOp::Freeze | IntOp::AnyExt) => None,
            Op::Int(op) => Some(self.solver.operation(op, flags, Some(width), operands)),
            Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) => {
                self.solver.resized(operands[0], IntOp::ZExt, Flags::empty(), width)
            }
            _ => None,
        }
    }
}
