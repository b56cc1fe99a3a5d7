//! Finding and running LLVM's programs.

use std::io::{Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, bail};

/// The lines of a tool's complaint that are passed on.
const MAX_QUOTED_LINES: usize = 6;

#[derive(Clone, Debug)]
pub struct Tool {
    path: PathBuf,
    arguments: Vec<String>,
}

impl Tool {
    /// The program that the user gave with `flag`, or else the newest of `name` and `name-N` on the path.
    pub fn find(name: &str, given: Option<&Path>, flag: &str, arguments: &[String]) -> anyhow::Result<Self> {
        let path = match given {
            Some(path) => which::which(path)
                .ok()
                .with_context(|| format!("{flag}: {} is no program", path.display()))?,
            None => newest(name).with_context(|| {
                format!("neither {name} nor {name}-N is on the path; install LLVM, or give {flag}")
            })?,
        };
        Ok(Self { path, arguments: arguments.to_vec() })
    }

    /// The standard output. The user's arguments come last, so that they win.
    pub fn run(&self, arguments: &[&str], input: &str) -> anyhow::Result<Vec<u8>> {
        let mut file = tempfile::tempfile().context("cannot create a temporary file")?;
        file.write_all(input.as_bytes())
            .and_then(|()| file.rewind())
            .context("cannot write a temporary file")?;
        let output = Command::new(&self.path).args(arguments).args(&self.arguments).stdin(file).output();
        let output = output.with_context(|| format!("cannot run {}", self.path.display()))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let lines: Vec<_> = complaint.lines().take(MAX_QUOTED_LINES).collect();
            bail!("{} failed ({})\n{}", self.path.display(), output.status, lines.join("\n"));
        }
        Ok(output.stdout)
    }
}

/// Of two with one version, the earlier on the path.
fn newest(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let files = std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let versioned = files.filter_map(|file| {
        let version: u32 = file.file_name().to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()?;
        Some((version, which::which(file.path()).ok()?))
    });
    let plain = which::which(name).ok().map(|path| (reported_version(&path).unwrap_or(0), path));
    plain
        .into_iter()
        .chain(versioned)
        .min_by_key(|&(version, _)| std::cmp::Reverse(version))
        .map(|(_, path)| path)
}

fn reported_version(path: &Path) -> Option<u32> {
    let output = Command::new(path).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout).split_once("LLVM version ")?.1.split('.').next()?.parse().ok()
}
