//! Rules on either side of each line that the prover draws.

use rayon::prelude::*;

use super::{checker, checker_with, rule};
use crate::decide::{Checker, DEFAULT_EFFORT, Effort, Judgement};
use crate::prove::Status;
use crate::prove::judge::ask;
use crate::prove::proof::{Proof, prove_rule, test_rule};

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

/// The same for floats, pointers, vectors and memory.
const TYPED_TWINS: [(&str, &str); 25] = [
    // The sign of a zero.
    ("(fadd x -0.0) => x", "(fadd x 0.0) => x"),
    ("(fadd nsz x 0.0) => x", "(fadd x -0.0) => (fadd nsz x -0.0)"),
    // Arithmetic may choose its NaN, and `fneg` may not.
    ("(fsub -0.0 x) => (fneg x)", "(fneg x) => (fsub -0.0 x)"),
    ("(fmul x 1.0) => x", "(fmul x 1.0) => (fadd (fabs x) -0.0)"),
    ("(fsub nnan x x) => 0.0", "(fsub x x) => 0.0"),
    ("(fptrunc:F (fpext x:F)) => x", "(fpext:F (fptrunc x:F)) => x"),
    // Flags that are passed on, and those that a matched operation may have.
    ("(fmul ... (fneg x) (fneg y)) => (fmul ... x y)", "(fadd (fmul ... x 1.0) y) => (fadd ... x y)"),
    ("(add ... x y) => (add ... y x)", "(add ... (add x y) z) => (add ... x (add y z))"),
    (
        "(ptradd ... p (add a 0)) => (ptradd ... p a)",
        "(ptradd ... (ptradd p a) b) => (ptradd ... p (add a b))",
    ),
    // Only `nsz` makes this one wrong, since the pattern has the other flags anyway.
    ("(fabs nnan ninf (fneg ... x)) => (fabs (fneg ... x))", "(fabs nnan ninf (fneg ... x)) => (fabs ... x)"),
    ("(fabs (fabs x)) => (fabs x)", "(fabs a@(fabs x)) => a"),
    // A predicate and a set of classes that are constants.
    ("(fcmp Cp (fneg x) (fneg y)) => (fcmp Cp y x)", "(fcmp Cp (fneg x) (fneg y)) => (fcmp Cp x y)"),
    (
        "(or (is.fpclass x C1) (is.fpclass x C2)) => (is.fpclass x {C1 | C2})",
        "(is.fpclass (fneg x) C) => (is.fpclass x C)",
    ),
    // Offsets and their flags.
    (
        "(ptradd (ptradd p a) b) => (ptradd p (add a b))",
        "(ptradd inbounds (ptradd p a) b) => (ptradd inbounds p (add a b))",
    ),
    ("(icmp ult (ptradd nuw p a) p) => false", "(icmp ult (ptradd inbounds p a) p) => false"),
    (
        "(icmp eq (ptradd inbounds p 1) null) => false if null_is_invalid(p)",
        "(icmp eq (ptradd p 1) null) => false if null_is_invalid(p)",
    ),
    // Pointers that compare equal differ in provenance.
    ("(select (icmp eq p:ptr q) p p) => p", "(select (icmp eq p:ptr q) p q) => q"),
    (
        "(ptradd p (sub (ptrtoint p) (ptrtoint p))) => p",
        "(ptradd p:ptr(P) (sub (ptrtoint q:P) (ptrtoint p))) => q",
    ),
    // Lanes.
    ("(extractelement (insertelement v x i) i) => x", "(extractelement (insertelement v x i) j) => x"),
    (
        "(shufflevector (shufflevector v poison C1) poison C2) => (shufflevector v poison {shufflevector(C1, poison, C2)})",
        "(shufflevector (shufflevector v:<L x W> poison C1:<L x 32>) poison C2:<L x 32>) => (shufflevector v poison {shufflevector(C2, poison, C1)})",
    ),
    (
        "(extractelement (bitcast:<2 x 8> x:scalar(16)) 0:32) => (trunc x) if not big_endian",
        "(extractelement (bitcast:<2 x 8> x:scalar(16)) 0:32) => (trunc x)",
    ),
    // Memory.
    ("(load:W p (store v:scalar(W) p m)) => v", "(load:W p (store v:scalar(W) q m)) => v"),
    (
        "(store v:scalar(W) p (store u:scalar(W) p m)) => (store v p m)",
        "(store v:scalar(8) p (store u:scalar(16) p m)) => (store v p m)",
    ),
    (
        "(load:scalar(8) p (store v:scalar(8) q m)) => (load p m) if distinct_objects(p, q)",
        "(load:scalar(8) p (store v:scalar(8) q m)) => (load p m)",
    ),
    // A load may trap.
    (
        "(load:scalar(8) p m) => (or (load p m) (and 0 (freeze (load (ptradd p 1) m)))) if dereferenceable(p, 2)",
        "(load:scalar(8) p m) => (or (load p m) (and 0 (freeze (load (ptradd p 1) m))))",
    ),
];

fn solver_refutes(text: &str, checker: &mut Checker) -> bool {
    let rule = rule(text);
    let (small, wide) = Proof::exact(&rule).typings();
    let mut claims = small.iter().chain(&wide).flat_map(|typing| Proof::exact(&rule).claims(typing));
    claims.any(|claim| ask(&claim, checker, Effort::Full).unwrap().is_refuted())
}

fn check_twins(twins: &[(&str, &str)], effort: u32) {
    twins.par_iter().for_each(|(right, wrong)| {
        let checker = &mut checker_with(effort);
        let verdict = prove_rule(&rule(right), checker).unwrap();
        assert!(verdict.status <= Status::PartlyProved, "{right}: {verdict}");
        assert!(solver_refutes(wrong, checker), "the solver accepts {wrong}");
        assert!(test_rule(&rule(wrong)).is_some_and(|found| found.is_refuted()), "testing accepts {wrong}");
    });
}

#[test]
fn right_rules_are_proved_and_wrong_ones_refuted_with_and_without_a_solver() {
    check_twins(&TWINS, DEFAULT_EFFORT);
}

#[test]
fn so_are_those_about_floats_pointers_vectors_and_memory() {
    check_twins(&TYPED_TWINS, 2);
}

#[test]
fn each_fast_math_flag_allows_only_its_own_rewrites() {
    use Status::{Proved, Refuted, Undecided};
    let rules = [
        ("(fadd reassoc (fadd reassoc x C1) C2) => (fadd x {C1 + C2})", Proved),
        ("(fmul reassoc nnan nsz (sqrt reassoc x) (sqrt reassoc x)) => x", Proved),
        ("(fdiv arcp x C) => (fmul x {1.0 / C})", Proved),
        ("(fmul arcp x (fdiv arcp 1.0 y)) => (fdiv x y)", Proved),
        ("(fdiv arcp x (fdiv arcp y z)) => (fmul x (fdiv z y))", Proved),
        ("(fadd contract (fmul contract x y) z) => (fma x y z)", Proved),
        ("(fsub contract z (fmul contract x y)) => (fma (fneg x) y z)", Proved),
        ("(fadd (fadd x C1) C2) => (fadd x {C1 + C2})", Refuted),
        ("(fadd reassoc (fadd reassoc x C1) C2) => (fadd x {C1 - C2})", Refuted),
        // Each operation that is taken apart needs the flag, and it has to be one that allows this rewrite.
        ("(fadd reassoc (fadd x C1) C2) => (fadd x {C1 + C2})", Refuted),
        ("(fadd contract (fmul x y) z) => (fma x y z)", Refuted),
        ("(fadd contract (fadd contract x C1) C2) => (fadd x {C1 + C2})", Refuted),
        ("(fmul reassoc x 0.0) => 0.0", Refuted),
        ("(fadd reassoc (fadd reassoc (fadd x y) z) C) => (fadd (fadd x C) (fadd y z))", Undecided),
        ("(fadd contract (fadd contract (fmul contract x y) z) w) => (fma x y (fadd z w))", Undecided),
        ("(fdiv arcp (fdiv arcp x y) z) => (fdiv x (fmul y z))", Undecided),
        ("(fmul afn nnan nsz (sqrt afn x) (sqrt afn x)) => x", Undecided),
        // None of them is `nnan` or `nsz`.
        ("(fdiv arcp x x) => 1.0", Refuted),
        ("(fdiv reassoc (fmul reassoc x y) y) => x", Refuted),
        ("(fsub reassoc (fadd reassoc x y) y) => x", Refuted),
        // What has no flag is not rounded anew, and nothing loses precision.
        (
            "(select c x (fmul reassoc (fmul reassoc y 2.0) 3.0)) => (select c (fdiv (fmul x 3.0) 3.0) (fmul y 6.0))",
            Undecided,
        ),
        ("(fmul reassoc (fmul reassoc x:double 2.0) 3.0) => (fmul (fpext (fptrunc:half x)) 6.0)", Undecided),
        // No flag comes from nowhere.
        ("(fadd reassoc (fadd reassoc x C1) C2) => (fadd nnan x {C1 + C2})", Undecided),
        ("(fadd x y) => (fadd reassoc x y)", Undecided),
        ("(fadd x (fneg reassoc y)) => (fsub reassoc x y)", Undecided),
    ];
    let surprise = |&(text, status): &(&str, Status)| {
        let verdict = prove_rule(&rule(text), &mut checker()).unwrap();
        let is_expected = verdict.status == status
            && test_rule(&rule(text)).is_some() == (status != Proved)
            && (status != Proved || verdict.report.contains(" allow"));
        (!is_expected).then(|| format!("{text}: {verdict}"))
    };
    assert_eq!(rules.par_iter().filter_map(surprise).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_report_names_the_operation_that_must_have_no_other_user() {
    let rules = [
        ("(fneg (fmul x C)) => (fmul x {fneg(C)})", true),
        ("(reinterpret (fadd nsz x 0.0)) => (reinterpret x)", true),
        ("(fsub reassoc nsz (fadd reassoc x y) y) => x", true),
        ("(fcmp olt (fadd nsz x 0.0) y) => (fcmp olt x y)", false),
        ("(fadd nsz x 0.0) => x", false),
    ];
    for (text, needs_it) in rules {
        let verdict = prove_rule(&rule(text), &mut checker_with(2)).unwrap();
        assert_eq!(verdict.status, Status::Proved, "{text}: {verdict}");
        assert_eq!(
            verdict.report.contains("only without another user of the inner `f"),
            needs_it,
            "{verdict}"
        );
    }
}

#[test]
fn the_bytes_of_memory_vary_each_on_their_own() {
    let narrow =
        "(store (or (load:scalar(32) p m) C) p m) => (store (or (load:scalar(8) p m) {trunc:8(C)}) p m)";
    let verdict =
        prove_rule(&rule(&format!("{narrow} if C < 256 and not big_endian")), &mut checker()).unwrap();
    assert_eq!(verdict.status, Status::Proved, "{verdict}");
    for wrong in
        [&format!("{narrow} if C < 256"), "(mul (load:scalar(8) p m) 2) => (add (load p m) (load p m))"]
    {
        assert_eq!(prove_rule(&rule(wrong), &mut checker()).unwrap().status, Status::Refuted, "{wrong}");
    }
}

#[test]
fn a_right_rule_that_cannot_be_applied_is_idle() {
    let twice = rule("(store v:scalar(8) p m) => (store v p (store v p m))");
    let verdict = prove_rule(&twice, &mut checker()).unwrap();
    assert_eq!(verdict.status, Status::Idle, "{verdict}");
    assert!(verdict.report.contains("can never fire: a new store has to be the whole"), "{verdict}");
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

#[test]
fn a_rule_that_applies_at_no_type_is_not_proved_everywhere() {
    let judge = |text| Proof::exact(&rule(text)).judge_everywhere(&mut checker()).unwrap();
    assert!(matches!(judge("(add x:W 1) => x if W > 200"), Judgement::Unmodelled(_)));
    assert!(matches!(judge("(add x:W 0) => x if W > 32"), Judgement::Proved));
}
