//! The command without a name, which optimizes a module.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use anyhow::Context as _;

use super::inspect_options::InspectOptions;
use super::machine_options::PickOptions;
use super::optimizer_options::{ApplyOptions, OptimizerOptions};
use super::shard_options::report_failures;
use super::{optnone, rule_options, usage};
use crate::corpus::{Failure, corpus_files};
use crate::driver::pipeline::{Reading, Settings};
use crate::host::claims::{Claims, Content};
use crate::host::output::{write_module, write_output};
use crate::inspect::{Statistics, optimize_with_statistics};
use crate::report::Progress;
use crate::source::Source;
use crate::text::Program;

#[derive(Debug, clap::Args)]
#[command(mut_arg("apply", |apply| apply.conflicts_with("pick_by_llc")))]
pub struct OptimizeCommand {
    /// The module, as text or bitcode; standard input if it is `-` or left out. --stats also takes several, and folders
    #[arg(value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// Write to this file, whole or not at all, as bitcode if it ends in .bc; standard output if it is `-` or left out
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write text, whatever the output's name
    #[arg(short = 'S')]
    as_text: bool,

    #[command(flatten)]
    optimizer: OptimizerOptions,

    #[command(flatten)]
    applying: ApplyOptions,

    #[command(flatten)]
    inspection: InspectOptions,

    #[command(flatten)]
    picking: PickOptions,
}

impl OptimizeCommand {
    fn optimizer(&self) -> OptimizerOptions {
        self.applying.joined_with(&self.optimizer)
    }

    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut claims = Claims::default();
        claims.read(self.optimizer().files());
        claims.read(self.picking.llc.program());
        if self.optimizer.rules.list_rules {
            claims.read(&self.inputs);
            claims.write(self.output.as_deref(), Content::Report)?;
            let listing = rule_options::listing(&self.optimizer().load()?.rules);
            return write_output(self.output.as_deref(), &listing).map(|()| ExitCode::SUCCESS);
        }
        if self.inputs.len() > 1 || self.inputs.iter().any(|input| input.is_dir()) {
            return self.add_up_statistics(claims);
        }
        let llvm_version = self.optimizer.llvm_version;
        let input = self.inputs.first().map_or(Path::new("-"), PathBuf::as_path);
        // The module may be optimized in place, so only the other outputs have to spare it.
        if self.as_text {
            claims.write(self.output.as_deref(), Content::Module)?;
        } else {
            claims.write_module(self.output.as_deref(), llvm_version)?;
        }
        claims.read([input]);
        let dump = self.inspection.reports.claim(&mut claims)?;
        let machine = self.picking.machine(&claims)?;

        // A file and its outline are read while the rules are. Standard input might keep a mistake in the options waiting.
        let kept = OnceLock::new();
        let read = || {
            let source = Source::read_input(input, llvm_version)?;
            let source = kept.get_or_init(|| source);
            anyhow::Ok((source, Program::read(source)))
        };
        let (options, early) = rayon::join(|| self.optimizer().load(), || (input != "-").then(read));
        let options = options?;
        let (source, program) = early.unwrap_or_else(read)?;
        if !options.passes.as_ref().is_some_and(Vec::is_empty) {
            optnone::warn_of_module(source);
        }
        let write = |text: &dyn Display| match self.as_text {
            true => write_output(self.output.as_deref(), text),
            false => write_module(self.output.as_deref(), text, llvm_version),
        };
        match (self.inspection.run(source, &options, dump)?, machine) {
            (_, Some(machine)) => {
                write(&self.picking.run(source, &options, &machine, self.inspection.reports.stats)?)?
            }
            (Some(text), None) => write(&text)?,
            (None, None) => {
                // The process is about to end, which frees all this faster than dropping it does.
                let program = ManuallyDrop::new(Reading::of(&options).apply_to(program?));
                let settings = ManuallyDrop::new(Settings::new(&program, &options));
                write(&program.printed(&ManuallyDrop::new(settings.optimize_functions()?)))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// No module is written. As in `compare`, a bad file is left out and makes the exit status 1.
    fn add_up_statistics(&self, mut claims: Claims) -> anyhow::Result<ExitCode> {
        let wants_module =
            self.output.as_ref().is_some_and(|path| path != "/dev/null") || self.picking.pick_by_llc;
        if wants_module || !self.inspection.asks_only_for_statistics() {
            usage::refuse(usage::ONE_MODULE);
        }
        let files = corpus_files(&self.inputs)?;
        claims.read(&files);
        self.inspection.reports.claim(&mut claims)?;
        let options = self.optimizer().load()?;
        optnone::warn_of_corpus(&files);
        let (progress, mut parts, mut failures) =
            (Progress::new(files.len(), "files"), Vec::new(), Vec::new());
        for file in &files {
            let source = Source::read_input(file, options.llvm_version);
            match source.and_then(|source| optimize_with_statistics(&source, &options)) {
                Ok((_, statistics)) => parts.push((file.display().to_string(), statistics)),
                Err(error) => failures.push(Failure::new(file, &error)),
            }
            progress.advance(1);
        }
        drop(progress);
        let status = report_failures(&failures);
        let statistics = Statistics::sum(parts).context("no file could be optimized")?;
        self.inspection.reports.report(&statistics, "")?;
        Ok(status)
    }
}
