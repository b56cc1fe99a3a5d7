//! Restoring SSA form once blocks have been copied.
//!
//! The values of one block share their PHI placement, and the work for it stays within their live range.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{
    BlockId, Cfg, Constant, Dominators, Function, Inst, InstId, Reaching, ReachingDefinitions, Value,
};

/// Which blocks and instructions are copies of which.
pub struct Copies {
    homes: SecondaryMap<InstId, Option<BlockId>>,
    originals: SecondaryMap<BlockId, Option<BlockId>>,
    blocks: SecondaryMap<BlockId, SmallVec<[BlockId; 4]>>,
    insts: FxHashMap<(BlockId, InstId), InstId>,
}

impl Copies {
    pub fn new(function: &Function) -> Self {
        Self {
            homes: function.inst_blocks(),
            originals: SecondaryMap::new(),
            blocks: SecondaryMap::new(),
            insts: FxHashMap::default(),
        }
    }

    pub fn add_block(&mut self, original: BlockId, copy: BlockId) {
        self.originals[copy] = Some(original);
        self.blocks[original].push(copy);
    }

    pub fn add_inst(&mut self, block: BlockId, original: InstId, copy: InstId) {
        self.insts.insert((block, original), copy);
    }

    /// The block of an original instruction.
    pub fn home(&self, inst: InstId) -> Option<BlockId> {
        self.homes[inst]
    }

    pub fn original(&self, block: BlockId) -> BlockId {
        self.originals[block].unwrap_or(block)
    }

    /// A block and its copies.
    pub fn versions(&self, original: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::once(original).chain(self.blocks[original].iter().copied())
    }

    /// What stands for `inst` in a version of its block.
    pub fn copy_in(&self, block: BlockId, inst: InstId) -> InstId {
        self.insts.get(&(block, inst)).copied().unwrap_or(inst)
    }
}

/// An operand that names a copied instruction from outside that instruction's block.
struct Use {
    user: InstId,
    position: usize,
    value: InstId,
    /// For a PHI, the block that the edge comes from.
    block: BlockId,
}

/// Makes each use of a copied instruction name the copy that ran last. Every block has to be reachable or empty.
pub fn repair_uses(function: &mut Function, cfg: &Cfg, copies: &Copies) {
    let distant_uses = repair_local_uses(function, copies);
    if distant_uses.is_empty() {
        return;
    }
    let dominators = Dominators::new(cfg);
    let mut definitions = ReachingDefinitions::new(cfg, &dominators);
    let mut new_phis = SecondaryMap::<_, Vec<InstId>>::new();
    for (home, uses) in distant_uses {
        let (notes, uses): (Vec<_>, Vec<_>) =
            uses.into_iter().partition(|used| function[used.user].is_debug());
        let is_version = |block| copies.original(block) == home;
        definitions.trace(is_version, uses.iter().map(|used| used.block), &mut { usize::MAX });
        let mut values = Values {
            copies,
            home,
            definitions: &definitions,
            phis: FxHashMap::default(),
            unfilled: Vec::new(),
        };
        for used in uses {
            function[used.user].operands[used.position] = values.at_end(function, used.block, used.value);
        }
        while let Some((block, value, phi)) = values.unfilled.pop() {
            let predecessors = cfg.predecessors(block);
            function[phi].operands =
                predecessors.iter().map(|&from| values.at_end(function, from, value)).collect();
            function[phi].blocks = SmallVec::from_slice(predecessors);
            new_phis[block].push(phi);
        }
        // A debug record gets no PHI of its own.
        for note in notes {
            let lost = Constant::poison(function[note.value].ty).into();
            function[note.user].operands[note.position] =
                values.existing(note.block, note.value).map_or(lost, Value::Inst);
        }
    }
    for (block, phis) in new_phis.iter().filter(|(_, phis)| !phis.is_empty()) {
        function[block].insts.splice(0..0, phis.iter().copied());
    }
}

/// Repairs the uses within a version of the defining block, and gives the others by that block.
fn repair_local_uses(function: &mut Function, copies: &Copies) -> BTreeMap<BlockId, Vec<Use>> {
    let mut distant = BTreeMap::<_, Vec<_>>::new();
    for &place in &function.layout {
        for &user in &function.blocks[place].insts {
            let inst = &mut function.insts[user];
            for position in 0..inst.operands.len() {
                let Value::Inst(value) = inst.operands[position] else { continue };
                let Some(home) = copies.home(value).filter(|&home| !copies.blocks[home].is_empty()) else {
                    continue;
                };
                let block = if inst.is_phi() { inst.blocks[position] } else { place };
                if copies.original(block) == home {
                    inst.operands[position] = copies.copy_in(block, value).into();
                } else {
                    distant.entry(home).or_default().push(Use { user, position, value, block });
                }
            }
        }
    }
    distant
}

/// The values of the block `home`, as they are seen in other blocks.
struct Values<'a> {
    copies: &'a Copies,
    home: BlockId,
    definitions: &'a ReachingDefinitions<'a>,
    phis: FxHashMap<(BlockId, InstId), InstId>,
    /// New PHIs without operands, each after its block and the value that it merges.
    unfilled: Vec<(BlockId, InstId, InstId)>,
}

impl Values<'_> {
    /// What stands for `value` at the end of `block`, unless that is a PHI which is yet to be made.
    fn existing(&self, block: BlockId, value: InstId) -> Option<InstId> {
        if self.copies.original(block) == self.home {
            return Some(self.copies.copy_in(block, value));
        }
        match self.definitions.at_start(block)? {
            Reaching::End(version) => Some(self.copies.copy_in(version, value)),
            Reaching::Merge(source) => self.phis.get(&(source, value)).copied(),
            Reaching::Entry => None,
        }
    }

    fn at_end(&mut self, function: &mut Function, block: BlockId, value: InstId) -> Value {
        Value::Inst(self.existing(block, value).unwrap_or_else(|| {
            let Some(Reaching::Merge(source)) = self.definitions.at_start(block) else {
                unreachable!("a copy of a definition lies on each way to a use")
            };
            let phi =
                function.insts.push(Inst { name: function[value].name, ..Inst::phi(function[value].ty, []) });
            self.phis.insert((source, value), phi);
            self.unfilled.push((source, value, phi));
            phi
        }))
    }
}
