//! Tries folds on the solver, on the optimizer and on LLVM's `opt`.

use super::fold::Fold;
use super::pair::{self, OtherUsers};
use crate::decide::{Checker, Judgement};
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::host::Tool;
use crate::inspect::{Questions, price_of, record};
use crate::smt::SolverCommand;
use crate::source::Source;
use crate::text::Program;
use crate::validate::{Functions, Reading};

/// Whether the solver proves the pair as it is written, with arguments that may be poison or `undef`.
pub fn is_proved(fold: &Fold, solver: &SolverCommand, effort: u32) -> anyhow::Result<bool> {
    let source = Source::new("a mined pair", pair::text(fold, OtherUsers::Hidden));
    let program = Program::read(&source)?;
    let pair =
        Functions { module: program.module(), source: &program.function(0)?, target: &program.function(1)? };
    let finding = pair.judge(Reading::Strict, &mut Checker::new(Some(solver), effort))?;
    Ok(matches!(finding.judgement, Judgement::Proved))
}

/// For each fold, the rules with which the optimizer makes `@src` as cheap as `@tgt`, or none if it does not.
pub fn rules_that_give(folds: &[&Fold], options: &Options) -> anyhow::Result<Vec<Option<Vec<&'static str>>>> {
    let source = pair::module(folds);
    let program = pipeline::read(&source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let outcomes = pipeline::map_functions(&program, |function| {
        let (optimized, record) = record(function, context, &Questions::default())?;
        let used = record.rules.0.iter().filter(|(_, statistics)| statistics.used > 0);
        let mut rules: Vec<_> = used.map(|(&rule, _)| rule).collect();
        rules.sort_unstable();
        Ok((price_of(&optimized.function, context), rules))
    })?;
    Ok(outcomes.chunks(2).map(|pair| (pair[0].0 <= pair[1].0).then(|| pair[0].1.clone())).collect())
}

/// For each fold, whether `opt -O2` leaves no more instructions of `@src` than of `@tgt`.
pub fn folded_by_llvm(folds: &[&Fold], opt: &Tool) -> anyhow::Result<Vec<bool>> {
    let output = opt.run(&["-O2", "-S"], pair::module(folds).text())?;
    let source = Source::from_bytes("the output of opt", &output)?;
    let sizes = pipeline::map_functions(&Program::read(&source)?, |function| Ok(function.code().count()))?;
    anyhow::ensure!(sizes.len() == 2 * folds.len(), "opt has not written the functions that it was given");
    Ok(sizes.chunks(2).map(|pair| pair[0] <= pair[1]).collect())
}
