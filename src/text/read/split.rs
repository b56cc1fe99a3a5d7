//! Splits a file into its top-level entities, so that each can be parsed by itself.

use super::{MAX_NESTING, Result, mistake};
use crate::text::tokens::{comment_end, find, one_of, skip_trivia, token_end, tokens};

/// A top-level entity, from its first token to its last.
#[derive(Clone, Copy)]
pub struct Entity<'s> {
    pub text: &'s str,
    pub first_token: &'s str,
    /// Its last token, or the last pair of brackets with what they hold.
    pub last_part: &'s str,
}

pub struct Split<'s> {
    pub entities: Vec<Entity<'s>>,
    /// From the first entity to the last.
    pub text: &'s str,
    /// Whether pointers are written `T*`, and never `ptr`.
    pub typed_pointers: bool,
}

/// Also checks that strings and comments end, that brackets match, and how deep they nest.
pub fn split(text: &str) -> Result<'_, Split<'_>> {
    let text = &text[skip_trivia(text, 0)..];
    let mut scanner = Scanner { text, open: Vec::new(), has_star: false };
    let mut entities: Vec<Entity<'_>> = Vec::new();
    let (mut start, mut end, mut at) = (0, 0, 0);
    if let Some(first) = tokens(text).next().filter(|first| !starts_entity(first, "=")) {
        return mistake(
            first,
            "expected LLVM IR, which starts with `define`, `declare`, `target`, a global or the like",
        );
    }
    while at < text.len() {
        end = scanner.part_end(at)?;
        let (part, next) = (&text[at..end], skip_trivia(text, end));
        match entities.last_mut() {
            Some(entity) if !starts_entity(part, &text[next..]) => {
                (entity.text, entity.last_part) = (&text[start..end], part);
            }
            _ => {
                start = at;
                entities.push(Entity { text: part, first_token: part, last_part: part });
            }
        }
        at = next;
    }
    let typed_pointers = scanner.has_star && tokens(text).all(|token| token != "ptr");
    Ok(Split { entities, text: &text[..end], typed_pointers })
}

fn starts_entity(token: &str, rest: &str) -> bool {
    match token {
        "define" | "declare" | "attributes" | "source_filename" | "deplibs" | "uselistorder"
        | "uselistorder_bb" => true,
        "module" => !rest.starts_with(':'),
        "target" => !rest.starts_with('('),
        _ => token.starts_with(['@', '%', '$', '!', '^']) && rest.starts_with('='),
    }
}

struct Scanner<'s> {
    text: &'s str,
    /// Where each bracket that is still open stands.
    open: Vec<usize>,
    has_star: bool,
}

impl<'s> Scanner<'s> {
    /// The end of the token at `at`, or of the brackets that open there.
    fn part_end(&mut self, mut at: usize) -> Result<'s, usize> {
        let text = self.text;
        loop {
            at = self.step(at)?;
            let Some(&innermost) = self.open.last() else { return Ok(at) };
            at = find(text, at, |chunk| one_of(chunk, b"()[]{}<>\";/*"));
            if at == text.len() {
                return never_closed(&text[innermost..=innermost]);
            }
        }
    }

    fn step(&mut self, at: usize) -> Result<'s, usize> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        match bytes[at] {
            b'(' | b'[' | b'{' | b'<' if self.open.len() == MAX_NESTING => {
                return mistake(&text[at..=at], format!("brackets nest more than {MAX_NESTING} deep"));
            }
            b'(' | b'[' | b'{' | b'<' => self.open.push(at),
            close @ (b')' | b']' | b'}' | b'>') => {
                let matches = |&open: &usize| matches!(&[bytes[open], close], b"()" | b"[]" | b"{}" | b"<>");
                match self.open.pop() {
                    Some(open) if matches(&open) => {}
                    // In a function's body, the body's own brace is the least likely to be at fault.
                    Some(open) if !self.open.is_empty() || bytes[open] != b'{' => {
                        return never_closed(&text[open..=open]);
                    }
                    _ => return mistake(&text[at..=at], format!("this `{}` closes nothing", &text[at..=at])),
                }
            }
            b'*' => self.has_star = true,
            b';' | b'/' if let Some(end) = comment_end(text, at) => return Ok(end),
            b'/' if bytes.get(at + 1) == Some(&b'*') => return never_closed(&text[at..at + 2]),
            _ => {
                let token = &text[at..token_end(text, at)];
                let is_unclosed = token.ends_with('"') && token.find('"') == Some(token.len() - 1);
                return if is_unclosed { never_closed(token) } else { Ok(at + token.len()) };
            }
        }
        Ok(at + 1)
    }
}

fn never_closed<T>(opening: &str) -> Result<'_, T> {
    mistake(opening, format!("this `{opening}` is never closed"))
}
