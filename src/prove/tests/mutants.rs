//! Breaks built-in rules, and requires the prover to notice.

use rayon::prelude::*;

use super::checker;
use crate::decide::{Effort, Judgement};
use crate::ir::{Flags, IntOp};
use crate::prove::judge::{ask, test};
use crate::prove::proof::{Proof, test_rule};
use crate::rules::{Guard, Operator, Rule, RuleSet, TermKind};

/// Members of a family are much alike, so about this many rules will do, from all parts of the library.
const SAMPLE: usize = 250;

fn without_a_guard(rule: &Rule) -> Vec<Rule> {
    let promises = (0..rule.guards.len()).filter(|&index| !matches!(rule.guards[index], Guard::Hint(..)));
    let mutant = |index| {
        let mut mutant = rule.clone();
        mutant.guards.remove(index);
        mutant
    };
    promises.map(mutant).collect()
}

/// The flags that can make an operation poison.
fn poisoning(op: Operator) -> Flags {
    op.as_int().map_or(op.allowed_flags() - Flags::REWRITES - Flags::NSZ, IntOp::allowed_flags)
}

fn with_another_flag(rule: &Rule) -> Vec<Rule> {
    let mut mutant = rule.clone();
    let root = &mut mutant.terms[rule.replacement];
    let is_new = !root.is_constant && !rule.parts(rule.pattern).contains(&rule.replacement);
    match &mut root.kind {
        TermKind::Operation { op, flags, .. } if is_new && !flags.contains(poisoning(*op)) => {
            *flags |= poisoning(*op)
        }
        _ => return Vec::new(),
    }
    vec![mutant]
}

/// A few mutants are right, since a guard may only steer and a flag may hold. For each of the others the
/// solver has to find a counterexample by itself, at the first width at which trying inputs finds one.
fn most_are_refuted(mutate: fn(&Rule) -> Vec<Rule>) {
    let library = RuleSet::default();
    let sample = library
        .rules()
        .iter()
        .filter(|rule| !rule.is_forwarding())
        .step_by(library.rules().len().div_ceil(SAMPLE));
    let mutants: Vec<_> = sample.flat_map(mutate).collect();
    let count_refuted = |mutants: &[Rule]| {
        let mut checker = checker();
        let is_refuted = |mutant: &&Rule| {
            let (small, _) = Proof::exact(mutant).typings();
            let mut claims = small.iter().flat_map(|typing| Proof::exact(mutant).claims(typing));
            let Some(claim) = claims.find(|claim| test(claim, 512).is_some_and(|found| found.is_refuted()))
            else {
                return test_rule(mutant).is_some();
            };
            let judgement = ask(&claim, &mut checker, Effort::Full).unwrap();
            assert!(
                matches!(judgement, Judgement::Refuted(_)),
                "a mutant of {} is {judgement:?}",
                mutant.name
            );
            true
        };
        mutants.iter().filter(is_refuted).count()
    };
    let refuted: usize = mutants.par_chunks(32).map(count_refuted).sum();
    assert!(
        mutants.len() > 50 && 3 * refuted > 2 * mutants.len(),
        "{refuted} of {} are refuted",
        mutants.len()
    );
}

#[test]
fn a_dropped_guard_is_noticed() {
    most_are_refuted(without_a_guard);
}

#[test]
fn an_added_flag_is_noticed() {
    most_are_refuted(with_another_flag);
}
