//! Operations whose result is a constant, or one of their operands.

use egg::Id;
use smallvec::SmallVec;

use crate::analysis::Latitude;
use crate::egraph::{Head, Node, Relation};
use crate::ir::{Bits, Constant, ConstantKind, Flags, Float, FloatClasses, IntOp, Op, Type};
use crate::rewrite::Site;
use crate::rules::Native;
use crate::semantics::{Lane, Operation, evaluate};

/// Longer vectors are folded only if all their lanes are the same.
const MAX_LANES: u32 = 1024;

/// Replaces the node if its value is a constant or one of its operands. Every schedule tries this first.
pub fn fold(site: &mut Site<'_>) {
    let node = site.node;
    let Some(op) = node.op().filter(|op| !op.is_float_math() || site.graph.has_default_floats()) else {
        return;
    };
    if let Some(result) = folded(site, op, node) {
        site.for_rule(Native::Constants.name(), node).simplify(result);
    } else if let Some(constant) = known_value(site).filter(|_| site.scope.registry.has(Native::KnownBits)) {
        let constant = site.add_constant(constant);
        site.for_rule(Native::KnownBits.name(), node).simplify(constant);
    }
}

/// The constant that the facts of the node leave it.
fn known_value(site: &Site<'_>) -> Option<Constant> {
    let (facts, ty) = (site.graph.facts(site.root), site.node.ty);
    let Some(kind) = ty.modelled_float() else { return Some(Constant::int(ty, facts.constant()?)) };
    let value = match facts.floats().classes() {
        classes if classes.is_empty() => return Some(Constant::poison(ty)),
        classes if FloatClasses::NAN.contains(classes) && site.node.op()?.chooses_nan() => Float::nan(kind),
        // Under `nsz` it may choose either zero.
        FloatClasses::ZERO if site.node.flags.contains(Flags::NSZ) => Float::zero(kind),
        _ => facts.floats().constant(kind)?,
    };
    Some(Constant::from_bits(ty, value.bits()))
}

/// The integer that an operation on integers gives, which spares the graph a node.
pub fn evaluated(site: &Site<'_>, node: &Node) -> Option<Bits> {
    let (op, mut lanes) = (node.int_op()?, [Lane::Poison; 3]);
    for (lane, &arg) in lanes.iter_mut().zip(&node.args) {
        *lane = Lane::Value(site.graph.class(arg).constant?.as_int()?);
    }
    evaluate(op, node.flags, node.ty.modelled_width()?, &lanes[..node.args.len()]).ok()?.value()
}

fn folded(site: &mut Site<'_>, op: Op, node: &Node) -> Option<Id> {
    let mut constants = SmallVec::<[_; 3]>::new();
    node.args.iter().for_each(|&arg| constants.push(site.graph.constant(arg)));
    let is_poison = |position: usize| constants[position].is_some_and(Constant::is_poison);
    // These operands make the whole result poison.
    let strict = match op {
        Op::Int(IntOp::Select) => 0..1,
        Op::Int(IntOp::Freeze) | Op::InsertValue(_) => 0..0,
        Op::InsertElement | Op::ShuffleVector => 2..3,
        _ => 0..constants.len(),
    };
    let result = match (op, constants[0].and_then(Constant::as_int)) {
        _ if { strict }.any(is_poison) => Constant::poison(node.ty),
        // Fields are no lanes: one that is poison says nothing of the others.
        (Op::ExtractValue(_), _) => return None,
        (Op::Int(IntOp::Select), Some(condition)) => {
            return Some(node.args[if condition.is_zero() { 2 } else { 1 }]);
        }
        (Op::Int(IntOp::Select), _) if is_poison(1) => return Some(node.args[2]),
        (Op::Int(IntOp::Select), _) if is_poison(2) => return Some(node.args[1]),
        _ if constants.contains(&None) => return None,
        _ => {
            let constants: SmallVec<[_; 3]> = constants.into_iter().flatten().collect();
            let types: SmallVec<[_; 3]> = constants.iter().map(|constant| constant.ty()).collect();
            let is_big_endian = site.env().module.layout.is_big_endian();
            let operation =
                Operation { op, flags: node.flags, ty: node.ty, operand_types: &types, is_big_endian };
            evaluate_lanes(&operation, &constants)?
        }
    };
    Some(site.add_constant(result))
}

pub(super) fn drop_freeze(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let operand = node.is_freeze().then(|| node.args[0])?;
    let facts = site.graph.facts(operand);
    (facts.is_not_poison() && facts.is_not_undef()).then(|| site.simplify(operand))
}

/// Lets an operation see what a settled operand is made of, if its result cannot show how that was settled.
///
/// No `fcmp` tells one NaN from another, so `fcmp (fmul x, 2.0), 0.0` may fold although the product is stored too.
pub(super) fn look_past_settling(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let hidden = Latitude::hidden_by(node.op()?, node.flags, node.ty);
    let (mut opened, mut seen) = (None, Latitude::empty());
    for (position, &arg) in node.args.iter().enumerate().filter(|_| !hidden.is_empty()) {
        let operand = site.graph.principal(arg);
        if operand.head != Head::Settled {
            continue;
        }
        let inner = site.graph.resolve(operand.args[0]);
        let latitude = site.graph.class(inner).latitude;
        if hidden.contains(latitude) {
            opened.get_or_insert_with(|| node.clone()).args[position] = inner;
            seen |= latitude;
        }
    }
    let opened = site.add(opened?);
    let is_equal = (Latitude::NAN_BITS | Latitude::ZERO_SIGN).contains(seen)
        && node.args.iter().all(|&arg| site.graph.class(arg).base.is_none());
    site.relate(opened, if is_equal { Relation::Equal } else { Relation::Refines });
    Some(())
}

/// Gives poison for undefined behaviour. Arithmetic takes zero for `undef`; where a lane with `undef` is only
/// moved, nothing is folded.
fn evaluate_lanes(operation: &Operation<'_>, operands: &[Constant]) -> Option<Constant> {
    let ty = operation.ty;
    ty.lane_width()?;
    let lane = |constant: Constant| match constant.kind() {
        ConstantKind::Undef if operation.is_lanewise() => {
            Some(Lane::Value(Bits::zero(constant.ty().lane_width()?)))
        }
        ConstantKind::Poison => constant.ty().lane_width().map(|_| Lane::Poison),
        _ => constant.as_bits().map(Lane::Value),
    };
    let result = |ty: Type, index: usize| {
        let mut is_complete = true;
        let lane = operation.lane(index, |position, index| {
            let whole = operands[position];
            let lane = lane(whole).or_else(|| lane(whole.element(index, whole.ty().scalar())?));
            is_complete &= lane.is_some();
            lane
        });
        let traps = is_complete && operation.op.as_int().is_some_and(IntOp::is_division);
        let lane = lane.or(traps.then_some(Lane::Poison))?;
        Some(lane.value().map_or_else(|| Constant::poison(ty), |bits| Constant::from_bits(ty, bits)))
    };
    let is_uniform = operation.is_lanewise() && operands.iter().all(|&operand| lane(operand).is_some());
    if is_uniform || ty.lanes().is_none() {
        return result(ty, 0);
    }
    let count = ty.lanes().filter(|lanes| !lanes.scalable && lanes.count <= MAX_LANES)?.count as usize;
    let lanes = (0..count).map(|index| result(ty.scalar(), index));
    Some(Constant::new(ty, ConstantKind::Aggregate(lanes.collect::<Option<_>>()?)))
}
