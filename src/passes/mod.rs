//! Transformations of a function that run around the e-graph.

mod address_spaces;
mod components;
mod dead_code;
mod direct_calls;
mod replacements;
mod simplify_cfg;
mod simplify_phis;
mod threading;

pub use address_spaces::infer_address_spaces;
pub use direct_calls::repair_direct_calls;
pub use simplify_cfg::simplify_cfg;
pub use simplify_phis::simplify_phis;
pub use threading::{thread_state_machines, thread_switches, unfold_selects};
