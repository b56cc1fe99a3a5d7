//! Lanes that are inserted, shuffled and extracted.

use egg::Id;

use super::Native;
use crate::egraph::class::Traits;
use crate::egraph::node::Node;
use crate::egraph::saturator::Saturator;
use crate::ir::{Bits, Constant, ConstantKind, IntOp, Op, Type};

/// The insertions and shuffles that a lane is followed through.
const MAX_STEPS: usize = 32;

impl Saturator<'_> {
    pub(super) fn follow_lanes(&mut self, node: &Node) -> Option<()> {
        match node.op()? {
            Op::ExtractElement => self.find_lane(node),
            Op::ShuffleVector => self.drop_shuffle(node).or_else(|| self.cast_after_shuffle(node)),
            _ => None,
        }
    }

    fn lane_index(&self, class: Id) -> Option<usize> {
        self.graph.constant(class)?.as_int()?.unsigned().try_into().ok()
    }

    fn fixed_length(&self, vector: Id) -> Option<usize> {
        Some(self.graph.ty(vector).lanes().filter(|lanes| !lanes.scalable)?.count as usize)
    }

    fn find_lane(&mut self, node: &Node) -> Option<()> {
        let (mut vector, mut lane) = (node.args[0], self.lane_index(node.args[1])?);
        self.fixed_length(vector).filter(|&length| lane < length)?;
        for _ in 0..MAX_STEPS {
            if let Some(constant) = self.graph.constant(vector) {
                let element = self.add_constant(constant.element(lane, node.ty)?);
                self.simplify(Native::Lanes, element);
                return Some(());
            }
            let inner = self.graph.principal(vector);
            match (inner.op(), inner.args.get(2)) {
                (Some(Op::InsertElement), Some(&index)) if self.lane_index(index)? == lane => {
                    self.simplify(Native::Lanes, inner.args[1]);
                    return Some(());
                }
                (Some(Op::InsertElement), _) => vector = inner.args[0],
                (Some(Op::ShuffleVector), Some(&mask)) => {
                    let picked = self.graph.constant(mask)?.element(lane, Type::int(32))?.as_int()?.unsigned()
                        as usize;
                    let length = self.fixed_length(inner.args[0])?;
                    (vector, lane) = (*inner.args[..2].get(picked / length)?, picked % length);
                }
                _ => break,
            }
        }
        (vector != node.args[0]).then(|| {
            let index = self.add_constant(Constant::scalar(Bits::new(64, lane as u128)));
            let element = self.add(Node::new(node.head, node.ty, &[vector, index]));
            self.offer(Native::Lanes, element);
        })
    }

    /// A shuffle that leaves each lane of one operand in its place, or that shuffles constants.
    fn drop_shuffle(&mut self, node: &Node) -> Option<()> {
        let (mask, length) = (self.graph.constant(node.args[2])?.lanes()?, self.fixed_length(node.args[0])?);
        let picks = || mask.iter().map(|pick| pick.as_int().map(|pick| pick.unsigned() as usize));
        let keeps = |&side: &usize| {
            mask.len() == length
                && picks()
                    .enumerate()
                    .all(|(lane, pick)| pick.is_none_or(|pick| pick == side * length + lane))
        };
        // Older releases take an `undef` in the mask for an `undef` lane, which a poison lane does not refine.
        let result = match (0..2).find(keeps).filter(|_| !mask.iter().any(|pick| pick.is_undef())) {
            Some(side) => node.args[side],
            None => {
                let element = |pick: Option<usize>| {
                    self.graph
                        .constant(*node.args[..2].get(pick? / length)?)?
                        .element(pick? % length, node.ty.scalar())
                };
                let lanes = picks().map(element).collect::<Option<_>>()?;
                self.add_constant(Constant::new(node.ty, ConstantKind::Aggregate(lanes)))
            }
        };
        self.simplify(Native::Lanes, result);
        Some(())
    }

    /// A cast of a shuffle or of an insertion is that of the operands.
    pub(super) fn cast_before_shuffle(&mut self, node: &Node) -> Option<()> {
        let (op, width) =
            (node.int_op().filter(|op| op.is_cast() && node.ty.lanes().is_some())?, node.ty.int_width()?);
        let mut inner = self.graph.principal(node.args[0]).clone();
        let is_plain = |mask| {
            self.graph
                .constant(mask)
                .and_then(Constant::lanes)
                .is_some_and(|mask| !mask.iter().any(|pick| pick.is_undef()))
        };
        match inner.op()? {
            Op::ShuffleVector if op == IntOp::Trunc || is_plain(inner.args[2]) => {}
            Op::InsertElement if self.graph.class(node.args[0]).traits.intersects(Traits::HINTS) => {}
            _ => return None,
        }
        for operand in &mut inner.args[..2] {
            *operand = self.add_int(op, self.graph.ty(*operand).with_width(width), &[*operand]);
        }
        let moved = self.add(Node { ty: node.ty, ..inner });
        self.offer(Native::Lanes, moved);
        Some(())
    }

    fn cast_after_shuffle(&mut self, node: &Node) -> Option<()> {
        let first = Some(self.graph.principal(node.args[0])).filter(|first| first.is_cast())?.clone();
        let (source, second) = (self.graph.ty(first.args[0]), self.graph.principal(node.args[1]));
        let other = match self.graph.constant(node.args[1]) {
            Some(constant) if constant.is_poison() => self.add_constant(Constant::poison(source)),
            _ => (second.head == first.head && self.graph.ty(second.args[0]) == source)
                .then(|| second.args[0])?,
        };
        let shuffle = self.add(Node::new(
            node.head,
            node.ty.with_width(source.int_width()?),
            &[first.args[0], other, node.args[2]],
        ));
        let cast = self.add(Node::new(first.head, node.ty, &[shuffle]));
        self.offer(Native::Lanes, cast);
        Some(())
    }
}
