//! What `prove` says of one rule or pair.

use std::fmt;

use crate::decide::Counterexample;
use crate::decide::Judgement;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Proved,
    /// Proved, but the optimizer cannot apply it.
    Idle,
    /// Proved at all small types, and only tested at some wide ones.
    PartlyProved,
    /// A rule in Rust.
    NotModelled,
    Undecided,
    NeverApplies,
    /// A pair that has something in it which is not modelled.
    Unusable,
    Refuted,
}

impl Status {
    pub fn is_proved(self) -> bool {
        self <= Self::Idle
    }

    /// What follows the number of rules that have it.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Idle => "proved but unable to fire",
            Self::PartlyProved => "proved except at types that timed out",
            Self::NotModelled => "not modelled",
            Self::Undecided => "undecided",
            Self::NeverApplies => "never applicable",
            Self::Unusable => "without a verdict",
            Self::Refuted => "wrong",
        }
    }
}

/// What became of one rule or pair. It prints as the report on it.
#[derive(Debug)]
pub struct Verdict {
    pub status: Status,
    pub report: String,
}

impl Verdict {
    pub(super) fn of_fault(fault: &Judgement) -> Self {
        match fault {
            Judgement::Refuted(counterexample) => Self::refuted(counterexample),
            Judgement::Unmodelled(cause) => Self {
                status: Status::Undecided,
                report: format!("undecided: the prover does not model {cause}"),
            },
            Judgement::Proved | Judgement::Unfinished => unreachable!("these are no faults"),
        }
    }

    pub fn refuted(counterexample: &Counterexample) -> Self {
        Self { status: Status::Refuted, report: format!("wrong; {counterexample}") }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}
