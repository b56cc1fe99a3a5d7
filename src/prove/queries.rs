//! Questions that are answered with yes or no, for a caller that tries many candidates.

use super::functions::{Functions, Reading};
use super::judge::{Checker, Judgement};
use super::proof::{prove_rule, test_rule};
use super::solver::SolverCommand;
use crate::ir::{Function, Module};
use crate::rules::Rule;

/// Whether trying inputs finds no fault in `rule`.
pub fn passes_tests(rule: &Rule) -> bool {
    test_rule(rule).is_none()
}

/// Whether `eqsat-opt prove` accepts `rule` at this effort.
pub fn proves_rule(rule: &Rule, solver: &SolverCommand, effort: u32) -> anyhow::Result<bool> {
    Ok(prove_rule(rule, &mut Checker::new(Some(solver), effort))?.status.is_proved())
}

/// Whether the solver proves that `target` refines `source`.
pub fn proves_pair(
    module: &Module,
    [source, target]: [&Function; 2],
    solver: &SolverCommand,
    effort: u32,
) -> anyhow::Result<bool> {
    let checker = &mut Checker::new(Some(solver), effort);
    let finding = Functions { module, source, target }.judge(Reading::Strict, checker)?;
    Ok(matches!(finding.judgement, Judgement::Proved))
}
