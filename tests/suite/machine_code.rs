//! What is measured of `llc`'s output, and that `--pick-by-llc` goes by it.

use std::fs;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::inspect::{assert_says, named};
use crate::support::{Outcome, llvm, optimize, run, tool};

/// Two instructions that the optimizer removes, so that `compare` lists the function. `%y` is `%x`.
const WASTE: &str = "%w = xor i32 %x, 5\n  %y = xor i32 %w, 5";

fn module(triple: &str, functions: &str) -> String {
    format!("target triple = \"{triple}\"\n{functions}")
}

/// A function that stores so many times.
fn storing(header: &str, stores: usize) -> String {
    let body = "  store volatile i32 %y, ptr %p\n".repeat(stores);
    format!("define {header}(i32 %x, ptr %p) {{\n  {WASTE}\n{body}  ret void\n}}\n")
}

fn compare(ir: &str, arguments: &[&str]) -> Outcome {
    let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    fs::write(&file, ir).unwrap();
    let flags = ["--llc", "--json", "-", "--baseline=--passes none"];
    run(tool().arg("compare").arg(file.path()).args(flags).args(arguments), "")
}

fn report(ir: &str) -> Value {
    serde_json::from_str(&compare(ir, &[]).success()).unwrap()
}

fn bytes_of(report: &Value, function: &str) -> u64 {
    named(&report["functions"], function)["bytes"]["baseline"].as_u64().unwrap()
}

/// The size of the sections whose names start with one of `sections`, as `llvm-size` has it.
pub fn section_bytes(ir: &str, arguments: &[&str], sections: &[&str]) -> u64 {
    let object = tempfile::NamedTempFile::new().unwrap();
    run(llvm("llc").args(["-O2", "-filetype=obj", "-o"]).arg(object.path()).args(arguments), ir).success();
    let table = run(llvm("llvm-size").arg("-A").arg(object.path()), "").success();
    let rows = table.lines().filter(|line| sections.iter().any(|name| line.starts_with(name)));
    rows.map(|line| line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum()
}

/// An `llc` that runs the shell command `before`, and then the real one.
fn wrapped_llc(folder: &Path, before: &str) -> PathBuf {
    let (path, real) = (folder.join("llc"), llvm("llc"));
    fs::write(&path, format!("#!/bin/sh\n{before}\nexec '{}' \"$@\"\n", real.get_program().display()))
        .unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn a_function_is_found_by_the_mangling_of_its_target() {
    let headers = [
        ("void @foo", "foo"),
        ("void @_foo", "_foo"),
        (r#"void @"\01raw""#, r"\01raw"),
        ("private void @0", "0"),
        ("x86_stdcallcc void @standard", "standard"),
        ("x86_fastcallcc void @fast", "fast"),
        ("x86_vectorcallcc void @vector", "vector"),
    ];
    for triple in ["x86_64-apple-macos", "i686-pc-windows-msvc", "x86_64-pc-windows-msvc", "i686-linux-gnu"] {
        let functions = headers.iter().zip(1..).map(|((header, _), rank)| storing(header, 30 * rank));
        let report = report(&module(triple, &functions.collect::<String>()));
        for ((_, name), rank) in headers.iter().zip(1..) {
            // A store takes two bytes, and padding less than 16.
            assert!(
                (60 * rank..60 * rank + 32).contains(&bytes_of(&report, name)),
                "@{name} on {triple}: {report}"
            );
        }
    }
}

#[test]
fn a_missing_function_is_an_error_unless_it_is_not_emitted() {
    let functions = storing("available_externally void @elsewhere", 3) + &storing("void @here", 3);
    let ir = module("x86_64-linux-gnu", &functions);
    assert_eq!(report(&ir)["total"]["bytes"]["baseline"], section_bytes(&ir, &[], &[".text"]));
    let folder = tempfile::tempdir().unwrap();
    let deaf = wrapped_llc(folder.path(), "exec < /dev/null");
    assert_says(&compare(&ir, &["--llc-path", deaf.to_str().unwrap()]).failure(1), "cannot find `@here`");
}

#[test]
fn pools_and_jump_tables_count_and_the_relocation_model_is_the_modules() {
    let cases = (0..6).map(|case| format!("i32 {case}, label %c{case} ")).collect::<String>();
    let blocks = (0..6)
        .map(|case| format!("c{case}:\n  call void @g(ptr @text, i32 {case})\n  ret double 1{case}.25\n"));
    let blocks: String = blocks.collect();
    let function = format!(
        "@text = private constant [99 x i8] zeroinitializer\ndeclare void @g(ptr, i32)\n\
        define double @f(i32 %x) {{\n  {WASTE}\n  switch i32 %y, label %c0 [{cases}]\n{blocks}}}\n"
    );
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n";
    for triple in ["x86_64-linux-gnu", "aarch64-linux-gnu"] {
        let sizes = [("", "static"), (flag, "pic")].map(|(flag, model)| {
            let ir = module(triple, &(function.clone() + flag));
            let all = section_bytes(&ir, &[&format!("-relocation-model={model}")], &[".text", ".rodata"]);
            // The global is no part of it, and nor is the padding before that.
            let own = bytes_of(&report(&ir), "f");
            assert!((all - 99 - 15..=all - 99).contains(&own), "{own} of {all} with {model} on {triple}");
            own
        });
        assert!(sizes[0] != sizes[1] || triple.starts_with("aarch64"));
    }
}

/// Functions for Cortex-M3 that have enough in common for `llc` to outline it.
fn repetitive() -> String {
    let function = |index: usize| {
        let steps = (0..8).map(|step| {
            format!("  %a{step} = load volatile i32, ptr %p\n  %b{step} = xor i32 %a{step}, %x\n  store volatile i32 %b{step}, ptr %p\n")
        });
        format!(
            "define i32 @f{index}(i32 %x, ptr %p) minsize nounwind {{\n  {WASTE}\n{}  %r = add i32 %y, {index}\n  ret i32 %r\n}}\n",
            steps.collect::<String>()
        )
    };
    module("thumbv7m-none-eabi", &(1..5).map(function).collect::<String>())
}

#[test]
fn outlined_code_is_charged_to_its_callers() {
    let ir = repetitive();
    let outlined = section_bytes(&ir, &[], &[".text"]);
    assert!(outlined < section_bytes(&ir, &["-enable-machine-outliner=never"], &[".text"]));
    assert_eq!(report(&ir)["total"]["bytes"]["baseline"], outlined);
}

#[test]
fn picking_never_grows_an_object_with_outlined_code() {
    let ir = repetitive();
    let outcome = run(tool().args(["--pick-by-llc", "--effort=6", "--stats"]), &ir);
    let stderr = outcome.stderr.clone();
    let [before, after] = [ir, outcome.success()].map(|ir| section_bytes(&ir, &[], &[".text"]));
    assert!(after <= before);
    assert_says(&stderr, &format!("bytes of the object: {before} -> {after} "));
}

/// The noise is measured in a module in which the other functions are declared wherever that is valid.
#[test]
fn a_function_is_measured_beside_others_of_every_kind() {
    let others = r#"$c = comdat any
        @address = global ptr blockaddress(@jumping, %there)
        declare i32 @unwind(...)
        define internal fastcc void @local(ptr byval(i32) %0) unnamed_addr section ".text.a" align 8 { ret void }
        define private dso_local void @0() prefix i32 1 prologue i8 144 { ret void }
        define weak hidden void @unwinding() nounwind personality ptr @unwind { ret void }
        define linkonce_odr void @c() comdat { ret void }
        define void @described() "a b"="comdat" !dbg !2 { ret void }
        define void @jumping() { br label %there  there: ret void }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!3}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = distinct !DISubprogram(name: "described", unit: !0, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)
        !3 = !{i32 2, !"Debug Info Version", i32 3}
    "#;
    for alias in ["", "@other = alias void (), ptr @described\n"] {
        let ir = module("x86_64-linux-gnu", &format!("{others}{alias}{}", storing("void @f", 1)));
        let outcome = compare(&ir, &[]);
        assert_eq!(outcome.stderr, "");
        assert_says(&outcome.success(), "\"noise\"");
    }
}

#[test]
fn a_function_in_wasm_has_the_bytes_of_its_body() {
    let report = report(&module("wasm32", &(storing("void @short", 1) + &storing("private void @long", 11))));
    // A store takes two `local.get` of two bytes each, and three bytes of its own.
    assert_eq!(bytes_of(&report, "long") - bytes_of(&report, "short"), 10 * 7, "{report}");
}

#[test]
fn a_cache_spares_llc_and_changes_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let (log, cache) = (folder.path().join("log"), folder.path().join("cache"));
    let llc = wrapped_llc(folder.path(), &format!("echo >> '{}'", log.display()));
    let pick = |more: &[&str]| {
        fs::write(&log, "").unwrap();
        let arguments =
            ["--pick-by-llc", "--llc-path", llc.to_str().unwrap(), "--llc-cache", cache.to_str().unwrap()];
        (optimize(&repetitive(), &[&arguments, more].concat()), fs::read(&log).unwrap().len())
    };
    let (first, runs) = pick(&["--effort=4"]);
    assert!(runs >= 4);
    assert_eq!(pick(&["--effort=4"]), (first.clone(), 0));
    for file in fs::read_dir(&cache).unwrap() {
        fs::write(file.unwrap().path(), "damaged by a crash").unwrap();
    }
    assert_eq!(pick(&["--effort=4"]), (first, runs));
    assert_eq!(pick(&["--effort=4", "--llc-arg=-O2"]).1, runs);
    assert!(pick(&["--candidates=2", "--llc-arg=-O1"]).1 < runs);
    assert_says(
        &run(tool().args(["--pick-by-llc", "--llc-cache"]).arg(&log), repetitive()).failure(1),
        "cannot create files in",
    );
}

#[test]
fn the_page_shows_the_assembly_that_differs() {
    let folder = tempfile::tempdir().unwrap();
    let (input, rules) = (folder.path().join("in.ll"), folder.path().join("wrong.rules"));
    let function = "define i32 @f(i32 %x) {\n  %r = mul i32 %x, 138\n  ret i32 %r\n}\n";
    fs::write(&input, module("x86_64-linux-gnu", function)).unwrap();
    fs::write(&rules, "format 2\nrule wrong: (mul x 138) => x\n").unwrap();
    let flags = ["--llc", "--html", "-", "--no-rule-check", "--rules"];
    let page = run(tool().arg("compare").arg(&input).args(flags).arg(&rules), "").success();
    assert_says(
        &page,
        r#"<td class="old">  imull $138, %edi, %eax</td><td class="new">  movl %edi, %eax</td>"#,
    );
}

#[test]
fn a_warning_of_llc_is_passed_on_once() {
    let outcome = compare(&module("riscv32", &storing("void @f", 1)), &["--llc-arg=-mattr=+mistyped"]);
    assert_eq!(
        outcome.stderr.matches("eqsat-opt: llc: '+mistyped' is not a recognized feature").count(),
        1,
        "{outcome:?}"
    );
}

#[test]
fn cycles_are_measured_on_every_target_without_naming_a_processor() {
    let function = "@g = private global i32 0\ndefine void @f(i32 %n) {\n  br label %loop\nloop:\n  \
        %i = phi i32 [ 0, %0 ], [ %next, %loop ]\n  store volatile i32 %i, ptr @g\n  %next = add i32 %i, 1\n  \
        %more = icmp ult i32 %next, %n\n  br i1 %more, label %loop, label %end\nend:\n  ret void\n}\n";
    for triple in [
        "arm64-apple-macos",
        "x86_64-apple-macos",
        "thumbv7m-none-eabi",
        "armv7-linux-gnueabi",
        "riscv32",
        "riscv64",
    ] {
        let file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
        fs::write(&file, module(triple, function)).unwrap();
        let arguments = ["--objective=cycles", "--iterations=1", "-o", "-"];
        let model = run(tool().arg("tune").arg(file.path()).args(arguments), "").success();
        let row = model.lines().rfind(|line| line.contains(".ll ")).unwrap();
        assert!(row.split_whitespace().last().unwrap().parse::<u64>().unwrap() >= 8, "{triple}: {row}");
    }
}
