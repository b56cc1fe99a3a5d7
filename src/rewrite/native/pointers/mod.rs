//! What the rules about pointers need, and cannot say themselves.

pub(super) mod constants;
pub(super) mod geps;
pub(super) mod offsets;

use egg::Id;
use smallvec::SmallVec;

use crate::analysis::Facts;
use crate::egraph::{Address, Node, resized};
use crate::ir::{Bits, CastOp, Constant, ConstantKind, Flags, IntOp, Op, Predicate, Type};
use crate::rewrite::Site;
use crate::semantics::{Lane, compare, evaluate};

fn address(site: &Site<'_>, pointer: Id) -> Option<Address> {
    Address::of(pointer, site.graph, site.scope.function, site.env().module)
}

/// The integer that a GEP on `pointer` computes in, with a lane for each of its lanes.
fn index_type(site: &Site<'_>, pointer: Type) -> Option<Type> {
    let width = site.env().module.layout.index_width(pointer.address_space()?);
    (width <= Bits::MAX_WIDTH).then(|| pointer.with_width(width))
}

/// Decides a compare of pointers by what is known of their addresses, as known bits do for integers.
pub(super) fn decide_compare(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let op @ IntOp::ICmp(predicate) = node.int_op()? else { return None };
    let sides = [address(site, node.args[0])?, address(site, node.args[1])?];
    let is_null = |side: usize| {
        site.graph.constant(node.args[side]).is_some_and(|constant| *constant.kind() == ConstantKind::Zero)
    };
    let is_equal = match sides[0].distance_from(&sides[1]) {
        Some(distance) => Some(distance.is_zero()),
        None => (0..2).any(|side| is_null(side) && sides[1 - side].is_nonnull()).then_some(false),
    };
    let result = match is_equal.filter(|_| predicate.is_equality()) {
        Some(is_equal) => Bits::from_bool(is_equal == (predicate == Predicate::Eq)),
        None => {
            Facts::transfer(op, node.flags, Some(1), &[sides[0].facts()?, sides[1].facts()?]).constant()?
        }
    };
    let result = site.add_bits(node.ty, result);
    site.simplify(result);
    Some(())
}

/// Logic on compares of the same two pointers is one compare, or a constant.
pub(super) fn join_compares(site: &mut Site<'_>, node: &Node) -> Option<()> {
    /// One pair for each way in which two numbers can be ordered, as signed and as unsigned.
    const ORDERS: [(u128, u128); 5] = [(0, 0), (0, 1), (1, 0), (0, 2), (2, 0)];
    let outcomes = |predicate| ORDERS.map(|(a, b)| compare(predicate, Bits::new(2, a), Bits::new(2, b)));

    let is_logic = |op: &IntOp| matches!(op, IntOp::And | IntOp::Or | IntOp::Xor | IntOp::Select);
    let op = node.int_op().filter(|op| is_logic(op) && node.ty.int_width() == Some(1))?;
    let (mut pointers, mut columns) = (None, SmallVec::<[[bool; 5]; 3]>::new());
    for &arg in &node.args {
        if let Some(constant) = site.graph.constant(arg) {
            columns.push([!constant.as_int()?.is_zero(); 5]);
            continue;
        }
        let test = site.graph.principal(arg);
        let IntOp::ICmp(predicate) = test.int_op().filter(|_| test.ty == node.ty)? else { return None };
        site.graph.ty(test.args[0]).address_space()?;
        let [left, right] = [0, 1].map(|side| site.graph.plain(test.args[side]));
        let first = *pointers.get_or_insert([left, right]);
        if first != [left, right] && first != [right, left] {
            return None;
        }
        columns.push(outcomes(if first == [left, right] { predicate } else { predicate.swapped() }));
    }
    let wanted: [bool; 5] = std::array::from_fn(|order| {
        let lanes = columns.iter().map(|column| Lane::Value(Bits::from_bool(column[order])));
        let result = evaluate(op, Flags::empty(), 1, &lanes.collect::<SmallVec<[_; 3]>>());
        result.is_ok_and(|lane| lane == Lane::Value(Bits::from_bool(true)))
    });
    let result = match Predicate::ALL.iter().find(|&&predicate| outcomes(predicate) == wanted) {
        Some(&predicate) => site.add_int(IntOp::ICmp(predicate), node.ty, &pointers?),
        None if wanted == [wanted[0]; 5] => site.add_bits(node.ty, Bits::from_bool(wanted[0])),
        None => return None,
    };
    site.offer(result);
    Some(())
}

/// Gives a `ptrtoint` the facts of the address, such as the low zeros of an aligned one.
pub(super) fn describe_address(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) = node.op()? else { return None };
    let facts = resized(address(site, node.args[0])?.facts()?, IntOp::ZExt, node.ty.modelled_width()?);
    let class = site.graph.class_mut(site.root);
    class.facts = class.facts.meet(&facts.without_guarantees());
    let value = site.add_constant(Constant::int(node.ty, facts.constant()?));
    site.simplify(value);
    Some(())
}

/// A `bitcast` to the same type, or of another. Rules in files cannot name typed pointers.
pub(super) fn cancel_bitcasts(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let op @ Op::Cast(CastOp::BitCast) = node.op()? else { return None };
    let inner = site.graph.principal(node.args[0]).clone();
    if site.graph.ty(node.args[0]) == node.ty {
        site.simplify(node.args[0]);
    } else if inner.op() == Some(op) {
        // A bitcast between vectors spreads poison over lanes, so doing without it is a refinement.
        let direct = site.add(Node::new(node.head, node.ty, &inner.args));
        site.offer(direct);
    }
    Some(())
}
