//! Checks that a function is well formed. It serves for the input, and for what the passes make of it.

mod operations;
mod structure;
mod typing;

use smallvec::SmallVec;

use super::{Function, Inst, InstId, Module, Value};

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
        self.verify_with_suspects(module, self.body().map(|(_, inst)| inst))
    }

    /// The same where the types and flags of all instructions but `suspects` are known to be right.
    pub fn verify_with_suspects(
        &self,
        module: &Module,
        mut suspects: impl Iterator<Item = InstId>,
    ) -> Result<(), Fault> {
        let places = structure::check_blocks(self)?;
        suspects
            .try_for_each(|inst| self.check_types(module, &self[inst]).or_else(|cause| fault(inst, cause)))?;
        structure::check_flow(self, &places)
    }

    /// Checks the types and flags of one instruction.
    pub fn check_types(&self, module: &Module, inst: &Inst) -> Result<(), String> {
        let mut operands = SmallVec::<[_; 8]>::new();
        for &value in &inst.operands {
            operands.push((value, self.type_of(value)));
        }
        typing::check(self, module, inst, &operands)
    }
}

fn fault<T>(inst: InstId, cause: impl Into<String>) -> Result<T, Fault> {
    Err(Fault { inst, operand: None, cause: cause.into() })
}
