//! What each operation on integers means.

use super::{Lane, UndefinedBehaviour};
use crate::ir::{Arithmetic, Bits, Flags, IntOp, Predicate};

/// Computes `op` with a result of `width` bits.
///
/// Where the operation is free to choose (`freeze` of poison, the new bits of `anyext`), it gives zeros.
// Passing lanes through memory costs more than most operations do.
#[inline(always)]
pub fn evaluate(op: IntOp, flags: Flags, width: u32, operands: &[Lane]) -> Result<Lane, UndefinedBehaviour> {
    match (op, operands) {
        (IntOp::Select, &[Lane::Value(condition), yes, no]) => {
            return Ok(if condition.is_zero() { no } else { yes });
        }
        (IntOp::Freeze, [Lane::Poison]) => return Ok(Lane::Value(Bits::zero(width))),
        (_, &[dividend, divisor]) if op.is_division() && division_traps(op, dividend, divisor) => {
            return Err(UndefinedBehaviour);
        }
        _ => {}
    }
    let mut values = [Bits::zero(width); 3];
    for (value, operand) in values.iter_mut().zip(operands) {
        let Lane::Value(bits) = operand else { return Ok(Lane::Poison) };
        *value = *bits;
    }
    let result = compute(op, width, values)
        .filter(|&result| flags.is_empty() || flags.iter().all(|flag| flag_holds(op, flag, values, result)));
    Ok(result.map_or(Lane::Poison, Lane::Value))
}

/// A poison dividend may be the most negative value, and a poison divisor may be zero.
fn division_traps(op: IntOp, dividend: Lane, divisor: Lane) -> bool {
    let Lane::Value(divisor) = divisor else { return true };
    let may_be_lowest = dividend.value().is_none_or(|dividend| dividend == Bits::signed_min(divisor.width()));
    divisor.is_zero() || (matches!(op, IntOp::SDiv | IntOp::SRem) && divisor.is_all_ones() && may_be_lowest)
}

/// The result without flags; none where it is poison all the same.
#[inline(always)]
fn compute(op: IntOp, width: u32, [a, b, c]: [Bits; 3]) -> Option<Bits> {
    let unsigned = |value: u128| Bits::new(width, value);
    let signed = |value: i128| Bits::from_signed(width, value);
    let amount = || (b.unsigned() < width.into()).then_some(b.unsigned() as u32);
    let rotation = || (c.unsigned() % u128::from(width)) as u32;
    let unless = |overflowed: bool, exact: Bits, limit: Bits| if overflowed { limit } else { exact };
    let signed_limit = || if a.is_negative() { Bits::signed_min(width) } else { Bits::signed_max(width) };
    Some(match op {
        IntOp::Add => a + b,
        IntOp::Sub => a - b,
        IntOp::Mul => a * b,
        IntOp::UDiv => unsigned(a.unsigned() / b.unsigned()),
        IntOp::SDiv => signed(a.signed() / b.signed()),
        IntOp::URem => unsigned(a.unsigned() % b.unsigned()),
        IntOp::SRem => signed(a.signed() % b.signed()),
        IntOp::Shl => a.shift_left(amount()?),
        IntOp::LShr => a.shift_right(amount()?),
        IntOp::AShr => a.shift_right_signed(amount()?),
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::ICmp(predicate) => Bits::from_bool(compare(predicate, a, b)),
        IntOp::Select => {
            if a.is_zero() {
                c
            } else {
                b
            }
        }
        IntOp::Freeze | IntOp::Trunc | IntOp::ZExt | IntOp::AnyExt => a.resize(width),
        IntOp::SExt => a.resize_signed(width),
        IntOp::UMin => a.min(b),
        IntOp::UMax => a.max(b),
        IntOp::SMin => signed(a.signed().min(b.signed())),
        IntOp::SMax => signed(a.signed().max(b.signed())),
        IntOp::Abs => unsigned(a.signed().unsigned_abs()),
        IntOp::CtPop => unsigned(a.unsigned().count_ones().into()),
        IntOp::Ctlz => unsigned(a.leading_zeros().into()),
        IntOp::Cttz => unsigned(a.trailing_zeros().into()),
        IntOp::BSwap => unsigned(a.unsigned().swap_bytes() >> (Bits::MAX_WIDTH - width)),
        IntOp::BitReverse => unsigned(a.unsigned().reverse_bits() >> (Bits::MAX_WIDTH - width)),
        IntOp::FShl => a.shift_left(rotation()) | b.shift_right(width - rotation()),
        IntOp::FShr => a.shift_left(width - rotation()) | b.shift_right(rotation()),
        IntOp::UAddSat => unless(overflows(Arithmetic::UAdd, a, b), a + b, Bits::all_ones(width)),
        IntOp::USubSat => unless(overflows(Arithmetic::USub, a, b), a - b, Bits::zero(width)),
        IntOp::SAddSat => unless(overflows(Arithmetic::SAdd, a, b), a + b, signed_limit()),
        IntOp::SSubSat => unless(overflows(Arithmetic::SSub, a, b), a - b, signed_limit()),
        IntOp::UShlSat | IntOp::SShlSat => {
            let shifted = a.shift_left(amount()?);
            let (flag, limit) = if op == IntOp::UShlSat {
                (Flags::NUW, Bits::all_ones(width))
            } else {
                (Flags::NSW, signed_limit())
            };
            unless(!flag_holds(IntOp::Shl, flag, [a, b, c], shifted), shifted, limit)
        }
        IntOp::UCmp => signed(a.unsigned().cmp(&b.unsigned()) as i128),
        IntOp::SCmp => signed(a.signed().cmp(&b.signed()) as i128),
        IntOp::Overflows(arithmetic) => Bits::from_bool(overflows(arithmetic, a, b)),
    })
}

fn flag_holds(op: IntOp, flag: Flags, [a, b, _]: [Bits; 3], result: Bits) -> bool {
    let amount = b.unsigned() as u32;
    match (op, flag) {
        (IntOp::Add, Flags::NUW) => !overflows(Arithmetic::UAdd, a, b),
        (IntOp::Add, Flags::NSW) => !overflows(Arithmetic::SAdd, a, b),
        (IntOp::Sub, Flags::NUW) => !overflows(Arithmetic::USub, a, b),
        (IntOp::Sub, Flags::NSW) => !overflows(Arithmetic::SSub, a, b),
        (IntOp::Mul, Flags::NUW) => !overflows(Arithmetic::UMul, a, b),
        (IntOp::Mul, Flags::NSW) => !overflows(Arithmetic::SMul, a, b),
        (IntOp::Shl, Flags::NUW) => result.shift_right(amount) == a,
        (IntOp::Shl, Flags::NSW) => result.shift_right_signed(amount) == a,
        (IntOp::Trunc, Flags::NUW) => result.unsigned() == a.unsigned(),
        (IntOp::Trunc, Flags::NSW) => result.signed() == a.signed(),
        (IntOp::UDiv | IntOp::SDiv, Flags::EXACT) => result * b == a,
        (IntOp::LShr | IntOp::AShr, Flags::EXACT) => result.shift_left(amount) == a,
        (IntOp::Or, Flags::DISJOINT) => (a & b).is_zero(),
        (IntOp::ZExt, Flags::NNEG) => !a.is_negative(),
        (IntOp::ICmp(_), Flags::SAMESIGN) => a.is_negative() == b.is_negative(),
        (IntOp::Abs, Flags::MIN_POISON) => a != Bits::signed_min(a.width()),
        (IntOp::Ctlz | IntOp::Cttz, Flags::ZERO_POISON) => !a.is_zero(),
        _ => true,
    }
}

pub fn compare(predicate: Predicate, a: Bits, b: Bits) -> bool {
    let order =
        if predicate.is_signed() { a.signed().cmp(&b.signed()) } else { a.unsigned().cmp(&b.unsigned()) };
    match predicate {
        Predicate::Eq => order.is_eq(),
        Predicate::Ne => order.is_ne(),
        Predicate::Ult | Predicate::Slt => order.is_lt(),
        Predicate::Ule | Predicate::Sle => order.is_le(),
        Predicate::Ugt | Predicate::Sgt => order.is_gt(),
        Predicate::Uge | Predicate::Sge => order.is_ge(),
    }
}

fn overflows(arithmetic: Arithmetic, a: Bits, b: Bits) -> bool {
    match arithmetic {
        Arithmetic::UAdd => a.unsigned().checked_add(b.unsigned()) != Some((a + b).unsigned()),
        Arithmetic::SAdd => a.signed().checked_add(b.signed()) != Some((a + b).signed()),
        Arithmetic::USub => a.unsigned() < b.unsigned(),
        Arithmetic::SSub => a.signed().checked_sub(b.signed()) != Some((a - b).signed()),
        Arithmetic::UMul => a.unsigned().checked_mul(b.unsigned()) != Some((a * b).unsigned()),
        Arithmetic::SMul => a.signed().checked_mul(b.signed()) != Some((a * b).signed()),
    }
}
