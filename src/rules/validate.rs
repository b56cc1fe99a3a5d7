//! The demands on a rule that its widths alone do not express.

use cranelift_entity::PrimaryMap;

use super::syntax::{Checked, Span};
use super::widths::{is_well_typed, literal_fits};
use super::{Guard, Rule, RuleKind, Term, TermId, TermKind, Width, WidthId};
use crate::ir::IntOp;

pub fn validate(rule: &Rule, places: &PrimaryMap<TermId, Span>) -> Checked<()> {
    let first_fault = || {
        let of_terms = rule.terms.iter().find_map(|(id, term)| Some((id, type_fault(rule, term)?)));
        of_terms.or_else(|| guard_fault(rule)).or_else(|| side_fault(rule))
    };
    first_fault().map_or(Ok(()), |(term, cause)| places[term].mistake(cause))
}

type Fault = (TermId, String);

fn fixed(rule: &Rule, width: WidthId) -> Option<u32> {
    if let Width::Fixed(bits) = rule.widths[width] { Some(bits) } else { None }
}

fn type_fault(rule: &Rule, term: &Term) -> Option<String> {
    let is_any = |width| matches!(rule.widths[width], Width::AnyType);
    let needs_integer =
        || Some("a value of any type can only be compared, or selected and frozen".to_owned());
    match term.kind {
        TermKind::Variable(_) | TermKind::Poison => None,
        TermKind::Operation { op: IntOp::Select | IntOp::Freeze, .. } => None,
        _ if is_any(term.width) => needs_integer(),
        TermKind::WidthOf(width) if is_any(width) => needs_integer(),
        TermKind::Literal(literal) => (fixed(rule, term.width).filter(|&bits| !literal_fits(literal, bits)))
            .map(|bits| format!("{literal} does not fit in i{bits}")),
        TermKind::Operation { op, ref operands, .. } => {
            let from = rule.terms[operands[0]].width;
            if is_any(from) {
                // Pointers that compare equal are not interchangeable, which a proof on integers would miss.
                let is_result = rule.terms.values().any(|other| other.width == from && other.op().is_some());
                return if is_result || !matches!(op, IntOp::ICmp(_)) { needs_integer() } else { None };
            } else if op.is_cast() && from == term.width {
                return Some(format!("`{}` has the same width as its operand here", op.name()));
            }
            let (from, to) = fixed(rule, from).zip(fixed(rule, term.width))?;
            (!is_well_typed(op, from, to))
                .then(|| format!("there is no `{}` from i{from} to i{to}", op.name()))
        }
        _ => None,
    }
}

fn guard_fault(rule: &Rule) -> Option<Fault> {
    let mut fault = None;
    for guard in &rule.guards {
        guard.for_each_atom(&mut |atom, term| {
            let is_about_variable = !rule.terms[term].is_constant && !matches!(atom, Guard::Hint(..));
            let cause = if !matches!(atom, Guard::Holds(_)) && !rule.parts(rule.pattern).contains(&term) {
                "this guard asks about a part of the pattern; name one with `name@(...)`"
            } else if rule.kind == RuleKind::Equality && is_about_variable {
                "an equality cannot have a guard about a variable; write `=>`"
            } else {
                return;
            };
            fault.get_or_insert((term, cause.to_owned()));
        });
    }
    fault
}

fn side_fault(rule: &Rule) -> Option<Fault> {
    let (pattern, replacement) = (rule.parts(rule.pattern), rule.parts(rule.replacement));
    let divides =
        |id: TermId| !rule.terms[id].is_constant && rule.terms[id].op().is_some_and(IntOp::is_division);
    let may_trap = |id: &&TermId| divides(**id) && !rule.terms[rule.terms[**id].operands()[1]].is_constant;
    if rule.kind == RuleKind::Refinement {
        let division =
            replacement.iter().find(may_trap).filter(|_| !pattern.iter().any(|&id| divides(id)))?;
        return Some((
            *division,
            "this division may trap, and the pattern has none that it could replace".into(),
        ));
    } else if let Some(&division) = pattern.iter().chain(&replacement).find(may_trap) {
        return Some((
            division,
            "an equality cannot divide by a variable, which may trap; write `=>`".into(),
        ));
    }
    pattern.iter().find_map(|&id| match rule.terms[id].kind {
        TermKind::Variable(name) if !replacement.contains(&id) => {
            Some((id, format!("an equality needs `{name}` on both sides; write `=>`")))
        }
        _ => None,
    })
}
