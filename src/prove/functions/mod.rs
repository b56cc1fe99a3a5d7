//! Judges whether one whole function refines another, by the definition that Alive2 uses.
//!
//! Wherever the source has no undefined behaviour, the target has none, makes the same calls, and leaves a result
//! and a memory that the source could leave. Each lane of an argument is a value, poison or wholly `undef`, which
//! is less than a rule has to cope with.

mod calls;
mod example;
mod execute;
mod library;
mod promises;
mod refinement;

use self::refinement::{Refinement, Scope};
use super::circuit::Numbers;
use super::encode::Unmodelled;
use super::judge::{Checker, Effort, Judgement};
use super::solver::Answer;
use crate::ir::{Flags, Function, Module};

/// The bounds on loops that are tried, as long as the solver finishes.
const BOUNDS: [u32; 3] = [2, 4, 8];

#[derive(Clone, Copy)]
pub struct Functions<'a> {
    pub module: &'a Module,
    pub source: &'a Function,
    pub target: &'a Function,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Strict,
    /// The preconditions of the target hold for the source too.
    Lenient,
}

/// A judgement, and what it is limited to.
pub struct Finding {
    pub judgement: Judgement,
    /// How often a run may go through a loop, if some go through one more often.
    pub bound: Option<u32>,
    pub numbers: Numbers,
}

impl Functions<'_> {
    pub fn judge(self, reading: Reading, checker: &mut Checker) -> anyhow::Result<Finding> {
        let flags =
            |function: &Function| function.code().map(|(_, id)| function[id].flags).collect::<Flags>();
        let (allowed, added) =
            (flags(self.source) & Flags::REWRITES, flags(self.target) - flags(self.source));
        let mut finding = self.judge_over(Numbers::Floats, reading, checker)?;
        if !allowed.is_empty() && !matches!(finding.judgement, Judgement::Proved) {
            finding = self.judge_over(Numbers::Reals, reading, checker)?;
        }
        // The formula does not show what these flags allow, so the target must not gain them.
        let unseen = added & if finding.numbers == Numbers::Reals { Flags::FAST } else { Flags::REWRITES };
        if let (Some(flag), false) = (unseen.keywords().next(), finding.judgement.is_refuted()) {
            finding.judgement = Judgement::Unmodelled(format!("`{flag}` where only @tgt has it"));
        }
        Ok(finding)
    }

    /// Whether the target assumes something, or asks something of its arguments.
    pub fn target_has_preconditions(self) -> bool {
        let scope = Scope {
            reading: Reading::Strict,
            numbers: Numbers::Floats,
            bound: 1,
            arguments_may_be_poison: true,
            undef: Vec::new(),
        };
        Refinement::new(self, &scope).is_ok_and(|refinement| refinement.target_has_preconditions())
    }

    fn judge_over(
        self,
        numbers: Numbers,
        reading: Reading,
        checker: &mut Checker,
    ) -> anyhow::Result<Finding> {
        let mut finding = Finding { judgement: Judgement::Unfinished, bound: None, numbers };
        for bound in BOUNDS {
            let scope = Scope {
                reading,
                numbers,
                bound,
                arguments_may_be_poison: !checker.assumes_noundef,
                undef: Vec::new(),
            };
            let has_verdict = matches!(finding.judgement, Judgement::Proved);
            let (judgement, finishes) =
                self.judge_within(scope, checker, if has_verdict { Effort::Usual } else { Effort::Full })?;
            match (judgement, finishes) {
                (Judgement::Proved, Finishes::Never) => {
                    finding.judgement =
                        Judgement::Unmodelled(format!("a loop that always runs more than {bound} times"))
                }
                (Judgement::Proved, Finishes::Sometimes) => {
                    (finding.judgement, finding.bound) = (Judgement::Proved, Some(bound))
                }
                (Judgement::Unfinished | Judgement::Unmodelled(_), _) if has_verdict => break,
                (judgement, _) => return Ok(Finding { judgement, bound: None, numbers }),
            }
        }
        Ok(finding)
    }

    /// Arguments are tried as `undef` only after they have passed as values, for the plainer counterexample.
    fn judge_within(
        self,
        mut scope: Scope,
        checker: &mut Checker,
        effort: Effort,
    ) -> anyhow::Result<(Judgement, Finishes)> {
        let judge = |scope: &Scope, checker: &mut Checker| match Refinement::new(self, scope) {
            Ok(refinement) if scope.numbers == Numbers::Reals && !refinement.encoder.may_rewrite() => Ok((
                Judgement::Unmodelled("what `reassoc`, `arcp`, `contract` and `afn` allow here".into()),
                None,
            )),
            Ok(mut refinement) => {
                let judgement = checker
                    .decide(refinement.query(), effort)?
                    .judgement(|found| refinement.counterexample(found));
                anyhow::Ok((judgement, Some(refinement)))
            }
            Err(Unmodelled(cause)) => Ok((Judgement::Unmodelled(cause), None)),
        };
        let (judgement, plain) = match judge(&scope, checker)? {
            (Judgement::Proved, Some(plain)) => (Judgement::Proved, plain),
            (other, _) => return Ok((other, Finishes::Always)),
        };
        let finishes = finishes(&plain, checker)?;
        // A precondition of the target cannot be assumed of all that an `undef` may show.
        if checker.assumes_noundef || scope.reading == Reading::Lenient && plain.target_has_preconditions() {
            return Ok((judgement, finishes));
        }
        // Where the target uses an argument once, `undef` can do nothing that some value does not.
        let may_be_undef = |&index: &usize| !self.source.parameters[index].attributes.has("noundef");
        scope.undef = (0..self.source.parameters.len()).filter(may_be_undef).collect();
        if let Ok(refinement) = Refinement::new(self, &scope) {
            scope.undef = refinement.repeated_arguments();
        }
        Ok((if scope.undef.is_empty() { judgement } else { judge(&scope, checker)?.0 }, finishes))
    }
}

/// Whether runs end within the bound on loops.
enum Finishes {
    Always,
    Sometimes,
    Never,
}

fn finishes(refinement: &Refinement, checker: &mut Checker) -> anyhow::Result<Finishes> {
    let (mut circuit, finishes) = (refinement.encoder.circuit.clone(), refinement.finishes);
    let goes_on = circuit.not(finishes);
    let mut answer = |goal| checker.find(&circuit, goal);
    Ok(match circuit.decided(finishes) {
        Some(true) => Finishes::Always,
        _ if !matches!(answer(finishes)?, Answer::Satisfied(_)) => Finishes::Never,
        _ if circuit.choices.is_empty() && answer(goes_on)? == Answer::Impossible => Finishes::Always,
        _ => Finishes::Sometimes,
    })
}
