//! Folds that are written as `@src` and `@tgt` functions.
//!
//! Both functions are [`translate`]d into [`terms`]. The pair is judged as it is written; then a
//! [`draft`] of a rule is [`spell`]ed in the rule language and [`generalize`]d.

mod draft;
mod generalize;
mod operations;
mod read;
mod spell;
mod terms;
mod translate;

use std::sync::Arc;

use anyhow::anyhow;

use self::generalize::{Derived, derive};
pub use self::read::read_pairs;
use super::circuit::Numbers;
use super::functions::{Finding, Functions, Reading};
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

impl Pair {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    fn functions(&self) -> Functions<'_> {
        Functions { module: &self.module, source: &self.source, target: &self.target }
    }

    /// Judges the pair as it is written, and says which rules it becomes.
    pub fn prove(&self, checker: &mut Checker) -> anyhow::Result<Verdict> {
        let Finding { judgement, bound, numbers } = self.functions().judge(Reading::Strict, checker)?;
        let reals =
            if numbers == Numbers::Reals { " over the reals, as its fast-math flags allow" } else { "" };
        let (status, mut report) = match judgement {
            Judgement::Proved => {
                let loops =
                    bound.map(|bound| format!(", for runs that go through each loop at most {bound} times"));
                (Status::Proved, format!("proved as written{reals}{}", loops.unwrap_or_default()))
            }
            Judgement::Unfinished => (Status::Undecided, format!("undecided: timed out as written{reals}")),
            Judgement::Unmodelled(cause) => {
                (Status::Unusable, format!("no verdict: the prover does not model {cause}"))
            }
            Judgement::Refuted(found) => {
                let verdict = Verdict::refuted(
                    &found.with_note((!reals.is_empty()).then(|| format!("that is{reals}"))),
                );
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
        if let Some(checker) = &mut checker
            && let Judgement::Refuted(found) = self.functions().judge(Reading::Lenient, checker)?.judgement
        {
            return Err(anyhow!(load::refusal(&self.place(), &self.name, &found)));
        }
        // The empty lines give each rule the place of its pair.
        let read =
            |rule: &Derived| RuleFile::read(Source::new(&self.file, "\n".repeat(self.line - 1) + &rule.text));
        Ok(derive(self, checker)?.map_err(refusal)?.iter().map(read).collect::<Result<_, _>>()?)
    }
}
