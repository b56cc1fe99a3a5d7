//! Other versions of a function or of a cost model, for the experiments that measure many.

pub mod neutral;
pub mod noise;
pub mod weights;
