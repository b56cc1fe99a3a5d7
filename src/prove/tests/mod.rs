//! Checks the prover: the evaluator against `lli`, the encoding against the evaluator, and both on wrong rules.

mod meaning;
mod mutants;
mod phis;
mod verdicts;

use std::sync::LazyLock;

use crate::decide::{Checker, DEFAULT_EFFORT, Effort};
use crate::rules::{Rule, RuleFile};
use crate::smt::{DEFAULT_SOLVER, SolverCommand};
use crate::source::Source;

fn checker() -> Checker<'static> {
    checker_with(DEFAULT_EFFORT)
}

fn checker_with(effort: u32) -> Checker<'static> {
    let mut checker = Checker::new(Some(command()), effort);
    checker.wide_effort = Effort::Usual;
    checker
}

fn command() -> &'static SolverCommand {
    static COMMAND: LazyLock<SolverCommand> = LazyLock::new(|| SolverCommand::find(DEFAULT_SOLVER).unwrap());
    &COMMAND
}

fn rule(text: &str) -> Rule {
    let file = RuleFile::read(Source::new("test.rules", format!("rule r: {text}")));
    file.unwrap_or_else(|mistake| panic!("{mistake}")).rules.remove(0).0
}
