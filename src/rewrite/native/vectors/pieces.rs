//! Follows the bits of one lane back through an operation that only moves them.
//!
//! A value is seen as one long integer, as a `bitcast` sees it. The first lane holds the lowest bits of that on a
//! little-endian target, and the highest on a big-endian one.
//!
//! Poison belongs to whole lanes, and every step here is through an operation that passes it on. So if any lane
//! that a piece touches is poison, then so is the lane from which the piece was followed. That is why the piece
//! may stand in for that lane, although the two may be parts of lanes of different widths.

use egg::Id;

use super::{origin, undef};
use crate::egraph::{Graph, Node, lane_count};
use crate::ir::{Bits, CastOp, Constant, ConstantKind, DataLayout, IntOp, Op, Origin, Type};

/// What one lane is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    Poison,
    /// See [`Origin::UndefPick`].
    UndefPick,
    /// It has the type of the lane, and is not `undef`.
    Constant(Constant),
    /// The `undef` at bit `offset` of a constant. Two pieces that are the same one have the same value.
    Undef {
        class: Id,
        offset: usize,
    },
    /// As many bits as the lane has, from bit `offset` of a value upward.
    Bits {
        class: Id,
        offset: usize,
    },
}

impl Piece {
    pub fn class(self) -> Option<Id> {
        match self {
            Self::Bits { class, .. } => Some(class),
            _ => None,
        }
    }
}

/// The bits in a lane of `ty`. A lane whose bits are not modelled, such as a pointer, is one unit that is never split.
pub fn width(ty: Type) -> usize {
    ty.lane_width().unwrap_or(1) as usize
}

/// A constant lane as one of another type with as many bits.
pub fn retyped(lane: Constant, ty: Type) -> Option<Constant> {
    match lane.kind() {
        _ if lane.ty() == ty => Some(lane),
        ConstantKind::Undef => Some(undef(ty)),
        _ => lane.as_bits().map(|bits| Constant::from_bits(ty, bits)),
    }
}

/// Follows pieces of one size.
#[derive(Clone, Copy)]
pub struct Tracer {
    /// The type of the lanes that the pieces make up.
    pub element: Type,
    is_big_endian: bool,
    /// Whether lanes may be split and joined, for which the order of the bytes has to be known.
    can_regroup: bool,
}

impl Tracer {
    pub fn new(element: Type, layout: &DataLayout) -> Self {
        let can_regroup = layout.is_known() && element.lane_width().is_some();
        Self { element, is_big_endian: layout.is_big_endian() == Some(true), can_regroup }
    }

    pub fn width(&self) -> usize {
        width(self.element)
    }

    /// How many of `count` lanes hold lower bits than `lane`. The function is its own inverse.
    pub fn rank(&self, lane: usize, count: usize) -> usize {
        if self.is_big_endian { count - 1 - lane } else { lane }
    }

    /// What the piece at `offset` of `node` is in terms of the node's operands.
    pub fn step(&self, graph: &Graph, node: &Node, offset: usize) -> Option<Piece> {
        match node.op()? {
            Op::Cast(CastOp::BitCast) => {
                let source = graph.ty(node.args[0]);
                source.lane_width().and(node.ty.lane_width()).and(lane_count(source))?;
                let can_cross = self.can_regroup || width(source) == width(node.ty);
                can_cross.then(|| self.piece(graph, node.args[0], offset))
            }
            Op::Int(op) if node.ty.lanes().is_none() => self.through_arithmetic(graph, node, op, offset),
            _ => self.through_move(graph, node, offset),
        }
    }

    /// A piece that spans several lanes is followed only if they were neighbours before, in the same order.
    fn through_move(&self, graph: &Graph, node: &Node, offset: usize) -> Option<Piece> {
        let (width, count) = (width(node.ty), lane_count(node.ty)?);
        let (first, last) = (offset / width, (offset + self.width() - 1) / width);
        let mut start = None;
        for rank in first..=last {
            let (operand, lane) = match origin(graph, node, self.rank(rank, count))? {
                Origin::Operand { position, lane } => (node.args[position], lane),
                Origin::Poison => return Some(Piece::Poison),
                Origin::UndefPick => return (first == last).then_some(Piece::UndefPick),
            };
            let own = (operand, self.rank(lane, lane_count(graph.ty(operand))?).checked_sub(rank - first)?);
            if *start.get_or_insert(own) != own {
                return None;
            }
        }
        start.map(|(operand, rank)| self.piece(graph, operand, rank * width + offset % width))
    }

    /// Scalar integers are taken apart and put together with shifts, masks and casts.
    fn through_arithmetic(&self, graph: &Graph, node: &Node, op: IntOp, offset: usize) -> Option<Piece> {
        use IntOp::*;
        let source_width = graph.ty(node.args[0]).modelled_width().filter(|_| self.can_regroup)? as usize;
        node.ty.modelled_width()?;
        let within = |offset: usize| {
            (offset + self.width() <= source_width).then(|| self.piece(graph, node.args[0], offset))
        };
        let amount = || graph.int(node.args[1])?.unsigned().try_into().ok().filter(|&by| by < source_width);
        let wanted = Bits::low_mask(self.width() as u32) << offset;
        let other_has = |bits: fn(&Graph, Id) -> u128| {
            let own = (0..2).find(|own| bits(graph, node.args[1 - own]) & wanted == wanted)?;
            Some(self.piece(graph, node.args[own], offset))
        };
        match op {
            Trunc | ZExt | SExt => within(offset),
            Shl => within(offset.checked_sub(amount()?)?),
            LShr | AShr => within(offset + amount()?),
            Or | Xor => other_has(|graph, other| graph.facts(other).zeros()),
            And => other_has(|graph, other| graph.facts(other).ones()),
            _ => None,
        }
    }

    /// The piece at `offset` of a value, as a constant if it is known.
    fn piece(&self, graph: &Graph, class: Id, offset: usize) -> Piece {
        let known = match graph.constant(class) {
            Some(constant) => self.of_constant(constant, offset).map(|piece| match piece {
                Piece::Constant(lane) if lane.is_undef() => {
                    Piece::Undef { class: graph.plain(class), offset }
                }
                other => other,
            }),
            None => self.of_known_bits(graph, class, offset),
        };
        known.unwrap_or_else(|| Piece::Bits { class: graph.plain(class), offset })
    }

    fn of_constant(&self, constant: Constant, offset: usize) -> Option<Piece> {
        let (width, count) = (width(constant.ty()), lane_count(constant.ty())?);
        let mut bits = 0;
        for rank in offset / width..(offset + self.width()).div_ceil(width) {
            let lane = constant.lane(self.rank(rank, count))?;
            if lane.is_poison() {
                return Some(Piece::Poison);
            } else if width == self.width() && offset.is_multiple_of(width) {
                return retyped(lane, self.element).map(Piece::Constant);
            }
            let start = rank * width;
            bits |=
                lane.as_bits()?.unsigned() >> offset.saturating_sub(start) << start.saturating_sub(offset);
        }
        Some(self.of_bits(bits))
    }

    fn of_known_bits(&self, graph: &Graph, class: Id, offset: usize) -> Option<Piece> {
        let facts = graph.facts(class);
        facts.width().filter(|_| graph.ty(class).lanes().is_none())?;
        let is_known = !((facts.zeros() | facts.ones()) >> offset) & Bits::low_mask(self.width() as u32) == 0;
        is_known.then(|| self.of_bits(facts.ones() >> offset))
    }

    fn of_bits(&self, bits: u128) -> Piece {
        Piece::Constant(Constant::from_bits(self.element, Bits::new(self.width() as u32, bits)))
    }
}
