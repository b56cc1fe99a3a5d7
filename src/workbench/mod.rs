//! Experiments with rules and cost models: looking inside a run, and measuring what it is worth.

mod bisect;
mod budget;
mod compare;
mod corpus;
mod find;
mod inspect;
mod known;
mod machine;
mod mine;
mod names;
mod neutral;
mod pick;
mod places;
mod progress;
mod shard;
mod statistics;
mod table;
mod trial;
mod tune;
mod weights;

use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher};

pub use self::bisect::bisect;
pub use self::budget::Budget;
pub use self::compare::{ComparisonShare, Experiment};
pub use self::corpus::{Failure, files as corpus_files};
pub use self::find::{Pattern, SightingsShare};
pub use self::inspect::{Questions, inspect, join_pairs, optimize_with_statistics};
pub use self::machine::Machine;
pub use self::mine::{Harvest, Memo, Miner, Mining, MiningShare};
#[cfg(test)]
pub use self::neutral::Change;
pub use self::pick::{Effort, pick_by_llc};
pub use self::progress::Progress;
pub use self::shard::{Part, Shard};
pub use self::statistics::{FunctionStatistics, RuleStatistics, Statistics};
pub use self::trial::try_on_its_source;
pub use self::tune::tune;
pub use self::weights::to_toml;
use crate::driver::Context;
use crate::ir::Function;

/// What a function costs, in hundredths.
fn price_of(function: &Function, context: Context<'_>) -> u64 {
    context.for_function(function).cost.price_function(function, context.module).total
}

/// A price as cost-model files write it.
fn in_units(hundredths: f64) -> f64 {
    hundredths.round() / 100.0 + 0.0
}

/// The change from `before` to `after`, with its sign.
fn percent(before: f64, after: f64) -> String {
    format!("{:+.2}%", if before == 0.0 { 0.0 } else { (after / before - 1.0) * 100.0 })
}

/// A number with its noun, as in `1 site` and `2 sites`.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Tells texts apart without keeping them.
fn fingerprint(text: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

/// A function's name without the quotes that LLVM puts around an unusual one.
fn bare_name(function: &Function) -> &'static str {
    function.name.as_str().trim_matches('"')
}
