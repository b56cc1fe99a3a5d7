//! What a run is asked to do.

use std::sync::Arc;

use super::Pass;
use crate::cost::{CostModel, Processor};
use crate::extract::Extractor;
use crate::extract::public::Extract;
use crate::rewrite::Rewrite;
use crate::rules::RuleSet;
use crate::schedule::{Budgets, Schedule};

/// How to optimize. Start from [`Options::default`] and set what differs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The rules in force; by default the built-in ones.
    pub rules: RuleSet,
    /// By default the model of the module's target.
    pub cost: Option<CostModel>,
    /// The passes to run, each unconditionally; by default the standard pipeline.
    pub passes: Option<Vec<Pass>>,
    /// Replaces the module's target triple.
    pub triple: Option<String>,
    /// Chooses the parts of the cost model, beside what each function says of its processor.
    pub processor: Processor,
    /// The release of LLVM that has to read the output; by default 22, or 14 for typed pointers.
    pub llvm_version: Option<u32>,
    /// How to choose between alternatives.
    pub extractor: Extractor,
    /// An extractor of your own, which takes the place of `extractor`.
    pub custom_extractor: Option<Arc<dyn Extract>>,
    /// Seeds [`Extractor::Random`].
    pub seed: u64,
    /// When rules are tried. [`Budgets::for_schedule`] has budgets that suit each schedule.
    pub schedule: Schedule,
    /// Takes every value of the input to be neither `undef` nor poison. The output is right only if that is true.
    pub assume_noundef: bool,
    /// Rules written in Rust that are in force beside `rules`. They are taken on trust.
    pub rewrites: Vec<Arc<dyn Rewrite>>,
    /// Rewrites each match of `rules` in the input as it is written, whatever it costs, and changes nothing else.
    pub only_applies: bool,
    /// Bounds on the work for one function.
    pub budgets: Budgets,
}
