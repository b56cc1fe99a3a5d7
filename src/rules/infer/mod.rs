//! Infers the type and the shape of each term of a rule, and what determines each of them.
//!
//! Every term starts with unknowns of its own. Operations and annotations join them into classes, and a class
//! collects what is said about its members. In the end each class must be fixed, found by the pattern, or
//! derived from one that is.

mod shapes;
mod types;

use cranelift_entity::{EntityRef, PrimaryMap};

pub use self::shapes::{ShapeFacts, Shapes};
pub use self::types::{Derivation, Sort, TypeFacts, Types};
use super::syntax::Span;

/// A union-find forest. The facts of a class are at its root, which is its oldest member.
struct Classes<K: EntityRef, F>(PrimaryMap<K, Member<K, F>>);

struct Member<K, F> {
    parent: K,
    facts: F,
    /// Where a mistake about it is reported.
    at: Span,
}

impl<K: EntityRef, F> Default for Classes<K, F> {
    fn default() -> Self {
        Self(PrimaryMap::with_capacity(16))
    }
}

impl<K: EntityRef + Ord, F> Classes<K, F> {
    fn add(&mut self, facts: F, at: Span) -> K {
        self.0.push(Member { parent: self.0.next_key(), facts, at })
    }

    fn root(&self, mut id: K) -> K {
        while self.0[id].parent != id {
            id = self.0[id].parent;
        }
        id
    }

    fn get(&self, id: K) -> &Member<K, F> {
        &self.0[self.root(id)]
    }

    fn facts(&mut self, id: K) -> &mut F {
        let root = self.root(id);
        &mut self.0[root].facts
    }

    fn join(&mut self, a: K, b: K, facts: F) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)].parent = a.min(b);
        self.0[a.min(b)].facts = facts;
    }
}

/// The two values, if both are known and they differ.
fn clash<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<(T, T)> {
    a.zip(b).filter(|(a, b)| a != b)
}
