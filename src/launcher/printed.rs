//! What programs have printed. It is held back until it is clear that their work is what the build gets.

use std::env;
use std::io::IsTerminal as _;
use std::process::Command;

use anyhow::bail;

use crate::host::process;

#[derive(Clone, Default)]
pub struct Printed {
    pub output: Vec<u8>,
    pub diagnostics: Vec<u8>,
}

impl Printed {
    /// Runs a command that has to succeed.
    pub fn by(command: &mut Command) -> anyhow::Result<Self> {
        let run = process::output(command)?;
        if !run.status.success() {
            let said = String::from_utf8_lossy(&run.stderr);
            let cause = said.lines().find(|line| line.contains("error: ")).or(said.lines().next());
            bail!(
                "{} failed ({}) {}",
                command.get_program().display(),
                run.status,
                cause.unwrap_or_default()
            );
        }
        Ok(Self { output: run.stdout, diagnostics: run.stderr })
    }

    pub fn add(&mut self, other: &Self) {
        self.output.extend(&other.output);
        self.diagnostics.extend(&other.diagnostics);
    }
}

/// Whether LLVM's programs would colour their diagnostics if these were not held back.
pub fn has_colours() -> bool {
    std::io::stderr().is_terminal()
        && env::var_os("TERM").is_some_and(|name| name != "dumb")
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
