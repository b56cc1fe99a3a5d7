//! Tables with an entry for each instruction, block or the like.

use cranelift_entity::{EntityRef, SecondaryMap};

/// A map that has `count` entries from the start. One that only has room for them grows at each new key.
pub fn filled_map<K: EntityRef, V: Clone>(count: usize, default: V) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::with_default(default);
    map.resize(count);
    map
}
