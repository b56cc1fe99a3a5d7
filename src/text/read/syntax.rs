//! The pest parser, and its errors in plain words.

use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::lexer::NormalForm;
use super::tree::{self, Match, Node, Tree};
use super::{Mistake, Result, mistake};
use crate::text::tokens::{offset_in, skip_trivia, token_end};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/llvm.pest"]
struct Grammar;

/// What the parser has made of each normal form, as each rule.
type Trees = FxHashMap<(Rule, String), Arc<[Match]>>;

static PARSED: Mutex<Trees> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// [`PARSED`] starts anew when it has this many entries, and has none for a normal form of more bytes than this.
const CAPACITY: usize = 1 << 12;

/// Parses what `text` starts with as `rule`.
pub fn parse(rule: Rule, text: &str) -> Result<'_, Tree<'_>> {
    let NormalForm { spelled, tokens } =
        if rule == Rule::statements { NormalForm::of_statements(text) } else { NormalForm::of_entity(text) };
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (rule, spelled);
    if let Some(matches) = parsed().get(&key) {
        return Ok(Tree { text, tokens, matches: matches.clone() });
    }
    let (_, spelled) = &key;
    let matches = match Grammar::parse(rule, spelled) {
        Ok(pairs) => tree::matches(pairs, spelled),
        Err(error) => return Err(unexpected(text, &tokens, spelled, error)),
    };
    if spelled.len() <= CAPACITY {
        let mut parsed = parsed();
        if parsed.len() == CAPACITY {
            parsed.clear();
        }
        parsed.insert(key, matches.clone());
    }
    Ok(Tree { text, tokens, matches })
}

fn unexpected<'s>(text: &'s str, tokens: &[&'s str], form: &str, error: Error<Rule>) -> Mistake<'s> {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let understood = &tokens[..form[..offset].matches(' ').count()];
    let at = understood.last().map_or(0, |last| offset_in(text, last) + last.len());
    let rules = match error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives,
        ErrorVariant::CustomError { message } => return Mistake { at: &text[at..at], cause: message },
    };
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
        Rule::close_curly => "`}`",
        Rule::close_angle => "`>`",
        Rule::times => "`x`",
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
        Rule::statements | Rule::statement | Rule::instruction | Rule::binary_opcode => "an instruction",
        _ => return None,
    })
}

pub fn number<T: FromStr>(digits: &str) -> Result<'_, T> {
    digits.parse().or_else(|_| mistake(digits, "this number is too large"))
}

/// The number of an `alignment` node.
pub fn alignment<'s>(node: Node<'_, 's>) -> Result<'s, (u64, &'s str)> {
    let digits = node.children().required().as_str();
    match number::<u64>(digits)? {
        bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok((bytes, digits)),
        _ => mistake(digits, "an alignment is a power of two, 4294967296 at most"),
    }
}
