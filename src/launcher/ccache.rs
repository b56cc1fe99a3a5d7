//! The launcher beside a compiler cache.
//!
//! A cache has to know all that an object depends on, and cannot see what eqsat-opt does. So the launcher has to stand
//! before it. For `eqsat-wrap ccache clang ...` it gives ccache a file to hash that changes with the optimizer and its
//! settings, and has ccache call it again on a miss. Under a cache that has no such file, it refuses to work.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::bail;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::Call;
use super::optimizer::fingerprint;
use super::settings::Settings;
use crate::host::process::{self, Scratch};

const CCACHE: &str = "ccache";
/// Caches that the launcher cannot tell of its settings.
const OTHER_CACHES: [&str; 2] = ["sccache", "buildcache"];

/// Set for the call that ccache makes when it has the launcher's file to hash.
const IS_KEYED: &str = "EQSAT_CCACHE_HAS_KEY";

/// Fails if a cache stands before the launcher, since that would keep an object for other settings too.
pub fn refuse_outer_cache() -> anyhow::Result<()> {
    if env::var_os(IS_KEYED).is_some() {
        return Ok(());
    }
    let Ok(mut system) = System::new() else { return Ok(()) };
    let mut next = Some(Pid::from_u32(std::os::unix::process::parent_id()));
    while let Some(pid) = next {
        let kind = ProcessRefreshKind::nothing().without_tasks().with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, kind);
        let Some(ancestor) = system.process(pid) else { break };
        let name = ancestor.exe().and_then(Path::file_name).unwrap_or_default();
        if name == CCACHE || is_other_cache(name) {
            bail!(
                "{0} runs eqsat-wrap, and would not notice a change of EQSAT_FLAGS; \
                 put eqsat-wrap first, as in `eqsat-wrap {0} clang`",
                name.display()
            );
        }
        next = ancestor.parent();
    }
    Ok(())
}

fn is_other_cache(name: &OsStr) -> bool {
    OTHER_CACHES.iter().any(|cache| name == *cache)
}

/// The call without a cache that would not notice the launcher's settings.
pub fn without_other_cache(mut call: Call) -> Call {
    let has_compiler = call.arguments.first().is_some_and(|first| which::which(first).is_ok());
    if has_compiler && Path::new(&call.program).file_name().is_some_and(is_other_cache) {
        call.program = call.arguments.remove(0);
    }
    call
}

/// The path of ccache, if the call is one of ccache or of a link to it that has a compiler's name.
pub fn ccache_of(call: &Call) -> Option<PathBuf> {
    let program = which::which(&call.program).ok()?.canonicalize().ok()?;
    if program.ends_with(CCACHE) && env::var_os(IS_KEYED).is_none() { Some(program) } else { None }
}

/// The call of `ccache` such that it caches optimized objects, and the folder that this needs while it runs.
pub fn keyed(ccache: &Path, call: &Call, settings: &Settings) -> anyhow::Result<(Scratch, Command)> {
    let scratch = Scratch::new()?;
    let folder = std::path::absolute(scratch.path())?;
    let key = folder.join("key");
    fs::write(&key, format!("{} {}", fingerprint(settings)?, settings.is_strict))?;
    let configured = process::output(
        Command::new(ccache).args(["--get-config", "extra_files_to_hash"]).stdin(Stdio::null()),
    )?;
    let configured = String::from_utf8_lossy(&configured.stdout);
    let extra_files = env::split_paths(configured.trim_end()).filter(|path| path != "").chain([key]);

    // ccache splits its prefix at spaces, so it gets a bare name and a way to find that.
    std::os::unix::fs::symlink(env::current_exe()?, folder.join("eqsat-wrap"))?;
    let path: OsString = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([folder].into_iter().chain(env::split_paths(&path)))?;
    let mut command = call.command();
    command.env("CCACHE_EXTRAFILES", env::join_paths(extra_files)?).env(IS_KEYED, "1");
    command.env("CCACHE_PREFIX", "eqsat-wrap").env("PATH", path);
    // A hit would neither save a module nor measure it.
    if settings.is_saving() || settings.is_summing_up() {
        command.env("CCACHE_RECACHE", "1");
    }
    Ok((scratch, command))
}
