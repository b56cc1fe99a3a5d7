//! Random operations that move values between lanes.

use fastrand::Rng;

use super::{Generator, Shape};
use crate::ir::{CastOp, FloatKind, Op, Type, mangled};

/// A scalar, vectors of it, and types that a `bitcast` turns those into.
pub(super) fn types(rng: &mut Rng) -> Vec<Type> {
    let width = [1, 3, 3, 8, 16][rng.usize(..5)];
    let (lane, half) = (Type::int(width), Type::float(FloatKind::Half));
    let mut types = vec![lane, lane.with_length(4), lane.with_length(4), lane.with_length(2)];
    types.push(Type::int(2 * width).with_length(2));
    types.push(
        [Type::int(4 * width), lane.with_length(3), Type::int(2 * width).with_length(4)][rng.usize(..3)],
    );
    if width == 16 {
        types.extend([half, half.with_length(4), half.with_length(4)]);
    }
    types
}

impl Generator<'_> {
    pub(super) fn has_lanes(&self) -> bool {
        matches!(self.shape, Shape::Lanes { .. })
    }

    /// None if the function has no type from which a chosen operation gives `ty`.
    pub(super) fn lane_operation(&mut self, ty: Type) -> Option<String> {
        if ty.lanes().is_some() && self.one_in(3) {
            return self.on_siblings(ty);
        }
        let from = self.pick(&self.types.clone());
        let source = ty.scalar().with_lanes(from.lanes());
        let text = match (self.rng.u8(..6), ty.lanes(), source.lanes()) {
            (0, ..) if from != ty && Op::Cast(CastOp::BitCast).can_cast(from, ty) => {
                format!("bitcast {from} {} to {ty}", self.variable(from))
            }
            (1, None, Some(_)) if ty.int_width().is_some() => {
                let reduces =
                    |op: &Op| matches!(op, Op::Reduce(reduction) if reduction.step().as_int().is_some());
                let op = self.pick(&Op::all().filter(reduces).collect::<Vec<_>>());
                let arguments = [(source.to_string(), self.variable(source))];
                format!(
                    "call {}",
                    self.call(&ty.to_string(), &format!("{}.{}", op.name(), mangled(source)), &arguments)
                )
            }
            (_, None, Some(lanes)) => {
                format!("extractelement {source} {}, {}", self.operand(source), self.lane_index(lanes.count))
            }
            (1 | 2, Some(lanes), _) => {
                let vector = if self.one_in(3) { "poison".into() } else { self.operand(ty) };
                let (lane, index) = (self.operand(ty.scalar()), self.lane_index(lanes.count));
                format!("insertelement {ty} {vector}, {} {lane}, {index}", ty.scalar())
            }
            (3, Some(_), _) if self.rng.bool() => {
                let truth = if self.rng.bool() { Type::bool() } else { ty.with_width(1) };
                let condition =
                    if truth.lanes().is_some() { self.constant(truth) } else { self.variable(truth) };
                format!("select {truth} {condition}, {ty} {}, {ty} {}", self.operand(ty), self.operand(ty))
            }
            (_, Some(lanes), Some(sources)) => {
                let is_unary = self.rng.bool();
                let (first, second) =
                    (self.variable(source), if is_unary { "poison".into() } else { self.operand(source) });
                let mask = self.mask(lanes.count, sources.count, if is_unary { 1 } else { 2 });
                format!("shufflevector {source} {first}, {source} {second}, {} <{mask}>", ty.with_width(32))
            }
            _ => return None,
        };
        Some(self.emit(ty, &text))
    }

    /// Shuffles or combines two values that are computed alike, which chance alone would seldom bring together.
    fn on_siblings(&mut self, ty: Type) -> Option<String> {
        let first = self.operation(ty);
        let text = self.definitions.last().filter(|(own, _)| *own == ty)?.1.clone();
        let (name, own) = self
            .rng
            .choice(self.visible.iter().filter(|(name, _)| mentions(&text, name)).collect::<Vec<_>>())?
            .clone();
        let other = self.operand(own);
        let words = text.split_inclusive([' ', ',', ')']);
        let text: String = words
            .map(|word| if mentions(word, &name) { word.replace(&name, &other) } else { word.into() })
            .collect();
        let second = self.emit(ty, &text);
        let length = ty.lanes()?.count;
        let text = if self.rng.bool() {
            format!(
                "shufflevector {ty} {first}, {ty} {second}, {} <{}>",
                ty.with_width(32),
                self.mask(length, length, 2)
            )
        } else {
            let ops: &[_] = if ty.int_width().is_some() {
                &["add nsw", "sub", "and", "xor", "lshr", "sdiv"]
            } else {
                &["fadd", "fdiv"]
            };
            format!("{} {ty} {first}, {second}", self.pick(ops))
        };
        Some(self.emit(ty, &text))
    }

    /// With its type. It is mostly a constant, and seldom out of range.
    fn lane_index(&mut self, length: u32) -> String {
        let ty = self.types[0];
        match self.rng.u8(..16) {
            0 => format!("i32 {length}"),
            1 | 2 => format!("{ty} {}", self.variable(ty)),
            _ => format!("i{} {}", self.pick(&[32, 64]), self.rng.u32(..length)),
        }
    }

    /// A splat, a reversal, a blend, or any other choice among the lanes of so many operands.
    fn mask(&mut self, count: u32, length: u32, operands: u32) -> String {
        let (style, start) = (self.rng.u8(..5), self.rng.u32(..length));
        let pick = |lane: u32| {
            let picked = match style {
                _ if self.one_in(10) => return "i32 poison".into(),
                0 => start,
                1 => (count - 1 - lane) % length,
                2 => lane % length + length * self.rng.u32(..operands),
                _ => self.rng.u32(..length * operands),
            };
            format!("i32 {picked}")
        };
        (0..count).map(pick).collect::<Vec<_>>().join(", ")
    }
}

fn mentions(text: &str, name: &str) -> bool {
    text.split([' ', ',', ')']).any(|word| word == name)
}
