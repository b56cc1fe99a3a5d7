//! From text to the IR.

mod body;
mod calls;
mod constants;
mod entities;
mod instructions;
mod key;
mod lexer;
mod shapes;
mod split;
mod syntax;
mod tree;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{self, as_number, is_number};
use crate::ir::{Module, Symbol, Type};
pub use body::read_body;
pub use entities::{Definition, Outline, read_outline};
pub use shapes::Shapes;

/// How deep brackets, and types, may nest. It bounds the recursion of the parser and the printer.
const MAX_NESTING: usize = 256;

/// What is wrong with a slice of the source.
#[derive(Debug)]
pub struct Mistake<'s> {
    pub at: &'s str,
    pub cause: String,
}

type Result<'s, T> = std::result::Result<T, Mistake<'s>>;

fn mistake<T>(at: &str, cause: impl Into<String>) -> Result<'_, T> {
    Err(Mistake { at, cause: cause.into() })
}

fn undefined<T>(name: &str) -> Result<'_, T> {
    mistake(name, format!("`{name}` is not defined"))
}

/// The names that a file defines at its top level. They are known before any entity is parsed.
#[derive(Debug, Default)]
pub struct Scope<'s> {
    globals: FxHashSet<Symbol>,
    /// As their definitions spell them, with the `%`.
    type_spellings: FxHashSet<&'s str>,
    /// A bit for the first character of each of those names. It tells most local names from them without a look-up.
    type_initials: u128,
    /// The named types that are no structs. They stand for what they name.
    aliases: FxHashMap<Symbol, Type>,
    metadata: FxHashSet<u32>,
    /// The data layout as it is written, which gives names to address spaces.
    pub layout: String,
    /// The address space of functions.
    program_space: u32,
}

impl Scope<'_> {
    /// Whether a token that starts with `%` is a name, and sure to be that of no type.
    fn is_plain_local(&self, token: &str) -> bool {
        match token.as_bytes() {
            [_, b'"', ..] if token.contains('\\') => false,
            [_, initial, ..] => {
                self.type_initials >> initial & 1 == 0 || !self.type_spellings.contains(token)
            }
            _ => false,
        }
    }

    /// The name of a global, which is given with its `@`. Intrinsics need no declaration.
    fn global<'s>(&self, token: &'s str) -> Result<'s, Symbol> {
        let name = names::symbol(token);
        let is_defined =
            self.globals.contains(&name) || name.as_str().trim_start_matches('"').starts_with("llvm.");
        if is_defined { Ok(name) } else { undefined(token) }
    }

    /// Checks the globals and metadata nodes among `tokens`.
    fn check_names<'s>(&self, tokens: impl Iterator<Item = &'s str>) -> Result<'s, ()> {
        let is_node = |number: &str| as_number(number).is_some_and(|number| self.metadata.contains(&number));
        for token in tokens {
            match token.as_bytes() {
                [b'@', ..] => _ = self.global(token)?,
                [b'!', ..] if is_number(&token[1..]) && !is_node(&token[1..]) => return undefined(token),
                _ => {}
            }
        }
        Ok(())
    }
}

/// What turns syntax trees into types, constants and instructions.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub module: &'a Module,
    pub scope: &'a Scope<'a>,
}
