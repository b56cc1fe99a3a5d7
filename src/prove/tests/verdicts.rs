//! Rules on either side of each line that the prover draws.

use super::{checker, rule};
use crate::prove::Status;
use crate::prove::claim::Claim;
use crate::prove::judge::{Checker, Effort};
use crate::prove::proof::{proof_widths, prove_rule, test_rule};

/// A right rule, and a wrong one that is much like it.
const TWINS: [(&str, &str); 17] = [
    // Poison.
    ("(select a:1 b false) => (and a (freeze b))", "(select a:1 b false) => (and a b)"),
    ("(icmp sgt (add nsw x 1) x) => true if width(x) > 1", "(icmp sgt (add x 1) x) => true"),
    ("(add nuw x y) => (add x y)", "(add nuw x y) == (add x y)"),
    // A guard holds only unless its value is poison.
    (
        "(and (select c y 0) (zext c)) => (and y (zext c)) if y < 2 and not_poison(y)",
        "(and (select c y 0) (zext c)) => (and y (zext c)) if y < 2",
    ),
    // Each use of undef may differ, and equal counts of uses prove nothing.
    ("(mul x 2) => (add x x) if not_undef(x)", "(mul x 2) => (add x x) if not_poison(x)"),
    ("(mul x 2) => (add f@(freeze x) f)", "(mul x 2) => (add (freeze x) (freeze x))"),
    ("(add x x) => (shl x 1) if width(x) > 1", "(add x x) == (mul x 2)"),
    ("(or x x) => (or x (and x 0))", "(or x x) => (and x x)"),
    ("(and x -1) => (umin x x)", "(and x -1) => (and x x)"),
    // The new bits of anyext are undef.
    ("(anyext:W (trunc x:W)) => x", "(zext:W (trunc x:W)) => x"),
    ("(anyext:W x) => (sext:W x)", "(sext:W x) => (anyext:W x)"),
    // A matched operation may have more flags.
    ("(select c (add x:W 0) x) => (add x 0)", "(select c s@(add x:W 0) x) => s"),
    // Others may have seen what a matched freeze gives.
    ("(freeze f@(freeze x)) => f", "(freeze (freeze x)) => (freeze x)"),
    ("(freeze x) => x if noundef(x)", "(freeze (add x 0)) => x if noundef(x)"),
    // Traps.
    (
        "(trunc:N (udiv (zext x:N) (zext y:N))) => (udiv x y) if N < 9",
        "(trunc:N (sdiv (sext x:N) (sext y:N))) => (sdiv x y)",
    ),
    ("(udiv x C) == (udiv x C) if C != 0", "(udiv x C) == (udiv x C)"),
    // A constant that does not exist keeps a rule from applying.
    ("(shl (and x 0) C) => {0 << C}", "(shl x C) => (mul nsw x {1 << C})"),
];

fn solver_refutes(text: &str, checker: &mut Checker) -> bool {
    let rule = rule(text);
    let (small, _) = proof_widths(&rule);
    let mut claims = small.iter().flat_map(|widths| Claim::all_of(&rule, widths));
    claims.any(|claim| checker.ask(&claim, Effort::Full).unwrap().is_refuted())
}

#[test]
fn right_rules_are_proved_and_wrong_ones_refuted_with_and_without_a_solver() {
    let checker = &mut checker();
    for (right, wrong) in TWINS {
        let verdict = prove_rule(&rule(right), checker).unwrap();
        assert!(!verdict.status.is_failure(), "{right}: {verdict}");
        assert!(solver_refutes(wrong, checker) && test_rule(&rule(wrong)).is_some(), "{wrong}");
    }
}

#[test]
fn reports_say_what_was_found() {
    let rules = [
        "(sub (add x y) y) => x",
        "(trunc:N (add x:W y)) == (add (trunc x) (trunc y))",
        "(bswap (bswap x)) == x",
        "(add x:W 0) => x if W == 24",
        "(add x:W y) => (trunc (add (anyext:register(W) x) (anyext:register(W) y)))",
        "(add x:8 -1) => (not (neg x))",
        "(add x C) => x if C < 0",
        "(add x y) => x if y < 2 and y > 5",
        "(mul x 2) => (add x x)",
        "(or disjoint x y) == (or x y)",
        "(udiv (and x 0) C) => (udiv (and x 0) {C - 1})",
        "(and x 0xffffffffffffffff) => x",
        "(icmp eq (xor (mul x:W 3) 0x12345678) 0) => false if W == 32",
    ];
    let reports = rules.map(|text| format!("{text}\n{}\n", prove_rule(&rule(text), &mut checker()).unwrap()));
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn nothing_is_proved_without_an_answer() {
    let verdict = prove_rule(&rule("(sub (add x y) y) => x"), &mut Checker::new(None, 1)).unwrap();
    assert_eq!(verdict.status, Status::Undecided);
    assert!(!verdict.report.contains("proved"), "{verdict}");
}
