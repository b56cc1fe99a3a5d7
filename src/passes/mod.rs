//! Transformations of a function that run around the e-graph.

mod address_spaces;
mod cases;
mod checks;
mod components;
mod congruence;
mod dead_code;
mod direct_calls;
mod edge_selects;
mod hints;
mod induction;
mod memory;
mod recompute;
mod replacements;
mod simplify_cfg;
mod simplify_phis;
mod tails;
mod threading;
mod undefined;

pub use address_spaces::{Inlining, infer_address_spaces};
pub use cases::remove_cases;
pub use checks::remove_checks;
pub use dead_code::{remove_dead_code, remove_unneeded};
pub use direct_calls::repair_direct_calls;
pub use hints::lower_hints;
pub use induction::{freezable_phis, freeze_values, hide_induction_variables};
pub use memory::{promote_allocas, simplify_memory, sink_loads};
pub use recompute::{can_recompute, recompute_addresses, recompute_at_uses, recompute_cheap_values};
pub use replacements::Replacements;
pub use simplify_cfg::simplify_cfg;
pub use simplify_phis::simplify_phis;
pub use tails::merge_tails;
pub use threading::{thread_state_machines, thread_switches, unfold_selects};
