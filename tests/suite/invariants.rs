//! Guards that rest on conditions and loops, and what `--explain` and `--why-not` say of them.

use std::fs;

use crate::inspect::assert_says;
use crate::support::{Outcome, run, tool};

/// Optimizes `ir` with this one rule, and with what is learned from branches.
fn with_rule(rule: &str, ir: &str, arguments: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.rules");
    fs::write(&path, format!("format 2\n{rule}\n")).unwrap();
    let others = ["--cost", "size", "--disable", "urem-*", "--disable", "null-checks", "--rules"];
    run(tool().args(others).arg(path).args(arguments), format!("declare void @use(i8)\n{ir}"))
}

const SMALLER: &str = "rule smaller: (urem x y) => x if x < y";

/// A loop that is tested at its end, so that no branch above the remainder says that `%i < %n`.
fn counting(step: u8) -> String {
    format!(
        "define void @f(i8 %n) {{
         entry:
           %empty = icmp eq i8 %n, 0
           br i1 %empty, label %done, label %loop
         loop:
           %i = phi i8 [ 0, %entry ], [ %next, %loop ]
           %r = urem i8 %i, %n
           call void @use(i8 %r)
           %next = add i8 %i, {step}
           %end = icmp eq i8 %next, %n
           br i1 %end, label %done, label %loop
         done:
           ret void
         }}"
    )
}

#[test]
fn explain_names_the_invariant_of_a_guard() {
    let outcome = with_rule(SMALLER, &counting(1), &["--explain"]);
    assert!(!outcome.stdout.contains("urem"), "{}", outcome.stdout);
    assert_says(&outcome.failure(0), "by the invariant `%i + 1 <= %n` of %loop");
}

#[test]
fn explain_names_the_range_that_a_loop_keeps() {
    let ir = counting(4).replace("%next, %n", "%next, 100").replace("urem i8 %i, %n", "urem i8 %i, 97");
    let told = with_rule(SMALLER, &ir, &["--explain"]).failure(0);
    assert_says(&told, "by the invariant `0 <= %i <= 96, in steps of 4` of %loop");
}

#[test]
fn why_not_names_the_edge_at_which_an_invariant_fails() {
    let told = with_rule(SMALLER, &counting(2), &["--why-not", "smaller"]).failure(0);
    assert_says(
        &told,
        "the invariant `%i + 1 <= %n` would show it, but fails on the edge from %loop to %loop, of `br",
    );
    let compare =
        counting(2).replace("%r = urem i8 %i, %n", "%c = icmp ult i8 %i, %n\n%r = zext i1 %c to i8");
    let told = with_rule(SMALLER, &compare, &["--why-not", "region-facts"]).failure(0);
    assert_says(
        &told,
        "an invariant failed, in 1 place:\n  @f: %c = icmp ult i8 %i, %n\n    the invariant `%i + 1 <= %n`",
    );
}

#[test]
fn why_not_names_the_branch_that_goes_around_a_condition() {
    let ir = "define i8 @f(i8 %x, i8 %y) {
              entry:
                %less = icmp ult i8 %x, %y
                br i1 %less, label %then, label %join
              then:
                call void @use(i8 0)
                br label %join
              join:
                %r = urem i8 %x, %y
                ret i8 %r
              }";
    let told = with_rule(SMALLER, ir, &["--why-not", "smaller"]).failure(0);
    assert_says(
        &told,
        "it holds from %then to %join, but not on the edge from %entry to %join, of `br i1 %less",
    );
}

#[test]
fn explain_names_the_invariant_of_a_check() {
    let check = "%c = icmp ult i8 %i, %n\nbr i1 %c, label %body, label %fail\nfail:\ncall void @use(i8 0)\nunreachable\n\
                 body:\n%r = add i8 %i, 7";
    let ir = counting(1).replace("%r = urem i8 %i, %n", check).replace("%next, %loop ]", "%next, %body ]");
    let told = with_rule(SMALLER, &ir, &["--explain"]).failure(0);
    assert_says(&told, "@f, remove-checks\n  br i1 %c, label %body, label %fail\n    never goes to %fail\n");
    assert_says(&told, "by the invariant `%i + 1 <= %n` of %loop");
}

#[test]
fn a_guard_holds_below_a_branch_on_just_that() {
    let ir = "define i8 @f(i8 %x, i8 %y) {
                %common = and i8 %y, %x
                %none = icmp eq i8 %common, 0
                br i1 %none, label %yes, label %no
              yes:
                %a = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)
                %b = sub i8 %a, %y
                ret i8 %b
              no:
                %c = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)
                %d = sub i8 %c, %y
                ret i8 %d
              }";
    let output = with_rule("rule apart: (sub (uadd.sat x y) y) => x if x & y == 0", ir, &[]).success();
    assert!(output.contains("ret i8 %x") && output.contains("ret i8 %d"), "{output}");
}

#[test]
fn a_guard_knows_that_an_accessed_pointer_is_not_null() {
    let ir = "define i1 @f(ptr %p) {\n  store i8 0, ptr %p\n  %r = icmp eq ptr %p, null\n  ret i1 %r\n}";
    let outcome = with_rule("rule known: (icmp eq p null) => false if nonnull(p)", ir, &["--explain"]);
    assert_says(&outcome.failure(0), "by known: false");
}

/// `%at` and `%top` may each see another value of an `undef`, and `sub nuw` would then be poison.
#[test]
fn an_invariant_is_no_guard_where_undef_may_break_it() {
    let ir = "define void @f(i8 noundef %top) {
              entry:
                br label %loop
              loop:
                %at = phi i8 [ %top, %entry ], [ %half, %loop ]
                %gap = call i8 @llvm.usub.sat.i8(i8 %top, i8 %at)
                call void @use(i8 %gap)
                %half = lshr i8 %at, 1
                br label %loop
              }";
    let has_fired = |ir: &str| {
        let told = with_rule(SMALLER, ir, &["--why-not", "ordered-usub-sat"]).failure(0);
        told.contains("sub nuw i8 %top, %at")
    };
    assert!(has_fired(ir) && !has_fired(&ir.replace("noundef ", "")));
}
