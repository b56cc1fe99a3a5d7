//! What is known of single lanes.
//!
//! A class has one set of facts for all its lanes, which forgets much: after `%v = or <2 x i8> %x, <1, 0>`, nothing
//! is known of `%v`, but its first lane is odd. Where lanes differ, each is therefore followed down on its own
//! when a node is added, and the class gets what holds for all of them.

use egg::{EGraph, Id};
use smallvec::SmallVec;

use super::class::{Classes, class_of};
use super::{Graph, Head, Node, Traits};
use crate::analysis::Facts;
use crate::ir::{Bits, CastOp, ConstantKind, Flags, IntOp, Op, Origin, Reduction, Type};
use crate::semantics::Operation;

/// The lanes of a longer vector are not told apart.
pub const MAX_LANES: usize = 64;
/// The operations that are looked through for one lane of a result, and for all its lanes together.
const STEPS_PER_LANE: usize = 24;
const STEPS_PER_NODE: usize = 256;

/// What is known of one lane.
#[derive(Clone, Copy)]
pub enum LaneFacts {
    Poison,
    /// They say nothing about poison and `undef`.
    Value(Facts),
}

impl LaneFacts {
    pub fn value(self) -> Option<Facts> {
        match self {
            Self::Poison => None,
            Self::Value(facts) => Some(facts),
        }
    }
}

/// The number of lanes, which is 1 for a scalar, if they are told apart.
pub fn lane_count(ty: Type) -> Option<usize> {
    ty.lanes().map_or(Some(1), |_| ty.fixed_length().filter(|&length| length <= MAX_LANES))
}

impl Node {
    /// Whether each lane of its result is a function of that lane of the operands that are vectors, and of the
    /// other operands. `first` is the type of the first operand.
    pub fn is_lanewise(&self, first: Type) -> bool {
        match self.op() {
            Some(Op::Int(op)) => !matches!(op, IntOp::Freeze | IntOp::AnyExt),
            Some(Op::Cast(_)) => self.ty.lanes() == first.lanes(),
            Some(Op::Gep(_) | Op::PtrMask | Op::Float(_) | Op::FCmp(_) | Op::IsFpClass) => true,
            _ => false,
        }
    }
}

impl Graph {
    /// Whether some class is [`Traits::UNEVEN`], as each vector constant with different lanes is.
    pub fn has_uneven_lanes(&self) -> bool {
        self.egraph.analysis.has_uneven_lanes
    }

    /// Whether `node` is an operation that takes or gives a vector.
    pub fn is_on_vectors(&self, node: &Node) -> bool {
        let mut types = node.args.iter().map(|&arg| self.ty(arg)).chain([node.ty]);
        node.op().is_some() && types.any(|ty| ty.lanes().is_some())
    }

    /// What is known of each lane of `node`, if that is more than its class says of all.
    pub fn lane_facts(&self, node: &Node) -> Option<impl Iterator<Item = Option<LaneFacts>>> {
        of_each_lane(&self.egraph, node)
    }

    /// What is known of one lane of a class. A scalar is the same in every lane.
    pub fn facts_in_lane(&self, class: Id, lane: usize) -> LaneFacts {
        Walk { egraph: &self.egraph, steps: STEPS_PER_LANE }.of_class(class, lane)
    }
}

/// Whether more may be known of some lanes of `node` than of others, or of the lanes that it is computed from.
pub(super) fn is_uneven(egraph: &EGraph<Node, Classes>, node: &Node) -> bool {
    let is_vector = |&arg: &Id| class_of(egraph, arg).ty.lanes().is_some();
    match node.head {
        Head::Constant(constant) | Head::Undef(constant, _) => {
            node.ty.lanes().is_some() && matches!(constant.kind(), ConstantKind::Aggregate(_))
        }
        Head::Pure(Op::InsertElement | Op::ShuffleVector | Op::Reduce(_)) => true,
        Head::Pure(Op::Cast(CastOp::BitCast)) if !node.is_lanewise(class_of(egraph, node.args[0]).ty) => true,
        Head::Pure(_) if egraph.analysis.has_uneven_lanes => node
            .args
            .iter()
            .any(|arg| class_of(egraph, *arg).traits.contains(Traits::UNEVEN) && is_vector(arg)),
        _ => false,
    }
}

/// Whether `node` only moves lanes, all from operands that are neither poison nor `undef`.
pub(super) fn moves_defined_lanes(egraph: &EGraph<Node, Classes>, node: &Node) -> bool {
    let Some(op @ (Op::InsertElement | Op::ExtractElement | Op::ShuffleVector)) = node.op() else {
        return false;
    };
    let operand = |position: usize| class_of(egraph, node.args[position]);
    let is_defined = |lane| match op.origin(lane, operand(0).ty, |position| operand(position).constant) {
        Some(Origin::Operand { position, .. }) => {
            operand(position).facts.is_not_poison() && operand(position).facts.is_not_undef()
        }
        _ => false,
    };
    lane_count(node.ty).is_some_and(|count| (0..count).all(is_defined))
}

/// What the lanes of `node` have in common.
pub(super) fn common_facts(egraph: &EGraph<Node, Classes>, node: &Node) -> Option<Facts> {
    let mut common: Option<Facts> = None;
    for lane in of_each_lane(egraph, node)? {
        let Some(own) = lane?.value() else { continue };
        let joined = common.map_or(own, |common| common.join(&own));
        if joined == Facts::unknown(joined.width()) {
            return None;
        }
        common = Some(joined);
    }
    common
}

/// The lanes are followed only as they are asked for, since most callers give up at the first.
fn of_each_lane(
    egraph: &EGraph<Node, Classes>,
    node: &Node,
) -> Option<impl Iterator<Item = Option<LaneFacts>>> {
    if node.op().is_none() || !is_uneven(egraph, node) || node.ty.lane_width().is_none() {
        return None;
    }
    let count = lane_count(node.ty)?;
    let steps = if count == 1 { STEPS_PER_NODE } else { STEPS_PER_LANE.min(STEPS_PER_NODE / count) };
    Some((0..count).map(move |lane| Walk { egraph, steps }.of_node(node, lane)))
}

struct Walk<'a> {
    egraph: &'a EGraph<Node, Classes>,
    /// How many more operations may be looked through. It bounds the depth of the recursion too.
    steps: usize,
}

impl Walk<'_> {
    fn ty(&self, class: Id) -> Type {
        class_of(self.egraph, class).ty
    }

    /// The members of a class are equal, so any of them will do. Facts do not travel along edges.
    fn of_class(&mut self, id: Id, lane: usize) -> LaneFacts {
        let (egraph, class) = (self.egraph, class_of(self.egraph, id));
        let whole = class.facts.without_guarantees();
        let found = match class.constant {
            Some(constant) => constant.lane(lane).map(|lane| match lane.is_poison() {
                true => LaneFacts::Poison,
                false => LaneFacts::Value(Facts::of_constant(lane).without_guarantees()),
            }),
            None if self.steps > 0 && class.ty.lanes().is_some() && class.traits.contains(Traits::UNEVEN) => {
                self.steps -= 1;
                let mut members = class.members.iter().map(|&member| &egraph.nodes()[usize::from(member)]);
                members.find(|node| is_uneven(egraph, node)).and_then(|node| self.of_node(node, lane))
            }
            None => None,
        };
        match found {
            Some(LaneFacts::Value(facts)) => LaneFacts::Value(facts.meet(&whole)),
            Some(LaneFacts::Poison) => LaneFacts::Poison,
            None => LaneFacts::Value(whole),
        }
    }

    fn of_node(&mut self, node: &Node, lane: usize) -> Option<LaneFacts> {
        let op = node.op().filter(|op| !op.is_float_math() || !self.egraph.analysis.has_unusual_floats)?;
        let first = self.ty(node.args[0]);
        let constant = |position: usize| class_of(self.egraph, node.args[position]).constant;
        match (op.origin(lane, first, constant), op) {
            // Under `nsz` a `select` may change the sign of a zero.
            (Some(Origin::Operand { position, lane }), _) if !node.flags.contains(Flags::NSZ) => {
                Some(self.of_class(node.args[position], lane))
            }
            (Some(Origin::Poison), _) => Some(LaneFacts::Poison),
            (Some(Origin::UndefPick), _) => Some(LaneFacts::Value(Facts::unknown(node.ty.modelled_width()))),
            (_, Op::Reduce(reduction)) => self.of_reduction(node, reduction),
            (_, Op::Gep(_) | Op::PtrMask) => None,
            _ if node.is_lanewise(first) => Some(self.of_lanewise(node, op, lane)),
            (_, Op::Cast(CastOp::BitCast)) => self.of_regrouped(node, lane),
            _ => None,
        }
    }

    fn of_lanewise(&mut self, node: &Node, op: Op, lane: usize) -> LaneFacts {
        let types: SmallVec<[_; 3]> = node.args.iter().map(|&arg| self.ty(arg).scalar()).collect();
        let mut lanes: SmallVec<[_; 3]> =
            node.args.iter().map(|&arg| self.of_class(arg, lane).value()).collect();
        // A `select` that gives no poison has taken an arm that is none.
        if let (Op::Int(IntOp::Select), [_, yes, no]) = (op, &mut lanes[..]) {
            (*yes, *no) = (yes.or(*no), no.or(*yes));
        }
        let Some(operands) = lanes.into_iter().collect::<Option<SmallVec<[_; 3]>>>() else {
            return LaneFacts::Poison;
        };
        let is_shifted_out = op.as_int().is_some_and(IntOp::is_shift)
            && operands[1].width().is_some_and(|width| operands[1].unsigned_range().0 >= width.into());
        match is_shifted_out {
            true => LaneFacts::Poison,
            false => LaneFacts::Value(apply(op, node.flags, node.ty.scalar(), &types, &operands)),
        }
    }

    fn of_reduction(&mut self, node: &Node, reduction: Reduction) -> Option<LaneFacts> {
        let (&vector, start) = node.args.split_last()?;
        // These may take their lanes in any order.
        if !start.is_empty() && node.flags.contains(Flags::REASSOC) {
            return None;
        }
        let lanes = (0..lane_count(self.ty(vector))?).map(|lane| (vector, lane));
        let terms = start.iter().map(|&start| (start, 0)).chain(lanes);
        let terms: Option<Vec<_>> = terms.map(|(class, lane)| self.of_class(class, lane).value()).collect();
        let Some(terms) = terms else { return Some(LaneFacts::Poison) };
        let step = |total: Facts, term: Facts| {
            let result = apply(reduction.step(), node.flags, node.ty, &[node.ty; 2], &[total, term]);
            use Reduction::*;
            if matches!(reduction, UMin | UMax | SMin | SMax) {
                result.meet(&total.join(&term))
            } else {
                result
            }
        };
        // No step would see a lone float, of which a reduction may still change a zero or a NaN.
        if terms.len() <= 1 && node.ty.int_width().is_none() {
            return None;
        }
        terms.into_iter().reduce(step).map(LaneFacts::Value)
    }

    /// A lane of a `bitcast` that splits each lane into several, or joins several.
    fn of_regrouped(&mut self, node: &Node, lane: usize) -> Option<LaneFacts> {
        let (source, target) = (self.ty(node.args[0]).scalar(), node.ty.scalar());
        let (from, to) = (source.lane_width()?, target.lane_width()?);
        let is_big_endian = self.egraph.analysis.is_big_endian?;
        let (wide, narrow) = (from.max(to), from.min(to));
        let parts = (wide.is_multiple_of(narrow) && lane_count(self.ty(node.args[0])).is_some())
            .then_some((wide / narrow) as usize)?;
        let shift = |part: usize| {
            let rank = if is_big_endian { parts - 1 - part } else { part };
            Facts::exactly(Bits::new(wide, rank as u128 * u128::from(narrow)))
        };
        let int = |op, width, operands: &[Facts]| Facts::transfer(op, Flags::empty(), Some(width), operands);
        let mut bits_of = |lane| {
            let facts = self.of_class(node.args[0], lane).value()?;
            Some(reinterpreted(facts, source, Type::int(from)))
        };
        let bits = if from == to {
            bits_of(0)
        } else if from > to {
            bits_of(lane / parts)
                .map(|all| int(IntOp::Trunc, to, &[int(IntOp::AShr, from, &[all, shift(lane % parts)])]))
        } else {
            (0..parts).try_fold(Facts::exactly(Bits::zero(to)), |all, part| {
                let extended = int(IntOp::ZExt, to, &[bits_of(lane * parts + part)?]);
                Some(int(IntOp::Or, to, &[all, int(IntOp::Shl, to, &[extended, shift(part)])]))
            })
        };
        let facts = bits.map(|bits| reinterpreted(bits.without_guarantees(), Type::int(to), target));
        Some(facts.map_or(LaneFacts::Poison, LaneFacts::Value))
    }
}

fn apply(op: Op, flags: Flags, ty: Type, operand_types: &[Type], operands: &[Facts]) -> Facts {
    let operation = Operation { op, flags, ty, operand_types, is_big_endian: None };
    Facts::of_operation(&operation, operands).without_guarantees()
}

fn reinterpreted(facts: Facts, from: Type, to: Type) -> Facts {
    if from == to { facts } else { apply(Op::Cast(CastOp::BitCast), Flags::empty(), to, &[from], &[facts]) }
}
