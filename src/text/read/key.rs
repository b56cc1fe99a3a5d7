//! The text of a statement with blanks for the parts that vary, found without the parser.

use super::Scope;
use crate::text::names::is_number;
use crate::text::tokens::{ByteSet, is_name_byte, skip_trivia, token_end};

/// Longer statements seldom repeat. The limit also keeps a body that is written on one line linear.
const LONGEST_STATEMENT: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blanks {
    /// Local names and the numbers of attachments.
    Names,
    /// Also the globals and integers that look like operands.
    NamesAndLiterals,
}

#[derive(Default)]
pub struct Key<'s> {
    pub bytes: Vec<u8>,
    pub names: Vec<&'s str>,
    pub numbers: Vec<u32>,
    pub literals: Vec<&'s str>,
}

impl<'s> Key<'s> {
    /// Becomes the key of what `text` has before the next statement, and returns that without its comment.
    pub fn scan(&mut self, scope: &Scope<'_>, text: &'s str, blanks: Blanks) -> Option<&'s str> {
        let bytes = text.as_bytes();
        self.bytes.clear();
        self.names.clear();
        self.numbers.clear();
        self.literals.clear();
        static OF_NAMES: ByteSet = ByteSet::of(b"%!\";\n");
        static OF_LITERALS: ByteSet = ByteSet::of(b"%!\";\n@-0123456789");
        let notable = if blanks == Blanks::Names { &OF_NAMES } else { &OF_LITERALS };
        let (mut at, mut copied, mut follows_kind) = (0, 0, false);
        loop {
            at += notable.find(&bytes[at..bytes.len().min(LONGEST_STATEMENT).max(at)])?;
            match bytes[at] {
                b';' | b'\n' if starts_statement(&text[at..]) => {
                    let statement = text[..at].trim_ascii_end();
                    self.bytes.extend_from_slice(&bytes[copied..statement.len()]);
                    return Some(statement);
                }
                b';' => return None,
                _ => {}
            }
            let token = &text[at..token_end(text, at)];
            let blank = match token.as_bytes() {
                [b'%', _, ..] if scope.is_plain_local(token) => {
                    self.names.push(token);
                    Some(b'%')
                }
                [b'!', b'0'..=b'9', ..] if follows_kind => {
                    self.numbers
                        .push(token[1..].parse().ok().filter(|number| scope.metadata.contains(number))?);
                    Some(b'!')
                }
                [first @ (b'@' | b'-' | b'0'..=b'9'), ..] if is_literal(&text[..at], token) => {
                    self.literals.push(token);
                    Some(if *first == b'@' { b'@' } else { b'0' })
                }
                _ => None,
            };
            if let Some(sort) = blank {
                // No text has this byte, so a blank is never mistaken for a sigil without a name.
                self.bytes.extend_from_slice(&bytes[copied..at]);
                self.bytes.extend([sort, 0xff]);
                copied = at + token.len();
            }
            at += token.len();
            follows_kind = blank.is_none() && token.starts_with('!') && bytes[at..].starts_with(b" !");
        }
    }
}

/// Whether any other of its sort could stand for `token`. The name of an intrinsic says what a call is.
fn is_literal(before: &str, token: &str) -> bool {
    match token.strip_prefix('@') {
        Some(name) => !name.is_empty() && !name.contains('\\') && !name.starts_with("llvm."),
        None => {
            is_number(token.strip_prefix('-').unwrap_or(token))
                && before.ends_with(' ')
                && !before.ends_with("align ")
        }
    }
}

/// Whether `text` cannot be the continuation of a statement before it.
fn starts_statement(text: &str) -> bool {
    let text = &text[skip_trivia(text, 0)..];
    if text.is_empty() || text.starts_with('%') || text.starts_with("#dbg_") {
        return true;
    }
    let length = text.bytes().take_while(|&byte| is_name_byte(byte)).count();
    text[length..].starts_with(':')
        || matches!(
            &text[..length],
            "store" | "br" | "call" | "tail" | "ret" | "switch" | "invoke" | "resume" | "unreachable"
        )
}
