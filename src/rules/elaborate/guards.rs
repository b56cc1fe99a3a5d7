//! The expression after `if`.

use super::Elaborator;
use crate::ir::{IntOp, Op};
use crate::rules::infer::Sort;
use crate::rules::scope::Scope;
use crate::rules::syntax::{Checked, Form, Node};
use crate::rules::{Guard, Hint, Operator, TermId, TermKind};

impl Elaborator {
    pub(super) fn guard(&mut self, node: &Node, scope: &Scope, is_negated: bool) -> Checked<Guard> {
        self.nested(scope.locate(node), |this| {
            if let Some(argument) = scope.argument(node) {
                this.guard(argument.node, argument.scope, is_negated)
            } else if let Some((body, inner)) = scope.expand(node)? {
                this.guard(body, &inner, is_negated)
            } else {
                this.expanded_guard(node, scope, is_negated)
            }
        })
    }

    fn expanded_guard(&mut self, node: &Node, scope: &Scope, is_negated: bool) -> Checked<Guard> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        match (node.form, word, node.operands.as_slice()) {
            (Form::Operator, "not", [inner]) => return self.guard(inner, scope, !is_negated),
            (Form::Operator, "and" | "or", [left, right]) => {
                let (left, right) =
                    (self.guard(left, scope, is_negated)?, self.guard(right, scope, is_negated)?);
                let is_conjunction = (word == "and") != is_negated;
                let parts = if is_conjunction { conjuncts } else { alternatives };
                let mut guards = parts(left);
                guards.append(&mut parts(right));
                return Ok(if is_conjunction { Guard::All(guards) } else { Guard::Any(guards) });
            }
            (Form::Call, ..) if let Some(question) = self.question(word, node, scope)? => {
                return match is_negated {
                    true => at.mistake(format!("`{word}` says what is known, so it has no opposite")),
                    false => Ok(question),
                };
            }
            _ => {}
        }
        let term = self.term(node, scope)?;
        if self.sort(term) != Some(Sort::Int(Some(1))) {
            return at.mistake("a guard is true or false; compare this with something");
        }
        Ok(Guard::Holds(match self.terms[term].kind {
            _ if !is_negated => term,
            TermKind::Operation {
                op: Operator::Pure(Op::Int(IntOp::ICmp(predicate))),
                flags,
                ref operands,
                ..
            } => self.operation(IntOp::ICmp(predicate.inverse()).into(), flags, operands.clone(), at)?,
            _ => self.invert(term, at)?,
        }))
    }

    /// A guard that asks about terms of the pattern, if `word` names one.
    fn question(&mut self, word: &str, node: &Node, scope: &Scope) -> Checked<Option<Guard>> {
        let (hint, at) = (Hint::ALL.into_iter().find(|hint| hint.name() == word), scope.locate(node));
        Ok(Some(match (word, node.operands.as_slice()) {
            (_, [subject]) if let Some(hint) = hint => Guard::Hint(hint, self.term(subject, scope)?),
            ("not_poison", [subject]) => Guard::NotPoison(self.term(subject, scope)?),
            ("not_undef", [subject]) => Guard::NotUndef(self.term(subject, scope)?),
            ("invariant", [subject]) => Guard::Invariant(self.term(subject, scope)?),
            ("noundef", [subject]) => {
                let term = self.term(subject, scope)?;
                Guard::All(vec![Guard::NotPoison(term), Guard::NotUndef(term)])
            }
            ("null_is_invalid", [pointer]) => Guard::NullIsInvalid(self.pointer(pointer, scope)?),
            ("dereferenceable", [pointer, bytes]) => {
                Guard::Dereferenceable(self.pointer(pointer, scope)?, self.number(bytes, scope)?)
            }
            ("distinct_objects", [first, second]) => {
                Guard::DistinctObjects(self.pointer(first, scope)?, self.pointer(second, scope)?)
            }
            ("dereferenceable" | "distinct_objects", _) => {
                return at.mistake(format!("`{word}` takes two operands"));
            }
            _ if hint.is_some()
                || matches!(
                    word,
                    "not_poison" | "not_undef" | "noundef" | "null_is_invalid" | "invariant"
                ) =>
            {
                return at.mistake(format!("`{word}` takes one operand"));
            }
            _ => return Ok(None),
        }))
    }

    fn pointer(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let (term, at) = (self.term(node, scope)?, scope.locate(node));
        self.types.require(self.terms[term].ty, Sort::Pointer, at).map(|()| term)
    }
}

pub fn conjuncts(guard: Guard) -> Vec<Guard> {
    if let Guard::All(guards) = guard { guards } else { vec![guard] }
}

fn alternatives(guard: Guard) -> Vec<Guard> {
    if let Guard::Any(guards) = guard { guards } else { vec![guard] }
}
