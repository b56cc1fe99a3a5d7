//! Fits weights to measured differences: a robust ridge regression that is drawn towards the starting model.

use std::collections::BTreeMap;

use crate::cost::{Charge, CostModel, Shape};
use crate::variants::weights::{edited, operation, set_entry, to_cost};

const SWEEPS: usize = 200;

/// The residual, in units of a sample's noise, from which on it pulls no harder.
const OUTLIER: f64 = 1.0;

/// The least part of its starting cost that an entry keeps. What costs nothing would be added at will.
const FLOOR: f64 = 0.1;

/// A width gets a cost of its own if that differs by this part from the operation's.
const MIN_DEVIATION: f64 = 0.08;

/// Counts of spills are fractions. A smaller difference between two comes from rounding.
const ROUNDING: f64 = 1e-6;

/// How often a function pays each entry of a model.
pub type Features = BTreeMap<Charge, f64>;

/// Two versions of one function.
pub struct Sample {
    /// What the second pays more often than the first.
    pub features: Vec<(Charge, f64)>,
    /// What it measures more.
    pub measured: f64,
    /// How far that is expected to be off for reasons that no model knows, such as register allocation.
    pub noise: f64,
}

/// A correction to the starting model.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Parameter {
    /// For an operation at all widths, which so learn from each other.
    Operation(&'static str),
    Entry(Charge),
}

pub fn difference(first: &Features, second: &Features) -> Vec<(Charge, f64)> {
    let mut difference = second.clone();
    first.iter().for_each(|(&charge, count)| *difference.entry(charge).or_default() -= count);
    difference.into_iter().filter(|&(_, count)| count.abs() > ROUNDING).collect()
}

/// `freedom` is how far a cost is expected to be from its start, as a part of what an `add` costs.
pub fn fit(start: &CostModel, samples: &[Sample], freedom: f64) -> CostModel {
    let prior = |charge| start.amount(charge) as f64 / 100.0;
    let unit = prior(Charge::Operation("add", Shape::Int(32))).max(0.01);
    let mut columns = BTreeMap::<Parameter, BTreeMap<usize, f64>>::new();
    for (row, sample) in samples.iter().enumerate() {
        for &(charge, count) in &sample.features {
            let common =
                if let Charge::Operation(name, _) = charge { Some(Parameter::Operation(name)) } else { None };
            for parameter in common.into_iter().chain([Parameter::Entry(charge)]) {
                *columns.entry(parameter).or_default().entry(row).or_default() += count / sample.noise;
            }
        }
    }
    let predicted =
        |sample: &Sample| sample.features.iter().map(|&(charge, count)| prior(charge) * count).sum::<f64>();
    let mut residuals: Vec<_> =
        samples.iter().map(|sample| (sample.measured - predicted(sample)) / sample.noise).collect();
    let mut corrections = vec![0.0; columns.len()];
    for _ in 0..SWEEPS {
        for ((parameter, column), correction) in columns.iter().zip(&mut corrections) {
            let (spread, lowest) = match *parameter {
                Parameter::Entry(Charge::Operation(..)) => (freedom * unit / 2.0, f64::MIN),
                // The count of spills is itself a guess, and a regression on a noisy count comes out too low.
                // The margin that protects a crowded function is a share of this cost, so it may only rise.
                Parameter::Entry(Charge::Spill) => (freedom * unit, 0.0),
                Parameter::Entry(charge) => (freedom * unit, (FLOOR - 1.0) * prior(charge)),
                Parameter::Operation(name) => {
                    (freedom * unit, (FLOOR - 1.0) * prior(Charge::Operation(name, Shape::Default)))
                }
            };
            let (mut slope, mut curvature) = (-*correction / spread.powi(2), spread.powi(-2));
            for (&row, &count) in column {
                let weight = (OUTLIER / residuals[row].abs()).min(1.0);
                slope += weight * count * residuals[row];
                curvature += weight * count * count;
            }
            let step = (slope / curvature).max(lowest - *correction);
            *correction += step;
            column.iter().for_each(|(&row, &count)| residuals[row] -= step * count);
        }
    }
    corrected(start, &columns.into_keys().zip(corrections).collect())
}

fn corrected(start: &CostModel, corrections: &BTreeMap<Parameter, f64>) -> CostModel {
    let moved =
        |hundredths: f64, correction: f64| to_cost((hundredths + correction * 100.0).max(hundredths * FLOOR));
    edited(start, |description| {
        for (&parameter, &correction) in corrections {
            match parameter {
                // It stands for the instructions that a model has no name for, and is the start of all others.
                Parameter::Operation("default") | Parameter::Entry(Charge::Operation("default", _)) => {}
                Parameter::Operation(name) => {
                    operation(description, name)
                        .0
                        .values_mut()
                        .for_each(|cost| *cost = moved(cost.0.into(), correction));
                }
                Parameter::Entry(charge @ Charge::Operation(name, shape)) => {
                    let common = corrections[&Parameter::Operation(name)];
                    let before = start.amount(charge) as f64;
                    if (correction * 100.0).abs() > MIN_DEVIATION * (before + common * 100.0).abs() {
                        operation(description, name).0.insert(shape, moved(before, common + correction));
                    }
                }
                Parameter::Entry(charge) => {
                    set_entry(description, charge, moved(start.amount(charge) as f64, correction));
                }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn much_data_moves_a_cost_despite_an_outlier_and_thin_data_does_not() {
        let entry = |name| Charge::Operation(name, Shape::Int(32));
        let sample = |name, measured| Sample { features: vec![(entry(name), 1.0)], measured, noise: 1.0 };
        let mut samples: Vec<_> = (0..400).map(|_| sample("mul", 4.0)).collect();
        samples.extend([sample("mul", 5000.0), sample("xor", 4.0)]);
        let model = fit(&CostModel::built_in("size").unwrap(), &samples, 0.3);
        assert!((385..415).contains(&model.amount(entry("mul"))), "{}", model.amount(entry("mul")));
        assert!((101..125).contains(&model.amount(entry("xor"))), "{}", model.amount(entry("xor")));
        assert_eq!(model.amount(entry("add")), 100);
    }
}
