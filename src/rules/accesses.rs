//! Which rules about loads and stores can be applied.
//!
//! A rule may be true and still say something that cannot be done in place. The stores of a function stay where
//! they are, so the only memory that a new load can read is that of an access which the pattern has matched.

use super::{Operator, Rule, TermId, TermKind, reachable};
use crate::ir::IntOp;

impl Rule {
    /// Why the rule can never fire, if that is so.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.terms.keys().find(|&id| self.access(id).is_some())?;
        let pattern = self.parts(self.pattern);
        let (old, new): (Vec<_>, Vec<_>) = self.terms.keys().partition(|id| pattern.contains(id));
        let is = |id: TermId, op| self.terms[id].operator() == Some(op);
        if new.iter().any(|&id| is(id, Operator::Store) && id != self.replacement) {
            return Some("a new store has to be the whole replacement");
        } else if is(self.pattern, Operator::Store) {
            let root = self.access(self.pattern)?;
            let is_in_place =
                is(self.replacement, Operator::Store) && self.access(self.replacement) == Some(root);
            if !is_in_place && self.replacement != root.memory {
                return Some(
                    "a store can only go, or store another value at the same address in the same memory",
                );
            }
        }
        let mut loads = new.iter().filter(|&&id| is(id, Operator::Load));
        loads.find_map(|&load| self.obstacle_to_load(self.access(load)?, &old))
    }

    /// A new load stands just before the last access of the pattern.
    fn obstacle_to_load(&self, load: Access, pattern: &[TermId]) -> Option<&'static str> {
        let is_site =
            |&&id: &&TermId| id == self.pattern || self.terms[id].operator() == Some(Operator::Load);
        let accesses = || pattern.iter().filter_map(|&id| self.access(id));
        let known = reachable(&self.terms, accesses().map(|access| access.address), |term| !term.is_constant);
        let is_late = |id: &TermId| {
            let term = &self.terms[*id];
            let is_computed = !term.is_constant && !matches!(term.kind, TermKind::Null | TermKind::Poison);
            is_computed && pattern.contains(id) && !known.contains(id)
        };
        if !pattern
            .iter()
            .filter(is_site)
            .any(|&id| self.access(id).is_some_and(|site| site.memory == load.memory))
        {
            Some("a new load has to read the memory that a load of the pattern reads")
        } else if self.parts(load.address).iter().any(is_late) {
            Some("the address of a new load can only be computed from the addresses in the pattern")
        } else if pattern
            .iter()
            .any(|&id| self.terms[id].int_op().is_some_and(IntOp::is_division) && !self.terms[id].is_constant)
        {
            Some("a new load may come to stand before the pattern's division, which may trap")
        } else {
            None
        }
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
