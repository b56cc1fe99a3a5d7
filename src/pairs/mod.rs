//! Folds that are written as `@src` and `@tgt` functions.
//!
//! A pair is first judged as it is written. Then both functions are [`translate`]d into terms, and for each place at
//! which they differ, [`derive`] has a [`draft`] of a rule generalized.

mod derive;
mod draft;
mod loops;
mod operations;
mod read;
mod translate;
mod trial;

use std::hash::Hash;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::derive::{Derivation, derive};
pub use self::draft::is_constant_name;
pub use self::read::read_pairs;
pub use self::trial::{Trial, asks_about_variables};
use crate::decide::{Checker, Judgement};
use crate::ir::{Function, Module};
use crate::prove::{Status, Verdict};
use crate::source::Source;
use crate::text::Printer;
use crate::validate::{Finding, Functions, Reading};

pub struct Pair {
    pub name: String,
    file: String,
    /// Where `@src` starts.
    line: usize,
    module: Arc<Module>,
    source: Function,
    target: Function,
    /// The text of the file without the functions of its pairs.
    surroundings: Arc<str>,
}

impl Pair {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    fn functions(&self) -> Functions<'_> {
        Functions { module: &self.module, source: &self.source, target: &self.target }
    }

    /// Judges the pair as it is written, and says which rules it becomes.
    pub fn prove(&self, checker: &mut Checker) -> anyhow::Result<Verdict> {
        let Finding { judgement, bound, induction, licence } =
            self.functions().judge(Reading::Strict, checker)?;
        let proviso = licence.proviso();
        let (status, mut report) = match judgement {
            Judgement::Proved if induction == Some(Ok(())) => {
                (Status::Proved, "proved as written, by induction".into())
            }
            Judgement::Proved => (Status::Proved, format!("proved as written{proviso}")),
            Judgement::Unfinished if let Some(bound) = bound => (
                Status::Undecided,
                format!("undecided: the two agree for {bound} turns of each loop, but a run may take more"),
            ),
            Judgement::Unfinished => (Status::Undecided, format!("undecided: timed out as written{proviso}")),
            Judgement::Unmodelled(cause) => {
                (Status::Unusable, format!("no verdict: the prover does not model {cause}"))
            }
            Judgement::Refuted(mut found) => {
                found.lines.extend((!proviso.is_empty()).then(|| format!("that is{proviso}")));
                let verdict = Verdict::refuted(&found);
                let functions = self.functions();
                if !functions.target_has_preconditions()
                    || functions.judge(Reading::Lenient, checker)?.judgement.is_refuted()
                {
                    return Ok(verdict);
                }
                let hint = "@tgt has a precondition that @src lacks; --rules takes it as a guard";
                (verdict.status, format!("{verdict}\n  {hint}"))
            }
        };
        if let (Some(Err(reason)), Status::Undecided | Status::Unusable) = (induction, status) {
            report += &format!("\n  induction fails: {reason}");
        }
        let derivation = derive(self, checker, false)?;
        derivation.rules.iter().for_each(|rule| report += &format!("\n  it becomes\n{rule}"));
        let lead =
            if derivation.rules.is_empty() { "but it cannot be a rule:" } else { "but there is no rule" };
        derivation.obstacles.iter().for_each(|reason| report += &format!("\n  {lead} {reason}"));
        Ok(Verdict { status, report })
    }

    /// The rules that the pair becomes, or else why it is wrong. One that is trusted is not judged.
    pub fn rules(&self, checker: &mut Checker, is_trusted: bool) -> anyhow::Result<Result<Rules, String>> {
        if !is_trusted
            && let Judgement::Refuted(found) = self.functions().judge(Reading::Lenient, checker)?.judgement
        {
            return Ok(Err(format!("is wrong; {found}")));
        }
        let Derivation { rules, obstacles } = derive(self, checker, is_trusted)?;
        Ok(Ok(Rules { texts: rules.into_iter().map(|rule| rule.text).collect(), obstacles }))
    }

    /// One of its rules as a file. The empty lines give the rule the place of the pair.
    pub fn source_of(&self, rule: &str) -> Source {
        Source::new(&self.file, "\n".repeat(self.line - 1) + rule)
    }

    /// All that its rules follow from.
    pub fn identity(&self) -> impl Hash {
        let printer = Printer { module: &self.module, llvm_version: u32::MAX };
        let functions = [&self.source, &self.target].map(|side| printer.of(side).function().to_string());
        (&self.name, &self.surroundings, functions)
    }
}

/// What a pair becomes.
#[derive(Serialize, Deserialize)]
pub struct Rules {
    pub texts: Vec<String>,
    /// Why there are no rules for the rest of it.
    pub obstacles: Vec<String>,
}
