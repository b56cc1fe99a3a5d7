//! What a branch or an assumption says about the order of two values.

use egg::Id;

use super::Graph;
use crate::ir::{Bits, Predicate};
use crate::semantics::compare;

/// A set of the five ways in which two integers can be ordered, as signed and as unsigned numbers.
#[derive(Clone, Copy)]
pub struct Orders(u8);

impl Orders {
    pub const ANY: Self = Self(u8::MAX);

    pub fn satisfying(predicate: Predicate) -> Self {
        const EXAMPLES: [(u128, u128); 5] = [(0, 0), (0, 1), (1, 0), (0, 2), (2, 0)];
        let holds = |(a, b)| compare(predicate, Bits::new(2, a), Bits::new(2, b));
        Self(EXAMPLES.into_iter().fold(0, |set, example| set << 1 | u8::from(holds(example))))
    }

    pub fn meet(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether `predicate` holds in each of these orders.
    pub fn implies(self, predicate: Predicate) -> bool {
        self.0 & !Self::satisfying(predicate).0 == 0
    }
}

impl Graph {
    /// Whether a region says that `left` stands in `predicate` to `right`.
    ///
    /// The order is attached to the region's own leaf for one of the two. Whatever is built on that leaf is used
    /// only within the region, so a rewrite that relies on the order cannot be carried out of it.
    pub fn is_ordered(&self, predicate: Predicate, left: Id, right: Id) -> bool {
        let says = |leaf, other, predicate| {
            self.orders
                .get(&(self.find(leaf), self.plain(other)))
                .is_some_and(|orders| orders.implies(predicate))
        };
        says(left, right, predicate) || says(right, left, predicate.swapped())
    }
}
