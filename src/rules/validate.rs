//! The demands on a rule that inferring its types does not enforce.

use cranelift_entity::PrimaryMap;

use super::syntax::{Checked, Span};
use super::{Guard, Operator, Rule, RuleKind, ScalarType, Shape, Term, TermId, TermKind, Width};
use super::{literal_fits, reachable};
use crate::ir::{IntOp, Lanes, Op, Type};

pub fn validate(rule: &Rule, places: &PrimaryMap<TermId, Span>) -> Checked<()> {
    let first_fault = || {
        let of_terms = rule.terms.iter().find_map(|(id, term)| Some((id, type_fault(rule, term)?)));
        let of_terms = of_terms.or_else(|| super::forwarding::fault(rule));
        let of_guards = of_terms.or_else(|| guard_fault(rule)).or_else(|| super::phis::fault(rule));
        of_guards.or_else(|| flag_fault(rule)).or_else(|| side_fault(rule))
    };
    first_fault().map_or(Ok(()), |(term, cause)| places[term].mistake(cause))
}

pub(super) type Fault = (TermId, String);

/// The type of the lanes of a term, if the rule leaves no choice.
fn fixed(rule: &Rule, term: &Term) -> Option<Type> {
    match rule.types[term.ty] {
        ScalarType::Int(Width::Fixed(bits)) => Some(Type::int(bits)),
        ScalarType::Float(kind, _) => kind.map(Type::float),
        _ => None,
    }
}

fn type_fault(rule: &Rule, term: &Term) -> Option<String> {
    let is_number = |ty| matches!(rule.types[ty], ScalarType::Int(_) | ScalarType::Float(..));
    match term.kind {
        TermKind::Operation { op, ref operands, .. }
            if let Some(cause) = operation_fault(rule, term, op, operands) =>
        {
            Some(cause)
        }
        _ if term.is_constant && !is_number(term.ty) => Some("a constant is an integer or a float".into()),
        TermKind::WidthOf(ty) if !is_number(ty) && !matches!(rule.types[ty], ScalarType::Pointer(_)) => {
            Some("only an integer, a float or a pointer has a width".into())
        }
        TermKind::Literal(literal) => {
            let bits = fixed(rule, term)?.int_width().filter(|&bits| !literal_fits(literal, bits))?;
            Some(format!("{literal} does not fit in i{bits}"))
        }
        TermKind::FloatLiteral(literal) => {
            let ty = fixed(rule, term)?;
            let is_inexact = literal.exactly_as(ty.float_kind()?).is_none();
            is_inexact.then(|| format!("no {ty} is exactly {}", literal.to_f64()))
        }
        _ => None,
    }
}

fn operation_fault(rule: &Rule, term: &Term, op: Operator, operands: &[TermId]) -> Option<String> {
    let (name, first) = (op.name(), &rule.terms[operands[0]]);
    let immediate = match op {
        Operator::FCmp => Some((0, "predicate")),
        Operator::Pure(Op::IsFpClass) => Some((1, "set of classes")),
        Operator::Pure(Op::ShuffleVector) => Some((2, "mask")),
        _ => None,
    };
    if let Some((_, what)) = immediate.filter(|&(position, _)| !rule.terms[operands[position]].is_constant) {
        return Some(format!("the {what} of `{name}` has to be a constant, such as `C`"));
    }
    match (op, rule.types[first.ty]) {
        // Pointers that compare equal are not interchangeable, which a proof on integers would miss.
        (_, ScalarType::Any(_)) if matches!(op.as_int(), Some(IntOp::ICmp(_))) => {
            let is_result =
                rule.terms.values().any(|other| other.ty == first.ty && other.operator().is_some());
            is_result.then(|| "a value of any type can only be compared, or only be moved".into())
        }
        (_, ScalarType::Int(_) | ScalarType::Pointer(_)) if matches!(op.as_int(), Some(IntOp::ICmp(_))) => {
            None
        }
        _ if matches!(op.as_int(), Some(IntOp::ICmp(_))) => {
            Some("`icmp` compares integers or pointers".into())
        }
        (Operator::BITCAST, _) => {
            let whole = |side: &Term| match rule.shapes[side.shape] {
                Shape::Fixed(count) => {
                    Some(fixed(rule, side)?.with_lanes(Some(Lanes { count, scalable: false })))
                }
                shape => fixed(rule, side).filter(|_| shape == Shape::Scalar || first.shape == term.shape),
            };
            let (from, to) = whole(first).zip(whole(term))?;
            (!op.exists_at(from, to)).then(|| format!("there is no `{name}` from {from} to {to}"))
        }
        _ if term.op()?.is_cast() && first.ty == term.ty => {
            let what = if op.as_int().is_some() { "width" } else { "type" };
            Some(format!("`{name}` has the same {what} as its operand here"))
        }
        _ => {
            let (from, to) = fixed(rule, first).zip(fixed(rule, term))?;
            (!op.exists_at(from, to)).then(|| format!("there is no `{name}` from {from} to {to}"))
        }
    }
}

fn guard_fault(rule: &Rule) -> Option<Fault> {
    let mut fault = None;
    let is_matched = |term: &TermId| rule.parts(rule.pattern).contains(term);
    for guard in &rule.guards {
        guard.for_each_atom(&mut |atom, term| {
            let found = match *atom {
                Guard::Dereferenceable(_, bytes) if term == bytes => None,
                Guard::Holds(_) => {
                    let parts = reachable(&rule.terms, [term], |part| !part.is_constant);
                    let is_unknown = |part: &TermId| {
                        !rule.terms[*part].is_constant && rule.mixes_lanes(*part) && !is_matched(part)
                    };
                    let part = parts.into_iter().find(is_unknown);
                    part.map(|part| {
                        (part, "nothing is known about single lanes of a variable, or about memory")
                    })
                }
                _ if is_matched(&term) => None,
                _ => Some((term, "this guard asks about a part of the pattern; name one with `name@(...)`")),
            };
            fault = fault.take().or(found.map(|(term, cause)| (term, cause.to_owned())));
        });
    }
    fault
}

fn flag_fault(rule: &Rule) -> Option<Fault> {
    let (marked, _) = rule.terms.iter().find(|(_, term)| term.shares_flags())?;
    let cause = if !rule.parts(rule.pattern).contains(&marked) {
        "no operation of the pattern has `...`, so there are no flags to pass on"
    } else if rule.shareable_flags().is_empty() {
        "the operations with `...` have no flag in common"
    } else {
        return None;
    };
    Some((marked, cause.into()))
}

fn side_fault(rule: &Rule) -> Option<Fault> {
    let (pattern, replacement) = (rule.parts(rule.pattern), rule.parts(rule.replacement));
    let divides =
        |id: TermId| !rule.terms[id].is_constant && rule.terms[id].int_op().is_some_and(IntOp::is_division);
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
