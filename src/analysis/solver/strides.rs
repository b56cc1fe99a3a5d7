//! What a sum is a multiple of, so that `!=` can mean more than one apart.

use super::linear::{Atom, Linear, gcd};
use super::{Solver, TermId};
use crate::ir::Flags;

/// The operations and PHIs that are looked through.
const MAX_STEPS: u32 = 16;

/// A value that wraps is known only up to a multiple of 2^width, and so of this power of two if that is smaller.
const MAX_STRIDE_BITS: u32 = 24;

impl Solver<'_> {
    /// A positive number of which `sum` is a multiple. A pointer that steps by 4 from `p` is 4 away from `p + 4n`, or
    /// more, as long as it has not met that.
    pub(super) fn stride(&mut self, sum: &Linear) -> i128 {
        self.common_divisor(sum.clone()).map_or(1, i128::from)
    }

    fn common_divisor(&mut self, mut rest: Linear) -> Option<u64> {
        let mut divisor = 0;
        for _ in 0..MAX_STEPS {
            let lateness = |(atom, _): &(Atom, i64)| (self.terms[atom.term].anchor, atom.term);
            let Some((atom, factor)) = rest.atoms().iter().copied().max_by_key(lateness) else {
                return Some(divisor)
                    .filter(|&divisor| divisor > 0 && rest.constant % i128::from(divisor) == 0);
            };
            rest.remove(atom);
            let wrap = 1 << self.terms[atom.term].width?.min(MAX_STRIDE_BITS);
            // The atom is `base` plus a multiple of `period`.
            let (base, period) = if let Some(parts) = self.parts(atom, Flags::empty()) {
                (self.sum_of_parts(&parts)?, if parts.is_exact { 0 } else { wrap })
            } else if let Some((start, step, is_exact)) = self.as_counter(atom) {
                (self.sum(atom.sign, &[(start, 1)])?, if is_exact { step } else { gcd(step, wrap) })
            } else {
                let zeros = self.facts_at(atom.term, self.search.point).zeros().trailing_ones();
                (Linear::default(), wrap.min(1 << zeros.min(MAX_STRIDE_BITS)))
            };
            rest.add(&base, factor)?;
            divisor = gcd(divisor, period.checked_mul(factor.unsigned_abs())?);
            if divisor == 1 {
                break;
            }
        }
        None
    }

    /// For a PHI that gets either one start or itself plus a constant: the start, a divisor of those constants, and
    /// whether no step wraps. A step that is poison makes all later values poison, until the loop starts anew.
    fn as_counter(&mut self, atom: Atom) -> Option<(TermId, u64, bool)> {
        let (phi, block) = self.as_phi(atom.term)?;
        let (mut start, mut step, mut is_exact) = (None, 0, true);
        for (value, _) in self.function[phi].incoming().filter(|&(_, from)| self.places.is_reachable(from)) {
            let value = self.term(value);
            if self.is_above(value, block) {
                if *start.get_or_insert(value) != value {
                    return None;
                }
                continue;
            }
            let parts = self.parts(Atom { term: value, ..atom }, Flags::empty())?;
            let next = self.sum_of_parts(&parts)?;
            if next.atoms() != [(atom, 1)] {
                return None;
            }
            step = gcd(step, next.constant.unsigned_abs().try_into().ok()?);
            is_exact &= parts.is_exact;
        }
        Some((start?, step, is_exact))
    }
}
