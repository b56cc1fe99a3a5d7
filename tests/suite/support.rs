//! Runs eqsat-opt and LLVM's tools, and finds the files that are tests.

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek as _, Write as _};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    /// None if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The standard output of a run that has to have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The standard error of a run that has to have ended with `status`.
    #[track_caller]
    pub fn failure(self, status: i32) -> String {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// Runs `command` with `input` as its standard input.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    let output =
        command.stdin(file).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// The program under test. Tests run in the root of the project.
pub fn tool() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eqsat-opt"));
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// One of LLVM 22's tools, such as `opt`. A test that needs it fails without it.
pub fn llvm(name: &str) -> Command {
    let opt = which::which("opt-22").expect("LLVM 22 is missing; scripts/test installs it");
    Command::new(fs::canonicalize(opt).unwrap().with_file_name(name))
}

/// What eqsat-opt makes of `ir`.
#[track_caller]
pub fn optimize(ir: &str, arguments: &[impl AsRef<OsStr>]) -> String {
    run(tool().args(arguments), ir).success()
}

/// Has `opt` verify `ir`, run `passes`, and print the result in its own spelling.
#[track_caller]
pub fn opt(ir: &str, passes: &str) -> String {
    run(llvm("opt").args(["-S", "-passes", passes]), ir).success()
}

/// What the `main` of `ir` prints.
#[track_caller]
pub fn execute(ir: &str) -> String {
    run(&mut llvm("lli"), ir).success()
}

/// Opens `page` with the script `probe` added, and returns the JSON that this writes into an `<output>`.
pub fn probe_in_browser(page: &Path, probe: &str) -> serde_json::Value {
    let probe = format!("<script>{}</script>", fs::read_to_string(probe).unwrap());
    fs::write(page, fs::read_to_string(page).unwrap() + &probe).unwrap();
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]);
    browser.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1300,900", "--dump-dom"]);
    browser.arg(format!("--user-data-dir={}", page.with_file_name("profile").display())).arg(page);
    let document = run(&mut browser, "").success();
    let seen = document.split("<output>").nth(1).and_then(|rest| rest.split("</output>").next()).unwrap();
    serde_json::from_str(seen).unwrap()
}

/// A file that is a test.
pub struct TestFile {
    pub path: PathBuf,
    pub text: String,
}

impl TestFile {
    /// The arguments on its `; ARGS:` line, where `%s` is the file itself.
    pub fn arguments(&self) -> Vec<&OsStr> {
        let line = self.text.lines().find_map(|line| line.strip_prefix("; ARGS:")).unwrap_or_default();
        line.split_whitespace()
            .map(|word| if word == "%s" { self.path.as_ref() } else { word.as_ref() })
            .collect()
    }

    /// Compares `text` with the snapshot that lies beside the file.
    pub fn assert_snapshot(&self, text: &str) {
        let folder = std::path::absolute(self.path.parent().unwrap()).unwrap();
        let name = self.path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

/// Calls `check` on each `.ll` file in `tests/FOLDER`, and reports all that fail.
/// The variable `ONLY` picks files by a part of their name.
pub fn each_file(folder: &str, check: impl Fn(&TestFile) + Sync) {
    let entries = Path::new("tests").join(folder).read_dir().unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    let ending_in =
        |extension| paths.iter().filter(move |path| path.extension() == Some(OsStr::new(extension)));
    assert!(ending_in("ll").next().is_some(), "tests/{folder} has no test");
    for snapshot in ending_in("snap") {
        assert!(snapshot.with_extension("ll").exists(), "{} belongs to no test", snapshot.display());
    }

    let only = std::env::var("ONLY").unwrap_or_default();
    let chosen: Vec<_> = ending_in("ll").filter(|path| path.to_string_lossy().contains(&only)).collect();
    let fails = |path: &&PathBuf| {
        let file = TestFile { path: (*path).clone(), text: fs::read_to_string(path).unwrap() };
        catch_unwind(AssertUnwindSafe(|| check(&file)))
            .inspect_err(|_| eprintln!("^ in {}", path.display()))
            .is_err()
    };
    let failed: Vec<_> = chosen.into_par_iter().filter(fails).collect();
    assert!(failed.is_empty(), "failed: {failed:#?}");
}
