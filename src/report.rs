//! What a run found out and asks for, besides the optimized code.

use crate::egraph::Failures;
use crate::ir::Symbol;

/// What the passes leave behind for one function.
#[derive(Debug, Default)]
pub struct FunctionReport {
    /// Globals whose alignment has to be raised to at least so many bytes.
    pub(crate) raised_alignments: Vec<(Symbol, u64)>,
    pub(crate) failures: Failures,
}
