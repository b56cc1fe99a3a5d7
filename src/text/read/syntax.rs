//! The pest parser, its trees, and its errors in plain words.

use std::str::FromStr;

use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::{Pair, Pairs};

use super::{Mistake, Result, mistake};
use crate::text::tokens::{skip_trivia, token_end};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/llvm.pest"]
struct Grammar;

pub type Node<'s> = Pair<'s, Rule>;

/// Parses what `text` starts with as `rule`.
pub fn parse(rule: Rule, text: &str) -> Result<'_, Node<'_>> {
    match Grammar::parse(rule, text) {
        Ok(mut nodes) => Ok(nodes.next().expect("a rule that matched has a node")),
        Err(error) => {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            Err(match &error.variant {
                ErrorVariant::ParsingError { positives, .. } => unexpected(text, at, positives),
                ErrorVariant::CustomError { message } => {
                    Mistake { at: &text[at..at], cause: message.clone() }
                }
            })
        }
    }
}

fn unexpected<'s>(text: &'s str, at: usize, rules: &[Rule]) -> Mistake<'s> {
    let mut expected: Vec<_> = rules.iter().filter_map(|&rule| describe(rule)).collect();
    expected.sort_unstable();
    expected.dedup();
    if expected.contains(&"a value") || expected.contains(&"a type") || expected.contains(&"an instruction") {
        expected.retain(|&what| !matches!(what, "a `%` name" | "an `@` name"));
    }
    // A constant expression starts with an opcode too.
    if expected.contains(&"a value") {
        expected.retain(|&what| what != "an instruction");
    }
    let start = skip_trivia(text, at);
    let found = &text[start..if start < text.len() { token_end(text, start) } else { start }];
    let cause = match (expected.join(" or "), found) {
        (expected, "") if expected.is_empty() => "this is incomplete".to_owned(),
        (expected, "") => format!("expected {expected}"),
        (expected, found) if expected.is_empty() => format!("unexpected `{found:.40}`"),
        (expected, found) => format!("expected {expected}, found `{found:.40}`"),
    };
    // What is missing at the end of a line belongs to that line, not to the next.
    let before = text[..start].trim_end();
    let is_cut_short = !before.is_empty() && text[before.len()..start].contains('\n');
    Mistake { at: if is_cut_short { &text[before.len()..before.len()] } else { found }, cause }
}

/// How a message calls what a rule matches. Optional parts are not worth a mention.
fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::comma => "`,`",
        Rule::equals => "`=`",
        Rule::open => "`(`",
        Rule::close => "`)`",
        Rule::open_square => "`[`",
        Rule::close_square => "`]`",
        Rule::to => "`to`",
        Rule::unwind => "`unwind`",
        Rule::ty | Rule::typed_value | Rule::plain_argument | Rule::parameter => "a type",
        Rule::integer_type | Rule::opaque_pointer => "a type",
        Rule::integer | Rule::pad => "a value",
        Rule::local => "a `%` name",
        Rule::global => "an `@` name",
        Rule::number => "a number",
        Rule::string => "a string",
        Rule::word => "a keyword",
        Rule::label => "`label`",
        Rule::ordering => "a memory ordering",
        Rule::metadata | Rule::metadata_text | Rule::metadata_name | Rule::attachment => "metadata",
        Rule::mutability | Rule::variable => "`global` or `constant`",
        Rule::target_key => "`triple` or `datalayout`",
        Rule::group_name => "a `#` number",
        Rule::statement | Rule::instruction | Rule::binary_opcode => "an instruction",
        _ => return None,
    })
}

/// The children of a node, without punctuation.
pub struct Children<'s> {
    next: Option<Node<'s>>,
    rest: Pairs<'s, Rule>,
}

impl<'s> Children<'s> {
    pub fn of(node: Node<'s>) -> Self {
        let mut children = Self { next: None, rest: node.into_inner() };
        children.next();
        children
    }

    /// The next child, which the grammar guarantees.
    pub fn required(&mut self) -> Node<'s> {
        self.next().expect("the grammar has this child")
    }

    /// The next child, if it is a `rule`.
    pub fn optional(&mut self, rule: Rule) -> Option<Node<'s>> {
        self.next.as_ref().filter(|node| node.as_rule() == rule)?;
        self.next()
    }
}

impl<'s> Iterator for Children<'s> {
    type Item = Node<'s>;

    fn next(&mut self) -> Option<Node<'s>> {
        use Rule::*;
        let following = self.rest.find(|node| {
            !matches!(
                node.as_rule(),
                comma | equals | open | close | open_square | close_square | to | unwind | trivia | EOI
            )
        });
        std::mem::replace(&mut self.next, following)
    }
}

pub fn number<T: FromStr>(digits: &str) -> Result<'_, T> {
    digits.parse().or_else(|_| mistake(digits, "this number is too large"))
}

/// The number of an `alignment` node.
pub fn alignment(node: Node<'_>) -> Result<'_, (u64, &str)> {
    let digits = Children::of(node).required().as_str();
    match number::<u64>(digits)? {
        bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok((bytes, digits)),
        _ => mistake(digits, "an alignment is a power of two, 4294967296 at most"),
    }
}
