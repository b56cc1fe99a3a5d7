//! The text of a statement with blanks for its local names, its callee and the numbers of its attachments.

use super::Scope;
use super::lexer::is_opening_keyword;
use crate::text::names::as_number;
use crate::text::tokens::{find, name_end, one_of, skip_trivia, token_end};

/// Longer statements seldom repeat. The limit also keeps a body that is written on one line linear.
const LONGEST_STATEMENT: usize = 600;

/// No text has this byte.
const BLANK: u8 = 0xff;

pub struct Key<'s> {
    pub bytes: Vec<u8>,
    pub names: Vec<&'s str>,
    pub numbers: Vec<u32>,
}

impl<'s> Key<'s> {
    pub fn new() -> Self {
        Self {
            bytes: Vec::with_capacity(LONGEST_STATEMENT),
            names: Vec::with_capacity(16),
            numbers: Vec::new(),
        }
    }

    /// Becomes the key of the lines that `text` has before the next statement. Returns those, and where that
    /// statement starts.
    ///
    /// It may find a name in a string or a comment. The parser finds none there, so such a key is never stored.
    pub fn scan(&mut self, scope: &Scope<'_>, text: &'s str) -> Option<(&'s str, usize)> {
        let (bytes, head) = (text.as_bytes(), &text[..text.floor_char_boundary(LONGEST_STATEMENT)]);
        self.bytes.clear();
        self.names.clear();
        self.numbers.clear();
        let (mut at, mut copied) = (0, 0);
        while at < head.len() {
            let start = find(head, at, |chunk| one_of(chunk, b"%!@\n"));
            if *head.as_bytes().get(start)? == b'\n' {
                at = skip_trivia(text, start);
                if starts_statement(&text[at..]) {
                    self.bytes.extend_from_slice(&bytes[copied..start]);
                    return Some((&text[..start], at));
                }
                continue;
            }
            at = name_end(text, start + 1);
            if matches!(bytes.get(at), Some(b'"' | b'\\')) {
                at = token_end(text, start);
            }
            let token = &text[start..at];
            match bytes[start] {
                b'%' if scope.is_plain_local(token) => self.names.push(token),
                b'@' if bytes.get(at) == Some(&b'(') && is_plain_callee(token) => self.names.push(token),
                b'!' if let Some(number) = attached_number(&bytes[..start], token) => {
                    self.numbers.push(*scope.metadata.get(&number)?);
                }
                _ => continue,
            }
            self.bytes.extend_from_slice(&bytes[copied..=start]);
            self.bytes.push(BLANK);
            copied = at;
        }
        None
    }
}

/// Whether a call of the global `token` is read like that of any other. That of an intrinsic may be a debug record.
pub fn is_plain_callee(token: &str) -> bool {
    token != "@" && !token.starts_with("@llvm.")
}

/// Whether `text` cannot be the continuation of a complete statement.
fn starts_statement(text: &str) -> bool {
    if text.is_empty() || text.starts_with('%') {
        return true;
    }
    let (token, rest) = text.split_at(token_end(text, 0));
    rest.starts_with(':') || is_opening_keyword(token)
}

/// The 7 of `!range !7`, but not that of the operands `, !7` and `metadata !7`.
fn attached_number(before: &[u8], token: &str) -> Option<u32> {
    if before.ends_with(b", ") || before.ends_with(b"metadata ") {
        return None;
    }
    as_number(&token[1..])
}
