use super::*;
use crate::ir::{CastOp, Flags, Float, FloatKind, FloatOp, Lanes, Op, Reduction, Type};

/// Floats of all sizes, many of them near the edges of a class or near each other.
fn sample(random: &mut fastrand::Rng) -> f32 {
    let exponent = [0, 1, 126, 127, 128, 150, 254, 255, random.u32(..256)][random.usize(..9)];
    let fraction = [0, 1, 1 << 22, (1 << 23) - 1, random.u32(..1 << 23)][random.usize(..5)];
    f32::from_bits(random.u32(..2) << 31 | exponent << 23 | fraction)
}

fn single(value: f32) -> Float {
    Float::new(FloatKind::Float, Bits::new(32, value.to_bits().into()))
}

/// The processor is a second opinion here. It has no say in which NaN comes out.
#[test]
fn floats_agree_with_the_processor() {
    use FloatOp::*;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let [a, b, c] = [(); 3].map(|()| sample(&mut random));
        let power = random.i32(-300..300);
        let computed = |op| float::compute(op, &[a, b, c].map(single)[..Op::Float(op).arity()]);
        let wide = f64::from(a) * f64::from(b);
        let results = [
            (computed(Add), single(a + b)),
            (computed(Sub), single(a - b)),
            (computed(Mul), single(a * b)),
            (computed(Div), single(a / b)),
            (computed(Rem), single(a % b)),
            (computed(Fma), single(a.mul_add(b, c))),
            (computed(Sqrt), single(a.sqrt())),
            (computed(Floor), single(a.floor())),
            (computed(Ceil), single(a.ceil())),
            (computed(Trunc), single(a.trunc())),
            (computed(Round), single(a.round())),
            (computed(RoundEven), single(a.round_ties_even())),
            (float::compute(Sqrt, &[Float::double(wide)]), Float::double(wide.sqrt())),
            (float::resize(Float::double(wide), FloatKind::Float), single(wide as f32)),
            (
                float::scale(single(a), Bits::from_signed(32, power.into())),
                single((f64::from(a) * 2f64.powi(power)) as f32),
            ),
        ];
        for (index, (ours, theirs)) in results.into_iter().enumerate() {
            assert!(ours == theirs || (ours.is_nan() && theirs.is_nan()), "case {index}: {a:e} {b:e} {c:e}");
        }
        assert_eq!(float::compare(single(a), single(b)), a.partial_cmp(&b));
        let fits = a > -129.0 && a < 128.0;
        assert_eq!(float::to_integer(single(a), true, 8), fits.then(|| Bits::from_signed(8, a as i128)));
    }
}

/// A root that is rounded to `double` first rounds to the same narrow float, since that has under half the bits.
#[test]
fn every_narrow_square_root_is_rounded_correctly() {
    for kind in [FloatKind::Half, FloatKind::BFloat] {
        for value in
            (0..=Float::infinity(kind).bits().unsigned()).map(|bits| Float::new(kind, Bits::new(16, bits)))
        {
            let expected = Float::double(value.to_f64().sqrt()).converted(kind);
            assert_eq!(float::compute(FloatOp::Sqrt, &[value]), expected, "{value}");
        }
    }
}

#[test]
fn lanes_move_with_their_poison() {
    let vector = |count, width| Type::int(width).with_lanes(Some(Lanes { count, scalable: false }));
    let lane =
        |value: Option<u128>, width| value.map_or(Lane::Poison, |value| Lane::Value(Bits::new(width, value)));
    let run = |op, ty: Type, is_big_endian, operands: &[(Type, &[Option<u128>])]| -> Vec<Option<u128>> {
        let operand_types: Vec<_> = operands.iter().map(|&(ty, _)| ty).collect();
        let operation = Operation {
            op,
            flags: Flags::empty(),
            ty,
            operand_types: &operand_types,
            is_big_endian: Some(is_big_endian),
        };
        let read = |at: usize, index: usize| Some(lane(operands[at].1[index], operands[at].0.int_width()?));
        let count = ty.lanes().map_or(1, |lanes| lanes.count as usize);
        (0..count).map(|index| operation.lane(index, read).unwrap().value().map(Bits::unsigned)).collect()
    };
    let (bitcast, bytes) = (Op::Cast(CastOp::BitCast), (vector(3, 8), &[Some(0x12), Some(0x34), None][..]));
    assert_eq!(run(bitcast, vector(2, 12), false, &[bytes]), [Some(0x412), None]);
    assert_eq!(run(bitcast, vector(2, 12), true, &[bytes]), [Some(0x123), None]);
    let mask = (vector(4, 32), &[Some(4), Some(2), None, Some(0)][..]);
    assert_eq!(
        run(Op::ShuffleVector, vector(4, 8), false, &[bytes, bytes, mask]),
        [Some(0x34), None, None, Some(0x12)]
    );
    assert_eq!(run(Op::ExtractElement, Type::int(8), false, &[bytes, (Type::int(8), &[Some(3)])]), [None]);
    let pair = (vector(2, 8), &[Some(200), Some(100)][..]);
    assert_eq!(run(Op::Reduce(Reduction::Add), Type::int(8), false, &[pair]), [Some(44)]);
}
