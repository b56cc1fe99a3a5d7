//! Writes that change nothing that is read. They are sought within a block.
//!
//! Each write looks back over the accesses before it. Where they lie is worked out only once that matters, which
//! for most loads is never.

use std::cell::OnceCell;

use super::Sweep;
use crate::ir::{BlockId, Effects, Inst, InstId, Kind, Location, Storage, Value, count_steps};

/// How many accesses a write looks back.
const MAX_DISTANCE: usize = 48;

/// A plain load, a plain store, a copy or a `memset`.
struct Access {
    inst: InstId,
    read: Option<Place>,
    written: Option<Place>,
}

struct Place {
    pointer: Value,
    location: OnceCell<Location<Value>>,
}

impl Access {
    fn of(id: InstId, inst: &Inst, is_intrinsic: bool) -> Option<Self> {
        let (read, written) = match inst.kind {
            Kind::Load(access) if access.is_plain() => (Some(inst.operands[0]), None),
            Kind::Store(access) if access.is_plain() => (None, Some(inst.operands[1])),
            _ if is_intrinsic => {
                let transfer = inst.plain_transfer()?;
                (transfer.source, Some(transfer.destination))
            }
            _ => return None,
        };
        let place = |pointer| Place { pointer, location: OnceCell::new() };
        Some(Self { inst: id, read: read.map(place), written: written.map(place) })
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

/// The accesses of a block from its first write on, or from the first since anything may have been read.
#[derive(Default)]
pub(super) struct Accesses {
    list: Vec<Access>,
}

impl Accesses {
    pub fn clear(&mut self) {
        self.list.clear();
    }

    pub fn visit(&mut self, id: InstId, intrinsic: Option<&str>, sweep: &mut Sweep<'_>) {
        let (function, inst, last) = (sweep.function, &sweep.function[id], self.list.len());
        if let Some(access) = Access::of(id, inst, intrinsic.is_some()) {
            if access.written.is_some() {
                self.list.push(access);
                self.drop_covered(last, sweep, |earlier, sweep| {
                    let Some(earlier) = earlier.written(sweep) else { return false };
                    self.list[last].written(sweep).is_some_and(|later| later.position_of(earlier).is_some())
                });
            } else if last > 0 {
                self.list.push(access);
            }
        } else if last == 0 || inst.is_terminator() {
            // No write is in view, or none will look back.
        } else if intrinsic.is_some_and(|name| name.starts_with("lifetime.end"))
            && function.marks_whole_alloca(inst, sweep.module)
        {
            let alloca = function.marked_alloca(inst);
            self.drop_covered(last, sweep, |earlier, _| {
                earlier.written.as_ref().map(|place| function.object_of(place.pointer)) == alloca
            });
        } else {
            // Whoever catches an exception, or outlasts a call that never returns, can read memory too.
            let effects = Effects::of(inst, sweep.module);
            if effects.reads.intersects(Storage::ADDRESSABLE) || effects.is_essential {
                self.list.clear();
            }
        }
    }

    /// Drops the writes before `end` whose bytes are all `covered` now, unless something may have read them.
    fn drop_covered(&self, end: usize, sweep: &mut Sweep<'_>, covered: impl Fn(&Access, &Sweep<'_>) -> bool) {
        let start = end.saturating_sub(MAX_DISTANCE);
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
