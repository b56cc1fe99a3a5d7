//! No output is lost or overwritten by surprise, and a signal leaves nothing behind.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::{Outcome, run, tool};

/// A folder with the example as `in.ll`, and links `fd1` and so on to the descriptors of whoever opens them.
/// They stand in for `/dev/stdout`, which a faulty program would replace.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy("examples/bytes.ll", folder.path().join("in.ll")).unwrap();
    for descriptor in 1..=3 {
        symlink(format!("/proc/self/fd/{descriptor}"), folder.path().join(format!("fd{descriptor}")))
            .unwrap();
    }
    folder
}

/// Runs shell commands in which `opt` is eqsat-opt on the example.
fn shell(folder: &TempDir, commands: &str) -> Outcome {
    let script = format!("opt() {{ \"$0\" in.ll \"$@\"; }}; {commands}");
    run(Command::new("sh").args(["-ec", &script]).arg(tool().get_program()).current_dir(folder), "")
}

fn module() -> String {
    shell(&folder(), "opt").success()
}

#[test]
fn a_stream_under_another_name_is_written_where_it_stands() {
    let wanted = format!("before\n{}after\n", module());
    for commands in [
        "echo before; opt -o fd1; echo after",
        "echo before >log; opt -o fd1 >>log; echo after >>log; cat log",
        "{ echo before; opt -o fd1; echo after; } >log; cat log",
        "{ echo before >&2; opt -o fd2; echo after >&2; } 2>log; cat log",
        "echo before >log; opt -o fd3 3>>log; echo after >>log; cat log",
        "{ echo before; opt -o log; echo after; } >log; cat log",
    ] {
        assert_eq!(shell(&folder(), commands).success(), wanted, "{commands}");
    }
}

#[test]
fn a_stream_that_is_named_twice_gets_both_outputs() {
    let folder = folder();
    let log = shell(&folder, "opt --stats-json fd1 -o fd1 >log; cat log").success();
    let statistics = log.strip_suffix(&module()).unwrap();
    assert!(serde_json::from_str::<serde_json::Value>(statistics).unwrap()["rules"].is_array());
    assert!(folder.path().join("fd1").is_symlink());
}

#[test]
fn a_file_that_is_named_twice_is_refused() {
    let folder = folder();
    symlink("in.ll", folder.path().join("alias")).unwrap();
    for commands in ["opt --stats-json alias -o in.ll", "\"$0\" compare in.ll --json out --html ./out"] {
        assert!(shell(&folder, commands).failure(1).contains("it is named for two outputs"));
    }
    assert_eq!(fs::read(folder.path().join("in.ll")).unwrap(), fs::read("examples/bytes.ll").unwrap());
}

#[test]
fn a_dangling_link_is_followed() {
    let folder = folder();
    let commands = "mkdir sub; ln -s sub/second first; ln -s ../new.ll sub/second; opt -o first
                    test -L first; test -L sub/second; cat new.ll";
    assert_eq!(shell(&folder, commands).success(), module());
    for (link, target) in
        [("nowhere", "no-such/out.ll"), ("circle", "circle"), ("closed", "/proc/self/fd/99")]
    {
        let message = shell(&folder, &format!("ln -s {target} {link}; opt -o {link}")).failure(1);
        assert!(message.contains(&format!("cannot write {link}")), "{message}");
        assert!(folder.path().join(link).is_symlink());
    }
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = folder();
    shell(&folder, "echo precious >kept; chmod a-w kept; ln -s kept link").success();
    for commands in ["opt -o kept", "opt -o link", "opt --stats-json kept", "\"$0\" tune in.ll -o kept"] {
        assert!(shell(&folder, commands).failure(1).contains(": it is read-only"), "{commands}");
    }
    assert_eq!(shell(&folder, "cat kept").success(), "precious\n");
}

/// Files of each kind, also under other names.
const PRECIOUS: &str = "
    mkdir corpus more; cp in.ll corpus/a.ll; cp in.ll other.ll; cp in.ll module.txt; llvm-as-22 in.ll -o binary
    printf 'format 2\nrule own: (sub x x) => 0\n' >my.rules; cp my.rules more/b.rules; cp my.rules rules.txt
    echo 'extends = \"x86-64\"' >my.toml; cp my.toml model.txt; echo 'exit 1' >test.sh
    ln -s my.rules soft.rules; ln my.rules hard.rules; ln -s corpus linked
    printf 'define i8 @src(i8 %%x) {\n ret i8 %%x\n}\ndefine i8 @tgt(i8 %%x) {\n ret i8 %%x\n}\n' >pair.ll
    mkdir graphs; cp pair.ll graphs/src.json
    \"$0\" find '(add x y)' in.ll --shard 1/1 --json shard.json";

#[test]
fn no_command_replaces_an_input_or_a_file_of_another_kind() {
    let folder = folder();
    shell(&folder, PRECIOUS).success();
    let state =
        || shell(&folder, "find . -type f ! -name '*.dot' ! -name tgt.json | sort | xargs cksum").success();
    let before = state();
    let inputs = [
        "in.ll --rules my.rules -o my.rules",
        "in.ll --rules soft.rules -o corpus/../my.rules",
        "in.ll --rules my.rules -o hard.rules",
        "in.ll --rules pair.ll -o pair.ll",
        "in.ll --cost my.toml -o my.toml",
        "in.ll --stats-json in.ll",
        "--stats-json in.ll <in.ll",
        "--stats-json linked/a.ll corpus",
        "--rules my.rules --list-rules -o my.rules",
        "mine in.ll --rules more -o more/b.rules",
        "mine in.ll --rules my.rules -o soft.rules",
        "mine linked --json corpus/a.ll",
        "mine in.ll --html in.ll",
        "tune corpus -o corpus/a.ll",
        "tune in.ll --cost my.toml -o my.toml",
        "compare in.ll --html in.ll",
        "compare in.ll --baseline='--rules my.rules' --json my.rules",
        "find pair.ll in.ll --json pair.ll",
        "find '(add x y)' --merge shard.json --json shard.json",
        "bisect in.ll --test false -o in.ll",
        "bisect in.ll --test 'sh test.sh' -o test.sh",
        "equal pair.ll --stats-json pair.ll",
        "equal graphs/src.json --dump-egraph graphs",
    ];
    let other_kinds = [
        "--stats-json other.ll in.ll",
        "--stats-json module.txt in.ll",
        "--stats-json binary in.ll",
        "--list-rules -o my.rules",
        "in.ll -o rules.txt",
        "in.ll -o model.txt",
        "pair.ll --dump-egraph graphs",
        "find '(add x y)' --json other.ll in.ll",
        "compare --html my.toml in.ll",
        "mine -o other.ll in.ll",
        "tune -o my.rules in.ll",
    ];
    for (commands, cause) in [(&inputs[..], ": it is the input "), (&other_kinds[..], ": it holds ")] {
        for command in commands {
            let message = shell(&folder, &format!("\"$0\" {command}")).failure(1);
            assert!(message.contains(cause), "{command}: {message}");
            assert_eq!(state(), before, "after {command}");
        }
    }
}

#[test]
fn a_mined_pair_does_not_replace_a_file_of_the_corpus() {
    let folder = folder();
    fs::copy("tests/mining/corpus/first.ll", folder.path().join("in.ll")).unwrap();
    let commands =
        "mine() { \"$0\" mine --max-expressions 20 --effort 1 --cache cache --pairs pairs \"$@\" >log; }
                    mine in.ll; mine in.ll; for pair in pairs/*; do cp in.ll \"$pair\"; done
                    if mine pairs; then exit 9; fi; for pair in pairs/*; do cmp in.ll \"$pair\"; done";
    assert!(shell(&folder, commands).failure(0).contains(": it is the input pairs/"));
}

#[test]
fn an_output_replaces_an_earlier_one_and_a_module_its_input() {
    let commands = "for run in 1 2; do
                        opt --stats-json stats.ll --dump-egraph graphs -o out.rules
                        \"$0\" compare in.ll --html page --json figures >log
                    done
                    opt -o in.ll; cat in.ll";
    assert_eq!(shell(&folder(), commands).success(), module());
}

/// The input is missing, so a complaint about the output shows that it was checked first.
#[test]
fn a_place_that_takes_no_file_is_refused_before_the_work() {
    let folder = folder();
    for command in [
        "missing.ll -o /proc/out.ll",
        "missing.ll -o /proc/self/fd/99",
        "missing.ll --llvm-version 7 -o out.bc",
        "missing.ll --stats-json /proc/out",
        "missing.ll --dump-egraph /proc",
        "missing.ll --dump-egraph out -o out",
        "missing.ll --pick-by-llc --llc-cache /proc",
        "tune missing.ll -o /proc/out",
        "compare missing.ll --html /proc/out",
        "mine missing.ll --pairs /proc",
        "mine missing.ll --cache /proc",
    ] {
        let message = shell(&folder, &format!("\"$0\" {command}")).failure(1);
        assert!(
            message.starts_with("eqsat-opt: cannot ") && !message.contains("missing.ll"),
            "{command}: {message}"
        );
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_messages_nor_the_status() {
    let folder = folder();
    shell(&folder, PRECIOUS).success();
    shell(&folder, "printf 'format 2\nrule wrong: (sub x x) => 1\n' >wrong.rules").success();
    for (command, status) in [
        ("in.ll", 0),
        ("--list-rules", 0),
        ("prove my.rules", 0),
        ("prove wrong.rules", 1),
        ("prove my.rules --print-pairs", 0),
        ("equal pair.ll", 0),
        ("compare in.ll", 0),
        ("man", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = tool().args(command.split(' ')).current_dir(&folder).stdout(writer).output().unwrap();
        assert_eq!(
            (ran.status.code(), &*String::from_utf8_lossy(&ran.stderr)),
            (Some(status), ""),
            "{command}"
        );
    }
}

#[test]
fn a_rule_that_replaces_a_built_in_one_says_so() {
    let commands = "name=$(\"$0\" --list-rules | head -n 1 | cut -f 1)
                    printf 'format 2\nrule %s: (sub x x) => 0\n' \"$name\" >my.rules; opt --rules my.rules";
    let warning = shell(&folder(), commands).failure(0);
    assert!(
        warning.starts_with("warning: my.rules:2") && warning.contains("replaces the built-in rule"),
        "{warning}"
    );
}

#[test]
fn equal_writes_statistics_and_its_graph() {
    let folder = tempfile::tempdir().unwrap();
    let mut equal = tool();
    equal.args(["equal", "examples/regrouped.ll", "--no-default-rules", "--rules", "examples/algebra.rules"]);
    let printed = run(equal.args(["--stats-json", "-", "--dump-egraph"]).arg(folder.path()), "").success();
    let statistics: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let rules = statistics["rules"].as_array().unwrap();
    let used: Vec<_> = rules.iter().filter(|rule| rule["used"] != 0).map(|rule| &rule["name"]).collect();
    assert_eq!(used, ["associate-add"]);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let nodes = read("src.dot").lines().filter(|line| line.starts_with("    n")).count();
    assert_eq!(statistics["functions"][0]["nodes"], nodes);
    assert!(read("src.json").contains("root_eclasses"));
}

/// Starts eqsat-opt, waits until the program `slow` runs below it, and sends the signal.
/// Ctrl-C goes to the whole process group, and SIGTERM to eqsat-opt alone.
fn interrupt(mut command: Command, signal: i32, slow: &str) {
    let folder = folder();
    let [program, temporary, record] = ["slow", "tmp", "pid"].map(|name| folder.path().join(name));
    shell(&folder, &format!("mkdir tmp; cat >slow <<'END'\n#!/bin/sh\n{slow}\nEND")).success();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let log = File::create(folder.path().join("log")).unwrap();
    command.current_dir(&folder).env("TMPDIR", &temporary).process_group(0).stderr(log);
    let mut child = command.spawn().unwrap();
    let start = Instant::now();
    let pid = loop {
        match fs::read_to_string(&record) {
            Ok(pid) if pid.ends_with('\n') => break pid,
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
        assert!(
            start.elapsed().as_secs() < 60 && child.try_wait().unwrap().is_none(),
            "`slow` did not start"
        );
    };
    let group = if signal == SIGINT { "-" } else { "" };
    shell(&folder, &format!("kill -{signal} {group}{}", child.id())).success();
    assert_eq!(child.wait().unwrap().signal(), Some(signal));

    let is_running = || {
        let status = fs::read_to_string(Path::new("/proc").join(pid.trim()).join("status"));
        status.is_ok_and(|status| !status.contains("zombie"))
    };
    // Even SIGKILL takes a moment.
    assert!((0..500).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !is_running()
    }));
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
    assert_eq!(shell(&folder, "cat log; test ! -e out.ll").success(), "");
}

const SIGHUP: i32 = 1;
const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;
const SLEEP: &str = "echo $$ >pid; exec sleep 100";

fn tool_with(arguments: &[&str]) -> Command {
    // The tests themselves may run under `nohup`.
    let mut command = Command::new("env");
    command
        .arg("--default-signal=HUP")
        .arg(tool().get_program())
        .args(arguments)
        .args(["in.ll", "-o", "out.ll"]);
    command
}

#[test]
fn a_signal_ends_llc() {
    for signal in [SIGTERM, SIGINT] {
        interrupt(tool_with(&["--pick-by-llc", "--candidates=2", "-j1", "--llc-path=./slow"]), signal, SLEEP);
    }
}

#[test]
fn a_signal_ends_the_test_of_bisect_and_removes_its_folder() {
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        interrupt(tool_with(&["bisect", "--test", "timeout 100 ./slow {} | cat"]), signal, SLEEP);
    }
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let commands = "nohup \"$0\" bisect in.ll --test 'kill -HUP $PPID; sleep 0.1; true'";
    assert!(shell(&folder(), commands).failure(1).starts_with("eqsat-opt: "));
}

#[test]
fn a_test_that_ignores_sigterm_is_killed() {
    interrupt(tool_with(&["bisect", "--test", "./slow"]), SIGTERM, &format!("trap '' TERM; {SLEEP}"));
}

#[test]
fn a_signal_ends_the_compiler_of_the_launcher() {
    let mut launcher = Command::new(env!("CARGO_BIN_EXE_eqsat-wrap"));
    launcher.args(["./slow", "-c", "main.c"]);
    interrupt(launcher, SIGTERM, SLEEP);
}
