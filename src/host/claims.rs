//! Keeps a slip on the command line from costing a file, or a long run.
//!
//! Before its work, a command names what it reads and claims what it will write. An output is refused if it cannot be
//! written, if it is an input or another output, or if it would replace a module, rules or a cost model by something
//! of another kind. The last catches `--stats-json a.ll b.ll`, where `a.ll` was meant as an input and is none.

use std::fs::{self, File, Metadata};
use std::io::Read as _;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};

use super::bitcode;
use super::output::{Destination, cannot_write, is_same_file, write_output};

/// How much of a file is read to tell what it holds.
const HEAD_BYTES: u64 = 1 << 16;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Module,
    Rules,
    Model,
    /// Anything that is only there to be looked at: JSON, HTML, a graph or a listing.
    Report,
}

/// Each kind that is worth keeping, with its name, its extensions, and beginnings of lines that only it has.
const SIGNS: [(Content, &str, &[&str], &[&str]); 3] = [
    (
        Content::Module,
        "LLVM IR",
        &["ll", "bc"],
        &["; ModuleID", "source_filename = ", "target triple", "target datalayout", "define ", "declare "],
    ),
    (Content::Rules, "rules", &["rules"], &["format 1", "format 2", "rule "]),
    (Content::Model, "a cost model", &["toml"], &["extends =", "[operations", "[target]", "[registers]"]),
];

/// How reports begin. They may quote IR and rules further down.
const REPORT_OPENINGS: [&str; 4] = ["{", "<!doctype html", "digraph ", "# [instcombine] "];

impl Content {
    /// Judges by the text, and by the name if the text does not tell. None if there is nothing to keep.
    fn of(path: &Path) -> Option<(Self, &'static str)> {
        let mut head = Vec::new();
        // A file that may be written but not read is judged by its name.
        let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        let text = String::from_utf8_lossy(&head).to_lowercase();
        if matches!(read, Ok(0)) || REPORT_OPENINGS.iter().any(|opening| text.starts_with(opening)) {
            return None;
        }
        let has_line = |start: &&str| {
            let start = start.to_lowercase();
            text.lines().any(|line| line.starts_with(&start))
        };
        let extension =
            if bitcode::is_bitcode(&head) { "bc".as_ref() } else { path.extension().unwrap_or_default() };
        let by_text = SIGNS.iter().find(|(.., starts)| starts.iter().any(has_line));
        let by_name = SIGNS.iter().find(|(_, _, ends, _)| ends.iter().any(|end| extension == *end));
        by_text.or(by_name).map(|&(content, name, ..)| (content, name))
    }
}

/// The files of one command.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    inputs: Vec<(PathBuf, Metadata)>,
    outputs: Vec<PathBuf>,
}

impl Claims {
    /// Notes files that the command reads. One that is missing is left for its reader to report.
    pub fn read(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let path = path.as_ref();
            let file = fs::metadata(if path == "-" { "/dev/stdin".as_ref() } else { path });
            self.inputs.extend(file.map(|file| (path.to_owned(), file)));
        }
    }

    /// Claims the file of an option, if that is given.
    pub fn write(&mut self, path: Option<&Path>, content: Content) -> anyhow::Result<()> {
        if let Some(file) = self.check(path, content).with_context(|| cannot_write(path))? {
            // The file is replaced by a rename, so its folder has to take a new one.
            tempfile::tempfile_in(file.parent().unwrap_or(&file))
                .map_err(without_path)
                .with_context(|| cannot_write(path))?;
            self.outputs.push(file);
        }
        Ok(())
    }

    /// Claims a module's file. If that is to be bitcode, the program that makes it has to be there.
    pub fn write_module(&mut self, path: Option<&Path>, llvm_version: Option<u32>) -> anyhow::Result<()> {
        if path.is_some_and(bitcode::is_named_so) {
            bitcode::assembler(llvm_version).with_context(|| cannot_write(path))?;
        }
        self.write(path, Content::Module)
    }

    /// Creates a folder for files whose names only the work will tell. It comes after all other claims.
    pub fn folder(&self, path: &Path) -> anyhow::Result<Folder> {
        let create = || {
            if let Ok(Destination::File(file, _)) = Destination::of(Some(path)) {
                ensure!(!self.outputs.contains(&file), "it is named for two outputs");
            }
            fs::create_dir_all(path)?;
            anyhow::Ok(tempfile::tempfile_in(path).map_err(without_path)?)
        };
        create().with_context(|| format!("cannot create files in {}", path.display()))?;
        Ok(Folder { path: path.into(), claims: self.clone() })
    }

    /// The file that would be replaced, or None for a stream.
    fn check(&self, path: Option<&Path>, content: Content) -> anyhow::Result<Option<PathBuf>> {
        let Destination::File(file, existing) = Destination::of(path)? else { return Ok(None) };
        ensure!(!self.outputs.contains(&file), "it is named for two outputs");
        let Some(existing) = existing else { return Ok(Some(file)) };
        if let Some((input, _)) = self.inputs.iter().find(|(_, input)| is_same_file(input, &existing)) {
            bail!("it is the input {}", input.display());
        }
        match Content::of(&file) {
            Some((held, name)) if held != content => {
                bail!("it holds {name}, which this output would destroy; delete it first if you mean that")
            }
            _ => Ok(Some(file)),
        }
    }
}

/// The name of a temporary file means nothing to the user.
fn without_path(error: std::io::Error) -> std::io::Error {
    error.kind().into()
}

/// A folder for outputs, each of which is checked as it is written.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    claims: Claims,
}

impl Folder {
    pub fn write(&self, name: &str, content: Content, text: &str) -> anyhow::Result<()> {
        let path = self.path.join(name);
        self.claims.check(Some(&path), content).with_context(|| cannot_write(Some(&path)))?;
        write_output(Some(&path), text)
    }
}
