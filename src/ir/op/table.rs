//! The properties of every operation, in one table.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Op::*;
use super::signature::*;
use super::{Arithmetic, CastOp, Flags, FloatOp, FloatPredicate, Indices, IntOp, Op, Predicate, Reduction};
use Form::*;

struct Properties {
    name: &'static str,
    signature: Signature,
    flags: Flags,
    /// Whether the first two operands may change places. A compare then needs its predicate swapped.
    commutes: bool,
    form: Form,
    since_llvm: u32,
}

/// How LLVM writes an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Instruction,
    /// As a call of `llvm.NAME`.
    Intrinsic,
    /// As a call of an intrinsic with this other name, which an instruction has too.
    Renamed(&'static str),
    /// Not at all: it exists in rules and in the e-graph only.
    Internal,
}

const NONE: Flags = Flags::empty();
const WRAP: Flags = Flags::NUW.union(Flags::NSW);
const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW).union(Flags::NUW);
const EXACT: Flags = Flags::EXACT;
const DISJOINT: Flags = Flags::DISJOINT;
const NNEG: Flags = Flags::NNEG;
const SAMESIGN: Flags = Flags::SAMESIGN;
const MIN_POISON: Flags = Flags::MIN_POISON;
const ZERO_POISON: Flags = Flags::ZERO_POISON;
const FAST: Flags = Flags::FAST;

const COMMUTES: bool = true;
const IN_ORDER: bool = false;

/// Each row has a label, the operation, and the fields of [`Properties`]. A row after the `with payload` line
/// covers many values of [`Op`], and names the one that stands for them in [`Op::all`].
macro_rules! operations {
    (
        $($code:ident [$($op:tt)+] $($field:expr),+;)+
        @with payload
        $($other_code:ident [$pattern:pat = $example:expr] $($other_field:expr),+;)+
    ) => {
        enum Code { $($code,)+ $($other_code,)+ }

        const TABLE: &[Properties] = &[$(Properties::new($($field),+),)+ $(Properties::new($($other_field),+),)+];

        impl Op {
            /// The number of its row, which is below [`Self::CODES`]. Those of [`IntOp`] come first.
            #[inline]
            pub fn code(self) -> usize {
                (match self { $($($op)+ => Code::$code,)+ $($pattern => Code::$other_code,)+ }) as usize
            }

            /// One operation for each code, in their order.
            pub fn all() -> impl Iterator<Item = Self> {
                [$($($op)+,)+ $($example,)+].into_iter()
            }
        }
    };
}

operations! {
    Add [Int(IntOp::Add)]                    "add", INT_2, WRAP, COMMUTES, Instruction, 0;
    Sub [Int(IntOp::Sub)]                    "sub", INT_2, WRAP, IN_ORDER, Instruction, 0;
    Mul [Int(IntOp::Mul)]                    "mul", INT_2, WRAP, COMMUTES, Instruction, 0;
    UDiv [Int(IntOp::UDiv)]                  "udiv", INT_2, EXACT, IN_ORDER, Instruction, 0;
    SDiv [Int(IntOp::SDiv)]                  "sdiv", INT_2, EXACT, IN_ORDER, Instruction, 0;
    URem [Int(IntOp::URem)]                  "urem", INT_2, NONE, IN_ORDER, Instruction, 0;
    SRem [Int(IntOp::SRem)]                  "srem", INT_2, NONE, IN_ORDER, Instruction, 0;
    Shl [Int(IntOp::Shl)]                    "shl", INT_2, WRAP, IN_ORDER, Instruction, 0;
    LShr [Int(IntOp::LShr)]                  "lshr", INT_2, EXACT, IN_ORDER, Instruction, 0;
    AShr [Int(IntOp::AShr)]                  "ashr", INT_2, EXACT, IN_ORDER, Instruction, 0;
    And [Int(IntOp::And)]                    "and", INT_2, NONE, COMMUTES, Instruction, 0;
    Or [Int(IntOp::Or)]                      "or", INT_2, DISJOINT, COMMUTES, Instruction, 0;
    Xor [Int(IntOp::Xor)]                    "xor", INT_2, NONE, COMMUTES, Instruction, 0;
    Select [Int(IntOp::Select)]              "select", SELECT, FAST, IN_ORDER, Instruction, 0;
    Freeze [Int(IntOp::Freeze)]              "freeze", FREEZE, NONE, IN_ORDER, Instruction, 10;
    Trunc [Int(IntOp::Trunc)]                "trunc", INT_TO_INT, WRAP, IN_ORDER, Instruction, 0;
    ZExt [Int(IntOp::ZExt)]                  "zext", INT_TO_INT, NNEG, IN_ORDER, Instruction, 0;
    SExt [Int(IntOp::SExt)]                  "sext", INT_TO_INT, NONE, IN_ORDER, Instruction, 0;
    AnyExt [Int(IntOp::AnyExt)]              "anyext", INT_TO_INT, NONE, IN_ORDER, Internal, 0;
    UMin [Int(IntOp::UMin)]                  "umin", INT_2, NONE, COMMUTES, Intrinsic, 12;
    UMax [Int(IntOp::UMax)]                  "umax", INT_2, NONE, COMMUTES, Intrinsic, 12;
    SMin [Int(IntOp::SMin)]                  "smin", INT_2, NONE, COMMUTES, Intrinsic, 12;
    SMax [Int(IntOp::SMax)]                  "smax", INT_2, NONE, COMMUTES, Intrinsic, 12;
    Abs [Int(IntOp::Abs)]                    "abs", INT_1, MIN_POISON, IN_ORDER, Intrinsic, 12;
    CtPop [Int(IntOp::CtPop)]                "ctpop", INT_1, NONE, IN_ORDER, Intrinsic, 0;
    Ctlz [Int(IntOp::Ctlz)]                  "ctlz", INT_1, ZERO_POISON, IN_ORDER, Intrinsic, 0;
    Cttz [Int(IntOp::Cttz)]                  "cttz", INT_1, ZERO_POISON, IN_ORDER, Intrinsic, 0;
    BSwap [Int(IntOp::BSwap)]                "bswap", INT_1, NONE, IN_ORDER, Intrinsic, 0;
    BitReverse [Int(IntOp::BitReverse)]      "bitreverse", INT_1, NONE, IN_ORDER, Intrinsic, 0;
    FShl [Int(IntOp::FShl)]                  "fshl", INT_3, NONE, IN_ORDER, Intrinsic, 7;
    FShr [Int(IntOp::FShr)]                  "fshr", INT_3, NONE, IN_ORDER, Intrinsic, 7;
    UAddSat [Int(IntOp::UAddSat)]            "uadd.sat", INT_2, NONE, COMMUTES, Intrinsic, 8;
    SAddSat [Int(IntOp::SAddSat)]            "sadd.sat", INT_2, NONE, COMMUTES, Intrinsic, 8;
    USubSat [Int(IntOp::USubSat)]            "usub.sat", INT_2, NONE, IN_ORDER, Intrinsic, 8;
    SSubSat [Int(IntOp::SSubSat)]            "ssub.sat", INT_2, NONE, IN_ORDER, Intrinsic, 8;
    UShlSat [Int(IntOp::UShlSat)]            "ushl.sat", INT_2, NONE, IN_ORDER, Intrinsic, 12;
    SShlSat [Int(IntOp::SShlSat)]            "sshl.sat", INT_2, NONE, IN_ORDER, Intrinsic, 12;
    UCmp [Int(IntOp::UCmp)]                  "ucmp", THREE_WAY, NONE, IN_ORDER, Intrinsic, 19;
    SCmp [Int(IntOp::SCmp)]                  "scmp", THREE_WAY, NONE, IN_ORDER, Intrinsic, 19;
    UAddBit [Int(IntOp::Overflows(Arithmetic::UAdd))]
        "uadd.overflows", INT_TEST, NONE, COMMUTES, Internal, 0;
    SAddBit [Int(IntOp::Overflows(Arithmetic::SAdd))]
        "sadd.overflows", INT_TEST, NONE, COMMUTES, Internal, 0;
    USubBit [Int(IntOp::Overflows(Arithmetic::USub))]
        "usub.overflows", INT_TEST, NONE, IN_ORDER, Internal, 0;
    SSubBit [Int(IntOp::Overflows(Arithmetic::SSub))]
        "ssub.overflows", INT_TEST, NONE, IN_ORDER, Internal, 0;
    UMulBit [Int(IntOp::Overflows(Arithmetic::UMul))]
        "umul.overflows", INT_TEST, NONE, COMMUTES, Internal, 0;
    SMulBit [Int(IntOp::Overflows(Arithmetic::SMul))]
        "smul.overflows", INT_TEST, NONE, COMMUTES, Internal, 0;
    Eq [Int(IntOp::ICmp(Predicate::Eq))]     "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Ne [Int(IntOp::ICmp(Predicate::Ne))]     "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Ult [Int(IntOp::ICmp(Predicate::Ult))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Ule [Int(IntOp::ICmp(Predicate::Ule))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Ugt [Int(IntOp::ICmp(Predicate::Ugt))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Uge [Int(IntOp::ICmp(Predicate::Uge))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Slt [Int(IntOp::ICmp(Predicate::Slt))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Sle [Int(IntOp::ICmp(Predicate::Sle))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Sgt [Int(IntOp::ICmp(Predicate::Sgt))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    Sge [Int(IntOp::ICmp(Predicate::Sge))]   "icmp", ICMP, SAMESIGN, COMMUTES, Instruction, 0;
    UAddPair [WithOverflow(Arithmetic::UAdd)]
        "uadd.with.overflow", WITH_OVERFLOW, NONE, COMMUTES, Intrinsic, 0;
    SAddPair [WithOverflow(Arithmetic::SAdd)]
        "sadd.with.overflow", WITH_OVERFLOW, NONE, COMMUTES, Intrinsic, 0;
    USubPair [WithOverflow(Arithmetic::USub)]
        "usub.with.overflow", WITH_OVERFLOW, NONE, IN_ORDER, Intrinsic, 0;
    SSubPair [WithOverflow(Arithmetic::SSub)]
        "ssub.with.overflow", WITH_OVERFLOW, NONE, IN_ORDER, Intrinsic, 0;
    UMulPair [WithOverflow(Arithmetic::UMul)]
        "umul.with.overflow", WITH_OVERFLOW, NONE, COMMUTES, Intrinsic, 0;
    SMulPair [WithOverflow(Arithmetic::SMul)]
        "smul.with.overflow", WITH_OVERFLOW, NONE, COMMUTES, Intrinsic, 0;
    FNeg [Float(FloatOp::Neg)]               "fneg", FLOAT_1, FAST, IN_ORDER, Instruction, 8;
    FAdd [Float(FloatOp::Add)]               "fadd", FLOAT_2, FAST, COMMUTES, Instruction, 0;
    FSub [Float(FloatOp::Sub)]               "fsub", FLOAT_2, FAST, IN_ORDER, Instruction, 0;
    FMul [Float(FloatOp::Mul)]               "fmul", FLOAT_2, FAST, COMMUTES, Instruction, 0;
    FDiv [Float(FloatOp::Div)]               "fdiv", FLOAT_2, FAST, IN_ORDER, Instruction, 0;
    FRem [Float(FloatOp::Rem)]               "frem", FLOAT_2, FAST, IN_ORDER, Instruction, 0;
    FAbs [Float(FloatOp::Abs)]               "fabs", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FCopySign [Float(FloatOp::CopySign)]     "copysign", FLOAT_2, FAST, IN_ORDER, Intrinsic, 0;
    FSqrt [Float(FloatOp::Sqrt)]             "sqrt", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FFma [Float(FloatOp::Fma)]               "fma", FLOAT_3, FAST, COMMUTES, Intrinsic, 0;
    FMulAdd [Float(FloatOp::MulAdd)]         "fmuladd", FLOAT_3, FAST, COMMUTES, Intrinsic, 0;
    FMinNum [Float(FloatOp::MinNum)]         "minnum", FLOAT_2, FAST, COMMUTES, Intrinsic, 0;
    FMaxNum [Float(FloatOp::MaxNum)]         "maxnum", FLOAT_2, FAST, COMMUTES, Intrinsic, 0;
    FMinimum [Float(FloatOp::Minimum)]       "minimum", FLOAT_2, FAST, COMMUTES, Intrinsic, 8;
    FMaximum [Float(FloatOp::Maximum)]       "maximum", FLOAT_2, FAST, COMMUTES, Intrinsic, 8;
    FMinimumNum [Float(FloatOp::MinimumNum)] "minimumnum", FLOAT_2, FAST, COMMUTES, Intrinsic, 20;
    FMaximumNum [Float(FloatOp::MaximumNum)] "maximumnum", FLOAT_2, FAST, COMMUTES, Intrinsic, 20;
    FFloor [Float(FloatOp::Floor)]           "floor", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FCeil [Float(FloatOp::Ceil)]             "ceil", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FTrunc [Float(FloatOp::Trunc)]           "ftrunc", FLOAT_1, FAST, IN_ORDER, Renamed("trunc"), 0;
    FRound [Float(FloatOp::Round)]           "round", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FRoundEven [Float(FloatOp::RoundEven)]   "roundeven", FLOAT_1, FAST, IN_ORDER, Intrinsic, 11;
    FRint [Float(FloatOp::Rint)]             "rint", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FNearbyInt [Float(FloatOp::NearbyInt)]   "nearbyint", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FCanonicalize [Float(FloatOp::Canonicalize)] "canonicalize", FLOAT_1, FAST, IN_ORDER, Intrinsic, 0;
    FLdexp [Float(FloatOp::Ldexp)]           "ldexp", SCALE, FAST, IN_ORDER, Intrinsic, 17;
    IsFpClass [IsFpClass]                    "is.fpclass", CLASS_TEST, NONE, IN_ORDER, Intrinsic, 15;
    FpTrunc [Cast(CastOp::FpTrunc)]          "fptrunc", FLOAT_TO_FLOAT, FAST, IN_ORDER, Instruction, 0;
    FpExt [Cast(CastOp::FpExt)]              "fpext", FLOAT_TO_FLOAT, FAST, IN_ORDER, Instruction, 0;
    FpToUi [Cast(CastOp::FpToUi)]            "fptoui", FLOAT_TO_INT, NONE, IN_ORDER, Instruction, 0;
    FpToSi [Cast(CastOp::FpToSi)]            "fptosi", FLOAT_TO_INT, NONE, IN_ORDER, Instruction, 0;
    UiToFp [Cast(CastOp::UiToFp)]            "uitofp", INT_TO_FLOAT, NNEG, IN_ORDER, Instruction, 0;
    SiToFp [Cast(CastOp::SiToFp)]            "sitofp", INT_TO_FLOAT, NONE, IN_ORDER, Instruction, 0;
    PtrToInt [Cast(CastOp::PtrToInt)]        "ptrtoint", POINTER_TO_INT, NONE, IN_ORDER, Instruction, 0;
    PtrToAddr [Cast(CastOp::PtrToAddr)]      "ptrtoaddr", POINTER_TO_INT, NONE, IN_ORDER, Instruction, 22;
    IntToPtr [Cast(CastOp::IntToPtr)]        "inttoptr", INT_TO_POINTER, NONE, IN_ORDER, Instruction, 0;
    BitCast [Cast(CastOp::BitCast)]          "bitcast", BITCAST, NONE, IN_ORDER, Instruction, 0;
    AddrSpaceCast [Cast(CastOp::AddrSpaceCast)]
        "addrspacecast", SPACE_TO_SPACE, NONE, IN_ORDER, Instruction, 0;
    PtrMask [PtrMask]                        "ptrmask", MASK, NONE, IN_ORDER, Intrinsic, 10;
    Extract [ExtractElement]                 "extractelement", EXTRACT, NONE, IN_ORDER, Instruction, 0;
    Insert [InsertElement]                   "insertelement", INSERT, NONE, IN_ORDER, Instruction, 0;
    Shuffle [ShuffleVector]                  "shufflevector", SHUFFLE, NONE, IN_ORDER, Instruction, 0;
    AllAdd [Reduce(Reduction::Add)]          "vector.reduce.add", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllMul [Reduce(Reduction::Mul)]          "vector.reduce.mul", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllAnd [Reduce(Reduction::And)]          "vector.reduce.and", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllOr [Reduce(Reduction::Or)]            "vector.reduce.or", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllXor [Reduce(Reduction::Xor)]          "vector.reduce.xor", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllUMin [Reduce(Reduction::UMin)]        "vector.reduce.umin", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllUMax [Reduce(Reduction::UMax)]        "vector.reduce.umax", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllSMin [Reduce(Reduction::SMin)]        "vector.reduce.smin", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllSMax [Reduce(Reduction::SMax)]        "vector.reduce.smax", INT_REDUCE, NONE, IN_ORDER, Intrinsic, 12;
    AllFAdd [Reduce(Reduction::FAdd)]        "vector.reduce.fadd", ACCUMULATE, FAST, IN_ORDER, Intrinsic, 12;
    AllFMul [Reduce(Reduction::FMul)]        "vector.reduce.fmul", ACCUMULATE, FAST, IN_ORDER, Intrinsic, 12;
    AllFMin [Reduce(Reduction::FMin)]        "vector.reduce.fmin", FLOAT_REDUCE, FAST, IN_ORDER, Intrinsic, 12;
    AllFMax [Reduce(Reduction::FMax)]        "vector.reduce.fmax", FLOAT_REDUCE, FAST, IN_ORDER, Intrinsic, 12;
    AllFMinimum [Reduce(Reduction::FMinimum)]
        "vector.reduce.fminimum", FLOAT_REDUCE, FAST, IN_ORDER, Intrinsic, 17;
    AllFMaximum [Reduce(Reduction::FMaximum)]
        "vector.reduce.fmaximum", FLOAT_REDUCE, FAST, IN_ORDER, Intrinsic, 17;
    @with payload
    FCmp [FCmp(_) = FCmp(FloatPredicate::Oeq)] "fcmp", FCMP, FAST, COMMUTES, Instruction, 0;
    Gep [Gep(_) = Op::ptradd()]              "getelementptr", OFFSET, IN_BOUNDS, IN_ORDER, Instruction, 0;
    GetField [ExtractValue(_) = ExtractValue(Indices::new(vec![0]))]
        "extractvalue", GET_FIELD, NONE, IN_ORDER, Instruction, 0;
    SetField [InsertValue(_) = InsertValue(Indices::new(vec![0]))]
        "insertvalue", SET_FIELD, NONE, IN_ORDER, Instruction, 0;
}

impl Properties {
    const fn new(
        name: &'static str,
        signature: Signature,
        flags: Flags,
        commutes: bool,
        form: Form,
        since_llvm: u32,
    ) -> Self {
        Self { name, signature, flags, commutes, form, since_llvm }
    }
}

type Names = LazyLock<FxHashMap<&'static str, Op>>;

/// Where several operations have one name, the first keeps it.
fn names(name: fn(Op) -> Option<&'static str>) -> FxHashMap<&'static str, Op> {
    let named: Vec<_> = Op::all().filter_map(|op| Some((name(op)?, op))).collect();
    named.into_iter().rev().collect()
}

impl Op {
    pub const CODES: usize = TABLE.len();

    #[inline]
    fn properties(self) -> &'static Properties {
        &TABLE[self.code()]
    }

    /// Its name in rules and cost models: the opcode, or the intrinsic's name without `llvm.` and types.
    pub fn name(self) -> &'static str {
        self.properties().name
    }

    /// The first of [`Self::all`] that has this name.
    pub fn from_name(name: &str) -> Option<Self> {
        static BY_NAME: Names = LazyLock::new(|| names(|op| Some(op.name())));
        BY_NAME.get(name).copied()
    }

    /// The name of the intrinsic that computes it, without `llvm.` and types.
    pub fn intrinsic(self) -> Option<&'static str> {
        match self.properties().form {
            Intrinsic => Some(self.name()),
            Renamed(name) => Some(name),
            Instruction | Internal => None,
        }
    }

    pub fn from_intrinsic(name: &str) -> Option<Self> {
        static BY_INTRINSIC: Names = LazyLock::new(|| names(Op::intrinsic));
        BY_INTRINSIC.get(name).copied()
    }

    pub fn is_intrinsic(self) -> bool {
        self.intrinsic().is_some()
    }

    pub fn is_instruction(self) -> bool {
        self.properties().form == Instruction
    }

    /// For a GEP, that of [`Self::ptradd`].
    pub fn signature(self) -> &'static Signature {
        &self.properties().signature
    }

    /// The number of operands. The `i1` argument of `abs`, `ctlz` and `cttz` is a flag, not an operand.
    pub fn arity(self) -> usize {
        self.signature().operands.len()
    }

    /// The flags that it can have. A `select` has the fast-math flags only on floats.
    pub fn allowed_flags(self) -> Flags {
        self.properties().flags
    }

    /// The operation that gives the same result with its first two operands exchanged.
    #[inline]
    pub fn commuted(self) -> Option<Self> {
        match self {
            Int(IntOp::ICmp(predicate)) => Some(Int(IntOp::ICmp(predicate.swapped()))),
            FCmp(predicate) => Some(FCmp(predicate.swapped())),
            _ => self.properties().commutes.then_some(self),
        }
    }

    /// The first release of LLVM that reads it, or 0 if all do.
    pub fn since_llvm(self) -> u32 {
        self.properties().since_llvm
    }
}
