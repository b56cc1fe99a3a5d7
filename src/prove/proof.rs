//! Checks a rule at many types.

use std::fmt;

use super::circuit::Numbers;
use super::claim::{Claim, flags_of, flags_under};
use super::counterexample::Counterexample;
use super::judge::{Checker, Effort, Judgement, judge_all, test};
use super::obligation::{Freedom, Obligation};
use super::sample::satisfy;
use super::solver::Answer;
use super::typing::{Parameters, Tier, Typing};
use crate::ir::Flags;
use crate::rules::Rule;

/// How many of the typings outside the small ones a rule is tested at.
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
    fn of_fault(fault: &Judgement) -> Self {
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

/// A rule without `...`, and the numbers that its floats are taken for.
#[derive(Clone, Copy)]
pub struct Proof<'a> {
    pub rule: &'a Rule,
    pub numbers: Numbers,
}

impl<'a> Proof<'a> {
    pub fn exact(rule: &'a Rule) -> Self {
        Self { rule, numbers: Numbers::Floats }
    }

    pub fn parameters(self) -> Parameters<'a> {
        Parameters::of(self.rule, self.numbers)
    }

    pub fn claims(self, typing: &'a Typing) -> Vec<Claim<'a>> {
        Claim::all_of(self.rule, typing, self.numbers)
    }

    /// The simplest obligation, which is enough to tell whether the rule applies.
    fn plain(self, typing: &Typing) -> Option<Obligation> {
        Obligation::new(&self.claims(typing)[0].without_undef(), Freedom::Listed).ok()
    }

    /// Whether the types alone do not rule out that the guards hold.
    pub fn may_apply(self, typing: &Typing) -> bool {
        self.plain(typing)
            .is_none_or(|obligation| obligation.encoder.circuit.decided(obligation.applies) != Some(false))
    }

    /// The typings of a tier at which the rule may apply, and that are not in `earlier`.
    fn further(self, tier: Tier, earlier: &[Typing]) -> Vec<Typing> {
        self.parameters().typings(tier, |typing| !earlier.contains(typing) && self.may_apply(typing))
    }

    /// The small typings and the usual ones. For a rule that applies at neither, some at which it does.
    pub fn typings(self) -> (Vec<Typing>, Vec<Typing>) {
        let small = self.further(Tier::Small, &[]);
        let mut wide = self.further(Tier::Usual, &small);
        if small.is_empty() && wide.is_empty() {
            wide = self.further(Tier::Remaining, &[]);
            wide.truncate(TESTED_COMBINATIONS);
        }
        (small, wide)
    }

    /// Looks for a fault with no solver, in each of the rules that this one stands for by passing on flags.
    fn test(self) -> Option<Judgement> {
        let instances = self.rule.flag_instances();
        let proofs = || instances.iter().map(|rule| Proof { rule, numbers: self.numbers });
        if let Some(fault) = proofs().find_map(Proof::gained_flag) {
            return Some(fault);
        }
        let (small, wide) = self.typings();
        let spread = |all: Vec<Typing>| {
            let stride = all.len().div_ceil(TESTED_COMBINATIONS).max(1);
            all.into_iter().step_by(stride)
        };
        let unusual = self.further(Tier::Unusual, &[&small[..], &wide].concat());
        // A rule with lanes or memory has many typings, and at none can all its inputs be tried.
        let (thorough, brief) = if self.rule.is_lanewise() {
            (SMALL_TRIES, WIDE_TRIES)
        } else {
            (WIDE_TRIES / 2, WIDE_TRIES / 4)
        };
        let narrowest = if small.is_empty() { thorough } else { brief };
        let wider = spread(wide)
            .map(|typing| (typing, narrowest))
            .chain(spread(unusual).map(|typing| (typing, brief)));
        let mut plan: Vec<_> = small.into_iter().map(|typing| (typing, thorough)).chain(wider).collect();
        let search = |plan: &[(Typing, u32)], variables_vary| {
            plan.iter().find_map(|(typing, tries)| {
                let tries = (tries / instances.len() as u32).max(WIDE_TRIES / 4);
                proofs()
                    .flat_map(|proof| proof.claims(typing))
                    .find_map(|claim| test(&Claim { variables_vary, ..claim }, tries))
            })
        };
        let first = search(&plan, true)?;
        // The easiest counterexample to read has no `undef`, and familiar types.
        let parameters = self.parameters();
        plan.sort_by_key(|(typing, _)| !parameters.is_familiar(typing));
        [false, true]
            .into_iter()
            .find_map(|varies| search(&plan, varies).filter(Judgement::is_refuted))
            .or(Some(first))
    }

    pub fn judge_at(
        self,
        typing: &Typing,
        checker: &mut Checker,
        effort: Effort,
    ) -> anyhow::Result<Judgement> {
        judge_all(self.claims(typing).iter().map(|claim| checker.judge(claim, effort)))
    }

    /// Whether the guards can hold at one of these typings, or none if the solver cannot tell.
    fn can_apply(self, all: &[Typing], checker: &mut Checker) -> anyhow::Result<Option<bool>> {
        let is_seen =
            |found: Obligation| satisfy(&found.encoder.circuit, found.applies, WIDE_TRIES).is_some();
        if all.iter().filter_map(|typing| self.plain(typing)).any(is_seen) {
            return Ok(Some(true));
        }
        let mut answer = Some(false);
        for found in all.iter().map(|typing| self.plain(typing)) {
            match found
                .map(|found| checker.solve(&found.encoder.circuit, found.applies, Effort::Usual))
                .transpose()?
            {
                Some(Answer::Satisfied(_)) => return Ok(Some(true)),
                Some(Answer::Impossible) => {}
                Some(Answer::Unknown) | None => answer = None,
            }
        }
        Ok(answer)
    }

    /// The same rule over the reals, if its flags allow a rewrite that is right only there.
    pub fn over_the_reals(self) -> Option<Self> {
        let proof = Self { numbers: Numbers::Reals, ..self };
        flags_under(self.rule, self.rule.pattern, None).intersects(Flags::REWRITES).then_some(())?;
        let (small, wide) = proof.typings();
        proof
            .plain(small.first().or(wide.first())?)
            .is_none_or(|obligation| obligation.encoder.may_rewrite())
            .then_some(proof)
    }

    /// A flag of the replacement whose meaning the proof does not see, and that the pattern lacks.
    pub fn gained_flag(self) -> Option<Judgement> {
        let rule = self.rule;
        let added = flags_under(rule, rule.replacement, Some(rule.pattern));
        let mut gained = (added - flags_under(rule, rule.pattern, None)) & Flags::REWRITES;
        if self.numbers == Numbers::Reals {
            gained |= (added - flags_of(rule, rule.pattern)) & (Flags::FAST - Flags::REWRITES);
        }
        Some(Judgement::Unmodelled(format!(
            "`{}` where only the replacement has it",
            gained.keywords().next()?
        )))
    }
}

/// Looks for a fault with no solver, and says which numbers the rule has to be proved for.
fn test_instances(rule: &Rule) -> (Numbers, Option<Judgement>) {
    match Proof::exact(rule).test() {
        Some(_) if Proof::exact(rule).over_the_reals().is_some() => {
            (Numbers::Reals, Proof { rule, numbers: Numbers::Reals }.test())
        }
        fault => (Numbers::Floats, fault),
    }
}

/// Looks with no solver for a counterexample, or for a fault that rests on what is not modelled.
pub fn test_rule(rule: &Rule) -> Option<Judgement> {
    test_instances(rule).1
}

pub fn prove_rule(rule: &Rule, checker: &mut Checker) -> anyhow::Result<Verdict> {
    let (numbers, fault) = test_instances(rule);
    if let Some(fault) = fault {
        return Ok(Verdict::of_fault(&fault));
    }
    let verdict = prove_over(rule, numbers, checker)?;
    if numbers == Numbers::Floats
        && verdict.status.is_failure()
        && Proof::exact(rule).over_the_reals().is_some()
    {
        return match (Proof { rule, numbers: Numbers::Reals }).test() {
            Some(fault) => Ok(Verdict::of_fault(&fault)),
            None => prove_over(rule, Numbers::Reals, checker),
        };
    }
    Ok(verdict)
}

fn prove_over(rule: &Rule, numbers: Numbers, checker: &mut Checker) -> anyhow::Result<Verdict> {
    let instances = rule.flag_instances();
    let first = Proof { rule: &instances[0], numbers };
    let (small, wide) = first.typings();
    let all = [&small[..], &wide].concat();
    if first.can_apply(&all, checker)? == Some(false) {
        let report = "never applies: its guard or its widths can never hold".into();
        return Ok(Verdict { status: Status::NeverApplies, report });
    }
    let (mut proved, mut timed_out, mut skipped) = (Vec::new(), Vec::<Typing>::new(), Vec::new());
    let required = small.len().max(1);
    for (index, typing) in all.iter().enumerate() {
        if timed_out.iter().any(|easier| easier.is_easier_than(typing)) {
            skipped.push(typing.clone());
            continue;
        }
        let effort = if index < required { Effort::Full } else { Effort::Usual };
        let mut judgements =
            instances.iter().map(|rule| Proof { rule, numbers }.judge_at(typing, checker, effort));
        match judgements.find(|judgement| !matches!(judgement, Ok(Judgement::Proved))).transpose()? {
            None => proved.push(typing.clone()),
            Some(Judgement::Unfinished) => timed_out.push(typing.clone()),
            Some(fault) => return Ok(Verdict::of_fault(&fault)),
        }
    }
    // A proof at types where the guards cannot hold says nothing of the others.
    let status = match timed_out.first() {
        None => Status::Proved,
        Some(earliest) if all[..required].contains(earliest) => Status::Undecided,
        Some(_) if first.can_apply(&proved, checker)? != Some(true) => Status::Undecided,
        Some(_) => Status::PartlyProved,
    };
    let report = match (numbers, status) {
        (Numbers::Reals, Status::Proved) => "proved over the reals, as its fast-math flags allow".into(),
        (Numbers::Reals, _) => {
            "it does not hold for floats, and the solver does not prove it over the reals".into()
        }
        (Numbers::Floats, _) => {
            let groups = [("proved at", proved), ("timed out at", timed_out), ("so not tried at", skipped)];
            let groups = groups.iter().filter(|(_, list)| !list.is_empty());
            let parts = groups.map(|(label, list)| format!("{label} {}", first.parameters().describe(list)));
            parts.collect::<Vec<_>>().join("; ")
        }
    };
    let status =
        if numbers == Numbers::Reals && status != Status::Proved { Status::Undecided } else { status };
    Ok(Verdict {
        status,
        report: if status == Status::Undecided { format!("undecided: {report}") } else { report },
    })
}
