//! Rules about joins and recurrences, on either side of each line that induction draws.

use rayon::prelude::*;

use super::{checker_with, rule};
use crate::prove::Status;
use crate::prove::proof::{prove_rule, test_rule};

/// A right rule, and a wrong one that is much like it.
const TWINS: [(&str, &str); 10] = [
    // A step that wraps.
    (
        "(sext:8 p@(recurrence:4 s (add nsw p y))) => q@(recurrence (sext:8 s) (add nsw q (sext:8 y)))",
        "(sext:8 p@(recurrence:4 s (add p y))) => q@(recurrence (sext:8 s) (add q (sext:8 y)))",
    ),
    // A flag on the new step.
    (
        "(trunc:4 p@(recurrence:8 s (add nuw p 1))) => q@(recurrence (trunc:4 s) (add q 1))",
        "(trunc:4 p@(recurrence:8 s (add nuw p 1))) => q@(recurrence (trunc:4 s) (add nuw q 1))",
    ),
    // A variable may have another value in each turn.
    (
        "(or p@(recurrence:4 s (or p y)) y) => (or s y) if invariant(y)",
        "(or p@(recurrence:4 s (or p y)) y) => (or s y)",
    ),
    // Poison in a step does not reach the first turn.
    ("p@(recurrence:4 0 (and p y)) => 0", "p@(recurrence:4 0 (and p y)) => (and 0 y) if invariant(y)"),
    // An `undef` in the start stays one.
    (
        "(mul p@(recurrence:4 0 (add p 1)) 2) => (add p p)",
        "(mul p@(recurrence:4 s (add p 1)) 2) => (add p p)",
    ),
    (
        "b@(recurrence:4 t (add b y) (beside a@(recurrence s (add a y)))) => (add a (sub t s)) if noundef(s)",
        "b@(recurrence:4 t (add b y) (beside a@(recurrence s (add a y)))) => (add a (sub t s)) if not_poison(s)",
    ),
    // What is known in the step is not known in the first turn.
    (
        "p@(recurrence:4 s (add p y)) => s if y == 0",
        "p@(recurrence:4 s (add p y)) => (add s y) if y == 0 and invariant(y)",
    ),
    // The rule alone is too weak a hypothesis.
    (
        "(icmp eq p@(recurrence:4 0 (add p 1)) n) => (icmp eq q@(recurrence n (add q -1)) 0) if invariant(n)",
        "(icmp eq p@(recurrence:4 0 (add p 1)) n) => (icmp eq q@(recurrence n (add q 1)) 0) if invariant(n)",
    ),
    // It is wrong only in the seventeenth turn.
    ("(and p@(recurrence:8 0 (add p 2)) -2) => p", "(and p@(recurrence:8 0 (add p 1)) 15) => p"),
    // Each edge of a join.
    ("(add (join 0:4 b) (join a 0)) => (join a b)", "(add (join 0:4 b) (join a 1)) => (join a b)"),
];

#[test]
fn each_twin_gets_its_verdict() {
    TWINS.par_iter().for_each(|&(right, wrong)| {
        for (text, status) in [(right, Status::Proved), (wrong, Status::Refuted)] {
            let verdict = prove_rule(&rule(text), &mut checker_with(2)).unwrap();
            assert_eq!(verdict.status, status, "{text}: {verdict}");
            assert_eq!(test_rule(&rule(text)).is_some(), status == Status::Refuted, "{text}, with no solver");
        }
    });
}

#[test]
fn a_step_that_fails_is_no_counterexample() {
    // The first is wrong from turn 257 on. The second is right, as its recurrence stays zero.
    for text in [
        "(and p@(recurrence:16 0 (add p 1)) 255) => p",
        "(and (mul p@(recurrence:8 0 (xor p (shl p 1))) 0x55) 4) => 0",
    ] {
        let verdict = prove_rule(&rule(text), &mut checker_with(2)).unwrap();
        assert_eq!(verdict.status, Status::Undecided, "{text}: {verdict}");
    }
}
