//! The symbols that the functions of a module get in an object file.

use std::borrow::Cow;

use object::{Architecture, BinaryFormat};

use crate::ir::Function;
use crate::text::{is_number, offset_in, tokens, unquote};

/// What comes before the number of an unnamed global, once it has been given a name.
const UNNAMED: &str = "eqsat.unnamed.";

/// `module` such that each of its globals gets a symbol with a known name. The code stays the same.
///
/// A `private` global gets no symbol, so it becomes `internal`. The symbol of `@7` has a number of `llc`'s own.
pub fn with_symbols(module: &str) -> String {
    let (mut edited, mut kept) = (String::with_capacity(module.len()), 0);
    for token in tokens(module) {
        let start = offset_in(module, token);
        let end = start + token.len();
        let replacement: Cow<'_, str> = match token.strip_prefix('@') {
            Some(digits) if is_number(digits) => format!("@{}", name_in_assembly(digits)).into(),
            None if token == "private" && !module[end..].starts_with(':') => "internal".into(),
            _ => continue,
        };
        edited.extend([&module[kept..start], &replacement]);
        kept = end;
    }
    edited + &module[kept..]
}

/// The bytes of a global's name after [`with_symbols`]. `name` is spelled as after its `@`.
fn bytes_of(name: &str) -> Vec<u8> {
    match name.parse::<u32>() {
        Ok(number) if is_number(name) => format!("{UNNAMED}{number}").into(),
        _ => unquote(name),
    }
}

/// How the comments in `llc`'s assembly call the global.
pub fn name_in_assembly(name: &str) -> String {
    String::from_utf8_lossy(&bytes_of(name)).trim_start_matches('\u{1}').into()
}

/// The calling conventions that change a function's symbol on Windows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Decoration {
    None,
    StdCall,
    FastCall,
    VectorCall,
}

/// A global, as far as its symbol depends on it.
pub struct Name {
    bytes: Vec<u8>,
    decoration: Decoration,
}

/// A symbol, or all of it that comes before the size of the arguments.
#[derive(Debug, PartialEq, Eq)]
pub enum Mangled {
    Exactly(Vec<u8>),
    BeforeDigits(Vec<u8>),
}

impl Name {
    pub fn of_global(name: &str) -> Self {
        Self { bytes: bytes_of(name), decoration: Decoration::None }
    }

    pub fn of_function(function: &Function) -> Self {
        let decoration = match function.convention.map(|convention| convention.as_str()) {
            Some("x86_stdcallcc") => Decoration::StdCall,
            Some("x86_fastcallcc") => Decoration::FastCall,
            Some("x86_vectorcallcc") => Decoration::VectorCall,
            _ => Decoration::None,
        };
        Self { decoration, ..Self::of_global(function.name.as_str()) }
    }

    /// `@f` is `f` in ELF and `_f` in Mach-O. On 32-bit Windows it is `_f`, or `_f@8` if it is `stdcall`.
    pub fn mangled(&self, format: BinaryFormat, architecture: Architecture) -> Mangled {
        let is_coff = format == BinaryFormat::Coff;
        let is_windows_32 = is_coff && architecture == Architecture::I386;
        let joined = |before: &str, after: &str| [before.as_bytes(), &self.bytes, after.as_bytes()].concat();
        let prefix = if is_windows_32 || format == BinaryFormat::MachO { "_" } else { "" };
        match (self.bytes.first(), self.decoration) {
            (Some(1), _) => Mangled::Exactly(self.bytes[1..].into()),
            (Some(b'?'), _) if is_coff => Mangled::Exactly(self.bytes.clone()),
            (_, Decoration::VectorCall) => Mangled::BeforeDigits(joined("", "@@")),
            (_, Decoration::FastCall) if is_windows_32 => Mangled::BeforeDigits(joined("@", "@")),
            (_, Decoration::StdCall) if is_windows_32 => Mangled::BeforeDigits(joined("_", "@")),
            _ => Mangled::Exactly(joined(prefix, "")),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_linkages_and_numbered_globals_are_renamed() {
        let module = "@0 = private constant [8 x i8] c\"private \"\ndefine private void @1() {\nprivate:\n  \
            br label %private ; @1\n}";
        let wanted = "@eqsat.unnamed.0 = internal constant [8 x i8] c\"private \"\n\
            define internal void @eqsat.unnamed.1() {\nprivate:\n  br label %private ; @1\n}";
        assert_eq!(super::with_symbols(module), wanted);
    }
}
