//! How the result of each instruction is used.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::ir::{BlockId, CastOp, ControlFlow, Function, Inst, InstId, IntOp, Kind, Op, Value, filled_map};

pub struct Uses {
    counts: SecondaryMap<InstId, u32>,
    /// See [`Self::is_wide`].
    wide: EntitySet<InstId>,
    /// See [`Self::is_tested`].
    tested: FxHashSet<Value>,
    /// See [`Self::is_read_again`]. Most functions never need it.
    read_again: OnceCell<EntitySet<InstId>>,
}

impl Uses {
    pub fn new(function: &Function) -> Self {
        let mut counts = filled_map(function.insts.len(), 0);
        let (mut wide, mut pending) = (EntitySet::with_capacity(function.insts.len()), Vec::new());
        let mut tested = FxHashSet::default();
        for (_, id) in function.code() {
            if let Kind::Pure(Op::Int(IntOp::ICmp(_) | IntOp::Select) | Op::Cast(CastOp::PtrToInt)) =
                function[id].kind
            {
                let operands = function[id].operands.iter().filter(|operand| operand.as_constant().is_none());
                tested
                    .extend(operands.filter(|&&operand| function.type_of(operand).address_space().is_some()));
            }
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
        Self { counts, wide, tested, read_again: OnceCell::new() }
    }

    /// How many operands name `inst`, without those of debug records.
    pub fn count(&self, inst: InstId) -> u32 {
        self.counts[inst]
    }

    /// Whether `inst` could be computed in fewer bits, but some user is likely to need them all.
    pub fn is_wide(&self, inst: InstId) -> bool {
        self.wide.contains(inst)
    }

    /// Whether an operation has `pointer` as an operand for which it may matter if that is null.
    pub fn is_tested(&self, pointer: Value) -> bool {
        self.tested.contains(&pointer)
    }

    /// Whether one use may read the value of `inst` several times. See [`read_again`].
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

/// The instructions with a use that counts for several:
///
/// - one that writes the value to memory, from where it may be loaded;
/// - a branch, whose condition may be offered to a `select` as well;
/// - one that a cycle may come back to without passing the instruction.
///
/// A GEP counts too, so that no address is left open and has to be settled, which would hide where it points.
fn read_again(function: &Function, flow: &ControlFlow) -> EntitySet<InstId> {
    let ControlFlow { cfg, dominators, loops } = flow;
    let is_retreating = |from: BlockId, to: BlockId| cfg.rank(from) >= cfg.rank(to);
    let has_irreducible_cycle = cfg.order.iter().any(|&from| {
        function.successors(from).iter().any(|&to| is_retreating(from, to) && !dominators.dominates(to, from))
    });
    let homes = function.inst_blocks();
    let mut found = EntitySet::new();
    for (block, user) in function.code() {
        let user = &function[user];
        let counts_for_several = match user.kind {
            Kind::Store(_) | Kind::Br | Kind::Pure(Op::Gep(_)) => true,
            Kind::Phi => user.blocks.iter().any(|&from| is_retreating(from, block)),
            _ => user.memory_transfer().is_some(),
        };
        for operand in operands(user) {
            let may_come_back = homes[operand].is_some_and(|home| {
                home != block && (has_irreducible_cycle || loops.innermost(home) != loops.innermost(block))
            });
            if counts_for_several || may_come_back {
                found.insert(operand);
            }
        }
    }
    found
}
