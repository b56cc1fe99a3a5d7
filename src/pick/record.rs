//! What each kind of variation has gained in this module, from which the search learns what to try.

use super::contender::Variation;
use crate::variants::neutral::Change;

/// A variation is taken to have had so many attempts with the average gain before its first.
const PRIOR_ATTEMPTS: f64 = 24.0;

/// The least that the average gain is taken to be, so that there are odds before anything has been gained.
const LEAST_AVERAGE: f64 = 1e-3;

#[derive(Clone, Copy, Default)]
pub struct Record {
    pub attempts: usize,
    pub wins: usize,
    pub bytes: u64,
    /// The sum of the gains, each divided by the root of its function's size. One large function would drown
    /// out all others in a plain sum.
    merit: f64,
}

/// In the order of their first attempts.
#[derive(Default)]
pub struct Records(pub Vec<(Variation, Record)>);

impl Records {
    pub fn note(&mut self, variation: Variation, gain: u64, work: usize) {
        let index = self.0.iter().position(|&(own, _)| own == variation).unwrap_or_else(|| {
            self.0.push((variation, Record::default()));
            self.0.len() - 1
        });
        let record = &mut self.0[index].1;
        record.attempts += 1;
        record.wins += usize::from(gain > 0);
        record.bytes += gain;
        record.merit += gain as f64 / (work as f64).sqrt();
    }

    /// For each variation of the best version, the gain to expect of an attempt.
    pub fn odds(&self) -> Vec<(Variation, f64)> {
        let record = |variation| self.0.iter().find(|(own, _)| *own == variation).map(|&(_, record)| record);
        let variations = Change::ALL.into_iter().map(Variation::Neutral).chain([Variation::Perturbed]);
        let records: Vec<_> =
            variations.map(|variation| (variation, record(variation).unwrap_or_default())).collect();
        let attempts = records.iter().map(|(_, record)| record.attempts).sum::<usize>().max(1);
        let average = records.iter().map(|(_, record)| record.merit).sum::<f64>() / attempts as f64;
        let prior = PRIOR_ATTEMPTS * average.max(LEAST_AVERAGE);
        let expected = |record: Record| (record.merit + prior) / (record.attempts as f64 + PRIOR_ATTEMPTS);
        records.into_iter().map(|(variation, record)| (variation, expected(record))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_won_is_tried_more_than_what_is_unknown_and_that_more_than_what_has_lost() {
        let [winner, unknown, loser] =
            [Change::Delay, Change::Hoist, Change::SwapOperands].map(Variation::Neutral);
        let mut records = Records::default();
        for _ in 0..30 {
            records.note(winner, 4, 100);
            records.note(loser, 0, 100);
        }
        let odds = |variation| records.odds().into_iter().find(|&(own, _)| own == variation).unwrap().1;
        assert!(odds(winner) > odds(unknown) && odds(unknown) > odds(loser) && odds(loser) > 0.0);
    }
}
