//! The little lexing that is done by hand: enough to find where things start and end.

use memchr::{memchr, memchr2, memchr3, memmem};
use wide::u8x16;

/// Where the first byte stands, from `at` on, that is wanted; else the length of `text`. `wanted` gets 16 bytes at a
/// time, and sets the lanes of those that are.
#[inline(always)]
pub fn find(text: &str, mut at: usize, wanted: impl Fn(u8x16) -> u8x16) -> usize {
    while at < text.len() {
        let rest = &text.as_bytes()[at..];
        let chunk = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let found = wanted(u8x16::from_array(chunk)).to_bitmask();
        if found != 0 {
            return text.len().min(at + found.trailing_zeros() as usize);
        }
        at += chunk.len();
    }
    text.len()
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    let mut chunk = [0; 16];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
}

/// The lanes of `chunk` that hold one of `members`.
#[inline(always)]
pub fn one_of<const N: usize>(chunk: u8x16, members: &[u8; N]) -> u8x16 {
    members.iter().fold(u8x16::ZERO, |found, &member| found | chunk.simd_eq(u8x16::splat(member)))
}

/// Where the run of bytes ends that starts at `at`. For a short one this is quicker than [`find`].
#[inline(always)]
pub fn run_end(text: &str, mut at: usize, is_member: impl Fn(u8) -> bool) -> usize {
    while text.as_bytes().get(at).is_some_and(|&byte| is_member(byte)) {
        at += 1;
    }
    at
}

pub fn is_name_byte(byte: u8) -> bool {
    name_lanes(u8x16::splat(byte)).any()
}

#[inline(always)]
fn name_lanes(chunk: u8x16) -> u8x16 {
    let within = |first, last| chunk.max(u8x16::splat(first)).min(u8x16::splat(last)).simd_eq(chunk);
    within(b'a', b'z') | within(b'A', b'Z') | within(b'0', b'9') | one_of(chunk, b"._$-")
}

/// Where the name without quotes ends that starts at `at`.
#[inline(always)]
pub fn name_end(text: &str, at: usize) -> usize {
    find(text, at, |chunk| !name_lanes(chunk))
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
        [b'!', ..] => find(text, at + 1, |chunk| !(name_lanes(chunk) | one_of(chunk, b"\\"))),
        [b'%' | b'@' | b'#' | b'^', ..] => name_end(text, at + 1),
        _ => name_end(text, at).max(text.ceil_char_boundary(at + 1)),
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
            let start = find(text, at, |chunk| one_of(chunk, b"@!\";/"));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_the_same_bytes_wherever_it_lies_in_a_chunk() {
        for byte in 0..=u8::MAX {
            let is_in_name = byte.is_ascii_alphanumeric() || b"._$-".contains(&byte);
            assert_eq!(is_name_byte(byte), is_in_name, "{byte}");
        }
        for length in 0..40 {
            let name = "n".repeat(length);
            assert_eq!(
                ["", ",", "\u{e9}n"].map(|rest| name_end(&format!("%{name}{rest}"), 1)),
                [length + 1; 3]
            );
        }
    }
}
