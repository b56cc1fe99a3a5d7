//! What the driver knows while it works on a function.

use super::{Observer, Options};
use crate::cost::{CostModel, Environment};
use crate::ir::Module;
use crate::rewrite::Registry;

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
    pub registry: &'a Registry<'a>,
    pub llvm_version: u32,
    pub observer: Option<&'a dyn Observer>,
}

impl<'a> Context<'a> {
    /// The part that the stages get.
    pub fn env(self) -> Environment<'a> {
        let Self { module, cost, target, llvm_version, .. } = self;
        Environment { module, cost, target, llvm_version }
    }
}
