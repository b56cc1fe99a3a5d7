//! Random operations on integers.

use super::Generator;
use crate::ir::{Arithmetic, Flags, IntOp, Op, Predicate, Type, mangled};

impl Generator<'_> {
    /// An integer type with the lanes of `like`, as wide as some type of the function.
    pub(super) fn integer_type(&mut self, like: Type) -> Type {
        like.with_width(self.any_type().lane_width().expect("the function computes with numbers"))
    }

    fn flags(&mut self, op: IntOp) -> Flags {
        op.allowed_flags().iter().filter(|_| self.one_in(4)).collect()
    }

    fn opcode(&mut self, op: IntOp) -> String {
        std::iter::once(op.name()).chain(self.flags(op).keywords()).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn cast(&mut self, value: &str, from: Type, to: Type) -> String {
        let op = if from.int_width() > to.int_width() {
            IntOp::Trunc
        } else {
            self.pick(&[IntOp::ZExt, IntOp::SExt])
        };
        let opcode = self.opcode(op);
        self.emit(to, &format!("{opcode} {} {value} to {}", from, to))
    }

    pub(super) fn integer_operation(&mut self, ty: Type) -> String {
        use IntOp::*;
        let other = self.integer_type(ty);
        let text = match self.rng.u8(..20) {
            0..=11 if ty.int_width() == Some(1) => return self.compare(other),
            0..=3 if other != ty => {
                let value = self.variable(other);
                return self.cast(&value, other, ty);
            }
            4 | 5 | 12 => {
                let condition =
                    if self.rng.bool() { self.compare(other) } else { self.variable(ty.with_width(1)) };
                let (yes, no) = (self.operand(ty), self.operand(ty));
                format!("select {} {condition}, {ty} {yes}, {ty} {no}", ty.with_width(1))
            }
            13 if self.rng.bool() => format!("freeze {ty} {}", self.operand(ty)),
            6 | 14 => return self.intrinsic(ty, other),
            _ => {
                let common = [Add, Add, Sub, Mul, And, And, Or, Xor, Shl, LShr, AShr];
                let op =
                    if self.one_in(10) { self.pick(&[UDiv, SDiv, URem, SRem]) } else { self.pick(&common) };
                let left = if self.one_in(8) { self.constant(ty) } else { self.variable(ty) };
                let right = match op {
                    Shl | LShr | AShr if ty.lanes().is_none() && !self.one_in(4) => {
                        self.rng.u32(..ty.int_width().unwrap_or(1)).to_string()
                    }
                    _ if self.rng.bool() => self.constant(ty),
                    _ => self.variable(ty),
                };
                format!("{} {ty} {left}, {right}", self.opcode(op))
            }
        };
        self.emit(ty, &text)
    }

    fn compare(&mut self, ty: Type) -> String {
        let predicate = self.pick(Predicate::ALL);
        let (opcode, left) = (self.opcode(IntOp::ICmp(predicate)), self.variable(ty));
        let right = if self.rng.bool() { self.constant(ty) } else { self.variable(ty) };
        let result =
            self.emit(ty.with_width(1), &format!("{opcode} {} {} {left}, {right}", predicate.name(), ty));
        if ty.lanes().is_none() && self.one_in(12) {
            self.declarations.insert("declare void @llvm.assume(i1)\n".into());
            self.code += &format!("  call void @llvm.assume(i1 {result})\n");
        }
        result
    }

    fn intrinsic(&mut self, ty: Type, other: Type) -> String {
        let width = ty.int_width().unwrap_or(1);
        let is_valid = |op: &IntOp| match op {
            IntOp::BSwap => width.is_multiple_of(16),
            IntOp::UCmp | IntOp::SCmp => width > 1,
            _ => Op::Int(*op).is_intrinsic(),
        };
        let op = self.pick(&IntOp::all().filter(is_valid).collect::<Vec<_>>());
        let is_compare = matches!(op, IntOp::UCmp | IntOp::SCmp);
        let from = if is_compare { other } else { ty };
        let mut arguments: Vec<_> = (0..op.arity()).map(|_| (from.to_string(), self.operand(from))).collect();
        if !op.allowed_flags().is_empty() {
            arguments.push(("i1".into(), self.one_in(3).to_string()));
        }
        if arguments.len() == 2 && op.arity() == 2 && !is_compare && self.one_in(4) {
            let pair = format!("{{ {}, {} }}", ty, ty.with_width(1));
            let name = format!("{}.{}", Op::WithOverflow(self.pick(Arithmetic::ALL)).name(), mangled(ty));
            let call = self.call(&pair, &name, &arguments);
            let both = self.emit(ty, &format!("call {call}"));
            self.visible.pop();
            self.definitions.pop();
            self.emit(ty.with_width(1), &format!("extractvalue {pair} {both}, 1"));
            return self.emit(ty, &format!("extractvalue {pair} {both}, 0"));
        }
        let overload = if is_compare { format!("{}.{}", mangled(ty), mangled(from)) } else { mangled(ty) };
        let (promises, call) = (
            self.promises(ty, 12),
            self.call(&ty.to_string(), &format!("{}.{overload}", op.name()), &arguments),
        );
        self.emit(ty, &format!("call {promises}{call}"))
    }
}
