//! The value of one term of a rule, given those of its operands.

use super::typing::Typing;
use crate::circuit::{Numbers, Shape, Wire};
use crate::encode::{Encoder, Memory, Modelled, Scalar, Use, Value};
use crate::ir::{Bits, Constant, Flags, FloatClasses, IntOp, Op, Type};
use crate::rules::{Operator, Rule, TermId, TermKind, literal_fits};

/// What a term stands for.
#[derive(Clone, PartialEq)]
pub enum Datum {
    Value(Value),
    Memory(Memory),
}

impl Datum {
    pub fn value(&self) -> &Value {
        let Self::Value(value) = self else { unreachable!("a rule that has memory here is ill typed") };
        value
    }

    pub fn memory(&self) -> &Memory {
        let Self::Memory(memory) = self else { unreachable!("a rule that has a value here is ill typed") };
        memory
    }

    /// Memory has none.
    pub fn lanes(&self) -> &[Scalar] {
        if let Self::Value(value) = self { &value.lanes } else { &[] }
    }
}

/// The value of a constant term, of `poison` or of `null`. A lane is poison where the rule does not apply.
pub fn constant(
    encoder: &mut Encoder,
    rule: &Rule,
    typing: &Typing,
    id: TermId,
    operands: &[Value],
) -> Modelled<Value> {
    let ty = typing.type_of(rule, id);
    let width = ty.lane_width().unwrap_or(1);
    let unsigned = |encoder: &mut Encoder, number: u32| {
        let wide = encoder.circuit.number(u32::BITS, number);
        let bits = encoder.circuit.resize(Flags::NUW, width, wide);
        encoder.plain(bits)
    };
    let mut index = 0;
    let mut each_lane = |encoder: &mut Encoder, lane: &dyn Fn(&mut Encoder, usize) -> Scalar| {
        encoder.build(ty, |encoder, _| {
            index += 1;
            lane(encoder, index - 1)
        })
    };
    match rule.terms[id].kind {
        TermKind::Symbolic(_)
            if !typing.constants[id].is_empty() && encoder.circuit.numbers == Numbers::Floats =>
        {
            each_lane(encoder, &|encoder, index| {
                let bits = match typing.constants[id][index % typing.constants[id].len()].value() {
                    Some(bits) => encoder.circuit.constant(bits),
                    None => encoder.circuit.poison(width),
                };
                encoder.plain(bits)
            })
        }
        TermKind::Symbolic(_) => {
            let value = match limit(rule, typing, id) {
                // Few of all masks are in range, so trying them at random would find none.
                Some(limit) => each_lane(encoder, &|encoder, _| {
                    let low = encoder.circuit.input(Shape::Uniform((limit - 1).max(1).ilog2() + 1));
                    let bits = encoder.circuit.resize(Flags::empty(), width, low);
                    encoder.plain(bits)
                })?,
                None => encoder.input(ty)?,
            };
            Ok(if rule.terms[id].may_be_poison { encoder.or_poison(value) } else { value })
        }
        TermKind::Literal(value) if literal_fits(value, width) => {
            encoder.splat(ty, Bits::from_signed(width, value))
        }
        TermKind::FloatLiteral(value)
            if let Some(exact) = ty.float_kind().and_then(|kind| value.exactly_as(kind)) =>
        {
            encoder.splat(ty, exact.bits())
        }
        TermKind::Null => encoder.constant(Constant::zero(ty)),
        TermKind::BigEndian => encoder.splat(ty, Bits::from_bool(typing.is_big_endian)),
        TermKind::WidthOf(of) if let Some(bits) = typing.bits(of) => {
            each_lane(encoder, &|encoder, _| unsigned(encoder, bits))
        }
        TermKind::LengthOf(of) if let Some(length) = typing.length(of) => {
            each_lane(encoder, &|encoder, _| unsigned(encoder, length))
        }
        TermKind::LaneIndex => each_lane(encoder, &|encoder, index| unsigned(encoder, index as u32)),
        TermKind::Converted(_) => each_lane(encoder, &|encoder, index| {
            let lane = operands[0].lane(index);
            if ty.float_kind().is_some() {
                lane
            } else {
                Scalar { bits: encoder.circuit.resize(Flags::NUW, width, lane.bits), ..lane }
            }
        }),
        TermKind::Operation { op, flags, .. } => match op.as_int() {
            Some(IntOp::AnyExt) => encoder.operation(Op::Int(IntOp::ZExt), flags, ty, operands),
            Some(IntOp::Freeze) => {
                let zero = encoder.constant(Constant::zero(ty))?;
                each_lane(encoder, &|encoder, index| {
                    let lane = operands[0].lanes[index];
                    Scalar { bits: encoder.circuit.freeze(lane.bits, zero.lanes[index].bits), ..lane }
                })
            }
            _ => pure(encoder, op, flags | never_nan(encoder, op), ty, operands),
        },
        _ => encoder.poison(ty),
    }
}

/// Over the reals, what a rule computes or asks for itself, outside its pattern, never meets a NaN.
pub fn never_nan(encoder: &Encoder, op: Operator) -> Flags {
    if encoder.circuit.numbers == Numbers::Reals && op.as_int().is_none() {
        Flags::NNAN
    } else {
        Flags::empty()
    }
}

/// The number below which each lane of a term has to be, if it is a shuffle's mask or a set of classes.
pub fn limit(rule: &Rule, typing: &Typing, id: TermId) -> Option<u32> {
    let limits = rule.terms.values().filter_map(|user| match (user.op()?, user.operands()) {
        (Op::ShuffleVector, &[vector, _, mask]) if mask == id => {
            Some(2 * typing.length(rule.terms[vector].shape)?)
        }
        (Op::IsFpClass, &[_, classes]) if classes == id => Some(u32::from(FloatClasses::all().bits()) + 1),
        _ => None,
    });
    limits.min()
}

fn pure(encoder: &mut Encoder, op: Operator, flags: Flags, ty: Type, operands: &[Value]) -> Modelled<Value> {
    match op {
        Operator::Pure(op) => encoder.operation(op, flags, ty, operands),
        _ => encoder.compare_floats(operands[0].lanes[0].bits, flags, ty, &operands[1..]),
    }
}

/// The result of an operation. `anyext` has one more operand, which gives its new bits.
pub fn operation(
    encoder: &mut Encoder,
    op: Operator,
    flags: Flags,
    ty: Type,
    operands: &[Datum],
) -> Modelled<Datum> {
    let values = || Vec::from_iter(operands.iter().map(|operand| operand.value().clone()));
    Ok(Datum::Value(match op {
        Operator::Phi(_) => return Ok(operands[0].clone()),
        Operator::Load => encoder.load(operands[1].memory(), operands[0].value(), ty)?,
        Operator::Store => {
            let mut memory = operands[2].memory().clone();
            encoder.store(&mut memory, operands[1].value(), operands[0].value())?;
            return Ok(Datum::Memory(memory));
        }
        _ if op.as_int() == Some(IntOp::AnyExt) => {
            let lanes = operands[0].lanes().iter().zip(operands[1].lanes());
            let lanes = lanes
                .map(|(low, high)| Scalar { bits: encoder.circuit.extend_with(low.bits, high.bits), ..*low });
            Value { ty, lanes: lanes.collect() }
        }
        _ => pure(encoder, op, flags, ty, &values())?,
    }))
}

/// The operands of a division, a load or a store that decide whether it traps. An address stands twice, since it
/// is undefined behaviour if two uses of it can differ. Empty for any other term.
pub fn critical_operands(rule: &Rule, id: TermId) -> Vec<TermId> {
    let term = &rule.terms[id];
    match (term.operator(), term.operands()) {
        (Some(Operator::Load | Operator::Store), &[.., address, _]) => vec![address; 2],
        (_, operands) if term.int_op().is_some_and(IntOp::is_division) => operands.to_vec(),
        _ => Vec::new(),
    }
}

/// Whether a term is undefined behaviour for these values of its [`critical_operands`].
pub fn traps(
    encoder: &mut Encoder,
    rule: &Rule,
    typing: &Typing,
    id: TermId,
    operands: [&Value; 2],
) -> Modelled<Wire> {
    let (accessed, using) = match rule.terms[id].operator() {
        Some(Operator::Pure(op)) => return Ok(encoder.traps(op, &operands.map(Value::clone))),
        Some(Operator::Store) => (rule.terms[id].operands()[0], Use::Write),
        _ => (id, Use::Read),
    };
    let is_allowed = encoder.may_access(operands[0], typing.type_of(rule, accessed), 1, using)?;
    let is_steady = encoder.same(&operands[0].lanes, &operands[1].lanes);
    let is_defined = encoder.circuit.all([is_allowed, is_steady]);
    Ok(encoder.circuit.not(is_defined))
}
