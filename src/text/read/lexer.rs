//! The normal form of a text, which the grammar reads: its tokens, with one spelling for all names, all strings and all integers.

use crate::text::names::is_number;
use crate::text::tokens::{comment_end, is_name_byte, run_end, token_end};

pub struct NormalForm<'s> {
    /// The spelling of each token, and a space after it.
    pub spelled: String,
    /// As they are written.
    pub tokens: Vec<&'s str>,
}

impl<'s> NormalForm<'s> {
    pub fn of_entity(text: &'s str) -> Self {
        Self::new(text, false)
    }

    /// Of the statement that `text` starts with, and of those after it whose start only the grammar can tell.
    pub fn of_statements(text: &'s str) -> Self {
        Self::new(text, true)
    }

    fn new(text: &'s str, is_in_body: bool) -> Self {
        let mut form = Self { spelled: String::with_capacity(256), tokens: Vec::with_capacity(48) };
        let (mut at, mut depth) = (0, 0);
        while let Some(&first) = text.as_bytes().get(at) {
            match first {
                b' ' | b'\n' | b'\t' | b'\r' => at += 1,
                b';' | b'/' if let Some(end) = comment_end(text, at) => at = end,
                _ => {
                    let (spelled, end) = (form.spelled.len(), form.spell(text, at));
                    if is_in_body && depth == 0 && form.ends_before(&text[at..end], spelled) {
                        break;
                    }
                    depth += i32::from(matches!(first, b'(' | b'[' | b'{' | b'<'));
                    depth -= i32::from(matches!(first, b')' | b']' | b'}' | b'>'));
                    form.tokens.push(&text[at..end]);
                    at = end;
                }
            }
        }
        form
    }

    /// Whether `token`, which is spelled from `start` on, shows that another statement has begun.
    /// If so, takes back what belongs to that one.
    fn ends_before(&mut self, token: &str, mut start: usize) -> bool {
        match self.tokens[..] {
            [_, .., name] if token == "=" && name.starts_with('%') => {
                self.tokens.pop();
                start -= "%x ".len();
            }
            [.., previous]
                if (token.ends_with(':') || is_opening_keyword(token))
                    && !matches!(previous, "=" | "tail" | "musttail" | "notail") => {}
            _ => return false,
        }
        self.spelled.truncate(start);
        true
    }

    /// Appends the spelling of the token at `at`, and returns where that token ends.
    fn spell(&mut self, text: &str, at: usize) -> usize {
        let (bytes, out) = (text.as_bytes(), &mut self.spelled);
        if let mark @ (b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*') = bytes[at]
        {
            out.push(mark.into());
            out.push(' ');
            return at + 1;
        }
        let end = token_end(text, at);
        let token = &text[at..end];
        match token.as_bytes() {
            [b'%', _, ..] => out.push_str("%x "),
            [b'@', _, ..] => out.push_str("@x "),
            [b'!', b'"', ..] => out.push_str("!\"\" "),
            [b'!', ..] if is_number(&token[1..]) => out.push_str("!0 "),
            [b'!', first, ..] if !first.is_ascii_digit() && token != "!DIArgList" => out.push_str("!x "),
            [b'#', ..] if is_number(&token[1..]) => out.push_str("#0 "),
            [b'^', ..] if is_number(&token[1..]) => out.push_str("^0 "),
            _ if bytes.get(end) == Some(&b':') => {
                out.push_str(":x ");
                return end + 1;
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return at + self.spell_word(token),
            [b'0'..=b'9' | b'-' | b'+', ..] => return at + self.spell_number(&text[at..]),
            [b'$', _, ..] => out.push_str("$x "),
            [b'"', ..] => out.push_str("\"\" "),
            _ => out.extend([token, " "]),
        }
        end
    }

    /// Returns the length of the word that `name` starts with. `i8-1` is two tokens.
    fn spell_word(&mut self, name: &str) -> usize {
        let word = &name[..run_end(name, 1, |byte| !matches!(byte, b'-' | b'.' | b'$'))];
        match word {
            "ptr" => self.spelled.push_str("ptr "),
            _ if word.strip_prefix('i').is_some_and(is_number) => self.spelled.push_str("i0 "),
            // The grammar takes any word for an attribute, and has a short cut for this one.
            "noundef" | "nonnull" | "noalias" | "readonly" | "writeonly" | "nocapture" | "signext"
            | "zeroext" => {
                self.spelled.push_str("noundef ");
            }
            _ => self.spelled.extend([word, " "]),
        }
        word.len()
    }

    /// Returns the length of the number that `text` starts with. `4x` is two tokens, and `1.0e+5` is one.
    fn spell_number(&mut self, text: &str) -> usize {
        let digits_end = run_end(text, 1, |byte| byte.is_ascii_digit());
        let is_integer = !text[digits_end..].starts_with('.') && !text.starts_with("0x");
        match text.as_bytes() {
            [b'0'..=b'9', ..] if is_integer => self.spelled.push_str("0 "),
            [b'-', b'0'..=b'9', ..] if is_integer => self.spelled.push_str("-0 "),
            _ => {
                let end = run_end(text, digits_end, |byte| is_name_byte(byte) || byte == b'+');
                self.spelled.extend([&text[..end], " "]);
                return end;
            }
        }
        digits_end
    }
}

/// Whether `token` cannot go on with a complete statement. These are the usual ones after a statement.
pub fn is_opening_keyword(token: &str) -> bool {
    matches!(token, "store" | "br" | "call" | "tail" | "ret" | "switch" | "invoke" | "resume" | "unreachable")
        || token.starts_with("#dbg_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_grammar_tells_apart_is_spelled() {
        let text =
            "%sum = call i32 @\"a b\"(i8-7, <4x half> 1.0e+5) #3, !dbg !12 ; a comment\n next: ret void";
        let form = NormalForm::of_statements(text);
        assert_eq!(form.spelled, "%x = call i0 @x ( i0 -0 , < 0 x half > 1.0e+5 ) #0 , !x !0 ");
        assert_eq!(form.tokens[4], "@\"a b\"");
    }
}
