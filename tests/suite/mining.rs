//! `mine`, and the shards that it has in common with `find` and `compare`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::os::unix::process::ExitStatusExt as _;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::experiments::total_size;
use crate::inspect::named;
use crate::support::{opt, optimize, probe_in_browser, run, tool};

pub const CORPUS: &str = "tests/mining/corpus";

/// With no rule in force, what is mined does not change as the built-in rules grow.
fn miner() -> Command {
    let mut command = tool();
    command.args(["mine", "--no-default-rules"]);
    command
}

fn report_of(command: &mut Command) -> Value {
    serde_json::from_str(&run(command.args(["--json", "-"]), "").success()).unwrap()
}

/// What `mine` reports of one module.
fn mine(module: &str, arguments: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, module).unwrap();
    report_of(miner().arg(file.path()).args(arguments))
}

fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

fn write_script(path: &Path, text: &str) {
    fs::write(path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The JSON of one run on the corpus, and that of `count` shards which GNU parallel runs and `--merge` adds up.
pub fn in_shards(command: &[&str], merge_arguments: &[&str], count: usize) -> [Value; 2] {
    let folder = tempfile::tempdir().unwrap();
    let numbers: Vec<_> = (1..=count).map(|number| number.to_string()).collect();
    let mut parallel = Command::new("parallel");
    parallel.env("PARALLEL_HOME", folder.path()).args(["--quote", "--jobs=2"]).arg(tool().get_program());
    parallel.args(command).args([CORPUS, "--shard", &format!("{{}}/{count}"), "--json"]);
    run(parallel.arg(folder.path().join("{}.json")).arg(":::").args(&numbers), "").success();
    let parts = numbers.iter().rev().map(|number| folder.path().join(format!("{number}.json")));
    let mut reports = [
        report_of(tool().args(command).arg(CORPUS)),
        report_of(tool().args(command).args(merge_arguments).arg("--merge").args(parts)),
    ];
    reports.iter_mut().for_each(|report| report["provenance"]["command"] = Value::Null);
    reports
}

#[test]
fn a_corpus_gives_pairs_and_rules_that_are_proved_and_fire() {
    let folder = tempfile::tempdir().unwrap();
    let [rules, pairs] = ["mined.rules", "pairs"].map(|name| folder.path().join(name));
    let table = run(miner().args([CORPUS, "-o"]).arg(&rules).arg("--pairs").arg(&pairs), "").success();
    let mut paths: Vec<_> = pairs.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let texts: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    insta::assert_snapshot!([table, fs::read_to_string(&rules).unwrap(), texts.join("\n")].join("\n"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "the cache is gone");

    texts.iter().for_each(|pair| drop(opt(pair, "verify")));
    run(tool().args(["prove", "--effort", "2"]).arg(&rules), "").success();
    let unseen = "define i1 @f(i64 %x) {\n  %a = xor i64 %x, 1024\n  %r = icmp eq i64 %a, 1\n  ret i1 %r\n}";
    let output = optimize(unseen, &["--no-default-rules", "--rules", rules.to_str().unwrap()]);
    assert!(output.contains("icmp eq i64 %x, 1025"), "{output}");

    // What the rules in force give is still a pair, and no rule again.
    let again = report_of(miner().arg(CORPUS).arg("--rules").arg(&rules));
    assert_eq!(column(&again["folds"], "given_by"), vec!["rules_in_force"; texts.len()]);
    assert_eq!(again["rules"], json!([]));
}

#[test]
fn a_fold_tells_where_it_occurs_and_only_the_most_frequent_are_searched() {
    let report = report_of(miner().args([CORPUS, "--max-expressions", "2"]));
    assert_eq!(column(&report["folds"], "source"), ["(icmp eq (xor x:32 5) 3)"]);
    let fold = &report["folds"][0];
    assert_eq!(
        [&fold["sites"], &fold["cost_saved"], &fold["folded_by_opt"]],
        [&json!(2), &json!(2.0), &json!(true)]
    );
    assert_eq!(column(&fold["places"], "function"), ["<b>flipped</b>", "renamed"]);
    assert_eq!(fold["places"][0]["source"], "dir/line: 1.c:7:17");
}

#[test]
fn a_fold_that_undef_or_poison_would_break_needs_noundef() {
    let pairs = |function: &str, attribute| {
        let report = mine(&function.replace("ATTRIBUTE", attribute), &[]);
        column(&report["folds"], "pair").concat()
    };
    // `x & (x - 1)` has two uses of `x`, which may see two values.
    let clear_lowest = "define i8 @f(i8 ATTRIBUTE %x) {
        %a = sub i8 0, %x
        %b = and i8 %x, %a
        %r = sub i8 %x, %b
        ret i8 %r
    }";
    assert_eq!(pairs(clear_lowest, ""), "");
    assert!(pairs(clear_lowest, "noundef").contains("@tgt(i8 noundef %x)"));
    // `and x, y` is poison wherever `y` is, while the source is false if `x` is.
    let guarded = "define i1 @f(i1 %x, i1 ATTRIBUTE %y) {
        %a = xor i1 %x, true
        %r = select i1 %a, i1 false, i1 %y
        ret i1 %r
    }";
    assert!(!pairs(guarded, "").contains(" and "));
    assert!(pairs(guarded, "noundef").contains("i1 noundef %y"));
}

#[test]
fn the_cost_model_says_what_is_cheaper() {
    let module = "define i32 @f(i32 %x) {\n  %r = urem i32 %x, 8\n  ret i32 %r\n}";
    assert_eq!(mine(module, &["--cost", "size"])["folds"], json!([]));
    let report = mine(module, &["--cost", "x86-64"]);
    assert_eq!(column(&report["folds"], "target"), ["(and x 7)"]);
    assert!(column(&report["rules"], "text")[0].contains("power_of_two(C)"), "{report}");
}

#[test]
fn floats_pointers_and_conditions_are_mined() {
    let module = "target datalayout = \"e\"
        define i1 @floats(float %x) {
          %a = fpext float %x to double
          %r = fcmp olt double %a, 2.5
          ret i1 %r
        }
        define i1 @pointers(ptr %p, i64 %n) {
          %end = getelementptr i8, ptr %p, i64 %n
          %r = icmp eq ptr %end, %p
          ret i1 %r
        }
        define i32 @conditions(i32 %x, i32 %y) {
          %c = icmp ult i32 %x, %y
          br i1 %c, label %less, label %other
        less:
          ret i32 0
        other:
          %r = call i32 @llvm.umax.i32(i32 %x, i32 %y)
          ret i32 %r
        }";
    let report = mine(module, &[]);
    for (name, target) in [
        ("fcmp-olt-fpext", "(fcmp olt x"),
        ("icmp-eq-ptradd", "(icmp eq y 0"),
        ("umax-if-icmp-uge", "x if x >= y"),
    ] {
        let fold = named(&report["folds"], name);
        assert!(fold["target"].as_str().unwrap().starts_with(target), "{fold}");
        // With no built-in rule, the optimizer learns nothing from a condition.
        assert!(fold["given_by"] == "mined_rules" || name.contains("-if-"), "{fold}");
        opt(fold["pair"].as_str().unwrap(), "verify");
    }
}

#[test]
fn a_fold_that_is_worse_on_a_target_comes_last_and_each_that_llvm_misses_has_a_rule() {
    let harmful = "(i1 %x) {\n%a = xor i1 %x, true\n%r = sext i1 %a to i32\nret i32 %r\n}\n";
    let harmless = "(i32 %x, i32 %y) {\n%a = add i32 %x, %y\n%r = sub i32 %a, %y\nret i32 %r\n}\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("define i32 @f{harmful}define i32 @g{harmful}define i32 @h{harmless}")).unwrap();
    let report = report_of(tool().arg("mine").arg(file.path()));
    assert_eq!(column(&report["folds"], "name"), ["sub-add", "sext-xor"]);
    let fold = &report["folds"][1];
    assert_eq!([&fold["functions"], &fold["programs"]], [2, 1]);
    assert_eq!(column(&fold["targets"], "target"), ["x86-64", "aarch64", "riscv64"]);
    assert_eq!(column(&report["rules"], "name"), ["sext-xor"]);
}

#[test]
fn a_constant_has_the_simplest_formula_that_the_guard_allows() {
    let module =
        "define i1 @f(i32 %x) {\n%a = and i32 %x, -2147483643\n%r = icmp slt i32 %a, -77\nret i1 %r\n}";
    let report = mine(module, &["--max-expressions=2"]);
    let rules = column(&report["rules"], "text").concat();
    assert!(rules.contains("=> (icmp slt x 0)") || rules.contains("=> (icmp ugt x {signed_max})"), "{rules}");
}

#[test]
fn bytes_are_those_that_llc_saves() {
    let module = |body: &str| {
        let function =
            |name| format!("define i32 @{name}(i32 range(i32 0, 2) %x, i32 %y) {{\n{body}\nret i32 %r\n}}\n");
        format!("target triple = \"x86_64-linux-gnu\"\n{}", ["f", "g"].map(function).concat())
    };
    let before = module("%a = icmp eq i32 %x, 0\n%b = xor i32 %y, 77\n%r = select i1 %a, i32 %y, i32 %b");
    let after = module("%a = mul i32 %x, 77\n%r = xor i32 %y, %a");
    let report = mine(&before, &["--llc"]);
    let fold = named(&report["folds"], "select-xor-icmp-eq");
    assert_eq!(fold["target"], "(xor y (mul x 77)) if x <= 1");
    assert_eq!(fold["bytes_saved"], total_size(&before) - total_size(&after));
    assert!(fold["bytes_saved"] != 0 && fold["noise"] == 0.0, "{fold}");
}

#[test]
fn an_interrupted_run_leaves_its_answers_for_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let [solver, rules, cache, kept] =
        ["solver", "mined.rules", "mined.rules.cache", "kept"].map(|name| folder.path().join(name));
    let run_with = |script: &str, more: &[&Path]| {
        write_script(&solver, script);
        let mut command = miner();
        command
            .args([CORPUS, "--max-expressions=2", "-o"])
            .arg(&rules)
            .arg("--solver")
            .arg(&solver)
            .args(more);
        command.stdout(Stdio::null()).status().unwrap()
    };
    assert_eq!(run_with("kill -TERM $PPID; exec sleep 100", &[]).signal(), Some(15));
    let written = |folder: &Path| -> BTreeSet<_> {
        let files = folder.read_dir().unwrap().map(Result::unwrap).filter(|file| file.file_name() != "size");
        files.map(|file| (file.file_name(), file.metadata().unwrap().modified().unwrap())).collect()
    };
    let searches = written(&cache);
    assert!(!searches.is_empty() && !rules.exists());

    // The next run adds the solver's answers, and searches nothing again.
    fs::rename(&cache, &kept).unwrap();
    let with_cache = ["--cache".as_ref(), kept.as_path()];
    assert!(run_with("exec z3 -in", &with_cache).success());
    assert!(written(&kept).is_superset(&searches) && written(&kept).len() > searches.len());

    // The third needs no solver.
    let first = fs::read_to_string(&rules).unwrap();
    assert!(run_with("exit 1", &with_cache).success());
    assert_eq!(fs::read_to_string(&rules).unwrap(), first);
    assert!(first.contains("\nrule icmp-eq-xor:"), "{first}");
}

#[test]
fn shards_of_mine_merge_into_the_same_answer() {
    // Each shard has other expressions among its most frequent than the whole has.
    let [whole, merged] = in_shards(&["mine", "--no-default-rules", "--max-expressions=12"], &["-j1"], 2);
    assert!(whole["folds"].as_array().unwrap().len() > 1, "{whole}");
    assert_eq!(merged, whole);
}

#[test]
fn shards_of_compare_merge_into_the_same_answer() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    // With more shards than files, one has none.
    let command = ["compare", "--baseline=--no-default-rules", "--llc", "--mtriple=x86_64-linux-gnu"];
    let [whole, merged] = in_shards(&command, &["--html", page.to_str().unwrap()], 4);
    assert!(whole["total"]["different"].as_u64() > Some(3), "{whole}");
    assert_eq!(merged, whole);
    assert!(fs::read_to_string(page).unwrap().contains("%r = icmp eq i8 %x, 113"));
}

#[test]
fn the_page_works_in_a_browser() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    run(miner().args(["tests/mining/corpus/first.ll", "--html"]).arg(&page), "").success();
    let seen = probe_in_browser(&page, "tests/mining/probe.js");
    let wanted = json!({ "foreign": 0, "ascending": ["1", "2"], "open": [false, true], "nameIsText": true, "hasRule": true });
    assert_eq!(seen, wanted);
}

#[test]
fn enumerated_expressions_are_a_corpus() {
    let arguments = ["--operations=and,or", "--constants=", "--variables=2"];
    let module = run(Command::new("scripts/enumerate").args(arguments), "").success();
    let report = mine(&module, &[]);
    let rules = column(&report["rules"], "text").concat();
    assert!(
        rules.contains("(and (or x:W y:W) x) => x") || rules.contains("(and (or x:W y:W) y) => y"),
        "{rules}"
    );
}

#[test]
fn bad_input_is_left_out_or_refused() {
    let outcome = run(miner().args(["tests/mining/corpus/second.ll", "Cargo.toml"]), "");
    assert!(outcome.stdout.contains("Proved 2 of 2 folds"), "{outcome:?}");
    assert!(outcome.failure(1).contains("left out Cargo.toml"));
    for (arguments, message) in [
        (&["Cargo.toml"][..], "no file could be read"),
        (&[CORPUS, "--solver", "no-such-solver"], "cannot find the SMT solver"),
        (&[CORPUS, "--cache", "Cargo.toml"], "cannot create files in Cargo.toml"),
        (&[CORPUS, "--pairs", "Cargo.toml"], "cannot create files in Cargo.toml"),
        (&[CORPUS, "--assume-noundef"], "leave out --assume-noundef"),
    ] {
        assert!(run(miner().args(arguments), "").failure(1).contains(message), "{message}");
    }
}
