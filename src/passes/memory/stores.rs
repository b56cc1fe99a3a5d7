//! Writes that change nothing, or nothing that is read. Both are sought within a block.

use super::Edits;
use crate::ir::{Effects, Function, Inst, Kind, Location, Module, Storage, Value};

/// The locations that a walk through a block keeps in mind. It forgets the oldest first.
const MAX_LOCATIONS: usize = 16;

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

/// A store of the value that was just loaded from its address, or stored there.
pub(super) fn drop_redundant(function: &mut Function, module: &Module, edits: &mut Edits) {
    let mut contents: Vec<(Location<Value>, Value)> = Vec::new();
    for &block in &function.layout {
        let insts = &function[block].insts;
        let end = insts.iter().rposition(|&inst| matches!(function[inst].kind, Kind::Store(_)));
        contents.clear();
        for &id in &insts[..end.map_or(0, |last| last + 1)] {
            let inst = &function[id];
            match (accessed(inst, function, module), &inst.kind) {
                (Some([Some(read), None]), _) => remember(&mut contents, (read, id.into())),
                (Some([_, Some(written)]), kind) => {
                    let stored = matches!(kind, Kind::Store(_)).then(|| inst.operands[0]);
                    let is_there = |(known, value): &(Location<Value>, Value)| {
                        Some(*value) == stored && known.position_of(&written) == Some(0)
                    };
                    if contents.iter().any(is_there) {
                        edits.idle.insert(id);
                        continue;
                    }
                    contents.retain(|(known, _)| known.is_apart_from(&written));
                    stored.inspect(|&value| remember(&mut contents, (written, value)));
                }
                _ if contents.is_empty()
                    || !Effects::of(inst, module).writes.intersects(Storage::ADDRESSABLE) => {}
                _ => contents.clear(),
            }
        }
    }
}

/// A write whose bytes are all written again, or whose alloca ends its life, before anything can read them.
pub(super) fn drop_overwritten(function: &mut Function, module: &Module, edits: &mut Edits) {
    // Each is overwritten further on. One without a size is a whole object.
    let mut doomed: Vec<Location<Value>> = Vec::new();
    for &block in &function.layout {
        let insts = &function[block].insts;
        let start = insts.iter().position(|&inst| may_write(&function[inst])).unwrap_or(insts.len());
        doomed.clear();
        for &id in insts[start..].iter().rev() {
            let inst = &function[id];
            if let Some([read, written]) = accessed(inst, function, module) {
                let is_doomed = |written: Location<Value>| {
                    doomed.iter().any(|later| match later.size {
                        Some(_) => later.position_of(&written).is_some(),
                        None => later.base == written.object,
                    })
                };
                if written.is_some_and(is_doomed) {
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

/// Older releases give the marker a size as well, which may leave a part of the alloca alive.
fn ended_alloca(inst: &Inst, function: &Function) -> Option<Value> {
    let (true, &[pointer]) = (inst.intrinsic()?.starts_with("lifetime.end"), inst.arguments()) else {
        return None;
    };
    matches!(function.definition(pointer)?.kind, Kind::Alloca(_)).then_some(pointer)
}
