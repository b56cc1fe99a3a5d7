//! What the driver knows while it works on a function.

use super::{Observer, Options};
use crate::cost::{CostModel, Environment, Platform, Usage};
use crate::ir::{Function, Module};
use crate::rewrite::Registry;
use crate::text::Printer;

/// The options of a run, with their defaults settled for one module.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    /// The model that prices instructions.
    pub cost: &'a CostModel,
    /// False if `cost` is the triple's default, which gives way to what a function asks for.
    pub is_cost_given: bool,
    /// The model that describes the address spaces: `cost` if it has those of the target, else that of the triple.
    pub target: &'a CostModel,
    /// The rules of `options`, arranged for matching.
    pub registry: &'a Registry<'a>,
    pub llvm_version: u32,
    /// See [`Environment::usage`].
    pub usage: Option<&'a Usage>,
    pub observer: Option<&'a dyn Observer>,
}

impl<'a> Context<'a> {
    pub fn printer(self) -> Printer<'a> {
        Printer { module: self.module, llvm_version: self.llvm_version }
    }

    /// With `cost` for every function.
    pub fn with_cost(self, cost: &'a CostModel) -> Self {
        Self { cost, is_cost_given: true, ..self }
    }

    /// With the model for the processor of `function`. That is the one for size if it asks to be small and no model
    /// was given.
    pub fn for_function(self, function: &Function) -> Self {
        let asks = || function.asks_for_size() || function.attributes.has("cold");
        let for_size = (!self.is_cost_given && asks()).then(|| self.cost.for_size()).flatten();
        self.with_cost(for_size.unwrap_or(self.cost).on(&self.platform_of(function)))
    }

    pub fn platform_of(self, function: &Function) -> Platform<'a> {
        Platform::of(function, self.module, &self.options.processor)
    }

    /// The part that the stages get.
    pub fn env(self) -> Environment<'a> {
        let Self { module, cost, target, llvm_version, usage, .. } = self;
        Environment { module, cost, target, llvm_version, usage }
    }
}
