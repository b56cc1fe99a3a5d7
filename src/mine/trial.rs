//! Tries folds on the solver, on the optimizer, and on LLVM's `opt` and `llc`.

use anyhow::Context as _;

use super::excerpts::Excerpt;
use super::pair::{self, OtherUsers};
use crate::decide::{Checker, Judgement};
use crate::driver::Options;
use crate::driver::pipeline::{self, Settings};
use crate::host::Tool;
use crate::inspect::{Questions, price_of, record};
use crate::machine::instruction_counts;
use crate::smt::SolverCommand;
use crate::source::Source;
use crate::text::Program;
use crate::validate::{Functions, Reading};

/// The targets on which a fold is priced, each with the arguments for `llc`.
pub const TARGETS: [(&str, &[&str]); 3] = [
    ("x86-64", &["-mtriple=x86_64-linux-gnu"]),
    ("aarch64", &["-mtriple=aarch64-linux-gnu"]),
    ("riscv64", &["-mtriple=riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c"]),
];

/// Whether the solver proves the pair as it is written, with arguments that may be poison or `undef`.
pub fn is_proved(fold: &Excerpt, solver: &SolverCommand, effort: u32) -> anyhow::Result<bool> {
    let source = Source::new("a mined pair", pair::text(fold, OtherUsers::Hidden));
    let program = Program::read(&source)?;
    let pair =
        Functions { module: program.module(), source: &program.function(0)?, target: &program.function(1)? };
    let finding = pair.judge(Reading::Strict, &mut Checker::new(Some(solver), effort))?;
    Ok(matches!(finding.judgement, Judgement::Proved))
}

/// For each fold, the rules with which the optimizer makes `@src` as cheap as `@tgt`, or none if it does not.
pub fn rules_that_give(
    folds: &[&Excerpt],
    options: &Options,
) -> anyhow::Result<Vec<Option<Vec<&'static str>>>> {
    if folds.is_empty() {
        return Ok(Vec::new());
    }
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
pub fn folded_by_llvm(folds: &[&Excerpt], opt: &Tool) -> anyhow::Result<Vec<bool>> {
    let output = opt.run(&["-O2", "-S"], pair::module(folds).text())?;
    let source = Source::from_bytes("the output of opt", &output)?;
    let sizes = pipeline::map_functions(&Program::read(&source)?, |function| Ok(function.code().count()))?;
    anyhow::ensure!(sizes.len() == 2 * folds.len(), "opt has not written the functions that it was given");
    Ok(sizes.chunks(2).map(|pair| pair[0] <= pair[1]).collect())
}

/// For each fold, the instructions that `llc` makes of `@src` and of `@tgt` for one target.
pub fn machine_instructions(
    folds: &[&Excerpt],
    llc: &Tool,
    target: &[&str],
) -> anyhow::Result<Vec<[u64; 2]>> {
    let counts = instruction_counts(llc, target, pair::module(folds).text())?;
    let both = |index| Some([*counts.get(&format!("src{index}"))?, *counts.get(&format!("tgt{index}"))?]);
    (0..folds.len())
        .map(both)
        .collect::<Option<_>>()
        .context("llc has not written the functions that it was given")
}
