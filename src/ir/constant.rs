//! Constants.

use std::cell::Cell;
use std::hash::BuildHasher as _;

use internment::Intern;
use rustc_hash::FxBuildHasher;

use super::{Bits, Flags, Float, Op, Symbol, Type, TypeKind};

/// An interned constant with its type. It hashes by address, like [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Constant(Intern<(Type, ConstantKind)>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ConstantKind {
    /// An integer, or a vector with it in every lane. It has no other spelling up to [`Bits::MAX_WIDTH`].
    Int(Bits),
    /// The same for a float of a modelled kind.
    Float(Float),
    /// `null`, or the `zeroinitializer` of a type that is not made of one integer or float.
    Zero,
    Undef,
    Poison,
    /// The address of a global, spelled as after its `@`.
    Global(Symbol),
    /// The elements of a vector, array or struct.
    Aggregate(Vec<Constant>),
    /// An array written `c"..."`.
    Bytes(Vec<u8>),
    /// A constant expression.
    Expression {
        op: Op,
        flags: Flags,
        operands: Vec<Constant>,
    },
    /// A float that is not modelled, or an integer beyond [`Bits::MAX_WIDTH`], as it is spelled.
    Number(Symbol),
    /// Any other operand that names no local value (`blockaddress`, inline assembly, metadata), as it is spelled.
    Other(Symbol),
}

thread_local! {
    /// The last constant for each hash. The same few are made again and again, and interning takes a lock.
    static RECENT: [Cell<Option<Constant>>; 1024] = const { [const { Cell::new(None) }; 1024] };
}

impl Constant {
    pub fn new(ty: Type, kind: ConstantKind) -> Self {
        let kind = match kind {
            ConstantKind::Zero if let Some(width) = ty.lane_width() => {
                return Self::from_bits(ty, Bits::zero(width));
            }
            ConstantKind::Aggregate(lanes)
                if ty.lane_width().is_some()
                    && lanes.first().is_some_and(|first| first.as_bits().is_some())
                    && lanes.iter().all(|lane| *lane == lanes[0]) =>
            {
                lanes[0].kind().clone()
            }
            kind => kind,
        };
        RECENT.with(|recent| {
            let slot = &recent[FxBuildHasher.hash_one((ty, &kind)) as usize % recent.len()];
            let known = slot.get().filter(|known| known.ty() == ty && *known.kind() == kind);
            let constant = known.unwrap_or_else(|| Self(Intern::new((ty, kind))));
            slot.set(Some(constant));
            constant
        })
    }

    /// `value` as an integer of type `ty`, or in each lane of it.
    pub fn int(ty: Type, value: Bits) -> Self {
        debug_assert_eq!(ty.int_width(), Some(value.width()));
        Self::new(ty, ConstantKind::Int(value))
    }

    /// The integer or float of type `ty` that has these bits, or the vector with it in each lane.
    pub fn from_bits(ty: Type, bits: Bits) -> Self {
        match ty.float_kind() {
            Some(kind) => Self::new(ty, ConstantKind::Float(Float::new(kind, bits))),
            None => Self::int(ty, bits),
        }
    }

    pub fn scalar(value: Bits) -> Self {
        Self::int(Type::int(value.width()), value)
    }

    pub fn bool(value: bool) -> Self {
        Self::scalar(Bits::from_bool(value))
    }

    pub fn zero(ty: Type) -> Self {
        Self::new(ty, ConstantKind::Zero)
    }

    pub fn poison(ty: Type) -> Self {
        Self::new(ty, ConstantKind::Poison)
    }

    pub fn ty(self) -> Type {
        self.0.0
    }

    pub fn kind(self) -> &'static ConstantKind {
        &self.0.as_ref().1
    }

    /// The integer that it is, or that is in all its lanes.
    pub fn as_int(self) -> Option<Bits> {
        match self.kind() {
            ConstantKind::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// The float that it is, or that is in all its lanes.
    pub fn as_float(self) -> Option<Float> {
        match self.kind() {
            ConstantKind::Float(value) => Some(*value),
            _ => None,
        }
    }

    /// The bits of [`Self::as_int`] or [`Self::as_float`].
    pub fn as_bits(self) -> Option<Bits> {
        self.as_int().or_else(|| self.as_float().map(Float::bits))
    }

    pub fn is_poison(self) -> bool {
        matches!(self.kind(), ConstantKind::Poison)
    }

    pub fn is_undef(self) -> bool {
        matches!(self.kind(), ConstantKind::Undef)
    }

    /// The element at `index` of this vector or aggregate, where that has the type `ty`.
    pub fn element(self, index: usize, ty: Type) -> Option<Self> {
        match self.kind() {
            ConstantKind::Aggregate(elements) => elements.get(index).copied(),
            ConstantKind::Bytes(bytes) => Some(Self::scalar(Bits::new(8, (*bytes.get(index)?).into()))),
            uniform @ (ConstantKind::Int(_)
            | ConstantKind::Float(_)
            | ConstantKind::Zero
            | ConstantKind::Undef
            | ConstantKind::Poison) => Some(Self::new(ty, uniform.clone())),
            _ => None,
        }
    }

    /// The lanes of a vector of fixed length.
    pub fn lanes(self) -> Option<Vec<Self>> {
        match self.ty().kind() {
            TypeKind::Vector { element, lanes } if !lanes.scalable => {
                (0..lanes.count as usize).map(|index| self.element(index, *element)).collect()
            }
            _ => None,
        }
    }
}
