//! Recognizes what does not belong in a text file, so that a message can call it by its name.

const AFTER_CODE_GENERATION: &str = "it has no LLVM IR; compile with `clang -O2 -S -emit-llvm`, or build through \
                                     eqsat-wrap with EQSAT_SAVE=DIR to keep the IR";

/// What `bytes` are and what to do about it, if they are of a binary format that builds leave behind.
pub fn binary_format(bytes: &[u8]) -> Option<String> {
    let (kind, advice) = match bytes {
        [0x7F, b'E', b'L', b'F', ..]
        | [0xCE | 0xCF, 0xFA, 0xED, 0xFE, ..]
        | [0xCA, 0xFE, 0xBA, 0xBE, ..]
        | [0, b'a', b's', b'm', ..]
        | [b'M', b'Z', _, 0, ..]
        // A COFF file starts with its machine: x86-64, x86, AArch64 or Arm.
        | [0x64, 0x86 | 0xAA, ..]
        | [0x4C | 0xC4, 0x01, ..] => ("an object file or a linked program", AFTER_CODE_GENERATION),
        _ if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") => (
            "an archive",
            "if its members are bitcode, take them out with `llvm-ar x`; \
             else build through eqsat-wrap with EQSAT_SAVE=DIR to keep the IR",
        ),
        [0x1F, 0x8B, ..] | [0xFD, b'7', b'z', ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] | [b'P', b'K', 3, 4, ..] => {
            ("a compressed file", "unpack it first")
        }
        [1..0x80, 0, 1..0x80, 0, ..] | [0, 1..0x80, 0, 1..0x80, ..] => {
            ("UTF-16 text without a byte-order mark", "save it as UTF-8")
        }
        _ => return None,
    };
    Some(format!("{kind}: {advice}"))
}

/// The offset of the first character that a terminal or a word processor has left in the code, and what it is.
///
/// IR, rules and cost models all allow such a character in comments and strings only. The reader may stumble far
/// from it: a no-break space after `@g` is noticed as a use of `@g` without a definition.
pub fn stray_character(text: &str) -> Option<(usize, String)> {
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let (mut is_quoted, start) = (false, line_start);
        line_start += line.len();
        for (at, character) in line.char_indices() {
            let rest = &line[at + character.len_utf8()..];
            match character {
                '"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                ';' | '\'' => break,
                // In IR, `#0` names a group of attributes.
                '#' if !rest.starts_with(|next: char| next.is_ascii_digit()) => break,
                '/' if rest.starts_with('*') => break,
                _ => {
                    if let Some((name, advice)) = describe(character) {
                        let code = u32::from(character);
                        return Some((start + at, format!("this is {name} (U+{code:04X}); {advice}")));
                    }
                }
            }
        }
    }
    None
}

fn describe(character: char) -> Option<(&'static str, &'static str)> {
    const PLAIN_SPACE: &str = "replace it with a plain space";
    Some(match character {
        '\x1B' => ("the escape character of a colour code", "save the text without colours"),
        '\u{A0}' | '\u{202F}' => ("a no-break space", PLAIN_SPACE),
        '\u{FEFF}' => ("a byte-order mark", "delete it"),
        '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' => ("an invisible character", "delete it"),
        '\u{2018}'..='\u{201F}' => ("a typographic quote", "replace it with a plain one"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "replace it with `-`"),
        '\0' | '\t'..='\r' | ' ' => return None,
        _ if character.is_control() => ("a control character", "delete it"),
        _ if character.is_whitespace() => ("a typographic space", PLAIN_SPACE),
        _ => return None,
    })
}
