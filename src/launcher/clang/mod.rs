//! The launcher for clang.
//!
//! It runs the jobs that the driver lists, and splits each one that compiles in three: clang up to the end of its
//! optimizer, eqsat-opt, and clang's code generator. All that they print is held back. If they all succeed in
//! silence, that is all.
//!
//! Otherwise the user has to see what clang alone would show: its colours, its source lines in the warnings of the
//! code generator, its message for a link that fails. So the original command is run too, and decides the exit
//! status. If it succeeds, the jobs then replace its outputs, from the modules that are optimized already.

mod job;
mod language;
mod plan;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context as _, anyhow, bail};

use self::job::Job;
use self::plan::Plan;
use super::settings::{Module, Settings};
use super::{Call, Handled, exit_code};
use crate::host::output::write_bytes;
use crate::host::process::{self, Scratch};

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "C", "cc", "cpp", "cxx", "c++", "i", "ii", "m"];

pub fn launch(call: &Call, settings: &Settings) -> anyhow::Result<Handled> {
    let planned = Scratch::new().and_then(|scratch| {
        let plan = Plan::of(call, scratch.path())?.with_context(|| {
            let compiler = call.program.display();
            format!("{compiler} is not one of LLVM's compilers; eqsat-wrap works with clang and rustc")
        })?;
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
    if !plan.jobs.iter().any(|job| is_wanted(job, settings)) || inputs().any(is_stream) {
        return Ok(Handled::NothingToDo);
    }
    let input = inputs().any(|input| input == "-").then(|| scratch.path().join("standard-input"));
    if let Some(path) = &input {
        std::io::copy(&mut std::io::stdin(), &mut File::create(path)?)
            .context("cannot read standard input")?;
    }
    let routes = plan.jobs.iter().map(|_| None).collect();
    let mut build = Build { plan: &plan, settings, scratch: scratch.path(), input, routes };
    build.run(call).map(Handled::Done).inspect_err(|_| {
        // A build tool would take an output that is left for one that is up to date.
        let outputs = plan.jobs.iter().flat_map(|job| job.values("-o")).map(Path::new);
        let is_file = |output: &&Path| output.symlink_metadata().is_ok_and(|file| file.is_file());
        outputs.filter(is_file).for_each(|output| _ = fs::remove_file(output));
    })
}

/// At `-O0` there is nothing to optimize, but a module to keep.
fn is_wanted(job: &Job, settings: &Settings) -> bool {
    job.compiles() && (job.optimizes() || settings.is_saving())
}

/// The file that a command line seems to compile, for a compiler that cannot be asked.
fn apparent_source(call: &Call) -> Option<&Path> {
    let mut words = call.arguments.iter().map(Path::new);
    let only_preprocesses = words.clone().any(|word| word == "-E" || word == "-M" || word == "-MM");
    let is_source =
        |word: &&Path| word.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|e| end == *e));
    words.find(is_source).filter(|_| !only_preprocesses)
}

struct Build<'a> {
    plan: &'a Plan,
    settings: &'a Settings,
    scratch: &'a Path,
    /// A copy of the standard input, if that is a source.
    input: Option<PathBuf>,
    /// For each job, once it has been tried.
    routes: Vec<Option<Route>>,
}

/// How a job comes by its output.
enum Route {
    AsPlanned,
    /// It runs as planned, because eqsat-opt could not take its module.
    Refused(anyhow::Error),
    /// The code generator runs on this module.
    Optimized {
        module: PathBuf,
        front_end: Printed,
    },
}

/// What jobs have printed.
#[derive(Clone, Default)]
struct Printed {
    output: Vec<u8>,
    has_diagnostics: bool,
}

impl Printed {
    fn add(&mut self, other: &Self) {
        self.output.extend(&other.output);
        self.has_diagnostics |= other.has_diagnostics;
    }
}

impl Build<'_> {
    fn run(&mut self, call: &Call) -> anyhow::Result<ExitCode> {
        let printed = match self.run_jobs() {
            Ok(printed) if !printed.has_diagnostics && !self.plan.needs_driver => printed,
            attempt => {
                let mut original = call.command();
                original.stdin(self.standard_input()?).stdout(Stdio::piped());
                let original = process::wait(process::spawn(&mut original)?)?;
                match attempt {
                    Ok(_) if original.status.success() => {
                        let printed = self.run_jobs()?;
                        // Unless code goes to standard output, all that is there is the driver's.
                        if printed.output.is_empty() {
                            Printed { output: original.stdout, ..printed }
                        } else {
                            printed
                        }
                    }
                    attempt => {
                        write_bytes(None, &original.stdout)?;
                        if let (Err(cause), true) = (attempt, original.status.success()) {
                            let jobs = self.plan.jobs.iter().filter(|job| job.compiles());
                            self.settings
                                .report(&jobs.map(name_of).collect::<Vec<_>>().join(", "), &cause)?;
                        }
                        return Ok(exit_code(original.status));
                    }
                }
            }
        };
        write_bytes(None, &printed.output)?;
        for (job, route) in self.plan.jobs.iter().zip(&self.routes) {
            if let Some(Route::Refused(cause)) = route {
                self.settings.report(&name_of(job), cause)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Runs the jobs in their order, since one may read what another writes. It stops at the first that fails.
    fn run_jobs(&mut self) -> anyhow::Result<Printed> {
        let mut printed = Printed::default();
        for (index, job) in self.plan.jobs.iter().enumerate() {
            if self.routes[index].is_none() {
                self.routes[index] = Some(self.route(job, self.scratch.join(format!("module-{index}.ll")))?);
            }
            if let Some(Route::Optimized { module, front_end }) = &self.routes[index] {
                printed.add(front_end);
                printed.add(&self.capture(job.back_end(module))?);
                name_source_in_stack_usage(job, module)?;
            } else {
                printed.add(&self.capture(job.command())?);
            }
        }
        Ok(printed)
    }

    fn route(&self, job: &Job, module: PathBuf) -> anyhow::Result<Route> {
        if !is_wanted(job, self.settings) {
            return Ok(Route::AsPlanned);
        }
        let name = name_of(job);
        if !job.optimizes() || job.obstacle().is_some() {
            if self.settings.is_saving() {
                self.capture(job.front_end(&module))?;
                self.settings.save(&name, &Module::new(&fs::read(&module)?))?;
            }
            let obstacle = job.obstacle().filter(|_| job.optimizes());
            return Ok(obstacle.map_or(Route::AsPlanned, |obstacle| Route::Refused(anyhow!(obstacle))));
        }
        let front_end = self.capture(job.front_end(&module))?;
        let text = Module::new(&fs::read(&module)?);
        match self.settings.optimize(&name, &text, &job.backend(self.plan.llvm_version)) {
            Ok(optimized) => {
                fs::write(&module, language::with_options(job, &optimized))?;
                Ok(Route::Optimized { module, front_end })
            }
            Err(cause) => Ok(Route::Refused(cause)),
        }
    }

    fn capture(&self, mut command: Command) -> anyhow::Result<Printed> {
        let run = process::output(command.stdin(self.standard_input()?))?;
        if !run.status.success() {
            let said = String::from_utf8_lossy(&run.stderr);
            let cause = said.lines().find(|line| line.contains("error: ")).or(said.lines().next());
            bail!(
                "{} failed ({}) {}",
                command.get_program().display(),
                run.status,
                cause.unwrap_or_default()
            );
        }
        Ok(Printed { output: run.stdout, has_diagnostics: !run.stderr.is_empty() })
    }

    fn standard_input(&self) -> std::io::Result<Stdio> {
        self.input.as_ref().map_or(Ok(Stdio::inherit()), |copy| File::open(copy).map(Stdio::from))
    }
}

fn name_of(job: &Job) -> String {
    job.input().unwrap_or(job.program.as_ref()).display().to_string()
}

/// Without debug info, the code generator starts each line of `-fstack-usage` with the path of its input.
fn name_source_in_stack_usage(job: &Job, module: &Path) -> std::io::Result<()> {
    for report in job.values("-stack-usage-file") {
        // There is no report if the module has no function.
        if let Ok(text) = fs::read_to_string(report) {
            fs::write(report, text.replace(&*module.to_string_lossy(), &name_of(job)))?;
        }
    }
    Ok(())
}
