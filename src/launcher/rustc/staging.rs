//! A private folder that rustc writes into, inside the one where its outputs belong.
//!
//! `-C save-temps` leaves files and folders that cannot be told from those of other jobs. Here they are all
//! removed together, and an output appears in its place only when it is final.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead as _, BufReader};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use anyhow::Context as _;

use super::super::{begins_with, say};
use super::invocation::Invocation;
use crate::host::output::is_same_file;
use crate::host::process::{self, Scratch};

/// What the name of each temporary file of a codegen unit contains.
const TEMPORARY: &str = ".rcgu.";

/// The first release of LLVM that can be told to print the order of each value's uses.
const PRINTS_USE_LISTS: u32 = 22;

pub struct Staging<'a> {
    rustc: &'a Invocation,
    outputs: Scratch,
    /// The launcher's own files.
    notes: Scratch,
}

impl<'a> Staging<'a> {
    pub fn new(rustc: &'a Invocation) -> anyhow::Result<Self> {
        let folder = match rustc.values("-o").last() {
            Some(file) => Path::new(file).parent().context("-o names no file")?,
            None => {
                let folder = Path::new(rustc.values("--out-dir").last().unwrap_or_default());
                fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
                folder
            }
        };
        let outputs = Scratch::inside(folder)?;
        Ok(Self { rustc, notes: Scratch::inside(outputs.path())?, outputs })
    }

    /// Runs rustc as the build asks, but has it keep its objects, their bitcode and the linker's inputs.
    ///
    /// The code generator's choices depend on the order in which a value's uses are listed, which that bitcode
    /// lacks. So where it changes nothing else, rustc also writes each module as text with that order.
    pub fn compile(&self, llvm_version: u32) -> anyhow::Result<ExitStatus> {
        let mut arguments = self.rustc.without_destination();
        arguments.extend(match self.rustc.values("-o").last().and_then(|file| Path::new(file).file_name()) {
            Some(name) => ["-o".into(), self.outputs.path().join(name).display().to_string()],
            None => ["--out-dir".into(), self.outputs.path().display().to_string()],
        });
        arguments
            .extend(["-Csave-temps".into(), format!("--print=link-args={}", self.note("link").display())]);
        if self.rustc.can_emit_ir() && llvm_version >= PRINTS_USE_LISTS {
            arguments
                .extend(["--emit=llvm-ir,link", "-Cllvm-args=-preserve-ll-uselistorder"].map(String::from));
        }
        let mut command = self.rustc.compiler();
        if self.rustc.has_response_file {
            fs::write(self.note("arguments"), arguments.join("\n"))?;
            command.arg(format!("@{}", self.note("arguments").display()));
        } else {
            command.args(arguments);
        }
        if self.rustc.values("--json").next().is_none() {
            return process::status(&mut command);
        }
        let mut child = process::spawn(command.stderr(Stdio::piped()))?;
        let relayed = BufReader::new(child.stderr.take().expect("it is piped"))
            .split(b'\n')
            .try_for_each(|line| self.relay(&String::from_utf8_lossy(&line?)));
        let status = process::wait(child)?.status;
        relayed.context("cannot pass on rustc's messages")?;
        Ok(status)
    }

    /// Cargo starts on the crates that depend on this one as soon as rustc announces its metadata. So that file
    /// has to be in its place by then. It is copied, since rustc still needs it.
    fn relay(&self, line: &str) -> io::Result<()> {
        let message: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
        if message["emit"] == "llvm-ir" {
            return Ok(());
        }
        if let Some(staged) = message["artifact"].as_str().filter(|_| message["emit"] == "metadata") {
            fs::copy(staged, self.note("metadata"))?;
            fs::rename(self.note("metadata"), self.unstaged(staged))?;
        }
        say(self.unstaged(line) + "\n");
        Ok(())
    }

    /// `text` with the private folder taken out of each path.
    pub fn unstaged(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.outputs.path().file_name().unwrap_or_default().display()), "")
    }

    pub fn path(&self) -> &Path {
        self.outputs.path()
    }

    /// Whether `text` has the path of this entry of the private folder, or one that leads through it.
    pub fn is_named_in(&self, text: &str, entry: &OsStr) -> bool {
        let path = Path::new(self.path().file_name().unwrap_or_default()).join(entry);
        // The linker's command is printed with Rust's escapes.
        let path = format!("{path:?}");
        let path = path.trim_matches('"');
        text.contains(&format!("{path}\"")) || text.contains(&format!("{path}/"))
    }

    /// Makes some entries of the private folder appear where the outputs belong, for as long as the result lives.
    pub fn show(&self, is_wanted: impl Fn(&OsStr) -> bool) -> io::Result<Vec<Scratch>> {
        let mut links = Vec::new();
        for entry in self.path().read_dir()? {
            let name = entry?.file_name();
            if is_wanted(&name) {
                let target = Path::new(self.path().file_name().unwrap_or_default()).join(&name);
                links.push(Scratch::link(&target, &self.path().with_file_name(name))?);
            }
        }
        Ok(links)
    }

    /// Whether it is one of the files of a codegen unit that only `-C save-temps` keeps.
    pub fn is_temporary(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default();
        name.to_string_lossy().contains(TEMPORARY)
            && !self.rustc.values("-o").any(|path| Path::new(path).ends_with(name))
    }

    /// Whether an output would take the place of the crate's source.
    pub fn would_replace_source(&self) -> io::Result<bool> {
        let Some(Ok(source)) = self.rustc.source().map(fs::metadata) else { return Ok(false) };
        let places = self.files()?.into_iter().map(|file| self.place_of(&file));
        Ok(places.filter_map(|place| place.metadata().ok()).any(|place| is_same_file(&place, &source)))
    }

    fn place_of(&self, file: &Path) -> PathBuf {
        self.path().with_file_name(file.file_name().unwrap_or_default())
    }

    pub fn note(&self, name: &str) -> PathBuf {
        self.notes.path().join(name)
    }

    /// The files that rustc has written, in the order of their names.
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = self.outputs.path().read_dir()?.map(|entry| Ok(entry?.path()));
        let mut files = entries.collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| file.is_file());
        files.sort();
        Ok(files)
    }

    /// Moves the outputs to where the build expects them.
    pub fn publish(&self) -> anyhow::Result<()> {
        for file in self.files()? {
            // `-o` may give an output any name, so only the text tells the IR that the launcher has asked for.
            if (self.is_temporary(&file) && !self.rustc.is_on("save-temps"))
                || begins_with(&file, b"; ModuleID")
            {
                continue;
            }
            let has_dependencies = self.rustc.list("--emit").any(|kind| kind == "dep-info");
            if has_dependencies && file.extension().is_some_and(|end| end == "d") {
                // Each output has a paragraph, and the build has not asked for the IR.
                let rules = self.unstaged(&fs::read_to_string(&file)?);
                let is_asked = |rule: &&str| {
                    !self.rustc.can_emit_ir()
                        || !rule.split(": ").next().is_some_and(|target| target.ends_with(".ll"))
                };
                fs::write(&file, rules.split_inclusive("\n\n").filter(is_asked).collect::<String>())?;
            }
            let place = self.place_of(&file);
            process::uninterrupted(|| fs::rename(&file, &place))
                .with_context(|| format!("cannot write {}", place.display()))?;
        }
        Ok(())
    }
}
