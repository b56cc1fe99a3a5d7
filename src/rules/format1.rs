//! Reads the rules of format 1 as rules of format 2.
//!
//! Format 1 has only integers, so `inf`, `null`, `lane`, `olt` and the like are names there. It also has `memory rule`s.
//! Their terms are those of a forwarding rule, with three differences. Any word is a variable, a `bitcast` in the
//! replacement is written out, and so is the guard `castable`. A typed rule gets both where they are needed.

use super::elaborate::elaborate;
use super::family::{Substitution, substitute};
use super::file::rule_from_text;
use super::scope::Scope;
use super::syntax::{Checked, Form, Node, RuleText};
use super::{Rule, ScalarType, Shape, Term, TermKind};
use crate::ir::Symbol;

/// A rule about integers.
pub(super) fn read(name: Symbol, text: &RuleText, scope: Scope) -> Checked<Rule> {
    let rule = elaborate(name, text, &scope.without_typed_words())?;
    let is_about_integers = |term: &Term| {
        matches!(rule.types[term.ty], ScalarType::Int(_) | ScalarType::Any(_))
            && (term.is_constant || matches!(rule.shapes[term.shape], Shape::Matched(_)))
            && term.operator().is_none_or(|op| op.as_int().is_some())
            && !matches!(term.kind, TermKind::LengthOf(_))
    };
    if rule.terms.values().all(is_about_integers) {
        Ok(rule)
    } else {
        text.name.at.mistake("a rule about more than integers needs `format 2` at the top of the file")
    }
}

/// Each name, with its number of operands.
type Vocabulary = [(&'static str, usize)];

const OPERATIONS: &Vocabulary = &[
    ("read", 1),
    ("relocated", 1),
    ("copy", 1),
    ("gep", 1),
    ("select", 3),
    ("phi", 1),
    ("bitcast", 1),
    ("addrspacecast", 1),
];
const GUARDS: &Vocabulary = &[("into_copy", 1), ("apart", 1), ("castable", 1)];

/// A `memory rule`, or else why it can never fire. Format 1 has both kinds, so the second is no mistake.
pub(super) fn read_memory_rule<'a>(
    name: Symbol,
    text: &RuleText<'a>,
    substitution: &Substitution<'a>,
) -> Checked<Result<Rule, String>> {
    if text.arrow.word != "=>" {
        return text.arrow.at.mistake("a rule about memory is a refinement; write `=>`");
    } else if text.pattern.form != Form::Call {
        return text.pattern.at.mistake("the pattern must be an operation");
    }
    let mut translator = Translator { substitution, variables: Vec::new(), in_pattern: true };
    let pattern = translator.term(&text.pattern, OPERATIONS, false)?;
    translator.in_pattern = false;
    let mut typed = format!("{pattern} => {}", translator.term(&text.replacement, OPERATIONS, false)?);
    let guards = translator.guards(text.guard.as_ref())?;
    if !guards.is_empty() {
        typed += &format!(" if {}", guards.join(" and "));
    }
    Ok(match substitute(substitution, text.pattern.word) {
        "read" | "relocated" => rule_from_text(name, &typed).map_err(|mistake| mistake.cause),
        _ => Err("its pattern does not start with `read` or `relocated`".into()),
    })
}

struct Translator<'a, 'b> {
    substitution: &'b Substitution<'a>,
    /// Each is renamed after its position, since format 2 reserves more words.
    variables: Vec<&'a str>,
    in_pattern: bool,
}

impl<'a> Translator<'a, '_> {
    /// A term `is_cast` if an operation above it changes its address space. It then stays in that of its variable.
    fn term(&mut self, node: &Node<'a>, words: &Vocabulary, is_cast: bool) -> Checked<String> {
        let word = substitute(self.substitution, node.word);
        match node.form {
            _ if node.width.is_some() => return node.at.mistake("a rule about memory has no widths"),
            Form::Word => return self.variable(node, word),
            Form::Call if words.contains(&(word, node.operands.len())) => {}
            _ => return unknown(node, words),
        }
        let casts = !self.in_pattern && matches!(word, "relocated" | "addrspacecast");
        let operands = node.operands.iter().map(|operand| self.term(operand, OPERATIONS, is_cast || casts));
        let operands = operands.collect::<Checked<Vec<_>>>()?.join(" ");
        Ok(match word {
            "bitcast" if !self.in_pattern => operands,
            "relocated" if is_cast && node.operands[0].form == Form::Word => {
                format!("(relocated:Space.{operands} {operands}:Space.{operands})")
            }
            _ if words == GUARDS => format!("{word}({operands})"),
            _ => format!("({word} {operands})"),
        })
    }

    fn variable(&mut self, node: &Node<'a>, word: &'a str) -> Checked<String> {
        if self.in_pattern && !self.variables.contains(&word) {
            self.variables.push(word);
        }
        match self.variables.iter().position(|&known| known == word) {
            Some(position) => Ok(format!("v{position}")),
            None => node.at.mistake(format!("the pattern does not bind `{word}`")),
        }
    }

    fn guards(&mut self, whole: Option<&Node<'a>>) -> Checked<Vec<String>> {
        let (mut guards, mut pending) = (Vec::new(), Vec::from_iter(whole));
        while let Some(guard) = pending.pop() {
            match (guard.form, guard.word) {
                (Form::Operator, "and") => pending.extend(guard.operands.iter().rev()),
                (Form::Call, _) => guards.push(self.term(guard, GUARDS, false)?),
                _ => return unknown(guard, GUARDS),
            }
        }
        guards.retain(|guard| !guard.starts_with("castable"));
        Ok(guards)
    }
}

fn unknown<T>(node: &Node, words: &Vocabulary) -> Checked<T> {
    let known: Vec<_> = words.iter().map(|(name, operands)| format!("{name}/{operands}")).collect();
    node.at.mistake(format!("expected one of these, with so many operands: {}", known.join(", ")))
}
