//! Random operations that move values between lanes.

use super::Generator;
use crate::ir::{CastOp, Op, Type, mangled};

impl Generator<'_> {
    /// None if the function has no type from which a chosen operation gives `ty`.
    pub(super) fn lane_operation(&mut self, ty: Type) -> Option<String> {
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
