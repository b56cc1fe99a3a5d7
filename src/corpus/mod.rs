//! The files that `compare`, `find`, `mine`, `tune` and `--stats` work on, and what they ask of each.

mod module;
pub mod places;
mod shard;
mod survey;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use serde::{Deserialize, Serialize};

pub use self::module::{Input, Module};
pub use self::shard::{Part, Shard};
pub use self::survey::survey;
use crate::ir::{Function, Kind};
use crate::text::Printer;

/// A file of a corpus that is left out, and why.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// Its name.
    pub file: String,
    /// The message, which starts with the place if that is known.
    pub error: String,
}

impl Failure {
    pub(crate) fn new(path: &Path, error: &anyhow::Error) -> Self {
        Self { file: path.display().to_string(), error: format!("{error:#}") }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.error)
    }
}

/// Each path that is no folder, and the `.ll` and `.bc` files below each that is, in the order of their names.
pub fn corpus_files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), paths.iter().rev().cloned().collect::<Vec<_>>());
    while let Some(path) = pending.pop() {
        if !path.is_dir() {
            files.push(path);
            continue;
        }
        let mut inside = Vec::new();
        for entry in path.read_dir().with_context(|| format!("cannot read {}", path.display()))? {
            let entry = entry?;
            // A link to a folder is not followed, since it may lead in a circle.
            let is_module = entry.path().extension().is_some_and(|end| end == "ll" || end == "bc")
                && !entry.path().is_dir();
            inside.extend((is_module || entry.file_type()?.is_dir()).then(|| entry.path()));
        }
        inside.sort();
        pending.extend(inside.into_iter().rev());
    }
    // A file named twice would count twice, and could be on both sides of a held-out split.
    let mut seen = rustc_hash::FxHashSet::default();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    ensure!(!files.is_empty(), "there is no .ll or .bc file in the given folders");
    Ok(files)
}

/// A number for the program of each file. Programs are the files and folders in the deepest folder that holds all files.
pub fn programs(files: &[impl AsRef<Path>]) -> Vec<usize> {
    let paths = Vec::from_iter(files.iter().map(|file| Vec::from_iter(file.as_ref().components())));
    let shared_with_first =
        |path: &Vec<_>| path.iter().zip(&paths[0]).take_while(|(own, first)| own == first).count();
    let depth = paths.iter().map(shared_with_first).min().unwrap_or(0);
    let mut numbers = rustc_hash::FxHashMap::default();
    let number = |path: &Vec<_>| {
        let next = numbers.len();
        *numbers.entry(path.get(depth).copied()).or_insert(next)
    };
    paths.iter().map(number).collect()
}

/// The body of a function without what differs between two modules that have the same code: names, metadata, and the
/// numbers of attribute groups.
pub fn plain_text(function: &Function, printer: Printer<'_>) -> String {
    let mut plain = function.clone();
    plain.parameters.iter_mut().for_each(|parameter| parameter.name = None);
    for &block in &function.layout {
        plain[block].name = None;
        plain[block].insts.retain(|&inst| !matches!(function[inst].kind, Kind::Debug(_)));
    }
    for (_, inst) in function.code() {
        plain[inst].name = None;
        plain[inst].metadata.clear();
    }
    let mut text = String::new();
    for line in printer.of(&plain).function().text().lines().skip(1) {
        let group = line.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
        text.extend([group.map_or(line, |(rest, _)| rest), "\n"]);
    }
    text
}
