//! Turns a link with full LTO into one whose only LTO object comes from ThinLTO's cache.
//!
//! The linker resolves symbols, and picks members of archives, by the symbol table of each bitcode file and not by its
//! module. So a *stand-in* takes the place of each such file: it has that table, and an empty module for ThinLTO. One
//! more empty module is the *carrier*, whose entry in the cache can hold the object of the whole program.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use anyhow::{Context as _, ensure};
use object::read::archive::ArchiveFile;

use super::super::llc::{Tools, section};
use super::super::module::Module;
use super::invocation::Invocation;
use crate::host::Tool;
use crate::host::bitcode::is_bitcode;

/// What the carrier's object contains, and no other.
pub const CARRIER_MARK: &str = "eqsat-wrap's carrier";

/// Blocks of a bitcode file: the release that wrote it, its module, and its table of symbols.
const IDENTIFICATION: u8 = 13;
const MODULE: u8 = 8;
const SYMBOL_TABLE: u8 = 25;

/// The section in which an object from `-ffat-lto-objects` has its bitcode.
const FAT_SECTION: &str = ".llvm.lto";

pub struct StandIns {
    pub link: Invocation,
    /// How the linker calls a file in this link, and how it did in the original one.
    pub names: Vec<(String, String)>,
}

impl StandIns {
    /// `trace` lists what the original link has loaded, and `whole` is the module that it has made of that.
    pub fn new(
        original: &Invocation,
        trace: &str,
        whole: &Module,
        tools: &Tools,
        folder: &Path,
    ) -> anyhow::Result<Self> {
        let opt = tools.other("opt")?;
        let target = whole.lines_with("target ").collect::<Vec<_>>().join("\n");
        let for_thin_lto = |text: String| opt.run(&["-module-summary", "-module-hash", "-o", "-"], text);
        let carrier =
            for_thin_lto(format!("{target}\n!llvm.ident = !{{!0}}\n!0 = !{{!\"{CARRIER_MARK}\"}}"))?;
        let takes_fat =
            original.last_of(&["fat-lto-objects", "no-fat-lto-objects"]) == Some("fat-lto-objects");
        let maker =
            Maker { empty: for_thin_lto(target)?, opt: &opt, takes_fat, loaded: trace.lines().collect() };

        // The linker names an object after the output and its module. This name ends as that of full LTO does.
        let output = original.output();
        let file_name = Path::new(output).file_name().unwrap_or_default().display();
        let place = |name: String| folder.join(name).display().to_string();
        let mut this = Self { link: original.clone(), names: Vec::new() };
        this.link.arguments.insert(0, place(format!("{file_name}.lto.o")));
        fs::write(&this.link.arguments[0], carrier)?;
        // wasm-ld does not know the module of an object from the cache.
        let spellings = [place(format!("{file_name}.lto.{file_name}.lto.o")), format!("{file_name}.lto..o")];
        this.names.extend(spellings.map(|name| (name, format!("{output}.lto.o"))));

        let files: BTreeSet<_> = trace.lines().filter_map(file_of).collect();
        for (index, file) in files.into_iter().enumerate() {
            if let Some(contents) = maker.for_file(file).with_context(|| format!("cannot read {file}"))? {
                let stand_in = place(format!("{index}.input"));
                fs::write(&stand_in, contents)?;
                this.substitute(file, &stand_in)?;
                this.names.push((stand_in, file.into()));
            }
        }
        Ok(this)
    }

    fn substitute(&mut self, file: &str, stand_in: &str) -> anyhow::Result<()> {
        // This way the members of an archive keep their names, by which a linker script may place them.
        if !self.link.is_wasm {
            let mut pattern = file.to_owned();
            if file.contains(['*', '?', '[']) {
                pattern = file.chars().flat_map(|c| ['\\', c]).collect();
            }
            self.link.arguments.push(format!("--remap-inputs={pattern}={stand_in}"));
            return Ok(());
        }
        let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        let is_library =
            |library: &str| format!("lib{library}.a") == name || library.strip_prefix(':') == Some(&name);
        let (mut kept, mut is_named) = (Vec::<String>::new(), false);
        for word in self.link.arguments.drain(..) {
            let is_separate = kept.last().is_some_and(|option| option == "-l") && is_library(&word);
            if is_separate {
                kept.pop();
            }
            let is_file = is_separate || word == file || word.strip_prefix("-l").is_some_and(is_library);
            is_named |= is_file;
            kept.push(if is_file { stand_in.into() } else { word });
        }
        self.link.arguments = kept;
        ensure!(is_named, "cannot find {file} in the linker's command line");
        Ok(())
    }
}

/// The file in a line of the trace, which is `main.o` or `libc.a(puts.o)`.
fn file_of(line: &str) -> Option<&str> {
    let archives = line.match_indices('(').map(|(at, _)| &line[..at]);
    std::iter::once(line).chain(archives).find(|path| Path::new(path).is_file())
}

struct Maker<'a> {
    /// An empty module for ThinLTO.
    empty: Vec<u8>,
    opt: &'a Tool,
    takes_fat: bool,
    loaded: BTreeSet<&'a str>,
}

impl Maker<'_> {
    /// None if the link has loaded no bitcode from it.
    fn for_file(&self, path: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let bytes = fs::read(path)?;
        let Ok(archive) = ArchiveFile::parse(&bytes[..]) else { return self.for_object(&bytes) };
        let (mut copy, mut has_stand_in) = (b"!<arch>\n".to_vec(), false);
        for member in archive.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name());
            let mut contents = match member.is_thin() {
                true => fs::read(Path::new(path).with_file_name("").join(&*name))?,
                false => member.data(&bytes[..])?.to_vec(),
            };
            if self.loaded.contains(&*format!("{path}({name})"))
                && let Some(stand_in) = self.for_object(&contents)?
            {
                (contents, has_stand_in) = (stand_in, true);
            }
            append_member(&mut copy, member.name(), &contents);
        }
        Ok(if has_stand_in { Some(copy) } else { None })
    }

    fn for_object(&self, object: &[u8]) -> anyhow::Result<Option<Vec<u8>>> {
        let embedded = if self.takes_fat { section(object, FAT_SECTION) } else { None };
        let (mut bitcode, rewritten) = (embedded.unwrap_or(object), &mut Vec::new());
        if !is_bitcode(bitcode) {
            return Ok(None);
        }
        // The linker trusts only a table that its own release has written.
        let block = |file, wanted| blocks(file).find(|&(kind, _)| kind == wanted);
        if block(bitcode, SYMBOL_TABLE).is_none()
            || block(bitcode, IDENTIFICATION) != block(&self.empty, IDENTIFICATION)
        {
            *rewritten = self.opt.run(&["-o", "-"], bitcode)?;
            bitcode = rewritten;
        }
        let is_module = |(kind, _): &(u8, &[u8])| [IDENTIFICATION, MODULE].contains(kind);
        let parts =
            blocks(&self.empty).filter(is_module).chain(blocks(bitcode).filter(|part| !is_module(part)));
        let mut stand_in = self.empty[..4].to_vec();
        parts.for_each(|(_, bytes)| stand_in.extend(bytes));
        Ok(Some(stand_in))
    }
}

/// The outermost blocks of a bitcode file, with their kinds. After the file's magic number, each has a word with its
/// kind above two other bits, a word that counts its other words, and those.
fn blocks(file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = file.get(4..).unwrap_or_default();
    std::iter::from_fn(move || {
        let [head, length] = *rest.as_chunks::<4>().0.first_chunk()?;
        let block;
        (block, rest) = rest.split_at_checked(8 + 4 * u32::from_le_bytes(length) as usize)?;
        Some(((u32::from_le_bytes(head) >> 2) as u8, block))
    })
}

/// In the format of BSD, where a name comes after the header. The linker needs no index.
fn append_member(archive: &mut Vec<u8>, name: &[u8], contents: &[u8]) {
    const HEADER: usize = 60;
    let start = archive.len() + HEADER;
    let padded = (start + name.len()).next_multiple_of(8) - start;
    _ = writeln!(
        archive,
        "#1/{padded:<13}{:<12}{:<6}{:<6}{:<8}{:<10}`",
        0,
        0,
        0,
        644,
        padded + contents.len()
    );
    archive.extend(name);
    archive.resize(start + padded, 0);
    archive.extend(contents);
    archive.resize(archive.len().next_multiple_of(2), b'\n');
}
