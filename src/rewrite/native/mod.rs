//! The rules that are written in Rust, because the rule language has no words for them.

mod aggregates;
mod algebra;
mod branches;
mod demanded;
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

/// In the order in which they are tried at a node.
pub static NATIVE_REWRITES: &[NativeRewrite] = &[
    rule(Native::Branches, Roots::SWITCH, branches::rewrite_switch),
    rule(Native::Branches, Roots::BRANCH, branches::invert_branch),
    rule(Native::NeedlessFreeze, Roots::INTEGER, fold::drop_freeze).on_all_visits(),
    rule(Native::Sharing, Roots::OTHER_OPERATION, fold::look_past_settling),
    rule(Native::NullChecks, Roots::INTEGER, pointers::decide_compare).on_all_visits(),
    rule(Native::PointerOrders, Roots::INTEGER, pointers::join_compares),
    rule(Native::DemandedBits, Roots::INTEGER, demanded::skip_undemanded).on_all_visits(),
    rule(Native::OverflowFields, Roots::INTEGER, aggregates::compute_overflow),
    rule(Native::PhiCasts, Roots::INTEGER, twins::cast_phi),
    rule(Native::GepArithmetic, Roots::OTHER_OPERATION, geps::merge_geps).on_all_visits(),
    rule(Native::GepArithmetic, Roots::OTHER_OPERATION, geps::gather_constants),
    rule(Native::PointerCasts, Roots::OTHER_OPERATION, pointers::cancel_bitcasts),
    rule(Native::PointerCasts, Roots::OTHER_OPERATION, pointers::describe_address).on_all_visits(),
    rule(Native::ConstantExpressions, Roots::OPERATION, constants::offer_expression).on_all_visits(),
    rule(Native::ConstantExpressions, Roots::OPERATION, constants::open_operands),
    rule(Native::GepOffsets, Roots::OPERATION, offsets::spell_operands),
    rule(Native::GepOffsets, Roots::INTEGER, offsets::spell_extended_load),
    rule(Native::GepOffsets, Roots::OTHER_OPERATION, offsets::spell_gep),
    rule(Native::GepOffsets, Roots::OTHER_OPERATION, offsets::scale_by_gep).on_all_visits(),
    rule(Native::Aggregates, Roots::OTHER_OPERATION, aggregates::find_field),
    rule(Native::Aggregates, Roots::OTHER_OPERATION, aggregates::find_aggregate).on_all_visits(),
    rule(Native::OverflowFields, Roots::OTHER_OPERATION, aggregates::split_overflow),
    rule(Native::KnownBits, Roots::ON_VECTORS, vectors::fold_known_lanes).on_all_visits(),
    rule(Native::KnownBits, Roots::ON_VECTORS, vectors::fold_division_by_zero).on_all_visits(),
    rule(Native::Lanes, Roots::OPERATION, vectors::gather::gather_lanes),
    rule(Native::DemandedLanes, Roots::ON_VECTORS, vectors::demanded::skip_undemanded),
    rule(Native::Lanewise, Roots::ON_VECTORS, vectors::lanewise::scalarize),
    rule(Native::Lanewise, Roots::ON_VECTORS, vectors::lanewise::shuffle_operands),
    rule(Native::Lanewise, Roots::ON_VECTORS, vectors::lanewise::shuffle_result),
    rule(Native::FloatTests, Roots::OPERATION, floats::shorten_test).on_all_visits(),
    rule(Native::WholeNumbers, Roots::OTHER_OPERATION, floats::skip_rounding),
    rule(Native::NarrowFloats, Roots::OTHER_OPERATION, floats::narrow_arithmetic),
    rule(Native::PhiOperations, Roots::OPERATION, twins::move_into_phi),
    rule(Native::PhiOperations, Roots::INTEGER, twins::compare_on_edges),
    rule(Native::PhiOperations, Roots::INTEGER, twins::combine_phis),
    rule(Native::ConstantLoads, Roots::LOAD, tables::summarize),
    rule(Native::ConstantLoads, Roots::OPERATION, tables::test_index),
    rule(Native::ConstantLoads, Roots::LOAD, tables::count_trailing_zeros),
    rule(Native::PhiCasts, Roots::PHI, twins::cast_after_phi),
    rule(Native::PhiOperations, Roots::PHI, twins::move_out_of_phi),
    rule(Native::TruthTable, Roots::INTEGER, algebra::shorten_logic),
    rule(Native::LikeTerms, Roots::INTEGER, algebra::collect_terms),
    rule(Native::Resubstitute, Roots::INTEGER, algebra::search_cone),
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
