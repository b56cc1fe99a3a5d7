//! What the program needs of the machine that it runs on: other programs, temporary folders and a cache.

pub mod bitcode;
mod cache;
pub mod process;
mod tools;

pub use self::cache::Cache;
pub use self::tools::Tool;
