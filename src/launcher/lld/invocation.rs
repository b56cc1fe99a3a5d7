//! The options of lld that the launcher has to understand.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail, ensure};

use super::super::module::Module;
use super::super::printed::has_colours;
use crate::host::process;

/// Options under which LTO writes more than objects, or other objects than `llc` would. Each may start with `lto-`,
/// `thinlto-` or `plugin-opt=`.
const UNSUPPORTED: [&str; 16] = [
    "emit-",
    "index-only",
    "distributor",
    "single-module",
    "obj-path",
    "partitions",
    "basic-block-",
    "embed-bitcode",
    "lto=",
    "dwo_dir",
    "opt-remarks-filename",
    "stats-file",
    "time-trace",
    "save-temps",
    "reproduce",
    "cs-profile-generate",
];

/// A longer command line goes into a response file.
const MAX_COMMAND_LINE: usize = 100_000;
const MAX_RESPONSE_FILES: usize = 1000;

#[derive(Clone)]
pub struct Invocation {
    pub program: PathBuf,
    /// With response files expanded.
    pub arguments: Vec<String>,
    pub llvm_version: u32,
    pub is_wasm: bool,
}

impl Invocation {
    /// Fails unless the program is lld for ELF or wasm, with options under which its objects can be replaced.
    pub fn of(program: &OsStr, arguments: &[OsString]) -> anyhow::Result<Self> {
        let program = which::which(program).with_context(|| format!("cannot find {}", program.display()))?;
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        ensure!(
            !name.starts_with("ld64") && !name.contains("link"),
            "eqsat-wrap takes part in link-time optimization only for ELF and wasm"
        );
        let banner = process::output(Command::new(&program).arg("--version").stdin(Stdio::null()))?.stdout;
        let banner = String::from_utf8_lossy(&banner);
        let version = banner.split_once("LLD ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let llvm_version = version.with_context(|| {
            format!("{name} cannot hand over what link-time optimization makes; link with -fuse-ld=lld")
        })?;
        let this =
            Self { program, arguments: expanded(arguments)?, llvm_version, is_wasm: name.contains("wasm") };
        for word in this.arguments.iter().filter(|word| word.starts_with('-')) {
            let prefixes = ["plugin-opt=", "mllvm=", "thinlto-", "lto-"];
            let option = prefixes.iter().fold(&word[..], |rest, prefix| {
                let rest = rest.trim_start_matches('-');
                rest.strip_prefix(prefix).unwrap_or(rest)
            });
            if UNSUPPORTED.iter().any(|start| option.starts_with(start)) && option != "emit-relocs" {
                bail!("eqsat-wrap does not work with `{word}`");
            }
        }
        Ok(this)
    }

    /// The same with `more` at its end, where it wins.
    pub fn with(&self, more: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut this = self.clone();
        this.arguments.extend(more.into_iter().map(Into::into));
        this
    }

    pub fn command(&self, scratch: &Path) -> anyhow::Result<Command> {
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::null()).args(has_colours().then_some("--color-diagnostics"));
        if self.arguments.iter().map(String::len).sum::<usize>() <= MAX_COMMAND_LINE {
            command.args(&self.arguments);
        } else {
            let quoted = |word: &String| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
            let file = scratch.join("arguments");
            fs::write(&file, self.arguments.iter().map(quoted).collect::<String>())?;
            command.arg(format!("@{}", file.display()));
        }
        Ok(command)
    }

    /// The values of `--name VALUE` and `--name=VALUE`, with one dash or two.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.arguments.iter().enumerate().filter_map(move |(index, word)| {
            match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)? {
                "" => self.arguments.get(index + 1).map(String::as_str),
                joined => joined.strip_prefix('='),
            }
        })
    }

    /// Which of these flags comes last.
    pub fn last_of(&self, names: &[&str]) -> Option<&str> {
        let flags =
            self.arguments.iter().filter_map(|word| Some(word.strip_prefix('-')?.trim_start_matches('-')));
        flags.rev().find(|flag| names.contains(flag))
    }

    pub fn output(&self) -> &str {
        let named = self.arguments.iter().enumerate().rev().find_map(|(index, word)| match word.as_str() {
            "-o" | "--output" => self.arguments.get(index + 1).map(String::as_str),
            _ if word.starts_with("-orphan-handling") => None,
            _ => word.strip_prefix("--output=").or(word.strip_prefix("-o")),
        });
        named.unwrap_or("a.out")
    }

    /// What follows the last of these options.
    fn level(&self, options: &[&str]) -> Option<&str> {
        self.arguments.iter().rev().find_map(|word| {
            options
                .iter()
                .find_map(|option| word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(option))
        })
    }

    /// What makes `llc` generate code as the linker does.
    pub fn llc_arguments(&self, module: &Module) -> Vec<String> {
        let by_optimizer = self.level(&["lto-O", "plugin-opt=O"]).filter(|&level| level == "3");
        let level = self.level(&["lto-CGO"]).or(by_optimizer).unwrap_or("2");
        let is_independent = if self.last_of(&["r", "relocatable"]).is_some() {
            module.flag("PIC Level").is_some_and(|level| level != "i32 0")
        } else {
            self.last_of(&["shared", "Bshareable"]).is_some()
                || self.last_of(&["pie", "pic-executable", "no-pie"]).is_some_and(|flag| flag != "no-pie")
                || self.values("unresolved-symbols").last() == Some("import-dynamic")
        };
        let relocation = if is_independent { "pic" } else { "static" };
        let mut arguments = vec![format!("-O{level}"), format!("-relocation-model={relocation}")];
        arguments.extend(module.llc_arguments());
        for option in self.values("plugin-opt") {
            if option.starts_with('-') {
                arguments.push(option.into());
            } else if option.starts_with("mcpu=") {
                arguments.push(format!("-{option}"));
            }
        }
        arguments.extend(self.values("mllvm").map(String::from));
        arguments.extend(["-function-sections", "-data-sections"].map(String::from));
        if !self.is_wasm {
            arguments.push("-addrsig".into());
        } else if self.last_of(&["shared-memory"]).is_some() {
            arguments.push("-mattr=+atomics,+bulk-memory".into());
        }
        arguments
    }
}

fn expanded(arguments: &[OsString]) -> anyhow::Result<Vec<String>> {
    let words = arguments.iter().rev().map(|word| word.to_str().map(String::from));
    let mut pending = words.collect::<Option<Vec<_>>>().context("the linker's command line is not UTF-8")?;
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        match word.strip_prefix('@').filter(|path| Path::new(path).exists()) {
            Some(path) => {
                files += 1;
                let text = fs::read_to_string(path).ok().filter(|_| files <= MAX_RESPONSE_FILES);
                let words = text.and_then(|text| shlex::split(&text));
                pending.extend(words.with_context(|| format!("cannot read {word}"))?.into_iter().rev());
            }
            None => expanded.push(word),
        }
    }
    Ok(expanded)
}
