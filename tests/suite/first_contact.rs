//! Files as builds leave them, and what a new user is told about a mistake.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Outcome, llvm, optimize, run, tool};

const EXAMPLE: &str = include_str!("../../examples/bytes.ll");
const NO_ARGUMENTS: &[&str] = &[];

/// A folder with the example as `both/a.ll` and `both/b.bc`.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("both")).unwrap();
    fs::write(folder.path().join("both/a.ll"), EXAMPLE).unwrap();
    run(llvm("llvm-as").args(["-o", "both/b.bc"]).current_dir(&folder), EXAMPLE).success();
    folder
}

fn tool_in(folder: &TempDir, arguments: &str) -> Outcome {
    run(tool().args(arguments.split(' ')).current_dir(folder), "")
}

/// Writes a shell script. A child does it, since a file that this process has open for writing cannot be run.
fn script(folder: &TempDir, name: &str, text: &str) {
    let write = ["-c", "cat >\"$0\"; chmod +x \"$0\"", name];
    run(Command::new("sh").args(write).current_dir(folder), format!("#!/bin/sh\n{text}\n")).success();
}

#[test]
fn bitcode_is_read_and_written() {
    let folder = folder();
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    let text = tool_in(&folder, "both/b.bc").success();
    assert!(text.contains("add i8 %a, %b"), "{text}");
    assert_eq!(run(&mut tool(), read("both/b.bc")).success(), text);

    tool_in(&folder, "both/a.ll -o out.bc").success();
    assert!(run(&mut llvm("llvm-dis"), read("out.bc")).success().contains("add i8 %a, %b"));
    tool_in(&folder, "both/b.bc -S -o text.bc").success();
    assert_eq!(read("text.bc"), text.as_bytes());
}

#[test]
fn the_other_commands_take_bitcode() {
    let folder = folder();
    let table = tool_in(&folder, "compare both --no-default-rules").success();
    assert!(table.contains("a.ll") && table.contains("b.bc"), "{table}");
    assert!(tool_in(&folder, "tune both --iterations 1 -o model.toml").success().contains("b.bc"));

    script(&folder, "is-wide", "grep -q 'add nsw i32' \"$1\"");
    assert!(
        tool_in(&folder, "bisect both/b.bc --test ./is-wide -o found.bc").success().contains("@checksum")
    );
    assert!(fs::read(folder.path().join("found.bc")).unwrap().starts_with(b"BC"));

    let pair =
        "define i8 @src(i8 %x) {\n %r = sub i8 %x, 0\n ret i8 %r\n}\ndefine i8 @tgt(i8 %x) {\n ret i8 %x\n}";
    fs::create_dir(folder.path().join("pairs")).unwrap();
    run(llvm("llvm-as").args(["-o", "pairs/fold.bc"]).current_dir(&folder), pair).success();
    assert!(tool_in(&folder, "prove pairs").success().contains("1 proved"));
}

#[test]
fn missing_or_old_tools_for_bitcode_are_named() {
    let folder = folder();
    let failure = |arguments: &[&str]| {
        run(tool().args(arguments).current_dir(&folder).env("PATH", folder.path()), "").failure(1)
    };
    let (reading, writing) = (["both/b.bc"], ["both/a.ll", "-o", "out.bc"]);
    assert!(failure(&reading).contains("neither llvm-dis nor llvm-dis-N is on the path; install LLVM"));
    assert!(failure(&writing).contains("neither llvm-as nor llvm-as-N is on the path; install LLVM"));
    for (name, arguments) in [("llvm-dis", &reading[..]), ("llvm-as", &writing)] {
        script(&folder, &format!("{name}-9"), "echo 'error: Unknown attribute kind' >&2; exit 1");
        let message = failure(arguments);
        let parts =
            ["Unknown attribute kind", "That is LLVM 9", &format!("install the {name} of that release")];
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
    assert!(failure(&[&writing[..], &["--llvm-version=8"]].concat()).contains("install llvm-as-8"));
    assert!(!folder.path().join("out.bc").exists());
}

#[test]
fn statistics_add_up_over_files() {
    let folder = folder();
    let json = |arguments| {
        serde_json::from_str::<serde_json::Value>(&tool_in(&folder, arguments).success()).unwrap()
    };
    let (one, two) = (json("both/a.ll --stats-json - -o out.ll"), json("both --stats-json -"));
    let sum = |report: &serde_json::Value, list: &str, field: &str| -> f64 {
        report[list].as_array().unwrap().iter().map(|item| item[field].as_f64().unwrap()).sum()
    };
    for (list, field) in [("rules", "used"), ("rules", "matches"), ("functions", "cost_before")] {
        assert!(
            sum(&one, list, field) > 0.0
                && (sum(&two, list, field) - 2.0 * sum(&one, list, field)).abs() < 1e-6
        );
    }
    assert_eq!(two["functions"][0]["file"], "both/a.ll");

    let outcome = tool_in(&folder, "--stats both/a.ll both/b.bc missing.ll");
    assert_eq!(outcome.stdout, "");
    let table = outcome.failure(1);
    assert!(
        table.contains("left out missing.ll")
            && ["a.ll", "b.bc"].iter().all(|file| table.contains(&format!("@checksum in both/{file}"))),
        "{table}"
    );
}

#[test]
fn habits_from_other_tools_get_a_way_on() {
    let folder = folder();
    for arguments in ["both/a.ll both/b.bc", "both", "both --stats -o out.ll", "both --stats --explain"] {
        let message = tool_in(&folder, arguments).failure(2);
        assert!(message.contains("one module at a time") && message.contains("llvm-link"), "{message}");
    }
    for arguments in ["-O2 both/a.ll", "both/a.ll -Oz", "compare both -O3", "--O1"] {
        let message = tool_in(&folder, arguments).failure(2);
        assert!(message.contains("no optimization levels") && !message.contains("-- -"), "{message}");
    }
}

#[test]
fn code_from_o0_is_pointed_out() {
    let folder = folder();
    let compile = |level| {
        let arguments = [level, "-S", "-emit-llvm", "-xc", "-", "-o", "in.ll"];
        run(llvm("clang").args(arguments).current_dir(&folder), "int f(int x) { return x + 1; }").success();
    };
    compile("-O0");
    for arguments in
        ["in.ll", "in.ll --stats", "in.ll --why-not narrow-add", "compare in.ll", "--stats in.ll both"]
    {
        let message = tool_in(&folder, arguments).failure(0);
        assert!(
            message.contains("in.ll") && message.contains("`optnone`") && message.contains("-O2"),
            "{message}"
        );
    }
    let message = tool_in(&folder, "in.ll").failure(0);
    let advised = message.rsplit_once("with clang ").unwrap().1.split_whitespace();
    let source = "int f(int x, int y) { while (x < y) x += x; return x; }";
    let raw = run(llvm("clang").args(advised).args(["-xc", "-", "-o", "-"]), source).success();
    assert!(raw.contains(" alloca ") && !run(&mut tool(), raw).success().contains(" alloca "));
    assert_eq!(tool_in(&folder, "in.ll --passes none").failure(0), "");
    let mixed = format!("{EXAMPLE}\ndefine void @g() noinline optnone {{\n  ret void\n}}\n");
    assert_eq!(run(&mut tool(), mixed).failure(0), "");
}

#[test]
fn binary_files_are_named_and_not_shown() {
    let folder = folder();
    for (triple, object) in
        [("x86_64-linux", "elf.o"), ("arm64-apple-macos", "macho.o"), ("x86_64-windows", "coff.o")]
    {
        run(llvm("llc").args(["-filetype=obj", "-mtriple", triple, "-o", object]).current_dir(&folder), "")
            .success();
    }
    run(llvm("llvm-ar").args(["rc", "lib.a", "elf.o"]).current_dir(&folder), "").success();
    fs::write(folder.path().join("data"), b"\x07\x00\xff\x1b[2J").unwrap();
    let object = "an object file";
    for (file, kind) in [
        ("elf.o", object),
        ("macho.o", object),
        ("coff.o", object),
        ("lib.a", "an archive"),
        ("data", "binary"),
    ] {
        let message = tool_in(&folder, file).failure(1);
        assert!(message.contains(&format!("{file} is {kind}")), "{message}");
        assert!(message.trim_end().chars().all(|c| c.is_ascii() && !c.is_control()), "{message}");
    }
}

#[test]
fn stray_characters_are_named() {
    let clean = "@g = global i8 0\n\ndefine i8 @f() {\n  %r = load i8, ptr @g\n  ret i8 %r\n}\n";
    for (old, new, wanted) in [
        ("  ret", "\u{a0} ret", "<stdin>:5:1: this is a no-break space (U+00A0)"),
        ("@g =", "@g\u{a0}=", "<stdin>:1:3: this is a no-break space (U+00A0)"),
        ("define", "\x1b[1;32mdefine\x1b[0m", "<stdin>:3:1: this is the escape character of a colour code"),
        ("load", "lo\u{200b}ad", "<stdin>:4:10: this is an invisible character (U+200B)"),
        ("ret i8 %r", "ret i8 %s ; a\u{a0}comment", "<stdin>:5:10: `%s`"),
    ] {
        let message = run(&mut tool(), clean.replace(old, new)).failure(1);
        assert!(message.starts_with(wanted) && !message.contains('\x1b'), "{message}");
    }
    let folder = folder();
    fs::write(folder.path().join("my.rules"), "# it\u{a0}is\nrule r:\u{a0}(add x 0) => x\n").unwrap();
    assert!(
        tool_in(&folder, "--rules my.rules").failure(1).starts_with("my.rules:2:8: this is a no-break space")
    );
}

#[test]
fn a_long_run_shows_signs_of_life_in_a_log() {
    let folder = folder();
    // The first run of llc lasts until the log has a line, and fails if none comes.
    let wait = "for _ in $(seq 600); do test -s log && break; sleep 0.1; done; test -s log || exit 1";
    script(&folder, "slow-llc", &format!("{wait}; exec '{}' \"$@\"", llvm("llc").get_program().display()));
    let log = fs::File::create(folder.path().join("log")).unwrap();
    let arguments = ["tune", "both/a.ll", "--iterations=1", "--llc-path=./slow-llc", "-o", "model.toml"];
    run(tool().args(arguments).current_dir(&folder).stderr(log), "").success();
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.starts_with("eqsat-opt: 0 of ") && log.contains(" models after "), "{log}");
}

#[test]
fn completions_know_the_options() {
    let script = optimize("", &["completions", "bash"])
        + "COMP_WORDS=(eqsat-opt tune --iter); COMP_CWORD=2; $(complete -p eqsat-opt | grep -o '_eqsat[^ ]*') eqsat-opt --iter tune
           echo \"${COMPREPLY[@]}\"";
    assert_eq!(run(&mut Command::new("bash"), script).success(), "--iterations\n");
    for shell in ["zsh", "fish"] {
        assert!(optimize("", &["completions", shell]).contains("pick-by-llc"));
    }
}

#[test]
fn the_man_page_has_every_option_of_every_command() {
    let page = optimize("", &["man"]).replace("\\-", "-");
    assert!(page.contains(".TH eqsat-opt 1") && page.contains("EQSAT_FLAGS"), "{page}");
    for command in [NO_ARGUMENTS, &["prove"], &["compare"], &["tune"], &["bisect"]] {
        let help = optimize("", &[command, &["-h"]].concat());
        let flags: Vec<_> = help.split([' ', '\n', '=']).filter(|word| word.starts_with("--")).collect();
        assert!(flags.len() > 5, "{help}");
        for flag in flags {
            assert!(page.contains(flag.trim_end_matches(|c: char| !c.is_alphabetic())), "{flag} is missing");
        }
    }
}
