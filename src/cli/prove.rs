//! The `prove` command.

use std::collections::BTreeSet;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;

use super::shard_options::write_json;
use crate::decide::DEFAULT_EFFORT;
use crate::driver::prover::Prover;
use crate::host::claims::{Claims, Content};
use crate::host::output::write_bytes;
use crate::load::{Subject, rule_files};
use crate::prove::{Status, Verdict, as_pairs};
use crate::report::{Progress, Provenance};
use crate::smt::{DEFAULT_SOLVER, DEFAULT_TIMEOUT};

/// Prove rules with an SMT solver
#[derive(Clone, Debug, clap::Args)]
pub struct ProveCommand {
    /// Rule files, .ll files of @src/@tgt pairs, or folders of them [default: the built-in rules]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Take only the rules whose names match, as in 'narrow-*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,

    /// The solver and its arguments; it has to read SMT-LIB on standard input
    #[arg(long, value_name = "COMMAND", default_value = DEFAULT_SOLVER)]
    solver: String,

    /// How long the solver works at one width, in units of 100,000 of its steps
    #[arg(long, value_name = "N", default_value_t = DEFAULT_EFFORT, value_parser = clap::value_parser!(u32).range(1..))]
    effort: u32,

    /// Stop the solver after this long at one width, whatever its steps
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT.as_secs() as u32, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,

    /// Take all values as free of undef and poison, to study algebra rather than LLVM
    #[arg(long)]
    assume_noundef: bool,

    /// Leave out the rules that are proved and can fire
    #[arg(long, short)]
    quiet: bool,

    /// Print the rules as @src/@tgt pairs for Alive2, and prove nothing
    #[arg(long)]
    print_pairs: bool,

    /// Write the verdicts as JSON; with `-` it takes the place of the report
    #[arg(long, value_name = "FILE", conflicts_with = "print_pairs")]
    json: Option<PathBuf>,
}

impl ProveCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut claims = Claims::default();
        claims.read(self.files());
        claims.write(self.json.as_deref(), Content::Report)?;
        let Self { only, solver, effort, timeout, assume_noundef, .. } = self.clone();
        let prover =
            Prover { only, solver, effort, timeout: Duration::from_secs(timeout.into()), assume_noundef };
        let are_built_in = self.paths.is_empty();
        let subjects =
            prover.select(if are_built_in { Subject::built_in() } else { Subject::read(&self.paths)? })?;
        if self.print_pairs {
            write_bytes(None, pairs(&subjects).as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        let progress = Progress::on_terminal(subjects.len(), "rules");
        let verdicts = prover.verdicts(&subjects, are_built_in, || progress.advance(1))?;
        drop(progress);
        self.report(&subjects, &verdicts)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.paths.iter().flat_map(|path| rule_files(path).unwrap_or_default()).collect()
    }

    /// Failures come last, where a terminal still shows them.
    fn report(&self, subjects: &[Subject], verdicts: &[Verdict]) -> anyhow::Result<ExitCode> {
        let mut out = Vec::new();
        let (failed, passed): (Vec<_>, Vec<_>) =
            subjects.iter().zip(verdicts).partition(|(_, verdict)| verdict.status >= Status::Undecided);
        for (subject, verdict) in passed {
            if !self.quiet || verdict.status != Status::Proved {
                writeln!(out, "{}: {verdict}", subject.name())?;
            }
        }
        for (subject, verdict) in failed {
            writeln!(out, "{}: {}: {verdict}", subject.place(), subject.name())?;
        }
        let mut statuses: Vec<_> = verdicts.iter().map(|verdict| verdict.status).collect();
        statuses.sort();
        let counts = statuses.chunk_by(Status::eq).map(|run| format!("{} {}", run.len(), run[0].summary()));
        let assumption = if self.assume_noundef { ", assuming that no value is undef or poison" } else { "" };
        writeln!(out, "{}{assumption}", counts.collect::<Vec<_>>().join(", "))?;
        if self.json.as_ref().is_none_or(|path| path != "-") {
            write_bytes(None, &out)?;
        }
        if let Some(path) = &self.json {
            let entry = |(subject, verdict): (&Subject, &Verdict)| {
                let (place, status) = (subject.place().to_string(), verdict.status.summary());
                json!({ "name": subject.name(), "place": place, "status": status, "verdict": verdict.to_string() })
            };
            let rules = Vec::from_iter(subjects.iter().zip(verdicts).map(entry));
            let report = json!({ "assumes_noundef": self.assume_noundef, "rules": rules });
            write_json::<()>(path, &report, &Provenance::new(&self.files(), &[]), None)?;
        }
        Ok(ExitCode::from(match statuses.last() {
            Some(Status::Refuted | Status::Unusable | Status::NeverApplies) => 1,
            Some(Status::Undecided | Status::NotModelled | Status::PartlyProved) => 3,
            Some(Status::Proved | Status::Idle) | None => 0,
        }))
    }
}

fn pairs(subjects: &[Subject]) -> String {
    let (mut text, mut declarations) = (String::new(), BTreeSet::new());
    for subject in subjects {
        let suffix = if subjects.len() > 1 { format!("_{}", subject.name()) } else { String::new() };
        let pairs = subject.rule().and_then(|rule| as_pairs(rule, &suffix, &mut declarations));
        text += &pairs.unwrap_or_else(|| format!("; {} has no form as a pair\n\n", subject.name()));
    }
    declarations.iter().fold(text, |text, declaration| text + declaration + "\n")
}
