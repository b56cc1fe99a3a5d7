//! Random operations on floats. None has a flag such as `reassoc`, which would allow any result.

use fastrand::Rng;

use super::{Generator, interesting};
use crate::ir::{Bits, CastOp, Flags, Float, FloatKind, FloatOp, FloatPredicate, Op, Type, mangled};

/// A float at which operations change their behaviour, more often than not.
pub fn interesting_float(rng: &mut Rng, kind: FloatKind) -> Float {
    let (infinity, normal) = (Float::infinity(kind).bits().unsigned(), 1 << (kind.precision() - 1));
    let with_bits = |bits: u128| Float::new(kind, Bits::new(kind.width(), bits));
    let magnitude = match rng.u8(..20) {
        0..=3 => Float::zero(kind),
        4..=10 => {
            Float::double([1.0, 1.0, 1.0, 2.0, 0.5, 1.5, 3.0, 127.5, 256.0][rng.usize(..9)]).converted(kind)
        }
        11 | 12 => Float::infinity(kind),
        13 => Float::nan(kind),
        14 => with_bits(infinity | normal >> 2),
        15 => with_bits([1, normal - 1, normal, infinity - 1][rng.usize(..4)]),
        16 => Float::double(rng.u32(..1 << 25).into()).converted(kind),
        _ => with_bits(rng.u128(..infinity)),
    };
    magnitude.with_sign(rng.u8(..3) == 0)
}

impl Generator<'_> {
    pub(super) fn float_constant(&mut self, kind: FloatKind) -> String {
        let earlier = self.floats.iter().filter(|float| float.kind() == kind).copied().collect::<Vec<_>>();
        let value = match self.rng.choice(earlier).filter(|_| self.one_in(4)) {
            Some(earlier) => earlier.with_sign(self.rng.bool()),
            None => interesting_float(&mut self.rng, kind),
        };
        self.floats.push(value);
        if self.one_in(60) { "poison".into() } else { value.to_string() }
    }

    /// The flags, each with a space after it.
    fn fast_math(&mut self) -> String {
        let flags: Flags =
            [Flags::NNAN, Flags::NINF, Flags::NSZ].into_iter().filter(|_| self.one_in(5)).collect();
        flags.keywords().map(|flag| format!("{flag} ")).collect()
    }

    /// One of the function's float types, with the lanes of `like`.
    fn float_type(&mut self, like: Type) -> Type {
        let floats: Vec<_> = self.types.iter().copied().filter(|ty| ty.float_kind().is_some()).collect();
        self.pick(&floats).scalar().with_lanes(like.lanes())
    }

    /// An integer or a truth value that is computed from floats.
    pub(super) fn integer_from_floats(&mut self, ty: Type) -> String {
        let from = self.float_type(ty);
        let value = self.variable(from);
        let text = match (ty.int_width(), self.rng.u8(..6)) {
            (Some(1), 0) => {
                let classes = self.rng.u32(..1024) & self.rng.u32(..1024) ^ self.pick(&[0, 1023]);
                let classes = self.pick(&[classes, 3, 96, 516, 504]).to_string();
                let arguments = [(from.to_string(), value), ("i32".into(), classes)];
                format!(
                    "call {}",
                    self.call(&ty.to_string(), &format!("is.fpclass.{}", mangled(from)), &arguments)
                )
            }
            (Some(1), _) => {
                let right = if self.rng.bool() { self.constant(from) } else { self.variable(from) };
                format!(
                    "fcmp {}{} {from} {value}, {right}",
                    self.fast_math(),
                    self.pick(FloatPredicate::ALL).name()
                )
            }
            (width, 0..4) if width == from.lane_width() => format!("bitcast {from} {value} to {ty}"),
            _ => format!("{} {from} {value} to {ty}", self.pick(&["fptosi", "fptoui"])),
        };
        self.emit(ty, &text)
    }

    pub(super) fn float_operation(&mut self, ty: Type) -> String {
        use FloatOp::*;
        let (flags, integer) = (self.fast_math(), self.integer_type(ty));
        let text = match self.rng.u8(..20) {
            0..=2 => {
                let (truth, yes, no) = (ty.with_width(1), self.operand(ty), self.operand(ty));
                let condition =
                    if self.one_in(4) { self.variable(truth) } else { self.integer_from_floats(truth) };
                format!("select {flags}{truth} {condition}, {ty} {yes}, {ty} {no}")
            }
            3 | 4 => {
                let from = if self.rng.bool() { self.float_type(ty) } else { integer };
                let casts = [CastOp::FpExt, CastOp::FpTrunc, CastOp::SiToFp, CastOp::UiToFp, CastOp::BitCast];
                let cast = self.rng.choice(
                    casts.map(Op::Cast).into_iter().filter(|op| op.can_cast(from, ty)).collect::<Vec<_>>(),
                );
                let Some(cast) = cast else { return self.float_operation(ty) };
                format!("{} {from} {} to {ty}", cast.name(), self.variable(from))
            }
            5 if self.one_in(3) => {
                let power = interesting(&mut self.rng, 5).signed();
                let power =
                    if ty.lanes().is_some() { format!("splat (i32 {power})") } else { power.to_string() };
                let arguments = [(ty.to_string(), self.variable(ty)), (ty.with_width(32).to_string(), power)];
                let name = format!("ldexp.{}.{}", mangled(ty), mangled(ty.with_width(32)));
                format!("call {flags}{}", self.call(&ty.to_string(), &name, &arguments))
            }
            choice => {
                let any =
                    Op::all().filter(|op| matches!(op, Op::Float(op) if *op != Ldexp)).collect::<Vec<_>>();
                let common = [Neg, Neg, Abs, Abs, CopySign, Add, Add, Sub, Sub, Mul, Mul, Div].map(Op::Float);
                let op = if choice < 10 { self.pick(&any) } else { self.pick(&common) };
                let mut operands = vec![if self.one_in(6) { self.constant(ty) } else { self.variable(ty) }];
                operands.extend((1..op.arity()).map(|_| self.operand(ty)));
                match op.intrinsic() {
                    Some(name) => {
                        let arguments: Vec<_> =
                            operands.into_iter().map(|operand| (ty.to_string(), operand)).collect();
                        format!(
                            "call {flags}{}",
                            self.call(&ty.to_string(), &format!("{name}.{}", mangled(ty)), &arguments)
                        )
                    }
                    None => format!("{} {flags}{ty} {}", op.name(), operands.join(", ")),
                }
            }
        };
        self.emit(ty, &text)
    }
}
