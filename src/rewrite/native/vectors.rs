//! Lanes that are inserted, shuffled and extracted.

use egg::Id;

use crate::egraph::{Node, Traits};
use crate::ir::{Bits, Constant, ConstantKind, IntOp, Op, Type};
use crate::rewrite::Site;

/// The insertions and shuffles that a lane is followed through.
const MAX_STEPS: usize = 32;

pub(super) fn follow_lanes(site: &mut Site<'_>, node: &Node) -> Option<()> {
    match node.op()? {
        Op::ExtractElement => find_lane(site, node),
        Op::ShuffleVector => drop_shuffle(site, node).or_else(|| cast_after_shuffle(site, node)),
        _ => None,
    }
}

fn lane_index(site: &Site<'_>, class: Id) -> Option<usize> {
    site.graph.constant(class)?.as_int()?.unsigned().try_into().ok()
}

fn fixed_length(site: &Site<'_>, vector: Id) -> Option<usize> {
    Some(site.graph.ty(vector).lanes().filter(|lanes| !lanes.scalable)?.count as usize)
}

fn find_lane(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (mut vector, mut lane) = (node.args[0], lane_index(site, node.args[1])?);
    fixed_length(site, vector).filter(|&length| lane < length)?;
    for _ in 0..MAX_STEPS {
        if let Some(constant) = site.graph.constant(vector) {
            let element = site.add_constant(constant.element(lane, node.ty)?);
            site.simplify(element);
            return Some(());
        }
        let inner = site.graph.principal(vector);
        match (inner.op(), inner.args.get(2)) {
            (Some(Op::InsertElement), Some(&index)) if lane_index(site, index)? == lane => {
                site.simplify(inner.args[1]);
                return Some(());
            }
            (Some(Op::InsertElement), _) => vector = inner.args[0],
            (Some(Op::ShuffleVector), Some(&mask)) => {
                let picked =
                    site.graph.constant(mask)?.element(lane, Type::int(32))?.as_int()?.unsigned() as usize;
                let length = fixed_length(site, inner.args[0])?;
                (vector, lane) = (*inner.args[..2].get(picked / length)?, picked % length);
            }
            _ => break,
        }
    }
    (vector != node.args[0]).then(|| {
        let index = site.add_constant(Constant::scalar(Bits::new(64, lane as u128)));
        let element = site.add(Node::new(node.head, node.ty, &[vector, index]));
        site.offer(element);
    })
}

/// A shuffle that leaves each lane of one operand in its place, or that shuffles constants.
fn drop_shuffle(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (mask, length) = (site.graph.constant(node.args[2])?.lanes()?, fixed_length(site, node.args[0])?);
    let picks = || mask.iter().map(|pick| pick.as_int().map(|pick| pick.unsigned() as usize));
    let keeps = |&side: &usize| {
        mask.len() == length
            && picks().enumerate().all(|(lane, pick)| pick.is_none_or(|pick| pick == side * length + lane))
    };
    // Older releases take an `undef` in the mask for an `undef` lane, which a poison lane does not refine.
    let result = match (0..2).find(keeps).filter(|_| !mask.iter().any(|pick| pick.is_undef())) {
        Some(side) => node.args[side],
        None => {
            let element = |pick: Option<usize>| {
                site.graph
                    .constant(*node.args[..2].get(pick? / length)?)?
                    .element(pick? % length, node.ty.scalar())
            };
            let lanes = picks().map(element).collect::<Option<_>>()?;
            site.add_constant(Constant::new(node.ty, ConstantKind::Aggregate(lanes)))
        }
    };
    site.simplify(result);
    Some(())
}

/// A cast of a shuffle or of an insertion is that of the operands.
pub(super) fn cast_before_shuffle(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (op, width) =
        (node.int_op().filter(|op| op.is_cast() && node.ty.lanes().is_some())?, node.ty.int_width()?);
    let mut inner = site.graph.principal(node.args[0]).clone();
    let is_plain = |mask| {
        site.graph
            .constant(mask)
            .and_then(Constant::lanes)
            .is_some_and(|mask| !mask.iter().any(|pick| pick.is_undef()))
    };
    match inner.op()? {
        Op::ShuffleVector if op == IntOp::Trunc || is_plain(inner.args[2]) => {}
        Op::InsertElement if site.graph.class(node.args[0]).traits.intersects(Traits::HINTS) => {}
        _ => return None,
    }
    for operand in &mut inner.args[..2] {
        *operand = site.add_int(op, site.graph.ty(*operand).with_width(width), &[*operand]);
    }
    let moved = site.add(Node { ty: node.ty, ..inner });
    site.offer(moved);
    Some(())
}

fn cast_after_shuffle(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let first = Some(site.graph.principal(node.args[0])).filter(|first| first.is_cast())?.clone();
    let (source, second) = (site.graph.ty(first.args[0]), site.graph.principal(node.args[1]));
    let other = match site.graph.constant(node.args[1]) {
        Some(constant) if constant.is_poison() => site.add_constant(Constant::poison(source)),
        _ => {
            (second.head == first.head && site.graph.ty(second.args[0]) == source).then(|| second.args[0])?
        }
    };
    let shuffle = site.add(Node::new(
        node.head,
        node.ty.with_width(source.int_width()?),
        &[first.args[0], other, node.args[2]],
    ));
    let cast = site.add(Node::new(first.head, node.ty, &[shuffle]));
    site.offer(cast);
    Some(())
}
