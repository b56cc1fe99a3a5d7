//! Tables with an entry for each instruction, block or the like.

use std::marker::PhantomData;

use cranelift_entity::{EntityRef, SecondaryMap};

/// A map that has `count` entries from the start. One that only has room for them grows at each new key.
pub fn filled_map<K: EntityRef, V: Clone>(count: usize, default: V) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::with_default(default);
    map.resize(count);
    map
}

/// A list of values for each key, all in one allocation.
pub struct Groups<K, V> {
    /// Where the list of each key starts in `values`, and where the last one ends.
    starts: Vec<u32>,
    values: Vec<V>,
    keys: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// The values of one key keep their order. All keys are below `count`.
    pub fn new(count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = if pairs.is_empty() { Vec::new() } else { vec![0; count + 1] };
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each entry is now the end of its list, and moves to the start as the list is filled from behind.
        let mut values = pairs.first().map_or(Vec::new(), |&(_, any)| vec![any; pairs.len()]);
        for &(key, value) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            values[starts[key.index()] as usize] = value;
        }
        Self { starts, values, keys: PhantomData }
    }

    /// A key beyond the count has none.
    pub fn of(&self, key: K) -> &[V] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.values[start as usize..end as usize],
            _ => &[],
        }
    }
}
