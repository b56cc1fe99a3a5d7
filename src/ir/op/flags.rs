//! The flags of operations.

use serde::{Deserialize, Serialize};

use super::{CastOp, IntOp, Op};

bitflags::bitflags! {
    /// Promises about an operation. Dropping one is always a refinement.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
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
        /// The fast-math flags that permit rewrites, and say nothing about the values.
        const REWRITES = Self::REASSOC.bits() | Self::ARCP.bits() | Self::CONTRACT.bits() | Self::AFN.bits();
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

    /// With the flags that these imply: `inbounds` says `nusw` too.
    pub fn with_implied(self) -> Self {
        if self.contains(Self::INBOUNDS) { self | Self::NUSW } else { self }
    }

    /// Without the flags that others among them imply, as LLVM writes them.
    pub fn without_implied(self) -> Self {
        if self.contains(Self::INBOUNDS) { self - Self::NUSW } else { self }
    }

    /// The flags that hold wherever these or `other` do.
    pub fn shared_with(self, other: Self) -> Self {
        (self.with_implied() & other.with_implied()).without_implied()
    }

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(_, spelling)| *spelling == keyword).map(|(flag, _)| *flag)
    }

    pub fn keywords(mut self) -> impl Iterator<Item = &'static str> {
        Self::SPELLINGS.iter().filter_map(move |&(flag, spelling)| {
            if !self.contains(flag) {
                return None;
            }
            self -= flag;
            Some(spelling)
        })
    }

    /// Those of these flags that release `version` of LLVM reads on `op`.
    pub fn readable_by(self, version: u32, op: Op) -> Self {
        let newer = match op {
            Op::Int(IntOp::Select) => (9, Self::FAST),
            Op::Cast(CastOp::UiToFp) => (19, Self::NNEG),
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => (20, Self::FAST),
            Op::Int(IntOp::Trunc) | Op::Gep(_) => (19, Self::NUW | Self::NSW | Self::NUSW),
            _ => (0, Self::empty()),
        };
        let arrivals = [(18, Self::DISJOINT | Self::NNEG), (20, Self::SAMESIGN), newer];
        arrivals.into_iter().filter(|(since, _)| version < *since).fold(self, |left, (_, newer)| left - newer)
    }
}
