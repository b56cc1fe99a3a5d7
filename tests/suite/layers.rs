//! Imports run one way.

use std::fs;
use std::path::{Path, PathBuf};

/// The folders of `src`. Each may name only those that come after it.
const LAYERS: [&str; 41] = [
    "properties",
    "cli",
    "launcher",
    "mine",
    "compare",
    "export",
    "tune",
    "pick",
    "find",
    "bisect",
    "inspect",
    "machine",
    "variants",
    "corpus",
    "report",
    "driver",
    "passes",
    "place",
    "extract",
    "schedule",
    "lower",
    "rewrite",
    "egraph",
    "synthesis",
    "load",
    "pairs",
    "generalize",
    "prove",
    "validate",
    "decide",
    "encode",
    "smt",
    "circuit",
    "analysis",
    "cost",
    "rules",
    "text",
    "semantics",
    "ir",
    "source",
    "host",
];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter((path.extension() == Some("rs".as_ref())).then(|| path.to_owned())),
    }
}

/// The word after each `crate::` outside comments. An item that the crate's root exports counts as the top.
fn named_modules(text: &str) -> impl Iterator<Item = &str> {
    let paths = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| line.split("crate::").skip(1));
    paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default())
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let mut upward = Vec::new();
    for file in rust_files("src".as_ref()).into_iter().filter(|file| file.components().count() > 2) {
        let own = file.iter().nth(1).unwrap().to_str().unwrap();
        let layer =
            LAYERS.iter().position(|&layer| layer == own).unwrap_or_else(|| panic!("`{own}` is in no layer"));
        let text = fs::read_to_string(&file).unwrap();
        let is_upward = |named: &&str| !LAYERS[layer..].contains(named) && own != "properties";
        upward.extend(
            named_modules(&text).filter(is_upward).map(|named| format!("{} names `{named}`", file.display())),
        );
    }
    assert!(upward.is_empty(), "{upward:#?}");
    assert_eq!(
        named_modules("use crate::ir::Op; // x\n// crate::cli\ncrate::{A}").collect::<Vec<_>>(),
        ["ir", ""]
    );
}
