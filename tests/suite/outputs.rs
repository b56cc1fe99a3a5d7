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

const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;
const SLEEP: &str = "echo $$ >pid; exec sleep 100";

fn tool_with(arguments: &[&str]) -> Command {
    let mut command = tool();
    command.args(arguments).args(["in.ll", "-o", "out.ll"]);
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
    for signal in [SIGTERM, SIGINT] {
        interrupt(tool_with(&["bisect", "--test", "timeout 100 ./slow {} | cat"]), signal, SLEEP);
    }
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
