//! Where an access lies, and where that is as seen from the block before a join.

use super::reuse::Reuse;
use crate::ir::{BlockId, CastOp, InstId, Kind, Location, Op, Step, Value};

/// A pointer, perhaps plus a multiple of an index. So two GEPs for `a[i]` have one base, and a PHI for `i` shows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Base {
    pub pointer: Value,
    index: Option<(Value, u64)>,
}

pub(super) type Place = Location<Base>;

impl From<Value> for Base {
    fn from(pointer: Value) -> Self {
        Self { pointer, index: None }
    }
}

impl Reuse<'_> {
    pub(super) fn locate(&self, base: Base, size: Option<u64>) -> Place {
        let (function, module) = (&*self.function, self.env.module);
        let base = Base { pointer: self.current(base.pointer), ..base };
        let space = function.type_of(base.pointer).address_space().unwrap_or(0);
        let found = module.trace(base, space, size, |base| self.step(base));
        let object = found.object.pointer;
        Place { object: object.into(), provenance: function.provenance_of(object, module), ..found }
    }

    fn step(&self, Base { pointer, index }: Base) -> Option<Step<Base>> {
        let (function, module) = (&*self.function, self.env.module);
        if let Some((index, scale)) = index
            && let Some(index) = index.as_int()
        {
            let offset = index.signed().checked_mul(scale.into()).and_then(|offset| offset.try_into().ok());
            return Some(Step { below: pointer.into(), offset });
        }
        let step =
            |below, index, offset| Some(Step { below: Base { pointer: self.current(below), index }, offset });
        let Some(inst) = function.definition(pointer) else {
            let Step { below, offset } = function.step_of(pointer, module)?;
            return step(below, index, offset);
        };
        match inst.kind {
            Kind::Pure(Op::Gep(source)) => {
                let indices = inst.operands[1..].iter().map(|&index| self.current(index).as_int());
                let offset = module.gep_offset(source, indices);
                match offset.as_ref().map(|offset| (&offset.scaled[..], offset.constant)) {
                    Some((&[], offset)) => step(inst.operands[0], index, Some(offset)),
                    Some((&[(position, scale)], offset)) if index.is_none() => {
                        let index = self.current(inst.operands[1 + position]);
                        step(inst.operands[0], Some((index, scale)), Some(offset))
                    }
                    _ => step(inst.operands[0], None, None),
                }
            }
            Kind::Pure(Op::Cast(CastOp::BitCast)) => step(inst.operands[0], index, Some(0)),
            // For a GPU, clang reaches each variable through a flat pointer.
            Kind::Pure(Op::Cast(CastOp::AddrSpaceCast))
                if index.is_none() && function.is_alloca(inst.operands[0]) =>
            {
                step(inst.operands[0], None, Some(0))
            }
            _ => None,
        }
    }

    /// Which of [`Self::places`] a plain load reads or a write changes. None for a write that may change anything.
    pub(super) fn place_of(&mut self, access: InstId) -> Option<usize> {
        // An access further on in a loop is located before the loads that its address rests on are replaced.
        if let Some(known) = self.place_numbers[access]
            && let Base { pointer, index } = self.places[known as usize].base
            && self.current(pointer) == pointer
            && index.is_none_or(|(index, _)| self.current(index) == index)
        {
            return Some(known as usize);
        }
        let (inst, module) = (&self.function[access], self.env.module);
        let (pointer, size) = match inst.kind {
            Kind::Load(access) if access.is_plain() => (inst.operands[0], module.store_size_of(inst.ty)),
            _ => self.function.written_by(inst, module)?,
        };
        self.place_numbers[access] = Some(self.places.len() as u32);
        self.places.push(self.locate(pointer.into(), size));
        Some(self.places.len() - 1)
    }

    /// The name that `value` has at the end of `from`, for a look back from the start of `join`.
    ///
    /// A value that is computed in `join` or below it has none. If `from` ends a turn of a loop, the same name
    /// stands for the value of that earlier turn there.
    pub(super) fn translate(&self, value: Value, join: BlockId, from: BlockId) -> Option<Value> {
        let Value::Inst(id) = value else { return Some(value) };
        let (home, inst) = (self.homes[id]?, &self.function[id]);
        if home != join {
            return self.flow.dominators.dominates(home, join).then_some(value);
        } else if !inst.is_phi() || !inst.flags.is_empty() || inst.promises_more() {
            return None;
        }
        inst.incoming().find(|&(_, block)| block == from).map(|(value, _)| self.current(value))
    }

    /// The same for a place: `%p + 4` is `%q + 12` on an edge by which the PHI `%p` gets `%q + 8`.
    pub(super) fn translate_place(&self, place: &Place, join: BlockId, from: BlockId) -> Option<Place> {
        let pointer = self.translate(place.base.pointer, join, from)?;
        let index = match place.base.index {
            Some((index, scale)) => Some((self.translate(index, join, from)?, scale)),
            None => None,
        };
        if place.base == (Base { pointer, index }) {
            return Some(*place);
        }
        let found = self.locate(Base { pointer, index }, place.size);
        let (offset, space) =
            (found.offset.checked_add(place.offset)?, self.function.type_of(pointer).address_space()?);
        self.env.module.layout.is_small_offset(offset, space).then_some(Place { offset, ..found })
    }
}
