//! The surroundings in which a function is optimized.

use super::{CostModel, Usage};
use crate::ir::Module;

/// The module around a function, and the target that it is compiled for. Every stage takes this.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub module: &'a Module,
    /// The model that prices instructions.
    pub cost: &'a CostModel,
    /// The model that describes the address spaces: `cost` if it has those of the target, else that of the triple.
    pub target: &'a CostModel,
    /// The release of LLVM that has to read the output.
    pub llvm_version: u32,
    /// How the function used the registers before the passes, if the model has any.
    pub usage: Option<&'a Usage>,
}
