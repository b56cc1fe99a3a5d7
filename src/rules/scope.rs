//! What a word means where it stands: a member of a family, a macro, or a macro's parameter.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::TermId;
use super::family::{Substitution, substitute};
use super::syntax::{Checked, Form, Macro, Node, Span};
use crate::ir::Predicate;

const MAX_MACRO_DEPTH: u32 = 16;

/// The macros of one file. They hide those of the prelude.
pub struct Macros<'a> {
    by_name: FxHashMap<&'a str, &'a Macro<'a>>,
    prelude: Option<&'a Macros<'a>>,
}

impl<'a> Macros<'a> {
    pub fn new(macros: &'a [Macro<'a>], prelude: Option<&'a Self>) -> Checked<Self> {
        let mut by_name = FxHashMap::default();
        for definition in macros {
            let name = &definition.name;
            if by_name.insert(name.word, definition).is_some() {
                return name.at.mistake(format!("there already is a macro `{}`", name.word));
            }
        }
        Ok(Self { by_name, prelude })
    }

    /// The macro, and those that its body sees.
    fn find(&'a self, name: &str) -> Option<(&'a Macro<'a>, &'a Self)> {
        self.by_name.get(name).map(|&found| (found, self)).or_else(|| self.prelude?.find(name))
    }
}

/// The text of a rule, or the body of a macro in one of its calls.
pub struct Scope<'a> {
    macros: &'a Macros<'a>,
    substitution: &'a Substitution<'a>,
    arguments: Vec<Argument<'a>>,
    /// The call in the rule's own text that led here.
    call: Option<Span>,
    depth: u32,
    /// Whether words such as `inf`, `null` and `...` have their meanings. Otherwise they are names.
    pub has_typed_words: bool,
}

pub struct Argument<'a> {
    parameter: &'a str,
    pub node: &'a Node<'a>,
    pub scope: &'a Scope<'a>,
    /// An argument is one term, with one width, however often the macro mentions it.
    pub term: Cell<Option<TermId>>,
}

impl<'a> Scope<'a> {
    pub fn of_rule(macros: &'a Macros<'a>, substitution: &'a Substitution<'a>) -> Self {
        Self { macros, substitution, arguments: Vec::new(), call: None, depth: 0, has_typed_words: true }
    }

    pub fn without_typed_words(self) -> Self {
        Self { has_typed_words: false, ..self }
    }

    /// Whether the names of the rule are visible.
    pub fn is_rule(&self) -> bool {
        self.call.is_none()
    }

    /// Where a mistake in `node` is reported.
    pub fn locate(&self, node: &Node) -> Span {
        self.call.unwrap_or(node.at)
    }

    /// What was passed for `node`, if it is a parameter.
    pub fn argument(&self, node: &Node) -> Option<&Argument<'a>> {
        self.arguments.iter().find(|argument| node.form == Form::Word && argument.parameter == node.word)
    }

    /// The word of `node` after substitution, and the scope in which that was written.
    pub fn word(&'a self, node: &'a Node<'a>) -> (&'a str, &'a Self) {
        match self.arguments.iter().find(|argument| argument.parameter == node.word) {
            Some(argument) if argument.node.form == Form::Word => argument.scope.word(argument.node),
            _ => (substitute(self.substitution, node.word), self),
        }
    }

    /// The body that `node` stands for, if it calls a macro.
    pub fn expand(&'a self, node: &'a Node<'a>) -> Checked<Option<(&'a Node<'a>, Self)>> {
        if !matches!(node.form, Form::Word | Form::Call) {
            return Ok(None);
        }
        let (name, home) = self.word(node);
        let Some((definition, macros)) = home.macros.find(name) else { return Ok(None) };
        let at = self.locate(node);
        if node.form == Form::Word && !definition.parameters.is_empty() {
            return Ok(None);
        } else if node.operands.len() != definition.parameters.len() {
            return at.mistake(format!("expected `{name}({})`", definition.parameters.join(", ")));
        } else if self.depth == MAX_MACRO_DEPTH {
            return at.mistake(format!("macros nest more than {MAX_MACRO_DEPTH} deep; none may call itself"));
        }
        let arguments = (definition.parameters.iter().zip(&node.operands))
            .map(|(parameter, node)| Argument { parameter, node, scope: self, term: Cell::new(None) })
            .collect();
        let scope =
            Self { macros, substitution: &[], arguments, call: Some(at), depth: self.depth + 1, ..*self };
        Ok(Some((&definition.body, scope)))
    }

    /// Whether `node` calls the operation `name`, which no macro hides.
    pub fn is_call_of(&'a self, node: &'a Node<'a>, name: &str) -> Checked<bool> {
        Ok(node.form == Form::Call && self.word(node).0 == name && self.expand(node)?.is_none())
    }

    pub fn predicate(&'a self, node: &'a Node<'a>) -> Checked<Predicate> {
        if let Some(argument) = self.argument(node) {
            return argument.scope.predicate(argument.node);
        }
        match (self.word(node).0, node.operands.as_slice()) {
            ("inverse", [inner]) => self.predicate(inner).map(Predicate::inverse),
            ("swapped", [inner]) => self.predicate(inner).map(Predicate::swapped),
            ("other_sign", [inner]) => self.predicate(inner).map(Predicate::other_signedness),
            (word, operands) => match Predicate::from_name(word).filter(|_| operands.is_empty()) {
                Some(predicate) => Ok(predicate),
                None => {
                    self.locate(node).mistake(format!("expected a predicate such as `ult`, not `{word}`"))
                }
            },
        }
    }
}
