//! Adds users' files to a rule set.

use std::path::{Path, PathBuf};

use anyhow::Context as _;

use crate::rules::{RuleFile, RuleSet};
use crate::source::Source;

/// Reads rule files.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    /// Takes rules without trying them on small widths.
    pub unchecked: bool,
}

impl Loader {
    /// Adds a file, or the files of a folder, to `rules`.
    pub fn add_path(&self, rules: &mut RuleSet, path: &Path) -> anyhow::Result<()> {
        for file in rule_files(path)? {
            rules.insert(RuleFile::read(Source::read(&file)?)?)?;
        }
        Ok(())
    }
}

/// The path itself, or the `.rules` and `.ll` files in that folder in the order of their names.
pub fn rule_files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file: &PathBuf| file.extension().is_some_and(|end| end == "rules" || end == "ll"));
    files.sort();
    anyhow::ensure!(!files.is_empty(), "{} has no .rules or .ll file", path.display());
    Ok(files)
}
