//! Guesses at the invariants of a PHI in a loop. Nothing here has to be right, since each is checked before it is used.
//!
//! | Candidate | Example |
//! |---|---|
//! | it stays on one side of its start | an index that only shrinks |
//! | it stays within one step of a test that guards the way round | `i <= n` if the loop goes on while `i != n` |
//! | it moves no faster than a counter | a tally of some of the turns |

use smallvec::SmallVec;

use super::bounds::Need;
use super::linear::{Atom, Linear, Sign};
use super::terms::Shape;
use super::{Point, Solver, TermId};
use crate::ir::{BlockId, Flags, InstId, IntOp};

/// The tests on the way round that give candidates, and the PHIs among which a counter is sought.
const MAX_TESTS: usize = 4;
const MAX_PHIS: usize = 12;

/// The operations and PHIs that are looked through to find a step.
const MAX_STEPS: u32 = 16;

/// How a PHI in a loop moves.
#[derive(Clone, Copy)]
pub struct Motion {
    /// The one value with which the loop is entered.
    start: Option<TermId>,
    /// The least and the greatest step, if it seems to move by adding. This only guides the choice of candidates.
    pub steps: Option<[i64; 2]>,
    /// The point of an edge that leads back.
    pub latch: Point,
}

impl Solver<'_> {
    /// Lists the candidates for a PHI in a loop.
    pub(super) fn propose(&mut self, term: TermId, phi: InstId, block: BlockId) -> Option<()> {
        let motion = self.motion(term, phi, block)?;
        let is_pointer = |phi: InstId| self.function[phi].ty.address_space().is_some();
        let signs = &Sign::BOTH[..if is_pointer(phi) { 1 } else { 2 }];
        let counters: SmallVec<[(InstId, bool); MAX_PHIS]> =
            self.function.phis(block).take(MAX_PHIS).map(|phi| (phi, is_pointer(phi))).collect();
        let mut claims: Vec<Linear> = Vec::new();
        for &sign in signs {
            self.add_limits(Atom { term, sign }, block, &motion, &mut claims);
        }
        // The range of a PHI shows whether it stays on one side of a constant.
        if let Some(start) = motion.start.filter(|&start| self.terms[start].constant().is_none()) {
            let [least, greatest] = motion.steps.unwrap_or([0; 2]);
            for &sign in signs {
                claims.extend(self.sum(sign, &[(term, 1), (start, -1)]).filter(|_| least >= 0));
                claims.extend(self.sum(sign, &[(term, -1), (start, 1)]).filter(|_| greatest <= 0));
            }
        }
        for (other, is_pointer) in counters.into_iter().filter(|&(other, _)| other != phi) {
            // Only a counter that the loop tests can bound anything, and a test has given it a term.
            let is_tested = |&counter: &TermId| self.conditions.innermost(counter, motion.latch).is_some();
            let Some(counter) = self.terms.of_inst(other).filter(is_tested) else { continue };
            for &sign in signs {
                let counter = Atom { term: counter, sign: if is_pointer { Sign::Unsigned } else { sign } };
                self.add_paces(Atom { term, sign }, &motion, counter, &mut claims);
            }
        }
        for claim in claims {
            let is_about_entry = |&(atom, _): &(Atom, i64)| {
                self.is_phi_of(atom.term, block) || self.is_above(atom.term, block)
            };
            if claim.atoms().iter().all(is_about_entry) {
                self.invariants.propose(block, claim);
            }
        }
        Some(())
    }

    /// Adds the claims that the tests on the way round have stopped `atom` at most one step late.
    fn add_limits(&mut self, atom: Atom, block: BlockId, motion: &Motion, claims: &mut Vec<Linear>) {
        let notes = self.conditions.on(atom.term, motion.latch).take(MAX_TESTS);
        let conditions: SmallVec<[_; MAX_TESTS]> =
            notes.map(|note| self.conditions.all[note.condition]).collect();
        for condition in conditions {
            if !matches!(self.terms[condition.test].shape, Shape::Operation { op: IntOp::ICmp(_), .. }) {
                continue;
            }
            for (claim, need) in self.consequences(condition.test, condition.truth, atom.sign) {
                claims.extend(self.one_step_later(claim, &need, atom, block));
            }
        }
    }

    /// A candidate for the next turn, from what a test says of this one. None unless `atom` moves towards the limit.
    fn one_step_later(&mut self, claim: Linear, need: &Need, atom: Atom, block: BlockId) -> Option<Linear> {
        let mut claim = self.as_if_exact(claim, block)?;
        let mut approach = 0i128;
        for &(part, factor) in claim.atoms() {
            let Some((phi, _)) = self.as_phi(part.term).filter(|&(_, home)| home == block) else { continue };
            let [least, greatest] = self.motion(part.term, phi, block)?.steps?;
            let loss = -i128::from(factor) * i128::from(if factor > 0 { least } else { greatest });
            if part == atom && loss <= 0 {
                return None;
            }
            approach = approach.checked_add(loss)?;
        }
        // A test for equality that it has not met is a whole step away, unless it is going to miss.
        if !matches!(need, Need::Direction) {
            claim.add_constant(approach, 1)?;
        }
        if claim.factor(atom) == 0 { None } else { Some(claim) }
    }

    /// `sum` with the operations on the PHIs of `block` opened, as if none of them wrapped.
    fn as_if_exact(&self, mut sum: Linear, block: BlockId) -> Option<Linear> {
        for _ in 0..MAX_STEPS {
            let is_inside = |&(atom, _): &(Atom, i64)| {
                !self.is_phi_of(atom.term, block) && !self.is_above(atom.term, block)
            };
            let Some((atom, factor)) = sum.atoms().iter().copied().find(is_inside) else { return Some(sum) };
            sum.remove(atom);
            match self.terms[atom.term].shape {
                Shape::Operation { op: IntOp::ZExt, operands: [term, ..], .. } => {
                    self.add_opened(&mut sum, Atom { term, ..atom }, factor)?
                }
                _ => sum.add(&self.sum_of_parts(&self.parts(atom, Flags::empty())?)?, factor)?,
            }
        }
        None
    }

    /// Adds the claims that `atom` has made no more steps than `counter`, whose step is a constant.
    fn add_paces(
        &mut self,
        atom: Atom,
        motion: &Motion,
        counter: Atom,
        claims: &mut Vec<Linear>,
    ) -> Option<()> {
        let (start, [least, greatest]) = motion.start.zip(motion.steps)?;
        let (phi, block) = self.as_phi(counter.term)?;
        let Motion { start: Some(origin), steps: Some([pace, fastest]), .. } =
            self.motion(counter.term, phi, block)?
        else {
            return None;
        };
        if pace != fastest || pace == 0 {
            return None;
        }
        let turns = self.sum(counter.sign, &[(counter.term, pace.signum()), (origin, -pace.signum())])?;
        let distance = self.sum(atom.sign, &[(atom.term, 1), (start, -1)])?.times(pace.checked_abs()?)?;
        for (direction, step) in [(1, greatest), (-1, least)].into_iter().filter(|&(_, step)| step != 0) {
            let mut claim = turns.times(step.checked_mul(direction)?)?;
            claim.add(&distance, -direction)?;
            claims.push(claim);
        }
        Some(())
    }

    pub(super) fn motion(&mut self, term: TermId, phi: InstId, block: BlockId) -> Option<Motion> {
        if let Some(&known) = self.invariants.motions.get(&term) {
            return Some(known);
        }
        let (mut starts, mut latch): (SmallVec<[TermId; 2]>, _) = (SmallVec::new(), None);
        let mut steps = Some([i64::MAX, i64::MIN]);
        for (value, from) in self.function[phi].incoming().filter(|&(_, from)| self.places.is_reachable(from))
        {
            let value = self.term(value);
            if self.places.leads_back(from, block) {
                let point = *latch.insert(self.places.edge(self.function, from, block));
                self.index_up_to(point);
                steps = hull(steps, self.steps_to(value, term, point, &mut { MAX_STEPS }));
            } else if !starts.contains(&value) {
                starts.push(value);
            }
        }
        let start = if let [start] = starts[..] { Some(start) } else { None };
        Some(*self.invariants.motions.entry(term).or_insert(Motion { start, steps, latch: latch? }))
    }

    /// The least and the greatest number that seems to be added to `phi` to give `value`.
    fn steps_to(&mut self, value: TermId, phi: TermId, point: Point, fuel: &mut u32) -> Option<[i64; 2]> {
        *fuel = fuel.checked_sub(1)?;
        match self.terms[value].shape {
            _ if value == phi => Some([0; 2]),
            Shape::Operation {
                op: op @ (IntOp::Add | IntOp::Sub | IntOp::Or),
                operands: [left, right, _],
                ..
            } => {
                let (base, addend) = match self.steps_to(left, phi, point, fuel) {
                    None if op != IntOp::Sub => (self.steps_to(right, phi, point, fuel)?, left),
                    base => (base?, right),
                };
                let (low, high) = self.facts_at(addend, point).signed_range();
                let (low, high) = (i32::try_from(low).ok()?, i32::try_from(high).ok()?);
                let [low, high] = [low, high].map(i64::from);
                Some(if op == IntOp::Sub {
                    [base[0] - high, base[1] - low]
                } else {
                    [base[0] + low, base[1] + high]
                })
            }
            Shape::Operation { op: IntOp::Select, operands: [_, yes, no], .. } => {
                hull(self.steps_to(yes, phi, point, fuel), self.steps_to(no, phi, point, fuel))
            }
            Shape::Phi(merge) if self.terms[value].anchor > self.terms[phi].anchor => {
                let mut all = Some([i64::MAX, i64::MIN]);
                for (value, from) in self.function[merge].incoming() {
                    // A count that is reset has not run ahead.
                    if self.places.is_reachable(from) && value.as_constant().is_none() {
                        let value = self.term(value);
                        all = Some(hull(all, self.steps_to(value, phi, point, fuel))?);
                    }
                }
                all.filter(|[least, greatest]| least <= greatest)
            }
            _ => None,
        }
    }
}

fn hull(first: Option<[i64; 2]>, second: Option<[i64; 2]>) -> Option<[i64; 2]> {
    let (first, second) = first.zip(second)?;
    Some([first[0].min(second[0]), first[1].max(second[1])])
}
