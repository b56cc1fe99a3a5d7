//! The changes that one round makes to a function.

use crate::ir::{BlockId, Function, Inst, InstId, Kind, Op};

/// It names only what differs, so a function that gains little is hardly touched.
#[derive(Clone, Default)]
pub struct Patch {
    /// New instructions, which get the function's next ids in this order.
    pub(super) added: Vec<Inst>,
    /// Instructions that get another form in their place.
    pub(super) edited: Vec<(InstId, Inst)>,
    /// Blocks that get another list of instructions.
    pub(super) blocks: Vec<(BlockId, Vec<InstId>)>,
    /// The instructions that are deleted or edited, and those that are added or edited. Debug records are left out.
    pub leaving: Vec<(BlockId, InstId)>,
    pub arriving: Vec<(BlockId, InstId)>,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.leaving.is_empty() && self.arriving.is_empty()
    }

    /// Whether it gives `function` an operation that rules could start from anew. Most patches only delete
    /// instructions, give their users other operands, and merge GEPs.
    pub fn makes_operations(&self, function: &Function) -> bool {
        let is_gep = |inst: &Inst| matches!(inst.kind, Kind::Pure(Op::Gep(_)));
        let is_rewritten = |(id, new): &(InstId, Inst)| {
            let old = &function[*id];
            !is_gep(new) && !new.is_debug() && (old.kind != new.kind || old.flags != new.flags)
        };
        !self.added.iter().all(is_gep) || self.edited.iter().any(is_rewritten)
    }

    /// The blocks of `function` in which it changes an instruction, or the uses of one.
    pub fn touched_blocks(&self, function: &Function) -> Vec<BlockId> {
        let homes = function.inst_blocks();
        let old = self.leaving.iter().map(|&(_, inst)| &function[inst]);
        let insts = old.chain(&self.added).chain(self.edited.iter().map(|(_, inst)| inst));
        let insts = insts.filter(|inst| !inst.is_debug());
        let used = insts.flat_map(|inst| &inst.operands).filter_map(|operand| homes[operand.as_inst()?]);
        let changed = self.leaving.iter().chain(&self.arriving).map(|&(block, _)| block);
        let mut blocks: Vec<_> = changed.chain(used).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// Exchanges the parts that it has with those of the function. It then has the old ones, so a second call
    /// undoes the first.
    pub fn exchange(&mut self, function: &mut Function) {
        for inst in self.added.drain(..) {
            function.insts.push(inst);
        }
        for (id, inst) in &mut self.edited {
            std::mem::swap(&mut function[*id], inst);
        }
        for (block, insts) in &mut self.blocks {
            std::mem::swap(&mut function[*block].insts, insts);
        }
    }
}
