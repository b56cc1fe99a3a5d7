//! Judges whether one whole function refines another, by the definition that Alive2 uses.
//!
//! Wherever the source has no undefined behaviour, the target has none, makes the same calls, and leaves a result
//! and a memory that the source could leave. Each lane of an argument is a value, poison or wholly `undef`, which
//! is less than a rule has to cope with.

mod calls;
mod cut;
mod example;
mod execute;
mod flagged;
mod guesses;
mod induction;
mod library;
mod promises;
mod refinement;
mod undef;

use self::cut::Loops;
use self::induction::Induction;
use self::refinement::{Refinement, Scope};
use crate::circuit::{Assignment, Gate};
use crate::decide::{Checker, Effort, Judgement, Query};
use crate::encode::{Licence, Unmodelled};
use crate::ir::{Function, Module};
use crate::smt::Answer;

/// The bounds on loops that are tried, as long as the solver finishes.
const BOUNDS: [u32; 3] = [2, 4, 8];

/// The inputs that are tried to see whether two sides round differently.
const ROUNDING_TRIES: u32 = 2048;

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
    /// For a pair that is not decided, the turns of each loop for which the two sides agree.
    pub bound: Option<u32>,
    /// For a pair with a loop, how the proof for any number of turns has fared.
    pub induction: Option<Induction>,
    pub licence: Licence,
}

impl Functions<'_> {
    pub fn judge(self, reading: Reading, checker: &mut Checker) -> anyhow::Result<Finding> {
        let (before, after) = flagged::operations(self.source, self.target);
        let (strict, bound) = (Scope::plain(reading, Licence::Strict, checker), None);
        let has_rewrites =
            |&licence: &Licence| match Refinement::new(self, &Scope { licence, ..strict.clone() }) {
                Ok(refinement) => refinement.encoder.may_rewrite(),
                Err(_) => true,
            };
        let mut finding = match Licence::all_of(before.iter().map(|it| it.flags).collect()).find(has_rewrites)
        {
            None => self.judge_under(Licence::Strict, reading, checker)?,
            Some(_) if let Some(judgement) = self.test(&strict, |query| query.test_without_rounding()) => {
                Finding { judgement, bound, induction: None, licence: Licence::Strict }
            }
            // Such a pair is seldom right as it stands, and trying inputs shows that far sooner than the solver does.
            Some(licence) if self.test(&strict, |query| query.test(ROUNDING_TRIES)).is_some() => {
                self.judge_under(licence, reading, checker)?
            }
            Some(licence) => match self.judge_under(Licence::Strict, reading, checker)? {
                proved @ Finding { judgement: Judgement::Proved, .. } => proved,
                _ => {
                    checker.renew_patience();
                    self.judge_under(licence, reading, checker)?
                }
            },
        };
        if let Some(flag) = finding.licence.gained_flag(&before, &after)
            && !finding.judgement.is_refuted()
        {
            finding.judgement = Judgement::Unmodelled(format!("`{flag}` where only @tgt has it"));
        }
        Ok(finding)
    }

    fn test(self, scope: &Scope, search: fn(&mut Query) -> Option<Assignment>) -> Option<Judgement> {
        let mut refinement = Refinement::new(self, scope).ok()?;
        let inputs = search(&mut refinement.query())?;
        Some(Judgement::Refuted(refinement.counterexample(&inputs)))
    }

    /// Whether the target assumes something, or asks something of its arguments.
    pub fn target_has_preconditions(self) -> bool {
        let scope = Scope {
            reading: Reading::Strict,
            licence: Licence::Strict,
            loops: Loops::Unrolled(1),
            arguments_may_be_poison: true,
            undef: Vec::new(),
        };
        Refinement::new(self, &scope).is_ok_and(|refinement| refinement.target_has_preconditions())
    }

    /// Only a counterexample is worth anything within a bound on loops. A proof needs induction, or every run
    /// to end within the bound.
    fn judge_under(
        self,
        licence: Licence,
        reading: Reading,
        checker: &mut Checker,
    ) -> anyhow::Result<Finding> {
        let plain = Scope::plain(reading, licence, checker);
        let induction =
            if licence == Licence::Strict { self.by_induction(plain.clone(), checker)? } else { None };
        let mut finding = Finding { judgement: Judgement::Unfinished, bound: None, induction, licence };
        if induction == Some(Ok(())) {
            return Ok(Finding { judgement: Judgement::Proved, ..finding });
        }
        for bound in BOUNDS {
            let scope = Scope { loops: Loops::Unrolled(bound), ..plain.clone() };
            let effort = if finding.bound.is_some() { Effort::Usual } else { Effort::Full };
            match self.judge_within(scope, checker, effort)? {
                (Judgement::Proved, Finishes::Never) => {
                    finding.judgement =
                        Judgement::Unmodelled(format!("a loop that always runs more than {bound} times"))
                }
                (Judgement::Proved, Finishes::Sometimes) => {
                    (finding.judgement, finding.bound) = (Judgement::Unfinished, Some(bound))
                }
                (Judgement::Unfinished | Judgement::Unmodelled(_), _) if finding.bound.is_some() => break,
                (judgement, _) => return Ok(Finding { judgement, bound: None, ..finding }),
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
    // No choice of the source may lead beyond the bound either, so its choices become inputs.
    let (mut circuit, mut goals) =
        (refinement.encoder.circuit.clone(), [refinement.goes_on, refinement.finishes]);
    circuit.substitute(&circuit.cone(&goals), &mut goals, |circuit, _, gate| match *gate {
        Gate::Choice(index) => Some(circuit.input(circuit.choices[index].shape)),
        _ => None,
    });
    Ok(
        if circuit.decided(goals[0]) == Some(false)
            || checker.find(&circuit, goals[0], Effort::Usual)? == Answer::Impossible
        {
            Finishes::Always
        } else if matches!(checker.find(&circuit, goals[1], Effort::Usual)?, Answer::Satisfied(_)) {
            Finishes::Sometimes
        } else {
            Finishes::Never
        },
    )
}

impl Scope {
    /// The runs without `undef` that stay within the lowest bound.
    fn plain(reading: Reading, licence: Licence, checker: &Checker) -> Self {
        let arguments_may_be_poison = !checker.assumes_noundef;
        Self {
            reading,
            licence,
            loops: Loops::Unrolled(BOUNDS[0]),
            arguments_may_be_poison,
            undef: Vec::new(),
        }
    }
}
