//! Checks the order of instructions, PHIs against their predecessors, and that definitions dominate uses.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use super::{Fault, fault};
use crate::ir::{BlockId, Cfg, Dominators, Function, InstId, Kind, Value, filled_map};

/// The block of each instruction, and its position there.
type Places = SecondaryMap<InstId, Option<(BlockId, u32)>>;

/// Each block has PHIs, perhaps an exception pad, other instructions and a terminator, in this order.
pub fn check_blocks(function: &Function) -> Result<Places, Fault> {
    let mut places = filled_map(function.insts.len(), None);
    let mut is_placed = filled_map(function.blocks.len(), false);
    function.layout.iter().for_each(|&block| is_placed[block] = true);
    for &block in &function.layout {
        let (insts, mut is_past_phis) = (&function[block].insts, false);
        for (index, &id) in insts.iter().enumerate() {
            let inst = &function[id];
            if places[id].replace((block, index as u32)).is_some() {
                return fault(id, "this instruction stands in two places");
            }
            if is_past_phis && (inst.is_phi() || inst.is_exception_pad()) {
                return fault(id, "nothing but PHIs may come before this instruction in its block");
            }
            is_past_phis = !inst.is_phi();
            if inst.is_terminator() != (index + 1 == insts.len()) {
                return fault(id, "a block ends with its one terminator");
            }
            if inst.blocks.iter().any(|&named| !is_placed[named]) {
                return fault(id, "this instruction names a deleted block");
            }
            if !inst.is_phi() && inst.blocks.contains(&function.entry()) {
                return fault(id, "nothing may branch to the entry block");
            }
        }
    }
    Ok(places)
}

pub fn check_flow(function: &Function, places: &Places) -> Result<(), Fault> {
    let flow = Flow { function, places, cfg: OnceCell::new(), dominators: OnceCell::new() };
    flow.check_phis()?;
    let mut entrances = SecondaryMap::new();
    for &block in &function.layout {
        for (&inst, position) in function[block].insts.iter().zip(0..) {
            flow.check_uses(inst, (block, position), &mut entrances)?;
        }
    }
    Ok(())
}

/// Many functions are so small that they need neither their edges nor their dominators.
struct Flow<'a> {
    function: &'a Function,
    places: &'a Places,
    cfg: OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
}

/// Whether all but one of the edges into a block come from blocks that it dominates.
type Entrances = SecondaryMap<BlockId, Option<bool>>;

impl Flow<'_> {
    fn cfg(&self) -> &Cfg {
        self.cfg.get_or_init(|| Cfg::new(self.function))
    }

    fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        above == self.function.entry()
            || self.dominators.get_or_init(|| Dominators::new(self.cfg())).dominates(above, below)
    }

    fn check_phis(&self) -> Result<(), Fault> {
        // For each predecessor: the edges that the PHI has yet to name, and its value on them.
        let mut edges = SecondaryMap::<BlockId, (u32, Option<Value>)>::new();
        for &block in &self.function.layout {
            for phi in self.function.phis(block) {
                let predecessors = self.cfg().predecessors(block);
                let (values, count) = (self.function[phi].blocks.len(), predecessors.len());
                if values != count {
                    return fault(
                        phi,
                        format!("a PHI needs a value for each edge into its block: {count}, not {values}"),
                    );
                }
                predecessors.iter().for_each(|&from| edges[from] = (edges[from].0 + 1, None));
                for (value, from) in self.function[phi].incoming() {
                    let (left, first) = &mut edges[from];
                    if *left == 0 {
                        return fault(phi, "the blocks of this PHI are not the predecessors of its block");
                    }
                    *left -= 1;
                    // Constants have several spellings that the IR does not tell to be equal.
                    let first = *first.get_or_insert(value);
                    let is_comparable =
                        |value: Value| value.as_constant().is_none() || value.as_int().is_some();
                    if first != value && (is_comparable(first) || is_comparable(value)) {
                        return fault(phi, "this PHI has two values for one predecessor");
                    }
                }
            }
        }
        Ok(())
    }

    fn check_uses(
        &self,
        user: InstId,
        (block, own_position): (BlockId, u32),
        entrances: &mut Entrances,
    ) -> Result<(), Fault> {
        let inst = &self.function[user];
        for (index, &operand) in inst.operands.iter().enumerate() {
            let Value::Inst(source) = operand else { continue };
            if inst.only_mentions(index) {
                continue;
            }
            let wrong = |cause: &str| Err(Fault { inst: user, operand: Some(operand), cause: cause.into() });
            let Some((home, position)) = self.places[source] else {
                return wrong("this operand was deleted");
            };
            let used_in = if inst.is_phi() { inst.blocks[index] } else { block };
            let is_available = if let Kind::Invoke(_) = self.function[source].kind {
                let normal = self.function[source].blocks[0];
                (inst.is_phi() && (used_in, block) == (home, normal))
                    || self.edge_dominates(home, normal, used_in, entrances)
            } else if home == used_in {
                inst.is_phi() || position < own_position
            } else {
                self.dominates(home, used_in)
            };
            if !is_available && self.cfg().is_reachable(used_in) {
                return wrong("the definition of this value does not dominate its use");
            }
        }
        Ok(())
    }

    /// Whether each path to `block` takes the edge between `from` and `to`.
    fn edge_dominates(&self, from: BlockId, to: BlockId, block: BlockId, entrances: &mut Entrances) -> bool {
        let is_entrance = |from: BlockId| !self.dominates(to, from);
        let has_one = *entrances[to].get_or_insert_with(|| {
            self.cfg().predecessors(to).iter().filter(|&&from| is_entrance(from)).count() == 1
        });
        has_one && is_entrance(from) && self.dominates(to, block)
    }
}
