//! Runs the commands of the README and the manual, and compares what they print with what the pages show.
//!
//! A page is followed from top to bottom in a folder of its own. What a fenced block is for stands after its fence:
//!
//! | Fence | The block |
//! |---|---|
//! | `sh` | has to succeed |
//! | `console` | has commands after `$ `, each with what it prints. There `...` stands for any text |
//! | `LANGUAGE file=NAME` | is saved under that name |

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use tempfile::TempDir;
use wildmatch::WildMatch;

use crate::support::{Outcome, llvm, run, tool};

/// Commands that build this project or download others. They would start these tests again, or take minutes.
const NOT_RUN: [&str; 6] = ["cargo ", "npm ", "pip ", "scripts/test", "scripts/corpus", "scripts/fit-models"];

/// The launcher's tests run this page, in projects of each kind.
const PAGE_ON_BUILDS: &str = "builds.md";

struct Reader(TempDir);

impl Reader {
    /// A folder with the examples, a project for make, and a few small modules in place of each program of the corpus.
    fn new() -> Self {
        let reader = Self(tempfile::tempdir().unwrap());
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
        for folder in ["examples", "scripts"] {
            symlink(checkout.join(folder), reader.0.path().join(folder)).unwrap();
        }
        let setup = format!(
            "tests='{}/tests'
             cp \"$tests\"/projects/c/* .
             for program in zlib:first lua:second bzip2:third sqlite:first; do
                 mkdir -p corpus/ir/${{program%:*}}
                 cp \"$tests\"/mining/corpus/${{program#*:}}.ll corpus/ir/${{program%:*}}
             done",
            checkout.display()
        );
        reader.shell(&setup).success();
        reader
    }

    fn shell(&self, commands: &str) -> Outcome {
        let folders = [tool(), llvm("opt")].map(|tool| Path::new(tool.get_program()).with_file_name(""));
        let inherited = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{commands}")]).current_dir(&self.0);
        run(shell.env("PATH", path).env("HOME", self.0.path()), "")
    }

    /// Does what a block says. Returns what went wrong.
    fn follow(&self, fence: &str, block: &str) -> Vec<String> {
        match fence {
            "sh" => {
                let lines =
                    block.lines().filter(|line| !NOT_RUN.iter().any(|command| line.contains(command)));
                let outcome = self.shell(&Vec::from_iter(lines).join("\n"));
                Vec::from_iter(
                    (outcome.status != Some(0)).then(|| format!("{block}failed:\n{}", outcome.stdout)),
                )
            }
            "console" => {
                let transcript = format!("\n{block}");
                transcript.split("\n$ ").skip(1).filter_map(|exchange| self.check(exchange)).collect()
            }
            _ if block.starts_with("$ ") => vec![format!("{block}is not marked `console`")],
            _ => {
                if let Some((_, name)) = fence.split_once(" file=") {
                    fs::write(self.0.path().join(name), block).unwrap();
                }
                Vec::new()
            }
        }
    }

    fn check(&self, exchange: &str) -> Option<String> {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        // Whether a command reports its progress depends on the machine's load.
        let progress = WildMatch::new("eqsat-opt: * after * s\n");
        let printed = self.shell(command).stdout;
        let printed: String = printed.split_inclusive('\n').filter(|line| !progress.matches(line)).collect();
        (!is_shown(&printed, shown)).then(|| format!("$ {command}\nprints\n{printed}and not\n{shown}"))
    }
}

/// The columns of a table move with the rows that are left out, so the amount of space does not count.
fn is_shown(printed: &str, shown: &str) -> bool {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let pattern = words(shown).replace(" ...", "...").replace("... ", "...").replace("...", "*");
    WildMatch::new(&pattern).matches(&words(printed))
}

fn faults_of(page: &str) -> Vec<String> {
    let reader = Reader::new();
    let blocks = page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    blocks.flat_map(|(fence, block)| reader.follow(fence, &format!("{block}\n"))).collect()
}

#[test]
fn each_page_does_what_it_shows() {
    let mut pages: Vec<_> = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|end| end == "md") && !page.ends_with(PAGE_ON_BUILDS));
    pages.push("README.md".into());
    let faults = pages.par_iter().flat_map_iter(|page| {
        let faults = faults_of(&fs::read_to_string(page).unwrap());
        faults.into_iter().map(move |fault| format!("in {}:\n{fault}\n", page.display()))
    });
    let faults: String = faults.collect();
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn a_page_that_is_out_of_date_is_found() {
    let faults = |fence, block| faults_of(&format!("Text\n```{fence}\n{block}\n```\n")).len();
    assert_eq!(faults("console", "$ eqsat-opt examples/bytes.ll\n...\nadd i8 %a, %b\n..."), 0);
    assert_eq!(faults("console", "$ eqsat-opt examples/bytes.ll\n...\nsub i8 %a, %b\n..."), 1);
    assert_eq!(faults("sh", "eqsat-opt --no-such-flag"), 1);
    assert_eq!(faults("", "$ eqsat-opt --version"), 1);
}
