//! A `switch` on another value with other cases, and a branch on the opposite condition.

use egg::Id;
use smallvec::SmallVec;

use super::Native;
use crate::egraph::class::Traits;
use crate::egraph::node::{Head, Node};
use crate::egraph::saturator::Saturator;
use crate::ir::{Bits, Constant, Flags, IntOp, Type};

impl Saturator<'_> {
    /// The class that stands for the current `switch`.
    pub(in crate::egraph) fn add_switch(&mut self, value: Id, weight: u32) -> Id {
        let cases = self.function[self.site].operands[1..].iter().map(|case| case.as_int()).collect();
        let Some(cases) = cases else { return value };
        let node = self.switch_on(value, cases);
        self.add_original(node, weight)
    }

    /// The class that stands for the current conditional branch.
    pub(in crate::egraph) fn add_branch(&mut self, condition: Id, weight: u32) -> Id {
        // Branch weights are listed in the order of the targets.
        let can_invert = self.function[self.site].attachment("prof").is_none();
        let is_logic =
            |node: &Node| matches!(node.int_op(), Some(IntOp::Xor | IntOp::And | IntOp::Or | IntOp::Select));
        if can_invert && self.graph.nodes(condition).any(is_logic) {
            self.add_original(
                Node::new(Head::Branch { is_inverted: false }, Type::void(), &[condition]),
                weight,
            )
        } else {
            condition
        }
    }

    fn switch_on(&mut self, value: Id, cases: Vec<Bits>) -> Node {
        self.graph.switch_cases.push(cases);
        Node::new(Head::Switch(self.graph.switch_cases.len() as u32 - 1), Type::void(), &[value])
    }

    pub(super) fn invert_branch(&mut self, node: &Node) -> Option<()> {
        (node.head == Head::Branch { is_inverted: false }).then(|| {
            let one = self.add_constant(Constant::bool(true));
            let opposite = self.add_int(IntOp::Xor, Type::bool(), &[node.args[0], one]);
            let inverted = self.add(Node::new(Head::Branch { is_inverted: true }, node.ty, &[opposite]));
            self.offer(Native::Branches, inverted);
        })
    }

    pub(super) fn rewrite_switch(&mut self, node: &Node) -> Option<()> {
        let Head::Switch(cases) = node.head else { return None };
        let (value, width) = (node.args[0], self.graph.ty(node.args[0]).modelled_width()?);
        let operations: SmallVec<[Node; 4]> =
            self.graph.nodes(value).filter(|inner| inner.int_op().is_some()).take(4).cloned().collect();
        for inner in &operations {
            self.undo_operation(inner, cases);
        }
        self.graph.class(self.visited()).original?;
        let (cost, module) = (self.context.cost, self.context.module);
        if let Some(register) =
            cost.register_width(width, module).filter(|&register| register <= Bits::MAX_WIDTH)
        {
            for op in [IntOp::ZExt, IntOp::SExt] {
                let wide = self.add_int(op, Type::int(register), &[value]);
                self.offer_switch(wide, cases, |case| Some(resize(case, register, op == IntOp::SExt)));
            }
        }
        if self.graph.class(value).traits.contains(Traits::FROM_EXTENSION) {
            let facts = *self.graph.facts(value);
            let fits =
                |&narrow: &u32| narrow < width && (facts.fits_unsigned(narrow) || facts.fits_signed(narrow));
            let narrow = [8, 16, 32].into_iter().find(fits)?;
            let truncated = self.add_int(IntOp::Trunc, Type::int(narrow), &[value]);
            self.offer_switch(truncated, cases, |case| shrunk(case, narrow, !facts.fits_unsigned(narrow)));
        }
        Some(())
    }

    /// Switches on the operand of an operation that gives different results for different operands.
    fn undo_operation(&mut self, inner: &Node, cases: u32) -> Option<()> {
        let constant = |index: usize| self.graph.constant(*inner.args.get(index)?)?.as_int();
        let (operand, op) = (inner.args[0], inner.int_op()?);
        let (width, facts) = (self.graph.ty(operand).modelled_width()?, *self.graph.facts(operand));
        match (op, constant(0), constant(1)) {
            (IntOp::Add, _, Some(other)) => self.offer_switch(operand, cases, |case| Some(case - other)),
            (IntOp::Sub, _, Some(other)) => self.offer_switch(operand, cases, |case| Some(case + other)),
            (IntOp::Sub, Some(other), _) => {
                self.offer_switch(inner.args[1], cases, |case| Some(other - case))
            }
            (IntOp::Xor, _, Some(other)) => self.offer_switch(operand, cases, |case| Some(case ^ other)),
            (IntOp::ZExt | IntOp::SExt, ..) => {
                self.offer_switch(operand, cases, |case| shrunk(case, width, op == IntOp::SExt))
            }
            (IntOp::Trunc, ..) => {
                let narrow = inner.ty.int_width()?;
                let is_unsigned = inner.flags.contains(Flags::NUW) || facts.fits_unsigned(narrow);
                (is_unsigned || inner.flags.contains(Flags::NSW) || facts.fits_signed(narrow))
                    .then_some(())?;
                self.offer_switch(operand, cases, |case| Some(resize(case, width, !is_unsigned)))
            }
            _ => None,
        }
    }

    fn offer_switch(
        &mut self,
        value: Id,
        cases: u32,
        translate: impl Fn(Bits) -> Option<Bits>,
    ) -> Option<()> {
        let cases = self.graph.switch_cases[cases as usize]
            .iter()
            .map(|&case| translate(case))
            .collect::<Option<_>>()?;
        let node = self.switch_on(value, cases);
        let other = self.add(node);
        self.offer(Native::Branches, other);
        Some(())
    }
}

fn resize(value: Bits, width: u32, is_signed: bool) -> Bits {
    if is_signed { value.resize_signed(width) } else { value.resize(width) }
}

/// The narrower value that extends to `value`.
fn shrunk(value: Bits, width: u32, is_signed: bool) -> Option<Bits> {
    Some(value.resize(width)).filter(|&narrow| resize(narrow, value.width(), is_signed) == value)
}
