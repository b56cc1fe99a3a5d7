//! Applying the rules that were read from files.

mod apply;
mod bindings;
mod index;
mod program;
mod search;

pub(super) use apply::{PatternRewrite, Scratch};
pub use bindings::Match;
pub(super) use index::PatternIndex;
