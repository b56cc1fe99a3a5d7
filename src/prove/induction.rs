//! The claims of a rule about joins or recurrences.
//!
//! Each is about terms without those. A join is one of its operands, so there is a claim for each edge. A recurrence is
//! its start in the first turn, and after that its step on the values of the turn before. The rule is proved by
//! induction: it holds in the first turn, and if it holds for any values of the recurrences, it holds a turn later.
//!
//! ```text
//! (or p@(recurrence s (or p y)) y) => (or s y) if invariant(y)
//!
//! first turn:  (or s y) => (or s y)
//! step:        (or (or p y) y) => (or s y)   wherever   (or p y) => (or s y)
//! ```

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::claim::{Case, Claim, may_gain_poison};
use crate::decide::Judgement;
use crate::ir::{Flags, IntOp, Symbol};
use crate::rules::{Guard, Operator, PhiOp, Places, Rule, Term, TermId, TermKind};

/// The turns in which a counterexample is looked for, and those of them in which it may have `undef`.
const MAX_TURNS: u32 = 17;
const MAX_TURNS_WITH_UNDEF: u32 = 3;

/// A source, and the target that refines it.
pub type Statement = [TermId; 2];

impl<'a> Claim<'a> {
    /// The claims that stand for this one, which has the rule as it is written. The second turn follows from the
    /// others, but inputs that are tried at random seldom meet the hypothesis of the step.
    pub fn cases(&self, kind: PhiOp) -> Vec<Self> {
        let cases: &[Case] = match kind {
            PhiOp::Join => &[Case::Edge(0), Case::Edge(1)],
            _ => &[Case::Turn(0), Case::Turn(1), Case::Step],
        };
        let own = [self.written.pattern, self.written.replacement];
        cases.iter().map(|&case| self.in_case(self.written, case, own, &[])).collect()
    }

    /// `rule` is the written one, perhaps with more terms. A step assumes the `lemmas` besides the `goal`.
    fn in_case(&self, rule: &Rule, case: Case, goal: Statement, lemmas: &[Statement]) -> Self {
        let mut unrolling =
            Unrolling { rule, case, places: rule.places(), copy: rule.clone(), copies: FxHashMap::default() };
        let last = match case {
            Case::Turn(turn) => turn,
            _ => u32::from(case == Case::Step),
        };
        let [pattern, replacement] = goal.map(|id| unrolling.at(id, last));
        let assumed = lemmas.iter().chain([&goal]).filter(|_| case == Case::Step);
        let hypotheses = assumed.map(|statement| statement.map(|id| unrolling.at(id, 0))).collect();
        let guards = unrolling.guards(last);
        let named = rule.named_parts();
        let is_loose = |id: &TermId| named.contains(id) && may_gain_poison(&rule.terms[*id]);
        let loose =
            unrolling.copies.iter().filter(|((id, _), _)| is_loose(id)).map(|(_, &copy)| copy).collect();
        let copy = Rule { pattern, replacement, guards, ..unrolling.copy };
        let plain = Self::forward(self.written, Cow::Owned(copy), self.typing, self.licence);
        Self { case, hypotheses, loose, variables_vary: self.variables_vary, ..plain }
    }

    /// The judgement on a claim, given what `decide` makes of claims as they stand.
    ///
    /// Values that break the step are no counterexample, since no run may reach them. The step is then tried again
    /// with lemmas, and if that fails too, a counterexample is looked for turn by turn.
    pub fn conclude<E>(&self, mut decide: impl FnMut(&Self) -> Result<Judgement, E>) -> Result<Judgement, E> {
        let judgement = decide(self)?;
        if self.case != Case::Step || !judgement.is_refuted() {
            return Ok(judgement);
        }
        let (mut rule, own) = (self.written.clone(), [self.written.pattern, self.written.replacement]);
        let mut lemmas = Vec::new();
        for lemma in self.guess_lemmas(&mut rule) {
            let mut holds =
                |case| Ok(matches!(decide(&self.in_case(&rule, case, lemma, &[]))?, Judgement::Proved));
            if holds(Case::Turn(0))? && holds(Case::Step)? {
                lemmas.push(lemma);
            }
        }
        if !lemmas.is_empty() {
            let judgement = decide(&self.in_case(&rule, Case::Step, own, &lemmas))?;
            if !judgement.is_refuted() {
                return Ok(judgement);
            }
        }
        let mut turns = 1;
        while turns < MAX_TURNS {
            let mut claim = self.in_case(self.written, Case::Turn(turns), own, &[]);
            claim.variables_vary &= turns < MAX_TURNS_WITH_UNDEF;
            match decide(&claim)? {
                Judgement::Proved => turns += 1,
                refuted @ Judgement::Refuted(_) => return Ok(refuted),
                _ => break,
            }
        }
        Ok(Judgement::Unmodelled(format!(
            "what holds in all turns of this loop: the rule does not follow from the turn before, \
             and has no counterexample in the first {turns}"
        )))
    }

    /// Ways in which a new recurrence may follow one of the pattern. Their terms are added to `rule`.
    fn guess_lemmas(&self, rule: &mut Rule) -> Vec<Statement> {
        use IntOp::*;
        let written = self.written;
        let (old, new): (Vec<_>, Vec<_>) =
            written.phis(PhiOp::Recurrence).partition(|&id| written.is_matched(id));
        let mut apply = |op: IntOp, like: TermId, operands: &[TermId]| {
            let (op, flags, operands) = (op.into(), Flags::empty(), operands.into());
            let kind = TermKind::Operation { op, flags, shares_flags: false, operands };
            rule.terms.push(Term { kind, ..written.terms[like].clone() })
        };
        let mut lemmas = Vec::new();
        for (p, q) in old.iter().flat_map(|&p| new.iter().map(move |&q| (p, q))) {
            let [from, to] = [p, q].map(|id| self.type_of(id));
            match (from.int_width(), to.int_width()) {
                (Some(_), Some(_)) if from == to => {
                    let [old_start, new_start] = [p, q].map(|id| written.terms[id].operands()[0]);
                    let distance = apply(Sub, q, &[p, old_start]);
                    lemmas.push([p, q]);
                    lemmas.extend([Add, Sub].map(|op| [apply(op, q, &[new_start, distance]), q]));
                }
                (Some(old_width), Some(new_width)) if from.lanes() == to.lanes() => {
                    let (there, back): (&[_], &[_]) = if old_width < new_width {
                        (&[SExt, ZExt], &[Trunc])
                    } else {
                        (&[Trunc], &[SExt, ZExt])
                    };
                    lemmas.extend(there.iter().map(|&cast| [apply(cast, q, &[p]), q]));
                    lemmas.extend(back.iter().map(|&cast| [p, apply(cast, p, &[q])]));
                }
                _ => lemmas.extend((from == to).then_some([p, q])),
            }
        }
        lemmas
    }
}

/// Adds to a copy of a rule what its terms are in one case. The copy keeps all ids, so it has the same typings.
struct Unrolling<'a> {
    rule: &'a Rule,
    case: Case,
    places: SecondaryMap<TermId, Places>,
    copy: Rule,
    /// What each term is in each turn.
    copies: FxHashMap<(TermId, u32), TermId>,
}

impl Unrolling<'_> {
    /// The value of a term in a turn. In a step, turn 0 is any turn.
    fn at(&mut self, id: TermId, turn: u32) -> TermId {
        let (rule, term) = (self.rule, &self.rule.terms[id]);
        if let Some(&known) = self.copies.get(&(id, turn)) {
            return known;
        } else if let Some(recurrence) = rule.recurrence_of(id) {
            return self.at(recurrence, turn);
        }
        let copy = match (&term.kind, self.case) {
            _ if term.is_constant => id,
            (TermKind::Operation { op: Operator::Phi(PhiOp::Recurrence), operands, .. }, _) => {
                return match turn.checked_sub(1) {
                    Some(before) => self.at(operands[1], before),
                    None if self.case == Case::Step => rule.variable_of(id),
                    None => self.at(operands[0], 0),
                };
            }
            (&TermKind::Operation { mut op, flags, shares_flags, ref operands }, case) => {
                let mut wanted = &operands[..];
                if let (Operator::Phi(_), Case::Edge(edge)) = (op, case) {
                    (op, wanted) = (Operator::Phi(PhiOp::Each), &operands[edge..=edge]);
                }
                let operands = wanted.iter().map(|&operand| self.at(operand, turn)).collect();
                let kind = TermKind::Operation { op, flags, shares_flags, operands };
                let copy = Term { kind, ..term.clone() };
                if copy.operands() == term.operands() { id } else { self.copy.terms.push(copy) }
            }
            (TermKind::Variable(name), Case::Turn(_) | Case::Step) if rule.varies(id, &self.places) => {
                let kind = TermKind::Variable(Symbol::new(&format!("{name} in turn {}", turn + 1)));
                self.copy.terms.push(Term { kind, ..term.clone() })
            }
            _ => id,
        };
        self.copies.insert((id, turn), copy);
        copy
    }

    /// What the guards say of a run whose root is computed in the turn `last`.
    fn guards(&mut self, last: u32) -> Vec<Guard> {
        let (rule, mut guards) = (self.rule, Vec::new());
        for guard in &rule.guards {
            let places = rule.places_of_guard(guard, &self.places);
            for turn in 0..=last {
                let place = match self.case {
                    Case::Edge(0) => Places::FIRST,
                    Case::Edge(_) => Places::SECOND,
                    _ if turn < last => Places::SECOND,
                    _ => Places::BELOW,
                };
                if places.contains(place) {
                    guards.push(self.guard_at(guard, turn));
                }
            }
        }
        if self.case == Case::Step {
            let defined = rule.phis(PhiOp::Recurrence).filter(|&id| is_never_undef(rule, id));
            guards.extend(defined.map(|id| Guard::NotUndef(rule.variable_of(id))));
        }
        guards
    }

    fn guard_at(&mut self, guard: &Guard, turn: u32) -> Guard {
        match *guard {
            Guard::Holds(id) => Guard::Holds(self.at(id, turn)),
            Guard::NotPoison(id) => Guard::NotPoison(self.at(id, turn)),
            Guard::NotUndef(id) => Guard::NotUndef(self.at(id, turn)),
            Guard::Dereferenceable(id, bytes) => Guard::Dereferenceable(self.at(id, turn), bytes),
            Guard::DistinctObjects(a, b) => Guard::DistinctObjects(self.at(a, turn), self.at(b, turn)),
            Guard::All(ref guards) => Guard::All(guards.iter().map(|it| self.guard_at(it, turn)).collect()),
            Guard::Any(ref guards) => Guard::Any(guards.iter().map(|it| self.guard_at(it, turn)).collect()),
            Guard::NullIsInvalid(_)
            | Guard::Hint(..)
            | Guard::Invariant(_)
            | Guard::OneBlock
            | Guard::AsWritten(_) => guard.clone(),
        }
    }
}

/// Whether nothing that flows into a recurrence can be `undef`.
fn is_never_undef(rule: &Rule, recurrence: TermId) -> bool {
    rule.inflow(recurrence).into_iter().all(|id| match rule.terms[id].kind {
        TermKind::Variable(_) => {
            rule.guards.iter().any(|it| matches!(*it, Guard::NotUndef(subject) if subject == id))
        }
        _ => rule.terms[id].int_op() != Some(IntOp::AnyExt),
    })
}
