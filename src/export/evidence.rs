//! Where a corpus has each exported fold, and what the fold saves there.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Export, fenced};
use crate::corpus::places::Place;
use crate::corpus::{Failure, programs, survey};
use crate::driver::Context;
use crate::driver::apply::rewritten;
use crate::ir::Function;
use crate::report::counted;

/// The sites that a pull request lists.
const MAX_PLACES: usize = 8;

/// Of one fold.
#[derive(Clone, Default)]
pub struct Evidence {
    sites: u64,
    /// Each by its program and its name.
    functions: BTreeSet<(usize, String)>,
    /// The instructions of IR.
    saved: i64,
    places: Vec<Place>,
}

/// Applies each fold alone, as its C++ would. Returns the evidence for each, and the files that were left out.
pub fn gather(export: &Export, files: &[PathBuf]) -> (Vec<Evidence>, Vec<Failure>) {
    let look = |function: &Function, context: Context<'_>| {
        let mut found = Vec::new();
        for (index, fold) in export.folds.iter().enumerate().filter(|_| function.may_be_changed()) {
            let Some((output, sites)) = rewritten(&[&fold.rule], function, context) else { continue };
            // The first site of a function stands for the saving of all.
            let mut saved = function.code().count() as i64 - output.code().count() as i64;
            found.extend(sites.into_iter().map(|(inst, _)| (inst, (index, std::mem::take(&mut saved)))));
        }
        found
    };
    let (mut all, mut failures, programs) =
        (vec![Evidence::default(); export.folds.len()], Vec::new(), programs(files));
    survey(&Vec::from_iter(files.iter().map(PathBuf::as_path).enumerate()), None, look, |file, finds| {
        match finds {
            Ok(functions) => {
                for ((index, saved), place) in functions.into_iter().flatten() {
                    let evidence = &mut all[index];
                    evidence.sites += 1;
                    evidence.saved += saved;
                    evidence.functions.insert((programs[file], place.function.clone()));
                    evidence.places.extend((evidence.places.len() < MAX_PLACES).then_some(place));
                }
            }
            Err(failure) => failures.push(failure),
        }
    });
    (all, failures)
}

impl Evidence {
    /// Such as "3 sites in 2 functions of 1 program, and saves 4 instructions".
    pub fn summary(&self) -> String {
        let programs = BTreeSet::from_iter(self.functions.iter().map(|(program, _)| program)).len();
        format!(
            "{} in {} of {}, and {} {}",
            counted(self.sites, "site"),
            counted(self.functions.len() as u64, "function"),
            counted(programs as u64, "program"),
            if self.saved < 0 { "adds" } else { "saves" },
            counted(self.saved.unsigned_abs(), "instruction"),
        )
    }

    /// A section for the pull request, about a corpus of so many files.
    pub fn section(&self, files: usize) -> String {
        let head = format!("\n## In real code\n\nIn a corpus of {} it", counted(files as u64, "file"));
        if self.sites == 0 {
            return format!("{head} does not fire.\n");
        }
        let places =
            Vec::from_iter(self.places.iter().map(|place| place.to_string().replace('\n', " "))).join("\n");
        format!(
            "{head} fires at {} of IR. The first sites are:\n\n{}",
            self.summary(),
            fenced("text", &places)
        )
    }
}
