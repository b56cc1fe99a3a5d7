//! What the program needs of the machine that it runs on: other programs, output files, temporary folders and a cache.

pub mod bitcode;
mod cache;
pub mod cancel;
#[cfg(feature = "cli")]
pub mod claims;
#[cfg(feature = "cli")]
pub mod output;
pub mod parallel;
pub mod process;
#[cfg(feature = "cli")]
pub mod signals;
mod tools;

pub use self::cache::{Cache, digest};
pub use self::tools::{Tool, file_identity};
