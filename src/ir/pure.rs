//! Operations as instructions, and the intrinsics that are operations too.

use super::overload::mangled;
use super::{
    Arithmetic, Call, CallArgument, Constant, ConstantKind, Flags, Inst, IntOp, Kind, Op, Symbol, Type, Value,
};

/// What an instruction computes, apart from what its attributes and metadata promise.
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
        let name = without_overload(self.intrinsic()?);
        let arguments = self.arguments();
        if let Some(arithmetic) = Arithmetic::from_name(name) {
            return (arguments.len() == 2).then_some(Pure {
                op: Op::WithOverflow(arithmetic),
                flags: Flags::empty(),
                operands: arguments,
            });
        }
        let op = IntOp::from_name(name).filter(|op| op.is_intrinsic())?;
        let (operands, rest) = arguments.split_at_checked(op.arity())?;
        let flags = match (op.allowed_flags(), rest) {
            (flag, []) if flag.is_empty() => flag,
            (flag, [argument]) if !flag.is_empty() => {
                if argument.as_int()?.is_zero() {
                    Flags::empty()
                } else {
                    flag
                }
            }
            _ => return None,
        };
        Some(Pure { op: Op::Int(op), flags, operands })
    }

    /// The instruction or call that computes `op`, given the type of its first operand.
    pub fn from_pure(Pure { op, flags, operands }: Pure<'_>, ty: Type, operand_ty: Type) -> Self {
        let overload = match op {
            Op::Int(IntOp::UCmp | IntOp::SCmp) => format!("{}.{}", mangled(ty), mangled(operand_ty)),
            Op::Int(op) if op.is_intrinsic() => mangled(ty),
            Op::WithOverflow(_) => mangled(operand_ty),
            _ => return Self { flags, ..Self::new(Kind::Pure(op), ty, operands.iter().copied()) },
        };
        let flag = op
            .as_int()
            .filter(|op| !op.allowed_flags().is_empty())
            .map(|_| Constant::bool(!flags.is_empty()).into());
        let arguments: Vec<Value> = operands.iter().copied().chain(flag).collect();
        let call = Call { arguments: vec![CallArgument::default(); arguments.len()], ..Call::default() };
        let callee = Constant::new(
            Type::pointer(0),
            ConstantKind::Global(Symbol::new(&format!("llvm.{}.{overload}", op.name()))),
        );
        Self::new(Kind::Call(Box::new(call)), ty, arguments.into_iter().chain([callee.into()]))
    }
}

/// An intrinsic's name without the integer types at its end.
fn without_overload(mut name: &str) -> &str {
    while let Some((stem, _)) =
        name.rsplit_once('.').filter(|(_, suffix)| suffix.ends_with(|c: char| c.is_ascii_digit()))
    {
        name = stem;
    }
    name
}
