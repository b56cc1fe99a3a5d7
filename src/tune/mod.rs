//! `tune`: fits a cost model to what `llc` emits, and judges it by the code that it gives on files it has not seen.
//!
//! The files are dealt into *folds*. For each fold, a model is fitted and its settings are chosen on the other
//! files, and only then measured on the fold's own. So each file is measured once per setting, however many folds
//! there are, and every file counts in the verdict.

mod basis;
mod first_model;
mod fit;
mod probes;
mod report;
mod search;
mod specimen;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use fastrand::Rng;

pub use self::first_model::FirstModel;
use self::report::Row;
pub use self::report::Tuning;
use self::search::Search;
use self::specimen::Specimen;
use crate::cost::Platform;
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::host::parallel;
use crate::ir::Attributes;
use crate::machine::Machine;
use crate::report::Progress;
use crate::source::Source;
use crate::text::Program;

const MAX_FOLDS: usize = 5;

/// A model for the target that `options` name, for which no corpus is needed.
pub fn first_model(options: &Options, machine: &Machine) -> anyhow::Result<FirstModel> {
    let of_model = options.cost.as_ref().and_then(|model| model.description.target.triple.as_deref());
    let triple =
        options.triple.as_deref().or(of_model).context("give a corpus, or name the target with --mtriple")?;
    let platform = Platform::new(Some(triple), &options.processor);
    let (_, basis) = basis::start_and_basis(options.cost.as_ref(), Some(triple), &platform, machine);
    let _alive = Progress::new(1, "models");
    FirstModel::new(&basis, triple, Attributes::default(), options, machine)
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
    ensure!(!programs.is_empty(), "no file could be read");
    let mut firsts = programs.iter().zip(&settings).filter(|((_, program), _)| program.function_count() > 0);
    let first = firsts.find_map(|((_, program), own)| Some((program.function(0).ok()?, own.context())));
    let (function, context) = first.context("no file has a function that could be read")?;
    let triple = context.module.triple.as_deref().or(context.cost.description.target.triple.as_deref());
    let (start, mut basis) =
        basis::start_and_basis(options.cost.as_ref(), triple, &context.platform_of(&function), machine);
    let progress = Progress::new(Search::steps(rounds) + 2, "models");
    if let Some(triple) = triple.filter(|_| options.cost.is_none()) {
        basis = FirstModel::new(&basis, triple, function.attributes, options, machine)?.model;
    }

    let opened = parallel::map(programs.iter().zip(&settings), |((source, program), settings)| {
        Specimen::new(source.name(), program, settings, machine, &basis)
    });
    let mut specimens: Vec<_> = opened.into_iter().filter_map(|opened| opened.map_err(&skip).ok()).collect();
    ensure!(!specimens.is_empty(), "no file could be compiled");
    ensure_one_target(&specimens)?;
    progress.advance(1);

    let mut random = Rng::with_seed(options.seed);
    random.shuffle(&mut specimens);
    let folds = specimens.len().min(MAX_FOLDS);
    let scaled = basis::scaled(&basis, &specimens);
    let models = Search::new(&mut specimens, &basis, folds, &progress).run(&scaled, rounds, &mut random)?;

    let samples = specimens.iter().map(|specimen| specimen.samples().count()).sum();
    let row = |(index, specimen): (usize, &mut Specimen<'_>)| {
        let [input, start, unseen, new] =
            [None, Some(&start), Some(&models.by_fold[index % folds]), Some(&models.of_all)]
                .map(|model| specimen.measure_whole(model));
        anyhow::Ok(Row {
            file: specimen.name.into(),
            input: input?,
            start: start?,
            unseen: unseen?,
            new: new?,
        })
    };
    let rows = parallel::try_map(specimens.iter_mut().enumerate(), row)?;
    Ok(Tuning::new(start, models.of_all, rows, machine.unit(), samples))
}

fn ensure_one_target(specimens: &[Specimen<'_>]) -> anyhow::Result<()> {
    let architecture = |specimen: &Specimen<'_>| {
        Some(specimen.context.module.triple.as_ref()?.split('-').next()?.to_owned())
    };
    let architectures: BTreeSet<_> = specimens.iter().filter_map(architecture).collect();
    ensure!(
        architectures.len() <= 1,
        "a model is for one target, but the files are for {}",
        Vec::from_iter(architectures).join(" and ")
    );
    Ok(())
}

/// A file counts as at least this large, so that a few bytes in a tiny one do not make it the worst.
const LEAST_SIZE: f64 = 500.0;

/// How bad it is that files change from the first measure of each pair to the second: the mean of the relative
/// changes, plus the worst of them if that is a loss.
fn badness(files: impl Iterator<Item = (u64, u64)>) -> f64 {
    let changes: Vec<_> =
        files.map(|(old, new)| (new as f64 - old as f64) / LEAST_SIZE.max(old as f64)).collect();
    changes.iter().sum::<f64>() / changes.len().max(1) as f64 + changes.iter().copied().fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_loss_in_one_file_outweighs_a_better_mean() {
        let badness = |sizes: [u64; 3]| super::badness(sizes.into_iter().map(|size| (10_000, size)));
        assert!(badness([9_990, 9_990, 9_990]) < badness([9_900, 9_900, 10_100]));
        assert!(badness([9_900, 9_990, 10_000]) < badness([9_990, 9_990, 9_990]));
    }
}
