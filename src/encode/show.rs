//! Shows the values of a counterexample in their own types.

use std::collections::BTreeMap;

use super::memory::{BYTES, POISON_BYTES};
use super::objects::{FIRST_LOCAL, FORGED, VALID_NULL};
use super::{Encoder, Scalar, Value};
use crate::circuit::first_open_choice;
use crate::circuit::{Assignment, Shape, Values, Wire};
use crate::ir::{Bits, Float, FloatClasses, Type, TypeKind};
use crate::semantics::Lane;

/// An encoding, and the value of each of its wires for some inputs.
pub struct Scene<'a> {
    encoder: &'a Encoder<'a>,
    assignment: &'a Assignment,
    pub values: Values,
}

impl<'a> Scene<'a> {
    pub fn new(encoder: &'a Encoder<'a>, assignment: &'a Assignment) -> Self {
        Self { encoder, assignment, values: encoder.circuit.values(assignment) }
    }

    pub fn holds(&self, truth: Wire) -> bool {
        self.values.holds(truth)
    }

    pub fn number(&self, wire: Wire) -> u128 {
        self.values.lane(wire).value().map_or(0, Bits::unsigned)
    }

    /// The value without its type, such as `<1, poison>`.
    pub fn value(&self, value: &Value) -> String {
        self.value_with(value, |index, ty| self.scalar(value.lanes[index], ty))
    }

    /// The same with what `scalar` says of each scalar, given its position and type.
    pub fn value_with(&self, value: &Value, scalar: impl Fn(usize, Type) -> String) -> String {
        let types = self.encoder.scalar_types(value.ty).unwrap_or_default();
        let scalars: Vec<_> = types.iter().enumerate().map(|(index, &ty)| scalar(index, ty)).collect();
        match (self.encoder.module.resolve(value.ty).kind(), scalars.join(", ")) {
            (TypeKind::Vector { .. }, only) if self.encoder.has_one_lane => format!("splat ({only})"),
            (TypeKind::Vector { .. }, all) => format!("<{all}>"),
            (TypeKind::Array { .. }, all) => format!("[{all}]"),
            (TypeKind::Struct { .. }, all) => format!("{{ {all} }}"),
            (_, only) => only,
        }
    }

    pub fn scalar(&self, scalar: Scalar, ty: Type) -> String {
        let Lane::Value(bits) = self.values.lane(scalar.bits) else { return "poison".into() };
        match self.encoder.shape(ty) {
            Shape::Float(kind) => float(Float::new(kind, bits)),
            Shape::Address(_) => match self.number(scalar.object) as u8 {
                0 if bits.is_zero() => "null".into(),
                0 | FORGED.. => format!("{:#x}", bits.unsigned()),
                object => format!("{:#x}, based on {}", bits.unsigned(), self.object(object)),
            },
            _ if ty.float_kind().is_some() => format!("with the bits {:#x}", bits.unsigned()),
            _ => bits.to_string(),
        }
    }

    /// Whether the source could have chosen other values for these.
    pub fn is_chosen(&self, lanes: &[Scalar]) -> bool {
        let (circuit, bits) = (&self.encoder.circuit, Vec::from_iter(lanes.iter().map(|lane| lane.bits)));
        let is_fixed = vec![false; circuit.choices.len()];
        first_open_choice(circuit, &circuit.cone(&bits), &self.values, &is_fixed, &bits).is_some()
    }

    /// A byte of memory.
    pub fn byte(&self, byte: Scalar) -> String {
        let Lane::Value(bits) = self.values.lane(byte.bits) else { return "poison".into() };
        match self.number(byte.object) as u8 % FORGED {
            0 => format!("{:#04x}", bits.unsigned()),
            object => format!("{:#04x} of a pointer based on {}", bits.unsigned(), self.object(object)),
        }
    }

    fn object(&self, number: u8) -> String {
        let objects = &self.encoder.objects;
        let slot = number.checked_sub(FIRST_LOCAL).and_then(|index| objects.slots.get(usize::from(index)));
        match (objects.globals.iter().find(|global| global.number == number), slot) {
            (Some(global), _) => format!("@{}", global.name),
            (_, Some(slot)) => slot.name.map_or("an alloca".into(), |name| format!("%{name}")),
            _ => format!("object {number}"),
        }
    }

    /// A line for each object from outside whose bounds matter, with the bytes that are read from it.
    pub fn memory(&self) -> Vec<String> {
        let (mut bounds, mut marks) = (BTreeMap::<u8, [u128; 2]>::new(), Vec::new());
        let mut bytes = BTreeMap::<(u8, &str, u128), String>::new();
        let mut null_is_valid = false;
        for ((table, keys), value) in &self.assignment.entries {
            let key = |index: usize| keys.get(index).and_then(|key| key.value()).map_or(0, Bits::unsigned);
            let (object, is_bound) = (key(0) as u8, table.name.as_str().starts_with("bounds"));
            match (table.entries, table.name.as_str()) {
                (Shape::Start(_), _) if is_bound => bounds.entry(object).or_default()[0] = value.unsigned(),
                (Shape::End(_), _) => bounds.entry(object).or_default()[1] = value.unsigned(),
                (_, mark @ ("dead" | "constant")) if !value.is_zero() => marks.push((object, mark)),
                (_, name) if name.ends_with("after a call") => {}
                (_, name) if name.starts_with(VALID_NULL) => null_is_valid |= !value.is_zero(),
                (_, name)
                    if let Some(memory) = name.strip_prefix(POISON_BYTES).filter(|_| !value.is_zero()) =>
                {
                    bytes.insert((object, memory, key(1)), "poison".into());
                }
                (_, name) if let Some(memory) = name.strip_prefix(BYTES) => {
                    bytes.entry((object, memory, key(1))).or_insert(format!("{:02x}", value.unsigned()));
                }
                _ => {}
            }
        }
        marks.sort();
        let line = |(&object, &[start, end]): (&u8, &[u128; 2])| {
            let marks = marks.iter().filter(|(of, _)| *of == object).map(|(_, mark)| format!(", is {mark}"));
            let held: Vec<_> =
                bytes.iter().filter(|((of, _, at), _)| *of == object && (start..end).contains(at)).collect();
            let runs = held.chunk_by(|a, b| a.0.1 == b.0.1 && a.0.2 + 1 == b.0.2).map(|run| {
                let values: Vec<_> = run.iter().map(|(_, byte)| byte.as_str()).collect();
                format!(", holds {} at {:#x}{}", values.join(" "), run[0].0.2, run[0].0.1)
            });
            format!(
                "{} lies from {start:#x} to {end:#x}{}",
                self.object(object),
                String::from_iter(marks.chain(runs))
            )
        };
        bounds
            .iter()
            .filter(|(object, _)| (1..FIRST_LOCAL).contains(object))
            .map(line)
            .chain(null_is_valid.then(|| "an object may lie at null".into()))
            .collect()
    }
}

/// In decimal, with as few digits as identify it. A NaN has its bits, as LLVM spells them.
fn float(value: Float) -> String {
    let number = value.to_f64();
    match value.class() {
        FloatClasses::SIGNALING_NAN => format!("signaling NaN {value}"),
        FloatClasses::QUIET_NAN => format!("NaN {value}"),
        _ => {
            let rounded =
                (0..f64::DIGITS as usize).filter_map(|digits| format!("{number:.digits$e}").parse().ok());
            let mut fitting = rounded.filter(|&short| Float::double(short).converted(value.kind()) == value);
            format!("{:?}", fitting.next().unwrap_or(number))
        }
    }
}
