//! A rule file as it is written.

use std::ops::Range;

/// Bytes of a rule file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn mistake<T>(self, cause: impl Into<String>) -> Checked<T> {
        Err(Box::new(Mistake { at: self, cause: cause.into() }))
    }
}

#[derive(Debug)]
pub struct Mistake {
    pub at: Span,
    pub cause: String,
}

pub type Checked<T> = Result<T, Box<Mistake>>;

/// A term, an expression, a guard or a type.
#[derive(Debug)]
pub struct Node<'a> {
    pub form: Form,
    /// The name, number, operation or operator.
    pub word: &'a str,
    /// Where the word stands.
    pub at: Span,
    /// What follows a colon.
    pub width: Option<Box<Node<'a>>>,
    pub operands: Vec<Node<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word,
    /// `(word a b)` or `word(a, b)`.
    Call,
    /// `word@a`.
    Named,
    /// `{a}`.
    Braced,
    /// `-a` or `a + b`.
    Operator,
    /// The type `<a x b>`.
    Vector,
}

/// A version of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Format 1, in which words such as `inf` and `null` are variables.
    Integers,
    /// Format 2.
    Typed,
}

#[derive(Debug, Default)]
pub struct File<'a> {
    pub format: Option<Format>,
    pub macros: Vec<Macro<'a>>,
    pub rules: Vec<RuleText<'a>>,
}

#[derive(Debug)]
pub struct Macro<'a> {
    pub name: Node<'a>,
    pub parameters: Vec<&'a str>,
    pub body: Node<'a>,
}

/// A rule, or a family of them.
#[derive(Debug)]
pub struct RuleText<'a> {
    pub whole: Span,
    pub name: Node<'a>,
    pub is_about_memory: bool,
    pub families: Vec<Family<'a>>,
    pub pattern: Node<'a>,
    pub arrow: Node<'a>,
    pub replacement: Node<'a>,
    pub guard: Option<Node<'a>>,
}

/// `for a, b in (1, 2), (3, 4)`.
#[derive(Debug)]
pub struct Family<'a> {
    pub names: Vec<&'a str>,
    pub members: Vec<(Span, Vec<&'a str>)>,
}
