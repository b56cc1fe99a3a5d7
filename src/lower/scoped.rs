//! A map whose entries last as long as the walk stays below the block that made them.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::ir::count_steps;

pub struct ScopedMap<K, V> {
    entries: FxHashMap<K, V>,
    /// Each insertion, with the depth of its block in the dominator tree and the entry that it hid.
    undo: Vec<(usize, K, Option<V>)>,
    depth: usize,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), undo: Vec::new(), depth: 0 }
    }
}

impl<K: Clone + Eq + Hash, V> ScopedMap<K, V> {
    pub fn with_capacity(capacity: usize) -> Self {
        let entries = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        Self { entries, undo: Vec::with_capacity(capacity), depth: 0 }
    }

    /// Moves on to a block at `depth` in the dominator tree.
    pub fn enter(&mut self, depth: usize) {
        self.depth = depth;
        while let Some((_, key, hidden)) = self.undo.pop_if(|(made_at, ..)| *made_at >= depth) {
            match hidden {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        count_steps(1);
        self.entries.get(key)
    }

    /// A change through this outlasts the current block, as the entry does.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.get_mut(key)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let hidden = self.entries.insert(key.clone(), value);
        self.undo.push((self.depth, key, hidden));
    }
}
