//! Cost functions that are written in Rust.

use std::fmt;
use std::sync::Arc;

use super::description::Cost;
use super::{CostModel, Item};
use crate::ir::Bits;

/// An instruction that a cost function is asked about.
pub struct Instruction<'a>(&'a Item);

impl Instruction<'_> {
    /// As in the `[operations]` table of a cost-model file: `add`, `icmp`, `umin`, `load`, `phi`.
    pub fn name(&self) -> &str {
        self.0.name
    }

    /// The bits of an integer result, or of each of its lanes.
    pub fn width(&self) -> Option<u32> {
        self.0.ty.int_width()
    }

    /// Whether the result is a vector.
    pub fn is_vector(&self) -> bool {
        self.0.ty.lanes().is_some()
    }

    /// For each operand of an operation, its value if it is an integer constant.
    pub fn constants(&self) -> impl Iterator<Item = Option<u128>> {
        self.0.operands.iter().map(|operand| operand.value().map(Bits::unsigned))
    }
}

type Function = dyn Fn(&Instruction<'_>) -> Option<f64> + Send + Sync;

#[derive(Clone)]
pub(super) struct CustomCost(Arc<Function>);

impl CustomCost {
    /// Far above any real cost, and low enough that a function's sum cannot overflow.
    const MOST: f64 = 1e6;

    pub fn of(&self, item: &Item) -> Option<Cost> {
        Some(Cost((self.0(&Instruction(item))?.clamp(0.0, Self::MOST) * 100.0).round() as u32))
    }
}

impl fmt::Debug for CustomCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CustomCost")
    }
}

impl CostModel {
    /// This model, but with the costs that `function` gives. Where that gives none, the model's own holds.
    ///
    /// A cost is for running the instruction once, from 0 to a million in steps of 0.01. `examples/cost_function.rs` has one.
    #[must_use]
    pub fn with_function(
        mut self,
        function: impl Fn(&Instruction<'_>) -> Option<f64> + Send + Sync + 'static,
    ) -> Self {
        self.custom = Some(CustomCost(Arc::new(function)));
        self.variants = Arc::default();
        self
    }
}
