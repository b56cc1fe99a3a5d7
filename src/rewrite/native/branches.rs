//! A `switch` on another value with other cases, and a branch on the opposite condition.

use egg::Id;
use smallvec::SmallVec;

use crate::egraph::{Head, Node, Traits};
use crate::ir::{Bits, Constant, Flags, IntOp, Type};
use crate::rewrite::Site;

pub(super) fn invert_branch(site: &mut Site<'_>, node: &Node) -> Option<()> {
    (node.head == Head::Branch { is_inverted: false }).then(|| {
        let one = site.add_constant(Constant::bool(true));
        let opposite = site.add_int(IntOp::Xor, Type::bool(), &[node.args[0], one]);
        let inverted = site.add(Node::new(Head::Branch { is_inverted: true }, node.ty, &[opposite]));
        site.offer(inverted);
    })
}

pub(super) fn rewrite_switch(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Head::Switch(cases) = node.head else { return None };
    let (value, width) = (node.args[0], site.graph.ty(node.args[0]).modelled_width()?);
    let operations: SmallVec<[Node; 4]> =
        site.graph.nodes(value).filter(|inner| inner.int_op().is_some()).take(4).cloned().collect();
    for inner in &operations {
        undo_operation(site, inner, cases);
    }
    site.graph.class(site.root).original?;
    let (cost, module) = (site.env().cost, site.env().module);
    if let Some(register) = cost.register_width(width, module).filter(|&register| register <= Bits::MAX_WIDTH)
    {
        for op in [IntOp::ZExt, IntOp::SExt] {
            let wide = site.add_int(op, Type::int(register), &[value]);
            offer_switch(site, wide, cases, |case| Some(resize(case, register, op == IntOp::SExt)));
        }
    }
    if site.graph.class(value).traits.contains(Traits::FROM_EXTENSION) {
        let facts = *site.graph.facts(value);
        let fits =
            |&narrow: &u32| narrow < width && (facts.fits_unsigned(narrow) || facts.fits_signed(narrow));
        let narrow = [8, 16, 32].into_iter().find(fits)?;
        let truncated = site.add_int(IntOp::Trunc, Type::int(narrow), &[value]);
        offer_switch(site, truncated, cases, |case| shrunk(case, narrow, !facts.fits_unsigned(narrow)));
    }
    Some(())
}

/// Switches on the operand of an operation that gives different results for different operands.
fn undo_operation(site: &mut Site<'_>, inner: &Node, cases: u32) -> Option<()> {
    let constant = |index: usize| site.graph.constant(*inner.args.get(index)?)?.as_int();
    let (operand, op) = (inner.args[0], inner.int_op()?);
    let (width, facts) = (site.graph.ty(operand).modelled_width()?, *site.graph.facts(operand));
    match (op, constant(0), constant(1)) {
        (IntOp::Add, _, Some(other)) => offer_switch(site, operand, cases, |case| Some(case - other)),
        (IntOp::Sub, _, Some(other)) => offer_switch(site, operand, cases, |case| Some(case + other)),
        (IntOp::Sub, Some(other), _) => offer_switch(site, inner.args[1], cases, |case| Some(other - case)),
        (IntOp::Xor, _, Some(other)) => offer_switch(site, operand, cases, |case| Some(case ^ other)),
        (IntOp::ZExt | IntOp::SExt, ..) => {
            offer_switch(site, operand, cases, |case| shrunk(case, width, op == IntOp::SExt))
        }
        (IntOp::Trunc, ..) => {
            let narrow = inner.ty.int_width()?;
            let is_unsigned = inner.flags.contains(Flags::NUW) || facts.fits_unsigned(narrow);
            if !is_unsigned && !inner.flags.contains(Flags::NSW) && !facts.fits_signed(narrow) {
                return None;
            }
            offer_switch(site, operand, cases, |case| Some(resize(case, width, !is_unsigned)))
        }
        _ => None,
    }
}

fn offer_switch(
    site: &mut Site<'_>,
    value: Id,
    cases: u32,
    translate: impl Fn(Bits) -> Option<Bits>,
) -> Option<()> {
    let translated = site.graph.switch_cases[cases as usize].iter().map(|&case| translate(case));
    let translated = translated.collect::<Option<_>>()?;
    let node = site.graph.switch_on(value, translated, Some(cases));
    let other = site.add(node);
    site.offer(other);
    Some(())
}

fn resize(value: Bits, width: u32, is_signed: bool) -> Bits {
    if is_signed { value.resize_signed(width) } else { value.resize(width) }
}

/// The narrower value that extends to `value`.
fn shrunk(value: Bits, width: u32, is_signed: bool) -> Option<Bits> {
    Some(value.resize(width)).filter(|&narrow| resize(narrow, value.width(), is_signed) == value)
}
