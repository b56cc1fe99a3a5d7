//! Decides whether an expression refines the root of a cone, on all values of the leaves and on poison.

use smallvec::SmallVec;

use super::circuit::{Word, constant};
use super::cone::{Cone, Expr, Terms, members};
use super::diagram::{Bit, Diagrams, Level};
use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::semantics::Lane;

pub enum Verdict {
    Refines,
    /// Values for all terms, of which those of the leaves tell the two apart.
    Differs(Vec<Vec<Lane>>),
    OutOfFuel,
}

pub struct Checker<'a> {
    cone: &'a Cone,
    pub diagrams: Diagrams,
    /// Terms that the root does not need have no bits.
    words: Vec<Word>,
    /// Where the facts hold and the root is not poison.
    cares: Bit,
}

/// What a variable stands for. It is in the lowest bits of its level.
#[derive(Clone, Copy)]
enum Role {
    Digit,
    Sign,
    Poison,
}

const ROLES: Level = 4;

/// Where a leaf's variables go. Diagrams stay small if bits that meet are neighbours, the higher first,
/// and if what steers a shift comes before them all.
#[derive(Clone, Copy, Default)]
struct Placement {
    shifted_by: i32,
    steers: bool,
}

impl Placement {
    fn level(self, leaf: usize, place: u32, role: Role) -> Level {
        const MIDDLE: i32 = 1 << 15;
        let rank = match role {
            Role::Poison => 0,
            _ if self.steers => Bits::MAX_WIDTH - place,
            _ => (MIDDLE - self.shifted_by) as u32 - place,
        };
        (rank * Terms::BITS + leaf as u32) * ROLES + role as u32
    }
}

fn placements(cone: &Cone, live: Terms) -> Vec<Placement> {
    let mut placements = vec![Placement::default(); cone.terms.len()];
    for term in (0..cone.terms.len()).rev().filter(|term| live >> term & 1 == 1) {
        let Some(operation) = &cone.terms[term].operation else { continue };
        let own = placements[term];
        for (position, &operand) in operation.operands.iter().enumerate() {
            let amount = || {
                cone.constant(operation.operands[1])
                    .map_or(0, |amount| amount.unsigned().min(Bits::MAX_WIDTH.into()) as i32)
            };
            let (shifted_by, steers) = match (operation.op, position) {
                (IntOp::Shl, 0) => (amount(), false),
                (IntOp::LShr | IntOp::AShr, 0) => (-amount(), false),
                (IntOp::Shl | IntOp::LShr | IntOp::AShr, 1) | (IntOp::FShl | IntOp::FShr, 2) => (0, true),
                _ => (0, cone.terms[operand].width == 1 && cone.terms[operand].operation.is_none()),
            };
            placements[operand].shifted_by = own.shifted_by + shifted_by;
            placements[operand].steers |= own.steers || steers;
        }
    }
    placements
}

impl<'a> Checker<'a> {
    /// `live` holds the terms that the root needs.
    pub fn new(cone: &'a Cone, live: Terms, fuel: u32) -> Self {
        let words = vec![Word { bits: Vec::new(), poison: Bit::FALSE }; cone.terms.len()];
        let mut checker = Self { cone, diagrams: Diagrams::new(fuel), words, cares: Bit::TRUE };
        let placements = placements(cone, live);
        for index in members(live) {
            let term = &cone.terms[index];
            checker.words[index] = match &term.operation {
                None => checker.leaf(index, placements[index]),
                Some(operation) => {
                    let operands: SmallVec<[_; 3]> =
                        operation.operands.iter().map(|&operand| &checker.words[operand]).collect();
                    checker.diagrams.operate(operation.op, operation.flags, term.width, &operands)
                }
            };
            if term.is_assumed || term.operation.is_none() {
                checker.assume(index, &term.facts);
            }
        }
        checker.cares = checker.diagrams.and(checker.cares, !checker.words[cone.root()].poison);
        checker
    }

    fn leaf(&mut self, index: usize, placement: Placement) -> Word {
        let (width, facts) = (self.cone.terms[index].width, &self.cone.terms[index].facts);
        let mut variable = |place, role| self.diagrams.variable(placement.level(index, place, role));
        let poison = if facts.is_not_poison() { Bit::FALSE } else { variable(0, Role::Poison) };
        let bit = |place: u32| match ((facts.zeros() | facts.ones()) >> place & 1, facts.ones() >> place & 1)
        {
            (1, value) => Bit::constant(value == 1),
            _ => variable(place, if place == width - 1 { Role::Sign } else { Role::Digit }),
        };
        Word { bits: (0..width).map(bit).collect(), poison }
    }

    fn assume(&mut self, index: usize, facts: &Facts) {
        let (diagrams, word, width) = (&mut self.diagrams, &self.words[index], self.cone.terms[index].width);
        let ((umin, umax), (smin, smax)) = (facts.unsigned_range(), facts.signed_range());
        let bounds = [
            (Predicate::Uge, Bits::new(width, umin), Bits::zero(width)),
            (Predicate::Ule, Bits::new(width, umax), Bits::all_ones(width)),
            (Predicate::Sge, Bits::from_signed(width, smin), Bits::signed_min(width)),
            (Predicate::Sle, Bits::from_signed(width, smax), Bits::signed_max(width)),
        ];
        let mut holds = Bit::TRUE;
        let mut any_set = Bit::FALSE;
        for (place, &bit) in word.bits.iter().enumerate() {
            if (facts.zeros() | facts.ones()) >> place & 1 == 1 {
                holds = diagrams.and(holds, if facts.ones() >> place & 1 == 1 { bit } else { !bit });
            }
            if facts.has_at_most_one_bit() {
                let is_second = diagrams.and(bit, any_set);
                (holds, any_set) = (diagrams.and(holds, !is_second), diagrams.or(any_set, bit));
            }
        }
        for (predicate, bound, _) in bounds.into_iter().filter(|(_, bound, widest)| bound != widest) {
            let within = diagrams.compare(predicate, &word.bits, &constant(bound));
            holds = diagrams.and(holds, within);
        }
        let holds = diagrams.choose(word.poison, Bit::constant(!facts.is_not_poison()), holds);
        self.cares = diagrams.and(self.cares, holds);
    }

    fn word(&mut self, expr: &Expr) -> Word {
        match expr {
            Expr::Term(term) => self.words[*term].clone(),
            Expr::Constant(value) => Word { bits: constant(*value), poison: Bit::FALSE },
            Expr::Apply(op, width, operands) => {
                let words: Vec<_> = operands.iter().map(|operand| self.word(operand)).collect();
                self.diagrams.operate(*op, Flags::empty(), *width, &words.iter().collect::<Vec<_>>())
            }
        }
    }

    /// All uses of a leaf are taken to see one value.
    pub fn check(&mut self, expr: &Expr) -> Verdict {
        let word = self.word(expr);
        let mut wrong = self.diagrams.and(self.cares, word.poison);
        for (&own, &other) in self.words[self.cone.root()].bits.iter().zip(&word.bits) {
            if wrong == Bit::FALSE {
                let differ = self.diagrams.xor(own, other);
                wrong = self.diagrams.and(self.cares, differ);
            }
        }
        match wrong {
            _ if self.diagrams.fuel == 0 => Verdict::OutOfFuel,
            Bit::FALSE => Verdict::Refines,
            _ => Verdict::Differs(self.corners(wrong)),
        }
    }

    /// The least and the greatest members of a set, signed and unsigned. They show where it ends.
    fn corners(&self, set: Bit) -> Vec<Vec<Lane>> {
        let corner = |(digit, sign): (bool, bool)| {
            let variables =
                self.diagrams.witness(set, move |level| [digit, sign, false][(level % ROLES) as usize]);
            let lane = |(word, term): (&Word, &super::cone::Term)| {
                if word.bits.is_empty()
                    || term.operation.is_some()
                    || self.diagrams.value(word.poison, &variables)
                {
                    return Lane::Poison;
                }
                let value = word
                    .bits
                    .iter()
                    .rev()
                    .fold(0, |high, &bit| high << 1 | u128::from(self.diagrams.value(bit, &variables)));
                Lane::Value(Bits::new(term.width, value))
            };
            self.words.iter().zip(&self.cone.terms).map(lane).collect()
        };
        let mut corners: Vec<_> =
            [(false, false), (false, true), (true, true), (true, false)].map(corner).into();
        corners.dedup();
        corners
    }
}
