//! Decides one claim, by trying inputs and then with a solver.

use std::convert::Infallible;

use super::claim::Claim;
use super::counterexample::counterexample;
use super::obligation::{Freedom, Obligation};
use crate::circuit::satisfy;
use crate::decide::{Checker, Decision, Effort, Judgement};
use crate::encode::Unmodelled;

pub fn judge(claim: &Claim, checker: &mut Checker, effort: Effort) -> anyhow::Result<Judgement> {
    claim.conclude(|claim| judge_as_it_stands(claim, checker, effort))
}

/// A counterexample has no `undef` in it unless it needs one.
fn judge_as_it_stands(claim: &Claim, checker: &mut Checker, effort: Effort) -> anyhow::Result<Judgement> {
    if let Some(found) = test_as_it_stands(claim, checker.tries()) {
        return Ok(found);
    }
    let judgement = ask(claim, checker, effort)?;
    if judgement.is_refuted()
        && claim.variables_vary
        && let plain @ Judgement::Refuted(_) = ask(&claim.without_undef(), checker, Effort::Slight)?
    {
        return Ok(plain);
    }
    Ok(judgement)
}

/// The solver's own judgement.
pub fn ask(claim: &Claim, checker: &mut Checker, effort: Effort) -> anyhow::Result<Judgement> {
    for freedom in [Freedom::Listed, Freedom::Quantified] {
        let mut obligation = match Obligation::new(claim, freedom) {
            Ok(obligation) => obligation,
            Err(Unmodelled(cause)) => return Ok(Judgement::Unmodelled(cause)),
        };
        match checker.consult(obligation.query(), effort)? {
            Decision::Fails(_) | Decision::Other(Judgement::Unmodelled(_)) if !obligation.is_exact => {}
            decision => {
                return Ok(decision.judgement(|inputs| counterexample(claim, &obligation, inputs)));
            }
        }
    }
    Ok(Judgement::Unfinished)
}

/// Looks among `tries` inputs for a counterexample, or else for a fault that rests on what is not modelled.
pub fn test(claim: &Claim, tries: u32) -> Option<Judgement> {
    let decide =
        |claim: &Claim| Ok::<_, Infallible>(test_as_it_stands(claim, tries).unwrap_or(Judgement::Proved));
    let Ok(judgement) = claim.conclude(decide);
    if matches!(judgement, Judgement::Proved) { None } else { Some(judgement) }
}

fn test_as_it_stands(claim: &Claim, tries: u32) -> Option<Judgement> {
    let search = |claim: &Claim| {
        for freedom in [Freedom::Listed, Freedom::Quantified] {
            let mut obligation = match Obligation::new(claim, freedom) {
                Ok(obligation) => obligation,
                Err(Unmodelled(cause)) => return Some(Judgement::Unmodelled(cause)),
            };
            let (is_exact, mut query) = (obligation.is_exact, obligation.query());
            let first = satisfy(query.circuit, query.fails, tries)?;
            if is_exact {
                let cause = query.doubt(&first);
                return match query.test(tries) {
                    Some(inputs) => Some(Judgement::Refuted(counterexample(claim, &obligation, &inputs))),
                    None => cause.map(Judgement::Unmodelled),
                };
            }
        }
        None
    };
    let found = search(claim)?;
    search(&claim.without_undef()).filter(Judgement::is_refuted).or(Some(found))
}

/// Looks for a counterexample that no fast-math flag excuses.
pub fn test_without_rounding(claim: &Claim) -> Option<Judgement> {
    let claim = &claim.without_undef();
    let mut obligation = Obligation::new(claim, Freedom::Quantified).ok()?;
    let inputs = obligation.query().test_without_rounding()?;
    Some(Judgement::Refuted(counterexample(claim, &obligation, &inputs)))
}
