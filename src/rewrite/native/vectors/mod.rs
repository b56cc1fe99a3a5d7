//! Lanes that are inserted, shuffled, extracted and regrouped.
//!
//! These rules are in Rust because each covers chains of any length, or every lanewise operation. With `undef`
//! they have one hazard in common: the copies that a shuffle makes of one lane are alike, whereas two uses of a
//! value may differ. So lanes that were copies of each other have to stay so.

mod assembly;
pub mod cones;
pub mod gather;
pub mod lanewise;
mod pieces;

use egg::Id;

use crate::egraph::{Graph, LaneFacts, Node, lane_count};
use crate::ir::{Bits, Constant, ConstantKind, IntOp, Op, Origin, Type};
use crate::rewrite::Site;

/// A vector in which each lane is known, although the lanes differ.
pub(super) fn fold_known_lanes(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let lane = |facts: Option<LaneFacts>| match facts? {
        LaneFacts::Poison => Some(Constant::poison(node.ty.scalar())),
        LaneFacts::Value(facts) => facts.constant().map(Constant::scalar),
    };
    let lanes: Vec<_> = site.graph.lane_facts(node)?.map(lane).collect::<Option<_>>()?;
    let constant =
        site.add_constant(if node.ty.lanes().is_some() { Constant::vector(lanes) } else { lanes[0] });
    site.simplify(constant);
    Some(())
}

/// A division has undefined behaviour if one lane of its divisor is zero or poison, whatever the others are.
pub(super) fn fold_division_by_zero(site: &mut Site<'_>, node: &Node) -> Option<()> {
    node.int_op().filter(|op| op.is_division())?;
    let traps = |lane| match site.graph.facts_in_lane(node.args[1], lane) {
        LaneFacts::Poison => true,
        LaneFacts::Value(facts) => facts.constant().is_some_and(Bits::is_zero),
    };
    if !(0..lane_count(node.ty)?).any(traps) {
        return None;
    }
    let poison = site.add_constant(Constant::poison(node.ty));
    site.simplify(poison);
    Some(())
}

/// Where lane `lane` of `node` comes from, if the node only moves it.
fn origin(graph: &Graph, node: &Node, lane: usize) -> Option<Origin> {
    node.op()?.origin(lane, graph.ty(node.args[0]), |position| graph.constant(node.args[position]))
}

/// The same for all lanes.
fn origins(graph: &Graph, node: &Node) -> Option<Vec<Origin>> {
    node.op().and_then(|_| lane_count(graph.ty(node.args[0])))?;
    (0..lane_count(node.ty)?).map(|lane| origin(graph, node, lane)).collect()
}

fn is_lanewise(graph: &Graph, node: &Node) -> bool {
    node.op().is_some() && node.is_lanewise(graph.ty(node.args[0]))
}

/// Whether an item stands more than once among those that `counts`.
fn has_repeats<T: PartialEq>(items: &[T], counts: impl Fn(&T) -> bool) -> bool {
    items.iter().enumerate().any(|(index, item)| counts(item) && items[..index].contains(item))
}

/// The one value that all `items` are.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

/// The second operand with which an operation gives its first. Whatever its flags, it is then poison no more often.
fn right_identity(node: &Node) -> Option<Bits> {
    use IntOp::*;
    // In one bit, 1 is -1, which overflows.
    let width = node.ty.modelled_width().filter(|&width| width > 1)?;
    Some(match node.int_op()? {
        Add | Sub | Or | Xor | Shl | LShr | AShr | UMax => Bits::zero(width),
        UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat => Bits::zero(width),
        Mul | UDiv | SDiv => Bits::new(width, 1),
        And | UMin => Bits::all_ones(width),
        SMin => Bits::signed_max(width),
        SMax => Bits::signed_min(width),
        _ => return None,
    })
}

fn undef(ty: Type) -> Constant {
    Constant::new(ty, ConstantKind::Undef)
}

/// Adds a shuffle of one or two vectors of one type.
fn add_shuffle(site: &mut Site<'_>, sources: &[Id], picks: &[Origin]) -> Option<Id> {
    let ty = site.graph.ty(sources[0]);
    let second = sources.get(1).copied().unwrap_or_else(|| site.add_constant(Constant::poison(ty)));
    let mask = site.add_constant(Constant::mask(picks.iter().copied(), ty.fixed_length()?));
    Some(site.add(Node::pure(Op::ShuffleVector, ty.with_length(picks.len()), &[sources[0], second, mask])))
}

/// Adds an insertion or an extraction with `lane` as its last operand. Front ends write that as an `i32` or as an
/// `i64`, so a node that is there with either is used.
fn add_at_lane(site: &mut Site<'_>, op: Op, ty: Type, operands: &[Id], lane: usize) -> Id {
    let [narrow, wide] = [32, 64].map(|width| {
        let mut node = Node::pure(op, ty, operands);
        node.args.push(site.add_constant(Constant::scalar(Bits::new(width, lane as u128))));
        node
    });
    site.graph.lookup(narrow).unwrap_or_else(|| site.add(wide))
}
