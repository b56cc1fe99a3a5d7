//! `find`: where a pattern occurs in a corpus, as that is written.

mod pattern;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::pattern::Pattern;
use crate::corpus::Failure;
use crate::corpus::known::only_learning;
use crate::corpus::places::{Locator, Place};
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::report::{Progress, bare_name, counted};
use crate::source::Source;
use crate::text::Printer;

/// The sites in each of some files, by its index in the corpus.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct SightingsShare(BTreeMap<usize, Result<Vec<Place>, Failure>>);

/// The JSON of `--json`. It prints as the list of sites.
#[derive(Default, Serialize)]
pub struct Sightings {
    pub count: usize,
    /// How many were read.
    pub files: usize,
    /// In the order of the input.
    pub sites: Vec<Place>,
    pub failures: Vec<Failure>,
}

impl Pattern {
    /// Reads one file at a time. Each comes with its index in the corpus.
    pub fn search(&self, files: &[(usize, &Path)], llvm_version: Option<u32>) -> SightingsShare {
        let (options, progress) =
            (Options { llvm_version, ..only_learning() }, Progress::new(files.len(), "files"));
        let search = |&(index, path): &(usize, &Path)| {
            let places = self.places(path, &options).map_err(|error| Failure::new(path, &error));
            progress.advance(1);
            (index, places)
        };
        SightingsShare(files.iter().map(search).collect())
    }

    fn places(&self, path: &Path, options: &Options) -> anyhow::Result<Vec<Place>> {
        let source = Source::read_for(path, options.llvm_version)?;
        let program = pipeline::read(&source, options)?;
        let (settings, locator) = (Settings::new(&program, options), Locator::new(&source));
        let context = settings.context();
        let functions = pipeline::map_functions(&program, |function| {
            let printer =
                Printer { module: context.module, llvm_version: context.llvm_version }.of(&function);
            let place = |inst| locator.place(bare_name(&function), &function[inst], &printer.statement(inst));
            Ok(Vec::from_iter(written::matches(&self.rule, &function, context).into_iter().map(place)))
        })?;
        Ok(functions.concat())
    }
}

impl SightingsShare {
    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn summed(self) -> Sightings {
        let mut all = Sightings::default();
        for outcome in self.0.into_values() {
            all.files += usize::from(outcome.is_ok());
            match outcome {
                Ok(places) => all.sites.extend(places),
                Err(failure) => all.failures.push(failure),
            }
        }
        Sightings { count: all.sites.len(), ..all }
    }
}

impl fmt::Display for Sightings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sites
            .iter()
            .try_for_each(|place| writeln!(f, "{}", place.to_string().replace(char::is_control, " ")))?;
        let functions =
            BTreeSet::from_iter(self.sites.iter().map(|place| (&place.file, &place.function))).len();
        let counts = [(self.count, "site"), (functions, "function"), (self.files, "file")];
        let [sites, functions, files] = counts.map(|(count, noun)| counted(count as u64, noun));
        writeln!(f, "{sites} in {functions}, of {files} searched")
    }
}
