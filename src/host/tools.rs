//! Finding and running LLVM's programs.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::io::{Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail};

use super::process;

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
            None => {
                let (_, tool) = Self::of_release(name, None).with_context(|| {
                    format!("neither {name} nor {name}-N is on the path; install LLVM, or give {flag}")
                })?;
                tool.path
            }
        };
        Ok(Self { path, arguments: arguments.to_vec() })
    }

    /// Of `name` and `name-N` on the path, that of the `wanted` release of LLVM or else the newest, with its release.
    /// Of two with one release, it is the earlier on the path.
    pub fn of_release(name: &str, wanted: Option<u32>) -> Option<(u32, Self)> {
        let path = std::env::var_os("PATH")?;
        let folders = std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok());
        let versioned = folders.flatten().flatten().filter_map(|file| {
            let release = file.file_name().to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()?;
            Some((release, which::which(file.path()).ok()?))
        });
        let versioned: Vec<(u32, PathBuf)> = versioned.collect();
        let plain = which::which(name).ok().map(|path| {
            // It is mostly a link to one of those, and then need not be started to be asked.
            let target = path.canonicalize().ok();
            let twin = versioned.iter().find(|(_, other)| other.canonicalize().ok() == target);
            (twin.map(|&(release, _)| release).or_else(|| reported_release(&path)).unwrap_or(0), path)
        });
        let candidates = plain.into_iter().chain(versioned);
        let (release, path) =
            candidates.min_by_key(|&(release, _)| (Some(release) != wanted, Reverse(release)))?;
        Some((release, Self::at(path)))
    }

    pub fn at(path: PathBuf) -> Self {
        Self { path, arguments: Vec::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What changes when the program is replaced or gets other arguments.
    pub fn identity(&self) -> impl std::hash::Hash {
        (file_identity(&self.path), &self.arguments)
    }

    /// The standard output. The user's arguments come last, so that they win.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>], input: impl AsRef<[u8]>) -> anyhow::Result<Vec<u8>> {
        self.run_with_warnings(arguments, input).map(|(output, _)| output)
    }

    /// Like [`Self::run`], with what it has written to its standard error.
    pub fn run_with_warnings(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: impl AsRef<[u8]>,
    ) -> anyhow::Result<(Vec<u8>, String)> {
        let mut file = tempfile::tempfile().context("cannot create a temporary file")?;
        file.write_all(input.as_ref())
            .and_then(|()| file.rewind())
            .context("cannot write a temporary file")?;
        let output =
            process::output(Command::new(&self.path).args(arguments).args(&self.arguments).stdin(file))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            // Warnings may come before the cause.
            let cause = complaint.lines().position(|line| line.to_lowercase().contains("error: "));
            let lines: Vec<_> = complaint.lines().skip(cause.unwrap_or(0)).take(MAX_QUOTED_LINES).collect();
            bail!("{} failed ({})\n{}", self.path.display(), output.status, lines.join("\n"));
        }
        Ok((output.stdout, complaint.into()))
    }
}

/// What changes when a file is replaced.
pub fn file_identity(path: &Path) -> impl std::hash::Hash + use<> {
    (path.to_owned(), path.metadata().ok().map(|file| (file.len(), file.modified().ok())))
}

fn reported_release(path: &Path) -> Option<u32> {
    let output = process::output(Command::new(path).arg("--version").stdin(Stdio::null())).ok()?;
    String::from_utf8_lossy(&output.stdout).split_once("LLVM version ")?.1.split('.').next()?.parse().ok()
}
