//! Operations that compute a value from their operands and do nothing else, and their flags.

use internment::Intern;

use super::{Symbol, Type};

/// Declares an enum whose variants each have a spelling.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $spelling:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $spelling),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Op {
    Int(IntOp),
    /// `getelementptr`, with its source element type.
    Gep(Type),
    Cast(CastOp),
    Float(FloatOp),
    /// `fcmp`, with its predicate.
    FCmp(Symbol),
    ExtractElement,
    InsertElement,
    /// The mask is the third operand.
    ShuffleVector,
    ExtractValue(Indices),
    InsertValue(Indices),
    /// The intrinsics `llvm.*.with.overflow`.
    WithOverflow(Arithmetic),
}

pub type Indices = Intern<Vec<u32>>;

impl Op {
    /// The instruction's opcode, or the intrinsic's name without `llvm.` and types.
    pub fn name(self) -> &'static str {
        match self {
            Self::Int(op) => op.name(),
            Self::Gep(_) => "getelementptr",
            Self::Cast(op) => op.name(),
            Self::Float(op) => op.name(),
            Self::FCmp(_) => "fcmp",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::WithOverflow(arithmetic) => arithmetic.name(),
        }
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
}

spelled! {
    /// The casts that are not from one integer to another.
    CastOp {
        FpTrunc "fptrunc", FpExt "fpext", FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", PtrToAddr "ptrtoaddr", IntToPtr "inttoptr", BitCast "bitcast",
        AddrSpaceCast "addrspacecast",
    }
}

spelled! {
    FloatOp { Neg "fneg", Add "fadd", Sub "fsub", Mul "fmul", Div "fdiv", Rem "frem" }
}

spelled! {
    /// Arithmetic that can overflow, spelled as the intrinsic that tells.
    Arithmetic {
        UAdd "uadd.with.overflow", SAdd "sadd.with.overflow", USub "usub.with.overflow",
        SSub "ssub.with.overflow", UMul "umul.with.overflow", SMul "smul.with.overflow",
    }
}

impl Arithmetic {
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

spelled! {
    Predicate {
        Eq "eq", Ne "ne", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
    }
}

impl Predicate {
    /// The predicate that gives the same result with the operands exchanged.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    /// The predicate that gives the opposite result.
    pub fn inverse(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same order in the other signedness.
    pub fn other_signedness(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self >= Self::Slt
    }

    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }
}

/// The operations that rules speak of and `semantics` defines. They work lane by lane on vectors.
/// `select` and `freeze` take any type, and `icmp` takes pointers too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    #[rustfmt::skip]
    const WITHOUT_PAYLOAD: [Self; 39] = {
        use IntOp::*;
        [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Select, Freeze, Trunc, ZExt, SExt,
            AnyExt, UMin, UMax, SMin, SMax, Abs, CtPop, Ctlz, Cttz, BSwap, BitReverse, FShl, FShr, UAddSat, SAddSat,
            USubSat, SSubSat, UShlSat, SShlSat, UCmp, SCmp,
        ]
    };

    pub fn all() -> impl Iterator<Item = Self> {
        let compares = Predicate::ALL.iter().map(|&predicate| Self::ICmp(predicate));
        let overflows = Arithmetic::ALL.iter().map(|&arithmetic| Self::Overflows(arithmetic));
        Self::WITHOUT_PAYLOAD.into_iter().chain(overflows).chain(compares)
    }

    /// The operation that [`Self::name`] spells so. For `icmp` that is the one with `eq`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|op| op.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::UDiv => "udiv",
            Self::SDiv => "sdiv",
            Self::URem => "urem",
            Self::SRem => "srem",
            Self::Shl => "shl",
            Self::LShr => "lshr",
            Self::AShr => "ashr",
            Self::And => "and",
            Self::Or => "or",
            Self::Xor => "xor",
            Self::ICmp(_) => "icmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Trunc => "trunc",
            Self::ZExt => "zext",
            Self::SExt => "sext",
            Self::AnyExt => "anyext",
            Self::UMin => "umin",
            Self::UMax => "umax",
            Self::SMin => "smin",
            Self::SMax => "smax",
            Self::Abs => "abs",
            Self::CtPop => "ctpop",
            Self::Ctlz => "ctlz",
            Self::Cttz => "cttz",
            Self::BSwap => "bswap",
            Self::BitReverse => "bitreverse",
            Self::FShl => "fshl",
            Self::FShr => "fshr",
            Self::UAddSat => "uadd.sat",
            Self::SAddSat => "sadd.sat",
            Self::USubSat => "usub.sat",
            Self::SSubSat => "ssub.sat",
            Self::UShlSat => "ushl.sat",
            Self::SShlSat => "sshl.sat",
            Self::UCmp => "ucmp",
            Self::SCmp => "scmp",
            Self::Overflows(Arithmetic::UAdd) => "uadd.overflows",
            Self::Overflows(Arithmetic::SAdd) => "sadd.overflows",
            Self::Overflows(Arithmetic::USub) => "usub.overflows",
            Self::Overflows(Arithmetic::SSub) => "ssub.overflows",
            Self::Overflows(Arithmetic::UMul) => "umul.overflows",
            Self::Overflows(Arithmetic::SMul) => "smul.overflows",
        }
    }

    /// The number of operands. The `i1` argument of `abs`, `ctlz` and `cttz` is a flag, not an operand.
    pub fn arity(self) -> usize {
        use IntOp::*;
        match self {
            Freeze | Trunc | ZExt | SExt | AnyExt | Abs | CtPop | Ctlz | Cttz | BSwap | BitReverse => 1,
            Select | FShl | FShr => 3,
            _ => 2,
        }
    }

    /// Whether LLVM has it as a call of `llvm.NAME`.
    pub fn is_intrinsic(self) -> bool {
        (Self::UMin..=Self::SCmp).contains(&self)
    }

    pub fn is_cast(self) -> bool {
        matches!(self, Self::Trunc | Self::ZExt | Self::SExt | Self::AnyExt)
    }

    /// Whether too large a second operand makes it poison.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::LShr | Self::AShr | Self::UShlSat | Self::SShlSat)
    }

    /// Whether some operands make it undefined behaviour.
    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem)
    }

    /// The operation that gives the same result with its two operands exchanged.
    pub fn commuted(self) -> Option<Self> {
        use IntOp::*;
        match self {
            Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | UAddSat | SAddSat => Some(self),
            Overflows(arithmetic) if arithmetic.operation().0 != Sub => Some(self),
            ICmp(predicate) => Some(ICmp(predicate.swapped())),
            _ => None,
        }
    }

    /// The flags that it can have on integers.
    pub fn allowed_flags(self) -> Flags {
        use IntOp::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NNEG,
            ICmp(_) => Flags::SAMESIGN,
            Abs => Flags::MIN_POISON,
            Ctlz | Cttz => Flags::ZERO_POISON,
            _ => Flags::empty(),
        }
    }

    /// The first release of LLVM that reads it, or 0 if all do.
    pub fn since_llvm(self) -> u32 {
        use IntOp::*;
        match self {
            FShl | FShr => 7,
            UAddSat | SAddSat | USubSat | SSubSat => 8,
            Freeze => 10,
            UMin | UMax | SMin | SMax | Abs | UShlSat | SShlSat => 12,
            UCmp | SCmp => 19,
            _ => 0,
        }
    }
}

bitflags::bitflags! {
    /// Promises about an operation. Dropping one is always a refinement.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Flags: u32 {
        const INBOUNDS = 1;
        const NUSW = 1 << 1;
        const NUW = 1 << 2;
        const NSW = 1 << 3;
        const EXACT = 1 << 4;
        const DISJOINT = 1 << 5;
        const NNEG = 1 << 6;
        const SAMESIGN = 1 << 7;
        /// The `i1 true` argument of `llvm.abs`.
        const MIN_POISON = 1 << 8;
        /// The `i1 true` argument of `llvm.ctlz` and `llvm.cttz`.
        const ZERO_POISON = 1 << 9;
        const REASSOC = 1 << 10;
        const NNAN = 1 << 11;
        const NINF = 1 << 12;
        const NSZ = 1 << 13;
        const ARCP = 1 << 14;
        const CONTRACT = 1 << 15;
        const AFN = 1 << 16;
        const FAST = 0x7f << 10;
    }
}

impl Flags {
    /// `fast` comes before the flags that it stands for.
    const SPELLINGS: [(Self, &str); 18] = [
        (Self::INBOUNDS, "inbounds"),
        (Self::NUSW, "nusw"),
        (Self::NUW, "nuw"),
        (Self::NSW, "nsw"),
        (Self::EXACT, "exact"),
        (Self::DISJOINT, "disjoint"),
        (Self::NNEG, "nneg"),
        (Self::SAMESIGN, "samesign"),
        (Self::MIN_POISON, "min_poison"),
        (Self::ZERO_POISON, "zero_poison"),
        (Self::FAST, "fast"),
        (Self::REASSOC, "reassoc"),
        (Self::NNAN, "nnan"),
        (Self::NINF, "ninf"),
        (Self::NSZ, "nsz"),
        (Self::ARCP, "arcp"),
        (Self::CONTRACT, "contract"),
        (Self::AFN, "afn"),
    ];

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(_, spelling)| *spelling == keyword).map(|(flag, _)| *flag)
    }

    pub fn keywords(mut self) -> impl Iterator<Item = &'static str> {
        Self::SPELLINGS.into_iter().filter_map(move |(flag, spelling)| {
            self.contains(flag).then_some(())?;
            self -= flag;
            Some(spelling)
        })
    }

    /// Those of these flags that release `version` of LLVM reads on `op`.
    pub fn readable_by(self, version: u32, op: Op) -> Self {
        let wrapping = match op {
            Op::Int(IntOp::Trunc) | Op::Gep(_) => Self::NUW | Self::NSW | Self::NUSW,
            _ => Self::empty(),
        };
        let arrivals = [(18, Self::DISJOINT | Self::NNEG), (19, wrapping), (20, Self::SAMESIGN)];
        arrivals.into_iter().filter(|(since, _)| version < *since).fold(self, |left, (_, newer)| left - newer)
    }
}
