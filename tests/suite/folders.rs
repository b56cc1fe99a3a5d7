//! The tests that are files in a folder.

use crate::support::{each_file, execute, llvm, opt, optimize, run, tool};

/// LLVM believes flags and exploits poison, so running it on the output brings out wrong ones.
const AFTERWARDS: [&str; 3] =
    ["verify", "default<O2>", "cgscc(inline),function(sccp,instcombine<no-verify-fixpoint>,simplifycfg)"];

#[test]
fn cases_pass_file_check() {
    each_file("cases", |file| {
        let passes = file.text.lines().find_map(|line| line.strip_prefix("; THEN: ")).unwrap_or("strip");
        let output = opt(&optimize(&file.text, &file.arguments()), passes);
        run(llvm("FileCheck").arg(&file.path), output).success();
    });
}

#[test]
fn traps_print_the_same_once_optimized() {
    let modes: [&[&str]; 6] = [
        &[],
        &["--cost", "size"],
        &["--extract", "random"],
        &["--extract", "random", "--seed", "1"],
        &["--schedule", "fixpoint", "--base-nodes", "2000"],
        &["--schedule", "fixpoint", "--base-nodes", "2000", "--rounds", "2", "--extract", "random"],
    ];
    each_file("traps", |file| {
        let input = opt(&file.text, "verify");
        let wanted = execute(&input);
        assert!(!wanted.is_empty(), "a trap prints its results");
        let mut seen = Vec::new();
        for mode in modes {
            let output = run(tool().args(file.arguments()).args(mode), &file.text).success();
            if seen.contains(&output) {
                continue;
            }
            let volatile_accesses = |ir: &str| ir.matches(" volatile ").count();
            assert!(volatile_accesses(&opt(&output, "verify")) >= volatile_accesses(&input), "with {mode:?}");
            for passes in AFTERWARDS {
                assert_eq!(execute(&opt(&output, passes)), wanted, "with {mode:?}, after {passes}");
            }
            seen.push(output);
        }
    });
}

#[test]
fn output_is_valid_and_matches_its_snapshot() {
    each_file("output", |file| {
        let output = optimize(&file.text, &file.arguments());
        opt(&output, "verify");
        file.assert_snapshot(&output);
    });
}

#[test]
fn errors_match_their_snapshots() {
    each_file("errors", |file| {
        assert_ne!(run(llvm("opt").arg("-disable-output"), &file.text).status, Some(0), "LLVM accepts it");
        file.assert_snapshot(&run(tool().arg(&file.path), "").failure(1));
    });
}

#[test]
fn syntax_survives_reading_and_optimizing() {
    each_file("syntax", |file| {
        let printed = optimize(&file.text, &["--passes", "none"]);
        assert_eq!(opt(&printed, "verify"), opt(&file.text, "verify"));
        assert_eq!(optimize(&printed, &["--passes", "none"]), printed);
        opt(&optimize(&file.text, &file.arguments()), "verify");
        opt(&optimize(&file.text, &["--extract", "random"]), "verify");
    });
}
