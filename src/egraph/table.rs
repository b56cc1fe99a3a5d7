//! A value for each node or class of a graph.

use std::ops::{Index, IndexMut};

use egg::Id;

#[derive(Clone)]
pub struct Table<T>(Vec<T>);

impl<T: Clone + Default> Table<T> {
    pub fn new(size: usize) -> Self {
        Self(vec![T::default(); size])
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }
}

impl<T> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.0[usize::from(id)]
    }
}

impl<T> IndexMut<Id> for Table<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.0[usize::from(id)]
    }
}
