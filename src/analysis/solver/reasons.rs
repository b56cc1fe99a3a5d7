//! What an answer rests on, in terms of the function.

use std::fmt::Write as _;

use super::linear::{Atom, Linear, Sign};
use super::search::Ground;
use super::terms::Shape;
use super::{Check, Knowledge, MAX_SURVEYED, Point, Purpose, Question, TermId};
use crate::analysis::Facts;
use crate::ir::{BlockId, Function, InstId, Value};

/// The operations without a name that are written out, one inside the other.
const MAX_SPELLED_DEPTH: u32 = 3;

#[derive(Clone, PartialEq)]
pub enum Reason {
    /// The edge of this branch or switch to a block, or this assumption.
    Condition(InstId, Option<BlockId>),
    /// The inequality holds on each edge into the block.
    Invariant(Inequality, BlockId),
    /// This PHI of a loop has these facts in every turn.
    Range(InstId, BlockId, Facts),
    /// The inequality would have given the answer, but is not known to hold on the edge from one block to the other.
    Failure(Inequality, BlockId, BlockId),
}

/// It compares whole numbers, which do not wrap.
#[derive(Clone, PartialEq)]
pub struct Inequality(pub(super) Linear);

impl Knowledge {
    /// The question that [`super::Solver::decide`] has asked about an instruction, if any.
    pub fn question_about(&self, inst: InstId) -> Option<Question> {
        let test = self.terms.of_inst(inst)?;
        Some(Question { test, point: self.places.of(inst), purpose: Purpose::Instruction })
    }

    /// The same for [`super::Solver::always_passes`].
    pub fn question_about_check(&self, check: Check, function: &Function) -> Option<Question> {
        let test = self.terms.of_inst(function[check.branch].operands[0].as_inst()?)?;
        Some(Question { test, point: self.places.of(check.branch), purpose: Purpose::Check(check.passes_if) })
    }

    /// Why a question that has been asked got its answer, or got none.
    pub fn reasons(&self, question: Question) -> Vec<Reason> {
        let mut found = Vec::new();
        for &ground in self.answers.get(&question).iter().flat_map(|answer| &answer.grounds) {
            let claim = |id| Inequality(Linear::clone(&self.invariants.all[id].claim));
            match ground {
                Ground::Condition(id) => {
                    let source = self.conditions.all[id].source;
                    found.push(Reason::Condition(source.inst, source.to));
                }
                Ground::Invariant(id) => {
                    found.push(Reason::Invariant(claim(id), self.invariants.all[id].block))
                }
                Ground::Failure(id, from) => {
                    found.push(Reason::Failure(claim(id), from, self.invariants.all[id].block))
                }
                Ground::Ranges(term, point) => self.add_reasons_for_ranges(term, point, &mut found),
            }
        }
        let is_first = |&(index, reason): &(usize, &Reason)| !found[..index].contains(reason);
        found.iter().enumerate().filter(is_first).map(|(_, reason)| reason.clone()).collect()
    }

    /// The invariant that gives a PHI its facts, if it is in a loop and they bound it.
    pub fn range_of(&self, phi: InstId) -> Option<Reason> {
        let (facts, block) = (self.ranges.settled(self.terms.of_inst(phi)?)?, self.places.block_of(phi));
        let is_invariant = self.places.is_header(block) && !facts.is_any_value();
        if is_invariant { Some(Reason::Range(phi, block, facts.without_guarantees())) } else { None }
    }

    fn add_reasons_for_ranges(&self, term: TermId, point: Point, found: &mut Vec<Reason>) {
        let mut pending = vec![term];
        for _ in 0..MAX_SURVEYED {
            let Some(term) = pending.pop() else { return };
            if let Some(note) = self.conditions.on(term, point).next() {
                let source = self.conditions.all[note.condition].source;
                found.push(Reason::Condition(source.inst, source.to));
            }
            match self.terms[term].shape {
                Shape::Phi(phi) => found.extend(self.range_of(phi)),
                _ => pending.extend(self.terms[term].operands()),
            }
        }
    }

    /// Such as `%i + 1 <= %n`, where `name` writes the values. One that is read with its sign is `signed(%i)`.
    pub fn spell(&self, Inequality(claim): &Inequality, name: &dyn Fn(Value) -> String) -> String {
        let side = |direction: i64| {
            let atoms = claim.atoms().iter().filter(|&&(_, factor)| factor.signum() == direction);
            let mut parts = Vec::from_iter(atoms.map(|&(Atom { term, sign }, factor)| {
                let mut text = if factor.abs() == 1 { String::new() } else { format!("{} * ", factor.abs()) };
                _ = match (sign, self.spell_term(term, name, MAX_SPELLED_DEPTH)) {
                    (Sign::Signed, value) => write!(text, "signed({value})"),
                    (Sign::Unsigned, value) => write!(text, "{value}"),
                };
                text
            }));
            if claim.constant.signum() == direction.into() {
                parts.push(claim.constant.unsigned_abs().to_string());
            }
            if parts.is_empty() { "0".into() } else { parts.join(" + ") }
        };
        format!("{} <= {}", side(-1), side(1))
    }

    fn spell_term(&self, id: TermId, name: &dyn Fn(Value) -> String, depth: u32) -> String {
        let term = &self.terms[id];
        match (term.shape, term.name) {
            (Shape::Constant(bits), _) => bits.to_string(),
            (Shape::Leaf(value), _) => name(value),
            (Shape::Phi(inst), _) | (_, Some(inst)) => name(inst.into()),
            _ if depth == 0 => "...".into(),
            (Shape::Operation { op, .. }, None) => {
                let operands =
                    term.operands().iter().map(|&operand| self.spell_term(operand, name, depth - 1));
                format!("({} {})", op.name(), operands.collect::<Vec<_>>().join(" "))
            }
        }
    }
}
