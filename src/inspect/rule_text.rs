//! Parts of a matched rule as text, with the values that its constants have there.

use crate::ir::{Constant, ConstantKind};
use crate::rewrite::Match;
use crate::rules::{Guard, Printer, TermId, TermKind, reachable};

/// A guard, with each constant computed that is not what the guard asks about.
pub fn guard(matched: Match<'_>, guard: &Guard) -> String {
    let terms = &matched.rule.terms;
    let mut asked = Vec::new();
    guard.for_each_atom(&mut |_, term| {
        if terms[term].is_constant {
            asked.extend(reachable(terms, [term], |_| true));
        }
    });
    let has_name = |&part: &TermId| matches!(terms[part].kind, TermKind::Symbolic(_) | TermKind::WidthOf(_));
    let computed = |term: TermId| {
        let keeps_names = asked.contains(&term) && reachable(terms, [term], |_| true).iter().any(has_name);
        if keeps_names { None } else { constant(matched, term) }
    };
    Printer::substituting(matched.rule, &computed).guard(guard)
}

/// The value of a term, if it is a constant one that exists.
pub fn constant(matched: Match<'_>, term: TermId) -> Option<String> {
    matched.rule.terms[term].is_constant.then(|| matched.whole_constant(term))?.map(spelled)
}

fn spelled(constant: Constant) -> String {
    match constant.kind() {
        ConstantKind::Int(value) => value.to_string(),
        ConstantKind::Float(value) => format!("{:?}", value.to_f64()),
        ConstantKind::Aggregate(lanes) => {
            format!("<{}>", lanes.iter().copied().map(spelled).collect::<Vec<_>>().join(", "))
        }
        _ => "poison".into(),
    }
}
