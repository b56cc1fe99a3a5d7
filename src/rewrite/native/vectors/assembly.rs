//! Puts a value together from pieces, with few instructions.

use egg::Id;
use smallvec::SmallVec;

use super::pieces::{Piece, Tracer, retyped, width};
use super::{add_at_lane, add_shuffle, has_repeats, undef};
use crate::egraph::{Graph, Node, lane_count};
use crate::ir::{Bits, CastOp, Constant, IntOp, Op, Origin, Type};
use crate::rewrite::Site;

/// A scalar that fills so many lanes is inserted once and then shuffled.
const REPEATS_WORTH_A_SHUFFLE: usize = 3;

/// A way to compute a value. What it gives is bitcast to the wanted type if it has another.
pub enum Assembly {
    Constant(Constant),
    Whole(Id),
    /// `trunc (lshr value, shift)`, of a scalar or of each lane.
    Truncation {
        value: Id,
        shift: usize,
        ty: Type,
    },
    Extraction {
        vector: View,
        lane: usize,
    },
    Vector(Vector),
}

/// A value, bitcast to a vector type unless it has that type.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    class: Id,
    ty: Type,
}

/// A shuffle of up to two sources, and then insertions.
pub struct Vector {
    element: Type,
    sources: SmallVec<[Source; 2]>,
    slots: Vec<Slot>,
}

/// An operand of the shuffle.
#[derive(PartialEq)]
enum Source {
    View(View),
    /// A vector that has this scalar in its first lane.
    Scalar(Id),
    Constant(Vec<Constant>),
}

/// What fills one lane of the result.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Picked(Origin),
    Constant(Constant),
    Scalar(Id),
}

impl Assembly {
    /// How to make a value of type `ty` whose lanes are `pieces`.
    pub fn plan(graph: &Graph, tracer: &Tracer, ty: Type, pieces: &[Piece]) -> Option<Self> {
        // The lanes of a constant choose their `undef` apart, so copies of one become zeros.
        let is_copied = has_repeats(pieces, |piece| matches!(piece, Piece::Undef { .. }));
        let open = if is_copied { Constant::zero(tracer.element) } else { undef(tracer.element) };
        let constant = |piece: &Piece| match *piece {
            Piece::Undef { .. } => Some(open),
            Piece::Poison => Some(Constant::poison(tracer.element)),
            Piece::UndefPick => Some(undef(tracer.element)),
            Piece::Constant(constant) => Some(constant),
            Piece::Bits { .. } => None,
        };
        if let Some(lanes) = pieces.iter().map(constant).collect::<Option<Vec<_>>>() {
            return Some(Self::Constant(if ty.lanes().is_some() {
                Constant::vector(lanes)
            } else {
                lanes[0]
            }));
        } else if let Some(slices) = Self::of_slices(graph, tracer, ty, pieces) {
            return Some(slices);
        }
        // Lanes that all come from one other type are moved in that type, and cast together.
        let mut types = pieces.iter().filter_map(|piece| Some(graph.ty(piece.class()?).scalar()));
        let first = types.next()?;
        let is_common = width(first) == tracer.width() && types.all(|other| other == first);
        let element = if is_common { first } else { tracer.element };
        match (ty.lanes(), pieces) {
            (None, &[Piece::Bits { class, offset }]) => {
                let (vector, lane) = View::with_lane(graph, tracer, element, class, offset)?;
                Some(Self::Extraction { vector, lane })
            }
            _ => Vector::plan(graph, tracer, element, pieces, open).map(Self::Vector),
        }
    }

    /// The pieces are all of one value, or the same part of each of its lanes.
    fn of_slices(graph: &Graph, tracer: &Tracer, ty: Type, pieces: &[Piece]) -> Option<Self> {
        let lie_in = |value: Id, stride: usize, shift: usize| {
            pieces.iter().enumerate().all(|(lane, &piece)| {
                let offset = tracer.rank(lane, pieces.len()) * stride + shift;
                piece == Piece::Poison || piece == Piece::Bits { class: value, offset }
            })
        };
        let (value, offset) = pieces.iter().find_map(|piece| match *piece {
            Piece::Bits { class, offset } => Some((class, offset)),
            _ => None,
        })?;
        let (source, stride) = (graph.ty(value), width(graph.ty(value)));
        let is_castable = source == ty || source.lane_width().is_some();
        if is_castable && lane_count(source)? * stride == pieces.len() * tracer.width() {
            return lie_in(value, tracer.width(), 0).then_some(Self::Whole(value));
        }
        let shift = offset % stride;
        let is_slice = source.lanes() == ty.lanes() && source.modelled_width().is_some();
        (is_slice && shift + tracer.width() <= stride && lie_in(value, stride, shift))
            .then(|| Self::Truncation { value, shift, ty: ty.with_width(tracer.width() as u32) })
    }

    /// The instructions that it takes to give a `ty`.
    pub fn cost(&self, graph: &Graph, ty: Type) -> usize {
        let (own, result) = match *self {
            Self::Constant(_) => (0, ty),
            Self::Whole(value) => (0, graph.ty(value)),
            Self::Truncation { shift, ty, .. } => (1 + usize::from(shift > 0), ty),
            Self::Extraction { vector, .. } => (1 + vector.cost(graph), vector.ty.scalar()),
            Self::Vector(ref vector) => (vector.cost(graph), vector.ty()),
        };
        own + usize::from(result != ty)
    }

    pub fn build(&self, site: &mut Site<'_>, ty: Type) -> Option<Id> {
        let result = match *self {
            Self::Constant(constant) => site.add_constant(constant),
            Self::Whole(value) => value,
            Self::Truncation { mut value, shift, ty } => {
                if shift > 0 {
                    let wide = site.graph.ty(value);
                    let amount = site.add_bits(wide, Bits::new(wide.modelled_width()?, shift as u128));
                    value = site.add_int(IntOp::LShr, wide, &[value, amount]);
                }
                site.add_int(IntOp::Trunc, ty, &[value])
            }
            Self::Extraction { vector, lane } => {
                let source = bitcast(site, vector.class, vector.ty);
                add_at_lane(site, Op::ExtractElement, vector.ty.scalar(), &[source], lane)
            }
            Self::Vector(ref vector) => vector.build(site)?,
        };
        Some(bitcast(site, result, ty))
    }
}

fn bitcast(site: &mut Site<'_>, value: Id, ty: Type) -> Id {
    if site.graph.ty(value) == ty {
        value
    } else {
        site.add(Node::pure(Op::Cast(CastOp::BitCast), ty, &[value]))
    }
}

impl View {
    /// `class` as a vector of `element`, and the lane of that which starts at bit `offset`.
    fn with_lane(
        graph: &Graph,
        tracer: &Tracer,
        element: Type,
        class: Id,
        offset: usize,
    ) -> Option<(Self, usize)> {
        let (own, size) = (graph.ty(class), width(element));
        let bits = lane_count(own)? * width(own);
        // No vector unit has lanes of other widths.
        let is_natural = size == width(own) || (size >= 8 && size.is_power_of_two());
        if !is_natural || !bits.is_multiple_of(size) || !offset.is_multiple_of(size) {
            return None;
        }
        let ty =
            if own.scalar() == element && own != element { own } else { element.with_length(bits / size) };
        Some((Self { class, ty }, tracer.rank(offset / size, bits / size)))
    }

    fn cost(self, graph: &Graph) -> usize {
        usize::from(graph.ty(self.class) != self.ty)
    }
}

impl Source {
    /// The number of lanes, unless any will do.
    fn length(&self) -> Option<usize> {
        match self {
            Self::View(view) => view.ty.fixed_length(),
            _ => None,
        }
    }
}

impl Vector {
    /// `open` is what stands for a piece that is `undef`.
    fn plan(graph: &Graph, tracer: &Tracer, element: Type, pieces: &[Piece], open: Constant) -> Option<Self> {
        let mut vector = Self { element, sources: SmallVec::new(), slots: Vec::new() };
        for &piece in pieces {
            let slot = match piece {
                Piece::Poison => Slot::Picked(Origin::Poison),
                Piece::UndefPick => Slot::Picked(Origin::UndefPick),
                Piece::Constant(constant) => Slot::Constant(retyped(constant, element)?),
                Piece::Undef { .. } => Slot::Constant(retyped(open, element)?),
                Piece::Bits { class, .. }
                    if graph.ty(class).lanes().is_none() && width(graph.ty(class)) == width(element) =>
                {
                    Slot::Scalar(class)
                }
                Piece::Bits { class, offset } => {
                    let (view, lane) = View::with_lane(graph, tracer, element, class, offset)?;
                    Slot::Picked(Origin::Operand { position: vector.position_of(Source::View(view))?, lane })
                }
            };
            vector.slots.push(slot);
        }
        vector.shuffle_repeated_scalars(graph)?;
        vector.shuffle_constants();
        Some(vector)
    }

    /// Makes `source` an operand of the shuffle, if there is room.
    fn position_of(&mut self, source: Source) -> Option<usize> {
        self.sources.iter().position(|known| *known == source).or_else(|| {
            (self.sources.len() < 2).then(|| self.sources.push(source))?;
            Some(self.sources.len() - 1)
        })
    }

    /// None if a scalar that may be `undef` would have to be inserted twice.
    fn shuffle_repeated_scalars(&mut self, graph: &Graph) -> Option<()> {
        let scalar = |slot: &Slot| if let Slot::Scalar(scalar) = *slot { Some(scalar) } else { None };
        let mut scalars: Vec<Id> = self.slots.iter().filter_map(scalar).collect();
        scalars.sort_unstable();
        for copies in scalars.chunk_by(Id::eq) {
            let (scalar, count) = (copies[0], copies.len());
            let is_needed = count > 1 && !graph.facts(scalar).is_not_undef();
            if (is_needed || count >= REPEATS_WORTH_A_SHUFFLE)
                && let Some(position) = self.position_of(Source::Scalar(scalar))
            {
                let same = self.slots.iter_mut().filter(|slot| **slot == Slot::Scalar(scalar));
                same.for_each(|slot| *slot = Slot::Picked(Origin::Operand { position, lane: 0 }));
            } else if is_needed {
                return None;
            }
        }
        Some(())
    }

    /// Gathers the constants in the second operand, in their own lanes if it has those, which makes a blend.
    fn shuffle_constants(&mut self) {
        let count = self.slots.iter().filter(|slot| matches!(slot, Slot::Constant(_))).count();
        if self.sources.len() != 1 || count <= usize::from(!self.needs_shuffle()) {
            return;
        }
        let (mut lanes, has_own_lanes) = (
            vec![Constant::poison(self.element); self.source_length()],
            self.source_length() >= self.slots.len(),
        );
        for (own, slot) in self.slots.iter_mut().enumerate() {
            let Slot::Constant(constant) = *slot else { continue };
            let shared = || lanes.iter().position(|&lane| lane == constant || lane.is_poison());
            if let Some(lane) = has_own_lanes.then_some(own).or_else(shared) {
                lanes[lane] = constant;
                *slot = Slot::Picked(Origin::Operand { position: 1, lane });
            }
        }
        self.sources.push(Source::Constant(lanes));
    }

    fn ty(&self) -> Type {
        self.element.with_length(self.slots.len())
    }

    /// The length of the shuffle's operands. A shorter source is padded to it.
    fn source_length(&self) -> usize {
        self.sources.iter().filter_map(Source::length).max().unwrap_or(self.slots.len())
    }

    fn needs_shuffle(&self) -> bool {
        let moves = |(own, slot): (usize, &Slot)| match *slot {
            Slot::Picked(Origin::Operand { position, lane }) => position > 0 || lane != own,
            slot => slot == Slot::Picked(Origin::UndefPick),
        };
        !self.sources.is_empty()
            && (self.source_length() != self.slots.len() || self.slots.iter().enumerate().any(moves))
    }

    fn cost(&self, graph: &Graph) -> usize {
        let insertion = |scalar: Id| 1 + usize::from(graph.ty(scalar) != self.element);
        let sources = self.sources.iter().map(|source| match *source {
            Source::View(view) => {
                view.cost(graph) + usize::from(source.length() != Some(self.source_length()))
            }
            Source::Scalar(scalar) => insertion(scalar),
            Source::Constant(_) => 0,
        });
        let slots = self.slots.iter().map(|slot| match *slot {
            Slot::Picked(_) => 0,
            Slot::Constant(_) => usize::from(!self.sources.is_empty()),
            Slot::Scalar(scalar) => insertion(scalar),
        });
        sources.chain(slots).sum::<usize>() + usize::from(self.needs_shuffle())
    }

    fn build(&self, site: &mut Site<'_>) -> Option<Id> {
        let sources: SmallVec<[Id; 2]> =
            self.sources.iter().map(|source| self.build_source(site, source)).collect::<Option<_>>()?;
        let mut result = if self.needs_shuffle() {
            let pick = |slot: &Slot| if let Slot::Picked(pick) = *slot { pick } else { Origin::Poison };
            add_shuffle(site, &sources, &self.slots.iter().map(pick).collect::<Vec<_>>())?
        } else if let Some(&source) = sources.first() {
            source
        } else {
            let lane = |slot: &Slot| match *slot {
                Slot::Constant(constant) => constant,
                Slot::Picked(Origin::UndefPick) => undef(self.element),
                _ => Constant::poison(self.element),
            };
            site.add_constant(Constant::vector(self.slots.iter().map(lane).collect()))
        };
        for (lane, &slot) in self.slots.iter().enumerate() {
            let scalar = match slot {
                Slot::Scalar(scalar) => bitcast(site, scalar, self.element),
                Slot::Constant(constant) if !sources.is_empty() => site.add_constant(constant),
                _ => continue,
            };
            result = add_at_lane(site, Op::InsertElement, self.ty(), &[result, scalar], lane);
        }
        Some(result)
    }

    fn build_source(&self, site: &mut Site<'_>, source: &Source) -> Option<Id> {
        let length = self.source_length();
        match *source {
            Source::View(view) => {
                let (vector, own) = (bitcast(site, view.class, view.ty), source.length()?);
                let pick =
                    |lane| if lane < own { Origin::Operand { position: 0, lane } } else { Origin::Poison };
                let padding: Vec<_> = (0..length).map(pick).collect();
                if own == length { Some(vector) } else { add_shuffle(site, &[vector], &padding) }
            }
            Source::Scalar(scalar) => {
                let ty = self.element.with_length(length);
                let operands = [site.add_constant(Constant::poison(ty)), bitcast(site, scalar, self.element)];
                Some(add_at_lane(site, Op::InsertElement, ty, &operands, 0))
            }
            Source::Constant(ref lanes) => Some(site.add_constant(Constant::vector(lanes.clone()))),
        }
    }
}
