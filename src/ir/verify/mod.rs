//! Checks that a function is well formed. It serves for the input, and for what the passes make of it.

mod operations;
mod structure;
mod typing;

use super::{Function, InstId, Module, Value};

/// What is wrong with an instruction.
#[derive(Debug)]
pub struct Fault {
    pub inst: InstId,
    /// The operand that it is about.
    pub operand: Option<Value>,
    pub cause: String,
}

impl Function {
    /// Checks types, the shape of blocks, PHIs against predecessors, and dominance, in linear time.
    pub fn verify(&self, module: &Module) -> Result<(), Fault> {
        let places = structure::check_blocks(self)?;
        let mut operands = Vec::new();
        for &block in &self.layout {
            for &inst in &self[block].insts {
                operands.clear();
                operands.extend(self[inst].operands.iter().map(|&value| (value, self.type_of(value))));
                typing::check(self, module, &self[inst], &operands).or_else(|cause| fault(inst, cause))?;
            }
        }
        structure::check_flow(self, &places)
    }
}

fn fault<T>(inst: InstId, cause: impl Into<String>) -> Result<T, Fault> {
    Err(Fault { inst, operand: None, cause: cause.into() })
}
