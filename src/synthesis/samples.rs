//! The values of a cone's terms on some inputs. They rule out most guesses before any is checked.

use fastrand::Rng;
use smallvec::SmallVec;

use super::cone::{Cone, Expr, Terms, compute, members};
use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp};
use crate::semantics::Lane;

const ROWS: usize = 12;

/// Inputs on which the root is poison say nothing, so more are tried than kept.
const ATTEMPTS_PER_ROW: usize = 3;

/// The inputs on which a guess is tried before it is checked.
const FURTHER_ATTEMPTS: usize = 40;

pub struct Samples<'a> {
    cone: &'a Cone,
    /// The terms that the root needs, without the constants.
    variables: Terms,
    /// A row with just the constants.
    blank: Vec<Lane>,
    /// Row after row, a value for each term. The root's is never poison.
    lanes: Vec<Lane>,
    /// The leaves of which a change alone was seen to change the root. Any replacement has to use them.
    pub needed: Terms,
    constants: SmallVec<[Bits; 8]>,
    random: Rng,
}

impl<'a> Samples<'a> {
    /// `live` holds the terms that the root needs.
    pub fn new(cone: &'a Cone, live: Terms) -> Self {
        Self::seeded(cone, live, 0, ROWS)
    }

    /// Up to `rows` of them.
    pub fn seeded(cone: &'a Cone, live: Terms, seed: u64, rows: usize) -> Self {
        let constants = members(live).filter_map(|term| cone.constant(term)).collect();
        let lanes = Vec::with_capacity((rows + 4) * cone.terms.len());
        let variables = live & cone.terms_where(|term| cone.constant(term).is_none());
        let blank = (0..cone.terms.len()).map(|term| cone.constant(term).map_or(Lane::Poison, Lane::Value));
        let (blank, random): (Vec<_>, _) = (blank.collect(), Rng::with_seed(seed));
        let mut row = blank.clone();
        let mut samples = Self { cone, variables, blank, lanes, needed: 0, constants, random };
        for attempt in 0..ATTEMPTS_PER_ROW * rows {
            // Arbitrary values come first, since they tell most guesses apart at once.
            if samples.draw(&mut row, attempt < 2) {
                samples.lanes.extend_from_slice(&row);
            }
            if samples.lanes.len() == rows * row.len() {
                break;
            }
        }
        let leaves = members(variables).filter(|&term| cone.terms[term].operation.is_none());
        let needed = leaves.filter(|&leaf| samples.depends_on(leaf, &mut row));
        samples.needed = needed.fold(0, |all, leaf| all | 1 << leaf);
        samples
    }

    /// Fills the variables of `row` at random. False if that cannot occur, or makes the root poison.
    ///
    /// A leaf often takes a value near that of an earlier term, or else `a + b == c` would never be true.
    fn draw(&mut self, row: &mut [Lane], is_arbitrary: bool) -> bool {
        let mut earlier = SmallVec::<[Bits; 16]>::new();
        for index in members(self.variables) {
            let term = &self.cone.terms[index];
            if term.operation.is_none() {
                let wanted = if is_arbitrary {
                    self.random.u128(..)
                } else {
                    telling_value(&mut self.random, term.width, &self.constants, &earlier)
                };
                row[index] = Lane::Value(within(&term.facts, Bits::new(term.width, wanted)));
            }
            if !self.compute(row, index) {
                return false;
            } else if let Lane::Value(value) = row[index]
                && term.width > 1
            {
                earlier.push(value);
            }
        }
        row[self.cone.root()] != Lane::Poison
    }

    /// Tries `guess` on more inputs, which is much cheaper than checking it, and keeps one on which it is wrong.
    pub fn refutes(&mut self, guess: &Expr) -> bool {
        let (last, mut row) = (self.rows(), self.blank.clone());
        for _ in 0..FURTHER_ATTEMPTS {
            if self.draw(&mut row, false) {
                self.lanes.extend_from_slice(&row);
                if self.evaluate(last, guess) != row[self.cone.root()] {
                    return true;
                }
                self.lanes.truncate(last * row.len());
            }
        }
        false
    }

    /// Whether some row gives another root when it takes the value of `leaf` from the row before.
    fn depends_on(&self, leaf: usize, scratch: &mut [Lane]) -> bool {
        let rows = self.lanes.chunks(scratch.len());
        rows.clone().zip(rows.skip(1)).any(|(before, row)| {
            scratch.copy_from_slice(row);
            scratch[leaf] = before[leaf];
            before[leaf] != row[leaf] && self.complete(scratch) && scratch.last() != row.last()
        })
    }

    /// Keeps the row with the leaves in `row` if it can occur and says something.
    pub fn add(&mut self, row: &mut [Lane]) {
        if self.complete(row) {
            self.lanes.extend_from_slice(row);
        }
    }

    /// Computes the operations from the leaves. False if that cannot occur, or makes the root poison.
    fn complete(&self, row: &mut [Lane]) -> bool {
        members(self.variables).all(|index| self.compute(row, index)) && row[self.cone.root()] != Lane::Poison
    }

    /// Computes one term, unless it is a leaf. False if its facts rule the value out.
    #[inline]
    fn compute(&self, row: &mut [Lane], index: usize) -> bool {
        let term = &self.cone.terms[index];
        if let Some(operation) = &term.operation {
            let mut operands = [Lane::Poison; 3];
            operands.iter_mut().zip(&operation.operands).for_each(|(lane, &operand)| *lane = row[operand]);
            row[index] =
                compute(operation.op, operation.flags, term.width, &operands[..operation.operands.len()]);
        }
        (term.operation.is_some() && !term.is_assumed)
            || row[index].value().map_or(!term.facts.is_not_poison(), |value| term.facts.admits(value))
    }

    pub fn rows(&self) -> usize {
        self.lanes.len() / self.cone.terms.len()
    }

    #[inline(always)]
    pub fn evaluate(&self, row: usize, expr: &Expr) -> Lane {
        match expr {
            Expr::Term(term) => self.get(row, *term),
            Expr::Constant(value) => Lane::Value(*value),
            Expr::Apply(op, width, operands) => self.apply(row, *op, *width, operands),
        }
    }

    fn apply(&self, row: usize, op: IntOp, width: u32, operands: &[Expr]) -> Lane {
        let mut lanes = [Lane::Poison; 3];
        lanes.iter_mut().zip(operands).for_each(|(lane, operand)| *lane = self.evaluate(row, operand));
        compute(op, Flags::empty(), width, &lanes[..operands.len()])
    }

    pub fn get(&self, row: usize, term: usize) -> Lane {
        self.lanes[row * self.cone.terms.len() + term]
    }
}

/// A value at or near which operations tend to change their behaviour.
fn telling_value(random: &mut Rng, width: u32, constants: &[Bits], earlier: &[Bits]) -> u128 {
    let constant = |random: &mut Rng| {
        let chosen = constants.get(random.u32(..constants.len().max(1) as u32) as usize);
        chosen.map_or(0, |constant| constant.signed() as u128)
    };
    let centre = match random.u8(..10) {
        0 => return random.u128(..),
        1 => return random.u128(..) >> (Bits::MAX_WIDTH - 1 - random.u32(..width)),
        2 => 0,
        3 => 1 << (width - 1),
        4 => 1 << random.u32(..width),
        5 => constant(random).wrapping_sub(constant(random)),
        6 | 7 if !earlier.is_empty() => earlier[random.u32(..earlier.len() as u32) as usize].signed() as u128,
        _ => constant(random),
    };
    centre.wrapping_add_signed([0, 0, 1, -1][random.u8(..4) as usize])
}

/// `value`, or another that is likelier to have the facts.
fn within(facts: &Facts, value: Bits) -> Bits {
    let with_known_bits = |value: u128, width| Bits::new(width, value & !facts.zeros() | facts.ones());
    let (width, value) = (value.width(), with_known_bits(value.unsigned(), value.width()));
    if facts.admits(value) {
        return value;
    } else if facts.has_at_most_one_bit() {
        return with_known_bits(1 << (value.unsigned() % u128::from(width)), width);
    }
    let ((umin, umax), (smin, smax)) = (facts.unsigned_range(), facts.signed_range());
    let (start, span) = [(umin, umax - umin), (smin as u128, smax.abs_diff(smin))]
        .into_iter()
        .min_by_key(|arc| arc.1)
        .unwrap_or_default();
    with_known_bits(start.wrapping_add(value.unsigned() % span.saturating_add(1)), width)
}
