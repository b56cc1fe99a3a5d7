//! Proves that a sum is not negative, by putting bounds in place of its atoms until the ranges of the rest show it.
//!
//! ```text
//! goal        n - i - 1 >= 0      i < n
//! i <= k      n - k - 1 >= 0      by a branch
//! 2k <= m     2n - m - 1 >= 0     as k is m >> 1
//! m <= n      n - 1 >= 0          by a branch, and true by the range of n
//! ```
//!
//! Each proof has to get rid of every atom, so only the one that is defined last is tried, with each of its bounds in
//! turn. That is Fourier-Motzkin elimination, depth first. Most goals are false, and end at the first atom.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::bounds::{Bound, Need, Origin, negation};
use super::conditions::{ConditionId, Role};
use super::effort::{Allowance, Effort};
use super::induction::{InvariantId, Status};
use super::linear::{Atom, Linear, Sign, gcd};
use super::terms::Shape;
use super::{Point, Question, Solver, TermId};
use crate::ir::{BlockId, Flags, IntOp, Predicate, count_steps};

/// The steps that lead to a goal, and how many of them begin a proof of their own.
const MAX_DEPTH: u32 = 40;
const MAX_NESTING: u32 = 7;

/// The conditions on one atom that are tried, and those that are looked at to find them.
const MAX_CONDITIONS: usize = 6;
pub const MAX_NOTES: usize = 32;

/// Something that an answer rests on, or at which it has failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    Condition(ConditionId),
    Invariant(InvariantId),
    /// The facts of a term at a place.
    Ranges(TermId, Point),
    /// This candidate is not known to hold on the edge from that block.
    Failure(InvariantId, BlockId),
}

/// What holds at one moment of a run. It is left behind when a proof goes back along an edge.
#[derive(Default)]
pub struct Moment {
    /// The terms of the goals that have led here. If one is poison, there is nothing to prove.
    defined: SmallVec<[TermId; 16]>,
    /// The conditions of the selects whose cases are being tried.
    chosen: SmallVec<[(TermId, bool); 2]>,
    /// The terms whose sign bit is being shown to be clear.
    converting: SmallVec<[TermId; 2]>,
}

#[derive(Default)]
pub struct Search {
    pub test: Option<TermId>,
    pub point: Point,
    pub opens_phis: bool,
    pub allowance: Allowance,
    pub effort: Effort,
    /// The goals that this question has looked at.
    pub spent: u32,
    pub tries_signed_equality: bool,
    pub grounds: Vec<Ground>,
    pub failure: Option<Ground>,
    fuel: u32,
    /// The goals that have failed since one was proved.
    failures: u32,
    pub moment: Moment,
    /// The bounds that have led to the goal, each with the atom that it has replaced. Neither comes again on the way down.
    used: SmallVec<[(Origin, Option<Atom>); 8]>,
    /// The bounds of the atoms that are being tried, in one allocation.
    bounds: Vec<Bound>,
    depth: u32,
    nesting: u32,
}

impl Search {
    pub fn begin(&mut self, Question { test, point, .. }: Question, effort: Effort) {
        (self.test, self.point, self.opens_phis, self.failure) =
            (Some(test), point, effort != Effort::SLIGHT, None);
        (self.effort, self.spent) = (effort, 0);
    }

    /// A part of the proof has succeeded, so that the failures before it are forgiven.
    pub fn take_heart(&mut self) {
        self.failures = 0;
    }

    /// Whether the goal is that of the question, apart from ranges.
    pub fn is_at_start(&self) -> bool {
        self.used.is_empty() && self.nesting == 0
    }

    fn has_used(&self, origin: Origin) -> bool {
        self.used.iter().any(|&(used, _)| used == origin)
    }

    pub fn is_exhausted(&self) -> bool {
        self.fuel == 0 || self.failures >= self.effort.patience
    }
}

impl Solver<'_> {
    /// Whether `test` is `truth` or poison.
    pub(super) fn proves(&mut self, test: TermId, truth: bool) -> bool {
        self.search.fuel = self.search.effort.fuel;
        self.search.failures = 0;
        self.step(|solver| solver.shows(test, truth))
    }

    /// Does `work` if there is fuel for it. It leaves no grounds unless it succeeds.
    fn step(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        if self.search.is_exhausted() || self.search.depth == MAX_DEPTH {
            return false;
        }
        count_steps(1);
        let (grounds, defined) = (self.search.grounds.len(), self.search.moment.defined.len());
        self.search.fuel -= 1;
        self.search.spent += 1;
        self.ranges.top_up();
        self.search.depth += 1;
        let holds = work(self);
        self.search.depth -= 1;
        self.search.moment.defined.truncate(defined);
        if !holds {
            self.search.failures += 1;
            self.search.grounds.truncate(grounds);
        }
        holds
    }

    fn shows(&mut self, test: TermId, truth: bool) -> bool {
        let part = |solver: &mut Self, test, truth| {
            solver.step(|solver| match solver.facts_at(test, solver.search.point).constant() {
                Some(bit) => bit.is_zero() != truth,
                None => solver.shows(test, truth),
            })
        };
        if let Some(opposite) = self.terms.as_negation(test) {
            return part(self, opposite, !truth);
        } else if let Some((forced, parts)) = self.terms.as_logic(test) {
            let holds = |test| part(self, test, truth);
            return if forced == truth { parts.into_iter().any(holds) } else { parts.into_iter().all(holds) };
        }
        let Shape::Operation { op, flags, operands: [left, right, _], .. } = self.terms[test].shape else {
            return false;
        };
        let IntOp::ICmp(predicate) = op else {
            let Some(claims) = self.fits(test) else { return false };
            return match truth {
                true => claims.iter().any(|claim| self.prove(negation(claim))),
                false => claims.into_iter().all(|claim| self.prove(Some(claim))),
            };
        };
        let predicate = if truth { predicate } else { predicate.inverse() };
        let has_both = match predicate.is_equality() {
            true => self.search.tries_signed_equality,
            false => flags.contains(Flags::SAMESIGN),
        };
        let signs = [Sign::of(predicate), Sign::of(predicate).other()];
        signs[..1 + usize::from(has_both)].iter().any(|&sign| {
            let ordered =
                |solver: &mut Self, predicate| solver.prove(solver.order(predicate, [left, right], sign));
            match predicate {
                Predicate::Eq => ordered(self, Predicate::Ule) && ordered(self, Predicate::Uge),
                Predicate::Ne => {
                    self.is_known_to_differ([left, right], sign)
                        || ordered(self, Predicate::Ult)
                        || ordered(self, Predicate::Ugt)
                }
                _ => ordered(self, predicate),
            }
        })
    }

    /// Whether a condition says just that their difference is not zero.
    fn is_known_to_differ(&mut self, operands: [TermId; 2], sign: Sign) -> bool {
        let Some(difference) = self.order(Predicate::Uge, operands, sign) else { return false };
        let Some(&(atom, _)) = difference.atoms().last() else { return false };
        let says_so = |&id: &ConditionId| {
            let condition = self.conditions.all[id];
            let claims = self.consequences(condition.test, condition.truth, sign);
            claims.iter().any(|(claim, need)| matches!(need, Need::Direction) && *claim == difference)
        };
        let notes = self.conditions.on(atom.term, self.search.point).take(MAX_CONDITIONS);
        let found = notes.map(|note| note.condition).find(says_so);
        self.search.grounds.extend(found.map(Ground::Condition));
        found.is_some()
    }

    /// Whether `goal` holds at the point of the search, provided that none of its atoms is poison.
    fn prove(&mut self, goal: Option<Linear>) -> bool {
        goal.is_some_and(|goal| self.step(|solver| solver.eliminate(goal, SmallVec::new()).is_some()))
    }

    /// Proves a goal of its own, for which the bounds that have led here may be used again, except for `but`.
    pub(super) fn prove_afresh(&mut self, goal: Option<Linear>, but: Option<Origin>) -> bool {
        if self.search.nesting == MAX_NESTING {
            return false;
        }
        let used =
            std::mem::replace(&mut self.search.used, but.map(|origin| (origin, None)).into_iter().collect());
        self.search.nesting += 1;
        let holds = self.prove(goal);
        self.search.nesting -= 1;
        self.search.used = used;
        holds
    }

    /// Succeeds if it has proved `goal`. The atoms of `kept` have been tried, and can only cancel.
    fn eliminate(&mut self, mut goal: Linear, mut kept: SmallVec<[Atom; 4]>) -> Option<()> {
        self.search.moment.defined.extend(goal.atoms().iter().map(|(atom, _)| atom.term));
        loop {
            goal.reduce();
            let [least, greatest] = self.extent(&goal);
            if least.is_some_and(|least| least >= 0) {
                let point = self.search.point;
                self.search
                    .grounds
                    .extend(goal.atoms().iter().map(|(atom, _)| Ground::Ranges(atom.term, point)));
                return Some(());
            } else if greatest.is_some_and(|greatest| greatest < 0) {
                return None;
            }
            let lateness = |&(atom, _): &(Atom, i64)| {
                let term = &self.terms[atom.term];
                (term.anchor, !term.operands().is_empty(), atom)
            };
            let open = goal.atoms().iter().copied().filter(|(atom, _)| !kept.contains(atom));
            let (atom, factor) = open.max_by_key(lateness)?;
            if goal.factor(atom.converted()) != 0 && self.convert(&goal, atom, &kept) {
                return Some(());
            }
            let first = self.search.bounds.len();
            let may_cancel = self.gather_bounds(atom, factor > 0);
            if self.apply_any(&goal, atom, first, &kept) || self.split_choice(&goal, atom, &kept) {
                return Some(());
            } else if self.may_be_invariant(&goal, atom) {
                self.gather_invariants(atom, factor > 0, Status::Untested);
                if self.apply_any(&goal, atom, first, &kept) || self.split_phi(&goal, atom) {
                    return Some(());
                }
            }
            if self.search.is_exhausted() {
                return None;
            }
            // A value without a range cannot be given up.
            if may_cancel || self.replace_by_range(&mut goal, atom).is_none() {
                kept.push(atom);
            }
        }
    }

    /// The least and the greatest value of `atom`, where they can be written down.
    pub(super) fn range(&mut self, atom: Atom) -> [Option<i128>; 2] {
        let facts = self.facts_at(atom.term, self.search.point);
        match atom.sign {
            _ if facts.width().is_none() => [None; 2],
            Sign::Signed => <[i128; 2]>::from(facts.signed_range()).map(Some),
            Sign::Unsigned => <[u128; 2]>::from(facts.unsigned_range()).map(|limit| limit.try_into().ok()),
        }
    }

    pub(super) fn extent(&mut self, sum: &Linear) -> [Option<i128>; 2] {
        let mut extent = [Some(sum.constant); 2];
        for &(atom, factor) in sum.atoms() {
            let range = self.range(atom);
            for (side, total) in extent.iter_mut().enumerate() {
                let part =
                    range[side ^ usize::from(factor < 0)].and_then(|limit| limit.checked_mul(factor.into()));
                *total = total.zip(part).and_then(|(total, part)| total.checked_add(part));
            }
        }
        extent
    }

    /// Puts the worst value of `atom` in its place. If that fails, `goal` is as it was.
    pub(super) fn replace_by_range(&mut self, goal: &mut Linear, atom: Atom) -> Option<()> {
        let factor = goal.factor(atom);
        goal.add_constant(self.range(atom)[usize::from(factor < 0)]?, factor)?;
        goal.remove(atom);
        self.search.grounds.push(Ground::Ranges(atom.term, self.search.point));
        Some(())
    }

    /// Lists the bounds of `atom` on one side. Returns whether a condition mentions it only inside another atom,
    /// by way of which it may come into the goal again.
    fn gather_bounds(&mut self, atom: Atom, is_lower: bool) -> bool {
        let mut found = std::mem::take(&mut self.search.bounds);
        self.add_definitions(atom, is_lower, &mut found);
        let mut tests: SmallVec<[(TermId, bool, Origin); MAX_CONDITIONS]> = SmallVec::new();
        for note in self.conditions.on(atom.term, self.search.point).take(MAX_NOTES) {
            let condition = self.conditions.all[note.condition];
            // The range of a term has all that its compares with constants say.
            let is_in_range = match note.role {
                Role::Operand(user, _) => {
                    !condition.is_relation && self.conditions.notes[user].role == Role::Test
                }
                role => role != Role::Other,
            };
            let test = (condition.test, condition.truth, Origin::Condition(note.condition));
            if !is_in_range && tests.len() < MAX_CONDITIONS && tests.last() != Some(&test) {
                tests.push(test);
            }
        }
        tests.extend(
            self.search.moment.chosen.iter().map(|&(test, truth)| (test, truth, Origin::Choice(test))),
        );
        let mut may_cancel = false;
        for (test, truth, origin) in tests.into_iter().filter(|(.., origin)| !self.search.has_used(*origin)) {
            let mentions =
                |claims: &[(Linear, Need)]| claims.iter().any(|(claim, _)| claim.find(atom).is_some());
            let mut claims = self.consequences(test, truth, atom.sign);
            if !mentions(&claims) {
                if self.has_both_readings(test) {
                    claims = self.consequences(test, truth, atom.sign.other());
                }
                may_cancel |= !mentions(&claims);
            }
            let useful = claims.into_iter().filter(|(claim, _)| claim.bounds(atom, is_lower));
            found.extend(useful.map(|(claim, need)| Bound { claim, need, origin }));
        }
        self.search.bounds = found;
        self.gather_invariants(atom, is_lower, Status::Confirmed);
        may_cancel
    }

    /// Adds to that list the invariants of this status. One that is assumed counts as confirmed.
    fn gather_invariants(&mut self, atom: Atom, is_lower: bool, status: Status) {
        for id in self.invariants_about(atom.term, status) {
            let (claim, origin) = (&self.invariants.all[id].claim, Origin::Invariant(id));
            if claim.bounds(atom, is_lower) && !self.search.has_used(origin) {
                self.search.bounds.push(Bound { claim: claim.clone(), need: Need::Nothing, origin });
            }
        }
    }

    /// Tries the listed bounds from `first` on, and takes them off the list.
    ///
    /// Those in the reading of `atom` come first, then those that bring no new atom, and then those with the nearest.
    fn apply_any(&mut self, goal: &Linear, atom: Atom, first: usize, kept: &[Atom]) -> bool {
        self.search.bounds[first..].sort_by_key(|Bound { claim, .. }| {
            let new = claim.atoms().iter().filter(|&&(other, _)| goal.find(other).is_none());
            let farthest = new.map(|(other, _)| self.terms[other.term].anchor).min();
            (claim.factor(atom) == 0, farthest.map(Reverse))
        });
        self.search.bounds[first..].reverse();
        let mut holds = false;
        while !holds && self.search.bounds.len() > first {
            holds = self.search.bounds.pop().is_some_and(|bound| self.apply(goal, atom, bound, kept));
        }
        self.search.bounds.truncate(first);
        holds
    }

    /// Whether the goal follows from `bound`. The rest of the proof comes before what the bound needs, so that no
    /// invariant is tested in vain.
    fn apply(&mut self, goal: &Linear, atom: Atom, bound: Bound, kept: &[Atom]) -> bool {
        let Bound { claim, need, origin } = bound;
        let goes_back = |replaced: Atom| {
            replaced.term != atom.term && goal.factor(replaced) == 0 && claim.factor(replaced) != 0
        };
        let is_circle =
            origin != Origin::Definition && self.search.used.iter().filter_map(|used| used.1).any(goes_back);
        let Some((reading, _)) = claim.find(atom).filter(|_| !is_circle) else { return false };
        self.step(|solver| {
            let margin = if matches!(need, Need::Direction) { solver.stride(&claim) } else { 0 };
            let Some(rest) = combined(goal, atom, &claim, margin) else { return false };
            // An invariant says nothing while one of its values is poison.
            if matches!(origin, Origin::Invariant(_))
                && !claim.atoms().iter().all(|(atom, _)| solver.is_defined(atom.term))
            {
                return false;
            }
            solver.search.used.push((origin, Some(atom)));
            let follows = solver.eliminate(rest, SmallVec::from_slice(kept)).is_some();
            solver.search.used.pop();
            // A sum that would be in order if it did not wrap is common, and mostly may wrap.
            if follows && origin != Origin::Definition {
                solver.search.take_heart();
            }
            follows
                && (reading == atom || solver.may_convert(atom, goal.factor(atom)))
                && match need {
                    Need::Nothing => true,
                    Need::Proof(other) => solver.prove_afresh(Some(other), Some(origin)),
                    Need::Direction => solver.prove_afresh(Some(claim), Some(origin)),
                }
                && match origin {
                    Origin::Invariant(id) => solver.confirm(id),
                    Origin::Condition(id) => {
                        solver.search.grounds.push(Ground::Condition(id));
                        true
                    }
                    Origin::Definition | Origin::Choice(_) => true,
                }
        })
    }

    /// Whether `term` may be taken not to be poison.
    fn is_defined(&mut self, term: TermId) -> bool {
        self.search.moment.defined.contains(&term) || self.facts_at(term, self.search.point).is_not_poison()
    }

    /// Proves a goal that has both readings of a term with just the other one.
    fn convert(&mut self, goal: &Linear, atom: Atom, kept: &[Atom]) -> bool {
        let mut rest = goal.clone();
        let factor = rest.remove(atom);
        rest.add_atom(atom.converted(), factor).is_some()
            && self.step(|solver| {
                solver.eliminate(rest, SmallVec::from_slice(kept)).is_some()
                    && solver.may_convert(atom, factor)
            })
    }

    /// Whether a goal that has `atom` with this factor follows from the same with the other reading. The unsigned
    /// reading is never the smaller one, and the two are equal if the sign bit is clear.
    fn may_convert(&mut self, Atom { term, sign }: Atom, factor: i64) -> bool {
        let Some([_, greatest]) = self.terms[term].width.and_then(|width| Sign::Signed.limits(width)) else {
            return false;
        };
        if (sign == Sign::Unsigned) == (factor > 0) {
            return true;
        }
        if self.range(Atom { term, sign: Sign::Signed })[0].is_some_and(|least| least >= 0) {
            self.search.grounds.push(Ground::Ranges(term, self.search.point));
            return true;
        } else if self.search.moment.converting.contains(&term) {
            return false;
        }
        let is_positive = self.sum(Sign::Signed, &[(term, 1)]);
        let is_small = self.sum(Sign::Unsigned, &[(term, -1)]).and_then(|negated| negated.plus(greatest));
        self.search.moment.converting.push(term);
        let is_clear = self.prove_afresh(is_positive, None) || self.prove_afresh(is_small, None);
        self.search.moment.converting.pop();
        is_clear
    }

    /// Proves the goal for each operand that a `select`, a minimum or a maximum may be.
    fn split_choice(&mut self, goal: &Linear, atom: Atom, kept: &[Atom]) -> bool {
        let Shape::Operation { op, operands: [first, second, third], .. } = self.terms[atom.term].shape
        else {
            return false;
        };
        let direction = goal.factor(atom).signum();
        let cases = match (op, direction) {
            (IntOp::Select, _) => [(second, Some((first, true))), (third, Some((first, false)))],
            // On its other side it has each operand as a bound.
            (IntOp::UMin | IntOp::SMin, 1) | (IntOp::UMax | IntOp::SMax, -1) => {
                [(first, None), (second, None)]
            }
            _ => return false,
        };
        cases.into_iter().all(|(operand, choice)| {
            let Some(mut claim) = self.sum(atom.sign, &[(operand, -direction)]) else { return false };
            let count = self.search.moment.chosen.len();
            self.search.moment.chosen.extend(choice);
            let holds = claim.add_atom(atom, direction).is_some()
                && self.apply(
                    goal,
                    atom,
                    Bound { claim, need: Need::Nothing, origin: Origin::Definition },
                    kept,
                );
            self.search.moment.chosen.truncate(count);
            holds
        })
    }
}

/// A goal from which `goal` follows, given that `claim` is at least `margin`. It has `atom` only if the two readings
/// of that have met. `claim` may be about the other reading, which is then taken for this one.
fn combined(goal: &Linear, atom: Atom, claim: &Linear, margin: i128) -> Option<Linear> {
    let ((reading, in_claim), mut goal) = (claim.find(atom)?, goal.clone());
    let in_goal = goal.remove(atom);
    goal.add_atom(reading, in_goal)?;
    let divisor = gcd(in_goal.unsigned_abs(), in_claim.unsigned_abs()) as i64;
    let (scale, uses) = (in_claim.abs() / divisor, in_goal.abs() / divisor);
    let mut rest = if scale == 1 { goal } else { goal.times(scale)? };
    rest.add(claim, -uses)?;
    rest.add_constant(margin, uses)?;
    // A multiple of `scale` that is above `-scale` is not negative.
    rest.plus((scale - 1).into())
}
