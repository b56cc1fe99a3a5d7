//! Rules about memory. The solver does not model them, so each is argued in a comment.

use super::family::{Substitution, substitute};
use super::syntax::{Checked, Form, Node, RuleText};
use crate::ir::Symbol;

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

/// A refinement whose terms have no types.
#[derive(Clone, Debug)]
pub struct MemoryRule {
    pub name: Symbol,
    pub pattern: Tree,
    pub replacement: Tree,
    /// All must hold. Each is a guard's name with one operand.
    pub guards: Vec<Tree>,
}

/// An operation, or a variable if it has no operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub word: Symbol,
    pub operands: Vec<Tree>,
}

impl Tree {
    fn mentions(&self, variable: Symbol) -> bool {
        self.operands.iter().any(|operand| operand.mentions(variable))
            || (self.operands.is_empty() && self.word == variable)
    }
}

pub(super) fn elaborate(name: Symbol, text: &RuleText, substitution: &Substitution) -> Checked<MemoryRule> {
    if text.arrow.word != "=>" {
        return text.arrow.at.mistake("a rule about memory is a refinement; write `=>`");
    } else if text.pattern.form != Form::Call {
        return text.pattern.at.mistake("the pattern must be an operation");
    }
    let pattern = tree(&text.pattern, OPERATIONS, substitution, None)?;
    let replacement = tree(&text.replacement, OPERATIONS, substitution, Some(&pattern))?;
    let (mut guards, mut pending) = (Vec::new(), Vec::from_iter(&text.guard));
    while let Some(guard) = pending.pop() {
        match (guard.form, guard.word) {
            (Form::Operator, "and") => pending.extend(guard.operands.iter().rev()),
            (Form::Call, _) => guards.push(tree(guard, GUARDS, substitution, Some(&pattern))?),
            _ => return unknown(guard, GUARDS),
        }
    }
    Ok(MemoryRule { name, pattern, replacement, guards })
}

fn tree(
    node: &Node,
    words: &Vocabulary,
    substitution: &Substitution,
    pattern: Option<&Tree>,
) -> Checked<Tree> {
    let word = Symbol::new(substitute(substitution, node.word));
    match node.form {
        _ if node.width.is_some() => return node.at.mistake("a rule about memory has no widths"),
        Form::Word if pattern.is_some_and(|pattern| !pattern.mentions(word)) => {
            return node.at.mistake(format!("the pattern does not bind `{word}`"));
        }
        Form::Word => {}
        Form::Call if words.contains(&(word.as_str(), node.operands.len())) => {}
        _ => return unknown(node, words),
    }
    let operands = node.operands.iter().map(|operand| tree(operand, OPERATIONS, substitution, pattern));
    Ok(Tree { word, operands: operands.collect::<Checked<_>>()? })
}

fn unknown<T>(node: &Node, words: &Vocabulary) -> Checked<T> {
    let known: Vec<_> = words.iter().map(|(name, operands)| format!("{name}/{operands}")).collect();
    node.at.mistake(format!("expected one of these, with so many operands: {}", known.join(", ")))
}
