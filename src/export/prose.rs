//! The text of a pull request for one fold.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use super::idioms::{Clause, clauses, with_macros};
use super::lit::Case;
use super::sketch::declarations;
use crate::driver::apply::{Choices, operations};
use crate::ir::{FloatClasses, IntOp, Symbol};
use crate::prove::as_pairs;
use crate::rules::{Guard, Hint, Origin, Rule, TermId, TermKind};
use crate::text::Printer;

/// `text` as a block of code that nothing in it can end.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, text) =
        ("`".repeat(longest.max(2) + 1), text.replace(|c: char| c.is_control() && c != '\n', " "));
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// The rule as it is written, without comments, which leaves only what the grammar allows. One of a family is spelled out.
pub fn statement(rule: &Rule, origin: &Origin) -> String {
    let code = origin.text().lines().map(|line| line.split('#').next().unwrap_or_default().trim_end());
    let text = Vec::from_iter(code.filter(|line| !line.is_empty())).join("\n");
    if text.split_once(':').is_some_and(|(head, _)| head.split_whitespace().eq(["rule", rule.name.as_str()]))
    {
        return text;
    }
    with_macros(rule, |printer| {
        let guard = Some(printer.guard(&Guard::All(rule.guards.clone()))).filter(|guard| !guard.is_empty());
        let guard = guard.map(|guard| format!("\n  if {guard}")).unwrap_or_default();
        format!(
            "rule {}:\n  {} => {}{guard}",
            rule.name,
            printer.term(rule.pattern),
            printer.term(rule.replacement)
        )
    })
}

/// `rule` has its one-use checks, and `plain` is its first test.
pub fn description(rule: &Rule, statement: &str, plain: &Case, printer: Printer<'_>) -> String {
    let [from, to] = [rule.pattern, rule.replacement].map(|side| with_macros(rule, |it| it.term(side)));
    let (old, mut new) = (operations(rule, rule.pattern), operations(rule, rule.replacement));
    let kept = new.iter().filter(|id| old.contains(id)).count();
    new.retain(|id| !old.contains(id));
    let mut text = format!(
        "# [InstCombine] Fold `{from}` to `{to}`\n\nThis replaces {} by {}. Of instructions it removes up to {}, and adds {}.\n",
        noun(rule, rule.pattern),
        noun(rule, rule.replacement),
        old.len() - kept,
        new.len(),
    );
    let mut conditions =
        Vec::from_iter(clauses(rule, &rule.guards).iter().filter_map(|clause| condition(rule, clause)));
    let choices = Choices::of(rule);
    if !choices.exposed.is_empty() {
        let exposed = Vec::from_iter(choices.exposed.iter().map(|&id| quoted(rule, id))).join(" or ");
        let cause = if choices.is_certain { "" } else { ", if fast-math flags give it a choice" };
        conditions.push(format!("nothing else sees the result of {exposed}{cause}"));
    }
    if !conditions.is_empty() {
        _ = write!(text, "\nIt applies if:\n\n- {}.\n", conditions.join(";\n- "));
    }
    let (statement, pair) = (fenced("text", statement), fenced("llvm", &pair(rule, plain, printer)));
    _ = write!(
        text,
        "\nAs a rule of eqsat-opt, in which a name that starts with `C` is a constant:\n\n{statement}"
    );
    _ = write!(text, "\nThe tests are in `{}.ll`.\n\n## For Alive2\n\n{pair}", rule.name);
    text
}

/// The general pair, or the plain test where an argument cannot stand for a constant.
fn pair(rule: &Rule, plain: &Case, printer: Printer<'_>) -> String {
    let mut declared = BTreeSet::new();
    if let Some(general) = as_pairs(rule, "", &mut declared) {
        return general + &Vec::from_iter(declared).join("\n");
    }
    let mut sides = [&plain.input, plain.output.as_ref().unwrap_or(&plain.input)].map(Clone::clone);
    let mut text =
        "; One instance: no argument can stand for a predicate or for a set of classes.\n".to_owned();
    for (function, name) in sides.iter_mut().zip(["src", "tgt"]) {
        function.name = Symbol::new(name);
        _ = write!(text, "{}\n\n", printer.of(function).function());
    }
    text + &declarations(&sides, printer)
}

fn quoted(rule: &Rule, id: TermId) -> String {
    let is_computed = rule.terms[id].is_constant || !rule.parts(rule.pattern).contains(&id);
    format!("`{}`", with_macros(rule, |it| if is_computed { it.expression(id) } else { it.term(id) }))
}

/// Such as "an `icmp slt` of an `and`".
fn noun(rule: &Rule, id: TermId) -> String {
    let term = &rule.terms[id];
    let TermKind::Operation { op, flags, .. } = term.kind else { return quoted(rule, id) };
    if term.is_constant {
        return format!("the constant {}", quoted(rule, id));
    }
    let predicate =
        if let Some(IntOp::ICmp(predicate)) = op.as_int() { Some(predicate.name()) } else { None };
    let name = Vec::from_iter([op.name()].into_iter().chain(flags.keywords()).chain(predicate)).join(" ");
    let article = if name.starts_with(['a', 'e', 'f', 'i', 'l', 'o', 'x']) { "an" } else { "a" };
    let inner = term
        .operands()
        .iter()
        .filter(|&&it| !rule.terms[it].is_constant && rule.terms[it].operator().is_some());
    let inner = Vec::from_iter(
        inner.filter(|_| id == rule.pattern || id == rule.replacement).map(|&it| noun(rule, it)),
    );
    let operands = if inner.is_empty() { String::new() } else { format!(" of {}", inner.join(" and ")) };
    format!("{article} `{name}`{operands}")
}

/// None for a hint that means nothing to LLVM.
fn condition(rule: &Rule, clause: &Clause<'_>) -> Option<String> {
    let guard = match clause {
        Clause::Query(idiom, holes, _) => {
            let fill = |text: String, &(letter, id): &(char, TermId)| {
                text.replace(&format!("{{{letter}}}"), &hole(rule, letter, id))
            };
            return Some(holes.iter().fold(idiom.words.into(), fill));
        }
        Clause::Other(guard) => *guard,
    };
    let all = |parts: Vec<Clause<'_>>, word| {
        Some(parts.iter().map(|it| condition(rule, it)).collect::<Option<Vec<_>>>()?.join(word))
    };
    Some(match *guard {
        Guard::Holds(id)
            if let (Some(IntOp::ICmp(predicate)), &[left, right]) =
                (rule.terms[id].int_op(), rule.terms[id].operands()) =>
        {
            let order = [
                "equal to",
                "different from",
                "less than",
                "at most",
                "greater than",
                "at least",
                "less than",
                "at most",
                "greater than",
                "at least",
            ];
            let known = if rule.terms[id].is_constant { "" } else { "known to be " };
            let reading = if predicate.is_signed() { ", as signed numbers" } else { "" };
            format!(
                "{} is {known}{} {}{reading}",
                quoted(rule, left),
                order[predicate as usize],
                quoted(rule, right)
            )
        }
        Guard::NotPoison(id) => format!("{} is known not to be poison", quoted(rule, id)),
        Guard::NotUndef(id) => format!("{} is known not to be `undef`", quoted(rule, id)),
        Guard::Hint(Hint::Unshared, id) => format!("{} has no other use", quoted(rule, id)),
        Guard::Hint(Hint::Variable, id) => format!("{} is no constant", quoted(rule, id)),
        Guard::Hint(..) => return None,
        Guard::All(ref guards) => all(clauses(rule, guards), " and ")?,
        Guard::Any(ref guards) => {
            all(guards.chunks(1).flat_map(|guard| clauses(rule, guard)).collect(), ", or ")?
        }
        _ => format!("`{}` holds", with_macros(rule, |it| it.guard(guard))),
    })
}

fn hole(rule: &Rule, letter: char, id: TermId) -> String {
    match rule.terms[id].kind {
        TermKind::Literal(bits) if letter == 'k' => {
            format!("`{}`", Vec::from_iter(FloatClasses::from_bits_truncate(bits as u16).words()).join(" "))
        }
        _ => quoted(rule, id),
    }
}
