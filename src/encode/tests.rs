//! Operations on floats and lanes mean the same to the evaluator, to the circuit and to the solver.

use rayon::prelude::*;

use crate::circuit::{Assignment, Shape, Wire};
use crate::circuit::{likely, likely_float};
use crate::encode::{Encoder, Licence, Value};
use crate::ir::{Bits, CastOp, DataLayout, Flags, Float, FloatKind, FloatOp, Lanes, Module, Op, Type};
use crate::semantics::{Lane, Operation};
use crate::smt::{Answer, DEFAULT_SOLVER, SolverCommand};
use crate::smt::{Detail, script};

const ROWS: usize = 24;

#[derive(Debug)]
struct Form {
    op: Op,
    flags: Flags,
    ty: Type,
    operands: Vec<Type>,
    is_big_endian: bool,
}

fn vector(element: Type, count: u32) -> Type {
    element.with_lanes(Some(Lanes { count, scalable: false }))
}

/// Each operation that is not on integers alone, at each of these types that it takes.
fn forms() -> Vec<Form> {
    let floats = FloatKind::MODELLED.map(Type::float);
    let (half, byte, word) = (floats[0], Type::int(8), Type::int(32));
    let integers = [1, 8, 16, 32, 64].map(Type::int);
    let vectors =
        [vector(byte, 4), vector(half, 2), vector(word, 3), vector(Type::int(12), 2), vector(byte, 3)];
    let types = [&floats[..], &integers, &vectors].concat();
    let mut forms = Vec::new();
    for op in Op::all().filter(|op| {
        !matches!(
            op,
            Op::Int(_) | Op::Gep(_) | Op::WithOverflow(_) | Op::ExtractValue(_) | Op::InsertValue(_)
        )
    }) {
        for &first in &types {
            let operands = match op {
                Op::IsFpClass | Op::ExtractElement => vec![first, word],
                Op::Float(FloatOp::Ldexp) => vec![first, first.with_width(16)],
                Op::InsertElement => vec![first, first.scalar(), Type::int(2)],
                Op::ShuffleVector => vec![first, first, vector(word, 3)],
                Op::Reduce(_) if op.arity() == 2 => vec![first.scalar(), first],
                _ => vec![first; op.arity()],
            };
            let results = if op.is_cast() { types.iter().map(|&ty| Some(ty)).collect() } else { vec![None] };
            for ty in results.into_iter().filter_map(|ty| op.signature().apply(operands.iter().copied(), ty))
            {
                let is_bitcast = op == Op::Cast(CastOp::BitCast);
                let flags = if first == half {
                    (Flags::NNAN | Flags::NINF | Flags::NNEG) & op.allowed_flags()
                } else {
                    Flags::empty()
                };
                for (flags, is_big_endian) in [(Flags::empty(), false), (flags, is_bitcast)] {
                    let is_repeated = !is_big_endian
                        && flags.is_empty()
                        && forms.last().is_some_and(|last: &Form| {
                            (last.op, last.ty, &last.operands) == (op, ty, &operands)
                        });
                    if !is_repeated && (!op.is_cast() || op.can_cast(first, ty)) {
                        forms.push(Form { op, flags, ty, operands: operands.clone(), is_big_endian });
                    }
                }
            }
        }
    }
    forms
}

impl Form {
    fn random_operands(&self, random: &mut fastrand::Rng) -> Vec<Vec<Lane>> {
        let mut earlier = Vec::new();
        let mut lane = |ty: Type| {
            let bits = match (ty.modelled_float(), ty.lane_width().unwrap()) {
                (Some(kind), _) => likely_float(kind, &earlier, random),
                (_, 32) if self.op == Op::IsFpClass => {
                    return Lane::Value(Bits::new(32, random.u128(0..1024)));
                }
                (_, width) => likely(width, &earlier, random),
            };
            earlier.push(bits);
            if random.u8(0..32) == 0 { Lane::Poison } else { Lane::Value(bits) }
        };
        self.operands
            .iter()
            .map(|&ty| (0..ty.lanes().map_or(1, |lanes| lanes.count)).map(|_| lane(ty)).collect())
            .collect()
    }

    /// Where the operation may choose its NaN, any is taken for the preferred one.
    fn settled(&self, lane: Lane) -> Lane {
        match (lane.value(), self.ty.modelled_float().filter(|_| self.op.is_float_math())) {
            (Some(bits), Some(kind)) if Float::new(kind, bits).is_nan() => {
                Lane::Value(Float::nan(kind).bits())
            }
            _ => lane,
        }
    }
}

/// The operands are inputs that equations fix, since the circuit would fold constants by itself. All that an
/// operation picks is zero, which is the evaluator's way too.
fn check(form: &Form, command: &SolverCommand) {
    let layout = DataLayout::parse(if form.is_big_endian { "E" } else { "e" }).unwrap();
    let (module, mut random) = (Module { layout, ..Module::default() }, fastrand::Rng::with_seed(3));
    let mut encoder = Encoder::new(&module, Licence::Strict);
    let (mut inputs, mut agreements) = (Vec::<(Wire, Bits)>::new(), Vec::new());
    for _ in 0..ROWS {
        let row = form.random_operands(&mut random);
        let operand = |(lanes, &ty): (&Vec<Lane>, &Type)| {
            let width = ty.lane_width().unwrap();
            let lane = |lane: &Lane| {
                let [bits, flag] = [Shape::Int(width), Shape::Flag].map(|shape| encoder.circuit.input(shape));
                inputs.extend([
                    (bits, lane.value().unwrap_or(Bits::new(width, 1))),
                    (flag, Bits::from_bool(*lane == Lane::Poison)),
                ]);
                let is_poison = encoder.circuit.is_set(flag);
                let bits = encoder.circuit.poison_if(is_poison, bits);
                encoder.plain(bits)
            };
            Value { ty, lanes: lanes.iter().map(lane).collect() }
        };
        let operands: Vec<_> = row.iter().zip(&form.operands).map(operand).collect();
        let result = encoder.operation(form.op, form.flags, form.ty, &operands).unwrap();
        let Form { op, flags, ty, is_big_endian, .. } = *form;
        let operation =
            Operation { op, flags, ty, operand_types: &form.operands, is_big_endian: Some(is_big_endian) };
        for (index, lane) in result.lanes.iter().enumerate() {
            let expected =
                form.settled(operation.lane(index, |position, lane| Some(row[position][lane])).unwrap());
            let agrees = match expected {
                Lane::Value(bits) => encoder.circuit.is(lane.bits, bits),
                Lane::Poison => encoder.circuit.is_poison(lane.bits),
            };
            agreements.push((agrees, row.clone(), expected));
        }
    }
    let circuit = &mut encoder.circuit;
    let value = |wire, shape: Shape| {
        inputs.iter().find(|(of, _)| *of == wire).map_or(Bits::zero(shape.width()), |(_, bits)| *bits)
    };
    let given: Vec<_> =
        circuit.inputs.iter().map(|input| (input.wire, value(input.wire, input.shape))).collect();
    let values = circuit.values(&Assignment {
        inputs: given.iter().map(|(_, bits)| *bits).collect(),
        ..Assignment::default()
    });
    for (agrees, row, expected) in &agreements {
        assert!(values.holds(*agrees), "the circuit does not give {expected:?} for {form:?} of {row:?}");
    }
    let equations: Vec<_> = given.iter().map(|&(wire, bits)| circuit.is(wire, bits)).collect();
    let (is_given, agrees) =
        (circuit.all(equations), circuit.all(agreements.iter().map(|(agrees, ..)| *agrees)));
    let mut solver = command.solver();
    for detail in [Detail::Outline, Detail::Full] {
        // An outline has to leave room for the right result, and an exact script for no other.
        let (right, wrong) = (circuit.all([is_given, agrees]), circuit.but_not(is_given, agrees));
        let is_exact = script(circuit, right, detail).unwrap().is_exact;
        let goal = if is_exact { wrong } else { right };
        let answer =
            solver.solve_script(circuit, goal, &script(circuit, goal, detail).unwrap(), u32::MAX.into());
        let answer = answer.unwrap_or_else(|error| panic!("{form:?}: {error}"));
        assert!(
            if is_exact { answer == Answer::Impossible } else { matches!(answer, Answer::Satisfied(_)) },
            "{form:?}"
        );
        if is_exact {
            break;
        }
    }
}

#[test]
fn floats_and_lanes_are_encoded_as_the_evaluator_computes_them() {
    let forms = forms();
    assert!(forms.len() > 300, "{}", forms.len());
    let command = SolverCommand::find(DEFAULT_SOLVER).unwrap();
    forms.par_iter().for_each(|form| check(form, &command));
}
