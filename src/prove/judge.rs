//! Decides one claim, with a solver or by trying inputs.

use anyhow::Context as _;

use super::claim::Claim;
use super::counterexample::Counterexample;
use super::obligation::{Freedom, Obligation};
use super::sample::satisfy;
use super::solver::{Answer, Solver};

#[derive(Debug)]
pub enum Judgement {
    Proved,
    Refuted(Counterexample),
    Unfinished,
}

/// The judgement on all claims together.
pub fn judge_all(claims: impl IntoIterator<Item = anyhow::Result<Judgement>>) -> anyhow::Result<Judgement> {
    let mut overall = Judgement::Proved;
    for judgement in claims {
        match judgement? {
            Judgement::Proved => {}
            Judgement::Unfinished => overall = Judgement::Unfinished,
            refuted => return Ok(refuted),
        }
    }
    Ok(overall)
}

/// A counterexample has no `undef` in it unless it needs one.
pub fn judge(claim: &Claim, solver: &mut Solver, effort: u32) -> anyhow::Result<Judgement> {
    let judgement = solve(claim, solver, effort)?;
    if matches!(judgement, Judgement::Refuted(_))
        && claim.variables_vary
        && let plain @ Judgement::Refuted(_) = solve(&claim.without_undef(), solver, effort)?
    {
        return Ok(plain);
    }
    Ok(judgement)
}

fn solve(claim: &Claim, solver: &mut Solver, effort: u32) -> anyhow::Result<Judgement> {
    for freedom in [Freedom::Listed, Freedom::Quantified] {
        let Some(obligation) = Obligation::new(claim, freedom) else { break };
        match solver.solve(&obligation.circuit, obligation.fails, effort)? {
            Answer::Impossible => return Ok(Judgement::Proved),
            Answer::Satisfied(inputs) if obligation.is_exact => {
                let found = Counterexample::new(claim, &obligation, &inputs);
                return found
                    .map(Judgement::Refuted)
                    .context("the evaluator rejects the solver's counterexample");
            }
            Answer::Satisfied(_) => {}
            Answer::Unknown => break,
        }
    }
    Ok(Judgement::Unfinished)
}

/// Looks for a counterexample among `tries` inputs.
pub fn test(claim: &Claim, tries: u32) -> Option<Counterexample> {
    let search = |claim: &Claim| {
        let mut obligations =
            [Freedom::Listed, Freedom::Quantified].into_iter().map(|how| Obligation::new(claim, how));
        let obligation = obligations.find(|found| found.as_ref().is_none_or(|found| found.is_exact))??;
        Counterexample::new(claim, &obligation, &satisfy(&obligation.circuit, obligation.fails, tries)?)
    };
    let found = search(claim)?;
    search(&claim.without_undef()).or(Some(found))
}
