//! What the program needs of the machine that it runs on: other programs, and temporary folders.

pub mod bitcode;
pub mod process;
mod tools;

pub use self::tools::Tool;
