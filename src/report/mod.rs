//! What all reports are made of: numbers and names as they are shown, tables, pages, and signs of progress.

#[cfg(feature = "cli")]
pub mod page;
mod progress;
#[cfg(feature = "cli")]
mod provenance;
mod table;

pub use self::progress::Progress;
#[cfg(feature = "cli")]
pub use self::provenance::{Provenance, command_line};
pub use self::table::Table;
use crate::ir::Function;

/// A price as cost-model files write it.
pub fn in_units(hundredths: f64) -> f64 {
    hundredths.round() / 100.0 + 0.0
}

/// The change from `before` to `after`, with its sign.
pub fn percent(before: f64, after: f64) -> String {
    format!("{:+.2}%", if before == 0.0 { 0.0 } else { (after / before - 1.0) * 100.0 })
}

/// A number with its noun, as in `1 site` and `2 sites`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A function's name without the quotes that LLVM puts around an unusual one.
pub fn bare_name(function: &Function) -> &'static str {
    function.name.as_str().trim_matches('"')
}
