//! Tables that can take their changes back.

use std::ops::{Deref, Index, IndexMut};

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};

use super::{BlockId, Function};

/// A table that, while a [`Checkpoint`] is open, keeps each entry as it was before its first change.
///
/// It can be read as a [`PrimaryMap`], but changed only in the ways that it sees.
#[derive(Clone, Debug)]
pub struct Journaled<K: EntityRef, V> {
    entries: PrimaryMap<K, V>,
    /// How many entries there were at the checkpoint. It is zero if none is open.
    watched: usize,
    is_logged: EntitySet<K>,
    log: Vec<(K, V)>,
}

impl<K: EntityRef, V> Default for Journaled<K, V> {
    fn default() -> Self {
        Self { entries: PrimaryMap::new(), watched: 0, is_logged: EntitySet::new(), log: Vec::new() }
    }
}

impl<K: EntityRef, V> Journaled<K, V> {
    pub fn push(&mut self, value: V) -> K {
        self.entries.push(value)
    }

    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional);
    }

    /// The entries that have changed since the checkpoint, as they were then.
    pub fn originals(&self) -> &[(K, V)] {
        &self.log
    }

    /// Whether the entry was added since the checkpoint.
    pub fn is_new(&self, key: K) -> bool {
        key.index() >= self.watched
    }

    fn watch(&mut self, count: usize) {
        self.watched = count;
        self.is_logged.clear();
        self.log.clear();
    }

    /// The entries that were added stay, since nothing names them any more.
    fn restore(&mut self) {
        for (key, value) in self.log.drain(..) {
            self.entries[key] = value;
        }
    }
}

impl<K: EntityRef, V> Deref for Journaled<K, V> {
    type Target = PrimaryMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<K: EntityRef, V> Index<K> for Journaled<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        &self.entries[key]
    }
}

impl<K: EntityRef, V: Clone> IndexMut<K> for Journaled<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() < self.watched && self.is_logged.insert(key) {
            self.log.push((key, self.entries[key].clone()));
        }
        &mut self.entries[key]
    }
}

/// A state of a function's body to which it can return. A function has one at a time.
#[must_use]
pub struct Checkpoint {
    layout: Vec<BlockId>,
}

impl Function {
    pub fn checkpoint(&mut self) -> Checkpoint {
        assert_eq!(self.blocks.watched, 0, "a checkpoint is open already");
        self.insts.watch(self.insts.len());
        self.blocks.watch(self.blocks.len());
        Checkpoint { layout: self.layout.clone() }
    }

    /// Keeps what has changed since the checkpoint.
    pub fn commit(&mut self, _: Checkpoint) {
        self.insts.watch(0);
        self.blocks.watch(0);
    }

    /// Takes back what has changed since the checkpoint.
    pub fn roll_back(&mut self, mut checkpoint: Checkpoint) {
        self.insts.restore();
        self.blocks.restore();
        std::mem::swap(&mut self.layout, &mut checkpoint.layout);
        self.commit(checkpoint);
    }
}
