//! Runs the jobs of a plan.
//!
//! All that they print is held back. If they succeed, it is what clang alone would have printed, unless it is from the
//! code generator: that has no source lines for its warnings here. Then, and after a failure, the original command is
//! run too. It shows the diagnostics and decides the exit status, and if it succeeds the jobs replace its outputs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::anyhow;

use super::super::module::Module;
use super::super::optimizer::optimize;
use super::super::printed::Printed;
use super::super::settings::Settings;
use super::super::size::Size;
use super::super::summary::Outcome;
use super::super::{Call, exit_code, lld, say};
use super::job::Job;
use super::plan::Plan;
use super::{is_wanted, language, module_path};
use crate::host::output::write_bytes;
use crate::host::process;

pub struct Build<'a> {
    plan: &'a Plan,
    settings: &'a Settings,
    scratch: &'a Path,
    /// A copy of the standard input, if that is a source.
    input: Option<PathBuf>,
    /// For each job, once it has been tried.
    routes: Vec<Option<(Route, Option<Outcome>)>>,
}

/// How a job that is no link with LTO comes by its output.
enum Route {
    AsPlanned,
    Split {
        front_end: Printed,
        /// What the code generator runs on.
        module: PathBuf,
        /// What it has made of that in silence, when it was measured.
        object: Option<Vec<u8>>,
    },
}

/// What a run of all jobs leaves to do.
#[derive(Default)]
struct Finished {
    printed: Printed,
    code_generator_has_spoken: bool,
    outcomes: Vec<(String, Outcome)>,
}

impl<'a> Build<'a> {
    pub fn new(plan: &'a Plan, settings: &'a Settings, scratch: &'a Path, input: Option<PathBuf>) -> Self {
        Self { plan, settings, scratch, input, routes: plan.jobs.iter().map(|_| None).collect() }
    }

    pub fn run(&mut self, call: &Call) -> anyhow::Result<ExitCode> {
        let first = self.run_jobs();
        if let Ok(finished) = &first
            && !self.plan.needs_driver
            && !finished.code_generator_has_spoken
        {
            say([self.plan.diagnostics.as_bytes(), &finished.printed.diagnostics].concat());
            return self.conclude(&finished.printed.output, &finished.outcomes);
        }
        let mut original = call.command();
        original.stdout(Stdio::piped());
        let own = process::wait(process::spawn(original.stdin(self.standard_input()?))?)?;
        if !own.status.success() {
            write_bytes(None, &own.stdout)?;
            return Ok(exit_code(own.status));
        }
        let cause = match first {
            Err(cause) => cause,
            Ok(_) => match self.run_jobs() {
                // Unless code goes to standard output, all that is there is the driver's.
                Ok(second) if second.printed.output.is_empty() => {
                    return self.conclude(&own.stdout, &second.outcomes);
                }
                Ok(second) => return self.conclude(&second.printed.output, &second.outcomes),
                Err(cause) => {
                    // The job that has failed may have taken an output with it.
                    self.capture(call.command())?;
                    cause
                }
            },
        };
        let wanted = self
            .plan
            .jobs
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_wanted(self.plan, index, self.settings));
        let names: Vec<_> = wanted.map(|(_, job)| job.name()).collect();
        let links = self.plan.link_with_lto.map(|_| (String::new(), Outcome::Linked));
        let outcomes: Vec<_> =
            links.into_iter().chain([(names.join(", "), Outcome::refused(&cause))]).collect();
        self.conclude(&own.stdout, &outcomes)
    }

    fn conclude(&self, output: &[u8], outcomes: &[(String, Outcome)]) -> anyhow::Result<ExitCode> {
        write_bytes(None, output)?;
        outcomes.iter().try_for_each(|(name, outcome)| self.settings.record(name, outcome))?;
        Ok(ExitCode::SUCCESS)
    }

    /// Runs the jobs in their order, since one may read what another writes. It stops at the first that fails.
    fn run_jobs(&mut self) -> anyhow::Result<Finished> {
        let mut finished = Finished::default();
        for (index, job) in self.plan.jobs.iter().enumerate() {
            if self.plan.link_with_lto == Some(index) {
                let (printed, outcomes) = lld::link(&job.program, &job.arguments, self.settings)?;
                finished.printed.add(&printed);
                finished.outcomes.extend(outcomes);
                continue;
            }
            if self.routes[index].is_none() {
                self.routes[index] = Some(self.route(index)?);
            }
            let (route, outcome) = self.routes[index].as_ref().expect("it has just been found");
            finished.outcomes.extend(outcome.clone().map(|outcome| (job.name(), outcome)));
            let Route::Split { front_end, module, object } = route else {
                finished.printed.add(&self.capture(job.command())?);
                continue;
            };
            finished.printed.add(front_end);
            if let Some((object, output)) = object.as_ref().zip(job.only_object()) {
                write_bytes(Some(output), object)?;
            } else {
                let back_end = self.capture(job.back_end(module))?;
                finished.code_generator_has_spoken |= !back_end.diagnostics.is_empty();
                finished.printed.add(&back_end);
                name_source_in_stack_usage(job, module)?;
            }
        }
        Ok(finished)
    }

    fn route(&self, index: usize) -> anyhow::Result<(Route, Option<Outcome>)> {
        let (job, path) = (&self.plan.jobs[index], module_path(self.scratch, index));
        if !is_wanted(self.plan, index, self.settings) {
            return Ok((Route::AsPlanned, None));
        }
        if !job.optimizes() || job.obstacle().is_some() {
            if self.settings.is_saving() {
                self.capture(job.front_end(&path))?;
                self.settings.save(&job.name(), &Module::new(&fs::read(&path)?))?;
            }
            let obstacle = job.obstacle().filter(|_| job.optimizes());
            return Ok((Route::AsPlanned, obstacle.map(|obstacle| Outcome::refused(&anyhow!(obstacle)))));
        }
        let front_end = match &self.plan.front_end {
            Some(printed) => printed.clone(),
            None => self.capture(job.front_end(&path))?,
        };
        let module = Module::new(&fs::read(&path)?);
        let optimized =
            match optimize(&job.name(), &module, &job.backend(self.plan.llvm_version), self.settings) {
                Ok(optimized) => optimized,
                // The other sources of the command still get their turn.
                Err(cause) if self.plan.jobs.len() > 1 => {
                    return Ok((Route::AsPlanned, Some(Outcome::refused(&cause))));
                }
                Err(cause) => return Err(cause),
            };
        let is_for_size = job.is_for_size() || self.settings.is_picking();
        let is_measured = self.settings.is_summing_up() || (is_for_size && optimized.is_some());
        let mut candidates = Vec::new();
        if is_measured || optimized.is_none() {
            fs::write(&path, language::with_options(job, module.text().as_bytes()))?;
            candidates.push(path.clone());
        }
        if let Some(optimized) = optimized {
            candidates.push(path.with_extension("new.ll"));
            fs::write(path.with_extension("new.ll"), language::with_options(job, optimized.as_bytes()))?;
        }
        let measured = if is_measured { self.measure(job, &candidates) } else { None };
        let Some((sizes, is_silent)) = measured else {
            return Ok((
                Route::Split { front_end, module: candidates.pop().unwrap_or(path), object: None },
                None,
            ));
        };
        let outcome = Outcome::of(sizes[0], sizes[sizes.len() - 1], is_for_size);
        let module =
            if let Outcome::Larger { .. } = outcome { path } else { candidates.pop().unwrap_or(path) };
        let object = if is_silent { Some(fs::read(module.with_extension("o"))?) } else { None };
        Ok((Route::Split { front_end, module, object }, Some(outcome)))
    }

    /// The size of the object of each module, and whether they were made in silence. None for a target without objects.
    fn measure(&self, job: &Job, modules: &[PathBuf]) -> Option<(Vec<Size>, bool)> {
        let printed = self.capture(job.objects_of(modules)).ok()?;
        let sizes = modules.iter().map(|module| Size::of(&fs::read(module.with_extension("o")).ok()?));
        Some((sizes.collect::<Option<_>>()?, printed.diagnostics.is_empty() && printed.output.is_empty()))
    }

    fn capture(&self, mut command: Command) -> anyhow::Result<Printed> {
        Printed::by(command.stdin(self.standard_input()?))
    }

    fn standard_input(&self) -> std::io::Result<Stdio> {
        self.input.as_ref().map_or(Ok(Stdio::inherit()), |copy| File::open(copy).map(Stdio::from))
    }
}

/// Without debug info, the code generator starts each line of `-fstack-usage` with the path of its input.
fn name_source_in_stack_usage(job: &Job, module: &Path) -> std::io::Result<()> {
    for report in job.values("-stack-usage-file") {
        // There is no report if the module has no function.
        if let Ok(text) = fs::read_to_string(report) {
            fs::write(report, text.replace(&*module.to_string_lossy(), &job.name()))?;
        }
    }
    Ok(())
}
