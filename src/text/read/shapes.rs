//! A cache of parsed statements. Most lines of a program differ from an earlier one only in their
//! local names and metadata numbers, and these are read without the parser.

use rustc_hash::FxHashMap;

use super::instructions::{Shape, Statement};
use super::{Reader, Result};
use crate::ir::Metadata;
use crate::text::tokens::{is_name_byte, skip_trivia, token_end};

/// The cache starts anew when it has this many entries.
const CAPACITY: usize = 1 << 14;
/// Longer lines seldom repeat. The limit also keeps a body that is written on one line linear.
const LONGEST_LINE: usize = 400;

/// The shapes that one thread has seen in one module.
#[derive(Default)]
pub struct Shapes {
    known: FxHashMap<Box<[u8]>, Shape>,
    /// The current line without its local names and the numbers of its attachments.
    key: Vec<u8>,
    numbers: Vec<u32>,
}

impl Shapes {
    /// Reads the statement that `text` starts with. Returns its text, and leaves its local names in `names`.
    pub(super) fn statement<'s>(
        &mut self,
        reader: Reader<'_>,
        text: &'s str,
        names: &mut Vec<&'s str>,
    ) -> Result<'s, (&'s str, Shape)> {
        let line = self.scan_line(reader, text, names).filter(|line| starts_statement(&text[line.len()..]));
        if let Some(line) = line
            && let Some(shape) = self.known.get(&*self.key)
        {
            let mut shape = shape.clone();
            for (attachment, &number) in shape.inst.metadata.iter_mut().zip(&self.numbers) {
                attachment.node = Metadata::Numbered(number);
            }
            return Ok((line, shape));
        }

        let Statement { text, shape, names: parsed_names } = reader.statement(text)?;
        // A key stands for a shape only if the parser found holes exactly where the key has blanks.
        let attached = shape.inst.metadata.iter().map(|attachment| attachment.node);
        if line.is_some_and(|line| line.len() == text.len())
            && names.iter().map(|name| name.as_ptr()).eq(parsed_names.iter().map(|name| name.as_ptr()))
            && attached.eq(self.numbers.iter().copied().map(Metadata::Numbered))
        {
            if self.known.len() == CAPACITY {
                self.known.clear();
            }
            self.known.insert(self.key.as_slice().into(), shape.clone());
        }
        *names = parsed_names;
        Ok((text, shape))
    }

    /// Makes the key of the first line of `text`, and returns that line without its comment.
    fn scan_line<'s>(
        &mut self,
        reader: Reader<'_>,
        text: &'s str,
        names: &mut Vec<&'s str>,
    ) -> Option<&'s str> {
        let bytes = text.as_bytes();
        self.key.clear();
        self.numbers.clear();
        names.clear();
        let (mut at, mut copied, mut follows_kind) = (0, 0, false);
        loop {
            let rest = &bytes[at..bytes.len().min(LONGEST_LINE).max(at)];
            at += rest.iter().position(|byte| matches!(byte, b'%' | b'!' | b'"' | b';' | b'\n'))?;
            if matches!(bytes[at], b';' | b'\n') {
                let line = text[..at].trim_ascii_end();
                self.key.extend_from_slice(&bytes[copied..line.len()]);
                return Some(line);
            }
            let token = &text[at..token_end(text, at)];
            let is_blanked = match token.as_bytes() {
                [b'%', _, ..]
                    if !token.as_bytes().contains(&b'\\') && !reader.scope.type_spellings.contains(token) =>
                {
                    names.push(token);
                    true
                }
                [b'!', b'0'..=b'9', ..] if follows_kind => {
                    self.numbers.push(
                        token[1..].parse().ok().filter(|number| reader.scope.metadata.contains(number))?,
                    );
                    true
                }
                _ => false,
            };
            if is_blanked {
                // No text has this byte, so a blank is never mistaken for a sigil without a name.
                self.key.extend_from_slice(&bytes[copied..=at]);
                self.key.push(0xff);
                copied = at + token.len();
            }
            at += token.len();
            follows_kind = !is_blanked && token.starts_with('!') && bytes[at..].starts_with(b" !");
        }
    }
}

/// Whether `text` cannot be the continuation of a statement before it.
fn starts_statement(text: &str) -> bool {
    let text = &text[skip_trivia(text, 0)..];
    let length = text.bytes().take_while(|&byte| is_name_byte(byte)).count();
    text.is_empty()
        || text.starts_with('%')
        || text.starts_with("#dbg_")
        || text[length..].starts_with(':')
        || matches!(
            &text[..length],
            "store" | "br" | "call" | "tail" | "ret" | "switch" | "invoke" | "unreachable"
        )
}
