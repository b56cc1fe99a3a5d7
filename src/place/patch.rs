//! The changes that one round makes to a function.

use crate::ir::{BlockId, Function, Inst, InstId};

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
