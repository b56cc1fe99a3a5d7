//! What an installed program depends on. `scripts/test-install` does the installing itself.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{run, tool};

#[test]
fn the_package_has_its_licences_and_all_that_the_build_reads() {
    let arguments = ["package", "--list", "--allow-dirty", "--offline"];
    let listing = run(Command::new(env!("CARGO")).args(arguments), "").success();
    let packaged: Vec<_> = listing.lines().map(PathBuf::from).collect();
    let needed =
        ["LICENSE-MIT", "LICENSE-APACHE", "README.md", "Cargo.lock", "build.rs", "src", "grammar", "rules"];
    let mut pending = needed.map(PathBuf::from).to_vec();
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            // A snapshot that awaits its review is no part of the project.
            Err(_) if path.extension().is_some_and(|end| end == "new") => {}
            Err(_) => assert!(packaged.contains(&path), "the package lacks {}", path.display()),
        }
    }
}

#[test]
fn the_program_needs_neither_the_checkout_nor_other_programs() {
    let folder = tempfile::tempdir().unwrap();
    let example = fs::read_to_string("examples/bytes.ll").unwrap();
    let output = run(tool().current_dir(&folder).env_clear().env("PATH", folder.path()), example).success();
    assert!(output.contains("add i8 %a, %b"), "{output}");
}
