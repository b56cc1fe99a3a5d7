//! What it takes to make a report again.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::host::Tool;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Provenance {
    /// As a shell would take it.
    pub command: String,
    /// Of this program, and of the tools that it has run.
    pub versions: Vec<String>,
    /// The rule files and the cost model.
    pub files: Vec<QuotedFile>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct QuotedFile {
    pub path: String,
    pub text: String,
}

impl Provenance {
    /// Of the command that is running. Of `files`, only the regular ones are quoted, since a pipe cannot be read again.
    pub fn new(files: &[PathBuf], tools: &[&Tool]) -> Self {
        let quoted = |path: &PathBuf| {
            Some(QuotedFile { path: path.display().to_string(), text: std::fs::read_to_string(path).ok()? })
        };
        let own = concat!("eqsat-opt ", env!("CARGO_PKG_VERSION")).to_owned();
        Self {
            command: command_line(),
            versions: std::iter::once(own).chain(tools.iter().map(|tool| version(tool))).collect(),
            files: files.iter().filter(|path| path.is_file()).filter_map(quoted).collect(),
        }
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Command: {}\nVersions: {}", self.command, self.versions.join("; "))?;
        for file in &self.files {
            writeln!(f, "{}:", file.path)?;
            file.text.lines().try_for_each(|line| writeln!(f, "{}", format!("  {line}").trim_end()))?;
        }
        Ok(())
    }
}

/// Such as `opt-22: LLVM version 22.1.0`.
fn version(tool: &Tool) -> String {
    let answer = tool.run(&["--version"], "").unwrap_or_default();
    let answer = String::from_utf8_lossy(&answer);
    let line = answer.lines().find(|line| line.contains("version")).unwrap_or("an unknown version");
    format!("{}: {}", tool.path().file_name().unwrap_or_default().display(), line.trim())
}

/// The command that is running, as a shell would take it.
pub fn command_line() -> String {
    let quoted = |argument: std::ffi::OsString| {
        let word = argument.to_string_lossy();
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,:+".contains(c));
        if is_plain { format!(" {word}") } else { format!(" '{}'", word.replace('\'', r"'\''")) }
    };
    std::iter::once("eqsat-opt".into()).chain(std::env::args_os().skip(1).map(quoted)).collect()
}
