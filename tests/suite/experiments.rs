//! `compare`, `bisect`, `tune` and `--pick-by-llc`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use serde_json::{Value, json};

use crate::inspect::{RULES, SAMPLE, assert_says, named};
use crate::machine_code::section_bytes;
use crate::support::{execute, llvm, opt, optimize, probe_in_browser, run, tool};

/// The sample's rules against none.
const EXPERIMENT: [&str; 6] =
    ["--baseline=--no-default-rules --cost size", "--no-default-rules", "--cost", "size", "--rules", RULES];

fn compare(arguments: &[&str]) -> Value {
    serde_json::from_str(&run(tool().args(["compare", "--json", "-"]).args(arguments), "").success()).unwrap()
}

/// `kernels.c` for x86-64, as clang leaves it with these flags.
fn kernels(flags: &[&str]) -> String {
    let arguments = ["tests/workbench/kernels.c", "-S", "-emit-llvm", "--target=x86_64-linux-gnu", "-o", "-"];
    run(llvm("clang").args(arguments).args(flags), "").success()
}

fn unoptimized_kernels() -> String {
    opt(&kernels(&["-O1", "-Xclang", "-disable-llvm-passes"]), "sroa")
}

/// The size of each function, as `llvm-nm` has it.
fn sizes(ir: &str) -> BTreeMap<String, u64> {
    let object = tempfile::NamedTempFile::new().unwrap();
    run(llvm("llc").args(["-O2", "-relocation-model=pic", "-filetype=obj", "-o"]).arg(object.path()), ir)
        .success();
    let symbols =
        run(llvm("llvm-nm").args(["--print-size", "--defined-only", "--radix=d"]).arg(object.path()), "")
            .success();
    let function = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [_, size, "t" | "T", name] => Some((name.into(), size.parse().unwrap())),
        _ => None,
    };
    symbols.lines().filter_map(function).collect()
}

pub fn total_size(ir: &str) -> u64 {
    sizes(ir).values().sum()
}

#[test]
fn compare_finds_the_functions_and_the_rules() {
    let report = compare(&[&[SAMPLE], &EXPERIMENT[..]].concat());
    assert_eq!(report["total"]["cost"], json!({ "baseline": 19.0, "changed": 14.0 }));
    assert_eq!(["functions", "better", "worse"].map(|key| report["total"][key].as_u64().unwrap()), [4, 2, 0]);
    assert_eq!(named(&report["functions"], "wins")["rules"], json!(["cancel-casts", "sink-add"]));
    assert_eq!(named(&report["rules"], "cancel-xor")["change"], -2.0);
    assert_eq!(compare(&[SAMPLE, "--no-default-rules"])["total"]["better"], 0);
    assert!(compare(&[SAMPLE, "--no-default-rules"])["total"]["worse"].as_u64() >= Some(2));
    assert_says(&run(tool().args(["compare", SAMPLE]), "").success(), "No difference in any of 4 functions.");
}

#[test]
fn compare_measures_the_bytes_that_llc_emits() {
    let folder = tempfile::tempdir().unwrap();
    let (path, input) = (folder.path().join("kernels.ll"), unoptimized_kernels());
    fs::write(&path, &input).unwrap();
    let report = compare(&[path.to_str().unwrap(), "--llc", "--passes", "none"]);
    let wanted = [optimize(&input, &[""; 0]), input].map(|ir| total_size(&ir));
    assert_eq!(report["total"]["bytes"], json!({ "baseline": wanted[0], "changed": wanted[1] }));
    assert!(report["total"]["noise"].as_f64() > Some(0.0), "{report}");
    for triple in ["arm64-apple-macos", "x86_64-pc-windows-msvc", "thumbv7m-none-eabi"] {
        let report = compare(&[&[SAMPLE, "--llc", "--mtriple", triple], &EXPERIMENT[..]].concat());
        assert!(named(&report["functions"], "wins")["bytes"]["changed"].as_u64() > Some(0), "{triple}");
    }
}

#[test]
fn one_bad_file_does_not_end_a_comparison() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("below")).unwrap();
    fs::copy(SAMPLE, folder.path().join("below/good.ll")).unwrap();
    fs::write(folder.path().join("bad.ll"), "define nonsense").unwrap();
    let outcome = run(tool().arg("compare").arg(folder.path()).arg("absent.ll").args(EXPERIMENT), "");
    assert_says(&outcome.stdout, "2 of 4 functions differ");
    let complaints = outcome.failure(1);
    assert_says(&complaints, "bad.ll:1:");
    assert_says(&complaints, "cannot read absent.ll");
}

/// What `probe.js` sees on the page of the sample's experiment.
fn probe_page(arguments: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let (input, page) = (folder.path().join("<b>bold.ll"), folder.path().join("page.html"));
    fs::copy(SAMPLE, &input).unwrap();
    run(tool().arg("compare").arg(&input).args(EXPERIMENT).args(arguments).arg("--html").arg(&page), "")
        .success();
    probe_in_browser(&page, "tests/workbench/probe.js")
}

#[test]
fn the_page_works_in_a_browser() {
    let wanted = json!({
        "title": "eqsat-opt compare", "foreign": 0, "bars": 2, "nameIsText": true,
        "ascending": ["-3", "-2"], "descending": ["-2", "-3"], "open": [false, true], "sideBySide": true,
        "rowsAreOneLine": true, "assemblyIsBeside": null, "filtered": ["2 of 2", "1 of 2", "0 of 2"],
    });
    assert_eq!(probe_page(&[]), wanted);
    assert_eq!(probe_page(&["--llc"])["assemblyIsBeside"], true);
}

#[test]
fn bisect_finds_the_wrong_rule() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let input = unoptimized_kernels();
    fs::write(path("in.ll"), &input).unwrap();
    fs::write(path("wanted"), execute(&input)).unwrap();
    fs::write(path("wrong.rules"), "format 2\nrule harmless: (add x 0) => x\nrule wrong: (mul x 33) => x\n")
        .unwrap();
    let test = format!("{} {{}} | cmp -s - {}", llvm("lli").get_program().display(), path("wanted"));
    let bisect = |test: &str, arguments: &[&str]| {
        run(tool().args(["bisect", &path("in.ll"), "--test", test]).args(arguments), "")
    };
    let report =
        bisect(&test, &["--rules", &path("wrong.rules"), "--no-rule-check", "-o", &path("out.ll")]).success();
    assert_says(&report, &format!("  function @hash\n  rule wrong ({}:3)\n\n", path("wrong.rules")));
    assert_says(&report, "by wrong: ");
    assert_ne!(execute(&fs::read_to_string(path("out.ll")).unwrap()), execute(&input));
    assert_says(&bisect(&test, &[]).failure(1), "the test passes on the optimized module");
    assert_says(&bisect("false", &[]).failure(1), "fails on the input too");
    assert_says(&bisect("./no-such-program", &[]).failure(1), "cannot run the test");
}

#[test]
fn bisect_names_a_pass_if_no_rule_is_needed() {
    let input = "define void @f() {\n  br label %next\nnext:\n  ret void\n}\n";
    let report = run(tool().args(["bisect", "-", "--test", "grep -q next"]), input).success();
    assert_says(&report, "  function @f\n  pass simplify-cfg\n");
}

#[test]
fn picking_makes_no_function_larger() {
    for input in [kernels(&["-O2", "-g"]), unoptimized_kernels()] {
        let picked = optimize(&input, &["--pick-by-llc", "--cost", "x86-64-size", "--effort=16", "-j1"]);
        assert_eq!(
            picked,
            optimize(&input, &["--pick-by-llc", "--cost", "x86-64-size", "--effort=16", "-j5"])
        );
        assert_eq!(execute(&picked), execute(&input));
        let own = sizes(&picked);
        for rival in [sizes(&input), sizes(&optimize(&input, &["--cost", "x86-64-size"]))] {
            assert!(rival.iter().all(|(name, &size)| own[name] <= size), "{own:?} against {rival:?}");
        }
    }
}

#[test]
fn picking_measures_a_private_function_and_leaves_optnone_alone() {
    let body = "(i32 %x, i32 %y) ATTRIBUTES {\n  %a = udiv i32 %x, %y\n  %b = mul i32 %a, %y\n  %c = urem i32 %x, %y\n  \
        %d = and i32 %b, 1\n  %e = and i32 %d, 2\n  %f = mul i32 %e, %c\n  %g = add i32 %f, %x\n  %h = add i32 %g, %y\n  ret i32 %h\n}\n";
    let fixed = format!("define i32 @fixed{}", body.replace("ATTRIBUTES", "noinline optnone"));
    let input = format!("define private i32 @hidden{}{fixed}", body.replace("ATTRIBUTES ", ""));
    let outcome = run(tool().args(["--pick-by-llc", "--stats", "--mtriple", "x86_64-linux-gnu"]), input);
    let bytes = outcome
        .stderr
        .lines()
        .find_map(|line| line.strip_prefix("bytes of the object: ")?.split(' ').next()?.parse().ok());
    assert!(
        bytes > Some(total_size(&format!("target triple = \"x86_64-linux-gnu\"\n{fixed}"))),
        "{}",
        outcome.stderr
    );
    assert_says(&outcome.success(), &fixed);
}

#[test]
fn the_newest_llc_is_taken() {
    let folder = tempfile::tempdir().unwrap();
    let install = |name: &str, version: u32| {
        let path = folder.path().join(name);
        fs::write(&path, format!("#!/bin/sh\necho 'LLVM version {version}.0.0'\n[ $1 = --version ]\n"))
            .unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let complaint = |arguments: &[&str]| {
        run(tool().args([SAMPLE, "--pick-by-llc"]).args(arguments).env("PATH", folder.path()), "").failure(1)
    };
    assert_says(&complaint(&[]), "neither llc nor llc-N is on the path");
    [("llc", 14), ("llc-9", 9), ("llc-21", 21)]
        .into_iter()
        .for_each(|(name, version)| install(name, version));
    assert_says(&complaint(&[]), "/llc-21 failed");
    assert_says(&complaint(&["--llc-path", "llc-9"]), "/llc-9 failed");
    install("llc", 23);
    assert_says(&complaint(&[]), "/llc failed");
}

/// Functions in which a `mul` by a constant may become a `shl` and an `add`, which takes more bytes.
fn write_multiplications(folder: &Path) -> Vec<String> {
    let function = |shift: usize| {
        let operations = (0..shift % 3 + 1).map(|step| {
            let factor = (1 << (shift + step)) + (1 << step) * 2 + 8;
            format!("  %m{step} = mul i32 %x, {factor}\n  store volatile i32 %m{step}, ptr %p\n")
        });
        format!(
            "define void @f{shift}(i32 noundef %x, ptr %p) {{\n{}  ret void\n}}\n",
            operations.collect::<String>()
        )
    };
    let module = |first: usize| {
        let text = "target triple = \"x86_64-linux-gnu\"\n".to_owned()
            + &(first..first + 12).map(function).collect::<String>();
        fs::write(folder.join(format!("{first}.ll")), &text).unwrap();
        text
    };
    let rule = "format 2\nrule split: (mul x C) => (add (shl x {log2(C)}) (mul x {C - (1 << log2(C))})) if noundef(x) and C > 1\n\
        rule last: (mul x 0) => 0\n";
    fs::write(folder.join("split.rules"), rule).unwrap();
    fs::write(folder.join("start.toml"), "format = 1\n[operations]\ndefault = 3\nmul = 18\n").unwrap();
    [5, 7, 9].map(module).into()
}

#[test]
fn tune_corrects_a_weight_that_misleads() {
    let folder = tempfile::tempdir().unwrap();
    let modules = write_multiplications(folder.path());
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let rules = ["--no-default-rules", "--rules", &path("split.rules")];
    let tune = |jobs| {
        let mut command = tool();
        command
            .args(["tune", &path(""), "--cost", &path("start.toml"), "-o", &path("new.toml"), jobs])
            .args(rules);
        (run(&mut command, "").success(), fs::read_to_string(path("new.toml")).unwrap().replace(jobs, ""))
    };
    let (report, model) = tune("-j1");
    assert_eq!(tune("-j3"), (report.clone(), model.clone()));
    assert_says(&report, "does better than the starting one on files that were not seen");
    assert_says(&model, "# Written by: eqsat-opt tune ");
    let bytes = |model: &str, module: &str| {
        section_bytes(&optimize(module, &[&["--cost", &path(model)], &rules[..]].concat()), &[], &[".text"])
    };
    assert!(bytes("new.toml", &modules[0]) < bytes("start.toml", &modules[0]));
    let row = report.lines().find(|line| line.contains("/5.ll")).unwrap();
    assert_eq!(row.split_whitespace().last().unwrap(), bytes("new.toml", &modules[0]).to_string());
}

#[test]
fn tune_writes_the_start_if_it_finds_nothing_better() {
    let folder = tempfile::tempdir().unwrap();
    let (input, model) = (folder.path().join("in.ll"), folder.path().join("model.toml"));
    fs::write(&input, "target triple = \"x86_64-linux-gnu\"\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n")
        .unwrap();
    for (objective, start) in [("bytes", "x86-64-size"), ("cycles", "x86-64")] {
        let outcome = run(
            tool().arg("tune").arg(&input).args(["absent.ll", "--objective", objective, "-o"]).arg(&model),
            "",
        );
        assert_says(&outcome.stderr, "cannot read absent.ll");
        assert_eq!(outcome.status, Some(1));
        let report = outcome.stdout;
        assert_says(&report, "Found nothing better");
        let row = report.lines().find(|line| line.contains("in.ll")).unwrap();
        assert!(report.contains(objective) && !row.ends_with(" 0"), "{report}");
        let costs = |model: &str| {
            let text = run(tool().args(["--cost", model, "--stats"]), unoptimized_kernels()).failure(0);
            text.rsplit_once(": ").unwrap().1.to_owned()
        };
        assert_eq!(costs(model.to_str().unwrap()), costs(start));
    }
}
