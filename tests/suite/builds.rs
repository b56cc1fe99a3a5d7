//! The commands of `docs/builds.md`, run as they stand there.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{llvm, run, tool};

/// Builds `source` by the commands under `heading`, and returns what the program prints.
fn build_and_run(heading: &str, file_name: &str, source: &str) -> String {
    let manual = fs::read_to_string("docs/builds.md").unwrap();
    let (_, section) = manual.split_once(heading).unwrap();
    let commands = section.split("```").nth(1).and_then(|block| block.strip_prefix("sh\n")).unwrap();
    assert!(commands.contains("eqsat-opt"));

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(file_name), source).unwrap();
    let folders = [tool(), llvm("clang")].map(|program| Path::new(program.get_program()).with_file_name(""));
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    run(Command::new("sh").args(["-ec", commands]).env("PATH", path.unwrap()).current_dir(&folder), "")
        .success();
    run(&mut Command::new(folder.path().join("main")), "Wikipedia").success()
}

/// The Adler-32 checksum of the text that the programs read.
const CHECKSUM: &str = "11e60398\n";

#[test]
fn with_clang() {
    let source = r#"
        #include <stdio.h>
        int main(void) {
            unsigned short low = 1, high = 0;
            for (int c; (c = getchar()) != EOF;) low = (low + c) % 65521, high = (high + low) % 65521;
            printf("%04x%04x\n", high, low);
        }"#;
    assert_eq!(build_and_run("## With clang", "main.c", source), CHECKSUM);
}

#[test]
fn with_rustc() {
    let source = r#"
        fn main() {
            let text = std::io::read_to_string(std::io::stdin()).unwrap();
            let step = |(low, high), byte| ((low + u32::from(byte)) % 65521, (high + low + u32::from(byte)) % 65521);
            let (low, high) = text.bytes().fold((1, 0), step);
            println!("{high:04x}{low:04x}");
        }"#;
    assert_eq!(build_and_run("## With rustc", "main.rs", source), CHECKSUM);
}
