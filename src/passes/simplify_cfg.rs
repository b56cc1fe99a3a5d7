//! Clean-up of the control flow. It adds no instruction, and makes none run more often.

use std::cell::LazyCell;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::cases::as_branch;
use super::dead_code::remove_dead_code;
use super::replacements::Replacements;
use super::undefined::cut_at_undefined_behaviour;
use crate::ir::{BlockId, Cfg, Function, Inst, Kind, Module, Type, filled_map, forget_value};

/// Returns whether the function changed.
pub fn simplify_cfg(function: &mut Function, module: &Module) -> bool {
    let cut = cut_at_undefined_behaviour(function);
    if function.layout.len() == 1 && !cut {
        return false;
    }
    let bypassed = bypass_empty_blocks(function);
    let folded = fold_terminators(function) || cut;
    let edges_into = count_edges(function);
    let pruned = remove_blocks_without_edges(function, &edges_into);
    if folded || pruned {
        remove_stale_incoming(function);
        remove_dead_code(function, module);
    }
    merge_straight_lines(function, &edges_into) || bypassed || folded || pruned
}

/// Where a block that holds nothing but a jump leads, if any block may jump there instead.
fn forwarding_target(function: &Function, block: BlockId) -> Option<BlockId> {
    let first = function[block].insts.iter().map(|&inst| &function[inst]).find(|inst| !inst.is_debug())?;
    let (Kind::Br, &[target]) = (&first.kind, first.blocks.as_slice()) else { return None };
    (function.phis(target).next().is_none() && first.attachment("llvm.loop").is_none()).then_some(target)
}

/// The blocks at which a cycle is entered, if metadata describes any loop of the function.
///
/// They are not bypassed, since two loops with one header are one loop. In `for (;;) { while (busy); }` the
/// outer loop may run for ever, and must not come under the inner one's `llvm.loop.mustprogress`.
fn headers_to_keep(function: &Function) -> EntitySet<BlockId> {
    let mut headers = EntitySet::new();
    if function
        .layout
        .iter()
        .any(|&block| function[function.terminator(block)].attachment("llvm.loop").is_some())
    {
        let cfg = Cfg::new(function);
        let is_header = |&&block: &&BlockId| {
            cfg.predecessors(block).iter().any(|&from| cfg.rank(from) >= cfg.rank(block))
        };
        headers.extend(cfg.order.iter().filter(is_header).copied());
    }
    headers
}

fn bypass_empty_blocks(function: &mut Function) -> bool {
    let headers = LazyCell::new(|| headers_to_keep(function));
    let mut destinations = SecondaryMap::<_, Option<BlockId>>::new();
    let mut seen = EntitySet::new();
    // Each comes after the block that it jumps to.
    let (mut bypassed, mut chain) = (Vec::new(), Vec::new());
    for &start in function.layout[1..].iter().filter(|&&start| forwarding_target(function, start).is_some()) {
        let mut end = start;
        while let Some(next) =
            forwarding_target(function, end).filter(|_| !headers.contains(end) && seen.insert(end))
        {
            chain.push(end);
            end = next;
        }
        let end = destinations[end].unwrap_or(end);
        for block in chain.drain(..).rev().filter(|&block| block != end) {
            destinations[block] = Some(end);
            bypassed.push(block);
        }
    }
    if bypassed.is_empty() {
        return false;
    }
    rescue_records(function, &bypassed, &destinations);
    let mut changed = false;
    for index in 0..function.layout.len() {
        let terminator = function.terminator(function.layout[index]);
        let is_affected = function[terminator].blocks.iter().any(|&target| destinations[target].is_some());
        if is_affected && can_be_redirected(&function[terminator]) {
            for target in &mut function[terminator].blocks {
                *target = destinations[*target].unwrap_or(*target);
            }
            changed = true;
        }
    }
    changed
}

fn can_be_redirected(terminator: &Inst) -> bool {
    matches!(terminator.kind, Kind::Br | Kind::Switch) && terminator.attachment("llvm.loop").is_none()
}

/// Moves the debug records out of the blocks that are about to be bypassed, which would else leave their
/// variables with the values from before.
///
/// A record goes to a neighbour that runs exactly when its block does. If there is none, it goes to the successor,
/// and says there that the value is not known.
fn rescue_records(
    function: &mut Function,
    bypassed: &[BlockId],
    destinations: &SecondaryMap<BlockId, Option<BlockId>>,
) {
    if bypassed.iter().all(|&block| function[block].insts.len() == 1) {
        return;
    }
    let cfg = Cfg::new(function);
    for &block in bypassed.iter().rev() {
        let predecessors = cfg.predecessors(block);
        if !predecessors.iter().any(|&from| can_be_redirected(&function[function.terminator(from)])) {
            continue;
        }
        let (jump, next) = (function.terminator(block), function.successors(block)[0]);
        let mut records = std::mem::replace(&mut function[block].insts, vec![jump]);
        records.pop();
        if let &[from] = predecessors
            && function.successors(from).len() == 1
            && destinations[from].is_none()
        {
            let end = function[from].insts.len() - 1;
            function[from].insts.splice(end..end, records);
            continue;
        }
        if cfg.predecessors(next).len() > 1 {
            records.retain(|&record| forget_value(function, record));
        }
        records.append(&mut function[next].insts);
        function[next].insts = records;
    }
}

/// The block that a conditional branch or a switch always goes to.
fn only_target(terminator: &Inst) -> Option<BlockId> {
    let (Kind::Br | Kind::Switch) = terminator.kind else { return None };
    let (&condition, targets) = (terminator.operands.first()?, &terminator.blocks);
    let decided = condition.as_int().and_then(|value| terminator.destination_for(value));
    decided.or_else(|| targets.iter().all(|&target| target == targets[0]).then_some(targets[0]))
}

/// A jump to `target` that stands in for `terminator`, one of whose edges it is.
pub fn jump_instead_of(terminator: &Inst, target: BlockId) -> Inst {
    // With another edge gone, loop metadata could come to describe another loop.
    let same_loop = || terminator.blocks.iter().all(|&other| other == target);
    let kept = terminator.metadata.iter().filter(|attachment| match attachment.kind.as_str() {
        "dbg" | "annotation" => true,
        "llvm.loop" => same_loop(),
        _ => false,
    });
    Inst { metadata: kept.copied().collect(), ..Inst::jump(target) }
}

fn fold_terminators(function: &mut Function) -> bool {
    let mut changed = false;
    for index in 0..function.layout.len() {
        let terminator = function.terminator(function.layout[index]);
        if let Some(target) = only_target(&function[terminator]) {
            function[terminator] = jump_instead_of(&function[terminator], target);
            changed = true;
        } else if let Some(branch) = as_branch(&function[terminator], function) {
            function[terminator] = branch;
            changed = true;
        }
    }
    changed
}

/// The edges into each block from those that can be reached. The entry counts as having one.
fn count_edges(function: &Function) -> SecondaryMap<BlockId, u32> {
    let mut edges_into = filled_map(function.blocks.len(), 0);
    let mut pending = Vec::with_capacity(function.layout.len());
    pending.push(function.entry());
    edges_into[function.entry()] = 1;
    while let Some(block) = pending.pop() {
        for &next in function.successors(block) {
            edges_into[next] += 1;
            if edges_into[next] == 1 {
                pending.push(next);
            }
        }
    }
    edges_into
}

/// Deletes the blocks that cannot run, and empties those whose address is taken. PHIs still name them.
pub fn remove_unreachable_blocks(function: &mut Function) -> bool {
    let edges_into = count_edges(function);
    remove_blocks_without_edges(function, &edges_into)
}

fn remove_blocks_without_edges(function: &mut Function, edges_into: &SecondaryMap<BlockId, u32>) -> bool {
    let mut changed = false;
    function.layout.retain(|&id| {
        if edges_into[id] > 0 {
            return true;
        }
        let block = &mut function.blocks[id];
        let mut code = block.insts.iter().map(|&inst| &function.insts[inst]).filter(|inst| !inst.is_debug());
        if block.address.is_none() {
            changed = true;
        } else if code.any(|inst| inst.kind != Kind::Unreachable) {
            block.insts = vec![function.insts.push(Inst::new(Kind::Unreachable, Type::void(), []))];
            changed = true;
        }
        block.address.is_some()
    });
    changed
}

/// Leaves each PHI one operand for each edge that still exists.
pub fn remove_stale_incoming(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut edges = SecondaryMap::<_, usize>::new();
    for &block in &cfg.order {
        let predecessors = cfg.predecessors(block);
        let stale = function.phis(block).filter(|&phi| function[phi].blocks.len() > predecessors.len());
        for phi in stale.collect::<Vec<_>>() {
            predecessors.iter().for_each(|&from| edges[from] += 1);
            let kept = function[phi].incoming().filter(|&(_, from)| {
                let exists = edges[from] > 0;
                edges[from] -= usize::from(exists);
                exists
            });
            (function[phi].operands, function[phi].blocks) = kept.unzip();
        }
    }
}

/// Appends each block to its only predecessor, if that has no other successor. Every block with an edge is reachable.
fn merge_straight_lines(function: &mut Function, edges_into: &SecondaryMap<BlockId, u32>) -> bool {
    // No convergent call may come before the heart of a loop in its block.
    let has_heart = |function: &Function, block: BlockId| {
        function[block]
            .insts
            .iter()
            .any(|&inst| function[inst].intrinsic() == Some("experimental.convergence.loop"))
    };
    let absorbable_successor = |function: &Function, block| {
        let terminator = &function[function.terminator(block)];
        let (Kind::Br, &[next]) = (&terminator.kind, terminator.blocks.as_slice()) else { return None };
        (edges_into[next] == 1 && function[next].address.is_none() && !has_heart(function, next))
            .then_some(next)
    };
    let mut absorbed = EntitySet::new();
    absorbed.extend(function.layout.iter().filter_map(|&block| absorbable_successor(function, block)));
    if absorbed.is_empty() {
        return false;
    }
    function.layout.retain(|&block| !absorbed.contains(block));

    let mut replacements = Replacements::default();
    let mut heads = SecondaryMap::<_, Option<BlockId>>::new();
    for head in function.layout.clone() {
        while let Some(next) = absorbable_successor(function, head) {
            function.phis(next).for_each(|phi| replacements.insert(phi, function[phi].operands[0]));
            let tail = std::mem::take(&mut function[next].insts);
            function[head].insts.pop();
            function[head].insts.extend(tail);
            heads[next] = Some(head);
        }
    }
    replacements.apply(function);
    for phi in function.layout.iter().flat_map(|&block| function.phis(block)).collect::<Vec<_>>() {
        if function[phi].blocks.iter().any(|&from| heads[from].is_some()) {
            function[phi].blocks.iter_mut().for_each(|from| *from = heads[*from].unwrap_or(*from));
        }
    }
    true
}
