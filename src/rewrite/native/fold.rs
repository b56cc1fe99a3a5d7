//! Operations whose result is a constant, or one of their operands.

use egg::Id;
use smallvec::SmallVec;

use crate::egraph::Node;
use crate::ir::{Bits, Constant, ConstantKind, Flags, IntOp, Type};
use crate::rewrite::Site;
use crate::rules::Native;
use crate::semantics::{Lane, evaluate};

/// Longer vectors are folded only if all their lanes are the same.
const MAX_LANES: u32 = 1024;

/// Replaces the node if its value is a constant or one of its operands. Every schedule tries this first.
pub fn fold(site: &mut Site<'_>) {
    let node = site.node;
    let Some(op) = node.int_op() else { return };
    if let Some(result) = folded(site, op, node) {
        site.for_rule(Native::Constants.name(), node).simplify(result);
    } else if let Some(value) =
        site.graph.int(site.root).filter(|_| site.scope.registry.has(Native::KnownBits))
    {
        let constant = site.add_bits(node.ty, value);
        site.for_rule(Native::KnownBits.name(), node).simplify(constant);
    }
}

/// The integer that an operation on integers gives, which spares the graph a node.
pub fn evaluated(site: &Site<'_>, node: &Node) -> Option<Bits> {
    let (op, mut lanes) = (node.int_op()?, [Lane::Poison; 3]);
    for (lane, &arg) in lanes.iter_mut().zip(&node.args) {
        *lane = Lane::Value(site.graph.class(arg).constant?.as_int()?);
    }
    evaluate(op, node.flags, node.ty.modelled_width()?, &lanes[..node.args.len()]).ok()?.value()
}

fn folded(site: &mut Site<'_>, op: IntOp, node: &Node) -> Option<Id> {
    let constants: SmallVec<[_; 3]> = node.args.iter().map(|&arg| site.graph.constant(arg)).collect();
    let is_poison = |constant: &Option<Constant>| constant.is_some_and(Constant::is_poison);
    let result = match (op, constants[0].and_then(Constant::as_int)) {
        (IntOp::Select, Some(condition)) => {
            return Some(node.args[if condition.is_zero() { 2 } else { 1 }]);
        }
        (IntOp::Select, _) if is_poison(&constants[0]) => Constant::poison(node.ty),
        (IntOp::Select, _) if is_poison(&constants[1]) => return Some(node.args[2]),
        (IntOp::Select, _) if is_poison(&constants[2]) => return Some(node.args[1]),
        _ if op != IntOp::Freeze && constants.iter().any(is_poison) => Constant::poison(node.ty),
        _ => {
            let constants: SmallVec<[_; 3]> = constants.into_iter().collect::<Option<_>>()?;
            evaluate_lanes(op, node.flags, node.ty, &constants)?
        }
    };
    Some(site.add_constant(result))
}

pub(super) fn drop_freeze(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let operand = node.is_freeze().then(|| node.args[0])?;
    let facts = site.graph.facts(operand);
    (facts.is_not_poison() && facts.is_not_undef()).then(|| site.simplify(operand))
}

/// Takes zero for `undef`, and gives poison for undefined behaviour.
fn evaluate_lanes(op: IntOp, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let width = ty.modelled_width()?;
    let result = |ty: Type, lanes: SmallVec<[Lane; 3]>| match evaluate(op, flags, width, &lanes) {
        Ok(Lane::Value(value)) => Constant::int(ty, value),
        _ => Constant::poison(ty),
    };
    if let Some(uniform) = operands.iter().map(|&operand| lane(operand)).collect() {
        return Some(result(ty, uniform));
    }
    let count = ty.lanes().filter(|lanes| !lanes.scalable && lanes.count <= MAX_LANES)?.count as usize;
    let lane_of = |operand: &Constant, index| lane(operand.element(index, operand.ty().scalar())?);
    let lanes = (0..count).map(|index| {
        Some(result(
            ty.scalar(),
            operands.iter().map(|operand| lane_of(operand, index)).collect::<Option<_>>()?,
        ))
    });
    Some(Constant::new(ty, ConstantKind::Aggregate(lanes.collect::<Option<_>>()?)))
}

fn lane(constant: Constant) -> Option<Lane> {
    let width = constant.ty().modelled_width()?;
    match constant.kind() {
        ConstantKind::Int(value) => Some(Lane::Value(*value)),
        ConstantKind::Undef => Some(Lane::Value(Bits::zero(width))),
        ConstantKind::Poison => Some(Lane::Poison),
        _ => None,
    }
}
