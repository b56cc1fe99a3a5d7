//! The rules that are written in Rust, because the rule language has no words for them.

mod aggregates;
mod algebra;
mod branches;
pub mod demanded;
mod floats;
pub mod fold;
mod pointers;
mod tables;
pub mod twins;
mod vectors;

pub(super) use self::algebra::ConeSearch;
use self::pointers::{constants, geps, offsets};
use super::registry::{Roots, Visits};
use super::{Rewrite, Site};
use crate::egraph::Node;
use crate::ir::CastOp::{BitCast, FpTrunc, PtrToAddr, PtrToInt};
use crate::ir::IntOp::*;
use crate::ir::Op::*;
use crate::rules::Native;

/// One function of a built-in rule. It gives up by returning `None`.
pub struct NativeRewrite {
    pub native: Native,
    pub roots: Roots,
    pub visits: Visits,
    function: fn(&mut Site<'_>, &Node) -> Option<()>,
}

const fn rule(
    native: Native,
    roots: Roots,
    function: fn(&mut Site<'_>, &Node) -> Option<()>,
) -> NativeRewrite {
    NativeRewrite { native, roots, visits: Visits::First, function }
}

impl NativeRewrite {
    /// For a rule that reads facts or alternatives, and adds the same nodes when it sees the same again.
    const fn on_all_visits(self) -> Self {
        Self { visits: Visits::All, ..self }
    }
}

/// The operations that match a pattern.
macro_rules! at {
    ($operations:pat) => {
        Roots::Operations(|op| matches!(op, $operations))
    };
}

/// In the order in which they are tried at a node.
pub static NATIVE_REWRITES: &[NativeRewrite] = &[
    rule(Native::Branches, Roots::Switch, branches::rewrite_switch),
    rule(Native::Branches, Roots::Branch, branches::invert_branch),
    rule(Native::NeedlessFreeze, at!(Int(Freeze)), fold::drop_freeze).on_all_visits(),
    rule(
        Native::Sharing,
        Roots::Operations(|op| op.is_float_math() || matches!(op, Float(_) | Int(Select))),
        fold::look_past_settling,
    ),
    rule(Native::NullChecks, at!(Int(ICmp(_))), pointers::decide_compare).on_all_visits(),
    rule(Native::PointerOrders, at!(Int(And | Or | Xor | Select)), pointers::join_compares),
    rule(
        Native::DemandedBits,
        at!(Int(And | Or | Mul | Shl | LShr | AShr | Trunc | FShl | FShr | ICmp(_))),
        demanded::skip_undemanded,
    )
    .on_all_visits(),
    rule(Native::OverflowFields, at!(Int(Overflows(_))), aggregates::compute_overflow),
    rule(Native::GepArithmetic, at!(Gep(_)), geps::merge_geps).on_all_visits(),
    rule(Native::GepArithmetic, at!(Gep(_)), geps::gather_constants),
    rule(Native::PointerCasts, at!(Cast(BitCast)), pointers::cancel_bitcasts),
    rule(Native::PointerCasts, at!(Cast(PtrToInt | PtrToAddr)), pointers::describe_address).on_all_visits(),
    rule(
        Native::ConstantExpressions,
        Roots::Operations(constants::has_expression),
        constants::offer_expression,
    )
    .on_all_visits(),
    rule(Native::ConstantExpressions, at!(Int(_) | Cast(PtrToInt)), constants::open_operands),
    rule(
        Native::GepOffsets,
        at!(Int(ICmp(_) | Select) | PtrMask | Cast(PtrToInt | PtrToAddr)),
        offsets::spell_operands,
    ),
    rule(Native::GepOffsets, at!(Int(ZExt)), offsets::spell_extended_load),
    rule(Native::GepOffsets, at!(Gep(_)), offsets::spell_gep),
    rule(Native::GepOffsets, at!(Gep(_)), offsets::scale_by_gep).on_all_visits(),
    rule(Native::Aggregates, at!(ExtractValue(_)), aggregates::find_field),
    rule(Native::Aggregates, at!(InsertValue(_)), aggregates::find_aggregate).on_all_visits(),
    rule(Native::OverflowFields, at!(ExtractValue(_)), aggregates::split_overflow),
    rule(Native::KnownBits, Roots::OnVectors, vectors::fold_known_lanes).on_all_visits(),
    rule(Native::KnownBits, Roots::OnVectors, vectors::fold_division_by_zero).on_all_visits(),
    rule(
        Native::Lanes,
        at!(InsertElement | ShuffleVector | ExtractElement | Int(Select | Trunc) | Cast(BitCast)),
        vectors::gather::gather_lanes,
    ),
    rule(Native::Lanewise, Roots::OnVectors, vectors::lanewise::scalarize),
    rule(Native::Lanewise, Roots::OnVectors, vectors::lanewise::shuffle_operands),
    rule(Native::Lanewise, Roots::OnVectors, vectors::lanewise::shuffle_result),
    rule(
        Native::FloatTests,
        at!(Int(ICmp(_) | And | Or | Xor | Select) | FCmp(_) | IsFpClass),
        floats::shorten_test,
    )
    .on_all_visits(),
    rule(Native::WholeNumbers, at!(Float(_)), floats::skip_rounding),
    rule(Native::NarrowFloats, at!(Cast(FpTrunc)), floats::narrow_arithmetic),
    rule(Native::PhiOperations, at!(Int(_) | ExtractValue(_)), twins::move_into_phi),
    rule(Native::PhiOperations, at!(Int(ICmp(_))), twins::compare_on_edges),
    rule(
        Native::PhiOperations,
        Roots::Operations(|op| op.as_int().is_some_and(|op| op.arity() > 1)),
        twins::combine_phis,
    ),
    rule(Native::ConstantLoads, Roots::Load, tables::summarize),
    rule(
        Native::ConstantLoads,
        at!(Int(ICmp(_) | Trunc | And | Or | Xor) | FCmp(_) | IsFpClass),
        tables::test_index,
    ),
    rule(Native::ConstantLoads, Roots::Load, tables::count_trailing_zeros),
    rule(Native::PhiCasts, Roots::Phi, twins::cast_after_phi),
    rule(Native::PhiOperations, Roots::Phi, twins::move_out_of_phi),
    rule(Native::TruthTable, at!(Int(And | Or | Xor)), algebra::shorten_logic),
    rule(Native::LikeTerms, at!(Int(Add | Sub | Mul | Shl | Or | Xor | ICmp(_))), algebra::collect_terms),
    rule(Native::Resubstitute, at!(Int(_)), algebra::search_cone),
];

impl Rewrite for NativeRewrite {
    fn name(&self) -> &str {
        self.native.name()
    }

    fn apply(&self, site: &mut Site<'_>) {
        let node = site.node;
        #[cfg(test)]
        let links = site.graph.links.len();
        (self.function)(site, node);
        #[cfg(test)]
        if site.graph.links.len() > links {
            let index = NATIVE_REWRITES.iter().position(|rewrite| std::ptr::eq(rewrite, self));
            FIRED.with_borrow_mut(|fired| fired.extend(index));
        }
    }
}

#[cfg(test)]
thread_local! {
    /// The entries of [`NATIVE_REWRITES`] that have offered something on this thread.
    pub static FIRED: std::cell::RefCell<std::collections::BTreeSet<usize>> = Default::default();
}
