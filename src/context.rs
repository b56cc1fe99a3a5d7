//! What every stage knows while it works on a function.

use crate::cost::CostModel;
use crate::egraph::RuleIndex;
use crate::ir::Module;
use crate::observer::Observer;
use crate::options::Options;

/// The options of a run, with their defaults settled for one module.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    /// The model that prices instructions.
    pub cost: &'a CostModel,
    /// The model that describes the address spaces: `cost` if it has those of the target, else that of the triple.
    pub target: &'a CostModel,
    /// The rules of `options`, arranged for matching.
    pub index: &'a RuleIndex,
    pub llvm_version: u32,
    pub observer: Option<&'a dyn Observer>,
}
