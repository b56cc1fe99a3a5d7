//! Finding one's way through the terms of a rule.

use cranelift_entity::{EntityRef as _, PrimaryMap};
use smallvec::{SmallVec, smallvec};

use super::{Guard, Rule, Term, TermId, TermKind};
use crate::ir::IntOp;

pub type Terms = SmallVec<[TermId; 32]>;

impl Term {
    pub fn operands(&self) -> &[TermId] {
        match &self.kind {
            TermKind::Operation { operands, .. } => operands,
            TermKind::Converted(operand) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    pub fn op(&self) -> Option<IntOp> {
        match self.kind {
            TermKind::Operation { op, .. } => Some(op),
            _ => None,
        }
    }
}

impl Rule {
    /// The terms that stand for values of the program when `root` is matched or built, operands first.
    /// A constant term is a leaf.
    pub fn parts(&self, root: TermId) -> Terms {
        reachable(&self.terms, [root], |term| !term.is_constant)
    }
}

impl Guard {
    /// Calls `visit` with each guard in it that is neither `All` nor `Any`, and that guard's term.
    pub fn for_each_atom(&self, visit: &mut impl FnMut(&Guard, TermId)) {
        match self {
            Self::Holds(term) | Self::NotPoison(term) | Self::NotUndef(term) | Self::Hint(_, term) => {
                visit(self, *term);
            }
            Self::All(guards) | Self::Any(guards) => {
                guards.iter().for_each(|guard| guard.for_each_atom(visit))
            }
        }
    }
}

/// The roots and what they are made of, operands first, looking only into the terms that `enter` accepts.
pub fn reachable(
    terms: &PrimaryMap<TermId, Term>,
    roots: impl IntoIterator<Item = TermId>,
    enter: impl Fn(&Term) -> bool,
) -> Terms {
    let mut is_reached: SmallVec<[bool; 64]> = smallvec![false; terms.len()];
    roots.into_iter().for_each(|root| is_reached[root.index()] = true);
    for (id, term) in terms.iter().rev() {
        if is_reached[id.index()] && enter(term) {
            term.operands().iter().for_each(|operand| is_reached[operand.index()] = true);
        }
    }
    terms.keys().filter(|id| is_reached[id.index()]).collect()
}
