//! How the result of each instruction is used.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{ControlFlow, Function, Inst, InstId, IntOp, Kind, filled_map};

pub struct Uses {
    counts: SecondaryMap<InstId, u32>,
    /// See [`Self::is_wide`].
    wide: EntitySet<InstId>,
    /// See [`Self::is_read_again`]. Most functions never need it.
    read_again: OnceCell<EntitySet<InstId>>,
}

impl Uses {
    pub fn new(function: &Function) -> Self {
        let mut counts = filled_map(function.insts.len(), 0);
        let (mut wide, mut pending) = (EntitySet::with_capacity(function.insts.len()), Vec::new());
        for (_, id) in function.code() {
            let needs_high_bits = !passes_on_low_bits(&function[id]) && !drops_high_bits(&function[id]);
            for operand in operands(&function[id]) {
                counts[operand] += 1;
                if needs_high_bits && passes_on_low_bits(&function[operand]) && wide.insert(operand) {
                    pending.push(operand);
                }
            }
        }
        while let Some(user) = pending.pop() {
            if !drops_high_bits(&function[user]) {
                let passing =
                    operands(&function[user]).filter(|&operand| passes_on_low_bits(&function[operand]));
                pending.extend(passing.filter(|&operand| wide.insert(operand)));
            }
        }
        Self { counts, wide, read_again: OnceCell::new() }
    }

    /// How many operands name `inst`, without those of debug records.
    pub fn count(&self, inst: InstId) -> u32 {
        self.counts[inst]
    }

    /// Whether `inst` could be computed in fewer bits, but some user is likely to need them all.
    pub fn is_wide(&self, inst: InstId) -> bool {
        self.wide.contains(inst)
    }

    /// Whether one use may read the value of `inst` several times: it is a store, whose value may be loaded, or it
    /// is in another loop, or it is a PHI that takes the value around a cycle.
    pub fn is_read_again(&self, inst: InstId, function: &Function, flow: &ControlFlow) -> bool {
        self.read_again.get_or_init(|| read_again(function, flow)).contains(inst)
    }
}

fn operands(inst: &Inst) -> impl Iterator<Item = InstId> {
    inst.operands.iter().filter_map(|operand| operand.as_inst())
}

/// Whether the low bits of its result need only the low bits of its operands.
fn passes_on_low_bits(inst: &Inst) -> bool {
    use IntOp::*;
    inst.is_phi() || matches!(inst.int_op(), Some(Add | Sub | Mul | And | Or | Xor | Shl | Select))
}

fn drops_high_bits(inst: &Inst) -> bool {
    match inst.int_op() {
        Some(IntOp::And) => {
            inst.operands.iter().any(|mask| mask.as_int().is_some_and(|mask| !mask.is_negative()))
        }
        op => op == Some(IntOp::Trunc),
    }
}

fn read_again(function: &Function, flow: &ControlFlow) -> EntitySet<InstId> {
    let homes = function.inst_blocks();
    let mut found = EntitySet::new();
    for (block, user) in function.code() {
        let user = &function[user];
        let closes_cycle =
            user.is_phi() && user.blocks.iter().any(|&from| flow.cfg.rank(from) >= flow.cfg.rank(block));
        for operand in operands(user) {
            let own_loop = homes[operand].and_then(|home| flow.loops.innermost(home));
            if closes_cycle || matches!(user.kind, Kind::Store(_)) || own_loop != flow.loops.innermost(block)
            {
                found.insert(operand);
            }
        }
    }
    found
}
