//! Why a rule that is right may still never fire.

use super::typing::Typing;
use crate::rules::{Guard, Hint, Operator, Rule, TermId, TermKind};

/// The reason, judging by the typings at which the rule is checked.
pub fn why_idle(rule: &Rule, typings: &[Typing]) -> Option<&'static str> {
    let stored = |id: TermId| match (rule.terms[id].operator(), rule.terms[id].operands()) {
        (Some(Operator::Store), &[value, ..]) => Some(value),
        _ => None,
    };
    let size = |typing: &Typing, value| typing.module().store_size_of(typing.type_of(rule, value));
    if let Some(obstacle) = rule.obstacle() {
        Some(obstacle)
    } else if let (Some(old), Some(new)) = (stored(rule.pattern), stored(rule.replacement))
        && rule.access(rule.pattern) == rule.access(rule.replacement)
        && !typings.is_empty()
        && typings.iter().all(|typing| size(typing, old) < size(typing, new))
    {
        Some("a new store may write no byte that the old one does not")
    } else if rule.guards.iter().any(|guard| is_never_met(rule, guard)) {
        Some("a hint asks of a constant what only a computed value can be")
    } else {
        None
    }
}

fn is_never_met(rule: &Rule, guard: &Guard) -> bool {
    match guard {
        Guard::Hint(Hint::Variable | Hint::FromTrunc | Hint::FromExtension, term) => {
            rule.terms[*term].is_constant || matches!(rule.terms[*term].kind, TermKind::Null)
        }
        Guard::All(guards) => guards.iter().any(|guard| is_never_met(rule, guard)),
        Guard::Any(guards) => guards.iter().all(|guard| is_never_met(rule, guard)),
        _ => false,
    }
}
