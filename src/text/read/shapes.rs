//! A cache of statements. Most statements of a program differ from an earlier one only in their local names, their
//! callee and the numbers of their attachments, and are copied from that one.

use std::hash::BuildHasher as _;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::instructions::{Shape, Statement};
use super::key::Key;
use crate::ir::Metadata;

/// A shape that finds so many slots in a row taken is not kept.
const PROBES: usize = 8;

/// The shapes that have been seen in one module. The table never grows, so all threads share it without a lock.
pub struct Shapes(Box<[OnceLock<Box<Entry>>]>);

struct Entry {
    key: SmallVec<[u8; 64]>,
    shape: Shape,
}

impl Shapes {
    /// A large program has a new shape in about every 1,000 bytes, and a small one more often.
    pub fn for_text_of(bytes: usize) -> Self {
        Self((0..PROBES + (bytes / 64).min(4096) + bytes / 384).map(|_| OnceLock::new()).collect())
    }

    fn slots(&self, key: &Key<'_>) -> &[OnceLock<Box<Entry>>] {
        let hash = FxBuildHasher.hash_one(&key.bytes) as usize;
        &self.0[hash % (self.0.len() - PROBES + 1)..][..PROBES]
    }

    pub fn get(&self, key: &Key<'_>) -> Option<&Shape> {
        let mut entries = self.slots(key).iter().map_while(OnceLock::get);
        Some(&entries.find(|entry| *entry.key == *key.bytes)?.shape)
    }

    /// A key stands for a shape only if the parser found holes exactly where the key has blanks.
    pub fn remember(&self, key: &Key<'_>, Statement { shape, names, .. }: Statement<'_>) {
        let attached = shape.inst.metadata.iter().map(|attachment| attachment.node);
        if key.names.iter().map(|name| name.as_ptr()).eq(names.iter().map(|name| name.as_ptr()))
            && attached.eq(key.numbers.iter().copied().map(Metadata::Numbered))
            && let Some(free) = self.slots(key).iter().find(|slot| slot.get().is_none())
        {
            // If another thread takes the slot first, the next statement of this shape is parsed too.
            _ = free.set(Box::new(Entry { key: SmallVec::from_slice(&key.bytes), shape }));
        }
    }
}
