//! The types that an operation takes and gives, as patterns with variables.
//!
//! The reader checks instructions against them, and the rule language infers the types of terms from them.

use Element::*;
use Extent::*;

use crate::ir::{Lanes, Type, TypeKind};

pub struct Signature {
    pub operands: &'static [Slot],
    pub result: Slot,
}

/// The type of one operand, or of the result: a scalar type, and whether it stands in a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(pub Element, pub Extent);

/// The numbers name variables: two slots of a signature with one number have one scalar type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Int(usize),
    Float(usize),
    Pointer(usize),
    IntOrPointer(usize),
    Any(usize),
    /// The integer of so many bits.
    Bits(u32),
    /// The struct of an [`Element::Int`] and an `i1`. Both fields have the slot's extent.
    Overflow(usize),
    /// The contents of memory, which rules pass around as a value. No type of the IR is that.
    Memory,
}

/// The numbers name variables here too, apart from those of [`Element`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// A scalar, or a vector of any length.
    Either(usize),
    Vector(usize),
    Scalar,
    /// Like `Either`, but a scalar may stand for all lanes.
    Broadcast(usize),
}

impl Signature {
    /// No signature has more variables of either kind.
    pub const VARIABLES: usize = 2;

    /// The type of the result, if the operands fit. Where they leave it open, as for a cast, `target` decides.
    pub fn apply(&self, operands: impl IntoIterator<Item = Type>, target: Option<Type>) -> Option<Type> {
        let (mut bound, mut operands) = (Bound::default(), operands.into_iter());
        for &slot in self.operands {
            bound.admit(slot, operands.next()?)?;
        }
        if operands.next().is_some() {
            return None;
        }
        let result = bound.type_of(self.result).or(target)?;
        bound.admit(self.result, result).map(|()| result)
    }
}

#[derive(Default)]
struct Bound {
    elements: [Option<Type>; Signature::VARIABLES],
    extents: [Option<Option<Lanes>>; Signature::VARIABLES],
}

impl Bound {
    fn admit(&mut self, Slot(element, extent): Slot, mut ty: Type) -> Option<()> {
        if let Overflow(_) = element {
            ty = ty.overflow_value()?;
        }
        let (scalar, lanes) = (ty.scalar(), ty.lanes());
        let extent_fits = match (extent, lanes) {
            (Scalar | Broadcast(_), None) => true,
            (Scalar, Some(_)) | (Vector(_), None) => false,
            (Either(at) | Vector(at) | Broadcast(at), _) => *self.extents[at].get_or_insert(lanes) == lanes,
        };
        let element_fits = match (element, scalar.kind()) {
            (Bits(wanted), &TypeKind::Int(width)) => width == wanted,
            (Int(at) | IntOrPointer(at) | Overflow(at), TypeKind::Int(_))
            | (Float(at), TypeKind::Float(_))
            | (Pointer(at) | IntOrPointer(at), TypeKind::Pointer { .. })
            | (Any(at), _) => *self.elements[at].get_or_insert(scalar) == scalar,
            _ => false,
        };
        (extent_fits && element_fits).then_some(())
    }

    fn type_of(&self, Slot(element, extent): Slot) -> Option<Type> {
        let lanes = match extent {
            Scalar => None,
            Either(at) | Vector(at) | Broadcast(at) => self.extents[at]?,
        };
        Some(match element {
            Memory => return None,
            Bits(width) => Type::int(width).with_lanes(lanes),
            Overflow(at) => self.elements[at]?.with_lanes(lanes).with_overflow(),
            Int(at) | Float(at) | Pointer(at) | IntOrPointer(at) | Any(at) => {
                self.elements[at]?.with_lanes(lanes)
            }
        })
    }
}

const fn lanewise(element: Element) -> Slot {
    Slot(element, Either(0))
}

const INT: Slot = lanewise(Int(0));
const FLOAT: Slot = lanewise(Float(0));
const POINTER: Slot = lanewise(Pointer(0));
const ANY: Slot = lanewise(Any(0));
const BOOL: Slot = lanewise(Bits(1));
const OTHER_INT: Slot = lanewise(Int(1));
const OTHER_FLOAT: Slot = lanewise(Float(1));
const OTHER_POINTER: Slot = lanewise(Pointer(1));
const COMPARED: Slot = lanewise(IntOrPointer(0));
const VECTOR: Slot = Slot(Any(0), Vector(0));
const LANE: Slot = Slot(Any(0), Scalar);
const INDEX: Slot = Slot(Int(1), Scalar);
const FLOAT_VECTOR: Slot = Slot(Float(0), Vector(0));
const FLOAT_LANE: Slot = Slot(Float(0), Scalar);
const UNRELATED: Slot = Slot(Any(1), Either(1));

macro_rules! signatures {
    ($($name:ident: $($operand:expr),+ => $result:expr;)+) => {
        $(pub(super) const $name: Signature = Signature { operands: &[$($operand),+], result: $result };)+
    };
}

signatures! {
    INT_1: INT => INT;
    INT_2: INT, INT => INT;
    INT_3: INT, INT, INT => INT;
    INT_TEST: INT, INT => BOOL;
    THREE_WAY: INT, INT => OTHER_INT;
    WITH_OVERFLOW: INT, INT => lanewise(Overflow(0));
    ICMP: COMPARED, COMPARED => BOOL;
    SELECT: Slot(Bits(1), Broadcast(0)), ANY, ANY => ANY;
    FREEZE: ANY => ANY;

    FLOAT_1: FLOAT => FLOAT;
    FLOAT_2: FLOAT, FLOAT => FLOAT;
    FLOAT_3: FLOAT, FLOAT, FLOAT => FLOAT;
    FCMP: FLOAT, FLOAT => BOOL;
    CLASS_TEST: FLOAT, Slot(Bits(32), Scalar) => BOOL;
    SCALE: FLOAT, OTHER_INT => FLOAT;

    INT_TO_INT: INT => OTHER_INT;
    INT_TO_FLOAT: INT => OTHER_FLOAT;
    INT_TO_POINTER: INT => OTHER_POINTER;
    FLOAT_TO_INT: FLOAT => OTHER_INT;
    FLOAT_TO_FLOAT: FLOAT => OTHER_FLOAT;
    POINTER_TO_INT: POINTER => OTHER_INT;
    SPACE_TO_SPACE: POINTER => OTHER_POINTER;
    BITCAST: ANY => UNRELATED;

    OFFSET: Slot(Pointer(0), Broadcast(0)), Slot(Int(1), Broadcast(0)) => POINTER;
    MASK: POINTER, OTHER_INT => POINTER;

    EXTRACT: VECTOR, INDEX => LANE;
    INSERT: VECTOR, LANE, INDEX => VECTOR;
    SHUFFLE: VECTOR, VECTOR, Slot(Bits(32), Vector(1)) => Slot(Any(0), Vector(1));
    INT_REDUCE: Slot(Int(0), Vector(0)) => Slot(Int(0), Scalar);
    FLOAT_REDUCE: FLOAT_VECTOR => FLOAT_LANE;
    ACCUMULATE: FLOAT_LANE, FLOAT_VECTOR => FLOAT_LANE;

    GET_FIELD: ANY => UNRELATED;
    SET_FIELD: ANY, UNRELATED => ANY;
}
