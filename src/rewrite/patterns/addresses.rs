//! What guards can know about a pointer: the object that it is based on, and where in that it points.

use egg::Id;

use super::bindings::Match;
use crate::analysis::Facts;
use crate::egraph::{Head, Traits, is_null_invalid};
use crate::ir::{Bits, Constant, Flags, GlobalKind, InstId, Kind, Linkage, Op, Symbol};

/// The GEPs that a pointer is followed through.
const MAX_STEPS: usize = 8;

/// An object that no other of these is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Object {
    Alloca(InstId),
    /// A global variable. The linker may merge it with another, unless it `is_unique`.
    Global {
        name: Symbol,
        is_unique: bool,
    },
}

/// All of this holds unless the pointer is poison.
#[derive(Clone, Copy, Default)]
pub struct Address {
    object: Option<Object>,
    /// The bytes from the base on that belong to an object which is live throughout the function.
    size: u64,
    /// The distance from the base.
    offset: Option<i64>,
    /// The number of low bits that are zero.
    low_zeros: u32,
    is_nonnull: bool,
}

impl Address {
    pub fn reaches(&self, bytes: u128) -> bool {
        let start = self.offset.and_then(|offset| u128::try_from(offset).ok());
        self.size > 0 && start.is_some_and(|start| start.saturating_add(bytes) <= self.size.into())
    }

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

    /// The address as an integer of `width` bits.
    pub fn facts(&self, width: u32) -> Facts {
        let aligned = Facts::with_bits(Bits::new(width, Bits::low_mask(self.low_zeros)), Bits::zero(width));
        match self.is_nonnull {
            true => aligned.meet(&Facts::in_range(Bits::new(width, 1), Bits::zero(width))),
            false => aligned,
        }
    }
}

impl Match<'_> {
    pub(super) fn address(&self, mut pointer: Id) -> Address {
        let (graph, module) = (self.graph, self.env.module);
        let space = graph.ty(pointer).address_space().unwrap_or_default();
        let (mut offset, mut low_zeros) = (Some(0i64), u32::MAX);
        // A step cannot lead from elsewhere to null if it does not wrap, or stays within an object.
        let (mut keeps_off_null, mut is_nonnull) = (true, false);
        for _ in 0..MAX_STEPS {
            let gep = graph.principal(pointer);
            let Some(step) = graph.offset_of(gep, module).filter(|_| matches!(gep.op(), Some(Op::Gep(_))))
            else {
                break;
            };
            offset = offset
                .and_then(|offset| offset.checked_add(step.constant))
                .filter(|_| step.scaled.is_empty());
            let scaled_zeros = step.scaled.iter().map(|&(position, scale)| {
                scale.trailing_zeros() + graph.facts(gep.args[1 + position]).zeros().trailing_ones()
            });
            low_zeros = scaled_zeros.fold(low_zeros.min(step.constant.trailing_zeros()), u32::min);
            keeps_off_null &= gep.flags.contains(Flags::NUW)
                || (gep.flags.contains(Flags::INBOUNDS) && is_null_invalid(self.function, space));
            is_nonnull |= keeps_off_null && step.scaled.is_empty() && step.constant != 0;
            pointer = gep.args[0];
        }
        let base = self.base(graph.plain(pointer), space);
        Address {
            offset: offset.zip(base.offset).and_then(|(step, base)| step.checked_add(base)),
            low_zeros: low_zeros.min(base.low_zeros),
            is_nonnull: is_nonnull || (keeps_off_null && base.is_nonnull),
            ..base
        }
    }

    fn base(&self, pointer: Id, space: u32) -> Address {
        let is_nonnull = self.graph.class(pointer).traits.contains(Traits::NONNULL);
        let unknown = Address { offset: Some(0), is_nonnull, ..Address::default() };
        let zeros = |alignment: Option<u64>| alignment.map_or(0, u64::trailing_zeros);
        match self.graph.principal(pointer).head {
            Head::Argument(index) => {
                let attributes = self.function.parameters[index as usize].attributes;
                let size = attributes.get("dereferenceable").and_then(|bytes| bytes.parse().ok());
                Address { size: size.unwrap_or(0), low_zeros: zeros(attributes.alignment()), ..unknown }
            }
            // Its size is left out, since lifetime markers may say that it is dead here.
            Head::Fixed(inst) if let Kind::Alloca(alloca) = &self.function[inst].kind => {
                Address { object: Some(Object::Alloca(inst)), low_zeros: zeros(alloca.align), ..unknown }
            }
            Head::Constant(constant) => self.global(constant, space).unwrap_or(unknown),
            _ => unknown,
        }
    }

    fn global(&self, address: Constant, space: u32) -> Option<Address> {
        let module = self.env.module;
        let (name, offset) = module.global_and_offset(address)?;
        let global = module.globals.get(&name).filter(|global| global.linkage != Linkage::ExternWeak)?;
        let GlobalKind::Variable { ty, is_constant, initializer, align, .. } = global.kind else {
            return None;
        };
        let is_final = initializer.is_some() && global.linkage != Linkage::Replaceable;
        let size = module.store_size_of(ty).filter(|_| is_final).unwrap_or(0);
        let is_inside = offset == 0 || u64::try_from(offset).is_ok_and(|offset| offset < size);
        Some(Address {
            object: Some(Object::Global { name, is_unique: is_final && !is_constant }),
            size,
            offset: Some(offset),
            low_zeros: align.map_or(0, u64::trailing_zeros).min(offset.trailing_zeros()),
            is_nonnull: is_inside && is_null_invalid(self.function, space),
        })
    }
}
