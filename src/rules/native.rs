//! The names of what is written in Rust and can be left out, by which a rule set has it or does without.
//!
//! Only some of these are rewrites, which the registry tries at the nodes of an e-graph. The others are steps of
//! the lowering or of the clean-up, which ask the registry whether their name is in force.

macro_rules! natives {
    ($($stage:literal { $($variant:ident $name:literal $purpose:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Native {
            Constants,
            Sharing,
            $($($variant,)*)*
        }

        /// The name and the purpose of each that can be left out.
        pub const NATIVE_RULES: &[(&str, &str)] = &[$($(($name, concat!($stage, ": ", $purpose)),)*)*];

        impl Native {
            pub const ALL: &[Self] = &[Self::Constants, Self::Sharing, $($(Self::$variant,)*)*];

            /// Those of the first stage.
            #[cfg(test)]
            pub const REWRITES: &[Self] = [$(&[$(Self::$variant),*] as &[Self]),*][0];

            pub fn name(self) -> &'static str {
                match self {
                    Self::Constants => "fold-constants",
                    Self::Sharing => "share",
                    $($(Self::$variant => $name,)*)*
                }
            }
        }
    };
}

natives! {
    "rewrite" {
        KnownBits "known-bits" "replaces a value whose bits and range leave one possibility",
        DemandedBits "demanded-bits" "skips operations that change only bits which their user ignores",
        NeedlessFreeze "needless-freeze" "drops a freeze of a value that is neither poison nor undef",
        ConstantLoads "constant-loads" "reads the initializers of constant globals",
        GepArithmetic "gep-arithmetic" "merges GEPs, and drops one that adds nothing",
        GepOffsets "gep-offsets" "spells out a GEP as a `ptradd` for the rules, and folds a product back into one",
        PointerCasts "pointer-casts" "cancels bitcasts, and gives a ptrtoint the known bits of the address",
        NullChecks "null-checks" "decides a compare of pointers by what is known of their addresses",
        PointerOrders "pointer-orders" "makes one compare of logic on several of the same two pointers",
        ConstantExpressions "constant-expressions" "makes constant expressions of addresses, and opens them for the rules",
        Aggregates "aggregates" "finds fields in aggregates, and aggregates that are rebuilt",
        OverflowFields "overflow-fields" "relates llvm.*.with.overflow to its two results",
        Lanes "vector-lanes" "shortens a web of insertions, extractions, shuffles and bitcasts",
        Lanewise "lanewise" "exchanges an operation on each lane with a shuffle or an extraction",
        Branches "branch-operands" "rewrites the operand of a switch or branch with its targets",
        FloatTests "float-tests" "gives a test of one float its shortest form",
        WholeNumbers "whole-numbers" "drops the rounding of a float that has no fraction",
        NarrowFloats "narrow-floats" "does arithmetic in the type that its operands come from and its result goes to",
        TruthTable "truth-table" "gives bit logic on up to three values its shortest form",
        LikeTerms "like-terms" "collects like terms in sums and equations",
        Resubstitute "resubstitute" "finds a shorter way to compute a value from its neighbours, and proves it",
        PhiCasts "phi-casts" "makes a PHI of casts a cast of a PHI",
        PhiOperations "phi-operations" "moves an operation into a PHI's operands, or out of them",
    }
    "step of lowering" {
        RegionFacts "region-facts" "learns from branches and llvm.assume",
        LoadReuse "load-reuse" "reuses what was loaded or stored on each way to a load, if nothing may have written since",
        PhiAsSelect "phi-as-select" "offers a select for a PHI that a branch decides",
        DeadCases "dead-cases" "drops the cases of a switch that its operand cannot have",
        DemandedClasses "demanded-classes" "skips what gives only floats that nofpclass rules out",
        CastBack "cast-back" "gets a value from its narrowed or widened form",
    }
    "step of the clean-up" {
        UnreadAllocas "unread-allocas" "drops an alloca that is only written, with the writes",
        PrivateAllocas "private-allocas" "turns an alloca that nothing else sees into SSA values, and decides its compares",
        DeadStores "dead-stores" "drops a write that changes nothing, or that is overwritten before it is read",
        SimpleAccesses "simple-accesses" "simplifies copies, fills, stores and stack intrinsics by their operands",
        PointerUses "pointer-uses" "skips a null that a use rules out, and needless invariant.group barriers",
        BranchHints "branch-hints" "turns llvm.expect into the weights of the branch that it decides",
        SinkLoads "sink-loads" "turns a PHI of loads into one load",
    }
}

impl Native {
    /// Whether it is in force whatever the rule set.
    pub fn is_essential(self) -> bool {
        matches!(self, Self::Constants | Self::Sharing)
    }
}
