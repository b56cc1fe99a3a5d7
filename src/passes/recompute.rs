//! Computes a value again where it is needed, so that it keeps no register busy on the way there.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::dead_code::{remove_dead_code, remove_unneeded};
use crate::cost::{Environment, Usage};
use crate::ir::{BlockId, Flags, Function, Inst, InstId, IntOp, Kind, Module, Op, Value};

/// Whether a copy of `inst` is as good as its result. Two `freeze`s may choose different values, and so may
/// two operations on floats that give a NaN, or two selects with `nsz`.
pub fn can_recompute(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Pure(Op::Int(_)) if inst.flags.intersects(Flags::FAST) => false,
        Kind::Pure(Op::Int(op)) => op != IntOp::Freeze && !op.is_division() && !inst.promises_more(),
        Kind::Pure(Op::Gep(_)) => !inst.promises_more(),
        _ => false,
    }
}

/// Replaces each PHI that merges copies of one address by another copy. Returns whether there was any.
///
/// ```text
/// a:     %p = getelementptr i8, ptr %s, i64 8
/// b:     %q = getelementptr i8, ptr %s, i64 8
/// join:  %r = phi ptr [ %p, %a ], [ %q, %b ]      becomes   %r = getelementptr i8, ptr %s, i64 8
/// ```
///
/// Each way to the PHI passes a copy, and so passes the definition of `%s`, which therefore dominates the PHI.
pub fn recompute_addresses(function: &mut Function, module: &Module, usage: &Usage) -> bool {
    let mut any = false;
    for block in function.layout.clone() {
        if function.phis(block).all(|phi| usage.merged_address(phi).is_none()) {
            continue;
        }
        let phis: Vec<_> = function.phis(block).collect();
        let (copies, others): (Vec<_>, Vec<_>) =
            phis.iter().partition(|&&phi| usage.merged_address(phi).is_some());
        for (phi, address) in copies.iter().filter_map(|&phi| Some((phi, usage.merged_address(phi)?))) {
            let metadata = function[phi].attachment("dbg").into_iter().collect();
            function[phi] = Inst { name: function[phi].name, metadata, ..function[address].clone() };
            any = true;
        }
        function[block].insts.splice(..phis.len(), others.into_iter().chain(copies));
    }
    if any {
        remove_dead_code(function, module);
    }
    any
}

/// Computes each value again in the blocks that use it, if the model prices that below holding it. `usage` is
/// that of the function as it is. Returns whether there was any.
pub fn recompute_cheap_values(function: &mut Function, env: Environment<'_>, usage: &Usage) -> bool {
    if usage.held_values().next().is_none() {
        return false;
    }
    let mut chosen = EntitySet::new();
    for inst in usage.held_values().filter(|&inst| can_recompute(&function[inst])) {
        // An operand that is itself computed again is no longer there for free.
        let operands = || function[inst].operands.iter().filter_map(|operand| operand.as_inst());
        if !operands().any(|operand| chosen.contains(operand))
            && env.cost.is_cheaper_to_recompute(inst, function, usage, env.module)
        {
            chosen.insert(inst);
        }
    }
    if !chosen.is_empty() {
        recompute_at_uses(function, env.module, &chosen);
    }
    !chosen.is_empty()
}

/// Gives each block that uses one of `chosen` a copy of its own. All of them satisfy [`can_recompute`].
pub fn recompute_at_uses(function: &mut Function, module: &Module, chosen: &EntitySet<InstId>) {
    let mut copier = Copier {
        homes: function.inst_blocks(),
        copies: FxHashMap::default(),
        inserted: SecondaryMap::new(),
        chosen,
    };
    // A PHI uses its operand at the end of another block, so the other users there come first.
    let (phis, others): (Vec<_>, Vec<_>) = function.code().partition(|&(_, inst)| function[inst].is_phi());
    for (block, user) in others.into_iter().chain(phis) {
        for index in 0..function[user].operands.len() {
            let from = function[user].is_phi().then(|| function[user].blocks[index]);
            let (block, before) = from.map_or((block, user), |from| (from, function.terminator(from)));
            let is_chosen =
                function[user].operands[index].as_inst().is_some_and(|inst| chosen.contains(inst));
            if is_chosen && !function[before].is_exception_pad() && !function[user].only_mentions(index) {
                function[user].operands[index] =
                    copier.copy(function[user].operands[index], block, before, function);
            }
        }
    }
    for &block in &function.layout {
        if function.blocks[block].insts.iter().all(|&inst| copier.inserted[inst].is_empty()) {
            continue;
        }
        let insts = &mut function.blocks[block].insts;
        *insts = insts.iter().flat_map(|&inst| copier.inserted[inst].iter().copied().chain([inst])).collect();
    }
    remove_unneeded(function, module, |_, inst| chosen.contains(inst));
}

struct Copier<'a> {
    chosen: &'a EntitySet<InstId>,
    homes: SecondaryMap<InstId, Option<BlockId>>,
    copies: FxHashMap<(InstId, BlockId), InstId>,
    /// The copies that come to stand just before each instruction.
    inserted: SecondaryMap<InstId, Vec<InstId>>,
}

impl Copier<'_> {
    /// What `block` uses for `value`. A new copy stands before the instruction `before`.
    fn copy(&mut self, value: Value, block: BlockId, before: InstId, function: &mut Function) -> Value {
        let is_foreign = |&inst: &InstId| self.chosen.contains(inst) && self.homes[inst] != Some(block);
        let Some(original) = value.as_inst().filter(is_foreign) else { return value };
        let copy = *self.copies.entry((original, block)).or_insert_with(|| {
            let metadata = function[before].attachment("dbg").into_iter().collect();
            let copy = function.insts.push(Inst { metadata, ..function[original].clone() });
            self.inserted[before].push(copy);
            copy
        });
        copy.into()
    }
}
