//! The bits and ranges of a term at a place.
//!
//! Those of a PHI in a loop are *guessed*: first as those of its start, and then wider until each edge gives a value
//! within the guess, provided that the PHI was within it before. That is an induction over the times that its block
//! is entered, and needs no assumption about the shape of the cycle. What is computed from a guess is marked, and is
//! forgotten when the guess changes. So nothing but a confirmed guess leaves this file.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::conditions::{NoteId, Role};
use super::terms::Shape;
use super::{Point, Solver, TermId};
use crate::analysis::Facts;
use crate::ir::{Bits, BlockId, Flags, InstId, IntOp, Kind, Predicate, Value, count_steps};

/// The operations, PHIs and conditions that one question looks at, and how deep it goes.
const FUEL: u32 = 160;
const MAX_DEPTH: u32 = 24;

/// Down to this depth, what was found with all the fuel or depth that there is counts as final.
const FINAL_DEPTH: u32 = 1;

/// The guesses for one PHI, and how many of them may stop at a number that the loop tests for.
const MAX_GUESSES: usize = 7;
const GUESSES_AT_LIMITS: usize = 3;

/// Nothing is known of a PHI with more edges.
pub const MAX_EDGES: usize = 16;

/// The branches above an edge that are asked whether a guess rules the edge out.
const MAX_DECIDERS: usize = 2;

/// A bit for each guess that a result rests on, by its index, and [`CUT_SHORT`].
type Doubts = u32;
const CUT_SHORT: Doubts = 1 << 31;

#[derive(Default)]
pub struct Ranges {
    pub assumes_noundef: bool,
    memos: Vec<Memo>,
    of_term: SecondaryMap<TermId, Option<u32>>,
    of_note: SecondaryMap<NoteId, Option<u32>>,
    guesses: Vec<(TermId, Facts)>,
    /// The numbers that values which rest on a guess were compared with.
    limits: Vec<i128>,
    /// Those of what is being computed.
    doubts: Doubts,
    /// Changes with each question and each guess.
    generation: u64,
    fuel: u32,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Memo {
    facts: Facts,
    /// If there are any, it is valid only in its generation.
    doubts: Doubts,
    generation: u64,
    /// For an operation: where it was last asked about, and the innermost note below it there. The notes that hold
    /// at a place are nested, so the facts are the same wherever that one is the innermost.
    point: Point,
    innermost: Option<NoteId>,
}

impl Ranges {
    pub fn begin(&mut self) {
        (self.fuel, self.doubts) = (FUEL, 0);
        self.generation += 1;
    }

    /// Leaves fuel for the atoms of one more goal.
    pub fn top_up(&mut self) {
        self.fuel = self.fuel.max(FUEL / 8);
    }

    /// What has been found to hold of a leaf.
    pub fn settled(&self, leaf: TermId) -> Option<Facts> {
        let memo = &self.memos[self.of_term[leaf]? as usize];
        if memo.doubts == 0 { Some(memo.facts) } else { None }
    }

    fn valid(&self, index: Option<u32>) -> Option<&Memo> {
        Some(&self.memos[index? as usize])
            .filter(|memo| memo.doubts == 0 || memo.generation == self.generation)
    }

    fn recall(&mut self, index: Option<u32>) -> Option<Facts> {
        let &Memo { facts, doubts, .. } = self.valid(index)?;
        self.doubts |= doubts;
        Some(facts)
    }

    fn store(&mut self, index: Option<u32>, memo: Memo) -> Option<u32> {
        match index {
            Some(index) => self.memos[index as usize] = memo,
            None => self.memos.push(memo),
        }
        index.or(Some(self.memos.len() as u32 - 1))
    }
}

impl Solver<'_> {
    /// What holds of `term` at `point` unless it is poison, for every choice of `undef`.
    pub(super) fn facts_at(&mut self, term: TermId, point: Point) -> Facts {
        self.index_up_to(point);
        self.facts_and_note(term, point).0
    }

    /// Also gives the innermost note that they rest on.
    fn facts_and_note(&mut self, id: TermId, point: Point) -> (Facts, Option<NoteId>) {
        if let Shape::Constant(bits) = self.terms[id].shape {
            return (Facts::exactly(bits), None);
        }
        match self.conditions.innermost(id, point) {
            Some(note) => (self.facts_of_note(note), Some(note)),
            None => self.facts_by_definition(id, point, Flags::empty()),
        }
    }

    /// Does `work` if there is fuel for it, and gives the result with its doubts.
    fn compute(&mut self, work: impl FnOnce(&mut Self) -> Facts) -> Option<Memo> {
        if self.ranges.fuel == 0 || self.ranges.depth == MAX_DEPTH {
            self.ranges.doubts |= CUT_SHORT;
            return None;
        }
        count_steps(1);
        let earlier = std::mem::take(&mut self.ranges.doubts);
        self.ranges.fuel -= 1;
        self.ranges.depth += 1;
        let facts = work(self);
        self.ranges.depth -= 1;
        if self.ranges.depth <= FINAL_DEPTH {
            self.ranges.doubts &= !CUT_SHORT;
        }
        let Ranges { doubts, generation, .. } = *self.ranges;
        self.ranges.doubts |= earlier;
        Some(Memo { facts, doubts, generation, point: 0, innermost: None })
    }

    /// Leaves out the notes on the term itself. `no_wrap` are flags that an operation is known to deserve.
    fn facts_by_definition(&mut self, id: TermId, point: Point, no_wrap: Flags) -> (Facts, Option<NoteId>) {
        let (shape, width, index) = (self.terms[id].shape, self.terms[id].width, self.ranges.of_term[id]);
        if let Some(guess) = self.ranges.guesses.iter().position(|&(phi, _)| phi == id) {
            self.ranges.doubts |= 1 << guess;
            return (self.ranges.guesses[guess].1, None);
        }
        let is_operation = matches!(shape, Shape::Operation { .. });
        let known = self.ranges.valid(index).filter(|_| no_wrap.is_empty());
        let (known, mut innermost) = (known.map(|memo| (memo.point, memo.innermost)), None);
        if let Some((at, innermost)) = known
            && (!is_operation || at == point)
            && let Some(facts) = self.ranges.recall(index)
        {
            return (facts, innermost);
        }
        let memo = self.compute(|solver| match shape {
            Shape::Constant(bits) => Facts::exactly(bits),
            Shape::Leaf(Value::Constant(constant)) => {
                Facts::unknown(width).meet(&Facts::of_constant(constant))
            }
            Shape::Leaf(value) => {
                let facts =
                    Facts::unknown(width).meet(&Facts::declared(value, solver.function, solver.module));
                let is_frozen =
                    solver.function.definition(value).and_then(|inst| inst.int_op()) == Some(IntOp::Freeze);
                if is_frozen || solver.ranges.assumes_noundef { facts.assume_noundef() } else { facts }
            }
            Shape::Phi(phi) => solver.facts_of_phi(id, phi),
            Shape::Operation { op, flags, operands, arity } => {
                let mut facts: SmallVec<[Facts; 3]> = SmallVec::new();
                for &operand in &operands[..arity.into()] {
                    let (found, note) = solver.facts_and_note(operand, point);
                    innermost = innermost.max(note);
                    facts.push(found);
                }
                let index = solver.ranges.of_term[id];
                let is_current = no_wrap.is_empty()
                    && solver.ranges.valid(index).is_some_and(|memo| memo.innermost == innermost);
                let known = if is_current { solver.ranges.recall(index) } else { None };
                known.unwrap_or_else(|| facts_of_operation(op, flags | no_wrap, width, &facts))
            }
        });
        let Some(memo) = memo else { return (Facts::unknown(width), None) };
        if no_wrap.is_empty() {
            self.ranges.of_term[id] =
                self.ranges.store(self.ranges.of_term[id], Memo { point, innermost, ..memo });
        }
        (memo.facts, innermost)
    }

    /// What holds of a term where a note on it does. It is found from what held before the branch, and so is the
    /// same in all places below it.
    fn facts_of_note(&mut self, id: NoteId) -> Facts {
        if let Some(facts) = self.ranges.recall(self.ranges.of_note[id]) {
            return facts;
        }
        let note = self.conditions.notes[id];
        let condition = self.conditions.all[note.condition];
        if note.role == Role::Test {
            return Facts::exactly(Bits::from_bool(condition.truth));
        }
        let before = self.places.of(condition.source.inst);
        let memo = self.compute(|solver| {
            let own = match note.outer {
                Some(outer) if note.role != Role::Checked => solver.facts_of_note(outer),
                outer => {
                    let own = solver.facts_by_definition(note.term, before, note.no_wrap).0;
                    outer.map_or(own, |outer| own.meet(&solver.facts_of_note(outer)))
                }
            };
            let narrowed = match note.role {
                Role::Operand(user, position) => solver.facts_of_operand(own, user, position.into(), before),
                _ => None,
            };
            // Facts that contradict each other give zero. The place is not reached then, and zero would spoil a guess.
            let is_possible = |facts: &Facts| facts.constant().is_none_or(|value| own.admits(value));
            narrowed.filter(is_possible).unwrap_or(own.assume_not_poison())
        });
        let Some(memo) = memo else { return Facts::unknown(self.terms[note.term].width) };
        self.ranges.of_note[id] = self.ranges.store(self.ranges.of_note[id], memo);
        memo.facts
    }

    fn facts_of_operand(
        &mut self,
        own: Facts,
        user: NoteId,
        position: usize,
        before: Point,
    ) -> Option<Facts> {
        let is_guessed = self.ranges.doubts & !CUT_SHORT != 0;
        let Shape::Operation { op, flags, operands, arity } =
            self.terms[self.conditions.notes[user].term].shape
        else {
            return None;
        };
        let result = self.facts_of_note(user);
        let mut facts = [own; 2];
        if arity == 2 {
            facts[1 - position] = self.facts_and_note(operands[1 - position], before).0;
        }
        if let (IntOp::ICmp(predicate), true) = (op, is_guessed) {
            let other = &facts[1 - position];
            let (low, high) = other.signed_range();
            if other.is_constant() || !matches!(predicate, Predicate::Eq | Predicate::Ne) {
                self.ranges.limits.extend([low, high]);
                self.ranges.limits.extend(i128::try_from(other.unsigned_range().1).ok());
            }
        }
        result.of_operand(op, flags, facts.get(..arity.into())?, position)
    }

    fn facts_of_phi(&mut self, id: TermId, phi: InstId) -> Facts {
        let unknown = Facts::unknown(self.terms[id].width);
        // The range of an address is hardly ever known.
        let is_open = self.function[phi].operands.len() <= MAX_EDGES
            && self.function[phi].ty.modelled_width().is_some();
        let Some(mut guess) = is_open.then(|| self.facts_on_edges(phi, false)).flatten() else {
            return unknown;
        };
        if guess == unknown || !self.places.is_header(self.places.block_of(phi)) {
            return guess;
        }
        let (start, index, limits) = (guess, self.ranges.guesses.len(), self.ranges.limits.len());
        let mut confirmed = unknown;
        for attempt in 0..MAX_GUESSES {
            self.ranges.guesses.push((id, guess));
            self.ranges.generation += 1;
            let next = self.facts_on_edges(phi, true).map_or(start, |again| start.join(&again));
            self.ranges.guesses.pop();
            // Each value that it can have is among `next`, which may be fewer than the guess allowed.
            if guess.join(&next) == guess {
                confirmed = next;
                break;
            }
            let limits = if attempt < GUESSES_AT_LIMITS { &self.ranges.limits[limits..] } else { &[] };
            guess = guess.widen(&next, limits);
        }
        self.ranges.limits.truncate(limits);
        self.ranges.generation += 1;
        self.ranges.doubts &= !(1 << index);
        confirmed
    }

    /// What a PHI gets by the edges that lead back to its block, or by the others. None if it gets nothing.
    fn facts_on_edges(&mut self, phi: InstId, back: bool) -> Option<Facts> {
        let (function, block) = (self.function, self.places.block_of(phi));
        let mut all: Option<Facts> = None;
        for (value, from) in function[phi].incoming() {
            if !self.places.is_reachable(from) || self.places.leads_back(from, block) != back {
                continue;
            }
            let term = self.term(value);
            let mut facts = self.facts_at(term, self.places.edge(function, from, block));
            // A branch may have tested another instruction, which promises less.
            facts.not_poison &= !self.terms[term].hides_promises;
            if !back && self.guess_rules_out(from, block, &facts) {
                continue;
            }
            let joined = all.map_or(facts, |all| all.join(&facts));
            if joined.is_any_value() && !joined.is_not_poison() && !joined.is_not_undef() {
                return Some(joined);
            }
            all = Some(joined);
        }
        all
    }

    /// Whether a PHI is guessed to be a constant, and an edge that would bring another value is not taken then.
    ///
    /// In `x = 1; while (..) if (x != 1) x = 2;` the assignment is ruled out only by the guess that it would refute.
    fn guess_rules_out(&mut self, mut from: BlockId, mut to: BlockId, facts: &Facts) -> bool {
        let guess = self.ranges.guesses.last().and_then(|(_, guess)| guess.constant());
        if guess.is_none() || guess == facts.constant() {
            return false;
        }
        for _ in 0..MAX_DECIDERS {
            let id = self.function.terminator(from);
            let branch = &self.function[id];
            if let (Kind::Br, &[test]) = (&branch.kind, &branch.operands[..]) {
                let test = self.term(test);
                let known = self.facts_at(test, self.places.of(id)).constant();
                return known.is_some_and(|known| branch.destination_for(known) != Some(to));
            }
            let Some(entry) = self.places.entry(from) else { break };
            (from, to) = (entry, from);
        }
        false
    }
}

/// A term can be spoken of where no instruction has computed it. So a division that would trap counts as poison, and
/// an invariant such as `i <= a % b` says nothing of `b` on a way that has not divided.
fn facts_of_operation(op: IntOp, flags: Flags, width: Option<u32>, operands: &[Facts]) -> Facts {
    let mut facts = Facts::transfer(op, flags, width, operands);
    if op.is_division() {
        let (divisor, is_signed) = (&operands[1], matches!(op, IntOp::SDiv | IntOp::SRem));
        let may_be_minus_one = divisor.umax == divisor.mask();
        facts.not_poison &= divisor.is_nonzero() && !(is_signed && may_be_minus_one);
    }
    facts
}
