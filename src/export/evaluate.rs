//! The values of a rule's terms in one lane.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Bits, FloatPredicate, Op, Type};
use crate::rules::{Rule, TermId, TermKind, TypeId, literal_fits};
use crate::semantics::{Lane, Operation};

pub type Scalars = SecondaryMap<TypeId, Option<Type>>;

/// Of the variables and the symbolic constants.
pub type Leaves = SecondaryMap<TermId, Option<Bits>>;

/// Poison where a term traps or does not fit. None where it is no number, or a type or a leaf is missing.
pub type Values = SecondaryMap<TermId, Option<Lane>>;

pub fn evaluate(rule: &Rule, scalars: &Scalars, leaves: &Leaves) -> Values {
    let mut values = Values::with_capacity(rule.terms.len());
    for id in rule.terms.keys() {
        values[id] = leaves[id].map(Lane::Value).or_else(|| computed(rule, id, scalars, &values));
    }
    values
}

/// The operation of a term as the IR has it, and its operands there.
pub fn operation<'r>(rule: &'r Rule, id: TermId, values: &Values) -> Option<(Op, &'r [TermId])> {
    match (rule.terms[id].op()?, rule.terms[id].operands()) {
        (Op::FCmp(_), [predicate, operands @ ..]) => {
            let outcomes = values[*predicate]?.value()?.unsigned();
            Some((Op::FCmp(FloatPredicate::from_outcomes(outcomes as u8)), operands))
        }
        other => Some(other),
    }
}

fn computed(rule: &Rule, id: TermId, scalars: &Scalars, values: &Values) -> Option<Lane> {
    let term = &rule.terms[id];
    let ty = scalars[term.ty]?;
    let width = ty.lane_width()?;
    let fitting = |value: u128| Some(Bits::new(width, value)).filter(|bits| bits.unsigned() == value);
    let bits = match term.kind {
        TermKind::Literal(value) => literal_fits(value, width).then(|| Bits::from_signed(width, value)),
        TermKind::FloatLiteral(value) => value.exactly_as(ty.float_kind()?).map(|float| float.bits()),
        TermKind::WidthOf(of) => fitting(scalars[of]?.lane_width().unwrap_or(u64::BITS).into()),
        TermKind::Converted(operand) => values[operand]?.value().and_then(|bits| fitting(bits.unsigned())),
        TermKind::Operation { flags, .. } => {
            let (op, operands) = operation(rule, id, values)?;
            let lanes: SmallVec<[_; 3]> =
                operands.iter().map(|&operand| values[operand]).collect::<Option<_>>()?;
            let types: SmallVec<[_; 3]> =
                operands.iter().map(|&it| scalars[rule.terms[it].ty]).collect::<Option<_>>()?;
            Operation { op, flags, ty, operand_types: &types, is_big_endian: None }
                .scalar(&lanes)
                .and_then(Lane::value)
        }
        _ => return None,
    };
    Some(bits.map_or(Lane::Poison, Lane::Value))
}
