//! Holds the classes of floats against the semantics.

use fastrand::Rng;

use super::{Facts, FloatFacts};
use crate::ir::{Bits, Flags, Float, FloatClasses, FloatKind, FloatOp, FloatPredicate, Op, Type};
use crate::semantics::{Lane, Operation, float};

/// Both ends of each class of numbers, a number inside it, and NaNs.
fn value(random: &mut Rng, ty: Type) -> Bits {
    let width = ty.lane_width().unwrap();
    let Some(kind) = ty.float_kind() else {
        return Bits::new(
            width,
            [random.u128(..), random.u128(..3), random.u128(..) >> random.u32(..128)][random.usize(..3)],
        );
    };
    let (infinity, normal) = (Float::infinity(kind).bits().unsigned(), 1 << (kind.precision() - 1));
    let one = Float::double(1.0).converted(kind).bits().unsigned();
    let magnitudes = [
        0,
        1,
        normal - 1,
        normal,
        one,
        random.u128(..infinity),
        infinity - 1,
        infinity,
        infinity + 1,
        infinity | normal >> 1,
    ];
    Bits::new(width, magnitudes[random.usize(..magnitudes.len())] | random.u128(..2) << (width - 1))
}

fn admits(facts: &Facts, ty: Type, bits: Bits) -> bool {
    ty.float_kind().map_or_else(|| facts.admits(bits), |kind| facts.floats().admits(Float::new(kind, bits)))
}

#[test]
fn the_facts_of_a_result_admit_it() {
    let mut random = Rng::with_seed(1);
    let types = [FloatKind::MODELLED.map(Type::float), [1, 16, 32, 64].map(Type::int)].concat();
    let compares = FloatPredicate::ALL.iter().map(|&predicate| Op::FCmp(predicate));
    let ops: Vec<_> = Op::all()
        .filter(|op| matches!(op, Op::Float(_) | Op::Cast(_) | Op::IsFpClass))
        .chain(compares)
        .collect();
    let (mut checked, mut told) = (0, 0);
    while checked < 40_000 {
        let op = ops[random.usize(..ops.len())];
        let [first, other] = [(); 2].map(|()| types[random.usize(..types.len())]);
        let second =
            if matches!(op, Op::IsFpClass | Op::Float(FloatOp::Ldexp)) { Type::int(32) } else { first };
        let operand_types = &[first, second, first][..op.arity()];
        let Some(ty) = op.signature().apply(operand_types.iter().copied(), Some(other)) else { continue };
        if op.is_cast() && !op.can_cast(first, ty) {
            continue;
        }
        let flags = op.allowed_flags().iter().filter(|_| random.u8(..5) == 0).collect::<Flags>();
        let operation = Operation { op, flags, ty, operand_types, is_big_endian: None };
        let values: Vec<_> = operand_types.iter().map(|&ty| value(&mut random, ty)).collect();
        let widened = |(&ty, &bits): (&Type, &Bits)| {
            let other = if random.bool() { bits } else { value(&mut random, ty) };
            Facts::of_bits(ty, bits).join(&Facts::of_bits(ty, other))
        };
        let operands: Vec<_> = operand_types.iter().zip(&values).map(widened).collect();
        let (facts, lanes) =
            (Facts::of_operation(&operation, &operands), Vec::from_iter(values.into_iter().map(Lane::Value)));
        let result = operation.scalar(&lanes).unwrap();
        let is_true = result.value().map_or(!facts.is_not_poison(), |bits| admits(&facts, ty, bits));
        assert!(is_true, "{op:?} {flags:?} of {lanes:x?} in {first} is {result:x?}, but {facts}");

        let implied =
            Operation { flags: flags | Facts::flags_implied_for(&operation, &operands), ..operation };
        assert_eq!(implied.scalar(&lanes), Some(result), "{op:?} {flags:?} of {lanes:x?} in {first}");
        checked += 1;
        told += usize::from(facts.without_guarantees() != Facts::unknown(ty.modelled_width()));
    }
    assert!(4 * told > 3 * checked, "only {told} results had facts");
}

#[test]
fn what_a_compare_tells_is_true() {
    let mut random = Rng::with_seed(2);
    for _ in 0..5000 {
        let [a, b] =
            [(); 2].map(|()| Float::new(FloatKind::Half, value(&mut random, Type::float(FloatKind::Half))));
        for &predicate in FloatPredicate::ALL.iter().filter(|predicate| predicate.holds(float::compare(a, b)))
        {
            assert!(
                FloatFacts::UNKNOWN.given(predicate, FloatFacts::exactly(b)).admits(a),
                "{a} {predicate:?} {b}"
            );
        }
    }
    let above_zero = FloatFacts::UNKNOWN.given(FloatPredicate::Ogt, FloatFacts::of(FloatClasses::ZERO));
    assert_eq!(above_zero.to_string(), "never nan ninf nnorm nsub zero");
}

/// An operation with these flags is poison only where its result breaks them, and `nsz` can change only a zero.
#[test]
fn flags_about_the_result_promise_nothing_else() {
    let (mut random, ty) = (Rng::with_seed(3), Type::float(FloatKind::Half));
    let class = |bits| Float::new(FloatKind::Half, bits).class();
    for op in Op::all().filter(|op| matches!(op, Op::Float(op) if *op != FloatOp::Ldexp)) {
        for _ in 0..2000 {
            let flags = op.flags_about_result(Flags::FAST.iter().filter(|_| random.bool()).collect());
            let operand_types = &[ty; 3][..op.arity()];
            let run = |flags, values: &[Bits]| {
                let lanes = Vec::from_iter(values.iter().copied().map(Lane::Value));
                Operation { op, flags, ty, operand_types, is_big_endian: None }
                    .scalar(&lanes)
                    .unwrap()
                    .value()
            };
            let mut values: Vec<_> = (0..op.arity()).map(|_| value(&mut random, ty)).collect();
            let plain = run(Flags::empty(), &values).unwrap();
            let is_excluded = FloatClasses::excluded_by(flags).contains(class(plain));
            assert_eq!(run(flags, &values).is_none(), is_excluded, "{op:?} {flags:?} of {values:x?}");

            let flipped = &mut values[random.usize(..op.arity())];
            if flags.contains(Flags::NSZ) && FloatClasses::ZERO.contains(class(*flipped)) {
                *flipped = *flipped ^ Bits::signed_min(16);
                let other = run(Flags::empty(), &values).unwrap();
                let are_zeros = FloatClasses::ZERO.contains(class(other) | class(plain));
                assert!(other == plain || are_zeros, "{op:?} {flags:?} of {values:x?}");
            }
        }
    }
}

/// What `narrow-floats` rests on, and the solver cannot finish.
#[test]
fn arithmetic_in_a_wider_kind_rounds_to_the_same() {
    use FloatOp::*;
    let mut random = Rng::with_seed(4);
    let pairs =
        FloatKind::MODELLED.into_iter().flat_map(|narrow| FloatKind::MODELLED.map(|wide| (narrow, wide)));
    for (narrow, wide) in pairs.filter(|(narrow, wide)| wide.precision() >= 2 * narrow.precision() + 2) {
        for op in [Add, Sub, Mul, Div, Rem, Sqrt].repeat(3000) {
            let operands = [(); 2].map(|()| Float::new(narrow, Bits::new(narrow.width(), random.u128(..))));
            let operands = &operands[..Op::Float(op).arity()];
            let extended: Vec<_> = operands.iter().map(|&operand| float::resize(operand, wide)).collect();
            let twice = float::resize(float::compute(op, &extended), narrow);
            assert_eq!(twice, float::compute(op, operands), "{op:?} of {operands:?} in {wide:?}");
        }
    }
}
