//! A cache of statements. Most statements of a program differ from an earlier one only in their local names and in
//! the numbers of their attachments, and are copied from that one.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::instructions::{Shape, Statement};
use super::key::Key;
use crate::ir::Metadata;

/// A table starts anew when it has this many entries.
const CAPACITY: usize = 1 << 14;

/// The shapes that have been seen in one module, in a table for each thread.
pub struct Shapes(Vec<Mutex<ShapeTable>>);

impl Default for Shapes {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }
}

impl Shapes {
    pub fn of_this_thread(&self) -> MutexGuard<'_, ShapeTable> {
        let index = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        self.0[index].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub struct ShapeTable(FxHashMap<Box<[u8]>, Box<Shape>>);

impl ShapeTable {
    pub fn get(&self, key: &Key<'_>) -> Option<&Shape> {
        self.0.get(&*key.bytes).map(Box::as_ref)
    }

    /// A key stands for a shape only if the parser found holes exactly where the key has blanks.
    pub fn remember(&mut self, key: &Key<'_>, Statement { shape, names, .. }: Statement<'_>) {
        let attached = shape.inst.metadata.iter().map(|attachment| attachment.node);
        if !key.names.iter().map(|name| name.as_ptr()).eq(names.iter().map(|name| name.as_ptr()))
            || !attached.eq(key.numbers.iter().copied().map(Metadata::Numbered))
        {
            return;
        }
        if self.0.len() == CAPACITY {
            self.0.clear();
        }
        self.0.insert(key.bytes.as_slice().into(), Box::new(shape));
    }
}
