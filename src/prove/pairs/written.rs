//! Judges a pair as it is written, by the definition of refinement that Alive2 uses.
//!
//! There an argument is a value, poison, or wholly `undef`. That is less than a rule has to cope with.

use std::collections::BTreeSet;

use super::operations::is_lanewise;
use super::terms::WIDTHS;
use super::translate::{Behaviour, Purpose, Translation, translate};
use super::{Attempt, Pair};
use crate::prove::claim::{Claim, Side};
use crate::prove::judge::{Checker, Effort, Judgement, judge_all};
use crate::prove::obligation::{Freedom, Obligation};
use crate::rules::{Guard, TermId, TermKind};

/// The most sets of arguments that are tried as `undef`.
const MAX_UNDEF_SETS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Strict,
    /// The preconditions of `@tgt` hold for `@src` too.
    Lenient,
}

pub struct Written(Translation);

impl Written {
    pub fn new(pair: &Pair) -> Attempt<Self> {
        let is_uniform = is_lanewise(&pair.source) && is_lanewise(&pair.target);
        translate(pair, if is_uniform { Purpose::OneLane } else { Purpose::EachLane }, &[]).map(Self)
    }

    /// The preconditions of `@tgt`: what it assumes, and what it asks of its arguments.
    fn target_preconditions(&self) -> Vec<Guard> {
        let target = &self.0.target;
        let assumed = target.assumed.iter().flat_map(|&truth| [Guard::Holds(truth), Guard::NotPoison(truth)]);
        let ranges = target.ranges.iter().map(|&truth| Guard::Holds(truth));
        target.argument_guards.iter().cloned().chain(assumed).chain(ranges).collect()
    }

    pub fn target_assumes(&self) -> bool {
        !self.target_preconditions().is_empty()
    }

    pub fn judge(&self, reading: Reading, checker: &mut Checker) -> anyhow::Result<Judgement> {
        let Translation { terms, source, target, .. } = &self.0;
        let mut assumed = source.guards.clone();
        if reading == Reading::Lenient {
            assumed.extend(self.target_preconditions());
        }
        // A `@use` only marks a value. Where both sides have the same ones, they are compared all the same.
        let widths = |side: &Behaviour| side.used.iter().map(|&id| terms.width(id)).collect::<Vec<_>>();
        let used =
            source.used.iter().zip(&target.used).filter(|(a, b)| a != b && widths(source) == widths(target));
        let results = source.result.iter().zip(&target.result).map(|lanes| (lanes, ["@src", "@tgt"]));
        let claims = results.chain(used.map(|lanes| (lanes, ["@src's call", "@tgt's call"]))).enumerate();
        judge_all(claims.map(|(lane, ((&before, &after), names))| {
            let side = |name, result, guards, of: &Behaviour| Side {
                name,
                result,
                guards,
                divisions: of.divisions.clone(),
            };
            let claim = Claim {
                terms: &terms.all,
                widths: &WIDTHS,
                source: side(names[0], before, &assumed[..], source),
                target: side(names[1], after, &target.guards[..], target),
                equations: Vec::new(),
                loose: Vec::new(),
                undef: terms.undef.clone(),
                variables_vary: true,
                source_freezes: true,
                trap_excuses: true,
            };
            let is_lane = source.result.len() > 1 && lane < source.result.len();
            Ok(judge_claim(&claim, checker)?
                .noting(is_lane.then(|| format!("that is element {lane} of the result"))))
        }))
    }

    /// What is taken to be any value though it may not be, so that a counterexample need not be real.
    pub fn approximation(&self) -> Option<String> {
        let leaves = self.0.leaves.iter().filter(|leaf| !leaf.has_effect);
        let descriptions = BTreeSet::from_iter(leaves.map(|leaf| leaf.description.as_str()));
        (!descriptions.is_empty()).then(|| Vec::from_iter(descriptions).join(" and "))
    }
}

fn judge_claim(claim: &Claim, checker: &mut Checker) -> anyhow::Result<Judgement> {
    let plain = claim.without_undef();
    let judgement = checker.judge(&plain, Effort::Full)?;
    // Where the target uses an argument once, `undef` can do nothing that some value does not.
    let listed = Obligation::new(claim, Freedom::Listed);
    let is_repeated = |id: &TermId| {
        let is_argument = matches!(claim.terms[*id].kind, TermKind::Variable(_)) && !claim.undef.contains(id);
        is_argument && listed.as_ref().is_none_or(|listed| listed.drawn[*id].len() > 1)
    };
    let repeated: Vec<_> = claim.terms.keys().filter(is_repeated).collect();
    if judgement.is_refuted() || repeated.is_empty() {
        return Ok(judgement);
    } else if let (Judgement::Proved, Some(listed)) = (&judgement, &listed)
        && checker.rules_out(listed)?
    {
        return Ok(judgement);
    }
    let mut sets: Vec<_> = repeated.iter().map(|&id| vec![id]).collect();
    let mut next = 0;
    while next < sets.len() && sets.len() <= MAX_UNDEF_SETS {
        let set = sets[next].clone();
        sets.extend(
            repeated.iter().filter(|id| Some(*id) > set.last()).map(|&id| [&set[..], &[id]].concat()),
        );
        next += 1;
    }
    let is_complete = sets.len() <= MAX_UNDEF_SETS;
    let with_undef = sets.iter().take(MAX_UNDEF_SETS).map(|set| {
        checker.judge(&Claim { undef: [&claim.undef[..], set].concat(), ..plain.clone() }, Effort::Full)
    });
    judge_all([Ok(if is_complete { judgement } else { Judgement::Unfinished })].into_iter().chain(with_undef))
}
