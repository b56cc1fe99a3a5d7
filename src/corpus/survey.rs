//! Reads a corpus one file at a time, and looks at each function as it is written.

use std::path::Path;

use super::Failure;
use super::known::only_learning;
use super::places::{Locator, Place};
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::ir::{Function, InstId};
use crate::report::{Progress, bare_name};
use crate::source::Source;

/// For each function of a file, what was found at its instructions, with their places.
pub type Finds<T> = Vec<Vec<(T, Place)>>;

/// Calls `look` on each function, under the options of [`only_learning`], and `take` on what that has found in each
/// file. A file comes with its index in the corpus.
pub fn survey<T: Send>(
    files: &[(usize, &Path)],
    llvm_version: Option<u32>,
    look: impl Fn(&Function, Context<'_>) -> Vec<(InstId, T)> + Sync,
    mut take: impl FnMut(usize, Result<Finds<T>, Failure>),
) {
    let options = Options { llvm_version, ..only_learning() };
    let read = |path| {
        let source = Source::read_for(path, llvm_version)?;
        let program = pipeline::read(&source, &options)?;
        let (settings, locator) = (Settings::new(&program, &options), Locator::new(&source));
        let context = settings.context();
        pipeline::map_functions(&program, |function| {
            let printer = context.printer().of(&function);
            let place = |inst| locator.place(bare_name(&function), &function[inst], &printer.statement(inst));
            Ok(look(&function, context).into_iter().map(|(inst, found)| (found, place(inst))).collect())
        })
    };
    let progress = Progress::new(files.len(), "files");
    for &(index, path) in files {
        take(index, read(path).map_err(|error| Failure::new(path, &error)));
        progress.advance(1);
    }
}
