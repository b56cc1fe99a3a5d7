//! `bisect`: narrows a failing test down to the functions and the rules that make it fail.

use std::fmt;
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail, ensure};
use clap::ValueEnum as _;
use rustc_hash::FxHashMap;

use crate::driver::pipeline::{self, Settings};
use crate::driver::{Options, Pass};
use crate::host::digest;
use crate::host::process::{self, Scratch};
use crate::inspect::{Questions, record};
use crate::report::Progress;
use crate::source::Source;
use crate::text::{PrintedFunction, Program};

/// What a shell exits with when it cannot run the command.
const NOT_RUN: [i32; 2] = [126, 127];

/// What makes the test fail. It prints as the report.
pub struct Culprit {
    functions: Vec<String>,
    rules: Vec<String>,
    /// Named only if the test fails without any rule.
    passes: Vec<String>,
    explanation: String,
    tests: usize,
    /// The input with only those functions changed, and by those rules.
    pub module: String,
}

struct Bisection<'a> {
    program: &'a Program<'a>,
    inputs: Vec<PrintedFunction>,
    script: String,
    folder: Scratch,
    /// Whether the test fails, by the hash of the module.
    results: FxHashMap<u64, bool>,
    progress: Progress,
}

/// `test` is a shell command that succeeds on a good module.
pub fn bisect(source: &Source, options: &Options, test: &str) -> anyhow::Result<Culprit> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let printer = context.printer();
    let both = pipeline::map_functions(&program, |function| {
        Ok((printer.of(&function).function(), pipeline::optimize_function(function, context)?.printed))
    })?;
    let (inputs, outputs): (Vec<_>, Vec<_>) = both.into_iter().unzip();
    let changed: Vec<_> = (0..outputs.len()).filter(|&index| outputs[index].changed).collect();
    let mut this = Bisection {
        program: &program,
        inputs,
        script: script(test),
        folder: Scratch::new()?,
        results: FxHashMap::default(),
        progress: Progress::new(None, "tests"),
    };

    let fails_with = |this: &mut Bisection<'_>, chosen: &[usize]| {
        this.fails(&this.module(chosen.iter().map(|&index| (index, outputs[index].clone()))))
    };
    ensure!(
        !fails_with(&mut this, &[])?,
        "the test fails on the input too; it has to exit with 0 on a good module"
    );
    ensure!(
        fails_with(&mut this, &changed)?,
        "the test passes on the optimized module, so there is nothing to find"
    );
    let functions = minimize(&changed, |chosen| fails_with(&mut this, chosen))?;

    let names: Vec<_> = options.rules.names().collect();
    let with_rules = |chosen: &[&str]| {
        let (mut options, chosen) = (options.clone(), chosen.iter().collect::<rustc_hash::FxHashSet<_>>());
        options.rules.retain(|name| chosen.contains(&name));
        options
    };
    let rules = minimize(&names, |chosen| this.fails(&this.optimized(&functions, &with_rules(chosen))?.0))?;
    let mut narrowed = with_rules(&rules);
    let mut passes = Vec::new();
    if rules.is_empty() {
        let all = options.passes.clone().unwrap_or_else(|| Pass::value_variants().to_vec());
        let mut fails = |chosen: &[Pass]| {
            this.fails(
                &this
                    .optimized(&functions, &Options { passes: Some(chosen.to_vec()), ..narrowed.clone() })?
                    .0,
            )
        };
        if fails(&all)? {
            passes = minimize(&all, fails)?;
            narrowed.passes = Some(passes.clone());
        }
    }
    let (module, explanation) = this.optimized(&functions, &narrowed)?;
    let place = |name: &str| match options.rules.native_rules().iter().any(|(native, _)| *native == name) {
        true => name.to_owned(),
        false => format!("{name} ({})", options.rules.origin(crate::ir::Symbol::new(name))),
    };
    Ok(Culprit {
        functions: functions
            .iter()
            .map(|&index| Ok(format!("@{}", program.function(index)?.name)))
            .collect::<anyhow::Result<_>>()?,
        rules: rules.into_iter().map(place).collect(),
        passes: passes.iter().filter_map(|pass| Some(pass.to_possible_value()?.get_name().into())).collect(),
        explanation,
        tests: this.results.len(),
        module,
    })
}

/// The path reaches the shell as an argument, and never as part of its text.
fn script(test: &str) -> String {
    if test.contains("{}") || test.contains("$1") {
        test.replace("{}", "\"$1\"")
    } else {
        format!("{} \"$1\"", test.trim_end())
    }
}

impl Bisection<'_> {
    fn module(&self, replaced: impl Iterator<Item = (usize, PrintedFunction)>) -> String {
        let mut functions = self.inputs.clone();
        replaced.for_each(|(index, printed)| functions[index] = printed);
        self.program.print(functions)
    }

    /// The module with only `functions` optimized, and the explanation of that.
    fn optimized(&self, functions: &[usize], options: &Options) -> anyhow::Result<(String, String)> {
        let settings = Settings::new(self.program, options);
        let (mut replaced, mut explanation) = (Vec::new(), String::new());
        for &index in functions {
            let questions = Questions { explain: true, ..Questions::default() };
            let (optimized, record) = record(self.program.function(index)?, settings.context(), &questions)?;
            replaced.push((index, optimized.printed));
            explanation += &record.explanation;
        }
        Ok((self.module(replaced.into_iter()), explanation))
    }

    fn fails(&mut self, module: &str) -> anyhow::Result<bool> {
        let key = digest(module);
        if let Some(&fails) = self.results.get(&key) {
            return Ok(fails);
        }
        let path = self.folder.path().join("module.ll");
        std::fs::write(&path, module).context("cannot write a temporary file")?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.script, "sh"]).arg(&path).stdin(Stdio::null()).stdout(Stdio::null());
        let output = process::wait(process::spawn(shell.stderr(Stdio::piped()))?)?;
        if self.results.is_empty() && output.status.code().is_some_and(|code| NOT_RUN.contains(&code)) {
            bail!("cannot run the test: {}", String::from_utf8_lossy(&output.stderr).trim_end());
        }
        self.progress.advance(1);
        self.results.insert(key, !output.status.success());
        Ok(!output.status.success())
    }
}

/// Some of `items` that still fail together, given that all do. It takes a binary search for each.
fn minimize<T: Copy>(
    items: &[T],
    mut fails: impl FnMut(&[T]) -> anyhow::Result<bool>,
) -> anyhow::Result<Vec<T>> {
    // The first `count` items and those that are needed always fail together.
    let (mut needed, mut count) = (Vec::new(), items.len());
    while count > 0 && !fails(&needed)? {
        let mut passing = 0;
        while count - passing > 1 {
            let middle = usize::midpoint(passing, count);
            if fails(&[&items[..middle], &needed].concat())? { count = middle } else { passing = middle }
        }
        count -= 1;
        needed.insert(0, items[count]);
    }
    Ok(needed)
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "After {} tests, this is enough to make it fail:", self.tests)?;
        for (kind, names) in [("function", &self.functions), ("rule", &self.rules), ("pass", &self.passes)] {
            names.iter().try_for_each(|name| writeln!(f, "  {kind} {name}"))?;
        }
        if self.rules.is_empty() {
            writeln!(f, "No rule is needed.")?;
        }
        write!(f, "\n{}", self.explanation)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn items_that_fail_only_together_are_all_found() {
        let items: Vec<u32> = (0..100).collect();
        for culprits in [&[][..], &[0], &[99], &[3, 4], &[0, 50, 99]] {
            let fails = |chosen: &[u32]| Ok(culprits.iter().all(|culprit| chosen.contains(culprit)));
            assert_eq!(super::minimize(&items, fails).unwrap(), culprits);
        }
    }
}
