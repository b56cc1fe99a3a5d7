//! A fold of integers as an excerpt. What attributes cannot say of its variables becomes conditions.

use super::{Excerpt, Kind, Node};
use crate::ir::{Bits, Flags, IntOp, Op, Predicate, Type};
use crate::mine::expression;
use crate::mine::fold::Fold;
use crate::mine::knowledge::{Promise, Relation};

impl From<&Fold> for Excerpt {
    fn from(fold: &Fold) -> Self {
        let mut this =
            Self { nodes: Vec::new(), root: fold.root, conditions: Vec::new(), result: fold.result };
        let mut assumed = Vec::new();
        for (index, expression::Node { width, kind }) in fold.both.nodes.iter().enumerate() {
            let kind = match kind {
                expression::Kind::Constant(value) => Kind::Constant(value.unsigned()),
                &expression::Kind::Operation { ref operation, is_shared } => {
                    let operands = operation.operands.to_vec();
                    Kind::Operation { op: Op::Int(operation.op), flags: operation.flags, operands, is_shared }
                }
                expression::Kind::Variable(promises) => {
                    let mut bounds = Vec::from_iter(promises.iter().copied().filter_map(Promise::as_bound));
                    let is_noundef = bounds.len() < promises.len();
                    let range = take_range(&mut bounds, *width);
                    assumed.extend(bounds.into_iter().map(|(relation, bound)| (index, relation, bound)));
                    Kind::Variable { is_noundef, range }
                }
            };
            this.push(Type::int(*width), kind);
        }
        for (variable, relation, bound) in assumed {
            this.assume(variable, relation, bound);
        }
        this
    }
}

/// The attribute for the unsigned ones of `bounds`, or else for the signed ones.
fn take_range(bounds: &mut Vec<(Relation, Bits)>, width: u32) -> Option<String> {
    use Relation::*;
    let given = |end: Relation| bounds.iter().find(|(relation, _)| *relation == end).map(|&(_, bound)| bound);
    let is_bounded = |ends: &[Relation; 2]| ends.iter().any(|&end| given(end).is_some());
    let ends = [[AtLeast, AtMost], [SignedAtLeast, SignedAtMost]].into_iter().find(is_bounded)?;
    let [low, high] = ends.map(|end| given(end).unwrap_or(end.loosest(width)));
    bounds.retain(|(relation, _)| !ends.contains(relation));
    Some(format!("range(i{width} {}, {})", low.signed(), (high + Bits::new(width, 1)).signed()))
}

impl Excerpt {
    fn push(&mut self, ty: Type, kind: Kind) -> usize {
        self.nodes.push(Node { ty, kind });
        self.nodes.len() - 1
    }

    /// Adds an operation with the result type `ty` on a node and a constant.
    fn push_operation(&mut self, op: IntOp, ty: Type, left: usize, right: Bits) -> usize {
        let operands = vec![left, self.push(self.nodes[left].ty, Kind::Constant(right.unsigned()))];
        self.push(ty, Kind::Operation { op: Op::Int(op), flags: Flags::empty(), operands, is_shared: false })
    }

    fn assume(&mut self, variable: usize, relation: Relation, bound: Bits) {
        let (predicate, left, right) = match relation.predicate() {
            Some(predicate) => (predicate, variable, bound),
            None => {
                let masked = self.push_operation(IntOp::And, self.nodes[variable].ty, variable, bound);
                (
                    Predicate::Eq,
                    masked,
                    if relation == Relation::Ones { bound } else { Bits::zero(bound.width()) },
                )
            }
        };
        let condition = self.push_operation(IntOp::ICmp(predicate), Type::bool(), left, right);
        self.conditions.push(condition);
    }
}
