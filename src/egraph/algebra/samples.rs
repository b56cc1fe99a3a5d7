//! The values of a cone's terms on some inputs. They rule out most guesses before any is checked.

use fastrand::Rng;
use smallvec::SmallVec;

use super::cone::{Cone, Expr, Terms, compute, members};
use crate::analysis::Facts;
use crate::ir::{Bits, Flags};
use crate::semantics::Lane;

const ROWS: usize = 20;

/// Inputs on which the root is poison say nothing, so more are tried than kept.
const ATTEMPTS: usize = 3 * ROWS;

pub struct Samples<'a> {
    cone: &'a Cone,
    live: Terms,
    /// Row after row, a value for each term. The root's is never poison.
    lanes: Vec<Lane>,
}

impl<'a> Samples<'a> {
    /// The work of making them.
    pub const STEPS_PER_TERM: u32 = ROWS as u32;

    /// `live` holds the terms that the root needs.
    pub fn new(cone: &'a Cone, live: Terms) -> Self {
        let mut samples = Self { cone, live, lanes: Vec::with_capacity((ROWS + 4) * cone.terms.len()) };
        let constants: SmallVec<[Bits; 8]> = members(live).filter_map(|term| cone.constant(term)).collect();
        let leaves = live & cone.terms_where(|term| cone.terms[term].operation.is_none());
        let mut random = Rng::with_seed(0);
        let mut row = vec![Lane::Poison; cone.terms.len()];
        for attempt in 0..ATTEMPTS {
            let mut previous = None;
            for leaf in members(leaves) {
                let term = &cone.terms[leaf];
                let value = cone.constant(leaf).unwrap_or_else(|| {
                    // Arbitrary values come first, since they tell most guesses apart at once.
                    let wanted = if attempt < 2 {
                        random.u128(..)
                    } else {
                        telling_value(&mut random, term.width, &constants, previous)
                    };
                    *previous.insert(within(&term.facts, Bits::new(term.width, wanted)))
                });
                row[leaf] = Lane::Value(value);
            }
            samples.add(&mut row);
            if samples.rows() == ROWS {
                break;
            }
        }
        samples
    }

    /// Computes the operations from the leaves in `row`, and keeps it if it can occur and says something.
    pub fn add(&mut self, row: &mut [Lane]) {
        for index in members(self.live) {
            let term = &self.cone.terms[index];
            if let Some(operation) = &term.operation {
                let mut operands = [Lane::Poison; 3];
                operands
                    .iter_mut()
                    .zip(&operation.operands)
                    .for_each(|(lane, &operand)| *lane = row[operand]);
                row[index] =
                    compute(operation.op, operation.flags, term.width, &operands[..operation.operands.len()]);
            }
            let can_occur =
                || row[index].value().map_or(!term.facts.is_not_poison(), |value| term.facts.admits(value));
            if (term.is_assumed || term.operation.is_none()) && !can_occur() {
                return;
            }
        }
        if row[self.cone.root()] != Lane::Poison {
            self.lanes.extend_from_slice(row);
        }
    }

    pub fn rows(&self) -> usize {
        self.lanes.len() / self.cone.terms.len()
    }

    #[inline]
    pub fn evaluate(&self, row: usize, expr: &Expr) -> Lane {
        match expr {
            Expr::Term(term) => self.get(row, *term),
            Expr::Constant(value) => Lane::Value(*value),
            Expr::Apply(op, width, operands) => {
                let lanes: SmallVec<[Lane; 3]> =
                    operands.iter().map(|operand| self.evaluate(row, operand)).collect();
                compute(*op, Flags::empty(), *width, &lanes)
            }
        }
    }

    pub fn get(&self, row: usize, term: usize) -> Lane {
        self.lanes[row * self.cone.terms.len() + term]
    }
}

/// A value at or near which operations tend to change their behaviour.
fn telling_value(random: &mut Rng, width: u32, constants: &[Bits], previous: Option<Bits>) -> u128 {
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
        6 | 7 => previous.map_or_else(|| constant(random), |value| value.signed() as u128),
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
