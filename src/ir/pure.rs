//! Operations as instructions, and the intrinsics that are operations too.

use super::overload::mangled;
use super::{
    Call, CallArgument, Constant, ConstantKind, Flags, FloatOp, Function, Inst, IntOp, Kind, Op, Symbol,
    Type, Value,
};

/// What an instruction computes, apart from what its attributes and metadata promise.
#[derive(Clone, Copy, PartialEq)]
pub struct Pure<'a> {
    pub op: Op,
    pub flags: Flags,
    pub operands: &'a [Value],
}

impl Inst {
    /// The operation of a pure instruction, or of a call of an intrinsic that is one.
    pub fn as_pure(&self) -> Option<Pure<'_>> {
        match &self.kind {
            Kind::Pure(op) => Some(Pure { op: *op, flags: self.flags, operands: &self.operands }),
            Kind::Call(call) if call.bundles.is_empty() && !self.ty.is_void() => self.as_pure_intrinsic(),
            _ => None,
        }
    }

    fn as_pure_intrinsic(&self) -> Option<Pure<'_>> {
        let op = Op::from_intrinsic(without_overload(self.intrinsic()?))?;
        let (operands, rest) = self.arguments().split_at_checked(op.arity())?;
        let flags = match (argument_flag(op), rest) {
            (None, []) => self.flags & op.allowed_flags(),
            (Some(flag), [argument]) => {
                if argument.as_int()?.is_zero() {
                    Flags::empty()
                } else {
                    flag
                }
            }
            _ => return None,
        };
        Some(Pure { op, flags, operands })
    }

    /// The instruction or call that computes `op` on operands of these types.
    pub fn from_pure(Pure { op, flags, operands }: Pure<'_>, ty: Type, operand_types: &[Type]) -> Self {
        let Some(name) = op.intrinsic() else {
            return Self { flags, ..Self::new(Kind::Pure(op), ty, operands.iter().copied()) };
        };
        let overload = match op {
            Op::Int(IntOp::UCmp | IntOp::SCmp) => &[ty, operand_types[0]],
            Op::PtrMask | Op::Float(FloatOp::Ldexp) => operand_types,
            Op::Reduce(_) => &operand_types[operand_types.len() - 1..],
            _ => &operand_types[..1],
        };
        let name =
            overload.iter().fold(format!("llvm.{name}"), |name, &ty| format!("{name}.{}", mangled(ty)));
        let flag = argument_flag(op).map(|flag| Constant::bool(flags.contains(flag)).into());
        let arguments: Vec<Value> = operands.iter().copied().chain(flag).collect();
        let call = Call { arguments: vec![CallArgument::default(); arguments.len()], ..Call::default() };
        let callee = Constant::new(Type::pointer(0), ConstantKind::Global(Symbol::new(&name)));
        let inst = Self::new(Kind::Call(Box::new(call)), ty, arguments.into_iter().chain([callee.into()]));
        Self { flags: flags & Flags::FAST, ..inst }
    }
}

impl Pure<'_> {
    /// Whether it has the types that its operation needs. The reader takes those of a call as they are written.
    pub fn is_well_typed(&self, ty: Type, function: &Function) -> bool {
        let types = self.operands.iter().map(|&operand| function.type_of(operand));
        self.op.signature().apply(types, Some(ty)) == Some(ty)
            && match self.op {
                Op::Int(op) => (function.type_of(self.operands[0]).int_width().zip(ty.int_width()))
                    .is_none_or(|(operand, result)| op.exists_at(operand, result)),
                Op::IsFpClass => self.operands[1].as_int().is_some(),
                _ => true,
            }
    }
}

/// The flag that an intrinsic takes as a last `i1` argument.
fn argument_flag(op: Op) -> Option<Flags> {
    Some(op.allowed_flags() & (Flags::MIN_POISON | Flags::ZERO_POISON)).filter(|flag| !flag.is_empty())
}

/// An intrinsic's name without the types at its end.
fn without_overload(mut name: &str) -> &str {
    while let Some((stem, _)) =
        name.rsplit_once('.').filter(|(_, suffix)| suffix.ends_with(|c: char| c.is_ascii_digit()))
    {
        name = stem;
    }
    name
}
