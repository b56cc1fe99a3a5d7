//! Writes that change nothing, or nothing that is read. Both are sought within a block.

use super::Edits;
use super::accesses::store_instead_of;
use crate::ir::{Effects, Function, Inst, InstId, Kind, Location, Module, Storage, Value};

/// The locations that a walk through a block keeps in mind. It forgets the oldest first.
const MAX_LOCATIONS: usize = 16;

/// A value that was loaded from a location or stored there, with no write to it since.
struct Content {
    location: Location<Value>,
    value: Value,
    is_stored: bool,
    /// The load, store or copy.
    access: InstId,
}

fn remember<T>(list: &mut Vec<T>, item: T) {
    list.drain(..list.len().saturating_sub(MAX_LOCATIONS - 1));
    list.push(item);
}

/// What a plain load or a copy reads, and what a plain store, a copy or a `memset` writes.
fn accessed(inst: &Inst, function: &Function, module: &Module) -> Option<[Option<Location<Value>>; 2]> {
    let at = |pointer, size| Some(function.locate(pointer, size, module));
    match inst.kind {
        Kind::Load(access) if access.is_plain() => {
            Some([at(inst.operands[0], module.store_size_of(inst.ty)), None])
        }
        Kind::Store(access) if access.is_plain() => {
            Some([None, at(inst.operands[1], module.store_size_of(function.type_of(inst.operands[0])))])
        }
        _ => {
            let transfer = inst.plain_transfer()?;
            let read = transfer.source.and_then(|source| at(source, transfer.length));
            Some([read, at(transfer.destination, transfer.length)])
        }
    }
}

fn may_write(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Store(_)) || inst.plain_transfer().is_some()
}

/// Drops a store of the value that was just loaded from its address, or stored there. A copy of a value that was
/// just stored becomes a store of it.
pub(super) fn drop_redundant(function: &mut Function, module: &Module, edits: &mut Edits) {
    let mut contents: Vec<Content> = Vec::new();
    let (mut stores, mut repeated) = (Vec::new(), Vec::new());
    for &block in &function.layout {
        let insts = &function[block].insts;
        let end = insts.iter().rposition(|&inst| may_write(&function[inst]));
        contents.clear();
        for &id in &insts[..end.map_or(0, |last| last + 1)] {
            let inst = &function[id];
            match (accessed(inst, function, module), &inst.kind) {
                (Some([Some(read), None]), _) => {
                    remember(
                        &mut contents,
                        Content { location: read, value: id.into(), is_stored: false, access: id },
                    );
                }
                (Some([read, Some(written)]), kind) => {
                    let copied = read.and_then(|read| copied_value(&contents, &read, function, module));
                    let stored = if matches!(kind, Kind::Store(_)) { Some(inst.operands[0]) } else { copied };
                    // Writing a loaded value back with another `!tbaa` changes the type that the memory has.
                    let is_there = |known: &&Content| {
                        Some(known.value) == stored
                            && known.location.position_of(&written) == Some(0)
                            && (known.is_stored
                                || function[known.access].attachment("tbaa") == inst.attachment("tbaa"))
                    };
                    if let Some(known) = contents.iter().find(is_there) {
                        if known.is_stored {
                            repeated.push((known.access, id));
                        }
                        edits.idle.insert(id);
                        continue;
                    }
                    stores.extend(copied.map(|value| (id, store_instead_of(inst, value, module))));
                    contents.retain(|known| known.location.is_apart_from(&written));
                    if let Some(value) = stored {
                        remember(
                            &mut contents,
                            Content { location: written, value, is_stored: true, access: id },
                        );
                    }
                }
                _ if contents.is_empty()
                    || !Effects::of(inst, module).writes.intersects(Storage::ADDRESSABLE) => {}
                _ => contents.clear(),
            }
        }
    }
    edits.any_rewritten |= !stores.is_empty();
    stores.into_iter().for_each(|(id, store)| function[id] = store);
    for (first, second) in repeated {
        let second = function[second].clone();
        function[first].stand_in_for(&second);
    }
}

/// The value that has exactly the bytes at `read`. A loaded one need not: it is all poison if one of them is.
fn copied_value(
    contents: &[Content],
    read: &Location<Value>,
    function: &Function,
    module: &Module,
) -> Option<Value> {
    let is_exact = |known: &&Content| {
        let ty = function.type_of(known.value);
        let has_no_padding = ty.has_whole_bytes() || (ty.address_space().is_some() && ty.lanes().is_none());
        known.is_stored
            && has_no_padding
            && known.location.size == read.size
            && known.location.position_of(read).is_some()
    };
    contents.iter().find(is_exact).filter(|_| !module.typed_pointers).map(|known| known.value)
}

/// A write whose bytes are all written again, or whose alloca ends its life, before anything can read them.
/// So is one that leads straight to `unreachable`.
pub(super) fn drop_overwritten(function: &mut Function, module: &Module, edits: &mut Edits) {
    // Each is overwritten further on. One without a size is a whole object.
    let mut doomed: Vec<Location<Value>> = Vec::new();
    for &block in &function.layout {
        let insts = &function[block].insts;
        let start = insts.iter().position(|&inst| may_write(&function[inst])).unwrap_or(insts.len());
        doomed.clear();
        // Whether `unreachable` is sure to follow, so that the run is undefined whatever memory holds.
        let mut is_lost = false;
        for &id in insts[start..].iter().rev() {
            let inst = &function[id];
            is_lost = inst.kind == Kind::Unreachable
                || (is_lost && (may_be_skipped(inst) || !Effects::of(inst, module).is_essential));
            if let Some([read, written]) = accessed(inst, function, module) {
                let is_doomed = |written: Location<Value>| {
                    doomed.iter().any(|later| match later.size {
                        Some(_) => later.position_of(&written).is_some(),
                        None => later.base == written.object,
                    })
                };
                if written.is_some_and(|written| is_lost || is_doomed(written)) {
                    edits.idle.insert(id);
                    continue;
                }
                written
                    .filter(|written| written.size.is_some())
                    .inspect(|&written| remember(&mut doomed, written));
                read.inspect(|read| doomed.retain(|later| later.is_apart_from(read)));
            } else if let Some(alloca) = ended_alloca(inst, function) {
                remember(&mut doomed, function.locate(alloca, None, module));
            } else if !doomed.is_empty() {
                // Whoever catches an exception, or outlasts a call that never returns, can read memory too.
                let effects = Effects::of(inst, module);
                if effects.reads.intersects(Storage::ADDRESSABLE) || effects.is_essential {
                    doomed.clear();
                }
            }
        }
    }
}

fn may_be_skipped(inst: &Inst) -> bool {
    inst.plain_address().is_some() || inst.plain_transfer().is_some() || inst.intrinsic() == Some("assume")
}

/// Older releases give the marker a size as well, which may leave a part of the alloca alive.
fn ended_alloca(inst: &Inst, function: &Function) -> Option<Value> {
    let (true, &[pointer]) = (inst.intrinsic()?.starts_with("lifetime.end"), inst.arguments()) else {
        return None;
    };
    matches!(function.definition(pointer)?.kind, Kind::Alloca(_)).then_some(pointer)
}
