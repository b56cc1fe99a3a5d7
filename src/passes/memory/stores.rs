//! Writes that change nothing, or nothing that is read. Both are sought within a block.
//!
//! Each write looks back over the accesses before it. Where they lie is worked out only once that matters, which
//! for most loads is never.

use std::cell::OnceCell;

use super::Sweep;
use super::accesses::store_instead_of;
use crate::ir::{BlockId, Effects, Function, Inst, InstId, Kind, Location, Storage, Value, count_steps};

/// How many accesses a write looks back.
const MAX_DISTANCE: usize = 48;

/// A plain load, a plain store, a copy or a `memset`.
struct Access {
    inst: InstId,
    read: Option<Place>,
    written: Option<Place>,
    /// What it has loaded or stored, if that is one value.
    value: Option<Value>,
}

struct Place {
    pointer: Value,
    location: OnceCell<Location<Value>>,
}

impl Access {
    fn of(id: InstId, inst: &Inst, is_intrinsic: bool) -> Option<Self> {
        let (read, written, value) = match inst.kind {
            Kind::Load(access) if access.is_plain() => (Some(inst.operands[0]), None, Some(id.into())),
            Kind::Store(access) if access.is_plain() => {
                (None, Some(inst.operands[1]), Some(inst.operands[0]))
            }
            _ if is_intrinsic => {
                let transfer = inst.plain_transfer()?;
                (transfer.source, Some(transfer.destination), None)
            }
            _ => return None,
        };
        let place = |pointer| Place { pointer, location: OnceCell::new() };
        Some(Self { inst: id, read: read.map(place), written: written.map(place), value })
    }

    fn read(&self, sweep: &Sweep<'_>) -> Option<&Location<Value>> {
        Some(self.locate(self.read.as_ref()?, sweep))
    }

    fn written(&self, sweep: &Sweep<'_>) -> Option<&Location<Value>> {
        Some(self.locate(self.written.as_ref()?, sweep))
    }

    fn locate<'p>(
        &self,
        place: &'p Place,
        Sweep { function, module, .. }: &Sweep<'_>,
    ) -> &'p Location<Value> {
        place.location.get_or_init(|| {
            let inst = &function[self.inst];
            let size = match inst.kind {
                Kind::Load(_) => module.store_size_of(inst.ty),
                Kind::Store(_) => module.store_size_of(function.type_of(inst.operands[0])),
                _ => inst.plain_transfer().and_then(|transfer| transfer.length),
            };
            function.locate(place.pointer, size, module)
        })
    }
}

/// The accesses of a block so far, without those that were found idle as they came.
#[derive(Default)]
pub(super) struct Accesses {
    list: Vec<Access>,
    /// The first that comes after the last unknown write.
    since_write: usize,
    /// The first that comes after the last unknown read.
    since_read: usize,
    has_typed_stores: OnceCell<bool>,
}

impl Accesses {
    pub fn clear(&mut self) {
        self.list.clear();
        (self.since_write, self.since_read) = (0, 0);
    }

    pub fn visit(&mut self, id: InstId, intrinsic: Option<&str>, sweep: &mut Sweep<'_>) {
        let inst = &sweep.function[id];
        if let Some(access) = Access::of(id, inst, intrinsic.is_some()) {
            self.add(access, sweep);
        } else if self.list.len() == self.since_read.min(self.since_write) || inst.is_terminator() {
            // No access is in view, or none will look back.
        } else if let Some(alloca) = ended_alloca(inst, intrinsic, sweep) {
            self.drop_covered(self.list.len(), sweep, |earlier, sweep| {
                earlier
                    .written
                    .as_ref()
                    .is_some_and(|place| sweep.function.object_of(place.pointer) == alloca)
            });
            self.since_write = self.list.len();
        } else {
            let effects = Effects::of(inst, sweep.module);
            if effects.writes.intersects(Storage::ADDRESSABLE) {
                self.since_write = self.list.len();
            }
            // Whoever catches an exception, or outlasts a call that never returns, can read memory too.
            if effects.reads.intersects(Storage::ADDRESSABLE) || effects.is_essential {
                self.since_read = self.list.len();
            }
        }
    }

    /// Drops a store of the value that was just loaded from its address, or stored there. A copy of a value that
    /// was just stored becomes a store of it.
    fn add(&mut self, mut access: Access, sweep: &mut Sweep<'_>) {
        if access.written.is_none() {
            return self.list.push(access);
        }
        let (id, copied) = (access.inst, self.copied_value(&access, sweep));
        access.value = access.value.or(copied);
        if let Some(earlier) = self.repeated_by(&access, sweep) {
            if earlier.written.is_some() {
                sweep.edits.repeated.push((earlier.inst, id));
            }
            sweep.edits.idle.insert(id);
            return;
        }
        if let Some(value) = copied {
            sweep.edits.rewritten.push((id, store_instead_of(&sweep.function[id], value, sweep.module)));
        }
        self.list.push(access);
        let last = self.list.len() - 1;
        self.drop_covered(last, sweep, |earlier, sweep| {
            let Some(earlier) = earlier.written(sweep) else { return false };
            self.list[last].written(sweep).is_some_and(|later| later.position_of(earlier).is_some())
        });
    }

    /// The access that shows the value of `write` to be in its place already.
    fn repeated_by(&self, write: &Access, sweep: &Sweep<'_>) -> Option<&Access> {
        let value = write.value?;
        let (function, own) = (sweep.function, &sweep.function[write.inst]);
        // Writing a loaded value back gives the memory the type in its `!tbaa`, or takes away the one that another
        // store has given it. So that changes nothing only if the load shows the same type, or no store gives any.
        let keeps_type = |load: &Inst| match own.attachment("tbaa") {
            None => !*self.has_typed_stores.get_or_init(|| has_typed_stores(function)),
            tag => load.attachment("tbaa") == tag,
        };
        self.content_of(write, write.written.as_ref()?, sweep, |earlier| {
            let witness = &function[earlier.inst];
            earlier.value == Some(value)
                && own.agrees_in_the_unknown(witness)
                && (earlier.written.is_some() || keeps_type(witness))
        })
    }

    /// The value that has exactly the bytes that `copy` reads. A loaded one need not: it is all poison if one of
    /// them is.
    fn copied_value(&self, copy: &Access, sweep: &Sweep<'_>) -> Option<Value> {
        let source = copy.read.as_ref().filter(|_| !sweep.module.typed_pointers)?;
        let has_no_padding = |value| {
            let ty = sweep.function.type_of(value);
            ty.has_whole_bytes() || (ty.address_space().is_some() && ty.lanes().is_none())
        };
        self.content_of(copy, source, sweep, |earlier| {
            earlier.written.is_some() && earlier.value.is_some_and(has_no_padding)
        })?
        .value
    }

    /// A `wanted` access whose value is still what lies at `place` of the access `own`, and fills all of that.
    fn content_of(
        &self,
        own: &Access,
        place: &Place,
        sweep: &Sweep<'_>,
        wanted: impl Fn(&Access) -> bool,
    ) -> Option<&Access> {
        let recent = &self.list[self.since_write.max(self.list.len().saturating_sub(MAX_DISTANCE))..];
        count_steps(recent.len());
        let position = recent.iter().rposition(|earlier| {
            if !wanted(earlier) {
                return false;
            }
            let (here, there) =
                (own.locate(place, sweep), earlier.written(sweep).or_else(|| earlier.read(sweep)));
            there.is_some_and(|there| there.size == here.size && there.position_of(here).is_some())
        })?;
        let mut writes = recent[position + 1..].iter().filter_map(|later| later.written(sweep));
        writes.all(|written| written.is_apart_from(own.locate(place, sweep))).then_some(&recent[position])
    }

    /// Drops the writes before `end` whose bytes are all `covered` now, unless something may have read them.
    fn drop_covered(&self, end: usize, sweep: &mut Sweep<'_>, covered: impl Fn(&Access, &Sweep<'_>) -> bool) {
        let start = self.since_read.max(end.saturating_sub(MAX_DISTANCE));
        count_steps(end - start);
        for index in (start..end).rev() {
            let earlier = &self.list[index];
            if earlier.written.is_none() || !covered(earlier, sweep) {
                continue;
            }
            let later = self.list[index + 1..].iter().filter(|later| !sweep.edits.idle.contains(later.inst));
            let mut reads = later.filter_map(|later| later.read(sweep));
            if reads.all(|read| earlier.written(sweep).is_some_and(|written| written.is_apart_from(read))) {
                sweep.edits.idle.insert(earlier.inst);
            }
        }
    }
}

impl Sweep<'_> {
    /// Where `unreachable` is sure to follow, the run is undefined whatever memory holds.
    pub(super) fn drop_writes_before_unreachable(&mut self, block: BlockId) {
        let function = self.function;
        if !matches!(function[function.terminator(block)].kind, Kind::Unreachable) {
            return;
        }
        for &id in function[block].insts.iter().rev().skip(1) {
            let inst = &function[id];
            if Access::of(id, inst, true).is_some_and(|access| access.written.is_some()) {
                self.edits.idle.insert(id);
            } else if inst.intrinsic() != Some("assume") && Effects::of(inst, self.module).is_essential {
                return;
            }
        }
    }
}

fn has_typed_stores(function: &Function) -> bool {
    let mut insts = function.code().map(|(_, inst)| &function[inst]);
    insts.any(|inst| !matches!(inst.kind, Kind::Load(_)) && inst.attachment("tbaa").is_some())
}

/// Older releases give the marker a size as well, which may leave a part of the alloca alive.
fn ended_alloca(inst: &Inst, intrinsic: Option<&str>, sweep: &Sweep<'_>) -> Option<Value> {
    let (true, &[pointer]) = (intrinsic?.starts_with("lifetime.end"), inst.arguments()) else { return None };
    matches!(sweep.function.definition(pointer)?.kind, Kind::Alloca(_)).then_some(pointer)
}
