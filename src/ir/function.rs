//! Function definitions.

use std::ops::{Index, IndexMut};

use cranelift_entity::{SecondaryMap, entity_impl};

use super::{Attributes, Inst, InstId, Journaled, Symbol, Type, Value, count_steps, filled_map};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// A function with its body. An instruction or block that no list names is deleted.
#[derive(Clone, Debug)]
pub struct Function {
    /// Spelled as after its `@`.
    pub name: Symbol,
    /// What stands between `define` and the result type: linkage, calling convention and the like.
    pub prefix: String,
    pub convention: Option<Symbol>,
    pub result: Type,
    pub result_attributes: Attributes,
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    /// What stands between the parameters and the body.
    pub suffix: String,
    /// The function attributes of `suffix`, with those of its groups.
    pub attributes: Attributes,
    /// The number of its `!DISubprogram`.
    pub subprogram: Option<u32>,
    pub insts: Journaled<InstId, Inst>,
    pub blocks: Journaled<BlockId, Block>,
    /// The blocks in the order in which they are printed, the entry first.
    pub layout: Vec<BlockId>,
    /// `uselistorder` directives, which hold only as long as the body is unchanged.
    pub use_list_orders: Vec<Inst>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub attributes: Attributes,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub name: Option<Symbol>,
    /// The PHIs first, the terminator last.
    pub insts: Vec<InstId>,
    /// How a `blockaddress` spells this block after its `%`, if any names it. It is then never removed or cloned.
    pub address: Option<Symbol>,
}

impl Function {
    /// Whether its floats round to nearest, raise nothing and keep subnormal numbers.
    pub fn has_default_floats(&self) -> bool {
        !self.attributes.iter().any(|attribute| match attribute.name {
            "strictfp" => true,
            "\"denormal-fp-math\"" | "\"denormal-fp-math-f32\"" | "denormal_fpenv" => {
                !matches!(attribute.argument.trim_matches('"'), "ieee" | "ieee,ieee")
            }
            _ => false,
        })
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    pub fn type_of(&self, value: Value) -> Type {
        match value {
            Value::Argument(index) => self.parameters[index as usize].ty,
            Value::Inst(inst) => self[inst].ty,
            Value::Constant(constant) => constant.ty(),
        }
    }

    /// The instruction that computes `value`.
    pub fn definition(&self, value: Value) -> Option<&Inst> {
        value.as_inst().map(|inst| &self[inst])
    }

    pub fn terminator(&self, block: BlockId) -> InstId {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// One successor for each edge.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self[self.terminator(block)].blocks
    }

    /// Whether it was compiled with `-Os` or `-Oz`.
    pub fn asks_for_size(&self) -> bool {
        self.attributes.has("optsize") || self.attributes.has("minsize")
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self[block].insts.iter().copied().take_while(|&inst| self[inst].is_phi())
    }

    /// Every instruction and debug record with its block, in the order in which they are printed.
    pub fn body(&self) -> impl Iterator<Item = (BlockId, InstId)> {
        count_steps(self.insts.len());
        self.layout.iter().flat_map(|&block| self[block].insts.iter().map(move |&inst| (block, inst)))
    }

    /// Like [`Self::body`], without debug records.
    pub fn code(&self) -> impl Iterator<Item = (BlockId, InstId)> {
        self.body().filter(|&(_, inst)| !self[inst].is_debug())
    }

    /// The block of each instruction that has one.
    pub fn inst_blocks(&self) -> SecondaryMap<InstId, Option<BlockId>> {
        let mut blocks = filled_map(self.insts.len(), None);
        self.body().for_each(|(block, inst)| blocks[inst] = Some(block));
        blocks
    }

    /// The same with its position in [`Self::code`].
    pub fn positions(&self) -> SecondaryMap<InstId, Option<(BlockId, u32)>> {
        let mut positions = filled_map(self.insts.len(), None);
        self.code().zip(0..).for_each(|((block, inst), position)| positions[inst] = Some((block, position)));
        positions
    }

    /// How many operands name each instruction, without those of debug records.
    pub fn use_counts(&self) -> SecondaryMap<InstId, u32> {
        let mut counts = filled_map(self.insts.len(), 0);
        let operands = self.code().flat_map(|(_, inst)| &self[inst].operands);
        operands.filter_map(|operand| operand.as_inst()).for_each(|operand| counts[operand] += 1);
        counts
    }

    /// Rewrites the operands of every instruction and debug record.
    pub fn map_operands(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for &block in &self.layout {
            for &inst in &self.blocks[block].insts {
                for index in 0..self.insts[inst].operands.len() {
                    let old = self.insts[inst].operands[index];
                    let new = replace(old);
                    // An instruction that is written to is logged.
                    if new != old {
                        self.insts[inst].operands[index] = new;
                    }
                }
            }
        }
    }
}

macro_rules! index_by {
    ($id:ty, $item:ty, $table:ident) => {
        impl Index<$id> for Function {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }

        impl IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id]
            }
        }
    };
}

index_by!(InstId, Inst, insts);
index_by!(BlockId, Block, blocks);
