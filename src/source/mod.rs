//! Input files, and messages that point into them.

mod foreign;

use std::fmt;
use std::io::Read as _;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context as _, bail};

use crate::host::bitcode;

/// The widest part of a source line that a message quotes, in characters on each side of the mistake.
const QUOTED_REACH: usize = 120;

/// The text of an input file, with the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Takes text that is already decoded.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            let line_break = if text.contains('\n') { '\n' } else { '\r' };
            // A file that was converted to CRLF twice has two returns before each line feed.
            text = Vec::from_iter(text.split(line_break).map(|line| line.trim_end_matches('\r'))).join("\n");
        }
        Self { name: name.into(), text }
    }

    /// Decodes UTF-8, or what a byte-order mark announces.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> anyhow::Result<Self> {
        Self::decode(name.into(), bytes.into())
    }

    fn decode(name: String, bytes: Vec<u8>) -> anyhow::Result<Self> {
        if bitcode::is_bitcode(&bytes) {
            bail!("{name} is LLVM bitcode; turn it into text with llvm-dis first");
        }
        if let Some(format) = foreign::binary_format(&bytes) {
            bail!("{name} is {format}");
        }
        // In the usual case the text takes over the buffer, which may be large.
        let bytes = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{FEFF}') => return Ok(Self::new(name, text)),
            Ok(text) => text.into_bytes(),
            Err(error) => error.into_bytes(),
        };
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(name, text);
        match is_malformed.then(|| source.text.find(char::REPLACEMENT_CHARACTER)).flatten() {
            Some(_) if source.text.contains('\0') => bail!("{} is binary data, and not text", source.name),
            Some(offset) => {
                Err(source.point_at(offset..offset, format!("this is not {} text", encoding.name())).into())
            }
            None => Ok(source),
        }
    }

    /// Reads and decodes a file. Bitcode goes through the newest `llvm-dis` on the path.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Self::read_for(path, None)
    }

    /// The same with the `llvm-dis` of this release of LLVM, if that is installed.
    pub fn read_for(path: &Path, llvm_version: Option<u32>) -> anyhow::Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::from_file_contents(path.display().to_string(), bytes, llvm_version)
    }

    /// The same, where `-` is standard input.
    pub(crate) fn read_input(path: &Path, llvm_version: Option<u32>) -> anyhow::Result<Self> {
        if path != "-" {
            return Self::read_for(path, llvm_version);
        }
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
        Self::from_file_contents("<stdin>".into(), bytes, llvm_version)
    }

    fn from_file_contents(name: String, bytes: Vec<u8>, llvm_version: Option<u32>) -> anyhow::Result<Self> {
        if !bitcode::is_bitcode(&bytes) {
            return Self::decode(name, bytes);
        }
        let text =
            bitcode::disassemble(&bytes, llvm_version).with_context(|| format!("cannot read {name}"))?;
        Self::decode(name, text)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, with `\n` for each line break.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A message about these bytes of the text. It scans the text, so keep offsets until one is needed.
    ///
    /// If the text has a stray character, such as a no-break space, the message is about that instead.
    pub(crate) fn error(&self, span: Range<usize>, cause: impl Into<String>) -> Diagnostic {
        match foreign::stray_character(&self.text) {
            Some((offset, cause)) => self.point_at(offset..offset, cause),
            None => self.point_at(span, cause),
        }
    }

    fn point_at(&self, span: Range<usize>, cause: impl Into<String>) -> Diagnostic {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start));
        let head = before.rsplit('\n').next().unwrap_or_default();
        let tail = after.lines().next().unwrap_or_default();
        let column = head.chars().count();
        let shown = |c: char| if c.is_control() { ' ' } else { c };
        let quoted_head = head.chars().skip(column.saturating_sub(QUOTED_REACH));
        let marked = tail.char_indices().take(QUOTED_REACH).take_while(|(at, _)| *at < span.len()).count();
        Diagnostic {
            file: self.name.clone(),
            line: before.matches('\n').count() + 1,
            column: column + 1,
            cause: cause.into(),
            quote: quoted_head.chain(tail.chars().take(QUOTED_REACH)).map(shown).collect(),
            marker: format!("{}{}", " ".repeat(column.min(QUOTED_REACH)), "^".repeat(marked.max(1))),
        }
    }
}

/// A mistake in an input file. It prints as `FILE:LINE:COLUMN`, the cause, and the source line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    file: String,
    line: usize,
    column: usize,
    cause: String,
    quote: String,
    marker: String,
}

impl Diagnostic {
    pub(crate) fn line(&self) -> usize {
        self.line
    }

    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}: {}\n{}\n{}",
            self.file, self.line, self.column, self.cause, self.quote, self.marker
        )
    }
}

impl std::error::Error for Diagnostic {}
