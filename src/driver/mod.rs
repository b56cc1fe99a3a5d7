//! The options of a run, the order of the passes, and the way from text to text.

mod context;
mod observer;
mod options;
mod order;
pub mod pipeline;
mod round;

pub use context::Context;
pub use observer::{Observer, Round};
pub use options::Options;
pub use order::Pass;
