//! The values of constants.

use super::{Encoder, Modelled, Scalar, Value, unmodelled};
use crate::circuit::{FloatGate, Numbers};
use crate::ir::{Bits, Constant, ConstantKind, Float, FloatKind, Type};

impl Encoder<'_> {
    pub fn constant(&mut self, constant: Constant) -> Modelled<Value> {
        let ty = constant.ty();
        match constant.kind() {
            ConstantKind::Int(bits) => self.splat(ty, *bits),
            ConstantKind::Float(float) => self.splat(ty, float.bits()),
            ConstantKind::Zero => self.build(ty, Self::zero),
            ConstantKind::Poison => self.poison(ty),
            ConstantKind::Undef => self.build(ty, |this, ty| this.undef(this.shape(ty), 0)),
            ConstantKind::Global(name) if let Some(space) = ty.address_space() => {
                let address = self.global(*name, space)?;
                self.build(ty, |_, _| address)
            }
            ConstantKind::Aggregate(elements) => {
                self.scalar_types(ty)?;
                let elements = elements.iter().map(|&element| Ok(self.constant(element)?.lanes));
                Ok(Value { ty, lanes: elements.collect::<Modelled<Vec<_>>>()?.concat() })
            }
            ConstantKind::Bytes(bytes) => {
                let mut bytes = bytes.iter();
                self.build(ty, |this, ty| {
                    this.number(ty, Bits::new(8, bytes.next().copied().unwrap_or(0).into()))
                })
            }
            ConstantKind::Expression { op, flags, operands } => {
                let operands =
                    operands.iter().map(|&operand| self.constant(operand)).collect::<Modelled<Vec<_>>>()?;
                self.operation(*op, *flags, ty, &operands)
            }
            ConstantKind::Global(text) | ConstantKind::Number(text) | ConstantKind::Other(text) => {
                unmodelled(format_args!("the constant `{ty} {text}`"))
            }
        }
    }

    /// An integer or float with these bits in each lane.
    pub fn splat(&mut self, ty: Type, bits: Bits) -> Modelled<Value> {
        self.build(ty, |this, ty| this.number(ty, bits))
    }

    fn number(&mut self, ty: Type, bits: Bits) -> Scalar {
        let bits = match ty.modelled_float().filter(|_| self.circuit.numbers == Numbers::Reals) {
            // The gate marks the bits as a real number.
            Some(kind) => {
                let (double, real) = (FloatKind::Double, Float::new(kind, bits).converted(FloatKind::Double));
                let bits = self.circuit.constant(real.bits());
                self.circuit.float(FloatGate::Convert(double), double, double.width(), &[bits])
            }
            None => self.circuit.constant(bits),
        };
        self.plain(bits)
    }

    fn zero(&mut self, ty: Type) -> Scalar {
        let zero = self.number(ty, Bits::zero(ty.lane_width().unwrap_or(self.shape(ty).width())));
        ty.address_space().map_or(zero, |space| self.forge(zero.bits, space))
    }
}
