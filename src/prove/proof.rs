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

/// A rule, and the numbers that its floats are taken for.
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

    /// The rules whose claims together are those of this one.
    fn instances(self) -> Vec<Rule> {
        match self.numbers {
            Numbers::Floats => vec![self.rule.clone()],
            Numbers::Reals => self.rule.flag_instances(),
        }
    }

    /// Looks for a fault with no solver, except at the typings where the rule is `proved`.
    fn test(self, (small, wide): (Vec<Typing>, Vec<Typing>), proved: &[Typing]) -> Option<Judgement> {
        let instances = self.instances();
        let proofs = || instances.iter().map(|rule| Proof { rule, numbers: self.numbers });
        if let Some(fault) = proofs().find_map(Proof::gained_flag) {
            return Some(fault);
        }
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
        let open: Vec<_> = plan.iter().filter(|(typing, _)| !proved.contains(typing)).cloned().collect();
        let first = search(&open, true)?;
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

    /// Asks the solver at each typing in turn, and stops at a fault. The first `required` get its full effort.
    fn cover(
        self,
        all: &[Typing],
        required: usize,
        checker: &mut Checker,
    ) -> anyhow::Result<(Coverage, Option<Judgement>)> {
        let (instances, mut coverage) = (self.instances(), Coverage::default());
        for (index, typing) in all.iter().enumerate() {
            if coverage.timed_out.iter().any(|easier| easier.is_easier_than(typing)) {
                coverage.skipped.push(typing.clone());
                continue;
            }
            let effort = if index < required { Effort::Full } else { Effort::Usual };
            let mut judgements =
                instances.iter().map(|rule| Proof { rule, ..self }.judge_at(typing, checker, effort));
            match judgements.find(|judgement| !matches!(judgement, Ok(Judgement::Proved))).transpose()? {
                None => coverage.proved.push(typing.clone()),
                Some(Judgement::Unfinished) => coverage.timed_out.push(typing.clone()),
                fault => return Ok((coverage, fault)),
            }
        }
        Ok((coverage, None))
    }

    fn prove(self, checker: &mut Checker) -> anyhow::Result<Verdict> {
        let (small, wide) = self.typings();
        let (all, required) = ([&small[..], &wide].concat(), small.len().max(1));
        let (coverage, fault) = self.cover(&all, required, checker)?;
        // Trying inputs reaches the typings that the solver does not, and finds the plainer counterexample.
        let faults = [self.test((small, wide), &coverage.proved), fault];
        if let Some(fault) = faults.iter().flatten().min_by_key(|fault| !fault.is_refuted()) {
            return Ok(Verdict::of_fault(fault));
        }
        if self.can_apply(&all, checker)? == Some(false) {
            let report = "never applies: its guard or its widths can never hold".into();
            return Ok(Verdict { status: Status::NeverApplies, report });
        }
        let status = match coverage.timed_out.first() {
            None => Status::Proved,
            Some(_) if self.numbers == Numbers::Reals => Status::Undecided,
            Some(earliest) if all[..required].contains(earliest) => Status::Undecided,
            // A proof at types where the guards cannot hold says nothing of the others.
            Some(_) if self.can_apply(&coverage.proved, checker)? != Some(true) => Status::Undecided,
            Some(_) => Status::PartlyProved,
        };
        let report = match (self.numbers, status) {
            (Numbers::Floats, _) => coverage.describe(&self.parameters()),
            (Numbers::Reals, Status::Proved) => "proved over the reals, as its fast-math flags allow".into(),
            (Numbers::Reals, _) => {
                "it does not hold for floats, and the solver does not prove it over the reals".into()
            }
        };
        let report = if status == Status::Undecided { format!("undecided: {report}") } else { report };
        Ok(Verdict { status, report })
    }
}

/// What the solver made of each typing of a rule.
#[derive(Default)]
struct Coverage {
    proved: Vec<Typing>,
    timed_out: Vec<Typing>,
    /// Those that are harder than one that timed out.
    skipped: Vec<Typing>,
}

impl Coverage {
    fn describe(&self, parameters: &Parameters) -> String {
        let groups = [
            ("proved at", &self.proved),
            ("timed out at", &self.timed_out),
            ("so not tried at", &self.skipped),
        ];
        let groups = groups.iter().filter(|(_, list)| !list.is_empty());
        Vec::from_iter(groups.map(|(label, list)| format!("{label} {}", parameters.describe(list))))
            .join("; ")
    }
}

/// Looks with no solver for a counterexample, or for a fault that rests on what is not modelled.
pub fn test_rule(rule: &Rule) -> Option<Judgement> {
    let (exact, test) = (Proof::exact(rule), |proof: Proof| proof.test(proof.typings(), &[]));
    let fault = test(exact)?;
    exact.over_the_reals().map_or(Some(fault), test)
}

/// Proves a rule for floats, and if that fails and its flags allow it, over the reals.
pub fn prove_rule(rule: &Rule, checker: &mut Checker) -> anyhow::Result<Verdict> {
    let exact = Proof::exact(rule);
    let Some(real) = exact.over_the_reals() else { return exact.prove(checker) };
    // Such a rule is seldom right for floats, and trying inputs shows that far sooner than the solver does.
    if exact.test(exact.typings(), &[]).is_none() {
        let verdict = exact.prove(checker)?;
        if !verdict.status.is_failure() {
            return Ok(verdict);
        }
    }
    real.prove(checker)
}
