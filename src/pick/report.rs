//! What `--stats` says about a search.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::report::{Table, percent};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Record {
    attempts: usize,
    wins: usize,
    bytes: u64,
}

/// By the name of the variation.
#[derive(Default, Serialize, Deserialize)]
pub struct Records(BTreeMap<String, Record>);

impl Records {
    /// Takes one attempt, whose parts share its gain.
    pub fn note(&mut self, names: &[&str], gain: u64) {
        for (name, index) in names.iter().zip(0..) {
            // These shares are whole numbers that add up to the gain.
            let bytes = (gain + index) / names.len() as u64;
            self.add(name, Record { attempts: 1, wins: usize::from(gain > 0), bytes });
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, &record)| self.add(name, record));
    }

    fn add(&mut self, name: &str, more: Record) {
        let record = self.0.entry(name.into()).or_default();
        record.attempts += more.attempts;
        record.wins += more.wins;
        record.bytes += more.bytes;
    }
}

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
        let mut records = Vec::from_iter(&self.records.0);
        records.sort_by_key(|(_, record)| std::cmp::Reverse(record.bytes));
        for (name, record) in records {
            table.row(&[name, &record.attempts, &record.wins, &record.bytes]);
        }
        let change = percent(self.input as f64, self.output as f64);
        writeln!(f, "{table}\nbytes of the object: {} -> {} ({change})", self.input, self.output)
    }
}
