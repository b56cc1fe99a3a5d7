//! `eqsat-wrap` in the projects of `tests/projects`. Those that `docs/builds.md` shows are built by its commands.

mod cargo;
mod ccache;
mod clang;
mod gains;
mod lto;
mod wasm;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::{Outcome, llvm, run};

/// The Adler-32 checksum of the text that the programs read, and what `unsound.rules` makes of it.
const CHECKSUM: &str = "11e60398\n";
const BROKEN_CHECKSUM: &str = "00e60098\n";

/// A copy of `tests/projects`, in a folder whose name needs quoting.
struct Projects {
    root: tempfile::TempDir,
    project: &'static str,
}

impl Projects {
    /// Commands run in the folder `project`.
    fn new(project: &'static str) -> Self {
        let root = tempfile::Builder::new().prefix("my prøjects ").tempdir().unwrap();
        run(Command::new("cp").args(["-R", "tests/projects/."]).arg(root.path()), "").success();
        fs::create_dir(root.path().join("tmp")).unwrap();
        Self { root, project }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(self.project).join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs shell commands with the launcher and LLVM 22 on the path, and the text to be summed as their input.
    /// `$UNSOUND` has the flags that make eqsat-opt break the checksum. Those in `$ROUND_TRIP` only add a comment to
    /// the module, so that the launcher takes it for changed and generates the code anew.
    fn shell(&self, commands: &str) -> Outcome {
        let programs = [env!("CARGO_BIN_EXE_eqsat-wrap").into(), llvm("clang").get_program().to_owned()];
        let folders = programs.map(|program| Path::new(&program).with_file_name(""));
        let path =
            env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
        let rules = self.root.path().join("unsound.rules");
        let mut shell = Command::new("sh");
        shell.args(["-ec", commands]).current_dir(self.path("")).env("PATH", path.unwrap());
        shell.env("UNSOUND", format!("--no-rule-check --rules '{}'", rules.display()));
        shell
            .env("ROUND_TRIP", "--passes none --assume-noundef")
            .env("XDG_CACHE_HOME", self.path("../cache"))
            .env("TMPDIR", self.path("../tmp"))
            .env("CCACHE_DIR", self.path("../ccache"))
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_QUIET", "true");
        for name in
            ["CARGO_TARGET_DIR", "MAKEFLAGS", "EQSAT_FLAGS", "EQSAT_SAVE", "EQSAT_STRICT", "EQSAT_CACHE_SIZE"]
        {
            shell.env_remove(name);
        }
        let outcome = run(&mut shell, "Wikipedia");
        assert_eq!(self.list("../tmp"), [""; 0], "temporary files are left by {commands}");
        outcome
    }

    /// The standard output of commands that have to succeed without a word on standard error.
    #[track_caller]
    fn quietly(&self, commands: &str) -> String {
        let outcome = self.shell(commands);
        assert_eq!(outcome.stderr, "", "from {commands}");
        outcome.success()
    }

    /// Builds by the manual's commands, without and with the unsound rule. `program` has to show the difference.
    fn build_and_run(&self, heading: &str, clean: &str, program: &str) {
        let build = manual(heading);
        self.quietly(&build);
        assert_eq!(self.quietly(program), CHECKSUM);
        self.quietly(&format!("{clean}; export EQSAT_FLAGS=\"$UNSOUND\"; {build}"));
        assert_eq!(self.quietly(program), BROKEN_CHECKSUM);
    }
}

/// The first commands under a heading of the manual.
fn manual(heading: &str) -> String {
    let manual = fs::read_to_string("docs/builds.md").unwrap();
    let (_, section) = manual.split_once(&format!("## {heading}\n")).unwrap();
    section.split("```").nth(1).and_then(|block| block.strip_prefix("sh\n")).unwrap().into()
}

#[test]
fn usage_and_a_missing_compiler() {
    let projects = Projects::new("c");
    assert!(projects.quietly("eqsat-wrap --help").contains("EQSAT_SAVE"));
    assert!(projects.shell("eqsat-wrap -O2 main.c").failure(2).contains("has to be the compiler"));
    assert!(projects.shell("eqsat-wrap --summary").failure(2).contains("needs the command of a build"));
    assert!(projects.shell("eqsat-wrap no-such-cc main.c").failure(127).contains("cannot run no-such-cc"));
}
