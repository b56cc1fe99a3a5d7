//! Adds users' files to a rule set.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use rayon::prelude::*;

use super::claim::with_noundef;
use super::counterexample::Counterexample;
use super::judge::{Checker, DEFAULT_EFFORT, Judgement};
use super::pairs::{Pair, Trial, read_pairs};
use super::proof::test_rule;
use super::solver::SolverCommand;
use crate::rules::{Rule, RuleFile, RuleSet};
use crate::source::Source;

const ESCAPE: &str = "--no-rule-check loads it all the same";

/// Reads rule files.
#[derive(Clone, Debug)]
pub struct Loader<'a> {
    /// Takes rules without trying them, and pairs at their own widths only.
    pub unchecked: bool,
    /// The command of the solver that generalizes pairs.
    pub solver: &'a str,
    /// Checks rules only for values that are neither `undef` nor poison.
    pub assume_noundef: bool,
}

#[derive(Default)]
pub struct Loaded {
    /// What the user should be told.
    pub warnings: Vec<String>,
    pub trials: Vec<Trial>,
}

impl RuleSet {
    /// Adds what `--rules` takes: a rule file, an `.ll` file of `@src`/`@tgt` pairs, or a folder of them.
    /// Returns warnings for the user.
    ///
    /// # Errors
    ///
    /// A file cannot be read, has a mistake, or has a rule for which trying inputs finds a counterexample.
    pub fn load(&mut self, path: impl AsRef<Path>) -> anyhow::Result<Vec<String>> {
        let loader = Loader { unchecked: false, solver: super::DEFAULT_SOLVER, assume_noundef: false };
        Ok(loader.add_path(self, path.as_ref())?.warnings)
    }
}

impl Loader<'_> {
    /// Adds a file, or the files of a folder, to `rules`.
    pub fn add_path(&self, rules: &mut RuleSet, path: &Path) -> anyhow::Result<Loaded> {
        let mut loaded = Loaded::default();
        for path in rule_files(path)? {
            match Contents::read(&path)? {
                Contents::Rules(file) if self.unchecked => {
                    loaded.warnings.extend_from_slice(&file.idle);
                    rules.insert(file)?;
                }
                Contents::Rules(file) => rules.insert(check(file, self.assume_noundef)?)?,
                Contents::Pairs(pairs) => {
                    let solver = SolverCommand::find(self.solver);
                    let cause = match &solver {
                        _ if self.unchecked => Some("--no-rule-check is given".into()),
                        Ok(_) => None,
                        Err(error) => Some(format!("there is no solver: {error}")),
                    };
                    let warning = |cause| {
                        format!("{}: each pair fires at its own width only, as {cause}", path.display())
                    };
                    loaded.warnings.extend(cause.map(warning));
                    self.add_pairs(rules, &pairs, solver.ok().as_ref(), &mut loaded)?;
                }
            }
        }
        loaded.warnings.extend(rules.take_replacements());
        Ok(loaded)
    }

    fn add_pairs(
        &self,
        rules: &mut RuleSet,
        pairs: &[Pair],
        solver: Option<&SolverCommand>,
        loaded: &mut Loaded,
    ) -> anyhow::Result<()> {
        let checker = || {
            let mut checker = Checker::new(solver.filter(|_| !self.unchecked), DEFAULT_EFFORT);
            checker.assumes_noundef = self.assume_noundef;
            checker
        };
        let results: Vec<_> =
            pairs.par_iter().map(|pair| pair.rules(&mut checker(), self.unchecked)).collect();
        for (pair, result) in pairs.iter().zip(results) {
            let (sources, obstacles) = result?;
            if sources.is_empty() {
                let (place, name) = (pair.place(), &pair.name);
                loaded.warnings.push(format!("{place}: `{name}` cannot be a rule: {}", obstacles.join("; ")));
                continue;
            }
            let mut own = RuleSet::empty();
            for source in sources {
                own.insert(RuleFile::read(source.clone())?)?;
                rules.insert(RuleFile::read(source)?)?;
            }
            for helper in pair.helpers(&own) {
                own.include(helper);
                rules.include(helper);
            }
            loaded.trials.push(pair.trial(own, &mut checker())?);
        }
        Ok(())
    }
}

pub enum Contents {
    Rules(RuleFile),
    Pairs(Vec<Pair>),
}

impl Contents {
    /// A file is IR if its name or a `define` says so.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let source = Source::read(path)?;
        let is_ir = match path.extension().and_then(|end| end.to_str()) {
            Some(end @ ("ll" | "bc" | "rules")) => end != "rules",
            _ => source.text().lines().any(|line| line.starts_with("define ")),
        };
        Ok(if is_ir { Self::Pairs(read_pairs(&source)?) } else { Self::Rules(RuleFile::read(source)?) })
    }
}

pub fn refusal(place: &str, name: &str, found: &Counterexample) -> String {
    format!("{place}: `{name}` is wrong; {found}\n{ESCAPE}")
}

/// Refuses the first rule that can never fire, or for which trying inputs finds a counterexample.
fn check(file: RuleFile, assume_noundef: bool) -> anyhow::Result<RuleFile> {
    if let Some(idle) = file.idle.first() {
        bail!("{idle}\n{ESCAPE}");
    }
    let test = |rule: &Rule| if assume_noundef { test_rule(&with_noundef(rule)) } else { test_rule(rule) };
    match file
        .rules
        .par_iter()
        .find_map_first(|(rule, origin)| Some((rule, origin, test(&rule.as_proved())?)))
    {
        Some((rule, origin, Judgement::Refuted(found))) => {
            bail!(refusal(&origin.to_string(), rule.name.as_str(), &found))
        }
        Some((rule, origin, Judgement::Unmodelled(cause))) => {
            bail!(
                "{origin}: `{}` may be wrong: it rests on {cause}, which is not modelled\n{ESCAPE}",
                rule.name
            )
        }
        _ => Ok(file),
    }
}

/// The path itself, or the `.rules`, `.ll` and `.bc` files in that folder in the order of their names.
pub fn rule_files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file: &PathBuf| {
        file.extension().is_some_and(|end| end == "rules" || end == "ll" || end == "bc")
    });
    files.sort();
    anyhow::ensure!(!files.is_empty(), "{} has no .rules, .ll or .bc file", path.display());
    Ok(files)
}
