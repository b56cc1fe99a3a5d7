//! The flags that say how machine code is measured.

use std::io::Write as _;
use std::path::PathBuf;

use crate::driver::Options;
use crate::host::claims::Claims;
use crate::machine::{Llc, Machine};
use crate::pick::pick_by_llc;
use crate::source::Source;

#[derive(Clone, Debug, clap::Args)]
pub struct LlcOptions {
    /// The llc to run [default: the newest llc or llc-N on the path]
    #[arg(long, value_name = "PROGRAM")]
    llc_path: Option<PathBuf>,

    /// An argument for llc after -O2 and the module's relocation model, such as -mcpu=znver4; may be repeated
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    llc_arg: Vec<String>,

    /// Keep what llc measured in this folder, and reuse what is there
    #[arg(long, value_name = "FOLDER")]
    llc_cache: Option<PathBuf>,
}

impl LlcOptions {
    /// The program that the flags name, which no output may replace.
    pub fn program(&self) -> Option<&PathBuf> {
        self.llc_path.as_ref()
    }

    /// A machine that measures bytes.
    pub fn find(&self, claims: &Claims) -> anyhow::Result<Machine> {
        if let Some(folder) = &self.llc_cache {
            claims.folder(folder)?;
        }
        Llc { path: self.llc_path.clone(), arguments: self.llc_arg.clone(), cache: self.llc_cache.clone() }
            .find()
    }

    /// The arguments that `llvm-mca` has to be given too.
    pub fn target_arguments(&self) -> Vec<String> {
        let is_shared = |argument: &&String| {
            ["mcpu=", "mattr="].iter().any(|flag| argument.trim_start_matches('-').starts_with(flag))
        };
        self.llc_arg.iter().filter(is_shared).cloned().collect()
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Picking by machine code")]
pub struct PickOptions {
    /// Make several candidates for each function, and keep the one that llc makes smallest
    #[arg(long)]
    pub pick_by_llc: bool,

    /// Have llc compile up to N times as much as the module holds [default: from 12 for a large module to 24]
    #[arg(long, value_name = "N", requires = "pick_by_llc", value_parser = clap::value_parser!(u16).range(2..))]
    effort: Option<u16>,

    /// Compile at most N versions of each function, with the input
    #[arg(long, value_name = "N", requires = "pick_by_llc", value_parser = clap::value_parser!(u16).range(2..))]
    candidates: Option<u16>,

    #[command(flatten)]
    pub llc: LlcOptions,
}

impl PickOptions {
    /// The machine to pick by, if that is asked for.
    pub fn machine(&self, claims: &Claims) -> anyhow::Result<Option<Machine>> {
        self.pick_by_llc.then(|| self.llc.find(claims)).transpose()
    }

    pub fn run(
        &self,
        source: &Source,
        options: &Options,
        machine: &Machine,
        prints_statistics: bool,
    ) -> anyhow::Result<String> {
        let effort = self.effort.into_iter().chain(self.candidates).min().map(usize::from);
        let (text, picks) = pick_by_llc(source, options, machine, effort)?;
        if prints_statistics {
            _ = write!(std::io::stderr(), "\n{picks}");
        }
        Ok(text)
    }
}
