//! How much work the rules may do.

use super::Schedule;

/// Bounds on the work for one function. They count work, never time, so results are reproducible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Budgets {
    /// E-nodes that rules may add to any function; 10000 with `--schedule fixpoint`
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().base_nodes))]
    #[cfg_attr(feature = "cli", arg(default_value_if("schedule", "fixpoint", "10000")))]
    pub base_nodes: u32,
    /// E-nodes that rules may add for each instruction, on top of that
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().nodes_per_instruction))]
    pub nodes_per_instruction: u32,
    /// Rules that may be applied one on the result of another
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().rule_depth))]
    pub rule_depth: u8,
    /// Times that a function may be saturated, each time from the last result; 8 with `--schedule fixpoint`
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().rounds))]
    #[cfg_attr(feature = "cli", arg(default_value_if("schedule", "fixpoint", "8")))]
    pub rounds: u32,
    /// Instructions up to which a function gets a slow, thorough search for shorter expressions
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().search_size))]
    pub search_size: u32,
    /// Instructions up to which a function with a new operation always gets another round
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().round_size))]
    pub round_size: u32,
    /// Alternatives of one operand that a pattern looks at in the eager schedule
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().alternatives))]
    pub alternatives: u32,
    /// Matches of one rule at one node that the eager schedule applies
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().matches))]
    pub matches: u32,
}

impl Default for Budgets {
    fn default() -> Self {
        Self {
            base_nodes: 800,
            nodes_per_instruction: 6,
            rule_depth: 5,
            rounds: 3,
            search_size: 0,
            round_size: 48,
            alternatives: 24,
            matches: 4,
        }
    }
}

impl Budgets {
    /// The defaults of the command line for `schedule`.
    pub fn for_schedule(schedule: Schedule) -> Self {
        match schedule {
            Schedule::Eager => Self::default(),
            Schedule::Fixpoint => Self { base_nodes: 10_000, rounds: 8, ..Self::default() },
        }
    }
}
