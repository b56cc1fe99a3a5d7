//! Cost models: what each instruction costs on a target, and what else the passes know of the target.

mod address_spaces;
mod description;
mod model;

pub use address_spaces::AddressSpaces;
pub use description::Sharing;
pub use model::CostModel;
