//! Flags, streams, files and exit statuses.

use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::process::Stdio;

use crate::support::{opt, optimize, run, tool};

const EXAMPLE: &str = include_str!("../../examples/bytes.ll");
const BAD: &str = "define i8 @f() {\n  ret i8 %nothing\n}\n";
const AS_IS: &[&str] = &["--passes", "none"];
const DEFAULTS: &[&str] = &[];

/// `count` functions that can be narrowed.
fn many_functions(count: usize) -> String {
    let function = |index| {
        format!(
            "define i8 @f{index}(i8 %x) {{\n  %w = zext i8 %x to i32\n  %s = add i32 %w, {index}\n  \
             %r = trunc i32 %s to i8\n  ret i8 %r\n}}\n"
        )
    };
    (0..count).map(function).collect()
}

#[test]
fn the_example_is_narrowed_and_folded() {
    let output = opt(&run(tool().arg("examples/bytes.ll"), "").success(), "verify");
    assert!(output.contains("add i8 %a, %b") && output.contains("ret i1 true"), "{output}");
    assert!(!output.contains("i32"), "{output}");
}

#[test]
fn a_dash_is_a_standard_stream() {
    assert_eq!(optimize(EXAMPLE, &["-", "-o", "-"]), optimize(EXAMPLE, DEFAULTS));
}

#[test]
fn llvm_spellings_work() {
    let long = optimize(EXAMPLE, &["--mtriple", "aarch64", "--passes", "none"]);
    assert_eq!(optimize(EXAMPLE, &["-S", "-mtriple=aarch64", "-passes=none"]), long);
    assert_eq!(optimize(EXAMPLE, &["-mtriple", "aarch64", "-passes", "none"]), long);
}

#[test]
fn the_triple_is_replaced_or_added() {
    for input in [EXAMPLE, &many_functions(1), ""] {
        let output = optimize(input, &["-mtriple=riscv64-unknown-elf"]);
        let triples: Vec<_> = output.lines().filter(|line| line.starts_with("target triple")).collect();
        assert_eq!(triples, ["target triple = \"riscv64-unknown-elf\""]);
        opt(&output, "verify");
    }
}

#[test]
fn bad_usage_exits_2() {
    for arguments in [&["--no-such-flag"][..], &["--passes", "licm"], &["-j", "0"], &["a.ll", "b.ll"]] {
        assert!(run(tool().args(arguments), "").failure(2).starts_with("error: "));
    }
}

#[test]
fn what_cannot_be_read_or_written_is_named() {
    let failure = |arguments: &[&str]| run(tool().args(arguments), EXAMPLE).failure(1);
    assert!(failure(&["no-such.ll"]).contains("cannot read no-such.ll"));
    assert!(failure(&["-o", "no-such/out.ll"]).contains("cannot write no-such/out.ll"));
    assert!(failure(&["--cost", "no-such"]).contains("x86-64"));
}

#[test]
fn version_and_help() {
    assert_eq!(optimize("", &["--version"]), format!("eqsat-opt {}\n", env!("CARGO_PKG_VERSION")));
    assert!(optimize("", &["--help"]).contains("Examples:\n  eqsat-opt in.ll -o out.ll"));
}

#[test]
fn every_flag_is_in_the_manual() {
    let manual = fs::read_to_string("docs/command-line.md").unwrap();
    let help = optimize("", &["-h"]);
    let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
    let flags: Vec<_> =
        options.filter_map(|line| line.split([' ', '[']).find(|word| word.starts_with("--"))).collect();
    assert!(flags.len() > 10, "{help}");
    assert_eq!(flags.into_iter().filter(|flag| !manual.contains(flag)).collect::<Vec<_>>(), DEFAULTS);
}

#[test]
fn rules_can_be_listed_without_input() {
    assert!(optimize(BAD, &["--list-rules"]).lines().any(|line| line.starts_with("narrow-add\t")));
}

#[test]
fn bad_input_leaves_the_output_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    fs::write(&output, "earlier").unwrap();
    assert!(run(tool().arg("-o").arg(&output), BAD).failure(1).starts_with("<stdin>:2:10: "));
    assert_eq!(fs::read_to_string(&output).unwrap(), "earlier");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_file_is_optimized_in_place_and_keeps_its_mode_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("a.ll"), folder.path().join("link.ll"));
    fs::write(&file, EXAMPLE).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    run(tool().arg(&link).arg("-o").arg(&link), "").success();
    assert_eq!(fs::read_to_string(&file).unwrap(), optimize(EXAMPLE, DEFAULTS));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for argument in ["examples/bytes.ll", "--list-rules", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = run(tool().arg(argument).stdout(Stdio::from(writer)), "");
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let wanted = optimize(EXAMPLE, DEFAULTS);
    let variants = [
        EXAMPLE.replace('\n', "\r\n"),
        EXAMPLE.replace('\n', "\r\r\n"),
        EXAMPLE.replace('\n', "\r"),
        EXAMPLE.replace("%sum = ", "; ends here\r%sum = "),
        EXAMPLE.replace("\n  ", "\n\t").replace(" = zext ", "\t=\tzext\t"),
        format!("\u{feff}{EXAMPLE}"),
        EXAMPLE.trim_end().to_owned(),
    ];
    for variant in variants {
        assert_eq!(optimize(&variant, DEFAULTS), wanted);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let input = many_functions(500);
    for extractor in ["greedy", "random"] {
        let with_threads = |count| optimize(&input, &["--extract", extractor, "-j", count]);
        assert_eq!(with_threads("1"), with_threads("7"));
    }
}

#[test]
fn the_first_of_several_mistakes_is_reported() {
    let input =
        many_functions(500).replace("add i32 %w, 24", "add i32 %v, 24").replace("%w, 250\n", "%u, 250\n");
    assert!(run(tool().args(["-j", "7"]), input).failure(1).starts_with("<stdin>:147:16: `%v`"));
}

#[test]
fn limits_are_reached_and_then_refused_by_name() {
    let nested = |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    let pointer = |depth| format!("@g = external global i8{}", "*".repeat(depth));
    let expression = |depth| {
        format!("@g = global ptr {}@g{}", "getelementptr (i8, ptr ".repeat(depth), ", i64 1)".repeat(depth))
    };
    for shape in [nested, pointer, expression] {
        assert_eq!(optimize(&shape(255), AS_IS), shape(255) + "\n");
        assert!(run(&mut tool(), shape(100_000)).failure(1).contains("nest more than 256 deep"));
    }
    let wide = |width| {
        format!("define i{width} @f(i{width} %x) {{\n  %r = add i{width} %x, 1\n  ret i{width} %r\n}}\n")
    };
    assert_eq!(optimize(&wide(1 << 23), DEFAULTS), wide(1 << 23));
    assert!(run(&mut tool(), wide((1 << 23) + 1)).failure(1).contains("an integer has 1 to 8388608 bits"));
}
