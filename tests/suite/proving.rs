//! The `prove` command, and the check of `--rules`.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::{Outcome, each_file, llvm, opt, optimize, run, tool};

const RIGHT: &str = "rule cancel: (sub (add x y) y) => x";
const WRONG: &str = "rule forget: (add x y) => x";
const ADDITION: &str = "define i8 @f(i8 %x, i8 %y) {\n  %s = add i8 %x, %y\n  ret i8 %s\n}\n";

fn file(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    path
}

fn prove(rules: &str, arguments: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    run(tool().arg("prove").arg(file(&folder, "my.rules", rules)).args(arguments), "")
}

/// A low effort leaves more wide widths unfinished than the default does. The small ones all have to finish.
#[test]
fn every_built_in_rule_in_a_file_is_proved() {
    let Outcome { status, stdout: report, .. } = run(tool().args(["prove", "--effort", "2"]), "");
    // The rules in Rust are not proved.
    assert_eq!(status, Some(3), "{report}");
    let listing = optimize("", &["--list-rules"]);
    assert_eq!(report.lines().count(), listing.lines().count() + 1);
    for (line, listed) in report.lines().zip(listing.lines()) {
        let [name, place, _] = listed.split('\t').collect::<Vec<_>>()[..] else { panic!("{listed}") };
        let verdict = match () {
            () if place == "written in Rust" => "not proved: it is written in Rust",
            () => "proved ",
        };
        assert!(line.starts_with(&format!("{name}: {verdict}")), "{line}");
        assert!(!line.contains("never fire"), "{line}");
    }
}

#[test]
fn every_built_in_rule_prints_as_valid_ir() {
    let pairs = run(tool().args(["prove", "--print-pairs"]), "").success();
    assert!(opt(&pairs, "verify").matches("@tgt_").count() > 500);
}

#[test]
fn a_printed_pair_is_judged_like_its_rule() {
    let folder = tempfile::tempdir().unwrap();
    for (guard, status) in [("if C1 & C2 == 0", 0), ("", 1)] {
        let rule = format!("rule r: (add (and x C1) (and x C2)) => (and x {{C1 | C2}}) {guard}");
        let pair = file(&folder, "r.ll", &prove(&rule, &["--print-pairs"]).success());
        assert_eq!(run(tool().args(["prove", "--effort", "1"]).arg(pair), "").status, Some(status));
    }
}

#[test]
fn a_wrong_rule_fails_with_a_counterexample() {
    let both = format!("{RIGHT}\n{WRONG}");
    let outcome = prove(&both, &[]);
    assert_eq!(outcome.status, Some(1));
    assert!(outcome.stdout.contains("my.rules:2: forget: wrong; counterexample:"), "{outcome:?}");
    assert!(prove(&both, &["--only", "can*"]).success().ends_with("\n1 proved\n"));
    assert!(prove(&both, &["--only", "none*"]).failure(1).contains("none*"));
}

#[test]
fn algebra_is_proved_only_under_the_assumption_that_it_needs() {
    let distribute = "rule distribute: (mul x:4 (add y z)) == (add (mul x y) (mul x z))";
    assert!(prove(distribute, &[]).stdout.contains("undef"));
    let report = prove(distribute, &["--assume-noundef"]).success();
    assert!(report.ends_with("\n1 proved, assuming that no value is undef or poison\n"), "{report}");
    assert_eq!(prove(WRONG, &["--assume-noundef"]).status, Some(1));
}

#[test]
fn a_solver_that_is_missing_fails_or_hangs_proves_nothing() {
    assert!(prove(RIGHT, &["--solver", "no-such-solver"]).failure(1).contains("apt-get install z3"));
    let folder = tempfile::tempdir().unwrap();
    let unsure = "while read -r line; do [ \"$line\" = '(check-sat)' ] && echo unknown; done";
    for (script, status) in [("exit 0", 1), ("echo nonsense; exec cat", 1), ("exec sleep 60", 3), (unsure, 3)]
    {
        let solver = format!("sh {}", file(&folder, "solver", script).display());
        let outcome = prove(RIGHT, &["--solver", &solver, "--timeout", "1"]);
        assert!(
            outcome.status == Some(status) && !outcome.stdout.contains("proved"),
            "{script}: {outcome:?}"
        );
    }
}

#[test]
fn a_wrong_rule_is_refused_as_it_loads_with_no_solver() {
    let folder = tempfile::tempdir().unwrap();
    let rules = file(&folder, "my.rules", WRONG);
    let load = |flags: &[&str]| run(tool().env("PATH", "").arg("--rules").arg(&rules).args(flags), ADDITION);
    assert!(load(&[]).failure(1).contains("my.rules:1: `forget` is wrong; counterexample:"));
    assert!(load(&["--no-rule-check"]).success().contains("ret i8 %x"));
}

#[test]
fn what_is_only_tested_is_not_proved() {
    let slow = prove("rule r: (udiv (udiv x C1) C2) => (udiv (udiv x C2) C1)", &["--effort", "1"]);
    assert!(slow.status == Some(3) && slow.stdout.contains("timed out at"), "{slow:?}");
    assert_eq!(run(tool().args(["prove", "--only", "known-bits"]), "").status, Some(3));
}

#[test]
fn a_rule_that_can_never_fire_is_reported() {
    let rules = "rule past: (load:scalar(8) p (store v:scalar(8) q m)) => (load p m) if distinct_objects(p, q)\n\
                 rule hinted: (add (sub x C) C) => x if variable(C)\n\
                 memory rule old: (gep p) => p";
    let report = prove(rules, &["--quiet"]).stdout;
    assert_eq!(report.matches("can never fire: ").count(), 3, "{report}");
}

/// Each rule passes all checks as it loads, and is wrong at the one type only.
#[test]
fn a_rule_does_not_fire_at_an_unusual_type_where_it_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("(xor x:W 5) => x if W == 77", None),
        ("(xor (xor x:W C) C) => (xor x {convert(W == 77)})", Some(["i77", "i78"])),
        ("(xor (xor x:<L x W> C) C) => (xor x {convert(L == 7)})", Some(["<7 x i8>", "<9 x i8>"])),
        ("(xor (xor x:W y) y) => x", Some(["i256", "<3 x i7>"])),
    ];
    for (rule, types) in cases {
        let rules = file(&folder, "my.rules", &format!("format 2\nrule r: {rule}"));
        let load = |ir: String| run(tool().args(["--no-default-rules", "--rules"]).arg(&rules), ir);
        let Some(types) = types else {
            assert!(load(String::new()).failure(1).contains("i77"));
            continue;
        };
        for (ty, fires) in types.into_iter().zip([false, true]) {
            let y = if rule.contains(" y") { "%y" } else { "splat (i8 5)" };
            let y = if ty.starts_with('i') && y != "%y" { "5" } else { y };
            let body = format!("%a = xor {ty} %x, {y}\n%r = xor {ty} %a, {y}\nret {ty} %r");
            let output = load(format!("define {ty} @f({ty} %x, {ty} %y) {{\n{body}\n}}\n")).success();
            assert_eq!(!output.contains("%a = xor"), fires, "{rule} at {ty}: {output}");
        }
    }
}

#[test]
fn the_solver_tries_each_added_rule_once() {
    let folder = tempfile::tempdir().unwrap();
    let (log, cache) = (folder.path().join("log"), folder.path().join("cache"));
    let script = file(&folder, "solver", &format!("echo >>{}; exec z3 -in", log.display()));
    let load = |rules: &str| {
        let mut command = tool();
        command.env("XDG_CACHE_HOME", &cache).arg("--solver").arg(format!("sh {}", script.display()));
        let outcome = run(command.arg("--rules").arg(file(&folder, "my.rules", rules)), ADDITION);
        (outcome, fs::read(&log).unwrap().len())
    };
    let rare = "rule rare: (icmp eq (mul x:32 1000003) 123456789) => false";
    let (first, starts) = load(rare);
    assert!(first.failure(1).contains("my.rules:1: `rare` is wrong; counterexample:"));
    let (again, starts_again) = load(&format!("# It has moved.\n{rare}"));
    assert!(again.failure(1).contains("my.rules:2: `rare` is wrong; counterexample:"));
    assert_eq!(starts_again, starts);
    fs::remove_dir_all(&cache).unwrap();
    let (anew, starts_anew) = load(rare);
    assert!(anew.status == Some(1) && starts_anew > starts, "{anew:?}");
}

#[test]
fn with_no_solver_a_pair_fires_at_its_own_width_only() {
    let path = "tests/pairs/sound/add-minus-operand.ll";
    let ir = fs::read_to_string(path).unwrap();
    for (ty, fires) in [("i32", true), ("i16", false)] {
        let outcome =
            run(tool().env("PATH", "").args(["--no-default-rules", "--rules", path]), ir.replace("i32", ty));
        assert!(outcome.stderr.contains("at its own width only"), "{outcome:?}");
        assert_eq!(outcome.success().contains("sub "), !fires);
    }
}

#[test]
fn sound_pairs_are_proved() {
    each_file("pairs/sound", |file| {
        let report = run(tool().args(["prove", "--effort", "1"]).arg(&file.path), "").success();
        assert!(report.contains("it becomes"), "{report}");
    });
}

#[test]
fn pairs_of_each_kind_fire_on_their_own_source() {
    each_file("pairs/fires", |file| {
        let arguments = ["--cost", "size", "--no-default-rules", "--rules"];
        let outcome = run(tool().args(arguments).arg(&file.path), &file.text);
        assert_eq!(outcome.stderr, "");
        let output = opt(&outcome.success(), "verify");
        run(llvm("FileCheck").arg(&file.path), output).success();
    });
}

/// What loading a pair of these two bodies warns of.
fn warnings(parameters: &str, source: &str, target: &str) -> String {
    let function = |name, body| format!("define i1 @{name}({parameters}) {{\n{body}\n}}\n");
    let folder = tempfile::tempdir().unwrap();
    let pair = file(&folder, "fold.ll", &(function("src", source) + &function("tgt", target)));
    let outcome = run(tool().arg("--rules").arg(pair), "");
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    outcome.stderr
}

#[test]
fn a_pair_that_does_not_fire_on_its_own_source_says_why() {
    // The assumption relates two values, and says nothing of either alone.
    let source = "%n = fcmp ord half %y, 0.0\n%odd = xor i1 %n, %c\ncall void @llvm.assume(i1 %odd)\n\
                  %r = and i1 %n, %c\nret i1 %r";
    let warning = warnings("i1 %c, half %y", source, "ret i1 false");
    assert!(warning.contains("fold.ll:1: `fold` does not fire on its own @src:"), "{warning}");
    assert!(warning.contains("is not known to hold"), "{warning}");
    let warning = warnings("i1 %c", "ret i1 %c", "%r = or i1 %c, false\nret i1 %r");
    assert!(warning.contains("fold.ll:1: `fold` cannot be a rule: "), "{warning}");
}

#[test]
fn a_pair_is_tried_with_constants_that_meet_its_assumptions() {
    let source = "%less = fcmp olt half %C1, %C2\ncall void @llvm.assume(i1 %less)\n\
                  %low = fcmp olt half %x, %C1\n%high = fcmp ogt half %x, %C2\n%r = and i1 %low, %high\nret i1 %r";
    assert_eq!(warnings("half %x, half %C1, half %C2", source, "ret i1 false"), "");
}

#[test]
fn unsound_pairs_are_refuted_and_refused() {
    each_file("pairs/unsound", |file| {
        let outcome = run(tool().arg("prove").arg(&file.path), "");
        assert!(outcome.status == Some(1) && outcome.stdout.contains("wrong; counterexample"), "{outcome:?}");
        assert!(run(tool().arg("--rules").arg(&file.path), "").failure(1).contains("counterexample"));
    });
}

#[test]
fn reports_on_pairs_pass_file_check() {
    each_file("pairs/reports", |file| {
        let outcome = run(tool().args(["prove", "--effort", "1"]).arg(&file.path), "");
        let report = format!("{}{}exit {:?}\n", outcome.stdout, outcome.stderr, outcome.status.unwrap());
        run(llvm("FileCheck").arg(&file.path), report).success();
    });
}

#[test]
fn a_rule_for_one_combination_of_three_widths_is_judged_there() {
    let verdict = |replacement: &str| {
        let file = tempfile::Builder::new().suffix(".rules").tempfile().unwrap();
        let guard = "M == 32 and N == 64 and W == 128";
        std::fs::write(&file, format!("rule r: (zext:W (zext:N x:M)) => {replacement} if {guard}")).unwrap();
        run(tool().arg("prove").arg(file.path()), "").stdout
    };
    assert!(verdict("(zext:W x)").contains("1 proved"));
    assert!(verdict("(sext:W x)").contains("1 wrong"));
}
