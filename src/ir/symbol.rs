//! Interned text.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The text of each symbol. Reading it takes no lock.
static TEXTS: boxcar::Vec<Box<str>> = boxcar::Vec::new();

/// All symbols, split by the length of their text so that threads seldom wait for each other.
static SYMBOLS: [Mutex<FxHashSet<ByText>>; 16] =
    [const { Mutex::new(FxHashSet::with_hasher(FxBuildHasher)) }; 16];

/// A symbol that a set finds by its text. A large function has a name for each value, so entries are kept small.
#[derive(PartialEq, Eq)]
struct ByText(Symbol);

impl Borrow<str> for ByText {
    fn borrow(&self) -> &str {
        self.0.as_str()
    }
}

impl Hash for ByText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}

/// Interned text. It orders by content, so that no result depends on which thread interned first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn new(text: &str) -> Self {
        let mut symbols = SYMBOLS[text.len() % SYMBOLS.len()].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&ByText(symbol)) = symbols.get(text) {
            return symbol;
        }
        let number = u32::try_from(TEXTS.push(text.into()) + 1).ok().and_then(NonZeroU32::new);
        let symbol = Self(number.expect("memory ends before the numbers do"));
        symbols.insert(ByText(symbol));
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
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
        Text::deserialize(deserializer).map(|Text(text)| Self::new(&text))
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
