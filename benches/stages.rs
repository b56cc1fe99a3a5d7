//! Counts the instructions that each stage of eqsat-opt executes, and those of `opt` on the same module.
//!
//! Its arguments are the modules. Without any it generates one.

#[path = "../tests/suite/generator.rs"]
mod generator;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, ensure};

const PEEPHOLES: &str = "-passes=instcombine<no-verify-fixpoint>,aggressive-instcombine,early-cse";

/// Each stage with the functions that do its work. They are never inlined, so that Callgrind sees them.
const STAGES: &[(&str, &[&str])] = &[
    ("read the module's outline", &["Program::read"]),
    ("read and check functions", &["Program::function"]),
    ("clean up", &["round::tidy"]),
    ("lower, with the rules", &["eager::lower_eagerly"]),
    ("  of that, the rules", &["Agenda::drain"]),
    ("extract", &["Extraction::new"]),
    ("place", &["Terms::new", "place::place"]),
    ("find what registers hold", &["Usage::new"]),
    ("check the result", &["pipeline::check"]),
    ("print functions", &["FunctionPrinter::function"]),
];

/// What one run has executed in each function and all that it calls, as `callgrind_annotate` lists that.
struct Profile(String);

impl Profile {
    fn of(program: &str, arguments: &[&str], module: &Path) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let counts = folder.path().join("counts");
        let mut run = Command::new("valgrind");
        run.args(["--quiet", "--tool=callgrind"]).arg(format!("--callgrind-out-file={}", counts.display()));
        run.arg(program).args(arguments).arg(module).arg("-o").arg(folder.path().join("output"));
        ensure!(run.status().context("cannot run valgrind")?.success(), "{program} failed");
        let mut annotate = Command::new("callgrind_annotate");
        let listing = annotate.args(["--inclusive=yes", "--threshold=100"]).arg(counts).output()?;
        Ok(Self(String::from_utf8(listing.stdout)?))
    }

    /// In millions. A line reads `12,345 (1.2%)  ???:eqsat_opt::place::place [path]`.
    fn count(&self, name: &str) -> anyhow::Result<f64> {
        let names_it =
            |line: &&str| line.split(" [").next().is_some_and(|start| start.trim_end().ends_with(name));
        let line = self.0.lines().find(names_it).with_context(|| format!("`{name}` did not run"))?;
        let digits = line.split_whitespace().next().unwrap_or_default().replace(',', "");
        Ok(digits.parse::<f64>()? / 1e6)
    }
}

fn report(module: &Path) -> anyhow::Result<()> {
    let ours = Profile::of(env!("CARGO_BIN_EXE_eqsat-opt"), &["-j1"], module)?;
    let theirs = Profile::of("opt-22", &["-S", PEEPHOLES], module)?.count("PROGRAM TOTALS")?;
    let row = |label: &str, count: f64| println!("{label:32}{count:10.1}{:10.3}", count / theirs);
    println!("{}\n{:32}{:>10}{:>10}", module.display(), "", "millions", "of opt's");
    for &(stage, functions) in STAGES {
        row(stage, functions.iter().map(|name| ours.count(name)).sum::<anyhow::Result<f64>>()?);
    }
    row("all of eqsat-opt", ours.count("PROGRAM TOTALS")?);
    row("opt with LLVM's peepholes", theirs);
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    // Cargo passes `--bench`.
    let mut modules: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|arg| arg != "--bench").map(Into::into).collect();
    if modules.is_empty() {
        modules.push(folder.path().join("generated.ll"));
        std::fs::write(&modules[0], generator::module(0, 200, 150))?;
    }
    modules.iter().try_for_each(|module| report(module))
}
