//! The options of a run, the order of the passes, and the way from text to text.

pub mod apply;
mod context;
mod gain;
mod observer;
mod options;
mod order;
pub mod pipeline;
pub mod prover;
pub mod queries;
mod round;
pub mod tiling;
pub mod trip;

pub use context::Context;
pub use observer::{Observer, Round, Stop};
pub use options::Options;
pub use order::Pass;
