//! Reads and checks the built-in rules, so that a run only has to load them, and a mistake in one fails the build.

#![allow(dead_code, unused_imports, reason = "most of these modules serve the library alone")]

#[path = "src/host"]
mod host {
    pub mod bitcode;
    pub mod process;
    mod tools;

    pub use self::tools::Tool;
}
#[path = "src/ir/mod.rs"]
mod ir;
#[path = "src/rules/mod.rs"]
mod rules;
#[path = "src/source/mod.rs"]
mod source;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::rules::{PreparedFile, RuleSet};
use self::source::Source;

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let entries = fs::read_dir("rules")?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<PathBuf> = entries.collect::<anyhow::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|end| end == "rules"));
    paths.sort();
    let files = paths.iter().map(|path| Ok(PreparedFile::read(Source::read(path)?)?));
    let files: Vec<_> = files.collect::<anyhow::Result<_>>()?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.postcard"), postcard::to_stdvec(&files)?)?;
    // This refuses two rules of one name.
    RuleSet::of_library(files.into_iter().map(Into::into))?;
    Ok(())
}
