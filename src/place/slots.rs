//! The places where an instruction can stand.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::ir::{BlockId, ControlFlow, Function, InstId, filled_map};

/// The place just before an instruction of the input. A slot is less than those that it dominates.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

impl Slot {
    /// Of the slots that a value's definition dominates, those from this one on have the value.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct Slots<'a> {
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    places: PrimaryMap<Slot, (BlockId, InstId)>,
    of_inst: SecondaryMap<InstId, Slot>,
    /// The first slot of each block after its PHIs and its pad.
    starts: SecondaryMap<BlockId, Option<Slot>>,
}

impl<'a> Slots<'a> {
    pub fn new(function: &'a Function, flow: &'a ControlFlow) -> Self {
        let count = function.insts.len();
        let mut slots = Self {
            function,
            flow,
            places: PrimaryMap::with_capacity(count),
            of_inst: filled_map(count, Slot::default()),
            starts: filled_map(function.blocks.len(), None),
        };
        for &block in &flow.dominators.preorder {
            for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].is_debug()) {
                slots.of_inst[inst] = slots.places.push((block, inst));
                if slots.starts[block].is_none()
                    && !function[inst].is_phi()
                    && !function[inst].is_exception_pad()
                {
                    slots.starts[block] = Some(slots.of_inst[inst]);
                }
            }
        }
        slots
    }

    /// The instructions that have a slot, in that order.
    pub fn insts(&self) -> impl Iterator<Item = InstId> {
        self.places.values().map(|&(_, inst)| inst)
    }

    /// For an instruction in a block that can be reached.
    pub fn of(&self, inst: InstId) -> Slot {
        self.of_inst[inst]
    }

    pub fn block(&self, slot: Slot) -> BlockId {
        self.places[slot].0
    }

    pub fn inst(&self, slot: Slot) -> InstId {
        self.places[slot].1
    }

    pub fn end(&self, block: BlockId) -> Slot {
        self.of(self.function.terminator(block))
    }

    /// The first slot from `slot` on, in its block, where there may be an instruction.
    pub fn open_from(&self, slot: Slot) -> Option<Slot> {
        Some(self.starts[self.block(slot)]?.max(slot))
    }

    /// The last slot up to `slot`, among those that dominate it, where there may be an instruction.
    pub fn open_up_to(&self, mut slot: Slot) -> Option<Slot> {
        while self.open_from(slot) != Some(slot) {
            slot = self.end(self.flow.dominators.parent(self.block(slot))?);
        }
        Some(slot)
    }

    pub fn dominates(&self, above: Slot, below: Slot) -> bool {
        let blocks = (self.block(above), self.block(below));
        above <= below && (blocks.0 == blocks.1 || self.flow.dominators.dominates(blocks.0, blocks.1))
    }

    /// The last slot that dominates both.
    pub fn common(&self, first: Slot, second: Slot) -> Slot {
        let block = self.flow.dominators.common(self.block(first), self.block(second));
        self.end(block).min(first).min(second)
    }

    /// The last slot that dominates the innermost loop around `slot` from outside.
    pub fn before_loop(&self, slot: Slot) -> Option<Slot> {
        let header = self.flow.loops.header(self.flow.loops.innermost(self.block(slot))?);
        self.open_up_to(self.end(self.flow.dominators.parent(header)?))
    }

    /// Whether `inner` lies in every loop that `slot` does.
    pub fn is_in_loops_of(&self, inner: Slot, slot: Slot) -> bool {
        self.flow
            .loops
            .innermost(self.block(slot))
            .is_none_or(|id| self.flow.loops.contains(id, self.block(inner)))
    }
}
