//! Carrying plans out: copying blocks, and connecting the copies.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::{Plan, Version};
use super::ssa::{Copies, repair_uses};
use super::{insert_blocks, redirect_edges};
use crate::ir::{Block, BlockId, Cfg, Constant, Function, Inst, InstId, Value};
use crate::passes::simplify_cfg::{jump_instead_of, remove_unreachable_blocks};

/// No block may be in two of the plans.
pub fn rewrite(function: &mut Function, plans: &[Plan]) {
    let mut copies = Copies::new(function);
    let originals = function.layout.clone();
    let blocks: Vec<_> = plans.iter().map(|plan| allocate_blocks(function, plan, &mut copies)).collect();
    let entries = plans
        .iter()
        .zip(&blocks)
        .flat_map(|(plan, blocks)| plan.entries.iter().map(|&(edge, version)| (edge, blocks[version])));
    redirect_edges(function, &entries.collect::<FxHashMap<_, _>>());
    for (edge, _) in plans.iter().flat_map(|plan| &plan.entries) {
        let terminator = function.terminator(edge.from);
        forget_loop(&mut function[terminator]);
    }

    let mut versions = Vec::new();
    for (plan, blocks) in plans.iter().zip(&blocks) {
        versions.extend(plan.versions.iter().zip(blocks).map(|(version, &block)| (version, block, blocks)));
    }
    // The originals change last, once they have been copied.
    versions.sort_by_key(|(version, block, _)| version.block == *block);
    for &(version, block, blocks) in &versions {
        let terminator = terminator_of(function, version, blocks);
        if block == version.block {
            let original = function.terminator(block);
            function[original] = terminator;
        } else {
            copy_block(function, version.block, block, terminator, &mut copies);
        }
    }
    let added = versions.iter().map(|&(version, block, _)| (version.block, block));
    insert_blocks(function, added.filter(|(original, block)| original != block));
    let phis: Vec<_> =
        originals.iter().flat_map(|&block| function.phis(block).map(move |phi| (block, phi))).collect();
    remove_unreachable_blocks(function);

    let cfg = Cfg::new(function);
    let mut threaded = EntitySet::new();
    threaded.extend(versions.iter().map(|&(_, block, _)| block));
    reconnect_phis(function, &cfg, &phis, &threaded, &copies);
    for &(version, block, _) in &versions {
        if let Some((carrier, state)) = version.known
            && copies.home(carrier) == Some(version.block)
        {
            function[copies.copy_in(block, carrier)].operands.fill(Constant::scalar(state).into());
        }
    }
    repair_uses(function, &cfg, &copies);
    forget_merged_loops(function, &cfg);
}

fn forget_loop(terminator: &mut Inst) {
    terminator.metadata.retain(|attachment| attachment.kind.as_str() != "llvm.loop");
}

/// A path that skips the switch can be a new back edge of a loop inside a case. That loop then takes in turns of
/// the one around it, of which its metadata does not speak: the outer one need not make progress, for instance.
fn forget_merged_loops(function: &mut Function, cfg: &Cfg) {
    for &header in &cfg.order {
        let latches = cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= cfg.rank(header));
        let latches: Vec<_> = latches.map(|&latch| function.terminator(latch)).collect();
        let described = |latch: InstId| function[latch].attachment("llvm.loop");
        if latches.iter().any(|&latch| described(latch) != described(latches[0])) {
            latches.into_iter().for_each(|latch| forget_loop(&mut function[latch]));
        }
    }
}

/// The block of each version. An original serves as the version in which nothing is known, or else as the first.
fn allocate_blocks(function: &mut Function, plan: &Plan, copies: &mut Copies) -> Vec<BlockId> {
    let mut served = FxHashMap::default();
    for (index, version) in plan.versions.iter().enumerate() {
        if version.known.is_none() || !served.contains_key(&version.block) {
            served.insert(version.block, index);
        }
    }
    let block_of = |(index, version): (usize, &Version)| {
        if served[&version.block] == index {
            return version.block;
        }
        let copy = function.blocks.push(Block { name: function[version.block].name, ..Block::default() });
        copies.add_block(version.block, copy);
        copy
    };
    plan.versions.iter().enumerate().map(block_of).collect()
}

fn terminator_of(function: &Function, version: &Version, blocks: &[BlockId]) -> Inst {
    let original = &function[function.terminator(version.block)];
    let mut terminator = match version.taken {
        Some(taken) => jump_instead_of(original, original.blocks[taken]),
        None => original.clone(),
    };
    for &(position, target) in &version.targets {
        terminator.blocks[position - version.taken.unwrap_or(0)] = blocks[target];
    }
    // The loops that the metadata described are no more.
    forget_loop(&mut terminator);
    terminator
}

/// The copies still use the original values, and PHIs have no operands yet.
fn copy_block(
    function: &mut Function,
    original: BlockId,
    block: BlockId,
    terminator: Inst,
    copies: &mut Copies,
) {
    for index in 0..function[original].insts.len() - 1 {
        let id = function[original].insts[index];
        let inst = &function[id];
        let copy = if inst.is_phi() {
            Inst {
                name: inst.name,
                flags: inst.flags,
                metadata: inst.metadata.clone(),
                ..Inst::phi(inst.ty, [])
            }
        } else {
            inst.clone()
        };
        let copy = function.insts.push(copy);
        function[block].insts.push(copy);
        copies.add_inst(block, id, copy);
    }
    let terminator = function.insts.push(terminator);
    function[block].insts.push(terminator);
}

/// Gives each PHI and its copies, for each edge, the operand of the edge that it is a version of.
fn reconnect_phis(
    function: &mut Function,
    cfg: &Cfg,
    phis: &[(BlockId, InstId)],
    threaded: &EntitySet<BlockId>,
    copies: &Copies,
) {
    let mut operands = SecondaryMap::<_, Option<Value>>::new();
    for &(original, phi) in phis {
        let predecessors = cfg.predecessors(original);
        let touched = threaded.contains(original) || predecessors.iter().any(|&from| threaded.contains(from));
        if !touched && predecessors.len() == function[phi].blocks.len() {
            continue;
        }
        function[phi].incoming().for_each(|(value, from)| operands[from] = Some(value));
        for block in copies.versions(original) {
            let operand =
                |&from| operands[copies.original(from)].expect("the edge is a version of an old one");
            let phi = &mut function[copies.copy_in(block, phi)];
            phi.blocks = SmallVec::from_slice(cfg.predecessors(block));
            phi.operands = phi.blocks.iter().map(operand).collect();
        }
    }
}
