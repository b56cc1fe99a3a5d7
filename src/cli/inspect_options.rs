//! The flags that look inside a run.

use std::io::Write as _;
use std::path::PathBuf;
use std::sync::Arc;

use crate::driver::Options;
use crate::host::claims::{Claims, Content};
use crate::host::output::write_output;
use crate::inspect::{Dump, Questions, Statistics, inspect};
use crate::source::Source;

/// What every run of the rules can tell of itself.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Looking inside (text goes to standard error)")]
pub struct ReportOptions {
    /// Print what each rule did, and what became of each function
    #[arg(long)]
    pub stats: bool,

    /// Write the same as JSON
    #[arg(long, value_name = "FILE")]
    stats_json: Option<PathBuf>,

    /// Write each function's e-graph into this folder, as Graphviz and as egraph-serialize JSON
    #[arg(long, value_name = "DIR")]
    dump_egraph: Option<PathBuf>,
}

#[derive(Clone, Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("questions").multiple(true).arg("dump_egraph"))]
pub struct InspectOptions {
    #[command(flatten)]
    pub reports: ReportOptions,

    /// Print the rules that lead from each changed instruction to its replacement
    #[arg(long, group = "questions")]
    explain: bool,

    /// Print where this rule did not match, failed a guard, ran out of budget or lost on cost
    #[arg(long, value_name = "RULE", group = "questions")]
    why_not: Option<String>,

    /// Narrow --explain, --why-not and --dump-egraph to this function; * and ? are wildcards
    #[arg(long, value_name = "NAME", requires = "questions")]
    function: Option<String>,
}

impl InspectOptions {
    /// Optimizes and answers, if anything is asked. `dump` is what [`ReportOptions::claim`] has given.
    pub fn run(
        &self,
        source: &Source,
        options: &Options,
        dump: Option<Dump>,
    ) -> anyhow::Result<Option<String>> {
        if !self.reports.asks_for_statistics() && !self.has_question() {
            return Ok(None);
        }
        let Self { explain, why_not, function, .. } = self.clone();
        let findings = inspect(
            source,
            options,
            &Questions { explain, why_not, dump, function, ..Questions::default() },
        )?;
        _ = write!(std::io::stderr(), "{}", findings.answers);
        self.reports.report(&findings.statistics, if findings.answers.is_empty() { "" } else { "\n" })?;
        Ok(Some(findings.output))
    }

    fn has_question(&self) -> bool {
        self.explain || self.why_not.is_some() || self.reports.dump_egraph.is_some()
    }

    pub fn asks_only_for_statistics(&self) -> bool {
        self.reports.asks_for_statistics() && !self.has_question()
    }
}

impl ReportOptions {
    /// Claims the reports, and returns the folder for e-graphs if they are asked for.
    pub fn claim(&self, claims: &mut Claims) -> anyhow::Result<Option<Dump>> {
        claims.write(self.stats_json.as_deref(), Content::Report)?;
        let Some(folder) = &self.dump_egraph else { return Ok(None) };
        let folder = claims.folder(folder)?;
        Ok(Some(Arc::new(move |name, text| folder.write(name, Content::Report, text))))
    }

    fn asks_for_statistics(&self) -> bool {
        self.stats || self.stats_json.is_some()
    }

    /// Whether the JSON takes the place of what the command would print.
    pub fn takes_standard_output(&self) -> bool {
        self.stats_json.as_ref().is_some_and(|path| path == "-")
    }

    /// Prints the statistics after `gap`, and writes them, as far as that is asked.
    pub fn report(&self, statistics: &Statistics, gap: &str) -> anyhow::Result<()> {
        if self.stats {
            _ = std::io::stderr().write_all(format!("{gap}{statistics}").as_bytes());
        }
        if let Some(path) = &self.stats_json {
            write_output(Some(path), &(serde_json::to_string_pretty(statistics)? + "\n"))?;
        }
        Ok(())
    }
}
