//! The flags that spread a corpus over several runs.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use crate::corpus::{Failure, Part, Shard, corpus_files};
use crate::host::Tool;
use crate::host::output::write_output;
use crate::report::Provenance;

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

    /// That of this run. If it merges `paths`, that of the first shard, with both commands.
    pub fn provenance(&self, paths: &[PathBuf], files: &[PathBuf], tools: &[&Tool]) -> Provenance {
        #[derive(Deserialize)]
        struct Earlier {
            provenance: Provenance,
        }
        let own = Provenance::new(files, tools);
        let read = |path| serde_json::from_slice(&std::fs::read(path).ok()?).ok();
        match paths.first().filter(|path| self.merge && path.is_file()).and_then(read) {
            Some(Earlier { provenance }) => {
                Provenance { command: format!("{}; ...; {}", provenance.command, own.command), ..provenance }
            }
            None => own,
        }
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
    provenance: &Provenance,
    shard: Option<Part<T>>,
) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Output<'a, R, T> {
        #[serde(flatten)]
        report: R,
        provenance: &'a Provenance,
        #[serde(skip_serializing_if = "Option::is_none")]
        shard: Option<Part<T>>,
    }
    write_output(Some(path), &(serde_json::to_string_pretty(&Output { report, provenance, shard })? + "\n"))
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
