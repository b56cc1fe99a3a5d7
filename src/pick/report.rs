//! What `--stats` says about a search.

use std::fmt;

use super::record::Records;
use crate::report::{Table, percent};

/// What each kind of candidate gained. It prints as a table.
pub struct Picks {
    pub(super) records: Records,
    /// The bytes of the whole objects.
    pub(super) input: u64,
    pub(super) output: u64,
}

impl fmt::Display for Picks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(&["candidate", "compiled", "won", "bytes gained"], 1..4);
        let mut records = self.records.0.clone();
        records.sort_by_key(|(_, record)| std::cmp::Reverse(record.bytes));
        for (variation, record) in records {
            table.row(&[&variation.name(), &record.attempts, &record.wins, &record.bytes]);
        }
        let change = percent(self.input as f64, self.output as f64);
        writeln!(f, "{table}\nbytes of the object: {} -> {} ({change})", self.input, self.output)
    }
}
