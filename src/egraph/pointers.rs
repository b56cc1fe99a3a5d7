//! What is known of a pointer: the object that it is based on, where in that it points, and the bits of its address.
//!
//! Few pointers are ever asked about, so this is found on demand and is not kept with the class.

use egg::Id;
use smallvec::SmallVec;

use super::{Graph, Head, Node, Traits};
use crate::analysis::Facts;
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, Flags, Function, GlobalKind, InstId, IntOp, Kind, Linkage, Module,
    Op, Symbol, Type,
};

/// The operations that one question looks through.
const MAX_STEPS: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    Alloca(InstId),
    /// Two names may stand for one global, unless both are `is_unique`.
    Global {
        name: Symbol,
        is_unique: bool,
    },
}

/// All of this holds of every lane unless that is poison.
#[derive(Clone, Copy)]
pub struct Address {
    object: Option<Object>,
    /// The bytes from the base on that belong to an object which is live throughout the function.
    size: u64,
    /// The distance from the base.
    offset: Option<i64>,
    /// Of the bits that a GEP changes. A pointer may have others, as a capability does.
    low_bits: Facts,
    /// Whether it has no others.
    is_plain: bool,
    is_nonnull: bool,
}

impl Address {
    pub fn of(pointer: Id, graph: &Graph, function: &Function, module: &Module) -> Option<Self> {
        let space = graph.ty(pointer).address_space()?;
        let width = Some(module.layout.index_width(space)).filter(|&width| width <= Bits::MAX_WIDTH)?;
        let is_plain = module.layout.address_width(space) == Some(width);
        let low_bits = Facts::unknown(Some(width));
        let unknown = Self { object: None, size: 0, offset: Some(0), low_bits, is_plain, is_nonnull: false };
        let is_null_invalid = !function.null_is_valid(space);
        Some(Tracer { graph, function, module, unknown, width, is_null_invalid, steps: 0 }.class(pointer))
    }

    pub fn is_nonnull(&self) -> bool {
        self.is_nonnull
    }

    /// Whether it points to so many bytes of a live object.
    pub fn reaches(&self, bytes: u128) -> bool {
        let start = self.offset.and_then(|offset| u128::try_from(offset).ok());
        self.size > 0 && start.is_some_and(|start| start.saturating_add(bytes) <= self.size.into())
    }

    /// Whether the two are based on different objects.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Object::*;
        match self.object.zip(other.object) {
            Some(
                (Global { is_unique: false, .. }, Global { .. })
                | (Global { .. }, Global { is_unique: false, .. }),
            )
            | None => false,
            Some((own, other)) => own != other,
        }
    }

    /// The bytes from `other` up to this address, if both lie at known places of one global.
    pub fn distance_from(&self, other: &Self) -> Option<Bits> {
        if !matches!(self.object, Some(Object::Global { .. }) if self.object == other.object) {
            return None;
        }
        Some(Bits::from_signed(self.low_bits.width()?, i128::from(self.offset?) - i128::from(other.offset?)))
    }

    /// The address as an integer. None for a pointer that is more than that.
    pub fn facts(&self) -> Option<Facts> {
        let (width, facts) = (self.low_bits.width()?, self.low_bits.without_guarantees());
        let nonzero = || Facts::in_range(Bits::new(width, 1), Bits::zero(width));
        self.is_plain.then(|| if self.is_nonnull { facts.meet(&nonzero()) } else { facts })
    }
}

/// `value` at `width` bits, as `extension` or a truncation gives it.
pub fn resized(value: Facts, extension: IntOp, width: u32) -> Facts {
    match value.width() {
        None => Facts::unknown(Some(width)),
        Some(own) if own == width => value,
        Some(own) => {
            let op = if own < width { extension } else { IntOp::Trunc };
            Facts::transfer(op, Flags::empty(), Some(width), &[value])
        }
    }
}

fn is_nonzero(value: &Facts) -> bool {
    value.unsigned_range().0 > 0
}

/// Follows a pointer back to its sources, within one address space.
struct Tracer<'a> {
    graph: &'a Graph,
    function: &'a Function,
    module: &'a Module,
    unknown: Address,
    width: u32,
    is_null_invalid: bool,
    steps: u32,
}

impl Tracer<'_> {
    fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    /// No edge is followed, since what is true of a refinement need not be true of each choice of `undef`.
    fn class(&mut self, pointer: Id) -> Address {
        let class = self.graph.class(pointer);
        let found = match (class.constant, class.base) {
            _ if !self.may_go_on() => None,
            (Some(constant), _) => self.constant(constant),
            (_, Some(base)) => Some(self.class(base)),
            _ => self.node(self.graph.node(class.original.unwrap_or(class.members[0]))),
        };
        let found = found.unwrap_or(self.unknown);
        Address { is_nonnull: found.is_nonnull || class.traits.contains(Traits::NONNULL), ..found }
    }

    fn node(&mut self, node: &Node) -> Option<Address> {
        let graph = self.graph;
        Some(match node.head {
            Head::Argument(index) => {
                let attributes = self.function.parameters[index as usize].attributes;
                let size = attributes.get("dereferenceable").and_then(|bytes| bytes.parse().ok());
                Address { size: size.unwrap_or(0), ..self.aligned(attributes.alignment()) }
            }
            // Its size is left out, since lifetime markers may say that it is dead here.
            Head::Fixed(inst) if let Kind::Alloca(alloca) = &self.function[inst].kind => {
                Address { object: Some(Object::Alloca(inst)), ..self.aligned(alloca.align) }
            }
            Head::Fixed(inst) => {
                self.aligned(self.module.result_attribute(&self.function[inst], "align")?.parse().ok())
            }
            Head::Pure(Op::Gep(source)) => {
                let base = self.class(node.args[0]);
                let indices: SmallVec<[_; 3]> =
                    node.args[1..].iter().map(|&index| *graph.facts(index)).collect();
                self.displaced(base, source, node.flags, &indices)?
            }
            Head::Pure(Op::PtrMask) => {
                let mask =
                    Some(*graph.facts(node.args[1])).filter(|mask| mask.width() == Some(self.width))?;
                let operands = [self.class(node.args[0]).low_bits, mask];
                self.with_bits(Facts::transfer(IntOp::And, Flags::empty(), Some(self.width), &operands))?
            }
            Head::Pure(Op::Cast(CastOp::IntToPtr)) => self.with_bits(*graph.facts(node.args[0]))?,
            Head::Pure(Op::Int(IntOp::Select)) => self.one_of(&node.args[1..])?,
            Head::Phi(phi) if graph.phis[phi].is_merge && !graph.phis[phi].is_twin => {
                self.one_of(&graph.phis[phi].incoming)?
            }
            _ => return None,
        })
    }

    fn constant(&mut self, constant: Constant) -> Option<Address> {
        match constant.kind() {
            ConstantKind::Zero => self.with_bits(Facts::exactly(Bits::zero(self.width))),
            ConstantKind::Global(name) => {
                let is_nonnull = !self.function.may_be_null(constant.into(), self.module);
                Some(Address { is_nonnull, ..self.global(*name)? })
            }
            _ if !self.may_go_on() => None,
            ConstantKind::Expression { op: Op::Gep(source), flags, operands } => {
                let base = self.constant(operands[0])?;
                let indices: SmallVec<[_; 3]> =
                    operands[1..].iter().copied().map(Facts::of_constant).collect();
                self.displaced(base, *source, *flags, &indices)
            }
            ConstantKind::Expression { op: Op::Cast(CastOp::IntToPtr), operands, .. } => {
                self.with_bits(Facts::of_constant(operands[0]))
            }
            _ => None,
        }
    }

    fn global(&self, name: Symbol) -> Option<Address> {
        let global =
            self.module.globals.get(&name).filter(|global| global.linkage != Linkage::MaybeAbsent)?;
        let (size, align, is_unique) = match global.kind {
            GlobalKind::Variable { ty, initializer, align, is_unnamed, .. } => {
                let is_final = initializer.is_some() && global.linkage != Linkage::Replaceable;
                (self.module.store_size_of(ty).filter(|_| is_final), align, is_final && !is_unnamed)
            }
            GlobalKind::Function { .. } => (None, None, false),
            GlobalKind::Indirect => return None,
        };
        Some(Address {
            object: Some(Object::Global { name, is_unique }),
            size: size.unwrap_or(0),
            ..self.aligned(align)
        })
    }

    fn aligned(&self, alignment: Option<u64>) -> Address {
        let Some(alignment) = alignment.filter(|bytes| bytes.is_power_of_two()) else { return self.unknown };
        let zeros = Bits::new(self.width, (alignment - 1).into());
        Address { low_bits: Facts::with_bits(zeros, Bits::zero(self.width)), ..self.unknown }
    }

    /// A pointer of which nothing is known but its address.
    fn with_bits(&self, address: Facts) -> Option<Address> {
        let low_bits = resized(address, IntOp::ZExt, self.width);
        self.unknown.is_plain.then(|| Address { low_bits, is_nonnull: is_nonzero(&low_bits), ..self.unknown })
    }

    fn one_of(&mut self, pointers: &[Id]) -> Option<Address> {
        let unknown = Some(self.unknown).filter(|_| pointers.len() <= MAX_STEPS as usize)?;
        let either = |first: Address, second: Address| Address {
            low_bits: first.low_bits.join(&second.low_bits),
            is_nonnull: first.is_nonnull && second.is_nonnull,
            ..unknown
        };
        // A PHI in a loop may hold a pointer to an earlier instance of an alloca, so the object is dropped.
        pointers.iter().map(|&pointer| self.class(pointer)).reduce(either).map(|all| either(all, all))
    }

    /// What a GEP makes of `base`.
    fn displaced(&self, base: Address, source: Type, flags: Flags, indices: &[Facts]) -> Option<Address> {
        let steps = self.module.gep_offset(source, indices.iter().map(Facts::constant))?;
        let width = self.width;
        let apply = |op, first, second| Facts::transfer(op, Flags::empty(), Some(width), &[first, second]);
        let mut total = Facts::exactly(Bits::from_signed(width, steps.constant.into()));
        let mut moves = is_nonzero(&total);
        for &(position, scale) in &steps.scaled {
            let index = resized(indices[position], IntOp::SExt, width);
            let scale = Facts::exactly(Bits::new(width, scale.into()));
            moves |= is_nonzero(&index) && is_nonzero(&scale);
            total = apply(IntOp::Add, total, apply(IntOp::Mul, index, scale));
        }
        // Null is not reached by going up without wrapping, nor from within an object.
        let keeps_off_null = flags.contains(Flags::NUW)
            || (flags.contains(Flags::INBOUNDS) && self.is_null_invalid)
            || (flags.with_implied().contains(Flags::NUSW) && total.signed_range().0 > 0);
        let offset = base.offset.filter(|_| steps.scaled.is_empty());
        let moved = Address {
            offset: offset.and_then(|offset| offset.checked_add(steps.constant)),
            low_bits: apply(IntOp::Add, base.low_bits, total),
            ..base
        };
        let is_nonnull = (keeps_off_null && (base.is_nonnull || moves))
            || (self.is_null_invalid && moved.reaches(1))
            || is_nonzero(&moved.low_bits);
        Some(Address { is_nonnull, ..moved })
    }
}
