//! The command without a name, which optimizes a module.

use std::io::Write as _;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;

use super::inspect_options::InspectOptions;
use super::machine_options::PickOptions;
use super::optimizer_options::OptimizerOptions;
use super::{files, optnone, rule_options, usage};
use crate::driver::pipeline;
use crate::source::Source;
use crate::workbench::{Progress, Statistics, corpus_files, optimize_with_statistics};

#[derive(Debug, clap::Args)]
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
    inspection: InspectOptions,

    #[command(flatten)]
    picking: PickOptions,
}

impl OptimizeCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        files::check_outputs(self.output.iter().chain(&self.inspection.stats_json))?;
        if self.optimizer.rules.list_rules {
            let listing = rule_options::listing(&self.optimizer.load()?.rules);
            return files::write_output(self.output.as_deref(), &listing).map(|()| ExitCode::SUCCESS);
        }
        if self.inputs.len() > 1 || self.inputs.iter().any(|input| input.is_dir()) {
            return self.add_up_statistics();
        }
        // A file is read while the rules are. Standard input might keep a mistake in the options waiting.
        let llvm_version = self.optimizer.llvm_version;
        let file = self.inputs.first().filter(|&path| path != "-");
        let read = || file.map(|file| Source::read_for(file, llvm_version));
        let (options, source) = rayon::join(|| self.optimizer.load(), read);
        let options = options?;
        let source = source.unwrap_or_else(|| files::read_input(None, llvm_version))?;
        if !options.passes.as_ref().is_some_and(Vec::is_empty) {
            optnone::warn_of_module(&source);
        }
        let text = match self.inspection.run(&source, &options)? {
            _ if self.picking.pick_by_llc => self.picking.run(&source, &options, self.inspection.stats)?,
            Some(text) => text,
            None => {
                // The process is about to end, which frees the module faster than dropping it does.
                let program = ManuallyDrop::new(pipeline::read(&source, &options)?);
                pipeline::optimize_program(&program, &options)?
            }
        };
        if self.as_text {
            files::write_output(self.output.as_deref(), &text)?;
        } else {
            files::write_module(self.output.as_deref(), &text, llvm_version)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// No module is written. As in `compare`, a bad file is left out and makes the exit status 1.
    fn add_up_statistics(&self) -> anyhow::Result<ExitCode> {
        let wants_module =
            self.output.as_ref().is_some_and(|path| path != "/dev/null") || self.picking.pick_by_llc;
        if wants_module || !self.inspection.asks_only_for_statistics() {
            usage::refuse(usage::ONE_MODULE);
        }
        let (options, files) = (self.optimizer.load()?, corpus_files(&self.inputs)?);
        optnone::warn_of_corpus(&files);
        let (progress, mut parts, mut failures) =
            (Progress::new(files.len(), "files"), Vec::new(), Vec::new());
        for file in &files {
            let source = files::read_input(Some(file), options.llvm_version);
            match source.and_then(|source| optimize_with_statistics(&source, &options)) {
                Ok((_, statistics)) => parts.push((file.display().to_string(), statistics)),
                Err(error) => failures.push(format!("eqsat-opt: left out {}: {error:#}\n", file.display())),
            }
            progress.advance(1);
        }
        drop(progress);
        _ = std::io::stderr().write_all(failures.concat().as_bytes());
        let statistics = Statistics::sum(parts).context("no file could be optimized")?;
        self.inspection.report(&statistics, "")?;
        Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
