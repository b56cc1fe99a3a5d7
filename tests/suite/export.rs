//! `export`. Each plugin takes long to compile, so there are only two here.

use std::fs;
use std::path::Path;

use eqsat_opt::{RuleSet, Source, export};

use crate::support::{llvm, run, tool};

/// The files of built-in rules that are not about integers and floats alone.
const OTHER_FILES: [&str; 7] =
    ["aggregates", "forwarding", "memory", "phi", "pointer", "reductions", "vector"];

#[test]
fn a_sample_of_the_built_in_rules_exports_builds_and_agrees_with_apply() {
    const SAMPLE: usize = 60;
    let listing = run(tool().arg("--list-rules"), "").success();
    let is_wanted = |place: &str| {
        place.strip_prefix("rules/").is_some_and(|file| !OTHER_FILES.iter().any(|it| file.starts_with(it)))
    };
    let rules =
        listing.lines().filter_map(|line| line.split_once('\t')).filter(|(_, place)| is_wanted(place));
    let mut names = Vec::from_iter(rules.map(|(name, _)| name));
    fastrand::Rng::with_seed(0).shuffle(&mut names);

    let (folder, mut command) = (tempfile::tempdir().unwrap(), tool());
    command.args(["export", "--check", "--llvm-config=llvm-config-22", "-o"]).arg(folder.path());
    let outcome = run(command.args(names[..SAMPLE].iter().flat_map(|name| ["--only", name])), "");
    let exported = SAMPLE - outcome.stderr.matches("cannot export").count();
    assert!(exported * 100 >= SAMPLE * 80, "{}", outcome.stderr);
    let verdict = format!("{exported} of {exported} pass their tests and agree with --apply");
    assert!(outcome.stdout.contains(&verdict), "{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn a_plugin_folds_only_where_its_rules_hold_and_joins_the_pipeline() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = tool();
    command.args(["export", "tests/export/careful.rules", "--check", "--llvm-config=llvm-config-22"]);
    let report = run(command.args(["--corpus", "tests/export", "-o"]).arg(folder.path()), "").success();
    assert!(
        report.contains("doubled: 1 site in 1 function of 1 program, and saves 0 instructions"),
        "{report}"
    );
    let description = fs::read_to_string(folder.path().join("unsigned-division.md")).unwrap();
    assert!(description.contains("careful.ll: @branch: %a = sdiv i8 %x, 3"), "{description}");

    let with_plugin = |arguments: &[&str], module: &Path| {
        let mut opt = llvm("opt");
        opt.arg("-load-pass-plugin")
            .arg(folder.path().join("folds.so"))
            .arg("-S")
            .args(arguments)
            .arg(module);
        run(&mut opt, "").success()
    };
    let careful = Path::new("tests/export/careful.ll");
    run(llvm("FileCheck").arg(careful), with_plugin(&["-passes=exported-folds"], careful)).success();
    assert!(with_plugin(&["-O2", "-print-pipeline-passes"], careful).contains(",exported-folds,"));

    // The tests of a fold notice when it is missing.
    let tests = folder.path().join("common-factor.ll");
    run(llvm("FileCheck").arg(&tests), with_plugin(&["-passes=exported-folds<doubled>"], &tests)).failure(1);
}

fn exported(rules: &str) -> eqsat_opt::Export {
    let mut set = RuleSet::empty();
    set.add_unproved(Source::new("my.rules", format!("format 2\n{rules}"))).unwrap();
    export(&set)
}

#[test]
fn the_library_writes_code_tests_and_text() {
    let export = exported("rule low-bits: (and (add x C1) C2) => (and x C2) if is_mask(C2) and C1 & C2 == 0");
    let fold = &export.folds[0];
    insta::assert_snapshot!([&*fold.code, &fold.tests, &fold.description].join("\n"));
}

#[test]
fn a_rule_without_cpp_is_refused_with_the_reason() {
    let export = exported(
        "rule fine: (xor x x) => 0
         rule reads: (bitcast:any(B) (load:any(A) p m)) => (load:B p m)
         rule joins: (join x x) => x
         rule idle: (add x C) => x if C < 3 and C > 3",
    );
    assert_eq!(export.folds.len(), 1);
    for ((name, reason), wanted) in export.refusals.iter().zip(["load", "PHIs", "no instance"]) {
        assert!(
            reason.contains(wanted) && !export.plugin.contains(&format!("\"{name}\"")),
            "{name}: {reason}"
        );
    }
    assert_eq!(export.refusals.len(), 3);
}

#[test]
fn a_wrong_rule_is_not_exported() {
    let folder = tempfile::tempdir().unwrap();
    let [rules, output] = ["wrong.rules", "patch"].map(|name| folder.path().join(name));
    fs::write(&rules, "rule wrong: (and x 15) => x").unwrap();
    let message = run(tool().arg("export").arg(rules).arg("-o").arg(&output), "").failure(1);
    assert!(message.contains("`wrong` is wrong") && !output.exists(), "{message}");
}
