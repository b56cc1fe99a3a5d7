//! Other orders of instructions and blocks.

use cranelift_entity::{EntitySet, SecondaryMap};
use fastrand::Rng;

use crate::ir::{BlockId, ControlFlow, Function, Inst, InstId, IntOp, Kind, Location, Module, Value};

/// An instruction passes at most so many others at a time.
const MAX_DISTANCE: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Earlier,
    Later,
}

/// Whether it is an operation that may run anywhere that its operands are.
fn is_harmless(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Pure(_))
        && !inst.int_op().is_some_and(IntOp::is_division)
        && !inst.promises_more()
}

/// What a plain load or store touches.
fn location(inst: &Inst, function: &Function, module: &Module) -> Option<Location<Value>> {
    let (address, ty) = match inst.kind {
        Kind::Load(access) if access.is_plain() => (inst.operands[0], inst.ty),
        Kind::Store(access) if access.is_plain() => (inst.operands[1], function.type_of(inst.operands[0])),
        _ => return None,
    };
    Some(function.locate(address, module.size_of(ty), module))
}

/// Whether two instructions that follow each other may change places.
fn are_independent(first: InstId, second: InstId, function: &Function, module: &Module) -> bool {
    let pair = [&function[first], &function[second]];
    // A `musttail` call and a deoptimization stand right before their `ret`.
    let is_pinned = |inst: &Inst| {
        inst.is_phi()
            || inst.is_terminator()
            || inst.is_exception_pad()
            || inst.is_must_tail()
            || matches!(inst.kind, Kind::Alloca(_))
            || inst.intrinsic().is_some_and(|name| name.starts_with("experimental."))
    };
    let are_apart = || {
        let [one, other] = pair.map(|inst| location(inst, function, module));
        let only_read = pair.iter().all(|inst| matches!(inst.kind, Kind::Load(_)));
        one.zip(other).is_some_and(|(one, other)| only_read || one.is_apart_from(&other))
    };
    !pair.into_iter().any(is_pinned)
        && !pair[1].operands.contains(&first.into())
        && (pair.into_iter().any(is_harmless) || are_apart())
}

/// The place that the instruction at `position` of `insts` can reach. Debug records are passed and not counted.
fn destination(
    insts: &[InstId],
    position: usize,
    direction: Direction,
    function: &Function,
    module: &Module,
) -> Option<usize> {
    let own = insts[position];
    if !is_harmless(&function[own]) && location(&function[own], function, module).is_none() {
        return None;
    }
    let next = |&place: &usize| match direction {
        Direction::Earlier => place.checked_sub(1),
        Direction::Later => Some(place + 1).filter(|&place| place < insts.len()),
    };
    let can_pass = |&place: &usize| match direction {
        Direction::Earlier => are_independent(insts[place], own, function, module),
        Direction::Later => are_independent(own, insts[place], function, module),
    };
    let places =
        std::iter::successors(next(&position), next).filter(|&place| !function[insts[place]].is_debug());
    places.take(MAX_DISTANCE).take_while(can_pass).last()
}

/// The operations, loads and stores that can move within their blocks.
pub fn shiftable(function: &Function, module: &Module, direction: Direction) -> Vec<InstId> {
    let of_block = |&block: &BlockId| {
        let insts = &function[block].insts;
        let can_move = move |&place: &usize| destination(insts, place, direction, function, module).is_some();
        (0..insts.len()).filter(can_move).map(|place| insts[place])
    };
    function.layout.iter().flat_map(of_block).collect()
}

/// Moves each of `chosen` as far as it can go.
pub fn shift(function: &mut Function, module: &Module, chosen: &EntitySet<InstId>, direction: Direction) {
    for block in function.layout.clone() {
        let mut insts = function[block].insts.clone();
        // An instruction moves into the part that was visited, and so is visited once.
        for step in 0..insts.len() {
            let position = if direction == Direction::Earlier { step } else { insts.len() - 1 - step };
            if chosen.contains(insts[position])
                && let Some(place) = destination(&insts, position, direction, function, module)
            {
                match direction {
                    Direction::Earlier => insts[place..=position].rotate_right(1),
                    Direction::Later => insts[position..=place].rotate_left(1),
                }
            }
        }
        function[block].insts = insts;
    }
}

/// The operations that can stand at the end of the block that immediately dominates theirs, each with that block.
pub fn hoistable(function: &Function) -> Vec<(InstId, BlockId)> {
    let (dominators, homes) = (ControlFlow::new(function).dominators, function.inst_blocks());
    let target = |(block, inst): (BlockId, InstId)| {
        let above = dominators.parent(block).filter(|_| is_harmless(&function[inst]))?;
        let is_there = |operand: InstId| {
            !function[operand].is_terminator()
                && homes[operand].is_some_and(|home| dominators.dominates(home, above))
        };
        let is_open = matches!(function[function.terminator(above)].kind, Kind::Br | Kind::Switch);
        (is_open && function[inst].operands.iter().filter_map(|operand| operand.as_inst()).all(is_there))
            .then_some((inst, above))
    };
    function.code().filter_map(target).collect()
}

pub fn hoist(function: &mut Function, chosen: &EntitySet<InstId>) {
    let mut arrivals = SecondaryMap::<BlockId, Vec<InstId>>::new();
    for (inst, above) in hoistable(function).into_iter().filter(|&(inst, _)| chosen.contains(inst)) {
        // It now runs on ways that never reach its line of the source.
        function[inst].metadata.retain(|attachment| attachment.kind.as_str() != "dbg");
        arrivals[above].push(inst);
    }
    for block in function.layout.clone() {
        let insts = &mut function[block].insts;
        insts.retain(|&inst| !chosen.contains(inst));
        let end = insts.len() - 1;
        insts.splice(end..end, std::mem::take(&mut arrivals[block]));
    }
}

/// Prints each block that ends in one of `terminators` next to one of its predecessors or successors.
pub fn move_blocks(function: &mut Function, terminators: &EntitySet<InstId>, random: &mut Rng) {
    let cfg = ControlFlow::new(function).cfg;
    let mut positions = SecondaryMap::<BlockId, usize>::new();
    function.layout.iter().enumerate().for_each(|(index, &block)| positions[block] = 2 * index);
    let mut wanted = positions.clone();
    for &block in function.layout.iter().filter(|&&block| terminators.contains(function.terminator(block))) {
        let after = cfg.predecessors(block).iter().map(|&other| positions[other] + 1);
        // No edge leads to the entry, so no block comes to stand before it.
        let before = function.successors(block).iter().map(|&other| positions[other] - 1);
        let places: Vec<_> =
            after.chain(before).filter(|place| place.abs_diff(positions[block]) > 1).collect();
        wanted[block] = random.choice(places).unwrap_or(positions[block]);
    }
    function.layout.sort_by_key(|&block| wanted[block]);
}

/// Puts `phis` before the other PHIs of their blocks.
pub fn move_phis(function: &mut Function, phis: &EntitySet<InstId>) {
    for block in function.layout.clone() {
        let count = function.phis(block).count();
        function[block].insts[..count].sort_by_key(|&phi| !phis.contains(phi));
    }
}
