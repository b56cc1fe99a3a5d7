//! The little lexing that is done by hand: enough to find where things start and end.

use memchr::{memchr, memchr2, memchr3, memmem};

/// A set of bytes that is quick to ask.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const fn of(members: &[u8]) -> Self {
        let (mut table, mut index) = ([false; 256], 0);
        while index < members.len() {
            table[members[index] as usize] = true;
            index += 1;
        }
        Self(table)
    }

    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    /// Where the first member stands in `bytes`.
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        bytes.iter().position(|&byte| self.contains(byte))
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    static NAME: ByteSet = ByteSet::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._$-");
    NAME.contains(byte)
}

/// Where the white space and comments that start at `at` end. An unclosed comment is left in place.
pub fn skip_trivia(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        match &bytes[at..] {
            [b' ' | b'\n' | b'\t' | b'\r', ..] => at += 1,
            rest @ [b';', ..] => at += memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
            [b'/', b'*', rest @ ..] => match memmem::find(rest, b"*/") {
                Some(length) => at += length + 4,
                None => return at,
            },
            _ => return at,
        }
    }
}

/// Where the token that starts at `at` ends: a string or word with its sigil, or any one character.
pub fn token_end(text: &str, at: usize) -> usize {
    let bytes = text.as_bytes();
    let start = at + usize::from(matches!(bytes[at], b'%' | b'@' | b'!' | b'$' | b'#' | b'^'));
    let end = match &bytes[start..] {
        [b'"', rest @ ..] => start + memchr(b'"', rest).map_or(1, |length| length + 2),
        rest => start + rest.iter().take_while(|&&byte| is_name_byte(byte) || byte == b'\\').count(),
    };
    if end > at { end } else { text.ceil_char_boundary(at + 1) }
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = Some(skip_trivia(text, at)).filter(|&start| start < text.len())?;
        at = token_end(text, start);
        Some(&text[start..at])
    })
}

/// Where the next comment starts. `at` is in no string or comment.
pub fn next_comment(text: &str, mut at: usize) -> Option<usize> {
    loop {
        at += memchr3(b'"', b';', b'/', &text.as_bytes()[at..])?;
        if skip_trivia(text, at) > at {
            return Some(at);
        }
        at = token_end(text, at);
    }
}

/// Where `part`, which is a slice of `whole`, starts in it.
pub fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The function and the block of each `blockaddress` in `text`, with their sigils.
pub fn block_addresses(text: &str) -> Vec<(&str, &str)> {
    let (mut found, mut at) = (Vec::new(), 0);
    for start in memmem::find_iter(text.as_bytes(), "blockaddress") {
        // Only strings and comments can hide the word, so nothing else before it is looked at.
        while let Some(distance) =
            text.as_bytes().get(at..start).and_then(|gap| memchr3(b'"', b';', b'/', gap))
        {
            at = skip_trivia(text, at + distance).max(token_end(text, at + distance));
        }
        let is_word = at <= start
            && !text[..start].ends_with(|c| matches!(c, '@' | '%' | '!') || is_name_byte(c as u8));
        at = at.max(start);
        if is_word
            && let ["blockaddress", "(", function, ",", block] =
                tokens(&text[start..]).take(5).collect::<Vec<_>>()[..]
            && function.starts_with('@')
            && block.starts_with('%')
        {
            found.push((function, block));
        }
    }
    found
}
