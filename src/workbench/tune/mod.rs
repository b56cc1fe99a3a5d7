//! `tune`: fits a cost model to what `llc` emits, and judges it by the code that its decisions give.
//!
//! Each round extracts under models near the best so far, which shows what the close decisions are really worth.
//! It then fits the weights to all differences measured so far, and measures the fitted models too.

mod fit;
mod specimen;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use self::specimen::Specimen;
use super::machine::Machine;
use super::table::Table;
use super::weights::{self, context_entries, edited, to_cost};
use super::{Progress, percent};
use crate::cost::{Charge, Cost, CostModel, Shape};
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::source::Source;
use crate::text::Program;

/// One file of so many is kept aside.
const HELD_OUT_SHARE: usize = 3;

/// The models that a round measures for their differences alone, and how far their costs are from the best, as a factor.
const PROBES: usize = 3;
const SPREAD: f64 = 3.0;

/// How far each fit of a round may go from the start. The code that they give decides between them.
const FREEDOMS: [f64; 2] = [0.2, 0.6];

/// The result of tuning. It prints as the report.
pub struct Tuning {
    /// The new model if it is better, and else the starting one.
    pub model: CostModel,
    pub is_better: bool,
    start: String,
    unit: &'static str,
    samples: usize,
    /// The training files, then those that were kept aside. Each is measured as it is, and under the start, `size` and the new model.
    groups: [Vec<(String, [u64; 4])>; 2],
}

/// `skip` hears of each file that cannot be read or compiled.
pub fn tune(
    files: &[PathBuf],
    options: &Options,
    machine: &Machine,
    rounds: usize,
    skip: impl Fn(anyhow::Error),
) -> anyhow::Result<Tuning> {
    let sources: Vec<_> = files
        .iter()
        .filter_map(|file| Source::read_for(file, options.llvm_version).map_err(&skip).ok())
        .collect();
    let read = |source| pipeline::read(source, options).map_err(|mistake| skip(mistake.into())).ok();
    let programs: Vec<(&Source, Program<'_>)> =
        sources.iter().filter_map(|source| Some((source, read(source)?))).collect();
    let settings: Vec<_> = programs.iter().map(|(_, program)| Settings::new(program, options)).collect();
    let context = settings.first().context("no file could be read")?.context();
    let start = context.cost;
    let of_target = CostModel::for_triple(
        context.module.triple.as_deref().or(start.description.target.triple.as_deref()),
    );
    let basis = with_all_contexts(start, &of_target, machine);
    let progress =
        Progress::new(3 + weights::SHARINGS.len() + rounds * (PROBES + FREEDOMS.len()) + 1, "models");
    let opened = programs.par_iter().zip(&settings).with_max_len(1).map(|((source, program), settings)| {
        Specimen::new(source.name(), program, settings, machine, &basis)
    });
    let mut training: Vec<_> =
        opened.collect::<Vec<_>>().into_iter().filter_map(|opened| opened.map_err(&skip).ok()).collect();
    ensure!(!training.is_empty(), "no file could be compiled");
    let architecture = |specimen: &Specimen<'_>| {
        Some(specimen.context.module.triple.as_ref()?.split('-').next()?.to_owned())
    };
    let architectures: std::collections::BTreeSet<_> = training.iter().filter_map(architecture).collect();
    ensure!(
        architectures.len() <= 1,
        "a model is for one target, but the files are for {}",
        Vec::from_iter(architectures).join(" and ")
    );
    progress.advance(1);

    let mut random = Rng::with_seed(options.seed);
    random.shuffle(&mut training);
    let kept_aside = if training.len() == 1 { 0 } else { (training.len() / HELD_OUT_SHARE).max(1) };
    let held_out = training.split_off(training.len() - kept_aside);
    let mut search = Search { basis: &basis, training, progress };
    let size = CostModel::built_in("size").context("`size` is built in")?;
    let new = search.run(start, &size, rounds, &mut random)?;

    let samples = search.training.iter().map(|specimen| specimen.samples().count()).sum();
    let mut groups = [Vec::new(), Vec::new()];
    for (rows, mut specimens) in groups.iter_mut().zip([search.training, held_out]) {
        specimens.sort_by_key(|specimen| specimen.name);
        let measured = measure(&mut specimens, &[start, &size, &new], &basis)?;
        let row = |(specimen, totals): (&Specimen<'_>, Vec<u64>)| {
            (specimen.name.into(), [specimen.input, totals[0], totals[1], totals[2]])
        };
        rows.extend(specimens.iter().zip(measured).map(row));
    }
    let [_, before, _, after] = totals(&groups[usize::from(kept_aside > 0)]);
    let model = if after < before { new } else { start.clone() };
    Ok(Tuning {
        model,
        is_better: after < before,
        start: start.name().into(),
        unit: machine.unit(),
        samples,
        groups,
    })
}

/// `start` with an entry for each context, at the cost that changes nothing, so that the fit can find it.
fn with_all_contexts(start: &CostModel, of_target: &CostModel, machine: &Machine) -> CostModel {
    edited(start, |description| {
        if description.target.immediate_bits.is_none() {
            description.target = of_target.description.target.clone();
        }
        if machine.mca.is_none() {
            (description.placement.loop_weight, description.threading.growth_per_dispatch) = (None, 0);
        } else if start.weight(1) == 1 {
            description.placement.loop_weight = of_target.description.placement.loop_weight;
        }
        for (charge, cost) in context_entries(&mut description.context) {
            let like = |name| Some(to_cost(start.amount(Charge::Operation(name, Shape::Default)) as f64));
            *cost = cost.or(match charge {
                Charge::FoldedGep => like("getelementptr"),
                Charge::FreeExtension => like("zext"),
                Charge::ConstantDivision => like("udiv"),
                // That entry also switches on the rules that promote to register width.
                Charge::NarrowOperand => of_target.description.context.narrow_operand.map(|_| Cost(0)),
                _ => Some(Cost(0)),
            });
        }
    })
}

/// For each specimen, the total under each model.
fn measure(
    specimens: &mut [Specimen<'_>],
    models: &[&CostModel],
    basis: &CostModel,
) -> anyhow::Result<Vec<Vec<u64>>> {
    let models: Vec<_> = models.iter().copied().map(Some).collect();
    specimens.par_iter_mut().with_max_len(1).map(|specimen| specimen.measure(&models, basis)).collect()
}

struct Search<'a, 's> {
    basis: &'a CostModel,
    training: Vec<Specimen<'s>>,
    progress: Progress,
}

impl Search<'_, '_> {
    /// The model that does best on the training files.
    fn run(
        &mut self,
        start: &CostModel,
        size: &CostModel,
        rounds: usize,
        random: &mut Rng,
    ) -> anyhow::Result<CostModel> {
        self.best_of(vec![start.clone(), size.clone()])?;
        let scaled = self.scaled();
        let mut sharings = weights::SHARINGS;
        sharings.sort_by_key(|&sharing| sharing != scaled.description.placement.sharing);
        let mut best =
            self.best_of(sharings.map(|sharing| weights::with_sharing(&scaled, sharing)).into())?;
        let prior = best.1.clone();
        for _ in 0..rounds {
            self.best_of((0..PROBES).map(|_| weights::perturbed(&best.1, SPREAD, random)).collect())?;
            let samples: Vec<_> = self.training.iter().flat_map(Specimen::samples).collect();
            let fitted = self.best_of(FREEDOMS.map(|freedom| fit::fit(&prior, &samples, freedom)).into())?;
            best = if fitted.0 < best.0 { fitted } else { best };
        }
        Ok(best.1)
    }

    /// The basis in the unit of the measure.
    fn scaled(&self) -> CostModel {
        let predicted: f64 = self.training.iter().map(|specimen| specimen.predicted(self.basis)).sum();
        let measured: u64 = self.training.iter().map(|specimen| specimen.input).sum();
        let factor = if predicted > 0.0 && measured > 0 { measured as f64 / predicted } else { 1.0 };
        edited(self.basis, |description| {
            weights::operation(description, "default");
            let operations = description.operations.values_mut().flat_map(|costs| costs.0.values_mut());
            let contexts = context_entries(&mut description.context).filter_map(|(_, cost)| cost.as_mut());
            operations.chain(contexts).for_each(|cost| *cost = to_cost(f64::from(cost.0) * factor));
        })
    }

    /// Measures all, and returns the first of those with the least total.
    fn best_of(&mut self, models: Vec<CostModel>) -> anyhow::Result<(u64, CostModel)> {
        let measured = measure(&mut self.training, &models.iter().collect::<Vec<_>>(), self.basis)?;
        self.progress.advance(models.len());
        let totals = (0..).map(|model| measured.iter().map(|totals| totals[model]).sum());
        models
            .into_iter()
            .zip(totals)
            .map(|(model, total)| (total, model))
            .min_by_key(|&(total, _)| total)
            .context("there is no model")
    }
}

fn totals(rows: &[(String, [u64; 4])]) -> [u64; 4] {
    std::array::from_fn(|column| rows.iter().map(|(_, row)| row[column]).sum())
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = self.unit;
        let mut table = Table::new(&[unit, "input", "start", "size", "new"], 1..5);
        for (title, rows) in
            ["trained on", "kept aside"].into_iter().zip(&self.groups).filter(|(_, rows)| !rows.is_empty())
        {
            let [input, rest @ ..] = totals(rows);
            let [start, size, new] =
                rest.map(|total| format!("{total} ({})", percent(input as f64, total as f64)));
            table.row(&[&title, &input, &start, &size, &new]);
            rows.iter().for_each(|(name, [input, start, size, new])| {
                table.row(&[&format!("  {name}"), input, start, size, new])
            });
        }
        write!(
            f,
            "Fitted to {} measured differences, starting from {}.\n\n{table}\n",
            self.samples, self.start
        )?;
        let (rows, place) = match &self.groups {
            [rows, aside] if aside.is_empty() => {
                (rows, "on the only file; nothing was kept aside, so this may not hold for others")
            }
            [_, aside] => (aside, "on the files kept aside"),
        };
        let [_, before, _, after] = totals(rows);
        if self.is_better {
            writeln!(f, "The new model gives {} {unit} fewer than the starting one {place}.", before - after)
        } else {
            writeln!(f, "Found nothing better {place}. The model written is the starting one.")
        }
    }
}
