//! The run of eqsat-opt, and the cache of its results.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail, ensure};
use serde::{Deserialize, Serialize};

use super::module::Module;
use super::say;
use super::settings::Settings;
use crate::host::process::{self, Scratch};
use crate::host::{Tool, digest, file_identity};

/// On less text than this, more threads cost more than they save.
const LEAST_TEXT_FOR_THREADS: usize = 1 << 20;

/// What eqsat-opt has to know of the code generator that will read its output.
pub struct Backend {
    pub llvm_version: u32,
    /// The `llc` that belongs to the compiler, if there is one.
    pub llc: Option<PathBuf>,
    /// What makes `llc` generate code as the build does.
    pub llc_arguments: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    /// None if it is the same as the input.
    module: Option<String>,
    /// Warnings and statistics.
    said: String,
}

/// Saves the module, and returns what eqsat-opt makes of it, or None if that is the same.
pub fn optimize(
    name: &str,
    module: &Module,
    backend: &Backend,
    settings: &Settings,
) -> anyhow::Result<Option<String>> {
    let saved = settings.save(name, module)?;
    let mut arguments: Vec<OsString> = vec![format!("--llvm-version={}", backend.llvm_version).into()];
    let mut llc = None;
    if settings.is_picking() {
        let on_path = || Some(Tool::of_release("llc", Some(backend.llvm_version))?.1.path().to_owned());
        llc = backend.llc.clone().or_else(on_path);
        arguments.extend(llc.iter().flat_map(|llc| ["--llc-path".into(), llc.into()]));
        arguments.extend(backend.llc_arguments.iter().map(|argument| format!("--llc-arg={argument}").into()));
        arguments
            .extend(settings.cache.iter().flat_map(|cache| ["--llc-cache".into(), cache.folder().into()]));
    } else if module.text().len() < LEAST_TEXT_FOR_THREADS {
        arguments.push("-j1".into());
    }
    let before = fingerprint(settings)?;
    let question = ("module", before, &arguments, llc.as_deref().map(file_identity), module);
    let answer = match settings.cache.as_ref().and_then(|cache| cache.get(&question)) {
        Some(answer) => answer,
        None => {
            let answer = run(module, saved.as_deref(), &arguments, settings)?;
            // A flag may name a report for eqsat-opt to write, which an answer from the cache would not.
            if let Some(cache) = &settings.cache
                && fingerprint(settings)? == before
            {
                cache.insert(&question, &answer);
            }
            answer
        }
    };
    let Answer { module, said } = answer;
    if !said.is_empty() {
        say(format!("eqsat-wrap: {name}:\n{said}"));
    }
    Ok(module)
}

/// eqsat-opt is a process of its own, so that not even a crash takes the build down.
fn run(
    module: &Module,
    saved: Option<&Path>,
    arguments: &[OsString],
    settings: &Settings,
) -> anyhow::Result<Answer> {
    let scratch = Scratch::new()?;
    let [copy, output] = ["module.ll", "optimized.ll"].map(|name| scratch.path().join(name));
    let output = std::path::absolute(output)?;
    let mut command = Command::new(program()?);
    // A message about a saved module names a file that the user can open.
    match saved {
        Some(saved) => command.arg(saved).stdin(Stdio::null()),
        None => command.stdin(fs::write(&copy, module.text()).and_then(|()| File::open(&copy))?),
    };
    // The user's flags come later, so that they win.
    command.args(arguments).args(&settings.flags).arg("-o").arg(&output).current_dir(&settings.base);
    let run = process::output(&mut command)?;
    let said = String::from_utf8_lossy(&run.stderr).into_owned();
    if !run.status.success() {
        bail!(cause_in(&said).unwrap_or_else(|| format!("eqsat-opt failed ({})", run.status)));
    }
    let optimized = fs::read_to_string(output).unwrap_or_default();
    // Each module that a compiler writes has a triple, which a listing such as `--list-rules` lacks.
    ensure!(optimized.contains("target triple"), "with these EQSAT_FLAGS, eqsat-opt writes no module");
    Ok(Answer { module: if module.is_printed_as(&optimized) { None } else { Some(optimized) }, said })
}

/// The error among what eqsat-opt has said, without warnings, usage or an excerpt of the source.
fn cause_in(said: &str) -> Option<String> {
    let is_own = |line: &str| line.starts_with("eqsat-opt: ") && !line.starts_with("eqsat-opt: llc: ");
    let start = said.lines().position(|line| is_own(line) || line.contains("error: "));
    let mut lines = said.lines().skip(start.unwrap_or(0));
    let cause = lines.next()?.trim_start_matches("error: ");
    // The message of a program that has failed, such as `llc`, follows in lines of its own.
    let quoted = lines.take_while(|_| cause.contains(" failed ("));
    Some(std::iter::once(cause).chain(quoted).collect::<Vec<_>>().join("\n"))
}

/// A hash of all that eqsat-opt's work depends on besides the module: the programs, the flags, and each file that a
/// flag names, alone or in a folder.
pub fn fingerprint(settings: &Settings) -> anyhow::Result<u64> {
    let (mut programs, mut files, mut previous) = (vec![env::current_exe()?, program()?], Vec::new(), "");
    for flag in &settings.flags {
        let joined = flag.split_once('=').filter(|_| flag.starts_with('-'));
        let (option, value) = joined.unwrap_or((previous, flag));
        previous = flag;
        let path = settings.base.join(value);
        match option {
            "--llc-cache" => {}
            "--llc-path" => {
                programs.push(if value.contains('/') { path } else { which::which(value).unwrap_or(path) })
            }
            _ => {
                files.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
                files.push(path);
            }
        }
    }
    files.retain(|file| file.is_file());
    files.sort();
    let programs: Vec<_> = programs.iter().map(|program| file_identity(program)).collect();
    let files: Vec<_> = files.iter().map(|file| (file, fs::read(file).ok())).collect();
    Ok(digest((&settings.flags, programs, files)))
}

/// The eqsat-opt that was installed with the launcher, or else the one on the path.
fn program() -> anyhow::Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name("eqsat-opt");
    let found = which::which(beside).or_else(|_| which::which("eqsat-opt"));
    found.ok().context("eqsat-opt is neither beside eqsat-wrap nor on the path")
}
