//! Checks a rule at many types.

use super::claim::{Claim, operations_under};
use super::idle::why_idle;
use super::judge::{judge, test, test_without_rounding};
use super::obligation::{Freedom, Obligation};
use super::typing::{Parameters, Tier, Typing};
use super::verdict::{Status, Verdict};
use crate::circuit::satisfy;
use crate::decide::{Checker, Effort, Judgement, judge_all};
use crate::encode::Licence;
use crate::ir::Flags;
use crate::rules::{Rule, TermId, TermKind};
use crate::smt::Answer;

/// How many of the typings outside the small ones a rule is tested at.
const TESTED_COMBINATIONS: usize = 24;
const SMALL_TRIES: u32 = 2048;
const WIDE_TRIES: u32 = 256;

/// A rule, and the fast-math flags that it may make use of.
#[derive(Clone, Copy)]
pub struct Proof<'a> {
    pub rule: &'a Rule,
    pub licence: Licence,
}

impl<'a> Proof<'a> {
    pub fn exact(rule: &'a Rule) -> Self {
        Self { rule, licence: Licence::Strict }
    }

    /// What `attempt` makes of the rule as it stands, or if that `has_failed`, with what its fast-math flags allow.
    pub fn strict_or_licensed<T>(
        rule: &'a Rule,
        mut attempt: impl FnMut(Self) -> T,
        has_failed: fn(&T) -> bool,
    ) -> T {
        let strict = attempt(Self::exact(rule));
        if has_failed(&strict) { Self::exact(rule).licensed().map_or(strict, attempt) } else { strict }
    }

    pub fn parameters(self) -> Parameters<'a> {
        Parameters::of(self.rule, self.licence)
    }

    pub fn claims(self, typing: &'a Typing) -> Vec<Claim<'a>> {
        Claim::all_of(self.rule, typing, self.licence)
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
            // Of three widths that tier is only a sample, which may miss the one combination that a guard allows.
            if wide.is_empty() {
                wide = self.further(Tier::Common, &[]);
            }
            wide.truncate(TESTED_COMBINATIONS);
        }
        (small, wide)
    }

    /// The rules whose claims together are those of this one.
    fn instances(self) -> Vec<Rule> {
        if self.licence == Licence::Algebra { self.rule.flag_instances() } else { vec![self.rule.clone()] }
    }

    /// The typings that show what holds just for powers of two. Where a guard rules out most, others take their place.
    fn unusual(self, earlier: &[Typing]) -> Vec<Typing> {
        let mut unusual = self.further(Tier::Unusual, earlier);
        // The rule does not fire where it cannot be tested, so that is no fault.
        unusual.retain(|typing| self.rule.is_lanewise() || self.plain(typing).is_some());
        let is_sparse =
            self.parameters().list.len() == 1 && !self.rule.guards.is_empty() && unusual.len() < 3;
        if is_sparse { self.further(Tier::Remaining, earlier) } else { unusual }
    }

    /// Looks for a fault with no solver, except at the typings where the rule is `proved`.
    fn test(self, (small, wide): (Vec<Typing>, Vec<Typing>), proved: &[Typing]) -> Option<Judgement> {
        let (instances, parameters) = (self.instances(), self.parameters());
        let proofs = || instances.iter().map(|rule| Proof { rule, ..self });
        let usual = [&small[..], &wide].concat();
        let plainest = usual.iter().min_by_key(|typing| !parameters.is_familiar(typing));
        if let Some(fault) =
            plainest.and_then(|typing| proofs().find_map(|proof| proof.beyond_licence(typing)))
        {
            return Some(fault);
        }
        let spread = |all: Vec<Typing>| {
            let stride = all.len().div_ceil(TESTED_COMBINATIONS).max(1);
            all.into_iter().step_by(stride)
        };
        let unusual = self.unusual(&usual);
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
        let planned: Vec<_> = plan.iter().map(|(typing, _)| typing).chain(proved).cloned().collect();
        plan.extend(self.further(Tier::Common, &planned).into_iter().map(|typing| (typing, WIDE_TRIES / 4)));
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
        judge_all(self.claims(typing).iter().map(|claim| judge(claim, checker, effort)))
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

    /// The same rule with what its fast-math flags allow, if they allow anything here.
    fn licensed(self) -> Option<Self> {
        let flags = operations_under(self.rule, self.rule.pattern, None).iter().map(|it| it.flags).collect();
        let has_rewrites = |proof: &Self| {
            let (small, wide) = proof.typings();
            let typing = small.first().or(wide.first());
            typing.is_some_and(|typing| proof.plain(typing).is_none_or(|it| it.encoder.may_rewrite()))
        };
        Licence::all_of(flags).map(|licence| Self { licence, ..self }).find(has_rewrites)
    }

    /// A fault that the claims under the licence do not show: a flag that only the replacement has, or a difference
    /// that is not due to rounding.
    pub fn beyond_licence(self, typing: &Typing) -> Option<Judgement> {
        let rule = self.rule;
        if self.licence != Licence::Strict
            && let Some(found) = Proof::exact(rule).claims(typing).iter().find_map(test_without_rounding)
        {
            return Some(found);
        }
        let added = operations_under(rule, rule.replacement, Some(rule.pattern));
        let flag = self.licence.gained_flag(&operations_under(rule, rule.pattern, None), &added)?;
        Some(Judgement::Unmodelled(format!("`{flag}` where only the replacement has it")))
    }

    /// The operations below the root that the rule needs to choose in a certain way, or that it takes apart.
    /// Another user of one might have seen another value.
    fn needs_unshared(self, typing: &Typing) -> Vec<TermId> {
        let (rule, claim) = (self.rule, self.claims(typing).swap_remove(0).without_undef());
        let kept = rule.parts(rule.replacement);
        let is_needed = |&id: &TermId| {
            let TermKind::Operation { flags, .. } = rule.terms[id].kind else { return false };
            if id == rule.pattern || rule.terms[id].is_constant || claim.type_of(id).float_kind().is_none() {
                false
            } else if self.licence != Licence::Strict {
                flags.intersects(Flags::REWRITES) && (self.licence == Licence::Algebra || !kept.contains(&id))
            } else {
                test(&Claim { seen: Some(id), ..claim.clone() }, 2 * WIDE_TRIES).is_some()
            }
        };
        rule.parts(rule.pattern).into_iter().filter(is_needed).collect()
    }

    fn effort(self, is_required: bool, checker: &Checker) -> Effort {
        if is_required || self.licence != Licence::Strict { Effort::Full } else { checker.wide_effort }
    }

    /// Asks the solver what [`prove_rule`] does, but only until some typing is not proved.
    pub fn judge_everywhere(self, checker: &mut Checker) -> anyhow::Result<Judgement> {
        let (small, wide) = self.typings();
        if small.is_empty() && wide.is_empty() {
            return Ok(Judgement::Unmodelled("a type at which the rule applies".into()));
        }
        for (index, typing) in small.iter().chain(&wide).enumerate() {
            match self.judge_at(typing, checker, self.effort(index < small.len().max(1), checker))? {
                Judgement::Proved => {}
                other => return Ok(other),
            }
        }
        Ok(Judgement::Proved)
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
            let effort = self.effort(index < required, checker);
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
            Some(_) if self.licence != Licence::Strict => Status::Undecided,
            Some(earliest) if all[..required].contains(earliest) => Status::Undecided,
            // A proof at types where the guards cannot hold says nothing of the others.
            Some(_) if self.can_apply(&coverage.proved, checker)? != Some(true) => Status::Undecided,
            Some(_) => Status::PartlyProved,
        };
        let mut report = match (self.licence, status) {
            (Licence::Strict, Status::Undecided) => {
                format!("undecided: {}", coverage.describe(&self.parameters()))
            }
            (Licence::Strict, _) => coverage.describe(&self.parameters()),
            (_, Status::Proved) => format!("proved{}", self.licence.proviso()),
            _ => format!("undecided: it does not hold as it stands, and timed out{}", self.licence.proviso()),
        };
        if status == Status::Undecided {
            return Ok(Verdict { status, report });
        }
        let names = self.needs_unshared(&all[0]).into_iter().filter_map(|id| self.rule.terms[id].operator());
        let names: Vec<_> = names.map(|op| format!("the inner `{}`", op.name())).collect();
        if !names.is_empty() {
            report += &format!("; it holds only without another user of {}", names.join(" or "));
        }
        Ok(match why_idle(self.rule, &all) {
            Some(cause) => Verdict {
                status: status.max(Status::Idle),
                report: format!("{report}; but it can never fire: {cause}"),
            },
            None => Verdict { status, report },
        })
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
    Proof::strict_or_licensed(rule, |proof| proof.test(proof.typings(), &[]), Option::is_some)
}

/// Whether trying inputs finds no fault at one typing.
pub fn passes_at(rule: &Rule, typing: &Typing) -> bool {
    let passes = |proof: Proof| {
        proof.instances().iter().map(|rule| Proof { rule, ..proof }).all(|proof| {
            proof.beyond_licence(typing).is_none()
                && proof.claims(typing).iter().all(|claim| test(claim, WIDE_TRIES / 2).is_none())
        })
    };
    Proof::strict_or_licensed(rule, passes, |has_passed| !has_passed)
}

/// Looks for a fault by trying inputs, and then with the solver if there is one. A query that times out is none.
pub fn find_fault(rule: &Rule, checker: &mut Checker) -> anyhow::Result<Option<Judgement>> {
    let fault = |proof: Proof| {
        let (small, wide) = proof.typings();
        let (all, required) = ([&small[..], &wide].concat(), small.len().max(1));
        match proof.test((small, wide), &[]) {
            None if checker.has_solver() => Ok(proof.cover(&all, required, checker)?.1),
            tested => anyhow::Ok(tested),
        }
    };
    Proof::strict_or_licensed(rule, fault, |found| matches!(found, Ok(Some(_))))
}

/// Proves a rule as it stands, and if that fails, with what its fast-math flags allow.
pub fn prove_rule(rule: &Rule, checker: &mut Checker) -> anyhow::Result<Verdict> {
    let exact = Proof::exact(rule);
    let Some(licensed) = exact.licensed() else { return exact.prove(checker) };
    // Such a rule is seldom right as it stands, and trying inputs shows that far sooner than the solver does.
    if exact.test(exact.typings(), &[]).is_none() {
        let verdict = exact.prove(checker)?;
        if verdict.status <= Status::PartlyProved {
            return Ok(verdict);
        }
    }
    licensed.prove(checker)
}
