//! What the operators of rules are called, and at which types they exist.

use super::{AddressOp, Operator, PhiOp};
use crate::ir::{Bits, CastOp, Element, Extent, Flags, FloatPredicate, IntOp, Op, Slot, Type};

const PREDICATE: Slot = Slot(Element::Bits(FloatPredicate::WIDTH), Extent::Scalar);
const COMPARED: Slot = Slot(Element::Float(0), Extent::Either(0));
const ADDRESS: Slot = Slot(Element::Pointer(1), Extent::Scalar);
const OTHER_ADDRESS: Slot = Slot(Element::Pointer(0), Extent::Scalar);
const VALUE: Slot = Slot(Element::Any(0), Extent::Either(0));
const NEIGHBOUR: Slot = Slot(Element::Any(1), Extent::Either(0));
const MEMORY: Slot = Slot(Element::Memory, Extent::Scalar);
const PAIR: Slot = Slot(Element::Overflow(0), Extent::Either(0));
const FIELDS: [Slot; 2] =
    [Slot(Element::Int(0), Extent::Either(0)), Slot(Element::Bits(1), Extent::Either(0))];

impl From<IntOp> for Operator {
    fn from(op: IntOp) -> Self {
        Self::Pure(Op::Int(op))
    }
}

impl AddressOp {
    const ALL: [Self; 4] = [Self::Read, Self::Relocated, Self::Copy, Self::Gep];

    fn name(self) -> &'static str {
        ["read", "relocated", "copy", "gep"][self as usize]
    }
}

impl Operator {
    /// For `icmp` that is the one with `eq`, and for an aggregate the one with the first field.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "load" => Self::Load,
            "store" => Self::Store,
            "ptradd" => Self::Pure(Op::ptradd()),
            "join" => Self::Phi(PhiOp::Join),
            "phi" => Self::Phi(PhiOp::Each),
            _ if let Some(op) = AddressOp::ALL.into_iter().find(|op| op.name() == name) => Self::Address(op),
            _ => match Op::from_name(name)? {
                Op::FCmp(_) => Self::FCmp,
                Op::Gep(_) => return None,
                op => Self::Pure(op),
            },
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pure(Op::Gep(_)) => "ptradd",
            Self::Pure(op) => op.name(),
            Self::FCmp => "fcmp",
            Self::Load => "load",
            Self::Store => "store",
            Self::Address(op) => op.name(),
            Self::Phi(op) => ["recurrence", "beside", "join", "phi"][op as usize],
        }
    }

    /// The operation of the IR. For an `fcmp`, its predicate means nothing.
    pub fn op(self) -> Option<Op> {
        match self {
            Self::Pure(op) => Some(op),
            Self::FCmp => Some(Op::FCmp(FloatPredicate::False)),
            Self::Load | Self::Store | Self::Address(_) | Self::Phi(_) => None,
        }
    }

    pub fn as_int(self) -> Option<IntOp> {
        self.op()?.as_int()
    }

    pub fn allowed_flags(self) -> Flags {
        self.op().map_or(Flags::empty(), Op::allowed_flags)
    }

    /// The types of its operands, and that of its result.
    pub fn signature(self) -> (&'static [Slot], Slot) {
        match self {
            Self::FCmp => (&[PREDICATE, COMPARED, COMPARED], FIELDS[1]),
            Self::Load => (&[ADDRESS, MEMORY], VALUE),
            Self::Store => (&[VALUE, ADDRESS, MEMORY], MEMORY),
            Self::Phi(PhiOp::Recurrence) => (&[VALUE; 3], VALUE),
            Self::Phi(PhiOp::Beside) => (&[VALUE, NEIGHBOUR], VALUE),
            Self::Phi(PhiOp::Join) => (&[VALUE; 2], VALUE),
            Self::Phi(PhiOp::Each) => (&[VALUE], VALUE),
            Self::Address(AddressOp::Gep) => (&[ADDRESS], ADDRESS),
            Self::Address(_) => (&[ADDRESS], OTHER_ADDRESS),
            Self::Pure(Op::ExtractValue(path)) => (&[PAIR], FIELDS[path[0] as usize]),
            Self::Pure(Op::InsertValue(path)) if path[0] == 0 => (&[PAIR, FIELDS[0]], PAIR),
            Self::Pure(Op::InsertValue(_)) => (&[PAIR, FIELDS[1]], PAIR),
            Self::Pure(op) => (op.signature().operands, op.signature().result),
        }
    }

    /// Whether it exists with these types of its first operand and its result, given that they fit its signature.
    pub fn exists_at(self, operand: Type, result: Type) -> bool {
        match self {
            Self::Pure(Op::Int(op)) => {
                operand.int_width().zip(result.int_width()).is_none_or(|(from, to)| op.exists_at(from, to))
            }
            Self::Pure(op @ Op::Cast(_)) => op.can_cast(operand, result),
            _ => true,
        }
    }

    /// Whether a lane of its result can depend on other lanes of its operands. A `bitcast` is left out, since
    /// that depends on the shapes.
    pub(super) fn mixes_lanes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Self::Load | Self::Store | Self::Pure(ExtractElement | InsertElement | ShuffleVector | Reduce(_))
        )
    }

    pub const BITCAST: Self = Self::Pure(Op::Cast(CastOp::BitCast));
}

pub fn is_width(bits: u128) -> bool {
    (1..=Bits::MAX_WIDTH.into()).contains(&bits)
}

/// Whether a literal is a signed or an unsigned number of this many bits.
pub fn literal_fits(literal: i128, bits: u32) -> bool {
    let truncated = Bits::from_signed(bits, literal);
    truncated.signed() == literal || u128::try_from(literal) == Ok(truncated.unsigned())
}
