//! Cost models: what each instruction costs on a target, and what else the passes know of the target.

mod address_spaces;
mod custom;
mod description;
mod environment;
mod function;
mod model;
mod price;

pub use address_spaces::AddressSpaces;
pub use custom::Instruction;
pub use description::{ContextCosts, Cost, Description, OperationCost, OperationName, Shape, Sharing};
pub use environment::Environment;
pub use function::{extension_of, item_of};
pub use model::CostModel;
pub use price::{Charge, Extended, Item, Operand};
