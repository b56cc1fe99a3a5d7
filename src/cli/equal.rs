//! The `equal` command.

use std::path::PathBuf;
use std::process::ExitCode;

use super::inspect_options::ReportOptions;
use super::optimizer_options::OptimizerOptions;
use super::shard_options::write_json;
use crate::host::claims::{Claims, Content};
use crate::host::output::write_output;
use crate::inspect::{join_pairs, pair_of_terms};
use crate::report::Provenance;
use crate::source::Source;

/// Tell whether the rules in force lead from @src to @tgt, and by which steps
#[derive(Clone, Debug, clap::Args)]
#[command(mut_arg("schedule", |schedule| schedule.default_value("fixpoint")))]
#[command(mut_arg("base_nodes", |nodes| nodes.default_value("10000")))]
pub struct EqualCommand {
    /// A module with @src and @tgt, each one block that returns a value; standard input if it is `-`. Or a term, such as '(add x x)'
    #[arg(value_name = "PAIR|TERM")]
    pair: PathBuf,

    /// The term that the first should lead to, and perhaps `if` and a guard
    #[arg(value_name = "TERM")]
    goal: Option<String>,

    /// Write the outcome of each pair as JSON; with `-` it takes the place of the report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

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
        claims.write(self.json.as_deref(), Content::Report)?;
        let dump = self.reports.claim(&mut claims)?;
        let options = self.optimizer.load()?;
        let source = match &self.goal {
            Some(goal) => pair_of_terms(&self.pair.to_string_lossy(), goal)?,
            None => Source::read_input(&self.pair, options.llvm_version)?,
        };
        let (pairs, findings) = join_pairs(&source, &options, dump)?;
        if !self.reports.takes_standard_output() && self.json.as_ref().is_none_or(|path| path != "-") {
            write_output(None, &findings.answers)?;
        }
        if let Some(path) = &self.json {
            let provenance = Provenance::new(&self.optimizer.files(), &[]);
            write_json::<()>(path, &serde_json::json!({ "pairs": pairs }), &provenance, None)?;
        }
        self.reports.report(&findings.statistics, "\n")?;
        Ok(ExitCode::from(if pairs.iter().all(|pair| pair.joined) { 0 } else { 3 }))
    }
}
