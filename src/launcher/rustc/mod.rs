//! The launcher for rustc.
//!
//! rustc cannot be stopped before its code generator and started again. So it runs to its end, and leaves the
//! bitcode from which it made each object. Each goes through eqsat-opt and `llc`. The new objects then take the place
//! of the old ones in the crate's archive, or the linker runs again.

mod codegen;
mod invocation;
mod link;
mod staging;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt as _;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context as _, bail};
use object::read::archive::ArchiveFile;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use self::invocation::Invocation;
use self::staging::Staging;
use super::llc::Tools;
use super::settings::Settings;
use super::{Call, Handled, begins_with, exit_code};
use crate::host::process;

/// Parts of the names of targets whose objects are neither ELF nor plain wasm. Their debug info and linking take further steps.
const OTHER_FORMATS: [&str; 7] = ["apple", "windows", "cygwin", "uefi", "emscripten", "nvptx", "aix"];

/// Cargo may put a driver such as clippy's before rustc, and always gives `--crate-name`.
pub fn is_called(call: &Call) -> bool {
    let is_rustc = |word: &OsStr| {
        Path::new(word).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rustc"))
    };
    is_rustc(&call.program) || call.arguments.iter().any(|word| word == "--crate-name" || word == "-vV")
}

pub fn launch(call: &Call, mut settings: Settings) -> anyhow::Result<Handled> {
    let Some(rustc) = Invocation::of(call).filter(|rustc| rustc.optimizes() && !rustc.is_input_to_lto())
    else {
        return Ok(Handled::NothingToDo);
    };
    settings.base = folder_of_cargo().unwrap_or(settings.base);
    let (tools, staging) = match tools_for(&rustc).and_then(|tools| Ok((tools, Staging::new(&rustc)?))) {
        Ok(prepared) => prepared,
        Err(cause) => return settings.report(rustc.name(), &cause).map(|()| Handled::NothingToDo),
    };
    let status = staging.compile(tools.llvm_version)?;
    // rustc refuses that, but could not see it from the private folder.
    if staging.would_replace_source()? {
        return Ok(Handled::NothingToDo);
    }
    if status.success()
        && let Err(cause) = replace_code(&rustc, &staging, &tools, &settings)
    {
        settings.report(rustc.name(), &cause)?;
    }
    staging.publish()?;
    Ok(Handled::Done(exit_code(status)))
}

/// Cargo compiles each dependency in that crate's own folder, which is no place for the user's relative paths.
fn folder_of_cargo() -> Option<PathBuf> {
    std::env::var_os("CARGO_CRATE_NAME")?;
    let (mut system, parent) = (System::new().ok()?, Pid::from_u32(std::os::unix::process::parent_id()));
    let kind = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[parent]), false, kind);
    Some(system.process(parent)?.cwd()?.into())
}

/// Fails if it is known beforehand that the code cannot be replaced.
fn tools_for(rustc: &Invocation) -> anyhow::Result<Tools> {
    if let Some(option) = rustc.unsupported_option() {
        bail!("eqsat-wrap does not work with `{option}`");
    }
    let version = process::output(rustc.compiler().arg("-vV").stdin(Stdio::null()))?;
    let version = String::from_utf8_lossy(&version.stdout);
    let field = |name| version.lines().find_map(|line| line.strip_prefix(name));
    let llvm_version = field("LLVM version: ").and_then(|number| number.split('.').next()?.parse().ok());
    let llvm_version = llvm_version.context("this rustc does not generate code with LLVM")?;
    let target = rustc.values("--target").last().or(field("host: ")).unwrap_or_default();
    if OTHER_FORMATS.iter().any(|part| target.rsplit('/').next().is_some_and(|name| name.contains(part))) {
        bail!(
            "with rustc, eqsat-wrap works only for targets whose objects are ELF or wasm, and not for {target}"
        );
    }
    Tools::find("rustc", llvm_version, None)
}

/// After an error the outputs are still whole. If one codegen unit is refused, the others are optimized.
fn replace_code(
    rustc: &Invocation,
    staging: &Staging<'_>,
    tools: &Tools,
    settings: &Settings,
) -> anyhow::Result<()> {
    let files = staging.files()?;
    let is_object = |file: &&PathBuf| staging.is_temporary(file) && file.extension() == Some("o".as_ref());
    let objects: Vec<_> = files.iter().filter(is_object).collect();
    let remade = codegen::remake_all(&objects, rustc, tools, settings)?;
    let replaced =
        objects.iter().zip(&remade).filter(|(_, result)| result.as_ref().is_ok_and(|unit| unit.is_replaced));
    let replaced: Vec<_> = replaced.map(|(object, _)| object.as_path()).collect();
    if !replaced.is_empty() {
        for archive in files.iter().filter(|file| begins_with(file, b"!<arch>\n")) {
            replace_members(archive, &replaced, tools)?;
        }
        link::again(staging)?;
    }
    let outcomes: Vec<_> = remade.iter().flatten().filter_map(|unit| unit.outcome.as_ref()).collect();
    let part = if outcomes.len() > 1 { "a codegen unit of " } else { "" };
    outcomes.iter().try_for_each(|outcome| settings.record(&format!("{part}{}", rustc.name()), outcome))?;
    remade.into_iter().try_for_each(|result| result.map(drop))
}

fn replace_members(archive: &Path, objects: &[&Path], tools: &Tools) -> anyhow::Result<()> {
    // A library lacks some of the objects of a program that is built with it, such as the allocator's.
    let bytes = std::fs::read(archive)?;
    let members = ArchiveFile::parse(&bytes[..])?.members().collect::<Result<Vec<_>, _>>()?;
    let is_member =
        |object: &&Path| members.iter().any(|member| object.ends_with(OsStr::from_bytes(member.name())));
    let objects = objects.iter().copied().filter(is_member);
    let arguments: Vec<_> = [Path::new("r"), archive].into_iter().chain(objects).collect();
    tools.other("llvm-ar")?.run(&arguments, "").map(drop)
}
