//! Cost models: what each instruction costs on a target, and what else the passes know of the target.

mod address_spaces;
mod custom;
mod description;
mod environment;
mod flow;
mod folding;
mod frequency;
mod function;
mod immediates;
mod layers;
mod liveness;
mod model;
mod patterns;
mod price;
mod processor;
mod usage;

pub use address_spaces::AddressSpaces;
pub use custom::Instruction;
pub use description::{
    ContextCosts, Cost, Description, Margin, OperationCost, OperationName, Shape, Sharing, Shrinking,
};
pub use environment::Environment;
pub use flow::FlowAnalysis;
pub use frequency::Frequencies;
pub use function::{Estimate, extension_of, item_of};
pub use model::CostModel;
pub use patterns::Pattern;
pub use price::{Charge, Extended, Item, Operand};
pub use processor::{Platform, Processor};
pub use usage::Usage;
