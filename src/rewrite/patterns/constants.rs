//! The constants that a pattern matches, and those that a rule computes from them, lane by lane.
//!
//! A rule is proved for constants without poison or `undef`. Such a lane may be refined to any value, so the
//! matcher lets it take the value of another lane: `<1, poison, 3>` matches as `<1, 1, 3>`. The match is then
//! only a refinement. A shuffle's mask is the exception, and keeps its poison lanes.
//!
//! Where a lane of the whole pattern is poison, as in `shl x, <1, 99>`, any result will do for it. So that lane is
//! matched as a copy of another one, and does not keep the rule from applying.

use cranelift_entity::EntityRef as _;
use egg::Id;
use smallvec::SmallVec;

use super::bindings::{Bindings, Closeness, Match};
use super::program::{Program, Role, Step, Test, Wanted};
use super::widths::ByWidths;
use crate::analysis::Facts;
use crate::egraph::{Class, Graph, lane_count};
use crate::ir::{Bits, Constant, ConstantKind, FloatPredicate, Op};
use crate::rules::{Operator, TermId, TermKind, literal_fits};
use crate::semantics::{Lane, Operation, evaluate};

/// A longer vector matches only if all its lanes are alike.
pub const MAX_LANES: u32 = 256;

/// A constant that a pattern has found.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// A scalar, or a vector with this in every lane.
    Splat(Bits),
    /// Integers or floats, and perhaps poison and `undef`.
    Lanes(&'static [Constant]),
}

impl Value {
    /// The constant that `class` is, and whether it is exactly that and does not merely refine to it.
    #[inline]
    pub fn of(class: &Class, role: Role) -> Option<(Self, bool)> {
        match class.constant.map(Constant::kind) {
            Some(&ConstantKind::Int(value)) => Some((Self::Splat(value), true)),
            Some(ConstantKind::Float(value)) => Some((Self::Splat(value.bits()), true)),
            Some(ConstantKind::Aggregate(lanes)) if class.ty.lane_width().is_some() => {
                Self::of_lanes(lanes, role)
            }
            _ => class.facts.constant().map(|value| (Self::Splat(value), false)),
        }
    }

    fn of_lanes(lanes: &'static [Constant], role: Role) -> Option<(Self, bool)> {
        // In older releases an `undef` in a mask gives an `undef` lane, which no lane of an operand has to refine.
        let is_open = |lane: &Constant| lane.is_poison() || (lane.is_undef() && role != Role::Mask);
        if !lanes.iter().all(|lane| lane.as_bits().is_some() || is_open(lane)) {
            return None;
        }
        let mut values = lanes.iter().filter_map(|lane| lane.as_bits());
        let first = values.next()?;
        if role != Role::Mask && values.all(|value| value == first) {
            return Some((Self::Splat(first), false));
        }
        (lanes.len() <= MAX_LANES as usize).then(|| (Self::Lanes(lanes), !lanes.iter().any(is_open)))
    }

    /// Whether each lane is `literal`, or could be refined to it.
    pub fn is_literal(self, literal: i128) -> bool {
        let agrees = |bits: Bits| integer(literal, bits.width()) == Some(bits);
        match self {
            Self::Splat(bits) => agrees(bits),
            Self::Lanes(lanes) => lanes.iter().filter_map(|lane| lane.as_bits()).all(agrees),
        }
    }

    /// Whether the two could be refined to one constant.
    pub fn may_equal(self, other: Self) -> bool {
        let ((Self::Lanes(lanes), _) | (_, Self::Lanes(lanes))) = (self, other) else { return self == other };
        (0..lanes.len())
            .all(|index| self.lane(index).zip(other.lane(index)).is_none_or(|(own, other)| own == other))
    }

    /// None for a lane that is poison or `undef`.
    fn lane(self, index: usize) -> Option<Bits> {
        match self {
            Self::Splat(bits) => Some(bits),
            Self::Lanes(lanes) => lanes[index].as_bits(),
        }
    }
}

impl From<FloatPredicate> for Value {
    fn from(predicate: FloatPredicate) -> Self {
        Self::Splat(Bits::new(FloatPredicate::WIDTH, predicate.outcomes().into()))
    }
}

/// `value` at `width`, if it fits as a signed or as an unsigned number.
fn integer(value: i128, width: u32) -> Option<Bits> {
    literal_fits(value, width).then(|| Bits::from_signed(width, value))
}

impl Bindings {
    /// Finds out how the lanes of the matched constants differ, and in which lanes the class `root` is poison.
    pub fn survey_lanes(&mut self, graph: &Graph, program: &Program, root: Id) {
        let differs = |(step, value): (&Step, &Option<Value>)| {
            matches!((step.test, value), (Test::Constant(..), Some(Value::Lanes(_))))
        };
        let differ = graph.has_uneven_lanes() && program.steps.iter().zip(&self.constants).any(differs);
        (self.is_uniform, self.poison_lanes) = (program.is_lanewise && !differ, 0);
        if differ && program.is_lanewise && !program.is_rigid && !program.divides {
            let is_poison = |&lane: &usize| graph.facts_in_lane(root, lane).value().is_none();
            let lanes = 0..lane_count(graph.ty(root)).unwrap_or(0);
            self.poison_lanes = lanes.filter(is_poison).fold(0, |bits, lane| bits | 1 << lane);
        }
        if self.poison_lanes != 0 {
            self.closeness = Closeness::Refined;
        }
    }

    /// The lane whose values the lane `index` is matched with. Where the pattern is poison anyway, any values will
    /// do, so it takes all of them from one other lane. A guard that relates them then holds there too.
    fn stand_in(&self, index: usize) -> usize {
        if self.is_poison_lane(index) { self.poison_lanes.trailing_ones() as usize } else { index }
    }

    fn is_poison_lane(&self, index: usize) -> bool {
        self.poison_lanes.checked_shr(index as u32).is_some_and(|bits| bits & 1 != 0)
    }

    /// A lane of a symbolic constant.
    fn symbolic_lane(&self, term: TermId, index: usize, keeps_poison: bool) -> Option<Lane> {
        let lanes = match self.constants[self.binding_steps[term] as usize]? {
            Value::Splat(bits) => return Some(Lane::Value(bits)),
            Value::Lanes(lanes) if keeps_poison => {
                return Some(lanes[index].as_bits().map_or(Lane::Poison, Lane::Value));
            }
            Value::Lanes(lanes) => lanes,
        };
        lanes
            .get(self.stand_in(index))
            .into_iter()
            .chain(lanes)
            .find_map(|lane| lane.as_bits())
            .map(Lane::Value)
    }
}

impl Match<'_> {
    /// How many lanes of `term` have to be looked at.
    pub(super) fn lane_count(&self, term: TermId) -> Option<usize> {
        if self.bindings.is_uniform {
            return Some(1);
        }
        Some(self.shape(self.rule.terms[term].shape)?.map_or(1, |lanes| lanes.count as usize))
    }

    /// Each lane of a constant term that has to be looked at.
    pub(super) fn lanes(&self, term: TermId) -> Option<impl Iterator<Item = Option<Lane>>> {
        Some((0..self.lane_count(term)?).map(move |index| self.lane(term, index)))
    }

    /// Whether a constant term has a value in every lane.
    pub(super) fn has_all_lanes(&self, term: TermId) -> bool {
        self.lanes(term).is_some_and(|mut lanes| lanes.all(|lane| lane.and_then(Lane::value).is_some()))
    }

    /// What is known of a matched value in one of the lanes that have to be looked at.
    pub(super) fn facts_of_matched(&self, class: Id, index: usize) -> Facts {
        let (whole, lane) = (*self.graph.facts(class), self.bindings.stand_in(index));
        let length = self.graph.ty(class).fixed_length();
        if self.bindings.is_uniform || length.is_none_or(|length| lane >= length) {
            return whole;
        }
        self.graph.facts_in_lane(class, lane).value().map_or(whole, |own| whole.meet(&own))
    }

    /// The value of a constant term, if it is the same in all lanes.
    pub fn constant(&self, term: TermId) -> Option<Bits> {
        let mut lanes = self.lanes(term)?;
        let first = lanes.next()??;
        lanes.all(|lane| lane == Some(first)).then_some(first)?.value()
    }

    /// The value of a constant term; none where the rule does not apply for want of it.
    pub fn whole_constant(&self, term: TermId) -> Option<Constant> {
        let ty = self.ty(term)?;
        let of_lane = |ty, lane: Lane| {
            lane.value().map_or_else(|| Constant::poison(ty), |bits| Constant::from_bits(ty, bits))
        };
        if self.bindings.is_uniform {
            return Some(of_lane(ty, self.lane(term, 0)?));
        }
        let lanes: Vec<Lane> = self.lanes(term)?.collect::<Option<_>>()?;
        Some(match lanes.iter().all(|&lane| lane == lanes[0]) {
            true => of_lane(ty, lanes[0]),
            false => Constant::new(
                ty,
                ConstantKind::Aggregate(lanes.iter().map(|&lane| of_lane(ty.scalar(), lane)).collect()),
            ),
        })
    }

    /// Whether the constants that the pattern computes, or repeats lane by lane, are those that it matched.
    pub fn has_computed_constants(&self) -> bool {
        self.program.steps.iter().zip(&self.bindings.constants).all(|(step, &found)| {
            let found = match (step.test, found) {
                (Test::Constant(Wanted::Computed, _), Some(found)) => found,
                (Test::Constant(Wanted::Same, Role::Operand), Some(found)) if !self.bindings.is_uniform => {
                    found
                }
                _ => return true,
            };
            let agrees = |(index, lane): (usize, Option<Lane>)| {
                let found = found.lane(index).filter(|_| !self.bindings.is_poison_lane(index));
                lane.is_some_and(|lane| found.is_none_or(|found| lane == Lane::Value(found)))
            };
            self.lanes(step.term).is_some_and(|lanes| lanes.enumerate().all(agrees))
        })
    }

    /// One lane of a constant term. A scalar has the same value at every index.
    #[inline]
    pub(super) fn lane(&self, id: TermId, index: usize) -> Option<Lane> {
        let term = &self.rule.terms[id];
        match term.kind {
            TermKind::Symbolic(_) => self.bindings.symbolic_lane(id, index, term.may_be_poison),
            TermKind::Literal(value) => {
                integer(value, self.width(term.ty).filter(|&width| width <= Bits::MAX_WIDTH)?)
                    .map(Lane::Value)
            }
            TermKind::Operation { .. } => {
                let compute = || {
                    self.computed_lane(id, index).filter(|&lane| lane != Lane::Poison || term.may_be_poison)
                };
                let by_widths =
                    self.program.by_widths[id.index()].get_or_init(|| ByWidths::new(self.rule, id));
                match by_widths.as_ref().and_then(|by_widths| by_widths.slot(self)) {
                    Some(slot) => *slot.get_or_init(compute),
                    None => compute(),
                }
            }
            _ => self.other_lane(id, index),
        }
    }

    fn other_lane(&self, id: TermId, index: usize) -> Option<Lane> {
        let term = &self.rule.terms[id];
        let width = || self.width(term.ty).filter(|&width| width <= Bits::MAX_WIDTH);
        let fitting = |value: u128| Some(Bits::new(width()?, value)).filter(|bits| bits.unsigned() == value);
        let bits = match term.kind {
            TermKind::Poison => return Some(Lane::Poison),
            TermKind::FloatLiteral(value) => {
                Some(value.exactly_as(self.element(term.ty)?.modelled_float()?)?.bits())
            }
            TermKind::WidthOf(ty) => fitting(self.width(ty)?.into()),
            TermKind::LengthOf(shape) => fitting(self.shape(shape)?.map_or(1, |lanes| lanes.count.into())),
            TermKind::LaneIndex => fitting(index as u128),
            TermKind::BigEndian => self.env.module.layout.is_big_endian().map(Bits::from_bool),
            TermKind::Converted(operand) => match self.lane(operand, index)? {
                Lane::Value(bits) => fitting(bits.unsigned()),
                Lane::Poison => return Some(Lane::Poison),
            },
            _ => None,
        };
        bits.map(Lane::Value)
    }

    fn computed_lane(&self, id: TermId, index: usize) -> Option<Lane> {
        let term = &self.rule.terms[id];
        let TermKind::Operation { op, flags, ref operands, .. } = term.kind else { return None };
        if let Some(op) = op.as_int() {
            let mut lanes = [Lane::Poison; 3];
            for (lane, &operand) in lanes.iter_mut().zip(operands) {
                *lane = self.lane(operand, index)?;
            }
            let width = self.width(term.ty).filter(|&width| width <= Bits::MAX_WIDTH)?;
            if !op.exists_at(self.width(self.rule.terms[operands[0]].ty)?, width) {
                return None;
            }
            return evaluate(op, flags, width, &lanes[..operands.len()]).ok();
        }
        let is_lanewise = !self.rule.mixes_lanes(id);
        let type_of =
            |term: TermId| if is_lanewise { self.element(self.rule.terms[term].ty) } else { self.ty(term) };
        let (pure, operands) = self.operation(id)?;
        let (ty, types) =
            (type_of(id)?, operands.iter().map(|&id| type_of(id)).collect::<Option<SmallVec<[_; 3]>>>()?);
        if !op.exists_at(types[0], ty) {
            return None;
        }
        let operation = Operation {
            op: pure,
            flags,
            ty,
            operand_types: &types,
            is_big_endian: self.env.module.layout.is_big_endian(),
        };
        operation.lane(index, |position, lane| {
            self.lane(operands[position], if is_lanewise { index } else { lane })
        })
    }

    /// The operation of a term as the IR has it, and its operands there.
    pub(super) fn operation(&self, id: TermId) -> Option<(Op, &[TermId])> {
        let term = &self.rule.terms[id];
        match (term.operator()?, term.operands()) {
            (Operator::FCmp, [predicate, operands @ ..]) => {
                let outcomes = self.lane(*predicate, 0)?.value()?.unsigned();
                Some((Op::FCmp(FloatPredicate::from_outcomes(outcomes as u8)), operands))
            }
            (op, operands) => Some((op.op()?, operands)),
        }
    }
}
