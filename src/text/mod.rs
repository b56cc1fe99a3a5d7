//! LLVM's textual IR, read and printed.

mod names;
mod print;
mod program;
mod read;
mod tokens;

pub use names::{is_number, unquote};
pub use print::{FunctionPrinter, PrintedFunction, Printer};
pub use program::Program;
pub use tokens::{offset_in, tokens};
