//! Reads a rule file into its syntax tree.

use std::iter::Peekable;

use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};

use super::syntax::{Checked, Family, File, Form, Format, Macro, Node, RuleText, Span};

/// These two bound the depth of every recursion over a rule's text.
const MAX_BRACKET_DEPTH: usize = 32;
const MAX_EXPRESSION_LENGTH: usize = 256;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/rules.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Pairs<'a> = Peekable<pest::iterators::Pairs<'a, Rule>>;

pub fn parse(text: &str) -> Checked<File<'_>> {
    check_brackets(text)?;
    let mut file = File::default();
    for item in Grammar::parse(Rule::file, text).or_else(|error| explain(&error))? {
        match item.as_rule() {
            Rule::rule => file.rules.push(rule(item)?),
            Rule::definition => file.macros.push(definition(item)?),
            Rule::format => {
                let version = word(&next(&mut inside(item)));
                file.format = Some(match version.word {
                    "1" => Format::Integers,
                    "2" => Format::Typed,
                    _ => {
                        return version
                            .at
                            .mistake("this version of eqsat-opt reads rules of formats 1 and 2");
                    }
                });
            }
            _ => {}
        }
    }
    Ok(file)
}

/// Points at a bracket that is never closed, where the grammar would point at the end of the rule.
fn check_brackets(text: &str) -> Checked<()> {
    let mut open = Vec::new();
    let mut in_comment = false;
    for (start, byte) in text.bytes().enumerate() {
        let at = Span { start, end: start + 1 };
        match byte {
            b'\n' => in_comment = false,
            _ if in_comment => {}
            b'#' => in_comment = true,
            b'(' | b'{' if open.len() == MAX_BRACKET_DEPTH => {
                return at.mistake(format!("brackets nest more than {MAX_BRACKET_DEPTH} deep"));
            }
            b'(' | b'{' => open.push(at),
            b')' | b'}' if open.pop().is_none() => return at.mistake("this bracket closes nothing"),
            _ => {}
        }
    }
    open.first().map_or(Ok(()), |at| at.mistake("this bracket is never closed"))
}

fn explain<T>(error: &pest::error::Error<Rule>) -> Checked<T> {
    let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
    let tried = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let descriptions = [
        (Rule::arrow, "`=>`, `==` or `<=>`"),
        (Rule::name, "the rule's name"),
        (Rule::family, "`:` or `for NAME in ...`"),
        (Rule::EOI, "`rule` or `let`"),
        (Rule::format, "`rule` or `let`"),
        (Rule::list, "a term, such as `x` or `(add x {C + 1})`"),
        (Rule::operator, "an operator or a closing bracket; expressions are infix, as in `x + 1`"),
        (Rule::expression, "an expression"),
        (Rule::prefix, "an operand"),
        (Rule::vector, "a width or another type"),
        (Rule::parameters, "`=`"),
    ];
    let expected = descriptions.iter().find(|(wanted, _)| tried.contains(wanted));
    Span { start, end: start }.mistake(format!("expected {}", expected.map_or("a name", |(_, text)| text)))
}

fn inside(pair: Pair<'_>) -> Pairs<'_> {
    pair.into_inner().peekable()
}

fn next<'a>(pairs: &mut Pairs<'a>) -> Pair<'a> {
    pairs.next().expect("the grammar requires it")
}

fn optional<'a>(pairs: &mut Pairs<'a>, wanted: Rule) -> Option<Pair<'a>> {
    pairs.next_if(|pair| pair.as_rule() == wanted)
}

fn span(pair: &Pair<'_>) -> Span {
    let span = pair.as_span();
    Span { start: span.start(), end: span.end() }
}

fn word<'a>(pair: &Pair<'a>) -> Node<'a> {
    Node { form: Form::Word, word: pair.as_str(), at: span(pair), width: None, operands: Vec::new() }
}

fn words(pair: Pair<'_>) -> Vec<&str> {
    match pair.as_rule() {
        Rule::word => vec![pair.as_str()],
        _ => pair.into_inner().map(|word| word.as_str()).collect(),
    }
}

fn definition(pair: Pair<'_>) -> Checked<Macro<'_>> {
    let parts = &mut inside(pair);
    let name = word(&next(parts));
    let parameters = optional(parts, Rule::parameters).map(words).unwrap_or_default();
    Ok(Macro { name, parameters, body: node(parts)? })
}

fn rule(pair: Pair<'_>) -> Checked<RuleText<'_>> {
    let whole = span(&pair);
    let parts = &mut inside(pair);
    Ok(RuleText {
        whole,
        is_about_memory: optional(parts, Rule::memory).is_some(),
        name: word(&next(parts)),
        families: std::iter::from_fn(|| optional(parts, Rule::family)).map(family).collect(),
        pattern: node(parts)?,
        arrow: word(&next(parts)),
        replacement: node(parts)?,
        guard: parts.next().map(expression).transpose()?,
    })
}

fn family(pair: Pair<'_>) -> Family<'_> {
    let mut parts = inside(pair);
    let names = words(next(&mut parts));
    Family { names, members: parts.map(|member| (span(&member), words(member))).collect() }
}

/// Takes one term or operand, with the tokens that belong to it.
fn node<'a>(pairs: &mut Pairs<'a>) -> Checked<Node<'a>> {
    let first = next(pairs);
    let mut result = word(&first);
    match first.as_rule() {
        Rule::list => {
            let parts = &mut inside(first);
            result = Node { form: Form::Call, ..node(parts)? };
            result.operands = nodes(parts)?;
        }
        Rule::braced => (result.form, result.operands) = (Form::Braced, nodes(&mut inside(first))?),
        Rule::derived => {
            let parts = &mut inside(first);
            result = Node { form: Form::Call, ..word(&next(parts)) };
            result.operands = nodes(parts)?;
        }
        Rule::vector => (result.form, result.operands) = (Form::Vector, nodes(&mut inside(first))?),
        Rule::expression => result = expression(first)?,
        _ => {}
    }
    while let Some(suffix) =
        pairs.next_if(|pair| matches!(pair.as_rule(), Rule::width | Rule::named | Rule::arguments))
    {
        let kind = suffix.as_rule();
        let parts = &mut inside(suffix);
        match kind {
            Rule::width => result.width = Some(Box::new(node(parts)?)),
            Rule::named => (result.form, result.operands) = (Form::Named, nodes(parts)?),
            _ => (result.form, result.operands) = (Form::Call, nodes(parts)?),
        }
    }
    Ok(result)
}

fn nodes<'a>(pairs: &mut Pairs<'a>) -> Checked<Vec<Node<'a>>> {
    std::iter::from_fn(|| pairs.peek().is_some().then(|| node(pairs))).collect()
}

fn expression(pair: Pair<'_>) -> Checked<Node<'_>> {
    let at = span(&pair);
    let mut parts = inside(pair);
    if parts.len() > MAX_EXPRESSION_LENGTH {
        return at.mistake(format!("this expression has more than {MAX_EXPRESSION_LENGTH} parts"));
    }
    operation(&mut parts, 0)
}

/// Takes an operand and the operators after it that bind more tightly than `outer`.
fn operation<'a>(parts: &mut Pairs<'a>, outer: u8) -> Checked<Node<'a>> {
    let apply = |operator: &Pair<'a>, operands| Node { form: Form::Operator, operands, ..word(operator) };
    let mut left = match optional(parts, Rule::prefix) {
        Some(prefix) => {
            let binding = if prefix.as_str() == "not" { precedence("and") } else { u8::MAX };
            apply(&prefix, vec![operation(parts, binding)?])
        }
        None => node(parts)?,
    };
    while let Some(operator) = parts.next_if(|operator| precedence(operator.as_str()) > outer) {
        let right = operation(parts, precedence(operator.as_str()))?;
        left = apply(&operator, vec![left, right]);
    }
    Ok(left)
}

fn precedence(operator: &str) -> u8 {
    match operator.trim_end_matches(['s', 'u']) {
        "or" => 1,
        "and" => 2,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        _ => 3,
    }
}
