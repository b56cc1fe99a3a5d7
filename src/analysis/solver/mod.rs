//! Decides tests such as `i + 1 < n` at a place in a function, from the branches that dominate that place, from what
//! the operations mean, and by induction over the turns of loops.
//!
//! Nothing is computed until a question leads to it, and each question has a fixed amount of work.
//!
//! | File | Has |
//! |---|---|
//! | `places` | a number for each place, so that a condition holds in an interval |
//! | `terms` | the values as expressions, in which duplicates are one |
//! | `conditions` | for each term, the branches and assumptions that mention it |
//! | `ranges` | the bits and ranges of a term at a place, also around loops |
//! | `linear`, `bounds`, `strides` | inequalities over whole numbers, and those that operations and conditions give |
//! | `search` | the proof of one inequality from others |
//! | `effort` | how hard that is tried |
//! | `induction`, `candidates` | the inequalities that hold whenever a block is entered, and those that may |
//! | `reasons` | what an answer rests on, for explanations |
//!
//! # What an answer means
//!
//! An answer is about the function as it is written: in each run that has no undefined behaviour, whenever control
//! is at the place, the test has that value *or is poison*. So any number of answers can be used at once, also if one
//! rests on a branch that another decides, or on a flag that is dropped later.
//!
//! - **Wrapping.** The proofs count in whole numbers. An operation is its exact result only where a flag, a passed
//!   overflow check or another proof says that it does not wrap.
//! - **Poison.** A flag or a range says nothing of a value that is poison. So a proof speaks only of values that
//!   would make the test poison too, or a branch that was taken undefined. A division that would trap counts as poison.
//! - **Turns of a loop.** A term stands for its latest value. If a definition dominates a place, none of its operands
//!   can have been computed again since, so all terms that are available at a place agree with their definitions.
//!   A proof goes back to an earlier turn only along an edge, and forgets there what it knew of the later one.
//! - **`undef`.** A proof gives a value the same number at each use, which is one of the choices that `undef` allows.
//!   That is enough to replace the test. A guard has to hold for all choices: see [`Purpose::Guard`].

mod bounds;
mod candidates;
mod conditions;
mod effort;
mod induction;
mod linear;
mod places;
mod ranges;
mod reasons;
mod search;
mod strides;
mod terms;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::conditions::Conditions;
use self::effort::Effort;
use self::induction::Invariants;
use self::places::Places;
pub use self::places::Point;
use self::ranges::Ranges;
pub use self::reasons::Reason;
use self::search::{Ground, Search};
pub use self::terms::TermId;
use self::terms::{Shape, Terms};
use super::Facts;
use crate::ir::{BlockId, Cfg, Dominators, Function, InstId, IntOp, Kind, Module, Value};

/// The terms below a test that are looked at to see whether it is worth a search, and how it depends on `undef`.
const MAX_SURVEYED: usize = 24;

/// All that has been found out about one function. It is valid until the function changes.
#[derive(Default)]
pub struct Knowledge {
    places: Places,
    terms: Terms,
    conditions: Conditions,
    ranges: Ranges,
    invariants: Invariants,
    search: Search,
    answers: FxHashMap<Question, Answer>,
}

/// [`Knowledge`] with the function that it is about.
pub struct Solver<'a> {
    function: &'a Function,
    module: &'a Module,
    places: &'a Places,
    terms: &'a mut Terms,
    conditions: &'a mut Conditions,
    ranges: &'a mut Ranges,
    invariants: &'a mut Invariants,
    search: &'a mut Search,
    answers: &'a mut FxHashMap<Question, Answer>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question {
    /// A term of one bit.
    pub test: TermId,
    pub point: Point,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// To replace an instruction with a constant. The caller knows bits and ranges itself, so a test that has
    /// nothing else to go by is left open at once.
    Instruction,
    /// To show that a run-time check always has this value. Most are worth the effort.
    Check(bool),
    /// To show that the guard of a rule is true, for each choice of `undef` at each use.
    ///
    /// If the test mentions a value that may be `undef` only once, each choice is one in which all uses agree, and so
    /// is covered by a proof. A PHI that may be `undef` hides further mentions, so then no proof looks into PHIs.
    Guard,
}

/// A branch of which one edge leads to a block that ends in `unreachable`, as one with a trap or a panic does.
#[derive(Clone, Copy)]
pub struct Check {
    pub branch: InstId,
    pub passes_if: bool,
}

impl Check {
    pub fn at_end_of(block: BlockId, function: &Function) -> Option<Self> {
        let fails = |block: BlockId| function[function.terminator(block)].kind == Kind::Unreachable;
        let branch = function.terminator(block);
        match (&function[branch].kind, &function[branch].blocks[..]) {
            (Kind::Br, &[yes, no]) if fails(yes) != fails(no) => Some(Self { branch, passes_if: fails(no) }),
            _ => None,
        }
    }
}

struct Answer {
    truth: Option<bool>,
    grounds: Vec<Ground>,
}

/// What lies below a test.
#[derive(Default)]
struct Survey {
    leaves: SmallVec<[TermId; 8]>,
    repeats_a_leaf: bool,
    has_phi: bool,
    has_loop: bool,
    /// Whether a condition that holds here mentions one of the terms.
    is_tested: bool,
    /// Whether such a condition is about several values, or about overflow.
    is_related: bool,
    has_signed_condition: bool,
}

impl Knowledge {
    /// Unless it `uses_conditions`, it learns nothing from branches and assumptions.
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators, uses_conditions: bool) -> Self {
        let (places, sources) = Places::new(function, cfg, dominators);
        let conditions = Conditions::new(if uses_conditions { sources } else { Vec::new() });
        Self { places, conditions, terms: Terms::new(function), ..Self::default() }
    }

    /// Takes the arguments, the loads and the results of calls to be neither `undef` nor poison.
    pub fn assume_noundef(&mut self) {
        self.ranges.assumes_noundef = true;
    }

    /// Has every search try as hard as one for a check does.
    pub fn take_time(&mut self) {
        self.search.allowance.is_unlimited = true;
    }

    /// Whether a search was cut short because of the failures before it.
    pub fn has_run_out(&self) -> bool {
        self.search.allowance.has_run_out
    }

    pub fn solver<'a>(&'a mut self, function: &'a Function, module: &'a Module) -> Solver<'a> {
        let Self { places, terms, conditions, ranges, invariants, search, answers } = self;
        Solver { function, module, places, terms, conditions, ranges, invariants, search, answers }
    }

    /// The place just before `inst`.
    pub fn point_of(&self, inst: InstId) -> Point {
        self.places.of(inst)
    }

    pub fn block_of(&self, inst: InstId) -> BlockId {
        self.places.block_of(inst)
    }

    /// The place at which the PHIs of `block` have got their values.
    pub fn top_of(&self, block: BlockId) -> Point {
        self.places.top(block)
    }
}

impl Solver<'_> {
    /// The value that `test` has just before `inst`, unless it is poison.
    pub fn decide(&mut self, test: Value, inst: InstId, purpose: Purpose) -> Option<bool> {
        let question = Question { test: self.term(test), point: self.places.of(inst), purpose };
        self.answer(question)
    }

    pub fn always_passes(&mut self, Check { branch, passes_if }: Check) -> bool {
        self.decide(self.function[branch].operands[0], branch, Purpose::Check(passes_if)) == Some(passes_if)
    }

    /// Whether a guard is known to hold on an edge. None if its values are not there.
    pub fn holds_on_edge(&mut self, test: TermId, from: BlockId, to: BlockId) -> Option<bool> {
        let point = self.places.edge(self.function, from, to);
        if !self.terms[test].is_there_at(point) {
            return None;
        }
        Some(self.answer(Question { test, point, purpose: Purpose::Guard }) == Some(true))
    }

    /// What holds of a PHI or another leaf wherever it is used.
    pub fn facts_of(&mut self, leaf: Value) -> Facts {
        let term = self.term(leaf);
        self.ranges.begin();
        self.facts_at(term, self.terms[term].anchor)
    }

    pub fn answer(&mut self, question: Question) -> Option<bool> {
        if let Some(answer) = self.answers.get(&question) {
            return answer.truth;
        } else if !self.terms[question.test].is_there_at(question.point) {
            return None;
        }
        self.index_up_to(question.point);
        self.ranges.begin();
        let effort = self.search.allowance.effort(question.purpose, question.point);
        self.search.begin(question, effort);
        let truth = self.solve(question);
        let mut grounds = std::mem::take(&mut self.search.grounds);
        match truth {
            Some(_) => grounds.push(Ground::Ranges(question.test, question.point)),
            None => {
                self.search.allowance.note_failure(effort, self.search.spent);
                grounds = Vec::from_iter(self.search.failure);
            }
        }
        // Rules ask the same again and again, while an instruction is asked about once.
        if !grounds.is_empty() || question.purpose == Purpose::Guard {
            self.answers.insert(question, Answer { truth, grounds });
        }
        truth
    }

    fn solve(&mut self, Question { test, point, purpose }: Question) -> Option<bool> {
        let survey = self.survey(test, point);
        let is_order =
            !matches!(self.terms[test].shape, Shape::Operation { op: IntOp::ICmp(p), .. } if p.is_equality());
        let is_worth_a_search = match survey.leaves.len() {
            // Only a chain of conditions is short enough for a slight search.
            _ if self.search.effort == Effort::SLIGHT && !(survey.is_related && is_order) => {
                self.search.allowance.has_run_out = true;
                false
            }
            _ if survey.is_related || survey.repeats_a_leaf || matches!(purpose, Purpose::Check(_)) => true,
            0 | 1 => survey.has_loop && is_order,
            _ => survey.is_tested || survey.has_phi,
        };
        if !is_worth_a_search && !survey.is_tested {
            return None;
        } else if let Some(bit) = self.facts_at(test, point).constant() {
            return Some(!bit.is_zero());
        } else if !is_worth_a_search {
            return None;
        }
        self.search.tries_signed_equality = survey.has_signed_condition;
        let truths: &[bool] = match purpose {
            Purpose::Instruction => &[true, false],
            Purpose::Check(truth) => &[truth],
            Purpose::Guard => {
                self.search.opens_phis &= self.may_open_phis(test, point)?;
                // Many rules ask whether one value is small, and its facts know all but a chain to a constant.
                if survey.leaves.len() == 1 {
                    (self.search.opens_phis, self.search.effort) = (false, Effort::SLIGHT);
                }
                &[true]
            }
        };
        truths.iter().copied().find(|&truth| self.proves(test, truth))
    }

    fn survey(&self, test: TermId, point: Point) -> Survey {
        let (mut survey, mut pending): (_, SmallVec<[TermId; 8]>) = (Survey::default(), smallvec![test]);
        for _ in 0..MAX_SURVEYED {
            let Some(id) = pending.pop() else { break };
            if let Some(note) = self.conditions.innermost(id, point) {
                let note = &self.conditions.notes[note];
                survey.is_tested = true;
                survey.is_related |= note.is_related;
                survey.has_signed_condition |= note.is_signed;
            }
            match self.terms[id].shape {
                Shape::Constant(_) => {}
                Shape::Operation { .. } => pending.extend_from_slice(self.terms[id].operands()),
                _ if survey.leaves.contains(&id) => survey.repeats_a_leaf = true,
                Shape::Phi(phi) => {
                    survey.has_phi = true;
                    survey.has_loop |= self.places.is_header(self.places.block_of(phi));
                    survey.leaves.push(id);
                }
                Shape::Leaf(_) => survey.leaves.push(id),
            }
        }
        survey
    }

    /// Whether a proof of a [guard](Purpose::Guard) may look into PHIs. None if no proof would do.
    fn may_open_phis(&mut self, test: TermId, point: Point) -> Option<bool> {
        let (mut choices, mut pending): (SmallVec<[TermId; 8]>, SmallVec<[TermId; 8]>) =
            (SmallVec::new(), smallvec![test]);
        for _ in 0..MAX_SURVEYED {
            let Some(id) = pending.pop() else {
                return Some(choices.iter().all(|&id| !matches!(self.terms[id].shape, Shape::Phi(_))));
            };
            if self.facts_at(id, point).is_not_undef() {
                continue;
            }
            match self.terms[id].shape {
                Shape::Operation { .. } => pending.extend_from_slice(self.terms[id].operands()),
                _ if choices.contains(&id) => return None,
                _ => choices.push(id),
            }
        }
        None
    }
}
