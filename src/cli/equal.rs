//! The `equal` command.

use std::path::PathBuf;
use std::process::ExitCode;

use super::inspect_options::ReportOptions;
use super::optimizer_options::OptimizerOptions;
use crate::host::claims::Claims;
use crate::host::output::write_output;
use crate::inspect::join_pairs;
use crate::source::Source;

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

    #[command(flatten)]
    reports: ReportOptions,
}

impl EqualCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut claims = Claims::default();
        claims.read(self.optimizer.files());
        claims.read([&self.pair]);
        let dump = self.reports.claim(&mut claims)?;
        let options = self.optimizer.load()?;
        let source = Source::read_input(&self.pair, options.llvm_version)?;
        let (pairs, findings) = join_pairs(&source, &options, dump)?;
        if !self.reports.takes_standard_output() {
            write_output(None, &findings.answers)?;
        }
        self.reports.report(&findings.statistics, "\n")?;
        Ok(ExitCode::from(if pairs.iter().all(|pair| pair.joined) { 0 } else { 3 }))
    }
}
