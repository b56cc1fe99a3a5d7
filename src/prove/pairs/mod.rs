//! Folds that are written as `@src` and `@tgt` functions.
//!
//! Both functions are [`translate`]d into [`terms`]. The pair is judged as it is [`written`]; then a
//! [`draft`] of a rule is [`spell`]ed in the rule language and [`generalize`]d.

mod draft;
mod generalize;
mod operations;
mod read;
mod spell;
mod terms;

mod translate;
mod written;

use std::sync::Arc;

use anyhow::anyhow;

use self::generalize::{Derived, derive};
pub use self::read::read_pairs;
use self::written::{Reading, Written};
use super::counterexample::Counterexample;
use super::judge::{Checker, Judgement};
use super::load;
use super::proof::{Status, Verdict};
use crate::ir::{Function, Module};
use crate::rules::RuleFile;
use crate::source::Source;

pub struct Pair {
    pub name: String,
    file: String,
    /// Where `@src` starts.
    line: usize,
    module: Arc<Module>,
    source: Function,
    target: Function,
}

/// Why a pair cannot be judged, or cannot be a rule.
#[derive(Debug)]
struct Obstacle(String);

type Attempt<T> = Result<T, Obstacle>;

fn obstacle<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Obstacle(reason.into()))
}

fn inconclusive(leaves: &str, found: &Counterexample) -> Obstacle {
    Obstacle(format!("it may hold as written, but a rule takes {leaves} for any value; {found}"))
}

impl Pair {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// Judges the pair as it is written, and says which rules it becomes.
    pub fn prove(&self, checker: &mut Checker) -> anyhow::Result<Verdict> {
        let unusable = |Obstacle(reason)| Verdict {
            status: Status::Unusable,
            report: format!("cannot be a rule: {reason}"),
        };
        let written = match Written::new(self) {
            Ok(written) => written,
            Err(obstacle) => return Ok(unusable(obstacle)),
        };
        let (status, mut report) = match written.judge(Reading::Strict, checker)? {
            Judgement::Proved => (Status::Proved, "proved as written".to_owned()),
            Judgement::Unfinished => (Status::Undecided, "undecided: timed out as written".to_owned()),
            Judgement::Refuted(found) if let Some(leaves) = written.approximation() => {
                return Ok(unusable(inconclusive(&leaves, &found)));
            }
            Judgement::Refuted(found) => {
                let verdict = Verdict::refuted(&found);
                if !written.target_assumes() || written.judge(Reading::Lenient, checker)?.is_refuted() {
                    return Ok(verdict);
                }
                let hint = "@tgt has a precondition that @src lacks; --rules takes it as a guard";
                (verdict.status, format!("{verdict}\n  {hint}"))
            }
        };
        match derive(self, Some(checker))? {
            Ok(rules) => rules.iter().for_each(|rule| report += &format!("\n  it becomes\n{rule}")),
            Err(Obstacle(reason)) => report += &format!("\n  but it cannot be a rule: {reason}"),
        }
        Ok(Verdict { status, report })
    }

    /// The rules that the pair becomes. With no checker it is taken on trust, at its own widths.
    pub fn rules(&self, mut checker: Option<&mut Checker>) -> anyhow::Result<Vec<RuleFile>> {
        let refusal =
            |Obstacle(reason)| anyhow!("{}: `{}` cannot be a rule: {reason}", self.place(), self.name);
        let written = Written::new(self).map_err(refusal)?;
        if let Some(checker) = &mut checker
            && let Judgement::Refuted(found) = written.judge(Reading::Lenient, checker)?
        {
            return Err(match written.approximation() {
                Some(leaves) => refusal(inconclusive(&leaves, &found)),
                None => anyhow!(load::refusal(&self.place(), &self.name, &found)),
            });
        }
        // The empty lines give each rule the place of its pair.
        let read =
            |rule: &Derived| RuleFile::read(Source::new(&self.file, "\n".repeat(self.line - 1) + &rule.text));
        Ok(derive(self, checker)?.map_err(refusal)?.iter().map(read).collect::<Result<_, _>>()?)
    }
}
