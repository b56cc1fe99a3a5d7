//! The rewrites of floats that no rule in a file can state, or that the solver cannot prove.

mod cells;
mod one_float;

use egg::Id;

pub(super) use self::one_float::shorten_test;
use crate::egraph::{Graph, Node};
use crate::ir::{CastOp, Constant, ConstantKind, Flags, FloatOp, IntOp, Op, Type};
use crate::rewrite::Site;
use crate::semantics::float;

/// The operations that the search for a reason why a float is a whole number looks through.
const MAX_OPERATIONS: u32 = 8;

/// Rounding a whole number, an infinity or a NaN changes nothing.
pub(super) fn skip_rounding(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::Float(op) = node.op()? else { return None };
    if !op.is_rounding() || !site.graph.has_default_floats() {
        return None;
    }
    is_whole(site.graph, node.args[0], &mut { MAX_OPERATIONS }).then(|| site.simplify(node.args[0]))
}

/// Whether a float has no fraction. A sum or a product of whole numbers has none even if it is rounded, since
/// the floats around an integer that does not fit are integers themselves.
fn is_whole(graph: &Graph, class: Id, fuel: &mut u32) -> bool {
    use FloatOp::*;
    if let Some(value) = graph.constant(class).and_then(Constant::as_float) {
        return float::compute(Trunc, &[value]) == value;
    }
    let node = graph.principal(class);
    let operands = match node.op().filter(|_| *fuel > 0 && node.ty.modelled_float().is_some()) {
        Some(Op::Float(op)) if op.is_rounding() => return true,
        Some(Op::Cast(CastOp::SiToFp | CastOp::UiToFp)) => return true,
        Some(Op::Float(Neg | Abs | CopySign) | Op::Cast(CastOp::FpExt | CastOp::FpTrunc)) => &node.args[..1],
        Some(Op::Float(MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)) => &node.args[..],
        Some(Op::Float(Add | Sub | Mul)) if !node.flags.intersects(Flags::REWRITES) => &node.args[..],
        Some(Op::Int(IntOp::Select)) => &node.args[1..],
        _ => return false,
    };
    *fuel -= 1;
    operands.iter().all(|&operand| is_whole(graph, operand, fuel))
}

/// Computes `fptrunc (op (fpext x) (fpext y))` in the narrow type, as C's promotions often leave it.
///
/// The input rounds twice and the result once. For the five basic operations that is the same if the wide type
/// has at least `2p + 2` digits, where the narrow one has `p`. A remainder is exact in both.
pub(super) fn narrow_arithmetic(site: &mut Site<'_>, node: &Node) -> Option<()> {
    use FloatOp::*;
    if node.op()? != Op::Cast(CastOp::FpTrunc) || !site.graph.has_default_floats() {
        return None;
    }
    let wide = site.graph.principal(node.args[0]).clone();
    let op = wide.op().filter(|op| matches!(op, Op::Float(Add | Sub | Mul | Div | Rem | Sqrt)))?;
    if wide.ty.modelled_float()?.precision() < 2 * node.ty.modelled_float()?.precision() + 2 {
        return None;
    }
    let sources: Vec<_> =
        wide.args.iter().map(|&arg| source_of(site.graph, arg, node.ty)).collect::<Option<_>>()?;
    let mut operand = |source| match source {
        Narrow::Constant(constant) => site.add_constant(constant),
        Narrow::Value(value) if site.graph.ty(value) == node.ty => value,
        Narrow::Value(value) => site.add(Node::pure(Op::Cast(CastOp::FpExt), node.ty, &[value])),
    };
    let args: Vec<_> = sources.into_iter().map(&mut operand).collect();
    // The narrow result can overflow where the wide one does not.
    let flags = wide.flags - (Flags::NINF - node.flags);
    let narrow = site.add(Node::pure(op, node.ty, &args).with_flags(flags));
    site.offer(narrow);
    Some(())
}

/// A wide operand in a form that loses nothing in the narrow type.
enum Narrow {
    Constant(Constant),
    /// Of that type, or of one that extends to it.
    Value(Id),
}

fn source_of(graph: &Graph, wide: Id, ty: Type) -> Option<Narrow> {
    let narrowed = |constant: Constant, ty: Type| {
        let value = constant.as_float().filter(|value| !value.is_nan())?;
        Some(Constant::from_bits(ty, value.exactly_as(ty.modelled_float()?)?.bits()))
    };
    if let Some(constant) = graph.constant(wide) {
        return narrowed(constant, ty).map(Narrow::Constant).or_else(|| {
            let lanes = constant.lanes()?.into_iter().map(|lane| narrowed(lane, ty.scalar()));
            let lanes = ConstantKind::Aggregate(lanes.collect::<Option<_>>()?);
            Some(Narrow::Constant(Constant::new(ty, lanes)))
        });
    }
    let extension = Op::Cast(CastOp::FpExt);
    let value = Some(graph.principal(wide)).filter(|node| node.op() == Some(extension))?.args[0];
    (graph.ty(value) == ty || extension.can_cast(graph.ty(value), ty)).then_some(Narrow::Value(value))
}
