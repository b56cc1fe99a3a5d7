//! What branches, switches and `llvm.assume` say, filed under the terms that they mention.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};

use super::places::Source;
use super::terms::Shape;
use super::{Point, Solver, TermId};
use crate::ir::{Bits, Flags, IntOp, Kind, Predicate, count_steps};

/// The tests that one `and` or `or` is taken apart into, and the terms below each that get a note.
const MAX_TESTS: usize = 16;
const MAX_NOTES: usize = 12;

/// The cases that the default of a switch is known not to have.
const MAX_EXCLUDED_CASES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ConditionId(u32);
entity_impl!(ConditionId, "condition");

/// Of two notes that hold at one place, the one from further down the dominator tree has the higher id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NoteId(u32);
entity_impl!(NoteId, "note");

/// A test has this value for every choice of `undef`, and is not poison: anything else was undefined behaviour.
#[derive(Clone, Copy)]
pub struct Condition {
    pub test: TermId,
    pub truth: bool,
    pub source: Source,
    /// Whether it says more than the ranges of single values can.
    pub is_relation: bool,
}

/// A condition mentions a term, in such a way that the term is not poison either.
#[derive(Clone, Copy)]
pub struct Note {
    pub term: TermId,
    pub condition: ConditionId,
    pub role: Role,
    /// The last note on the same term that holds wherever this one does.
    pub outer: Option<NoteId>,
    /// These three cover the outer notes too. The term is an operation that does not wrap in these ways.
    pub no_wrap: Flags,
    pub is_related: bool,
    pub is_signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is the test itself.
    Test,
    /// It is the operand at this position of the term of that note, whose facts say something about it.
    Operand(NoteId, u8),
    /// It is the result of arithmetic that was tested for overflow.
    Checked,
    Other,
}

/// The points at which the innermost note on a term changes, in order.
type History = SmallVec<[(Point, Option<NoteId>); 2]>;

#[derive(Default)]
pub struct Conditions {
    sources: Vec<Source>,
    /// How many of the sources have been filed.
    filed: usize,
    pub all: PrimaryMap<ConditionId, Condition>,
    pub notes: PrimaryMap<NoteId, Note>,
    history: SecondaryMap<TermId, History>,
    /// The notes that hold at the last point that was asked about, each with the point at which it ends.
    open: Vec<(NoteId, Point)>,
}

impl Conditions {
    pub fn new(sources: Vec<Source>) -> Self {
        Self { sources, ..Self::default() }
    }

    /// The sources have to be filed up to `point`.
    pub fn innermost(&self, term: TermId, point: Point) -> Option<NoteId> {
        let history = self.history.get(term)?;
        history[..history.partition_point(|&(since, _)| since <= point)].last()?.1
    }

    /// The notes on `term` that hold at `point`, the innermost first.
    pub fn on(&self, term: TermId, point: Point) -> impl Iterator<Item = Note> {
        let innermost = self.innermost(term, point).map(|id| self.notes[id]);
        std::iter::successors(innermost, |note| note.outer.map(|id| self.notes[id]))
    }

    fn close_up_to(&mut self, point: Point) {
        while let Some((id, end)) = self.open.pop_if(|(_, end)| *end <= point) {
            let note = self.notes[id];
            self.history[note.term].push((end, note.outer));
        }
    }

    fn add_note(&mut self, mut note: Note, end: Point) -> NoteId {
        note.outer = self.history[note.term].last().and_then(|&(_, innermost)| innermost);
        if let Some(outer) = note.outer.map(|id| self.notes[id]) {
            note.no_wrap |= outer.no_wrap;
            note.is_related |= outer.is_related;
            note.is_signed |= outer.is_signed;
        }
        let id = self.notes.push(note);
        self.history[note.term].push((self.all[note.condition].source.start, Some(id)));
        self.open.push((id, end));
        id
    }
}

impl Solver<'_> {
    /// Files all conditions that start at or before `point`.
    pub(super) fn index_up_to(&mut self, point: Point) {
        while let Some(&source) = self.conditions.sources.get(self.conditions.filed)
            && source.start <= point
        {
            self.conditions.filed += 1;
            self.conditions.close_up_to(source.start);
            self.file_source(source);
        }
        self.conditions.close_up_to(point);
    }

    fn file_source(&mut self, source: Source) {
        let inst = &self.function[source.inst];
        match (&inst.kind, source.to) {
            (Kind::Switch, _) => self.file_cases(source),
            (Kind::Br, Some(to)) if inst.blocks[0] != inst.blocks[1] => {
                let test = self.term(inst.operands[0]);
                self.file_test(test, inst.blocks[0] == to, source);
            }
            (_, None) if let &[assumed] = inst.arguments() => {
                let test = self.term(assumed);
                self.file_test(test, true, source);
            }
            _ => {}
        }
    }

    fn file_cases(&mut self, source: Source) {
        let switch = &self.function[source.inst];
        let is_default = source.to == Some(switch.blocks[0]);
        // For the default, the cases that lead elsewhere.
        let cases = switch.incoming().skip(1).filter(|&(_, to)| (source.to == Some(to)) != is_default);
        let Some(cases) = cases.map(|(case, _)| case.as_int()).collect::<Option<SmallVec<[Bits; 4]>>>()
        else {
            return;
        };
        let bounds: SmallVec<[(Predicate, Bits); 4]> = match (cases.iter().min(), cases.iter().max()) {
            _ if is_default && cases.len() > MAX_EXCLUDED_CASES => return,
            _ if is_default => cases.iter().map(|&case| (Predicate::Ne, case)).collect(),
            (Some(&low), Some(&high)) if low != high => {
                smallvec![(Predicate::Uge, low), (Predicate::Ule, high)]
            }
            _ => cases.iter().map(|&case| (Predicate::Eq, case)).collect(),
        };
        for (predicate, case) in bounds {
            let operands = [self.term(switch.operands[0]), self.constant(case)];
            let test = self.operation(IntOp::ICmp(predicate), Flags::empty(), Some(1), &operands);
            self.file_test(test, true, source);
        }
    }

    /// Files a test, and those that it is made of if it says what they are.
    fn file_test(&mut self, test: TermId, truth: bool, source: Source) {
        let mut pending: SmallVec<[(TermId, bool); 4]> = smallvec![(test, truth)];
        for _ in 0..MAX_TESTS {
            let Some((test, truth)) = pending.pop() else { return };
            if let Some(opposite) = self.terms.as_negation(test) {
                pending.push((opposite, !truth));
            } else if let Some((forced, [first, second])) = self.terms.as_logic(test)
                && forced != truth
            {
                pending.extend([(second, truth), (first, truth)]);
            }
            if self.terms[test].constant().is_none() && self.terms[test].width == Some(1) {
                self.file_condition(Condition { test, truth, source, is_relation: false });
            }
        }
    }

    fn file_condition(&mut self, mut condition: Condition) {
        let Condition { test, truth, source, .. } = condition;
        let (op, flags) = match self.terms[test].shape {
            Shape::Operation { op, flags, .. } => (Some(op), flags),
            _ => (None, Flags::empty()),
        };
        // Breadth first, so that an entry's index gives the id of its note.
        let first_note = self.conditions.notes.next_key().as_u32();
        let mut mentioned: SmallVec<[(TermId, Role); MAX_NOTES]> = smallvec![(test, Role::Test)];
        let mut next = usize::from(!matches!(op, Some(IntOp::ICmp(_) | IntOp::Overflows(_) | IntOp::Trunc)));
        while let Some(&(user, role)) = mentioned.get(next) {
            let user_note = NoteId::from_u32(first_note + next as u32);
            next += 1;
            let Shape::Operation { op, .. } = self.terms[user].shape else { continue };
            // The arm of a `select` that was not taken may be poison.
            let operands = if op == IntOp::Select { &[] } else { self.terms[user].operands() };
            let variables = operands.iter().zip(0..).filter(|&(&id, _)| self.terms[id].constant().is_none());
            let has_several = variables.clone().count() > 1;
            condition.is_relation |= has_several || matches!(op, IntOp::Overflows(_));
            let tells = role != Role::Other
                && (!has_several || matches!(op, IntOp::ICmp(_) | IntOp::And | IntOp::Or));
            for (&operand, position) in variables.take(MAX_NOTES - mentioned.len()) {
                mentioned
                    .push((operand, if tells { Role::Operand(user_note, position) } else { Role::Other }));
            }
        }
        count_steps(mentioned.len());
        let is_signed = condition.is_relation
            && (flags.contains(Flags::SAMESIGN)
                || matches!(op, Some(IntOp::ICmp(order)) if order.is_signed()));
        let note = Note {
            term: test,
            condition: self.conditions.all.push(condition),
            role: Role::Test,
            outer: None,
            no_wrap: Flags::empty(),
            is_related: condition.is_relation,
            is_signed,
        };
        let end = source.scope.map_or(source.start + 1, |block| self.places.end(block));
        for (term, role) in mentioned {
            self.conditions.add_note(Note { term, role, ..note }, end);
        }
        if let (Some(IntOp::Overflows(arithmetic)), false) = (op, truth) {
            let ((op, no_wrap), operands) = (arithmetic.operation(), self.terms[test].operands());
            let operands = [operands[0], operands[1]];
            let term = self.operation(op, Flags::empty(), self.terms[operands[0]].width, &operands);
            self.conditions.add_note(Note { term, role: Role::Checked, no_wrap, ..note }, end);
        }
    }
}
