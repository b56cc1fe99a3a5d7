//! Reads a corpus one file at a time, and looks at each function as it is written.

use super::places::{Locator, Place};
use super::{Failure, Input};
use crate::driver::apply::only_learning;
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::ir::{Function, InstId};
use crate::report::{Progress, bare_name};

/// For each function of a file, what was found at its instructions, with their places.
pub type Finds<T> = Vec<Vec<(T, Place)>>;

/// Calls `look` on each function, under the options of [`only_learning`], and `take` on what that has found in each
/// file. A file comes with its index in the corpus.
pub fn survey<I: Input + ?Sized, T: Send>(
    files: &[(usize, &I)],
    llvm_version: Option<u32>,
    look: impl Fn(&Function, Context<'_>) -> Vec<(InstId, T)> + Sync,
    mut take: impl FnMut(usize, Result<Finds<T>, Failure>),
) {
    let options = Options { llvm_version, ..only_learning() };
    let read = |input: &I| {
        let parsed = input.parse(&options)?;
        let (source, program) = (parsed.source(), parsed.program());
        let (settings, locator) = (Settings::new(program, &options), Locator::new(source));
        let context = settings.context();
        pipeline::map_functions(program, |function| {
            let printer = context.printer().of(&function);
            let place = |inst| locator.place(bare_name(&function), &function[inst], &printer.statement(inst));
            Ok(look(&function, context).into_iter().map(|(inst, found)| (found, place(inst))).collect())
        })
    };
    let progress = Progress::new(files.len(), "files");
    for &(index, path) in files {
        take(index, read(path).map_err(|error| Failure::new(path.as_ref(), &error)));
        progress.advance(1);
    }
}
