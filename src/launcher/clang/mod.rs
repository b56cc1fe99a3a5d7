//! The launcher for clang.
//!
//! It runs the jobs that the driver lists, and splits each one that compiles in three: clang up to the end of its
//! optimizer, eqsat-opt, and clang's code generator. With LTO the last optimizer is the linker's, so it is the link that
//! is split.

mod build;
mod head_start;
mod job;
mod language;
mod plan;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use self::build::Build;
use self::job::Job;
use self::plan::Plan;
use super::settings::Settings;
use super::summary::Outcome;
use super::{Call, Handled};
use crate::host::process::Scratch;

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "C", "cc", "cpp", "cxx", "c++", "i", "ii", "m"];

pub fn launch(call: &Call, settings: &Settings) -> anyhow::Result<Handled> {
    let is_clang =
        Path::new(&call.program).file_name().is_some_and(|name| name.to_string_lossy().contains("clang"));
    if is_clang && call.has("-c") && asks_for_lto(call) {
        if let Some(source) = apparent_source(call) {
            settings.record(&source.to_string_lossy(), &Outcome::LeftForLink)?;
        }
        return Ok(Handled::NothingToDo);
    }
    let planned = Scratch::new().and_then(|scratch| {
        let plan = match head_start::plan(call, scratch.path()) {
            Some(plan) => plan,
            None => Plan::of(call, scratch.path())?.with_context(|| {
                let compiler = call.program.display();
                format!("{compiler} is not one of LLVM's compilers; eqsat-wrap works with clang and rustc")
            })?,
        };
        Ok((scratch, plan))
    });
    let (scratch, plan) = match planned {
        Ok(planned) => planned,
        Err(cause) => {
            if let Some(source) = apparent_source(call) {
                settings.report(&source.to_string_lossy(), &cause)?;
            }
            return Ok(Handled::NothingToDo);
        }
    };
    let inputs = || plan.jobs.iter().filter_map(Job::input);
    // A pipe can be read only once. Such a source is a build's probe of the compiler, as `/dev/null` is.
    let is_stream = |input: &Path| input.metadata().is_ok_and(|file| !file.is_file());
    if !(0..plan.jobs.len()).any(|index| is_wanted(&plan, index, settings)) || inputs().any(is_stream) {
        return Ok(Handled::NothingToDo);
    }
    let input = inputs().any(|input| input == "-").then(|| scratch.path().join("standard-input"));
    if let Some(path) = &input {
        std::io::copy(&mut std::io::stdin(), &mut File::create(path)?)
            .context("cannot read standard input")?;
    }
    Build::new(&plan, settings, scratch.path(), input).run(call).map(Handled::Done).inspect_err(|_| {
        // A build tool would take an output that is left for one that is up to date.
        let outputs = plan.jobs.iter().flat_map(|job| job.values("-o")).map(Path::new);
        let is_file = |output: &&Path| output.symlink_metadata().is_ok_and(|file| file.is_file());
        outputs.filter(is_file).for_each(|output| _ = fs::remove_file(output));
    })
}

/// Whether the launcher has work in the job with this index. At `-O0` there is nothing to optimize, but a module to keep.
fn is_wanted(plan: &Plan, index: usize, settings: &Settings) -> bool {
    let job = &plan.jobs[index];
    plan.link_with_lto == Some(index)
        || (job.compiles() && !job.is_input_to_lto() && (job.optimizes() || settings.is_saving()))
}

fn asks_for_lto(call: &Call) -> bool {
    let words = call.arguments.iter().filter_map(|word| word.to_str());
    let last = words.rev().find(|&word| word == "-flto" || word.starts_with("-flto=") || word == "-fno-lto");
    last.is_some_and(|word| word != "-fno-lto")
}

/// Where the front end of the job with this index writes its module.
fn module_path(scratch: &Path, index: usize) -> PathBuf {
    scratch.join(format!("module-{index}.ll"))
}

/// The file that a command line seems to compile, for a compiler that cannot be asked.
fn apparent_source(call: &Call) -> Option<&Path> {
    let mut words = call.arguments.iter().map(Path::new);
    let only_preprocesses = words.clone().any(|word| word == "-E" || word == "-M" || word == "-MM");
    let is_source =
        |word: &&Path| word.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|e| end == *e));
    words.find(is_source).filter(|_| !only_preprocesses)
}
