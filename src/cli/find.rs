//! The `find` command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;

use super::shard_options::{ShardOptions, report_failures, write_json};
use crate::corpus::Part;
use crate::find::{Pattern, SightingsShare};
use crate::host::claims::{Claims, Content};
use crate::host::output::write_output;
use crate::source::Source;

/// List the instructions of a corpus at which a pattern occurs
#[derive(Clone, Debug, clap::Args)]
pub struct FindCommand {
    /// A term with an optional guard, as in '(and (shl x C1) C2) if C1 < 8', a rule file, or a file with an @src
    #[arg(value_name = "PATTERN")]
    pattern: String,

    /// Modules, or folders with .ll and .bc files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print only the number of sites
    #[arg(long)]
    count: bool,

    /// Write the sites as JSON; with `-` it takes the place of the list
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Read bitcode with the tools of this release of LLVM
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(7..))]
    llvm_version: Option<u32>,

    #[command(flatten)]
    shards: ShardOptions,
}

impl FindCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let (inputs, mut claims) = (self.shards.inputs(&self.paths)?, Claims::default());
        claims.read(&inputs);
        claims.read([&self.pattern]);
        claims.write(self.json.as_deref(), Content::Report)?;
        let pattern = self.pattern()?;
        let (question, mut share) = (format!("find {}", pattern.text), SightingsShare::default());
        let corpus = if self.shards.merge {
            Part::merge(&inputs, &question, |part| share.add(part))?
        } else {
            share = pattern.search(&self.shards.shard.unwrap_or_default().files(&inputs), self.llvm_version);
            inputs
        };
        let part = self.shards.part(&question, &corpus, || share.clone());
        let sightings = share.summed();
        let status = report_failures(&sightings.failures);
        ensure!(sightings.files > 0 || self.shards.shard.is_some(), "no file could be read");
        if let Some(path) = &self.json {
            write_json(
                path,
                &sightings,
                &self.shards.provenance(&self.paths, &[self.pattern.clone().into()], &[]),
                part,
            )?;
        }
        if self.json.as_ref().is_none_or(|path| path != "-") {
            write_output(
                None,
                &if self.count { format!("{}\n", sightings.count) } else { sightings.to_string() },
            )?;
        }
        Ok(status)
    }

    /// Every term has a bracket, and few names of files do.
    fn pattern(&self) -> anyhow::Result<Pattern> {
        let path = Path::new(&self.pattern);
        let is_file = path.exists() || !self.pattern.contains('(') && path.extension().is_some();
        if is_file { Pattern::of_file(&Source::read(path)?) } else { Pattern::parse(&self.pattern) }
    }
}
