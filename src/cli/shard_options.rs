//! The flags that spread a corpus over several runs.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use crate::corpus::{Failure, Part, Shard, corpus_files};
use crate::host::output::write_output;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Shards")]
pub struct ShardOptions {
    /// Take only the Kth of N shares of the files; --json then writes what --merge needs too
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// Take each PATH as the JSON of a shard, and give the answer for the whole corpus
    #[arg(long, conflicts_with = "shard")]
    pub merge: bool,
}

impl ShardOptions {
    /// The files that `paths` stand for: the shards to be merged, or else the modules of the corpus.
    pub fn inputs(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
        if self.merge { Ok(paths.to_vec()) } else { corpus_files(paths) }
    }

    /// What merging needs of this run, if it is a shard. All shards have to have the same `question`.
    pub fn part<T>(
        &self,
        question: &str,
        corpus: &[PathBuf],
        results: impl FnOnce() -> T,
    ) -> Option<Part<T>> {
        self.shard.map(|shard| Part::new(shard, question, corpus, results()))
    }
}

pub fn write_json<T: Serialize>(
    path: &Path,
    report: &impl Serialize,
    shard: Option<Part<T>>,
) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Output<R, T> {
        #[serde(flatten)]
        report: R,
        #[serde(skip_serializing_if = "Option::is_none")]
        shard: Option<Part<T>>,
    }
    write_output(Some(path), &(serde_json::to_string_pretty(&Output { report, shard })? + "\n"))
}

/// Says which files were left out, and gives the exit status that goes with that.
pub fn report_failures<'a>(failures: impl IntoIterator<Item = &'a Failure>) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for failure in failures {
        _ = writeln!(std::io::stderr(), "eqsat-opt: left out {failure}");
        status = ExitCode::FAILURE;
    }
    status
}
