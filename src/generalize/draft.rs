//! A fold at its own types, as the pattern, replacement and guards of a rule. Nothing here is trusted.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::terms::{Action, Kind, TermId, Terms};
use crate::ir::{CastOp, Op};

pub struct Draft {
    pub terms: Terms,
    pub pattern: TermId,
    pub replacement: TermId,
    pub guards: Vec<TermId>,
    /// The variables that the fold declares `noundef`.
    pub noundef: Vec<TermId>,
    /// The pointers that are known to point to so many bytes.
    pub objects: Vec<Object>,
    /// The variables that match constants only.
    pub symbolic: FxHashSet<TermId>,
    /// Whether the rule pays even if nothing in it is constant, and no `llvm.assume` stands in its way.
    pub pays_on_any_value: bool,
}

/// A pointer to at least `size` bytes.
#[derive(Clone, Copy)]
pub struct Object {
    pub pointer: TermId,
    pub size: u64,
    pub is_alloca: bool,
}

impl Draft {
    /// All terms of the rule.
    pub fn parts(&self) -> Vec<TermId> {
        let roots = self.guards.iter().chain([&self.pattern, &self.replacement]);
        Vec::from_iter(BTreeSet::from_iter(roots.flat_map(|&root| self.terms.parts(root))))
    }

    /// Whether the rule computes the term when it matches.
    pub fn is_constant(&self, id: TermId) -> bool {
        self.terms.parts(id).into_iter().all(|part| match &self.terms[part].kind {
            Kind::Variable(_) => self.symbolic.contains(&part),
            Kind::Constant(constant) => !constant.is_poison() && constant.ty().lane_width().is_some(),
            Kind::Operation(Action::Pure(op), ..) => {
                !matches!(op, Op::Cast(CastOp::IntToPtr) | Op::WithOverflow(_))
            }
            Kind::Operation(action, ..) => matches!(action, Action::Macro(_) | Action::Width(_)),
        })
    }

    /// The variable of each recurrence in `root`.
    pub fn recurrence_variables(&self, root: TermId) -> Vec<TermId> {
        let parts = self.terms.parts(root).into_iter().map(|id| &self.terms[id]);
        parts
            .filter(|term| term.action() == Some(Action::Recurrence))
            .map(|term| term.operands()[2])
            .collect()
    }

    /// The terms that the matcher visits, operands first.
    pub fn matched(&self) -> Vec<TermId> {
        let parts = self.terms.parts(self.pattern).into_iter();
        let opened = parts.filter(|&id| !self.is_constant(id));
        let operands = opened.flat_map(|id| self.terms[id].operands().iter().copied());
        Vec::from_iter(BTreeSet::from_iter(operands.chain([self.pattern])))
    }
}
