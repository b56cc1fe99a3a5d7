//! The integer operations in SMT-LIB.

use super::{Encoded, FALSE, any};
use crate::ir::{Arithmetic, Bits, Flags, IntOp, Predicate};

/// The bits of any operation but `select`, and whether they are poison although no operand is.
pub(super) fn operation(op: IntOp, flags: Flags, width: u32, operands: &[&Encoded]) -> (String, String) {
    let bits = result(op, width, operands);
    let broken = flags.iter().map(|flag| breaks(op, flag, width, operands, &bits));
    let poison = any([is_out_of_domain(op, operands)].into_iter().chain(broken));
    (bits, poison)
}

pub(super) fn literal(value: Bits) -> String {
    format!("(_ bv{} {})", value.unsigned(), value.width())
}

pub(super) fn number(value: u32, width: u32) -> String {
    literal(Bits::new(width, value.into()))
}

pub(super) fn slice(bits: &str, low: u32, count: u32) -> String {
    format!("((_ extract {} {low}) {bits})", low + count - 1)
}

pub(super) fn extend(is_signed: bool, by: u32, bits: &str) -> String {
    format!("((_ {}_extend {by}) {bits})", if is_signed { "sign" } else { "zero" })
}

pub(super) fn is_negative(operand: &Encoded) -> String {
    format!("(= {} #b1)", slice(&operand.bits, operand.width - 1, 1))
}

pub(super) fn bit(truth: &str) -> String {
    format!("(ite {truth} #b1 #b0)")
}

/// The bits of the result, where that is not poison.
fn result(op: IntOp, width: u32, operands: &[&Encoded]) -> String {
    use IntOp::*;
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or("", |operand| &operand.bits));
    let (zero, ones) = (number(0, width), literal(Bits::all_ones(width)));
    let apply = |name: &str| format!("({name} {a} {b})");
    let pick = |predicate| format!("(ite {} {a} {b})", compare(predicate, a, b));
    let signed_limit = || {
        let (min, max) = (literal(Bits::signed_min(width)), literal(Bits::signed_max(width)));
        format!("(ite {} {min} {max})", is_negative(operands[0]))
    };
    let saturate = |op, flag, limit: &str| {
        let exact = result(op, width, operands);
        format!("(ite {} {limit} {exact})", breaks(op, flag, width, operands, &exact))
    };
    let reverse = |unit: u32| {
        let pieces = (0..width / unit).map(|index| slice(a, index * unit, unit));
        pieces.reduce(|high, low| format!("(concat {high} {low})")).expect("a width is not zero")
    };
    let first_set = |places: &mut dyn Iterator<Item = u32>| {
        (0..width).rev().zip(places).fold(number(width, width), |rest, (count, place)| {
            format!("(ite (= {} #b1) {} {rest})", slice(a, place, 1), number(count, width))
        })
    };
    let funnel = |shift: &str, low| {
        let amount = extend(false, width, &format!("(bvurem {c} {})", number(width, width)));
        slice(&format!("({shift} (concat {a} {b}) {amount})"), low, width)
    };
    let three_way =
        |less| format!("(ite (= {a} {b}) {zero} (ite {} {ones} {}))", compare(less, a, b), number(1, width));
    match op {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
            apply(&format!("bv{}", op.name()))
        }
        ICmp(predicate) => bit(&compare(predicate, a, b)),
        Trunc => slice(a, 0, width),
        ZExt | SExt => extend(op == SExt, width - operands[0].width, a),
        UMin => pick(Predicate::Ult),
        UMax => pick(Predicate::Ugt),
        SMin => pick(Predicate::Slt),
        SMax => pick(Predicate::Sgt),
        Abs => format!("(ite {} (bvneg {a}) {a})", is_negative(operands[0])),
        CtPop => {
            let (count, count_width) = count_ones(a, 0, width);
            if count_width > width {
                slice(&count, 0, width)
            } else {
                extend(false, width - count_width, &count)
            }
        }
        Ctlz => first_set(&mut (0..width)),
        Cttz => first_set(&mut (0..width).rev()),
        BSwap => reverse(8),
        BitReverse => reverse(1),
        FShl => funnel("bvshl", width),
        FShr => funnel("bvlshr", 0),
        UAddSat => saturate(Add, Flags::NUW, &ones),
        USubSat => saturate(Sub, Flags::NUW, &zero),
        UShlSat => saturate(Shl, Flags::NUW, &ones),
        SAddSat => saturate(Add, Flags::NSW, &signed_limit()),
        SSubSat => saturate(Sub, Flags::NSW, &signed_limit()),
        SShlSat => saturate(Shl, Flags::NSW, &signed_limit()),
        UCmp => three_way(Predicate::Ult),
        SCmp => three_way(Predicate::Slt),
        Overflows(arithmetic) => bit(&overflows(arithmetic, operands[0], operands[1])),
        Select | Freeze | AnyExt => unreachable!("these are encoded elsewhere"),
    }
}

/// A tree of narrow adders over `count` bits, and the width of its result.
fn count_ones(bits: &str, low: u32, count: u32) -> (String, u32) {
    if count == 1 {
        return (slice(bits, low, 1), 1);
    }
    let width = count.ilog2() + 1;
    let [a, b] = [(low, count / 2), (low + count / 2, count - count / 2)].map(|(low, count)| {
        let (half, half_width) = count_ones(bits, low, count);
        extend(false, width - half_width, &half)
    });
    (format!("(bvadd {a} {b})"), width)
}

fn compare(predicate: Predicate, a: &str, b: &str) -> String {
    match predicate {
        Predicate::Eq => format!("(= {a} {b})"),
        Predicate::Ne => format!("(distinct {a} {b})"),
        _ => format!("(bv{} {a} {b})", predicate.name()),
    }
}

fn overflows(arithmetic: Arithmetic, a: &Encoded, b: &Encoded) -> String {
    let (op, flag) = arithmetic.operation();
    let (name, by) = (op.name(), if op == IntOp::Mul { a.width } else { 1 });
    let wide = |bits: &str| extend(flag == Flags::NSW, by, bits);
    let wrapped = format!("(bv{name} {} {})", a.bits, b.bits);
    format!("(distinct (bv{name} {} {}) {})", wide(&a.bits), wide(&b.bits), wide(&wrapped))
}

pub(super) fn traps(op: IntOp, a: &Encoded, b: &Encoded) -> String {
    let is = |operand: &Encoded, value| format!("(= {} {})", operand.bits, literal(value));
    let wraps = matches!(op, IntOp::SDiv | IntOp::SRem).then(|| {
        let may_be_lowest = any([a.poison.clone(), is(a, Bits::signed_min(a.width))]);
        format!("(and {} {may_be_lowest})", is(b, Bits::all_ones(b.width)))
    });
    any([b.poison.clone(), is(b, Bits::zero(b.width))].into_iter().chain(wraps))
}

/// Whether the operation has no value even without flags.
fn is_out_of_domain(op: IntOp, operands: &[&Encoded]) -> String {
    match operands {
        [_, amount] if op.is_shift() => {
            compare(Predicate::Uge, &amount.bits, &number(amount.width, amount.width))
        }
        [a, b] if op.is_division() => traps(op, a, b),
        _ => FALSE.into(),
    }
}

/// Whether the promise of `flag` is false.
fn breaks(op: IntOp, flag: Flags, width: u32, operands: &[&Encoded], result: &str) -> String {
    use IntOp::*;
    let (first, last) = (operands[0], operands[operands.len() - 1]);
    let (a, b, zero) = (&first.bits, &last.bits, number(0, first.width));
    match (op, flag) {
        (Add | Sub | Mul, _) => {
            let arithmetic = Arithmetic::ALL.iter().find(|arithmetic| arithmetic.operation() == (op, flag));
            overflows(*arithmetic.expect("these have `nuw` and `nsw` only"), first, last)
        }
        (Shl, Flags::NUW) => format!("(distinct {a} (bvlshr {result} {b}))"),
        (Shl, _) => format!("(distinct {a} (bvashr {result} {b}))"),
        (LShr | AShr, _) => format!("(distinct {a} (bvshl {result} {b}))"),
        (Trunc, _) => format!("(distinct {a} {})", extend(flag == Flags::NSW, first.width - width, result)),
        (UDiv, _) => format!("(distinct {zero} (bvurem {a} {b}))"),
        (SDiv, _) => format!("(distinct {zero} (bvsrem {a} {b}))"),
        (Or, _) => format!("(distinct {zero} (bvand {a} {b}))"),
        (ZExt, _) => is_negative(first),
        (ICmp(_), _) => format!("(xor {} {})", is_negative(first), is_negative(last)),
        (Abs, _) => format!("(= {a} {})", literal(Bits::signed_min(width))),
        (Ctlz | Cttz, _) => format!("(= {a} {zero})"),
        _ => unreachable!("`{}` has no flags", op.name()),
    }
}
