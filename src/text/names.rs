//! Names and strings, which have several spellings each.

use std::fmt::Write as _;

use super::tokens::is_name_byte;
use crate::ir::Symbol;

pub fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The number that `digits` spell, if it is not too large.
#[inline]
pub fn as_number(digits: &str) -> Option<u32> {
    let mut number = 0u32;
    for digit in digits.bytes() {
        number = u32::try_from(u64::from(number) * 10 + u64::from(char::from(digit).to_digit(10)?)).ok()?;
    }
    (!digits.is_empty()).then_some(number)
}

/// The one spelling that the IR has for a name, which is given as a token without its sigil.
#[inline]
pub fn canonical(name: &str) -> &str {
    if matches!(name.as_bytes(), [b'"' | b'0'..=b'9', ..]) { respelled(name) } else { name }
}

fn respelled(name: &str) -> &str {
    if is_number(name) {
        return &name[name.bytes().take(name.len() - 1).take_while(|&digit| digit == b'0').count()..];
    }
    let bytes = unquote(name);
    let is_bare =
        bytes.first().is_some_and(|first| !first.is_ascii_digit()) && bytes.iter().copied().all(is_name_byte);
    let spelling = if is_bare { bytes.into_iter().map(char::from).collect() } else { quote(&bytes) };
    Symbol::new(&spelling).as_str()
}

/// The symbol for a name that is given with its sigil.
pub fn symbol(token: &str) -> Symbol {
    Symbol::new(canonical(&token[1..]))
}

/// The bytes that a string stands for.
pub fn unquote(string: &str) -> Vec<u8> {
    let mut rest = string.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    while let [first, tail @ ..] = rest {
        let (byte, length) = match (first, tail) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', [high, low, ..]) => {
                digit(high).zip(digit(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
            }
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub fn quote(bytes: &[u8]) -> String {
    let mut string = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => string.push(byte.into()),
            _ => _ = write!(string, "\\{byte:02X}"),
        }
    }
    string + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        let spellings =
            ["x.1", r#""x.1""#, r#""\78.1""#, "007", "0", r#""7""#, "7a", r#""a\\b""#, r#""a\b""#];
        let expected = ["x.1", "x.1", "x.1", "7", "0", r#""7""#, r#""7a""#, r#""a\5Cb""#, r#""a\5Cb""#];
        assert_eq!(spellings.map(canonical), expected);
    }
}
