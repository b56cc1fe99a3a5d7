//! The `equal` command.

use std::path::PathBuf;
use std::process::ExitCode;

use super::files;
use super::optimizer_options::OptimizerOptions;
use crate::workbench::join_pairs;

/// Tell whether the rules in force lead from @src to @tgt, and by which steps
#[derive(Clone, Debug, clap::Args)]
#[command(mut_arg("schedule", |schedule| schedule.default_value("fixpoint")))]
#[command(mut_arg("base_nodes", |nodes| nodes.default_value("10000")))]
pub struct EqualCommand {
    /// A module with @src and @tgt, each one block that returns a value; standard input if it is `-`
    #[arg(value_name = "PAIR")]
    pair: PathBuf,

    #[command(flatten)]
    optimizer: OptimizerOptions,
}

impl EqualCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let options = self.optimizer.load()?;
        let (are_joined, report) =
            join_pairs(&files::read_input(Some(&self.pair), self.optimizer.llvm_version)?, &options)?;
        files::write_output(None, &report)?;
        Ok(ExitCode::from(if are_joined { 0 } else { 3 }))
    }
}
