//! The command line.

mod experiments;
mod files;
mod inspect_options;
mod machine_options;
mod optimizer_options;
mod prove;
mod rule_options;

use std::ffi::OsString;
use std::io::Write as _;
use std::mem::ManuallyDrop;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Parser as _;

use crate::driver::pipeline;
use crate::source::{Diagnostic, Source};
use experiments::{BisectCommand, CompareCommand, TuneCommand};
use inspect_options::InspectOptions;
use machine_options::PickOptions;
use optimizer_options::OptimizerOptions;
use prove::ProveCommand;

/// The long options that LLVM's tools spell with one dash.
const LLVM_SPELLINGS: [&str; 2] = ["-mtriple", "-passes"];

const EXAMPLES: &str = "\
Examples:
  eqsat-opt in.ll -o out.ll                       optimize for the module's target
  clang -O2 -S -emit-llvm a.c -o - | eqsat-opt    read standard input, write standard output
  eqsat-opt --cost size --rules my.rules in.ll    try your own rules, counting instructions
  eqsat-opt --passes none in.ll                   only check and reprint

Exit status: 0 done; 1 bad input or a refuted rule; 2 bad usage; 3 a proof that stayed undecided.";

/// An equality-saturation optimizer for textual LLVM IR
#[derive(Debug, clap::Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// The module to optimize; standard input if it is `-` or left out
    #[arg(value_name = "FILE")]
    input: Option<PathBuf>,

    /// Write to this file, whole or not at all; standard output if it is `-` or left out
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Accepted as `opt` accepts it: the output is always text
    #[arg(short = 'S')]
    _as_text: bool,

    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N", global = true)]
    jobs: Option<NonZeroU16>,

    #[command(flatten)]
    optimizer: OptimizerOptions,

    #[command(flatten)]
    inspection: InspectOptions,

    #[command(flatten)]
    picking: PickOptions,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Prove(ProveCommand),
    Compare(CompareCommand),
    Tune(TuneCommand),
    Bisect(BisectCommand),
}

/// Runs the program on its command line.
pub fn main() -> ExitCode {
    Arguments::parse_from(with_long_spellings(std::env::args_os())).run().unwrap_or_else(|error| {
        let label = if error.is::<Diagnostic>() { "" } else { "eqsat-opt: " };
        _ = writeln!(std::io::stderr(), "{label}{error:#}");
        ExitCode::FAILURE
    })
}

impl Arguments {
    fn run(self) -> anyhow::Result<ExitCode> {
        let threads = self.jobs.map_or(0, |jobs| jobs.get().into());
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()
            .context("cannot start threads")?;
        match &self.command {
            Some(Command::Prove(command)) => command.run(),
            Some(Command::Compare(command)) => command.run(),
            Some(Command::Tune(command)) => command.run(),
            Some(Command::Bisect(command)) => command.run(),
            None => self.optimize(),
        }
    }

    fn optimize(&self) -> anyhow::Result<ExitCode> {
        // A file is read while the rules are. Standard input might keep a mistake in the options waiting.
        let file = self.input.as_deref().filter(|&path| path != "-");
        let (options, source) = rayon::join(|| self.optimizer.load(), || file.map(Source::read));
        let options = options?;
        let text = if self.optimizer.rules.list_rules {
            rule_options::listing(&options.rules)
        } else {
            let source = source.unwrap_or_else(files::read_standard_input)?;
            match self.inspection.run(&source, &options)? {
                _ if self.picking.pick_by_llc => {
                    self.picking.run(&source, &options, self.inspection.stats)?
                }
                Some(text) => text,
                None => {
                    // The process is about to end, which frees the module faster than dropping it does.
                    let program = ManuallyDrop::new(pipeline::read(&source, &options)?);
                    pipeline::optimize_program(&program, &options)?
                }
            }
        };
        files::write_output(self.output.as_deref(), &text)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn with_long_spellings(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut has_ended = false;
    arguments.map(move |argument| {
        has_ended |= argument == "--";
        let is_llvm = |text: &&str| text.split('=').next().is_some_and(|name| LLVM_SPELLINGS.contains(&name));
        argument
            .to_str()
            .filter(|_| !has_ended)
            .filter(is_llvm)
            .map(|text| format!("-{text}").into())
            .unwrap_or(argument)
    })
}
