//! A PHI of loads becomes one load from a PHI of their addresses.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{
    Access, BlockId, Cfg, Effects, Function, Inst, InstId, Kind, Module, Motion, Storage, Value,
};
use crate::passes::dead_code::remove_unneeded;

/// How far from the end of its block a load may be.
const MAX_DISTANCE: usize = 32;

/// Returns whether the function changed. It runs last, since it hides the addresses from the reuse of loads.
pub fn sink_loads(function: &mut Function, module: &Module) -> bool {
    let is_load =
        |value: &Value| function.definition(*value).is_some_and(|inst| matches!(inst.kind, Kind::Load(_)));
    let phis = function.layout.iter().flat_map(|&block| function.phis(block).map(move |phi| (block, phi)));
    let phis: Vec<_> = phis.filter(|&(_, phi)| function[phi].operands.iter().all(is_load)).collect();
    if phis.is_empty() {
        return false;
    }
    let (uses, mut sunk) = (function.use_counts(), EntitySet::<InstId>::new());
    let mut blocks: Vec<_> = phis.iter().map(|&(block, _)| block).collect();
    blocks.dedup();
    blocks.retain(|&block| !function[block].insts.iter().any(|&inst| function[inst].is_exception_pad()));
    let (mut is_phi, mut new_phis) = (EntitySet::<InstId>::new(), FxHashMap::default());
    is_phi.extend(blocks.iter().flat_map(|&block| function.phis(block)));
    let cfg = Cfg::new(function);
    for (block, phi) in phis.into_iter().filter(|&(_, phi)| is_phi.contains(phi)) {
        let Some((addresses, mut load)) = merged_load(phi, function, module, &uses) else { continue };
        let is_header = cfg.predecessors(block).iter().any(|&from| cfg.rank(from) >= cfg.rank(block));
        let starts_turn =
            is_header || function[phi].incoming().any(|(load, from)| passes_scope(load, from, function));
        function.note_motion(&mut load, if starts_turn { Motion::SunkIntoNextTurn } else { Motion::Sunk });
        sunk.extend(function[phi].operands.iter().filter_map(|load| load.as_inst()));
        let is_one_address = addresses.operands.iter().all(|&address| address == addresses.operands[0]);
        let merged = (!is_one_address).then(|| function.insts.push(addresses.clone()));
        // The load takes over the identity of the PHI, and with that its users.
        let address = merged.map_or(addresses.operands[0], Value::Inst);
        function[phi] = Inst { operands: [address].into_iter().collect(), ..load };
        new_phis.extend(merged.map(|merged| (phi, merged)));
    }
    if sunk.is_empty() {
        return false;
    }
    for block in blocks {
        let old = std::mem::take(&mut function[block].insts);
        let (head, rest) = old.split_at(old.iter().take_while(|&&inst| is_phi.contains(inst)).count());
        let phis = head
            .iter()
            .filter_map(|inst| if function[*inst].is_phi() { Some(inst) } else { new_phis.get(inst) });
        let loads = head.iter().filter(|&&inst| !function[inst].is_phi());
        function[block].insts = phis.chain(loads).chain(rest).copied().collect();
    }
    remove_unneeded(function, module, |_, inst| sunk.contains(inst));
    true
}

/// The PHI of the addresses, and the load, which is yet to get that as its operand.
fn merged_load(
    phi: InstId,
    function: &Function,
    module: &Module,
    uses: &SecondaryMap<InstId, u32>,
) -> Option<(Inst, Inst)> {
    let phi = Some(&function[phi]).filter(|phi| phi.operands.len() > 1)?;
    let first = function.definition(phi.operands[0])?;
    let ty = function.type_of(first.operands[0]);
    let (mut align, mut incoming) = (u64::MAX, Vec::new());
    for (value, from) in phi.incoming() {
        let id = value
            .as_inst()
            .filter(|&load| uses.get(load) == Some(&1) && is_last_access(load, from, function, module))?;
        let (Kind::Load(access), address) = (&function[id].kind, function[id].operands[0]) else {
            return None;
        };
        if !access.is_plain()
            || function.type_of(address) != ty
            || !is_worth_merging(address, function)
            || !first.agrees_in_the_unknown(&function[id])
        {
            return None;
        }
        align = align.min(access.align.or(module.alignment_of(phi.ty))?);
        incoming.push((address, from));
    }
    let kind = Kind::Load(Access { volatile: false, atomic: None, align: Some(align) });
    let load = function.merged(phi.operands.iter().filter_map(|load| load.as_inst()));
    Some((Inst::phi(ty, incoming), Inst { name: phi.name, kind, ..load }))
}

/// Whether an alias scope is declared between `load` and the end of its block.
fn passes_scope(load: Value, block: BlockId, function: &Function) -> bool {
    let mut later = function[block].insts.iter().rev().take_while(|&&inst| Value::Inst(inst) != load);
    later.any(|&inst| function[inst].intrinsic() == Some("experimental.noalias.scope.decl"))
}

/// Whether `load` is in `block`, and memory is the same at the end of that.
fn is_last_access(load: InstId, block: BlockId, function: &Function, module: &Module) -> bool {
    let code = function[block].insts.iter().rev().filter(|&&inst| !function[inst].is_debug());
    let writes = |inst| Effects::of(&function[inst], module).writes.intersects(Storage::ADDRESSABLE);
    code.take(MAX_DISTANCE).find(|&&inst| inst == load || writes(inst)) == Some(&load)
}

/// A constant address and a place in the frame cost nothing in a load, and a register in a PHI. A `swifterror`
/// pointer may not go through a PHI at all.
fn is_worth_merging(address: Value, function: &Function) -> bool {
    match function.object_of(address) {
        Value::Argument(index) => !function.parameters[index as usize].attributes.has("swifterror"),
        Value::Inst(inst) => !matches!(function[inst].kind, Kind::Alloca(_)),
        Value::Constant(_) => address.as_constant().is_none(),
    }
}
