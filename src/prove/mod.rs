//! Proving rules.

mod load;

pub use load::Loader;
