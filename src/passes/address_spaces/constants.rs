//! Flat pointers that are constants. The reader bounds their nesting.

use super::{Inferred, Target};
use crate::ir::{CastOp, Constant, ConstantKind, Flags, Op, Type};

impl Target<'_> {
    /// Where a constant pointer of any space points.
    pub fn infer_constant(self, constant: Constant) -> Inferred {
        if let Some(space) = constant.ty().address_space().filter(|&space| space != self.flat) {
            return Inferred::exactly(space);
        }
        match constant.kind() {
            ConstantKind::Undef | ConstantKind::Poison => Inferred::default(),
            ConstantKind::Zero if !self.null_is_valid => Inferred::default().for_access(),
            ConstantKind::Aggregate(lanes) => {
                lanes.iter().fold(Inferred::default(), |all, &lane| all.join(self.infer_constant(lane)))
            }
            ConstantKind::Expression { op, flags, operands } => match self.pointer_below(*op, operands[0]) {
                Some(below) if *op == Op::Cast(CastOp::IntToPtr) => self.infer_constant(below).for_access(),
                Some(below) if matches!(op, Op::Gep(_)) => {
                    self.through_gep(*flags, self.infer_constant(below))
                }
                Some(below) => self.infer_constant(below),
                None => Inferred::FLAT,
            },
            _ => Inferred::FLAT,
        }
    }

    /// The pointer that an expression with this first operand is derived from.
    fn pointer_below(self, op: Op, operand: Constant) -> Option<Constant> {
        match (op, operand.kind()) {
            (Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast | CastOp::BitCast), _) => Some(operand),
            (
                Op::Cast(CastOp::IntToPtr),
                ConstantKind::Expression { op: Op::Cast(CastOp::PtrToInt), operands, .. },
            ) => self.is_plain_round_trip(operands[0].ty(), operand.ty()).then_some(operands[0]),
            _ => None,
        }
    }

    /// The counterpart of a constant that may point into `space`.
    pub fn constant_in(self, constant: Constant, space: u32) -> Constant {
        let ty = constant.ty().in_space(space);
        if ty == constant.ty() {
            return constant;
        }
        let kind = match constant.kind() {
            undefined @ (ConstantKind::Undef | ConstantKind::Poison) => undefined.clone(),
            ConstantKind::Aggregate(lanes) => {
                ConstantKind::Aggregate(lanes.iter().map(|&lane| self.constant_in(lane, space)).collect())
            }
            ConstantKind::Expression { op, flags, operands } => {
                let below = self.pointer_below(*op, operands[0]).expect("its space came from below");
                let below = self.constant_in(below, space);
                match op {
                    Op::Gep(_) => {
                        let operands = [&[below], &operands[1..]].concat();
                        ConstantKind::Expression { op: *op, flags: self.gep_flags(*flags, space), operands }
                    }
                    _ => return cast(CastOp::BitCast, below, ty),
                }
            }
            _ => return cast(CastOp::AddrSpaceCast, constant, ty),
        };
        Constant::new(ty, kind)
    }
}

fn cast(op: CastOp, constant: Constant, ty: Type) -> Constant {
    if constant.ty() == ty {
        return constant;
    }
    Constant::new(
        ty,
        ConstantKind::Expression { op: Op::Cast(op), flags: Flags::empty(), operands: vec![constant] },
    )
}
