//! What each kind of variation has gained in a function, from which the search learns what to try.

use serde::{Deserialize, Serialize};

use super::step::Variation;
use crate::variants::neutral::Change;

/// A variation is taken to have had so many attempts with its usual gain before its first.
const PRIOR_ATTEMPTS: f64 = 3.0;

/// The least that the average gain is taken to be, so that there are odds before anything has been gained.
const LEAST_AVERAGE: f64 = 1e-3;

/// What an attempt gains in most programs, as a multiple of the average.
fn usual_gain(variation: Variation) -> f64 {
    match variation {
        Variation::Neutral(Change::Recompute) => 2.5,
        Variation::Neutral(Change::Hoist | Change::MoveBlock) => 2.0,
        Variation::Neutral(Change::Advance) | Variation::Perturbed => 1.3,
        Variation::Neutral(Change::SwapOperands | Change::Respell | Change::MovePhi) => 0.5,
        Variation::Neutral(Change::DropFlags) => 0.2,
        _ => 1.0,
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Record {
    pub attempts: usize,
    pub wins: usize,
    pub bytes: u64,
}

/// In the order of their first attempts.
#[derive(Default, Serialize, Deserialize)]
pub struct Records(pub Vec<(Variation, Record)>);

impl Records {
    pub fn note(&mut self, variation: Variation, gain: u64) {
        self.add(variation, Record { attempts: 1, wins: usize::from(gain > 0), bytes: gain });
    }

    /// Variations with one name share a record.
    pub fn add(&mut self, variation: Variation, more: Record) {
        let index = self.0.iter().position(|(own, _)| own.name() == variation.name()).unwrap_or_else(|| {
            self.0.push((variation, Record::default()));
            self.0.len() - 1
        });
        let record = &mut self.0[index].1;
        record.attempts += more.attempts;
        record.wins += more.wins;
        record.bytes += more.bytes;
    }

    /// For each variation of the best version, the gain to expect of an attempt.
    pub fn odds(&self) -> Vec<(Variation, f64)> {
        let record = |variation| self.0.iter().find(|(own, _)| *own == variation).map(|&(_, record)| record);
        let variations = Change::ALL.into_iter().map(Variation::Neutral).chain([Variation::Perturbed]);
        let records: Vec<_> =
            variations.map(|variation| (variation, record(variation).unwrap_or_default())).collect();
        let attempts = records.iter().map(|(_, record)| record.attempts).sum::<usize>().max(1);
        let average = records.iter().map(|(_, record)| record.bytes).sum::<u64>() as f64 / attempts as f64;
        let expected = |variation, record: Record| {
            let prior = PRIOR_ATTEMPTS * usual_gain(variation) * average.max(LEAST_AVERAGE);
            (record.bytes as f64 + prior) / (record.attempts as f64 + PRIOR_ATTEMPTS)
        };
        records.into_iter().map(|(variation, record)| (variation, expected(variation, record))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_won_is_tried_more_than_what_is_unknown_and_that_more_than_what_has_lost() {
        let [winner, unknown, loser] =
            [Change::SwapOperands, Change::Delay, Change::Hoist].map(Variation::Neutral);
        let mut records = Records::default();
        for _ in 0..30 {
            records.note(winner, 4);
            records.note(loser, 0);
        }
        let odds = |variation| records.odds().into_iter().find(|&(own, _)| own == variation).unwrap().1;
        assert!(odds(winner) > odds(unknown) && odds(unknown) > odds(loser) && odds(loser) > 0.0);
    }
}
