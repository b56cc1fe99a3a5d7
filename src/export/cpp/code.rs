//! Expressions and statements of C++, and their layout.

use crate::ir::Flags;

/// As in LLVM's coding standards.
const COLUMNS: usize = 80;

/// How C++ holds a constant of a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// As its unsigned value, in an `unsigned`.
    Number,
    Int,
    /// As a `bool`.
    Truth,
    Float,
}

#[derive(Clone)]
pub struct Expr {
    pub text: String,
    pub sort: Sort,
    /// Whether it can be an operand without brackets.
    is_atom: bool,
    /// A plainer way to write its negation.
    opposite: Option<String>,
}

impl Expr {
    pub fn atom(sort: Sort, text: impl Into<String>) -> Self {
        Self { text: text.into(), sort, is_atom: true, opposite: None }
    }

    pub fn compound(sort: Sort, text: String) -> Self {
        Self { is_atom: false, ..Self::atom(sort, text) }
    }

    pub fn infix(sort: Sort, left: &Self, operator: &str, right: &Self) -> Self {
        Self::compound(sort, format!("{} {operator} {}", left.operand(), right.operand()))
    }

    /// A call, a name, or one of those after `!`.
    pub fn test(text: impl Into<String>) -> Self {
        let text = text.into();
        let opposite = text.strip_prefix('!').map(String::from);
        Self { opposite, ..Self::atom(Sort::Truth, text) }
    }

    /// A comparison of two operands that need no brackets.
    pub fn relation(left: &str, operator: &str, right: &str) -> Self {
        const OPPOSITES: [&str; 6] = ["==", "!=", "<", ">=", ">", "<="];
        let opposite = OPPOSITES.iter().position(|&known| known == operator).map(|at| OPPOSITES[at ^ 1]);
        let opposite = opposite.map(|operator| format!("{left} {operator} {right}"));
        Self { opposite, ..Self::compound(Sort::Truth, format!("{left} {operator} {right}")) }
    }

    pub fn with_opposite(self, opposite: String) -> Self {
        Self { opposite: Some(opposite), ..self }
    }

    /// `operator` is `&&` or `||`.
    pub fn joined(mut parts: Vec<Self>, operator: &str) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let join = |parts: &[Self], operator: &str| {
            let part = |it: &Self| match it.text.contains(['&', '|', '?']) {
                true => it.operand(),
                false => it.text.clone(),
            };
            Vec::from_iter(parts.iter().map(part)).join(&format!(" {operator} "))
        };
        let opposite = join(
            &Vec::from_iter(parts.iter().map(Self::negated)),
            if operator == "&&" { "||" } else { "&&" },
        );
        Self::compound(Sort::Truth, join(&parts, operator)).with_opposite(opposite)
    }

    pub fn negated(&self) -> Self {
        let text = self.opposite.clone().unwrap_or_else(|| format!("!{}", self.operand()));
        let is_atom = self.is_atom || self.opposite.is_none();
        Self {
            text,
            sort: Sort::Truth,
            is_atom,
            opposite: Some(self.text.clone()).filter(|_| self.is_atom == is_atom),
        }
    }

    pub fn operand(&self) -> String {
        if self.is_atom { self.text.clone() } else { format!("({})", self.text) }
    }

    /// What stands before the name of one of its members.
    pub fn receiver(&self) -> String {
        match self.text.strip_prefix('*').filter(|_| self.is_atom) {
            Some(pointer) => format!("{pointer}->"),
            None => format!("{}.", self.operand()),
        }
    }

    pub fn member(&self, sort: Sort, call: &str) -> Self {
        Self::atom(sort, format!("{}{call}", self.receiver()))
    }
}

#[derive(Clone, PartialEq)]
pub enum Line {
    /// The fold does not apply if this is true.
    Unless(String),
    /// Declares the first, which the second begins with its type. It is left out if nothing mentions it.
    Let(String, String),
    /// The head of a loop that reaches to the end of the function.
    Loop(String),
    Statement(String),
}

impl Line {
    pub fn text(&self) -> &str {
        let (Self::Unless(text) | Self::Let(_, text) | Self::Loop(text) | Self::Statement(text)) = self;
        text
    }
}

/// The statements of a function that returns null unless its last line is reached.
pub fn body(lines: &[Line]) -> String {
    let (mut text, mut depth) = (String::new(), 1);
    for line in lines {
        let indent = "  ".repeat(depth);
        text += &match line {
            Line::Unless(condition) => {
                let exit = if depth == 1 { "return nullptr" } else { "continue" };
                format!("{}{indent}  {exit};\n", wrapped(&format!("{indent}if ({condition})")))
            }
            Line::Let(_, statement) | Line::Statement(statement) => wrapped(&format!("{indent}{statement};")),
            Line::Loop(head) => {
                depth += 1;
                wrapped(&format!("{indent}for ({head}) {{"))
            }
        };
    }
    (1..depth).rev().for_each(|depth| text += &format!("{}}}\n", "  ".repeat(depth)));
    text + if depth > 1 { "  return nullptr;\n" } else { "" }
}

/// Breaks a line after its outermost commas and operators, and aligns the rest with the bracket that is open there.
pub fn wrapped(line: &str) -> String {
    let margin = line.len() - line.trim_start().len() + 4;
    let (mut done, mut rest, mut open) = (String::new(), line.to_owned(), Vec::new());
    while rest.len() > COLUMNS {
        let (mut brackets, mut breaks) = (open.clone(), Vec::new());
        for (at, character) in rest.char_indices() {
            match character {
                '(' | '{' | '[' => brackets.push(at + 1),
                ')' | '}' | ']' => _ = brackets.pop(),
                ' ' if rest[..at].ends_with([',', '&', '|', '?', ':']) || rest[..at].ends_with(" ==") => {
                    breaks.push((at, brackets.clone()));
                }
                _ => {}
            }
        }
        let fitting = breaks.iter().filter(|(at, _)| *at <= COLUMNS);
        let best =
            fitting.min_by_key(|(at, brackets)| (brackets.len(), std::cmp::Reverse(*at))).or(breaks.first());
        let Some((at, brackets)) = best.cloned() else { break };
        let indent = brackets.last().copied().unwrap_or(margin).min(margin + COLUMNS / 2);
        done += &format!("{}\n", &rest[..at]);
        (rest, open) = (" ".repeat(indent) + &rest[at + 1..], brackets);
    }
    format!("{done}{rest}\n")
}

/// Fast-math flags as the bits that the helpers take.
pub fn fast_math_bits(mut flags: Flags) -> String {
    let names = [
        (Flags::FAST - Flags::REWRITES, "ValueFlags"),
        (Flags::REWRITES, "RewriteFlags"),
        (Flags::REASSOC, "FMF::AllowReassoc"),
        (Flags::NNAN, "FMF::NoNaNs"),
        (Flags::NINF, "FMF::NoInfs"),
        (Flags::NSZ, "FMF::NoSignedZeros"),
        (Flags::ARCP, "FMF::AllowReciprocal"),
        (Flags::CONTRACT, "FMF::AllowContract"),
        (Flags::AFN, "FMF::ApproxFunc"),
    ];
    let mut words = Vec::new();
    for (own, name) in names {
        if flags.contains(own) {
            flags -= own;
            words.push(name);
        }
    }
    words.join(" | ")
}

/// The helper that tells whether a value has `flag`, which is no fast-math flag.
pub fn flag_test(flag: Flags) -> &'static str {
    match flag {
        Flags::NUW => "hasNUW",
        Flags::NSW => "hasNSW",
        Flags::EXACT => "hasExact",
        Flags::DISJOINT => "hasDisjoint",
        Flags::NNEG => "hasNNeg",
        Flags::SAMESIGN => "hasSameSign",
        Flags::INBOUNDS => "hasInBounds",
        Flags::NUSW => "hasNUSW",
        _ => "hasPoisonFlag",
    }
}
