//! Interned text.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};
use symbol_table::GlobalSymbol;

/// Interned text. It orders by content, so that no result depends on which thread interned first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol(GlobalSymbol);

impl Symbol {
    pub fn new(text: &str) -> Self {
        Self(GlobalSymbol::new(text))
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other.as_str()) }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
