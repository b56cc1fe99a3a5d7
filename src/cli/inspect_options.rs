//! The flags that look inside a run.

use std::io::Write as _;
use std::path::PathBuf;

use super::files;
use crate::driver::Options;
use crate::source::Source;
use crate::workbench::{Questions, Statistics, inspect};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Looking inside (text goes to standard error)")]
#[command(group = clap::ArgGroup::new("questions").multiple(true))]
pub struct InspectOptions {
    /// Print what each rule did, and what became of each function
    #[arg(long)]
    pub stats: bool,

    /// Write the same as JSON
    #[arg(long, value_name = "FILE")]
    pub stats_json: Option<PathBuf>,

    /// Print the rules that lead from each changed instruction to its replacement
    #[arg(long, group = "questions")]
    explain: bool,

    /// Print where this rule did not match, failed a guard, ran out of budget or lost on cost
    #[arg(long, value_name = "RULE", group = "questions")]
    why_not: Option<String>,

    /// Write each function's e-graph into this folder, as Graphviz and as egraph-serialize JSON
    #[arg(long, value_name = "DIR", group = "questions")]
    dump_egraph: Option<PathBuf>,

    /// Narrow --explain, --why-not and --dump-egraph to this function; * and ? are wildcards
    #[arg(long, value_name = "NAME", requires = "questions")]
    function: Option<String>,
}

impl InspectOptions {
    /// Optimizes and answers, if anything is asked.
    pub fn run(&self, source: &Source, options: &Options) -> anyhow::Result<Option<String>> {
        let Self { stats, stats_json, explain, why_not, dump_egraph: dump, function } = self.clone();
        if !(stats || explain || stats_json.is_some() || why_not.is_some() || dump.is_some()) {
            return Ok(None);
        }
        let findings = inspect(source, options, &Questions { explain, why_not, dump, function })?;
        _ = write!(std::io::stderr(), "{}", findings.answers);
        self.report(&findings.statistics, if findings.answers.is_empty() { "" } else { "\n" })?;
        Ok(Some(findings.output))
    }

    pub fn asks_only_for_statistics(&self) -> bool {
        let has_question = self.explain || self.why_not.is_some() || self.dump_egraph.is_some();
        (self.stats || self.stats_json.is_some()) && !has_question
    }

    /// Prints the statistics after `gap`, and writes them, as far as that is asked.
    pub fn report(&self, statistics: &Statistics, gap: &str) -> anyhow::Result<()> {
        if self.stats {
            _ = std::io::stderr().write_all(format!("{gap}{statistics}").as_bytes());
        }
        if let Some(path) = &self.stats_json {
            files::write_output(Some(path), &(serde_json::to_string_pretty(statistics)? + "\n"))?;
        }
        Ok(())
    }
}
