//! `tune`: fits a cost model to what `llc` emits, and judges it by the code that it gives on files it has not seen.
//!
//! The files are dealt into *folds*. For each fold, a model is fitted and its settings are chosen on the other
//! files, and only then measured on the fold's own. So each file is measured once per setting, however many folds
//! there are, and every file counts in the verdict.

mod basis;
mod fit;
mod report;
mod search;
mod specimen;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use fastrand::Rng;

use self::report::Row;
pub use self::report::Tuning;
use self::search::Search;
use self::specimen::Specimen;
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::host::parallel;
use crate::machine::Machine;
use crate::report::Progress;
use crate::source::Source;
use crate::text::Program;

const MAX_FOLDS: usize = 5;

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
    let (start, basis) = basis::start_and_basis(context, machine);

    let progress = Progress::new(Search::steps(rounds) + 2, "models");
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
