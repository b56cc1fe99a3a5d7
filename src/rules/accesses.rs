//! Which rules about loads and stores can be applied, and by whom.
//!
//! A rule may be true and still say something that cannot be done in place. Stores do not move, so the only memory that a
//! new load can read is that of an access which the pattern has matched.

use super::{Operator, Rule, TermId, TermKind, reachable};
use crate::ir::IntOp;

impl Rule {
    /// Why the rule can never fire, if that is so.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.terms.keys().find(|&id| self.access(id).is_some())?;
        let (pattern, base) = (self.parts(self.pattern), self.memory_below_stores());
        if self.new_accesses(Operator::Store).any(|id| id != self.replacement) {
            return Some("a new store has to be the whole replacement");
        }
        let mut earlier =
            std::iter::successors(self.access(self.pattern), |access| self.access(access.memory));
        if base.is_some_and(|base| !earlier.any(|access| access.memory == base)) {
            return Some(
                "stores can only give way to the memory before them, or to one store in that memory",
            );
        }
        let is_read = |memory| {
            let reads = |&id: &TermId| self.is(id, Operator::Load) && self.terms[id].operands()[1] == memory;
            base == Some(memory) || pattern.iter().any(reads)
        };
        if !self.new_accesses(Operator::Load).all(|id| is_read(self.terms[id].operands()[1])) {
            return Some("a new load has to read the memory that a load of the pattern reads");
        }
        None
    }

    /// Whether the replacement has a place among the nodes of an e-graph. There a store keeps its address and its memory,
    /// and a new load stands at an old access.
    pub fn fits_egraph(&self) -> bool {
        if self.terms.keys().all(|id| self.access(id).is_none()) {
            return true;
        }
        let keeps_store = match (self.memory_below_stores(), self.access(self.pattern)) {
            (Some(base), Some(root)) => {
                base == root.memory
                    && (self.replacement == base || self.access(self.replacement) == Some(root))
            }
            _ => true,
        };
        self.obstacle().is_none()
            && keeps_store
            && self.new_accesses(Operator::Load).all(|id| self.loads_at_last_access(id))
    }

    /// Whether it is applied to the function itself, since an e-graph cannot take all of its matches. That is also so of a
    /// store that may change its size.
    pub fn is_direct(&self) -> bool {
        let stored = |id| self.is(id, Operator::Store).then(|| &self.terms[self.terms[id].operands()[0]]);
        let may_resize = stored(self.pattern).zip(stored(self.replacement)).is_some_and(|(old, new)| {
            (old.ty, old.shape) != (new.ty, new.shape) && old.operator() != Some(Operator::BITCAST)
        });
        self.obstacle().is_none() && (may_resize || !self.fits_egraph())
    }

    /// For a rule whose pattern is a store: the memory of the pattern that the replacement is, or that it stores into.
    pub fn memory_below_stores(&self) -> Option<TermId> {
        if !self.is(self.pattern, Operator::Store) {
            return None;
        }
        let new_store = self.new_accesses(Operator::Store).last().and_then(|id| self.access(id));
        Some(new_store.map_or(self.replacement, |store| store.memory))
    }

    /// Whether the new `load` can stand just before the last access of the pattern. Its address has to follow from those
    /// of the pattern then, and no division of the pattern may be yet to trap.
    pub fn loads_at_last_access(&self, load: TermId) -> bool {
        let pattern = self.parts(self.pattern);
        let addresses = pattern.iter().filter_map(|&id| Some(self.access(id)?.address));
        let known = reachable(&self.terms, addresses, |term| !term.is_constant);
        let is_late = |id: &TermId| {
            let term = &self.terms[*id];
            let is_computed = !term.is_constant && !matches!(term.kind, TermKind::Null | TermKind::Poison);
            is_computed && pattern.contains(id) && !known.contains(id)
        };
        let divides = |&id: &TermId| {
            self.terms[id].int_op().is_some_and(IntOp::is_division) && !self.terms[id].is_constant
        };
        !self.parts(self.terms[load].operands()[0]).iter().any(is_late) && !pattern.iter().any(divides)
    }

    fn is(&self, term: TermId, operator: Operator) -> bool {
        self.terms[term].operator() == Some(operator)
    }

    /// The loads, or the stores, that the pattern does not have.
    fn new_accesses(&self, operator: Operator) -> impl Iterator<Item = TermId> {
        let pattern = self.parts(self.pattern);
        self.terms.keys().filter(move |&id| self.is(id, operator) && !pattern.contains(&id))
    }

    /// The operands that a load and a store have in common, if `term` is one of those.
    pub fn access(&self, term: TermId) -> Option<Access> {
        match (self.terms[term].operator()?, self.terms[term].operands()) {
            (Operator::Load | Operator::Store, &[.., address, memory]) => Some(Access { address, memory }),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub address: TermId,
    pub memory: TermId,
}
