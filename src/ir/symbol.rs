//! Interned text.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::hash_map::Entry;
use std::fmt;
use std::hash::BuildHasher as _;
use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The text of each symbol. Reading it takes no lock.
static TEXTS: boxcar::Vec<Box<str>> = boxcar::Vec::new();

/// All symbols by a hash of their text, so that a table grows without reading any. If two texts have one hash, the
/// later takes the next free number. There are several tables, so that threads seldom wait for each other.
static SYMBOLS: [Mutex<FxHashMap<u32, Symbol>>; 16] =
    [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; 16];

/// Interned text. It orders by content, so that no result depends on which thread interned first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub fn new(text: &str) -> Self {
        let mut hash = FxBuildHasher.hash_one(text) as u32;
        let mut symbols =
            SYMBOLS[hash as usize % SYMBOLS.len()].lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            match symbols.entry(hash) {
                Entry::Occupied(taken) if taken.get().as_str() == text => return *taken.get(),
                Entry::Occupied(_) => hash = hash.wrapping_add(1),
                Entry::Vacant(free) => {
                    let number = u32::try_from(TEXTS.push(text.into()) + 1).ok().and_then(NonZeroU32::new);
                    return *free.insert(Self(number.expect("memory ends before the numbers do")));
                }
            }
        }
    }

    #[inline]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_with_one_hash_stay_apart() {
        let mut seen = FxHashMap::default();
        let collides = |text: String| {
            let earlier = seen.insert(FxBuildHasher.hash_one(text.as_str()) as u32, text.clone())?;
            Some([earlier, text])
        };
        let mut random = fastrand::Rng::with_seed(0);
        let texts = std::iter::repeat_with(|| random.u64(..).to_string()).find_map(collides).unwrap();
        let symbols = || texts.each_ref().map(|text| Symbol::new(text));
        assert_eq!(symbols().map(Symbol::as_str), texts);
        assert!(symbols() == symbols() && symbols()[0] != symbols()[1]);
    }
}
