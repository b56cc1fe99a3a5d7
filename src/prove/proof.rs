//! Checks a rule at many widths.

use std::fmt;

use super::claim::Claim;
use super::counterexample::Counterexample;
use super::judge::{Checker, Effort, Judgement, judge_all, test};
use super::obligation::{Freedom, Obligation};
use super::sample::satisfy;
use super::solver::Answer;
use super::widths::{FreeWidths, Widths};
use crate::ir::Bits;
use crate::rules::Rule;

/// A rule counts as proved only if the solver finishes at every combination of these.
const SMALL: &[u32] = &[1, 2, 3, 4];
const USUAL: &[u32] = &[1, 8, 16, 32, 64];

/// Where a rule is only tested. Such widths show what holds just for powers of two, or up to 64 bits.
const UNUSUAL: &[u32] = &[5, 6, 7, 24, 33, 48, 128];

/// How many of the combinations outside the small ones a rule is tested at.
const TESTED_COMBINATIONS: usize = 24;
const SMALL_TRIES: u32 = 2048;
const WIDE_TRIES: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Proved,
    /// Proved at all small widths, but not finished at some wide ones.
    PartlyProved,
    NotModelled,
    Undecided,
    NeverApplies,
    /// A pair that has something in it which is not modelled.
    Unusable,
    Refuted,
}

impl Status {
    pub fn is_failure(self) -> bool {
        self >= Self::Undecided
    }

    /// What follows the number of rules that have it.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::PartlyProved => "proved except at widths that timed out",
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
    pub fn refuted(counterexample: &Counterexample) -> Self {
        Self { status: Status::Refuted, report: format!("wrong; {counterexample}") }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

/// Whether the widths alone do not rule out that the guards hold.
pub fn may_apply(rule: &Rule, widths: &[u32]) -> bool {
    Obligation::new(&Claim::all_of(rule, widths)[0].without_undef(), Freedom::Listed)
        .is_none_or(|obligation| obligation.circuit.decided(obligation.applies) != Some(false))
}

/// The combinations of `pool` at which the rule may apply, and that are not in `earlier`.
fn further(rule: &Rule, pool: &[u32], earlier: &[Widths]) -> Vec<Widths> {
    let mut all = FreeWidths::of(rule).combinations(pool);
    all.retain(|widths| !earlier.contains(widths) && may_apply(rule, widths));
    all
}

/// The small widths and the usual ones. For a rule that applies at neither, some at which it does.
pub fn proof_widths(rule: &Rule) -> (Vec<Widths>, Vec<Widths>) {
    let small = further(rule, SMALL, &[]);
    let mut wide = further(rule, USUAL, &small);
    if small.is_empty() && wide.is_empty() {
        wide = further(rule, &Vec::from_iter(1..=Bits::MAX_WIDTH), &[]);
        wide.truncate(TESTED_COMBINATIONS);
    }
    (small, wide)
}

/// Looks for a counterexample with no solver.
pub fn test_rule(rule: &Rule) -> Option<Counterexample> {
    let (small, wide) = proof_widths(rule);
    let spread = |all: Vec<Widths>| {
        let stride = all.len().div_ceil(TESTED_COMBINATIONS).max(1);
        all.into_iter().step_by(stride)
    };
    let unusual = further(rule, UNUSUAL, &small);
    let narrowest = if small.is_empty() { SMALL_TRIES } else { WIDE_TRIES };
    let wider = spread(wide)
        .map(|widths| (widths, narrowest))
        .chain(spread(unusual).map(|widths| (widths, WIDE_TRIES)));
    let plan = small.into_iter().map(|widths| (widths, SMALL_TRIES)).chain(wider);
    let mut plan: Vec<_> = plan.collect();
    let search = |plan: &[(Widths, u32)], with_undef| {
        plan.iter().find_map(|(widths, tries)| test_at(rule, widths, *tries, with_undef))
    };
    search(&plan, true)?;
    // The easiest counterexample to read has no `undef`, and has bytes in it.
    let free = FreeWidths::of(rule);
    plan.sort_by_key(|(widths, _)| free.pick(widths).into_iter().min() != Some(8));
    search(&plan, false).or_else(|| search(&plan, true))
}

fn test_at(rule: &Rule, widths: &[u32], tries: u32, variables_vary: bool) -> Option<Counterexample> {
    let mut claims = Claim::all_of(rule, widths).into_iter().enumerate();
    claims.find_map(|(index, claim)| {
        Some(test(&Claim { variables_vary, ..claim }, tries)?.with_note(direction(index)))
    })
}

/// What to say of a counterexample to a rule's claim of this index.
fn direction(claim: usize) -> Option<String> {
    (claim > 0).then(|| "so it does not hold from right to left; `=>` asks for one way only".into())
}

pub fn judge_at(
    rule: &Rule,
    widths: &[u32],
    checker: &mut Checker,
    effort: Effort,
) -> anyhow::Result<Judgement> {
    let claims = Claim::all_of(rule, widths);
    judge_all(
        claims
            .iter()
            .enumerate()
            .map(|(index, claim)| Ok(checker.judge(claim, effort)?.noting(direction(index)))),
    )
}

/// Whether the guards can hold at one of these widths, or none if the solver cannot tell.
fn can_apply(rule: &Rule, all: &[Widths], checker: &mut Checker) -> anyhow::Result<Option<bool>> {
    let obligation =
        |widths: &Widths| Obligation::new(&Claim::all_of(rule, widths)[0].without_undef(), Freedom::Listed);
    if all
        .iter()
        .filter_map(obligation)
        .any(|found| satisfy(&found.circuit, found.applies, WIDE_TRIES).is_some())
    {
        return Ok(Some(true));
    }
    let mut answer = Some(false);
    for found in all.iter().map(obligation) {
        match found.map(|found| checker.solve(&found.circuit, found.applies, Effort::Usual)).transpose()? {
            Some(Answer::Satisfied(_)) => return Ok(Some(true)),
            Some(Answer::Impossible) => {}
            Some(Answer::Unknown) | None => answer = None,
        }
    }
    Ok(answer)
}

pub fn prove_rule(rule: &Rule, checker: &mut Checker) -> anyhow::Result<Verdict> {
    if let Some(counterexample) = test_rule(rule) {
        return Ok(Verdict::refuted(&counterexample));
    }
    let (free, (small, wide)) = (FreeWidths::of(rule), proof_widths(rule));
    let all = [&small[..], &wide].concat();
    if can_apply(rule, &all, checker)? == Some(false) {
        let report = "never applies: its guard or its widths can never hold".into();
        return Ok(Verdict { status: Status::NeverApplies, report });
    }
    let (mut proved, mut timed_out, mut skipped) = (Vec::new(), Vec::<Widths>::new(), Vec::new());
    let required = small.len().max(1);
    for (index, widths) in all.iter().enumerate() {
        if timed_out.iter().any(|easier| easier.iter().zip(widths).all(|(a, b)| a <= b)) {
            skipped.push(widths.clone());
            continue;
        }
        match judge_at(rule, widths, checker, if index < required { Effort::Full } else { Effort::Usual })? {
            Judgement::Proved => proved.push(widths.clone()),
            Judgement::Unfinished | Judgement::Unmodelled(_) => timed_out.push(widths.clone()),
            Judgement::Refuted(counterexample) => return Ok(Verdict::refuted(&counterexample)),
        }
    }
    // A proof at widths where the guards cannot hold says nothing of the others.
    let status = match timed_out.first() {
        None => Status::Proved,
        Some(first) if all[..required].contains(first) => Status::Undecided,
        Some(_) if can_apply(rule, &proved, checker)? != Some(true) => Status::Undecided,
        Some(_) => Status::PartlyProved,
    };
    let groups = [("proved at", proved), ("timed out at", timed_out), ("so not tried at", skipped)];
    let groups = groups.iter().filter(|(_, list)| !list.is_empty());
    let parts: Vec<_> = groups.map(|(label, list)| format!("{label} {}", free.describe(list))).collect();
    let prefix = if status == Status::Undecided { "undecided: " } else { "" };
    Ok(Verdict { status, report: format!("{prefix}{}", parts.join("; ")) })
}
