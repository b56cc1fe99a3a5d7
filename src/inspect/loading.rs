//! Makes a rule set as the command line does. It stands here since each pair is tried on its own `@src`.

use super::trial::try_on_its_source;
use crate::host::Cache;
use crate::load::{Loaded, Loader};
use crate::rules::{RuleSet, Trust};
use crate::smt::DEFAULT_SOLVER;
use crate::source::Source;

/// Which rules are in force, and how added ones are checked. Start from [`RuleLoader::default`] and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleLoader {
    /// Whether the built-in rules are in force.
    pub built_in: bool,
    /// The rules whose names match one of these are left out. `*` and `?` are wildcards.
    pub disable: Vec<String>,
    /// Whether added rules are tested. Without that, unsound ones can be tried.
    pub check: bool,
    /// Checks them for values that are neither `undef` nor poison. They are then right only under
    /// [`Options::assume_noundef`](crate::Options::assume_noundef).
    pub assume_noundef: bool,
    /// The SMT solver that tries added rules and takes pairs to other widths, with its arguments.
    pub solver: String,
    /// Its answers are kept by the running program's file, which tells nothing if that is an interpreter.
    pub(crate) cache: Option<Cache>,
}

impl Default for RuleLoader {
    fn default() -> Self {
        let solver = DEFAULT_SOLVER.into();
        Self { built_in: true, disable: Vec::new(), check: true, assume_noundef: false, solver, cache: None }
    }
}

impl RuleLoader {
    /// The set with the rules and pairs of `files`, and warnings for the user.
    ///
    /// # Errors
    ///
    /// A file has a mistake or a rule with a counterexample, or no rule matches one of `disable`.
    pub fn load(&self, files: Vec<Source>) -> anyhow::Result<(RuleSet, Vec<String>)> {
        let mut rules = if self.built_in { RuleSet::default() } else { RuleSet::empty() };
        let trust = match (self.check, self.assume_noundef) {
            (false, _) => Trust::Blind,
            (true, true) => Trust::WithoutUndef,
            (true, false) => Trust::Checked,
        };
        let loader = Loader { trust, solver: &self.solver, cache: self.cache.clone() };
        let Loaded { mut warnings, trials } = if files.is_empty() {
            Loaded::default()
        } else {
            loader.add_sources(&mut rules, files.into_iter().map(Ok))?
        };
        for trial in &trials {
            warnings.extend(try_on_its_source(trial, self.assume_noundef)?);
        }
        // Each glob answers to the whole set, so that two may overlap.
        let whole = rules.clone();
        for glob in &self.disable {
            rules.disable(glob).or_else(|_| whole.clone().disable(glob))?;
        }
        Ok((rules, warnings))
    }
}
