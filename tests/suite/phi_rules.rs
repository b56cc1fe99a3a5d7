//! Users' rules about joins and recurrences.

use std::fs;

use tempfile::TempDir;

use crate::support::{Outcome, opt, run, tool};

const COUNT_DOWN: &str = "format 2
rule count-down:
  (icmp ne (add p@(recurrence 0 (add p 1)) 1) n) => (icmp ne left@(recurrence (add n -1) (add left -1)) 0)
  if invariant(n)";

const LOOPS: &str = "declare i8 @limit()
define void @fixed(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %go = icmp ne i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
define void @moving() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %n = call i8 @limit()
  %go = icmp ne i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
";

/// The PHIs of `@crossed` list their edges in different orders, and those of `@apart` stand in two blocks.
const JOINS: &str = "declare void @visit()
define i8 @crossed(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @visit()
  br label %join
join:
  %p = phi i8 [ %x, %entry ], [ 1, %side ]
  %q = phi i8 [ %y, %side ], [ 1, %entry ]
  %r = mul i8 %p, %q
  ret i8 %r
}
define i8 @apart(i1 %c, i1 %d, i8 %x, i8 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @visit()
  br label %join
join:
  %p = phi i8 [ %x, %entry ], [ 1, %side ]
  br i1 %d, label %other, label %end
other:
  call void @visit()
  br label %end
end:
  %q = phi i8 [ 1, %join ], [ %y, %other ]
  %r = mul i8 %p, %q
  ret i8 %r
}
";

fn with_rules(rules: &str, arguments: &[&str], ir: &str) -> Outcome {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("my.rules");
    fs::write(&path, rules).unwrap();
    run(tool().args(["--no-default-rules", "--rules"]).arg(path).args(arguments), ir)
}

#[test]
fn a_rule_makes_a_recurrence_where_its_bound_is_invariant() {
    let outputs = (0..4).map(|seed| {
        let arguments = ["--extract", "random", "--rounds", "1", "--seed", &seed.to_string()];
        opt(&with_rules(COUNT_DOWN, &arguments, LOOPS).success(), "verify")
    });
    let outputs: Vec<_> = outputs.collect();
    let parts = || outputs.iter().map(|output| output.split_once("@moving").unwrap());
    assert!(parts().any(|(fixed, _)| fixed.contains("add i8 %n, -1") && !fixed.contains("[ 0, %entry ]")));
    assert!(parts().all(|(_, moving)| moving.contains("[ 0, %entry ]")));
    let report = with_rules(COUNT_DOWN, &["--why-not", "count-down", "-o", "/dev/null"], LOOPS);
    let report = report.stdout + &report.stderr;
    assert!(report.contains("the guard `invariant(n)` is not known to hold"), "{report}");
}

#[test]
fn a_schedule_that_comes_back_makes_a_recurrence_once() {
    let arguments = ["--schedule", "fixpoint", "--stats-json", "-", "-o", "/dev/null"];
    let statistics = with_rules(COUNT_DOWN, &arguments, LOOPS).success();
    assert!(
        statistics.contains("\"saturated\": true") && !statistics.contains("\"saturated\": false"),
        "{statistics}"
    );
}

#[test]
fn joins_match_edge_by_edge_in_one_block() {
    let rule = "rule pick: (mul (join 1 b) (join a 1)) => (join a b)";
    let outcome = with_rules(rule, &["--cost", "size", "--explain"], JOINS);
    assert!(outcome.stderr.contains("by pick: "), "{outcome:?}");
    let output = opt(&outcome.success(), "verify");
    let (crossed, apart) = output.split_once("@apart").unwrap();
    assert!(crossed.contains("[ %x, %entry ]") && crossed.contains("[ %y, %side ]"), "{crossed}");
    assert!(!crossed.contains("mul") && apart.contains("mul"), "{output}");
}

#[test]
fn a_rule_that_is_not_proved_for_all_turns_is_refused() {
    let load = |mask: u32| {
        with_rules(&format!("rule r: (and p@(recurrence:16 0 (add p 1)) {mask}) => p"), &[], LOOPS).failure(1)
    };
    assert!(load(3).contains("is wrong; counterexample:\n    the loop is in turn 5"));
    assert!(load(255).contains("may be wrong"));
}

#[test]
fn find_sees_joins_and_recurrences() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("in.ll");
    fs::write(&path, [LOOPS, JOINS].concat()).unwrap();
    let patterns = [
        ("p@(recurrence 0 (add p C))", "2"),
        ("(icmp ne (add p@(recurrence s (add p 1)) 1) n) if invariant(n)", "1"),
        ("(join 1 x)", "4"),
        ("(mul (join 1 b) (join a 1))", "1"),
    ];
    for (pattern, count) in patterns {
        let found = run(tool().args(["find", "--count", pattern]).arg(&path), "").success();
        assert_eq!(found.trim(), count, "{pattern}");
    }
}
