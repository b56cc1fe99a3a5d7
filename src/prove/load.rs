//! Adds users' files to a rule set.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use rayon::prelude::*;

use super::proof::test_rule;
use crate::rules::{RuleFile, RuleSet};
use crate::source::Source;

const ESCAPE: &str = "--no-rule-check loads it all the same";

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
            let file = RuleFile::read(Source::read(&file)?)?;
            if !self.unchecked {
                check(&file)?;
            }
            rules.insert(file)?;
        }
        Ok(())
    }
}

/// Refuses the first rule for which trying inputs finds a counterexample.
fn check(file: &RuleFile) -> anyhow::Result<()> {
    if let Some((rule, origin)) = file.memory_rules.first() {
        bail!("{origin}: `{}` is about memory, so it cannot be checked\n{ESCAPE}", rule.name);
    }
    match file.rules.par_iter().find_map_first(|(rule, origin)| Some((rule, origin, test_rule(rule)?))) {
        Some((rule, origin, found)) => bail!("{origin}: `{}` is wrong; {found}\n{ESCAPE}", rule.name),
        None => Ok(()),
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
