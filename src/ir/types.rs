//! Types.

use std::sync::LazyLock;

use internment::Intern;
use serde::{Deserialize, Serialize};

use super::{Bits, Symbol};

/// An interned type. It hashes by address, so a map keyed by types has no stable order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Type(Intern<TypeKind>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TypeKind {
    Void,
    Int(u32),
    Float(FloatKind),
    /// Only the typed pointers of older releases have a pointee.
    Pointer {
        space: u32,
        pointee: Option<Type>,
    },
    Vector {
        element: Type,
        lanes: Lanes,
    },
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    /// A named struct, spelled as after its `%`. The module has its body.
    Named(Symbol),
    Function {
        result: Type,
        parameters: Vec<Type>,
        variadic: bool,
    },
    Label,
    Token,
    Metadata,
    /// A type without a model, such as `target("...")`, as it is spelled.
    Other(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// The length of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lanes {
    pub count: u32,
    pub scalable: bool,
}

impl Type {
    pub fn new(kind: TypeKind) -> Self {
        Self(Intern::new(kind))
    }

    pub fn kind(self) -> &'static TypeKind {
        self.0.as_ref()
    }

    pub fn void() -> Self {
        static VOID: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Void));
        *VOID
    }

    pub fn int(width: u32) -> Self {
        static COMMON: LazyLock<Vec<Type>> =
            LazyLock::new(|| (0..=Bits::MAX_WIDTH).map(|width| Type::new(TypeKind::Int(width))).collect());
        COMMON.get(width as usize).copied().unwrap_or_else(|| Self::new(TypeKind::Int(width)))
    }

    pub fn bool() -> Self {
        Self::int(1)
    }

    pub fn float(kind: FloatKind) -> Self {
        Self::new(TypeKind::Float(kind))
    }

    pub fn pointer(space: u32) -> Self {
        static DEFAULT: LazyLock<Type> =
            LazyLock::new(|| Type::new(TypeKind::Pointer { space: 0, pointee: None }));
        if space == 0 { *DEFAULT } else { Self::new(TypeKind::Pointer { space, pointee: None }) }
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind(), TypeKind::Void)
    }

    /// The element type of a vector; any other type itself.
    pub fn scalar(self) -> Self {
        match self.kind() {
            TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    pub fn lanes(self) -> Option<Lanes> {
        match self.kind() {
            TypeKind::Vector { lanes, .. } => Some(*lanes),
            _ => None,
        }
    }

    /// A vector of this type, or the type itself for no lanes.
    pub fn with_lanes(self, lanes: Option<Lanes>) -> Self {
        lanes.map_or(self, |lanes| Self::new(TypeKind::Vector { element: self, lanes }))
    }

    /// The integer type of `width` that has the lanes of this type.
    pub fn with_width(self, width: u32) -> Self {
        Self::int(width).with_lanes(self.lanes())
    }

    /// The width of an integer, or of the integers in a vector.
    pub fn int_width(self) -> Option<u32> {
        match self.scalar().kind() {
            TypeKind::Int(width) => Some(*width),
            _ => None,
        }
    }

    /// Like [`Self::int_width`], for the integers that [`Bits`] can hold.
    pub fn modelled_width(self) -> Option<u32> {
        self.int_width().filter(|&width| width <= Bits::MAX_WIDTH)
    }

    /// The kind of a float, or of the floats in a vector.
    pub fn float_kind(self) -> Option<FloatKind> {
        match self.scalar().kind() {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// Like [`Self::float_kind`], for the floats that [`super::Float`] can hold.
    pub fn modelled_float(self) -> Option<FloatKind> {
        self.float_kind().filter(|kind| kind.is_modelled())
    }

    /// The number of bits in each lane of a modelled integer or float.
    pub fn lane_width(self) -> Option<u32> {
        self.modelled_width().or_else(|| self.modelled_float().map(FloatKind::width))
    }

    /// The struct that `llvm.*.with.overflow` gives for operands of this type.
    pub fn with_overflow(self) -> Self {
        Self::new(TypeKind::Struct { fields: vec![self, self.with_width(1)], packed: false })
    }

    /// The type whose [`Self::with_overflow`] this is.
    pub fn overflow_value(self) -> Option<Self> {
        let TypeKind::Struct { fields, packed: false } = self.kind() else { return None };
        let [value, bit] = fields[..] else { return None };
        (value.int_width().is_some() && bit == value.with_width(1)).then_some(value)
    }

    /// The address space of a pointer, or of the pointers in a vector.
    pub fn address_space(self) -> Option<u32> {
        match self.scalar().kind() {
            TypeKind::Pointer { space, .. } => Some(*space),
            _ => None,
        }
    }

    pub fn pointee(self) -> Option<Type> {
        match self.scalar().kind() {
            TypeKind::Pointer { pointee, .. } => *pointee,
            _ => None,
        }
    }

    /// This pointer, or vector of pointers, in another address space.
    pub fn in_space(self, space: u32) -> Self {
        Self::new(TypeKind::Pointer { space, pointee: self.pointee() }).with_lanes(self.lanes())
    }
}
