//! Other versions of a function or of a cost model, for the experiments that measure many.

pub mod neutral;
pub mod weights;

use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};

/// Tells texts apart without keeping them.
pub fn fingerprint(text: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}
