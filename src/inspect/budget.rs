//! The bounds that can stop the rules, by the names that reports give them.

use std::fmt;

use serde::Serialize;

use crate::rewrite::Limits;

/// What kept the rules from doing more: one of the [`Budgets`](crate::Budgets), or the schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Budget {
    /// The last round still changed the function.
    Rounds,
    /// Rules were applied one on another as often as they may.
    RuleDepth,
    /// The e-graph had as many nodes as it may.
    Nodes,
    /// The function changed, but is too large to get another round.
    RoundSize,
    /// A value had more alternatives than a pattern may look at.
    Alternatives,
    /// A rule had more matches at one node than are applied.
    Matches,
    /// Resubstitution or the solver for orders left a search out, or gave it up.
    Search,
    /// A rule matches at a node that the eager schedule had left by then.
    Schedule,
}

impl Budget {
    pub(super) fn all_of(limits: Limits) -> impl Iterator<Item = Self> {
        [
            (Limits::NODES, Self::Nodes),
            (Limits::RULE_DEPTH, Self::RuleDepth),
            (Limits::ALTERNATIVES, Self::Alternatives),
            (Limits::MATCHES, Self::Matches),
            (Limits::SEARCH, Self::Search),
            (Limits::SCHEDULE, Self::Schedule),
        ]
        .into_iter()
        .filter_map(move |(limit, budget)| limits.contains(limit).then_some(budget))
    }

    /// Its name, what to do about it, and a number that is greater the more it tends to matter.
    fn description(self) -> (&'static str, &'static str, u8) {
        match self {
            Self::Nodes => ("nodes", "raise --base-nodes or --nodes-per-instruction", 7),
            Self::RuleDepth => ("rule-depth", "raise --rule-depth", 6),
            Self::Rounds => ("rounds", "raise --rounds", 5),
            Self::RoundSize => ("round-size", "raise --round-size", 4),
            Self::Alternatives => ("alternatives", "raise --alternatives", 3),
            Self::Matches => ("matches", "raise --matches", 2),
            Self::Schedule => ("schedule", "try --schedule fixpoint", 1),
            Self::Search => ("search", "raise --search-size", 0),
        }
    }

    pub(super) fn remedy(self) -> &'static str {
        self.description().1
    }

    pub(super) fn weight(self) -> u8 {
        self.description().2
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.description().0)
    }
}
