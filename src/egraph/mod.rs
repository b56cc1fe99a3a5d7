//! The e-graph of one function: nodes, classes, and the unions and refinement edges between them.

mod accesses;
mod addresses;
mod alternatives;
mod class;
mod graph;
mod lanes;
mod links;
mod node;
mod orders;
mod phis;
mod pointers;
mod rebuild;
mod table;
mod verify;

pub use accesses::Access;
pub use addresses::Pointer;
pub use alternatives::View;
pub use class::{Class, Traits};
pub use graph::{Graph, Phi, has_undef};
pub use lanes::{LaneFacts, MAX_LANES, lane_count};
pub use links::{Link, Relation};
pub use node::{Head, Node, PhiId};
pub use orders::{Formula, Orders, Part};
pub use pointers::{Address, resized};
pub use rebuild::CONGRUENCE;
pub use table::Table;
