//! Tries settings of a model, and chooses for each fold the one that does best on the other files.

use fastrand::Rng;

use super::specimen::{Outcome, Specimen};
use super::{badness, fit};
use crate::cost::{Charge, Cost, CostModel, Shape, Sharing};
use crate::host::parallel;
use crate::report::Progress;
use crate::variants::weights::{self, edited, to_cost};

/// The models that a round measures for their differences alone, and how far their costs are from the start's, as a factor.
const PROBES: usize = 2;
const SPREAD: f64 = 3.0;

/// The settings that are measured. The first three change no weight.
const SETTINGS: [Setting; 6] = [
    Setting { freedom: 0.0, caution: None, sharing: None },
    Setting { freedom: 0.0, caution: Some(0.4), sharing: None },
    Setting { freedom: 0.0, caution: None, sharing: Some(Sharing::Never) },
    Setting { freedom: 0.2, caution: Some(0.1), sharing: None },
    Setting { freedom: 0.6, caution: Some(0.1), sharing: None },
    Setting { freedom: 0.6, caution: Some(0.4), sharing: None },
];

/// The values of `share-of-spills` that are tried, in hundredths. A margin only decides between the input and the
/// output of a function, which are both measured, so these take no run of `llc`.
const SHARES_OF_SPILLS: [u32; 6] = [40, 20, 10, 5, 2, 0];

/// What each lower share has to gain, as a part of the measure. The loss that the margin prevents is large but rare,
/// so a corpus may well hold no case of it.
const PRICE_OF_RISK: f64 = 0.002;

/// A way to make a model from the start and some samples. What is absent stays as in the start.
#[derive(Clone, Copy)]
struct Setting {
    /// How far the fit may go from the start.
    freedom: f64,
    /// The margin for a new operation, as a part of what an `add` costs.
    caution: Option<f64>,
    sharing: Option<Sharing>,
}

pub struct Models {
    /// Each was made without the files of its fold, unless there is only one fold.
    pub by_fold: Vec<CostModel>,
    pub of_all: CostModel,
}

/// The specimen with the index `i` is in the fold `i % folds`.
pub struct Search<'a, 's> {
    specimens: &'a mut [Specimen<'s>],
    basis: &'a CostModel,
    folds: usize,
    progress: &'a Progress,
}

impl<'a, 's> Search<'a, 's> {
    pub fn new(
        specimens: &'a mut [Specimen<'s>],
        basis: &'a CostModel,
        folds: usize,
        progress: &'a Progress,
    ) -> Self {
        Self { specimens, basis, folds, progress }
    }

    /// How many models each file is measured under.
    pub fn steps(rounds: usize) -> usize {
        rounds * PROBES + SETTINGS.len()
    }

    pub fn run(mut self, start: &CostModel, rounds: usize, random: &mut Rng) -> anyhow::Result<Models> {
        // No entry of a model prices what shrinking changes, so it would only blur the samples.
        let shrinking = &start.description.shrinking;
        let start = &weights::without_shrinking(start);
        let bold = weights::without_margins(start);
        for _ in 0..rounds * PROBES {
            self.measure(&[weights::perturbed(&bold, SPREAD, random)])?;
        }
        let mut trials = Vec::new();
        for setting in SETTINGS {
            let by_fold: Vec<_> =
                (0..self.folds).map(|fold| self.model(start, setting, Some(fold))).collect();
            trials.push((setting, self.measure(&by_fold)?, by_fold));
        }
        let choose = |left_out| {
            let all = (0..trials.len())
                .flat_map(|trial| (0..SHARES_OF_SPILLS.len()).map(move |risk| (trial, risk)));
            let judged = all.map(|(trial, risk)| {
                let share = Cost(SHARES_OF_SPILLS[risk]);
                let outcomes = self.training(left_out).map(|index| &trials[trial].1[index]);
                let measured = badness(outcomes.map(|outcome| outcome.totals(share)));
                (measured + PRICE_OF_RISK * risk as f64, trial, share)
            });
            let best = judged.min_by(|first, second| first.0.total_cmp(&second.0));
            best.map_or((0, Cost(0)), |(_, trial, share)| (trial, share))
        };
        let finished = |model: &CostModel, share| {
            edited(model, |description| {
                description.margin.share_of_spills = share;
                description.shrinking = shrinking.clone();
            })
        };
        let of_fold = |fold| {
            let (trial, share) = choose(Some(fold));
            finished(&trials[trial].2[fold], share)
        };
        let (trial, share) = choose(None);
        Ok(Models {
            by_fold: (0..self.folds).map(of_fold).collect(),
            of_all: finished(&self.model(start, trials[trial].0, None), share),
        })
    }

    /// The indices of the specimens outside a fold. With a single fold there would be none, so it is all.
    fn training(&self, left_out: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.specimens.len()).filter(move |index| self.folds == 1 || Some(index % self.folds) != left_out)
    }

    /// It has no margin for spills, so that each function's output can be measured.
    fn model(&self, start: &CostModel, setting: Setting, left_out: Option<usize>) -> CostModel {
        let samples: Vec<_> =
            self.training(left_out).flat_map(|index| self.specimens[index].samples()).collect();
        let fitted =
            if setting.freedom > 0.0 { fit::fit(start, &samples, setting.freedom) } else { start.clone() };
        let add = start.amount(Charge::Operation("add", Shape::Int(32))) as f64;
        edited(&fitted, |description| {
            let (margin, placement) = (&mut description.margin, &mut description.placement);
            margin.new_operation = setting.caution.map_or(margin.new_operation, |part| to_cost(part * add));
            margin.share_of_spills = Cost(0);
            placement.sharing = setting.sharing.unwrap_or(placement.sharing);
        })
    }

    /// Measures each specimen under the model of its fold, or under the only one.
    fn measure(&mut self, models: &[CostModel]) -> anyhow::Result<Vec<Outcome>> {
        let specimens = self.specimens.iter_mut().zip(models.iter().cycle());
        let outcomes = parallel::try_map(specimens, |(specimen, model)| specimen.measure(model, self.basis));
        self.progress.advance(1);
        outcomes
    }
}
