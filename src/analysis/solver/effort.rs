//! How hard a search tries.
//!
//! Nearly all tests in a program can go either way, and a search for the proof of one fails wherever it turns. One that
//! is going to succeed soon proves some part. So a search is bounded by the goals that fail in a row, and code in which
//! many searches have just come to nothing gets only slight ones.

use super::{Point, Purpose};

/// The goals that failed searches may use up in a short stretch of code, and the points that make up for one.
const ALLOWANCE: u32 = 96;
const POINTS_PER_GOAL: u32 = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Effort {
    /// The goals that one attempt may look at, and those that may fail in a row.
    pub fuel: u32,
    pub patience: u32,
}

impl Effort {
    /// Enough to follow a chain of conditions that has no wrong turns. It tries no induction.
    pub const SLIGHT: Self = Self { fuel: 32, patience: 1 };
    pub const USUAL: Self = Self { fuel: 96, patience: 16 };
    pub const THOROUGH: Self = Self { fuel: 256, patience: 24 };
}

#[derive(Default)]
pub struct Allowance {
    pub is_unlimited: bool,
    /// Whether a search has failed that got only a slight effort.
    pub has_run_out: bool,
    /// The goals that were looked at in vain, less what the points up to `reached` have made up for.
    debt: u32,
    reached: Point,
}

impl Allowance {
    pub fn effort(&mut self, purpose: Purpose, point: Point) -> Effort {
        let earned = point.saturating_sub(self.reached) / POINTS_PER_GOAL;
        self.reached += earned * POINTS_PER_GOAL;
        self.debt = self.debt.saturating_sub(earned);
        match purpose {
            // A check is rare, and worth much.
            Purpose::Check(_) => Effort::THOROUGH,
            _ if self.is_unlimited => Effort::THOROUGH,
            _ if self.debt >= ALLOWANCE => Effort::SLIGHT,
            _ => Effort::USUAL,
        }
    }

    pub fn note_failure(&mut self, effort: Effort, goals: u32) {
        match effort {
            Effort::USUAL => self.debt += goals,
            Effort::SLIGHT => self.has_run_out |= goals > 0,
            _ => {}
        }
    }
}
