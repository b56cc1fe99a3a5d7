//! How much work the rules may do.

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
