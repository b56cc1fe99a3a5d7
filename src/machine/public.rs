//! How a caller says which `llc` measures.

use std::io::Write as _;
use std::path::PathBuf;

use super::Machine;
use crate::host::{Cache, Tool};

/// How machine code is measured. By default the newest `llc` or `llc-N` on the path runs with `-O2`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Llc {
    /// The program to run.
    pub path: Option<PathBuf>,
    /// Further arguments, such as `-mcpu=znver4`.
    pub arguments: Vec<String>,
    /// A folder in which measures are kept between runs.
    pub cache: Option<PathBuf>,
}

impl Llc {
    /// A machine that measures bytes.
    pub(crate) fn find(&self) -> anyhow::Result<Machine> {
        let llc = Tool::find("llc", self.path.as_deref(), "--llc-path", &self.arguments)?;
        let mut machine = Machine::new(llc, |line| _ = writeln!(std::io::stderr(), "eqsat-opt: llc: {line}"));
        machine.cache = self.cache.as_deref().map(Cache::open).transpose()?;
        Ok(machine)
    }
}
