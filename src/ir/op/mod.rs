//! Operations that compute a value from their operands and do nothing else.
//!
//! This file lists them. What each one is called, takes and gives stands in [`table`].

mod flags;
mod predicate;
mod signature;
mod table;

use internment::Intern;
use serde::{Deserialize, Serialize};

pub use self::flags::Flags;
pub use self::predicate::{FloatPredicate, Predicate};
pub use self::signature::{Element, Extent, Signature, Slot};
use super::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Op {
    Int(IntOp),
    /// `getelementptr`, with its source element type.
    Gep(Type),
    PtrMask,
    Cast(CastOp),
    Float(FloatOp),
    FCmp(FloatPredicate),
    /// The second operand is a constant `i32`, a set of [`super::FloatClasses`].
    IsFpClass,
    ExtractElement,
    InsertElement,
    /// The mask is the third operand.
    ShuffleVector,
    Reduce(Reduction),
    ExtractValue(Indices),
    InsertValue(Indices),
    /// The intrinsics `llvm.*.with.overflow`.
    WithOverflow(Arithmetic),
}

pub type Indices = Intern<Vec<u32>>;

impl Op {
    /// The GEP that adds its one index to a pointer, in bytes.
    pub fn ptradd() -> Self {
        Self::Gep(Type::int(8))
    }

    pub fn is_cast(self) -> bool {
        matches!(self, Self::Cast(_)) || self.as_int().is_some_and(IntOp::is_cast)
    }

    pub fn as_int(self) -> Option<IntOp> {
        match self {
            Self::Int(op) => Some(op),
            _ => None,
        }
    }

    /// Whether it computes with floats, and does not only copy their bits or change their signs. Such an
    /// operation depends on the floating-point environment, and may choose which NaN it gives.
    pub fn is_float_math(self) -> bool {
        use CastOp::*;
        match self {
            Self::Float(op) => !matches!(op, FloatOp::Neg | FloatOp::Abs | FloatOp::CopySign),
            Self::Cast(op) => matches!(op, FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp),
            Self::Reduce(reduction) => reduction.step().is_float_math(),
            Self::FCmp(_) => true,
            _ => false,
        }
    }

    /// Whether it may give the preferred NaN for any other. `canonicalize` has to keep the payload.
    pub fn chooses_nan(self) -> bool {
        self.is_float_math() && self != Self::Float(FloatOp::Canonicalize)
    }
}

/// The casts that are not from one integer to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CastOp {
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    BitCast,
    AddrSpaceCast,
}

/// The operations that give a float of the type of their first operand. They work lane by lane on vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FloatOp {
    Neg,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Abs,
    CopySign,
    Sqrt,
    Fma,
    /// `llvm.fmuladd`, which may or may not round the product.
    MulAdd,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundEven,
    Rint,
    NearbyInt,
    Canonicalize,
    /// The second operand is an integer, the power of two to multiply by.
    Ldexp,
}

/// The intrinsics `llvm.vector.reduce.*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    /// This and `FMul` have a start value before the vector, and take the lanes in order.
    FAdd,
    FMul,
    FMin,
    FMax,
    FMinimum,
    FMaximum,
}

impl Reduction {
    /// The operation that takes in one more lane.
    pub fn step(self) -> Op {
        match self {
            Self::Add => Op::Int(IntOp::Add),
            Self::Mul => Op::Int(IntOp::Mul),
            Self::And => Op::Int(IntOp::And),
            Self::Or => Op::Int(IntOp::Or),
            Self::Xor => Op::Int(IntOp::Xor),
            Self::UMin => Op::Int(IntOp::UMin),
            Self::UMax => Op::Int(IntOp::UMax),
            Self::SMin => Op::Int(IntOp::SMin),
            Self::SMax => Op::Int(IntOp::SMax),
            Self::FAdd => Op::Float(FloatOp::Add),
            Self::FMul => Op::Float(FloatOp::Mul),
            Self::FMin => Op::Float(FloatOp::MinNum),
            Self::FMax => Op::Float(FloatOp::MaxNum),
            Self::FMinimum => Op::Float(FloatOp::Minimum),
            Self::FMaximum => Op::Float(FloatOp::Maximum),
        }
    }
}

/// Arithmetic that can overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Arithmetic {
    UAdd,
    SAdd,
    USub,
    SSub,
    UMul,
    SMul,
}

impl Arithmetic {
    pub const ALL: &[Self] = &[Self::UAdd, Self::SAdd, Self::USub, Self::SSub, Self::UMul, Self::SMul];

    /// The wrapping operation, and the flag that says it does not overflow in this way.
    pub fn operation(self) -> (IntOp, Flags) {
        match self {
            Self::UAdd => (IntOp::Add, Flags::NUW),
            Self::SAdd => (IntOp::Add, Flags::NSW),
            Self::USub => (IntOp::Sub, Flags::NUW),
            Self::SSub => (IntOp::Sub, Flags::NSW),
            Self::UMul => (IntOp::Mul, Flags::NUW),
            Self::SMul => (IntOp::Mul, Flags::NSW),
        }
    }
}

/// The operations on integers. They work lane by lane on vectors.
/// `select` and `freeze` take any type, and `icmp` takes pointers too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    ICmp(Predicate),
    Select,
    Freeze,
    Trunc,
    ZExt,
    SExt,
    /// An extension whose new bits are `undef`. It is no instruction: `zext` stands in for it.
    AnyExt,
    UMin,
    UMax,
    SMin,
    SMax,
    Abs,
    CtPop,
    Ctlz,
    Cttz,
    BSwap,
    BitReverse,
    FShl,
    FShr,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    UShlSat,
    SShlSat,
    UCmp,
    SCmp,
    /// The second field of an `llvm.*.with.overflow`.
    Overflows(Arithmetic),
}

impl IntOp {
    pub fn all() -> impl Iterator<Item = Self> {
        Op::all().filter_map(Op::as_int)
    }

    pub fn name(self) -> &'static str {
        Op::Int(self).name()
    }

    pub fn arity(self) -> usize {
        Op::Int(self).arity()
    }

    pub fn commuted(self) -> Option<Self> {
        Op::Int(self).commuted()?.as_int()
    }

    /// The flags that it can have on integers.
    pub fn allowed_flags(self) -> Flags {
        Op::Int(self).allowed_flags() - Flags::FAST
    }

    pub fn since_llvm(self) -> u32 {
        Op::Int(self).since_llvm()
    }

    pub fn is_cast(self) -> bool {
        matches!(self, Self::Trunc | Self::ZExt | Self::SExt | Self::AnyExt)
    }

    /// Whether it exists with these widths of its first operand and its result.
    pub fn exists_at(self, operand: u32, result: u32) -> bool {
        match self {
            Self::Trunc => operand > result,
            Self::ZExt | Self::SExt | Self::AnyExt => operand < result,
            Self::BSwap => result.is_multiple_of(16),
            Self::UCmp | Self::SCmp => result >= 2,
            _ => true,
        }
    }

    /// Whether too large a second operand makes it poison.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr | Self::UShlSat | Self::SShlSat)
    }

    /// Whether some operands make it undefined behaviour.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }
}
