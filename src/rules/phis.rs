//! Rules about PHIs: where the parts of such a rule are computed, and which forms it may have.
//!
//! All PHIs of a rule stand in one block. A value that the pattern finds on one way into that block need not exist on
//! the other, and what is known of it may hold only there. So each term has its [`Places`]. They decide where the
//! replacement may use the term, and where a proof may assume a guard about it.

use cranelift_entity::SecondaryMap;

use super::validate::Fault;
use super::{Guard, Operator, PhiOp, Rule, RuleKind, ScalarType, Term, TermId, TermKind};
use crate::ir::IntOp;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Places: u8 {
        /// Before a loop, or on the first edge of a join.
        const FIRST = 1;
        /// At the end of each turn, or on the second edge of a join.
        const SECOND = 1 << 1;
        /// Where the root of the pattern is.
        const BELOW = 1 << 2;
    }
}

type PlacesOfTerms = SecondaryMap<TermId, Places>;

impl Term {
    pub fn phi_op(&self) -> Option<PhiOp> {
        match self.operator()? {
            Operator::Phi(op) => Some(op),
            _ => None,
        }
    }
}

impl Rule {
    /// The kind of its PHIs, which is never [`PhiOp::Beside`].
    pub fn phi_kind(&self) -> Option<PhiOp> {
        self.terms.values().rev().find_map(Term::phi_op)
    }

    pub fn has_recurrence(&self) -> bool {
        let has_block = self.guards.iter().any(|guard| matches!(guard, Guard::OneBlock));
        has_block && self.phi_kind() == Some(PhiOp::Recurrence)
    }

    /// Its terms of this kind, those of the pattern first.
    pub fn phis(&self, op: PhiOp) -> impl Iterator<Item = TermId> {
        self.terms.keys().filter(move |&id| self.terms[id].phi_op() == Some(op))
    }

    /// The variable that stands for the value of a recurrence.
    pub fn variable_of(&self, recurrence: TermId) -> TermId {
        let last = self.terms[recurrence].operands()[2];
        self.terms[last].operands().first().copied().unwrap_or(last)
    }

    pub fn recurrence_of(&self, variable: TermId) -> Option<TermId> {
        self.phis(PhiOp::Recurrence).find(|&id| self.variable_of(id) == variable)
    }

    /// A recurrence and all terms that flow into it, also by way of others that it names, apart from constants.
    pub fn inflow(&self, recurrence: TermId) -> Vec<TermId> {
        let (mut found, mut pending) = (Vec::new(), vec![recurrence]);
        while let Some(id) = pending.pop() {
            let id = self.recurrence_of(id).unwrap_or(id);
            let term = &self.terms[id];
            if !found.contains(&id) && !term.is_constant {
                found.push(id);
                pending.extend(term.operands().iter().take(if term.phi_op().is_some() {
                    2
                } else {
                    usize::MAX
                }));
            }
        }
        found
    }

    /// Whether the pattern has the term. It is read first, and its root last.
    pub fn is_matched(&self, term: TermId) -> bool {
        term <= self.pattern
    }

    pub fn is_invariant(&self, term: TermId) -> bool {
        self.guards.iter().any(|guard| matches!(*guard, Guard::Invariant(subject) if subject == term))
    }

    /// Where `roots` need each term. It does not look into a constant, or into a term that `is_leaf`.
    fn needs(&self, roots: &[TermId], is_leaf: impl Fn(TermId) -> bool) -> PlacesOfTerms {
        let mut places = PlacesOfTerms::new();
        roots.iter().for_each(|&root| places[root] = Places::BELOW);
        for (id, term) in self.terms.iter().rev() {
            let own = places[id];
            if own.is_empty() || term.is_constant || is_leaf(id) {
                continue;
            }
            for (position, &operand) in term.operands().iter().enumerate() {
                places[operand] |= match (term.phi_op(), position) {
                    (None | Some(PhiOp::Each | PhiOp::Beside), _) => own,
                    (_, 0) => Places::FIRST,
                    (_, 1) => Places::SECOND,
                    _ => Places::SECOND | Places::BELOW,
                };
            }
        }
        places
    }

    /// Where each term of the pattern has its value, with all that is known of it.
    pub fn places(&self) -> PlacesOfTerms {
        let mut places = self.needs(&[self.pattern], |_| false);
        // The start of a loop is there all through it, and what both edges of a join have is there before they part.
        let is_loop = self.phi_kind() == Some(PhiOp::Recurrence);
        let before = if is_loop { Places::FIRST } else { Places::FIRST | Places::SECOND };
        for (id, term) in &self.terms {
            let is_literal = term.is_constant || matches!(term.kind, TermKind::Null | TermKind::Poison);
            if is_literal || places[id].contains(before) {
                places[id] = Places::all();
            } else if term.phi_op() == Some(PhiOp::Recurrence) && self.is_matched(id) {
                places[id] = Places::SECOND | Places::BELOW;
            }
        }
        places
    }

    /// The terms that `roots` are computed from, down to those of the pattern and to constants.
    pub fn new_parts(&self, roots: &[TermId]) -> Vec<TermId> {
        let needs = self.needs(roots, |id| self.is_matched(id));
        self.terms.keys().filter(|&id| !needs[id].is_empty()).collect()
    }

    /// The terms of the pattern that the replacement or a guard names, with their parts outside recurrences.
    pub fn named_parts(&self) -> Vec<TermId> {
        let mut roots = vec![self.replacement];
        roots.extend(self.guards.iter().flat_map(Guard::subjects));
        let is_leaf = |id| self.is_matched(id) && self.terms[id].phi_op() == Some(PhiOp::Recurrence);
        let needs = self.needs(&roots, is_leaf);
        self.terms.keys().filter(|&id| self.is_matched(id) && !needs[id].is_empty()).collect()
    }

    /// Whether the value of a term may differ from turn to turn of the rule's loop. A variable that stands in no step
    /// has only one value that matters, which is that at the root.
    pub fn varies(&self, term: TermId, places: &PlacesOfTerms) -> bool {
        let is_stepped = |&id: &TermId| {
            matches!(self.terms[id].kind, TermKind::Variable(_))
                && (places[id] & (Places::FIRST | Places::SECOND)) == Places::SECOND
                && !self.is_invariant(id)
        };
        self.parts(term).iter().any(is_stepped)
    }

    /// Where a guard is known to hold, given the [`Self::places`] of the terms.
    pub fn places_of_guard(&self, guard: &Guard, places: &PlacesOfTerms) -> Places {
        let is_loop = self.phi_kind() == Some(PhiOp::Recurrence);
        let mut common = Places::all();
        for id in self.new_parts(&guard.subjects()) {
            let is_asked = self.is_matched(id) || matches!(self.terms[id].kind, TermKind::Variable(_));
            // A join is passed once, so what holds below it holds for the edge by which the run has come.
            if is_asked && (is_loop || !places[id].contains(Places::BELOW)) {
                common &= places[id];
            }
        }
        common
    }

    /// Adds the guards that its PHIs imply, and for joins the rule with the edges the other way round.
    pub(super) fn complete_phis(&mut self) {
        if !matches!(self.phi_kind(), Some(PhiOp::Recurrence | PhiOp::Join)) {
            return;
        }
        let named = self.named_parts();
        let is_named = |&id: &TermId| named.contains(&id) || named.contains(&self.variable_of(id));
        let needed: Vec<_> =
            self.phis(PhiOp::Recurrence).filter(is_named).flat_map(|id| self.inflow(id)).collect();
        let kept: Vec<_> =
            self.phis(PhiOp::Recurrence).filter(|id| needed.contains(id)).map(Guard::AsWritten).collect();
        self.guards.splice(..0, [Guard::OneBlock]);
        self.guards.extend(kept);
        if self.phi_kind() == Some(PhiOp::Join) {
            let mut mirrored = self.clone();
            for term in mirrored.terms.values_mut() {
                if let TermKind::Operation { op: Operator::Phi(_), operands, .. } = &mut term.kind {
                    operands.swap(0, 1);
                }
            }
            self.reverse = Some(Box::new(mirrored));
        }
    }
}

/// What keeps a rule with a PHI, or with the guard `invariant`, from having a meaning.
pub(super) fn fault(rule: &Rule) -> Option<Fault> {
    let Some(kind) = rule.phi_kind() else { return invariant_fault(rule, &PlacesOfTerms::new()) };
    let (found, built) =
        (rule.needs(&[rule.pattern], |_| false), rule.needs(&[rule.replacement], |id| rule.is_matched(id)));
    let first = rule.phis(kind).next()?;
    let is_of_other_kind =
        |id: &TermId| rule.terms[*id].phi_op().is_some_and(|op| op != kind && op != PhiOp::Beside);
    if !rule.is_matched(first) {
        return Some((first, "a new PHI stands beside one of the pattern, and this pattern has none".into()));
    } else if let Some(other) = rule.terms.keys().find(is_of_other_kind) {
        return Some((other, "a rule has only one of `recurrence`, `join` and `phi`".into()));
    } else if rule.kind != RuleKind::Refinement {
        return Some((first, "a rule about PHIs is a refinement; write `=>`".into()));
    }
    let places = rule.places();
    for id in rule.terms.keys() {
        let cause = term_fault(rule, id, kind, found[id] | built[id]).or_else(|| {
            let is_lacking = rule.is_matched(id) && !rule.is_invariant(id) && !places[id].contains(built[id]);
            is_lacking.then_some(
                "the replacement needs this where the pattern does not have it; \
                 a variable with the guard `invariant` is there everywhere",
            )
        });
        if let Some(cause) = cause {
            return Some((id, cause.into()));
        }
    }
    for guard in &rule.guards {
        let (subjects, own) = (guard.subjects(), rule.places_of_guard(guard, &places));
        let varies = kind == PhiOp::Recurrence && subjects.iter().any(|&id| rule.varies(id, &places));
        if own.is_empty() || (varies && !own.contains(Places::SECOND)) {
            return Some((
                subjects[0],
                "this guard relates values that the pattern has in different places".into(),
            ));
        }
    }
    invariant_fault(rule, &found)
}

/// `places` are those at which the two sides have the term.
fn term_fault(rule: &Rule, id: TermId, kind: PhiOp, places: Places) -> Option<&'static str> {
    let term = &rule.terms[id];
    let is_pinned = match term.int_op() {
        Some(op) if op.is_division() => !rule.terms[term.operands()[1]].is_constant,
        Some(IntOp::Freeze) => !term.is_constant,
        _ => rule.access(id).is_some(),
    };
    let is_recurrence = term.phi_op() == Some(PhiOp::Recurrence) || rule.recurrence_of(id).is_some();
    Some(match term.phi_op() {
        _ if is_pinned => "a rule about PHIs has no `freeze`, load, store or division by a variable",
        _ if kind == PhiOp::Recurrence && matches!(rule.types[term.ty], ScalarType::Float(..)) => {
            "a rule with a `recurrence` has no floats"
        }
        _ if is_recurrence && places.contains(Places::FIRST) => {
            "all recurrences of a rule belong to one loop, so none can stand in a start"
        }
        Some(_) if places.is_empty() => "a guard cannot have a PHI of its own",
        Some(PhiOp::Beside) if !rule.is_matched(id) => "only the pattern can have `beside`",
        Some(PhiOp::Join) if places != Places::BELOW => {
            "all joins of a rule stand in one block, so none can stand in another"
        }
        Some(PhiOp::Each) if !is_each_in_form(rule, id) => {
            "write `(phi x)` in the pattern, with `x` nowhere else in it, and in the replacement a `phi` of one \
             operation on `x` and constants"
        }
        _ => return None,
    })
}

fn is_each_in_form(rule: &Rule, phi: TermId) -> bool {
    let operand = rule.terms[phi].operands()[0];
    if rule.is_matched(phi) {
        let mentions =
            rule.terms.iter().filter(|&(id, _)| rule.is_matched(id)).flat_map(|(_, it)| it.operands());
        return matches!(rule.terms[operand].kind, TermKind::Variable(_))
            && mentions.filter(|&&id| id == operand).count() == 1;
    }
    let is_incoming =
        |id| rule.phis(PhiOp::Each).any(|old| rule.is_matched(old) && rule.terms[old].operands() == [id]);
    match rule.terms[operand].operands() {
        [first, others @ ..] if !rule.is_matched(operand) && rule.terms[operand].phi_op().is_none() => {
            is_incoming(*first) && others.iter().all(|&id| rule.terms[id].is_constant)
        }
        _ => false,
    }
}

/// `found` has the places at which the pattern has each term.
fn invariant_fault(rule: &Rule, found: &PlacesOfTerms) -> Option<Fault> {
    let mut fault = None;
    for guard in &rule.guards {
        guard.for_each_atom(&mut |atom, term| {
            let cause = match rule.phi_kind() {
                _ if !matches!(atom, Guard::Invariant(_)) => return,
                None | Some(PhiOp::Each) => "`invariant` is about the block of a `recurrence` or a `join`",
                _ if !matches!(guard, Guard::Invariant(_)) => "`invariant` cannot be one side of an `or`",
                _ if !matches!(rule.terms[term].kind, TermKind::Variable(_))
                    || rule.recurrence_of(term).is_some() =>
                {
                    "`invariant` takes a variable"
                }
                Some(PhiOp::Join) if !found[term].contains(Places::BELOW) => {
                    "`invariant` takes a variable that the pattern has outside its joins"
                }
                _ => return,
            };
            fault.get_or_insert((term, cause.into()));
        });
    }
    fault
}
