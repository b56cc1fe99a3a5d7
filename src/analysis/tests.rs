//! Holds the analysis against the semantics.

use super::Facts;
use crate::ir::{Bits, Constant, ConstantKind, Flags, IntOp, Lanes, Predicate, Type};
use crate::semantics::variants::{flag_sets, result_widths};
use crate::semantics::{Lane, compare, evaluate};

/// Facts, and values of which they are true.
#[derive(Clone, Debug)]
struct Sample {
    facts: Facts,
    values: Vec<Bits>,
}

fn admits(facts: &Facts, value: Bits) -> bool {
    let bits = value.unsigned();
    bits & facts.zeros == 0
        && !bits & facts.ones == 0
        && (facts.umin..=facts.umax).contains(&bits)
        && (facts.smin..=facts.smax).contains(&value.signed())
        && (!facts.at_most_one_bit || bits.count_ones() <= 1)
}

fn all_values(width: u32) -> impl Iterator<Item = Bits> + Clone {
    (0..1 << width).map(move |value| Bits::new(width, value))
}

fn hull(values: &[Bits]) -> Facts {
    values.iter().map(|&value| Facts::exactly(value)).reduce(|a, b| a.join(&b)).unwrap()
}

/// The facts of every set of values of this width.
fn every_sample(width: u32) -> Vec<Sample> {
    let mut samples: Vec<Sample> = Vec::new();
    for set in 1..1u32 << (1 << width) {
        let facts =
            hull(&all_values(width).filter(|value| set >> value.unsigned() & 1 == 1).collect::<Vec<_>>());
        if samples.iter().all(|sample| sample.facts != facts) {
            samples.push(Sample {
                facts,
                values: all_values(width).filter(|&value| admits(&facts, value)).collect(),
            });
        }
    }
    samples
}

/// A few values near each other or near a power of two, where the corner cases are.
fn random_sample(random: &mut fastrand::Rng, width: u32) -> Sample {
    let mut pick = || {
        let power = 1u128 << random.u32(0..width);
        let base = [
            0,
            power,
            !power,
            power.wrapping_neg(),
            1 << (width - 1),
            random.u128(..) % power,
            random.u128(..),
        ];
        let offset = if random.bool() { 0 } else { random.i128(-2..=2) };
        Bits::new(width, base[random.usize(..base.len())].wrapping_add_signed(offset))
    };
    let mut values = vec![pick(), pick(), pick()];
    values.truncate(random.usize(1..=3));
    if random.bool() {
        values.push(values[0] + Bits::new(width, random.u128(1..5)));
    }
    Sample { facts: hull(&values), values }
}

fn check(op: IntOp, flags: Flags, width: u32, operands: &[&Sample]) {
    let inputs: Vec<_> = operands.iter().map(|sample| sample.facts).collect();
    let facts = Facts::transfer(op, flags, Some(width), &inputs);
    let implied = Facts::implied_flags(op, Some(width), &inputs);
    let mut lanes = [Lane::Poison; 3];
    for mut choice in 0..operands.iter().map(|sample| sample.values.len()).product() {
        for (lane, sample) in lanes.iter_mut().zip(operands) {
            *lane = Lane::Value(sample.values[choice % sample.values.len()]);
            choice /= sample.values.len();
        }
        let lanes = &lanes[..operands.len()];
        let Ok(result) = evaluate(op, flags, width, lanes) else { continue };
        let is_right = match result {
            Lane::Poison => !facts.not_poison,
            Lane::Value(value) if op == IntOp::AnyExt => {
                admits(&facts, value)
                    && admits(&facts, value | !Bits::all_ones(inputs[0].width).resize(width))
            }
            Lane::Value(value) => admits(&facts, value),
        };
        assert!(is_right, "{op:?} {flags:?} of {lanes:?} is {result:?}, but {inputs:?} gave {facts}");
        assert_eq!(
            evaluate(op, flags | implied, width, lanes),
            Ok(result),
            "{op:?} {implied:?} of {inputs:?}"
        );
    }
}

#[test]
fn transfer_is_sound_for_all_facts_of_small_widths() {
    let conditions = every_sample(1);
    for width in 1..=3 {
        let samples = every_sample(width);
        for op in IntOp::all().filter(|op| op.arity() < 3 || width < 3) {
            let firsts = if op == IntOp::Select { &conditions } else { &samples };
            for (flags, result) in
                flag_sets(op).flat_map(|f| result_widths(op, width).into_iter().map(move |w| (f, w)))
            {
                for a in firsts {
                    for b in &samples[..if op.arity() > 1 { samples.len() } else { 1 }] {
                        for c in &samples[..if op.arity() > 2 { samples.len() } else { 1 }] {
                            check(op, flags, result, &[a, b, c][..op.arity()]);
                        }
                    }
                }
            }
        }
    }
}

#[test]
fn transfer_is_sound_for_samples_of_large_widths() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in [4, 5, 8, 16, 33, 64, 127, 128] {
        for op in IntOp::all() {
            for (flags, result) in
                flag_sets(op).flat_map(|f| result_widths(op, width).into_iter().map(move |w| (f, w)))
            {
                for _ in 0..500 {
                    let first = if op == IntOp::Select { 1 } else { width };
                    let [a, b, c] = [first, width, width].map(|width| random_sample(&mut random, width));
                    check(op, flags, result, &[&a, &b, &c][..op.arity()]);
                }
            }
        }
    }
}

#[test]
fn poison_and_undef_reach_the_result_except_through_freeze() {
    let seven = Facts::exactly(Bits::new(16, 7));
    let maybe_poison = Facts { not_poison: false, ..seven };
    let maybe_undef = Facts::in_range(Bits::new(16, 1), Bits::new(16, 9)).assume_not_poison();
    for op in IntOp::all().filter(|op| !matches!(op, IntOp::Freeze | IntOp::Select)) {
        let width = result_widths(op, 16)[0];
        for position in 0..op.arity() {
            let with = |odd| {
                let mut operands = vec![seven; op.arity()];
                operands[position] = odd;
                Facts::transfer(op, Flags::empty(), Some(width), &operands)
            };
            assert!(!with(maybe_poison).is_not_poison(), "{op:?}");
            assert!(!with(maybe_undef).is_not_undef() || with(maybe_undef).constant().is_some(), "{op:?}");
        }
    }
    let apply =
        |op, width, operands: &[Facts]| Facts::transfer(op, Flags::empty(), width, operands).to_string();
    assert_eq!(apply(IntOp::Freeze, Some(16), &[maybe_poison]), "noundef");
    assert_eq!(apply(IntOp::Freeze, Some(16), &[maybe_undef]), "bits 000000000000????, u[1, 8], noundef");
    assert_eq!(apply(IntOp::AnyExt, Some(17), &[seven]), "bits ?0000000000000111, not poison");
    let (condition, pointer) = (Facts::unknown(Some(1)), Facts::unknown(None).assume_noundef());
    assert_eq!(apply(IntOp::Select, Some(16), &[condition, seven, seven]), "7");
    assert_eq!(apply(IntOp::Select, None, &[condition.assume_noundef(), pointer, pointer]), "noundef");
    assert_eq!(apply(IntOp::ICmp(Predicate::Eq), Some(1), &[pointer, pointer]), "noundef");
    assert_eq!(apply(IntOp::Shl, None, &[pointer, pointer]), "not undef");
}

#[test]
fn combining_facts_loses_no_value() {
    for width in 1..=3 {
        let samples = every_sample(width);
        for (a, b) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
            let (met, widened) = (a.facts.meet(&b.facts), a.facts.widen(&b.facts, &[-2, 2]));
            let shared: Vec<_> = a.values.iter().copied().filter(|value| b.values.contains(value)).collect();
            assert!(shared.is_empty() || all_values(width).filter(|&value| admits(&met, value)).eq(shared));
            assert!(a.values.iter().chain(&b.values).all(|&value| admits(&widened, value)));
            for &predicate in Predicate::ALL {
                let narrowed = a.facts.given(predicate, &b.facts);
                let mut possible =
                    a.values.iter().filter(|&&x| b.values.iter().any(|&y| compare(predicate, x, y)));
                assert!(possible.all(|&value| admits(&narrowed, value)), "{predicate:?} {a:?} {b:?}");
            }
        }
    }
}

#[test]
fn the_facts_of_an_operand_lose_no_value() {
    let samples = every_sample(2);
    for op in IntOp::all().filter(|op| op.arity() <= 2 && !matches!(op, IntOp::AnyExt | IntOp::Freeze)) {
        for width in (1..=3).filter(|width| result_widths(op, 2).contains(width)) {
            let results = every_sample(width);
            let pairs = samples.iter().flat_map(|a| samples.iter().map(move |b| [a, b]));
            for (flags, pair) in pairs.flat_map(|pair| flag_sets(op).map(move |flags| (flags, pair))) {
                let operands = &pair.map(|sample| sample.facts)[..op.arity()];
                for (result, position) in
                    results.iter().flat_map(|result| (0..op.arity()).map(move |at| (result, at)))
                {
                    let Some(found) = result.facts.of_operand(op, flags, operands, position) else {
                        continue;
                    };
                    for values in
                        pair[0].values.iter().flat_map(|&x| pair[1].values.iter().map(move |&y| [x, y]))
                    {
                        let lane = evaluate(op, flags, width, &values.map(Lane::Value)[..op.arity()]);
                        let occurs =
                            lane.ok().and_then(Lane::value).is_some_and(|value| admits(&result.facts, value));
                        assert!(
                            !occurs || admits(&found, values[position]),
                            "{op:?} {flags:?} {values:?} {found}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn a_range_wraps_around() {
    for (low, high) in all_values(4).flat_map(|low| all_values(4).map(move |high| (low, high))) {
        let facts = Facts::in_range(low, high);
        assert!(all_values(4).filter(|&x| low == high || x - low < high - low).all(|x| admits(&facts, x)));
    }
    assert_eq!(Facts::in_range(Bits::from_signed(8, -3), Bits::new(8, 5)).to_string(), "s[-3, 4]");
}

#[test]
fn widening_settles_in_a_few_rounds() {
    let mut random = fastrand::Rng::with_seed(2);
    for op in
        [IntOp::Add, IntOp::Sub, IntOp::Mul, IntOp::Shl, IntOp::LShr, IntOp::AShr, IntOp::Xor, IntOp::UDiv]
    {
        for _ in 0..500 {
            let (mut state, step) =
                (random_sample(&mut random, 64).facts, random_sample(&mut random, 64).facts);
            let next = |state: Facts| {
                state.widen(&Facts::transfer(op, Flags::empty(), Some(64), &[state, step]), &[])
            };
            for _ in 0..8 {
                state = next(state);
            }
            assert_eq!(state, next(state), "{op:?} by {step}");
        }
    }
}

#[test]
fn a_vector_has_what_its_lanes_share() {
    let byte = Type::int(8);
    let facts = |last| {
        let lanes = vec![
            Constant::scalar(Bits::new(8, 4)),
            Constant::scalar(Bits::new(8, 16)),
            Constant::new(byte, last),
        ];
        let ty = byte.with_lanes(Some(Lanes { count: 3, scalable: false }));
        Facts::of_constant(Constant::new(ty, ConstantKind::Aggregate(lanes))).to_string()
    };
    assert_eq!(facts(ConstantKind::Poison), "bits 000?0?00, u[4, 16], at most one bit, not undef");
    assert_eq!(facts(ConstantKind::Undef), "unknown");
}
