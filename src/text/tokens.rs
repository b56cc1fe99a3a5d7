//! The little lexing that is done by hand: enough to find where things start and end.

use memchr::{memchr, memchr2, memchr3, memmem};

/// Where the first byte stands, from `at` on, that `is_wanted` holds of; else the length of `text`.
///
/// The compiler tests a chunk with a few vector instructions, provided that `is_wanted` has no branch. So such
/// functions join their conditions with `|` and not `||`.
#[inline(always)]
pub fn find(text: &str, mut at: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
    let bytes = text.as_bytes();
    while let Some(chunk) = bytes[at..].first_chunk::<16>() {
        let found = u128::from_le_bytes(chunk.map(|byte| if is_wanted(byte) { 0xff } else { 0 }));
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += chunk.len();
    }
    at + bytes[at..].iter().take_while(|&&byte| !is_wanted(byte)).count()
}

pub fn is_one_of<const N: usize>(byte: u8, members: &[u8; N]) -> bool {
    members.iter().fold(false, |found, &member| found | (member == byte))
}

/// Where the run of bytes ends that starts at `at`. For a short one this is quicker than [`find`].
#[inline(always)]
pub fn run_end(text: &str, mut at: usize, is_member: impl Fn(u8) -> bool) -> usize {
    while text.as_bytes().get(at).is_some_and(|&byte| is_member(byte)) {
        at += 1;
    }
    at
}

pub const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'.') | (byte == b'_') | (byte == b'$') | (byte == b'-')
}

/// Where the name without quotes ends that starts at `at`.
#[inline]
pub fn name_end(text: &str, at: usize) -> usize {
    static IS_NAME_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < table.len() {
            table[byte] = is_name_byte(byte as u8);
            byte += 1;
        }
        table
    };
    run_end(text, at, |byte| IS_NAME_BYTE[usize::from(byte)])
}

/// Where the white space and comments that start at `at` end. An unclosed comment is left in place.
#[inline(always)]
pub fn skip_trivia(text: &str, mut at: usize) -> usize {
    loop {
        at = run_end(text, at, |byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r'));
        match text.as_bytes().get(at) {
            Some(b';' | b'/') if let Some(end) = comment_end(text, at) => at = end,
            _ => return at,
        }
    }
}

/// Where the comment ends that starts at `at`, if one does and is closed.
pub fn comment_end(text: &str, at: usize) -> Option<usize> {
    match &text.as_bytes()[at..] {
        rest @ [b';', ..] => Some(at + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => Some(at + memmem::find(rest, b"*/")? + "/**/".len()),
        _ => None,
    }
}

/// Where the token that starts at `at` ends: a string or word with its sigil, or any one character.
pub fn token_end(text: &str, at: usize) -> usize {
    let string_end =
        |start: usize| memchr(b'"', &text.as_bytes()[start..]).map_or(start, |length| start + length + 1);
    match &text.as_bytes()[at..] {
        [b'"', ..] => string_end(at + 1),
        [b'%' | b'@' | b'!' | b'$' | b'#' | b'^', b'"', ..] => string_end(at + 2),
        // Mangled names are long.
        [b'@', ..] => find(text, at + 1, |byte| !is_name_byte(byte)),
        [b'!', ..] => run_end(text, at + 1, |byte| is_name_byte(byte) || byte == b'\\'),
        [b'%' | b'#' | b'^', ..] => name_end(text, at + 1),
        [first, ..] if is_name_byte(*first) => name_end(text, at + 1),
        _ => text.ceil_char_boundary(at + 1),
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = Some(skip_trivia(text, at)).filter(|&start| start < text.len())?;
        at = token_end(text, start);
        Some(&text[start..at])
    })
}

/// The tokens that start with `@` or `!`. It is quicker to find these than all.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = find(text, at, |byte| is_one_of(byte, b"@!\";/"));
            let is_reference = matches!(text.as_bytes().get(start)?, b'@' | b'!');
            at = comment_end(text, start).unwrap_or_else(|| token_end(text, start));
            if is_reference {
                return Some(&text[start..at]);
            }
        }
    })
}

/// Where the next comment starts. `at` is in no string or comment.
pub fn next_comment(text: &str, mut at: usize) -> Option<usize> {
    loop {
        at += memchr3(b'"', b';', b'/', &text.as_bytes()[at..])?;
        if comment_end(text, at).is_some() {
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
            at = comment_end(text, at + distance).unwrap_or_else(|| token_end(text, at + distance));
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
