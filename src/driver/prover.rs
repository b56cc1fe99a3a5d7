//! Proves many rules and pairs, with the settings of `eqsat-opt prove`.

use std::time::Duration;

use anyhow::ensure;
use wildmatch::WildMatch;

use super::queries::Proof;
use crate::decide::{Checker, DEFAULT_EFFORT, Effort};
use crate::host::parallel;
use crate::load::Subject;
use crate::prove::Verdict;
use crate::smt::{DEFAULT_SOLVER, DEFAULT_TIMEOUT, SolverCommand};
use crate::source::Source;

/// How to prove. Start from [`Prover::default`] and set what differs.
///
/// ```
/// use eqsat_opt::{Prover, Source};
///
/// let rules = "rule same: (and x x) => x\nrule zero: (and x x) => 0";
/// let mut prover = Prover::default();
/// prover.only = vec!["z*".into()];
/// let proofs = prover.prove(Some(vec![Source::new("and.rules", rules)]))?;
/// assert_eq!((proofs[0].place.as_str(), proofs[0].status), ("and.rules:2", "wrong"));
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prover {
    /// If there are any, only the rules whose names match one are taken. `*` and `?` are wildcards.
    pub only: Vec<String>,
    /// The solver and its arguments, separated by spaces. It has to read SMT-LIB on standard input.
    pub solver: String,
    /// How long the solver works at one width, in units of 100,000 of its steps.
    pub effort: u32,
    /// Stops the solver at one width, whatever its steps.
    pub timeout: Duration,
    /// Takes all values to be neither `undef` nor poison.
    pub assume_noundef: bool,
}

impl Default for Prover {
    fn default() -> Self {
        let (solver, effort, timeout) = (DEFAULT_SOLVER.into(), DEFAULT_EFFORT, DEFAULT_TIMEOUT);
        Self { only: Vec::new(), solver, effort, timeout, assume_noundef: false }
    }
}

impl Prover {
    /// Proves the rules and pairs of `files`, or with none the built-in rules, on rayon's current thread pool.
    ///
    /// # Errors
    ///
    /// A file has a mistake, there is nothing to prove, or the solver is missing or fails.
    pub fn prove(&self, files: Option<Vec<Source>>) -> anyhow::Result<Vec<Proof>> {
        let are_built_in = files.is_none();
        let subjects = self.select(match files {
            Some(files) => Subject::of(files.into_iter().map(Ok))?,
            None => Subject::built_in(),
        })?;
        let verdicts = self.verdicts(&subjects, are_built_in, || {})?;
        Ok(subjects.iter().zip(&verdicts).map(|(subject, verdict)| Proof::new(subject, verdict)).collect())
    }

    pub(crate) fn select(&self, mut subjects: Vec<Subject>) -> anyhow::Result<Vec<Subject>> {
        let globs: Vec<_> = self.only.iter().map(|glob| WildMatch::new(glob)).collect();
        for glob in &globs {
            let is_used = subjects.iter().any(|subject| glob.matches(subject.name()));
            ensure!(is_used, "no rule's name matches `{glob}`");
        }
        subjects.retain(|subject| globs.is_empty() || globs.iter().any(|glob| glob.matches(subject.name())));
        ensure!(!subjects.is_empty(), "there is no rule to prove");
        Ok(subjects)
    }

    /// `advance` is called once for each subject that is done.
    pub(crate) fn verdicts(
        &self,
        subjects: &[Subject],
        are_built_in: bool,
        advance: impl Fn() + Sync,
    ) -> anyhow::Result<Vec<Verdict>> {
        let solver = SolverCommand::find(&self.solver)?.with_timeout(self.timeout);
        parallel::try_map(subjects, |subject| {
            let mut checker = Checker::new(Some(&solver), self.effort);
            checker.assumes_noundef = self.assume_noundef;
            // Hundreds of built-in rules time out at some wide type whatever the effort, and each would take it all.
            if are_built_in {
                checker.wide_effort = Effort::Usual;
            }
            let verdict = subject.prove(&mut checker);
            advance();
            verdict
        })
    }
}
