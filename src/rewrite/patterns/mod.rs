//! Applying the rules that were read from files.

mod accesses;
mod apply;
mod bindings;
mod constants;
mod diagnosis;
mod features;
mod forwarding;
mod guards;
mod index;
mod literal;
mod phis;
mod program;
mod search;
mod symmetry;
mod tiles;
mod tree;
mod widths;

pub(super) use apply::{PatternRewrite, Scratch};
pub use bindings::Match;
pub use diagnosis::{Mismatch, Miss, diagnose};
pub(super) use index::{PatternIndex, pattern_depth};
pub use literal::LiteralMatcher;
pub(super) use phis::RecurrenceRewrite;
pub use tiles::{Tile, Tiler};
#[cfg(test)]
pub use tree::GIVES_ALL;
