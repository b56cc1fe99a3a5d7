//! The facts of any operation's result, whatever its types.

use smallvec::SmallVec;

use super::floats::hull;
use super::{Facts, FloatFacts, Latitude};
use crate::ir::{Bits, CastOp, Flags, FloatClasses, FloatKind, FloatOp, Op, Type};
use crate::semantics::{Operation, float};

impl Facts {
    /// Operations on floats are taken to run in the default environment.
    pub fn of_operation(operation: &Operation<'_>, operands: &[Self]) -> Self {
        let Operation { op, flags, ty, .. } = *operation;
        let blank = Self::unknown(ty.modelled_width());
        match op {
            Op::Int(op) => Self::transfer(op, flags, ty.modelled_width(), operands),
            Op::ExtractElement => operands[0].without_guarantees(),
            // In older releases an `undef` in the mask gives an `undef` lane.
            Op::ShuffleVector if !operands[2].not_undef => blank,
            Op::InsertElement | Op::ShuffleVector => operands[0].join(&operands[1]).without_guarantees(),
            Op::ExtractValue(_) | Op::InsertValue(_) | Op::WithOverflow(_) => Self {
                not_poison: operands.iter().all(Self::is_not_poison),
                not_undef: operands.iter().all(Self::is_not_undef),
                ..blank
            },
            _ if !operation.is_lanewise() => blank.with_floats(FloatFacts::UNKNOWN.under(flags)),
            _ => with_floats(operation, operands).map_or(blank, |values| {
                let may_not_fit = matches!(op, Op::Cast(CastOp::FpToSi | CastOp::FpToUi));
                let is_checked = flags.intersects(Flags::NNAN | Flags::NINF | Flags::NNEG);
                // Users that are rewritten apart may come to see different choices, just as with `undef`.
                let has_choice = !Latitude::of_operation(op, flags, ty, &values, operands).is_empty();
                Self {
                    not_poison: !may_not_fit && !is_checked && operands.iter().all(Self::is_not_poison),
                    not_undef: !has_choice && operands.iter().all(Self::is_not_undef),
                    ..values
                }
            }),
        }
    }

    /// The flags that would add no poison to an operation.
    pub fn flags_implied_for(operation: &Operation<'_>, operands: &[Self]) -> Flags {
        let Operation { op, ty, operand_types, .. } = *operation;
        match op {
            Op::Int(op) if ty.float_kind().is_none() => {
                Self::implied_flags(op, ty.modelled_width(), operands)
            }
            Op::Cast(CastOp::UiToFp) if operands[0].width != 0 && operands[0].smin >= 0 => Flags::NNEG,
            _ => {
                let result = Self::of_operation(operation, operands);
                let values = operand_types.iter().zip(operands).chain([(&ty, &result)]);
                let floats = values.filter(|(ty, _)| ty.float_kind().is_some());
                let possible: FloatClasses = floats.map(|(_, facts)| facts.floats.classes()).collect();
                let adds_nothing = |&flag: &Flags| !possible.intersects(FloatClasses::excluded_by(flag));
                [Flags::NNAN, Flags::NINF].into_iter().filter(adds_nothing).collect::<Flags>()
                    & op.allowed_flags()
            }
        }
    }
}

/// The values of a lanewise operation that takes or gives a modelled float. None for any other.
fn with_floats(operation: &Operation<'_>, operands: &[Facts]) -> Option<Facts> {
    let Operation { op, flags, ty, operand_types, .. } = *operation;
    let (source, blank) = (operand_types[0].modelled_float(), Facts::unknown(ty.modelled_width()));
    let floats: SmallVec<[_; 3]> = operands.iter().map(|operand| operand.floats.under(flags)).collect();
    let truth = |may_hold: bool, may_fail: bool| match may_hold && may_fail {
        true => blank,
        false => Facts::poison_or(Bits::from_bool(may_hold)),
    };
    let is_poison =
        |(ty, floats): (&Type, &FloatFacts)| ty.float_kind().is_some() && floats.classes().is_empty();
    let result = match op {
        Op::Float(_) if source.is_some() && operand_types.iter().zip(&floats).any(is_poison) => {
            FloatFacts::of(FloatClasses::empty())
        }
        Op::FCmp(predicate) => {
            let possible = source.map(|_| floats[0].outcomes(floats[1]).outcomes())?;
            return Some(truth(possible & predicate.outcomes() != 0, possible & !predicate.outcomes() != 0));
        }
        Op::IsFpClass => {
            let wanted =
                FloatClasses::from_bits_truncate(source.and(operands[1].constant())?.unsigned() as u16);
            return Some(truth(floats[0].may_be(wanted), floats[0].may_be(!wanted)));
        }
        Op::Cast(cast @ (CastOp::FpToSi | CastOp::FpToUi)) => {
            let Some(bounds) = floats[0].finite_bounds(source?) else { return Some(blank) };
            let width = ty.modelled_width()?;
            let [low, high] = bounds.map(|bound| float::to_integer(bound, cast == CastOp::FpToSi, width));
            let within = match cast {
                CastOp::FpToSi => blank
                    .signed_within(low.map_or(i128::MIN, Bits::signed), high.map_or(i128::MAX, Bits::signed)),
                _ => blank.unsigned_within(0, high.map_or(u128::MAX, Bits::unsigned)),
            };
            return Some(within.tightened());
        }
        Op::Cast(CastOp::BitCast) if let Some(kind) = source => {
            ty.modelled_width()?;
            let within =
                |[low, high]: [Bits; 2]| blank.unsigned_within(low.unsigned(), high.unsigned()).tightened();
            let ranges = floats[0].bit_ranges(kind).map(|(range, _)| within(range));
            return match floats[0] == FloatFacts::UNKNOWN {
                true => Some(blank),
                false => ranges.reduce(|all, next| all.join(&next)),
            };
        }
        Op::Cast(CastOp::BitCast) => of_bits(&operands[0], ty.modelled_float()?)?,
        Op::Cast(cast @ (CastOp::SiToFp | CastOp::UiToFp)) => {
            of_integer(&operands[0], cast == CastOp::SiToFp, ty.modelled_float()?)?
        }
        Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => {
            let kind = ty.modelled_float()?;
            floats[0].mapped(source?, |value| float::resize(value, kind))
        }
        Op::Float(FloatOp::Ldexp) => FloatFacts::transfer(FloatOp::Ldexp, source?, &floats[..1]),
        Op::Float(op) => FloatFacts::transfer(op, source?, &floats),
        _ => return None,
    };
    Some(blank.with_floats(result.under(flags)))
}

fn of_bits(bits: &Facts, kind: FloatKind) -> Option<FloatFacts> {
    bits.width()?;
    let may_lie_in =
        |[low, high]: [Bits; 2]| bits.unsigned_within(low.unsigned(), high.unsigned()).consistent().is_some();
    let possible = FloatFacts::UNKNOWN.bit_ranges(kind).filter(|&(range, _)| may_lie_in(range));
    possible.map(|(_, floats)| floats).reduce(FloatFacts::join)
}

fn of_integer(integer: &Facts, is_signed: bool, kind: FloatKind) -> Option<FloatFacts> {
    let width = integer.width()?;
    let bounds = match is_signed {
        true => [integer.smin, integer.smax].map(|bound| Bits::from_signed(width, bound)),
        false => [integer.umin, integer.umax].map(|bound| Bits::new(width, bound)),
    };
    let classes = hull(bounds.map(|bound| float::from_integer(bound, is_signed, kind)));
    let zeros = if integer.is_nonzero() { FloatClasses::ZERO } else { FloatClasses::NEGATIVE_ZERO };
    Some(FloatFacts::of(classes - FloatClasses::SUBNORMAL - zeros))
}
