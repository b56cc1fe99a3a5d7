//! What a run is asked to do.

use crate::cost::CostModel;
use crate::passes::Pass;
use crate::rules::RuleSet;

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
    /// The release of LLVM that has to read the output; by default 22, or 14 for typed pointers.
    pub llvm_version: Option<u32>,
    /// How to choose between alternatives.
    pub extractor: Extractor,
    /// Seeds [`Extractor::Random`].
    pub seed: u64,
    /// Bounds on the work for one function.
    pub budgets: Budgets,
}

/// How to choose between the alternatives in an e-graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Extractor {
    /// Start from the input and take each change that lowers the cost.
    #[default]
    Greedy,
    /// Solve for the optimum where the function is small enough.
    Ilp,
    /// Choose arbitrarily, whatever it costs. The output is right all the same.
    Random,
}

/// Bounds on the work for one function. They count work, never time, so results are reproducible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::Args)]
#[non_exhaustive]
pub struct Budgets {
    /// E-nodes that rules may add to any function
    #[arg(long, value_name = "N", default_value_t = Self::default().base_nodes)]
    pub base_nodes: u32,
    /// E-nodes that rules may add for each instruction, on top of that
    #[arg(long, value_name = "N", default_value_t = Self::default().nodes_per_instruction)]
    pub nodes_per_instruction: u32,
    /// Rules that may be applied one on the result of another
    #[arg(long, value_name = "N", default_value_t = Self::default().rule_depth)]
    pub rule_depth: u8,
    /// Times that a function may be saturated, each time from the last result
    #[arg(long, value_name = "N", default_value_t = Self::default().rounds)]
    pub rounds: u32,
    /// Instructions up to which a function is searched thoroughly for shorter expressions
    #[arg(long, value_name = "N", default_value_t = Self::default().search_size)]
    pub search_size: u32,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { base_nodes: 400, nodes_per_instruction: 6, rule_depth: 5, rounds: 3, search_size: 10 }
    }
}
