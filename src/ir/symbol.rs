//! Interned text.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The text of each symbol. Reading it takes no lock.
static TEXTS: boxcar::Vec<Box<str>> = boxcar::Vec::new();

/// The symbol of each text, split by length so that threads seldom wait for each other.
static SYMBOLS: [Mutex<FxHashMap<&str, Symbol>>; 16] =
    [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; 16];

/// Interned text. It orders by content, so that no result depends on which thread interned first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn new(text: &str) -> Self {
        let mut symbols = SYMBOLS[text.len() % SYMBOLS.len()].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&symbol) = symbols.get(text) {
            return symbol;
        }
        let number = u32::try_from(TEXTS.push(text.into()) + 1).ok().and_then(NonZeroU32::new);
        let symbol = Self(number.expect("memory ends before the numbers do"));
        symbols.insert(symbol.as_str(), symbol);
        symbol
    }

    pub fn as_str(self) -> &'static str {
        &TEXTS[self.0.get() as usize - 1]
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::new(&text))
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
