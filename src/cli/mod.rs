//! The command line.

mod equal;
mod experiments;
mod export;
mod find;
mod inspect_options;
mod machine_options;
mod manual;
mod mine;
mod optimize;
mod optimizer_options;
mod optnone;
mod prove;
mod rule_options;
mod shard_options;
mod usage;

use std::io::Write as _;
use std::num::NonZeroU16;
use std::process::ExitCode;

use anyhow::Context as _;

use crate::host::{process, signals};
use crate::report::Progress;
use crate::source::Diagnostic;
use equal::EqualCommand;
use experiments::{BisectCommand, CompareCommand, TuneCommand};
use export::ExportCommand;
use find::FindCommand;
use manual::{CompletionsCommand, ManCommand};
use mine::MineCommand;
use optimize::OptimizeCommand;
use prove::ProveCommand;

const EXAMPLES: &str = "\
Examples:
  eqsat-opt in.ll -o out.ll                       optimize for the module's target
  clang -O2 -S -emit-llvm a.c -o - | eqsat-opt    read standard input, write standard output
  eqsat-opt --cost size --rules my.rules in.ll    try your own rules, counting instructions
  eqsat-opt --passes none in.ll                   only check and reprint
  make CC=\"eqsat-wrap clang\"                      use it in a build

Exit status: 0 done; 1 bad input or a refuted rule; 2 bad usage; 3 a proof that stayed undecided, or a pair that was not joined.";

/// An equality-saturation optimizer for LLVM IR
#[derive(Debug, clap::Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, args_override_self = true)]
struct Arguments {
    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N", global = true)]
    jobs: Option<NonZeroU16>,

    #[command(flatten)]
    optimize: OptimizeCommand,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Prove(ProveCommand),
    Equal(EqualCommand),
    Compare(CompareCommand),
    Find(FindCommand),
    Mine(MineCommand),
    Export(ExportCommand),
    Tune(TuneCommand),
    Bisect(BisectCommand),
    Completions(CompletionsCommand),
    Man(ManCommand),
}

/// Runs the program on its command line.
pub fn main() -> ExitCode {
    usage::parse().run().unwrap_or_else(|error| {
        let label = if error.is::<Diagnostic>() { "" } else { "eqsat-opt: " };
        // A signal ends the solver first. The run then dies of the signal, and does not blame the solver.
        _ = process::uninterrupted(|| writeln!(std::io::stderr(), "{label}{error:#}"));
        ExitCode::FAILURE
    })
}

impl Arguments {
    fn run(self) -> anyhow::Result<ExitCode> {
        signals::install()?;
        Progress::enable();
        let threads = self.jobs.map_or(0, |jobs| jobs.get().into());
        // The main thread works too: its heap grows in large steps, and that of another by a system call for each page.
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .build_global()
            .context("cannot start threads")?;
        match &self.command {
            Some(Command::Prove(command)) => command.run(),
            Some(Command::Equal(command)) => command.run(),
            Some(Command::Compare(command)) => command.run(),
            Some(Command::Find(command)) => command.run(),
            Some(Command::Mine(command)) => command.run(),
            Some(Command::Export(command)) => command.run(),
            Some(Command::Tune(command)) => command.run(),
            Some(Command::Bisect(command)) => command.run(),
            Some(Command::Completions(command)) => command.run(),
            Some(Command::Man(command)) => command.run(),
            None => self.optimize.run(),
        }
    }
}
