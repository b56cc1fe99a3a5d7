//! The flags that say how machine code is measured.

use std::io::Write as _;
use std::path::PathBuf;

use crate::driver::Options;
use crate::host::Tool;
use crate::source::Source;
use crate::workbench::{Machine, pick_by_llc};

#[derive(Clone, Debug, clap::Args)]
pub struct LlcOptions {
    /// The llc to run [default: the newest llc or llc-N on the path]
    #[arg(long, value_name = "PROGRAM")]
    llc_path: Option<PathBuf>,

    /// An argument for llc after -O2 -relocation-model=pic, such as -mcpu=znver4; may be repeated
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    llc_arg: Vec<String>,
}

impl LlcOptions {
    /// A machine that measures bytes.
    pub fn find(&self) -> anyhow::Result<Machine> {
        Ok(Machine {
            llc: Tool::find("llc", self.llc_path.as_deref(), "--llc-path", &self.llc_arg)?,
            mca: None,
        })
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

    /// How many, with the input; each takes a run of llc
    #[arg(long, value_name = "N", default_value_t = 12, requires = "pick_by_llc", value_parser = clap::value_parser!(u16).range(2..))]
    candidates: u16,

    #[command(flatten)]
    llc: LlcOptions,
}

impl PickOptions {
    pub fn run(&self, source: &Source, options: &Options, prints_statistics: bool) -> anyhow::Result<String> {
        let (text, picks) = pick_by_llc(source, options, &self.llc.find()?, self.candidates.into())?;
        if prints_statistics {
            _ = write!(std::io::stderr(), "\n{picks}");
        }
        Ok(text)
    }
}
