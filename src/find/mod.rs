//! `find`: where a pattern occurs in a corpus, as that is written.

mod pattern;
mod public;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::pattern::Pattern;
pub use self::public::find;
use crate::corpus::places::Place;
use crate::corpus::{Failure, Input, survey};
use crate::driver::apply::sites;
use crate::report::counted;

/// The sites in each of some files, by its index in the corpus.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct SightingsShare(BTreeMap<usize, Result<Vec<Place>, Failure>>);

/// The JSON of `--json`. It prints as the list of sites.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sightings {
    /// The number of sites.
    pub count: usize,
    /// How many files were read.
    pub files: usize,
    /// In the order of the input.
    pub sites: Vec<Place>,
    /// The files that were left out.
    pub failures: Vec<Failure>,
}

impl Pattern {
    /// Reads one file at a time. Each comes with its index in the corpus.
    pub(crate) fn search<I: Input + ?Sized>(
        &self,
        files: &[(usize, &I)],
        llvm_version: Option<u32>,
    ) -> SightingsShare {
        let (mut share, rules) = (SightingsShare::default(), Vec::from_iter(&self.rules));
        let sighting = |(index, place): (usize, Place)| Place {
            rule: self.has_names.then(|| rules[index].name.to_string()),
            ..place
        };
        survey(
            files,
            llvm_version,
            |function, context| sites(&rules, function, context),
            |index, finds| {
                share.0.insert(
                    index,
                    finds.map(|functions| functions.into_iter().flatten().map(sighting).collect()),
                );
            },
        );
        share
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
        for place in &self.sites {
            let label = place.rule.as_ref().map(|rule| format!("{rule}: ")).unwrap_or_default();
            writeln!(f, "{label}{}", place.to_string().replace(char::is_control, " "))?;
        }
        let functions = BTreeSet::from_iter(self.sites.iter().map(|site| (&site.file, &site.function))).len();
        let counts = [(self.count, "site"), (functions, "function"), (self.files, "file")];
        let [sites, functions, files] = counts.map(|(count, noun)| counted(count as u64, noun));
        writeln!(f, "{sites} in {functions}, of {files} searched")
    }
}
