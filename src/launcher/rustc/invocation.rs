//! The few options of rustc that the launcher has to understand.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::super::Call;

/// The crate types that are archives of objects. The linker makes the others.
const ARCHIVE_TYPES: [&str; 3] = ["lib", "rlib", "staticlib"];

/// Options whose value may be the name of a file too, such as that of an earlier build's program.
const NAMING_OPTIONS: [&str; 7] =
    ["-o", "--crate-name", "--crate-type", "--target", "--cfg", "--extern", "-l"];

pub struct Invocation {
    /// The compiler, and the path of rustc after it if that is a driver such as clippy's.
    program: Vec<OsString>,
    /// With response files expanded.
    arguments: Vec<String>,
    pub has_response_file: bool,
}

impl Invocation {
    /// None if rustc will refuse the command line anyway.
    pub fn of(call: &Call) -> Option<Self> {
        let is_driven = call.arguments.first().is_some_and(|first| Path::new(first).ends_with("rustc"));
        let (driven, words) = call.arguments.split_at(is_driven.into());
        let program = std::iter::once(&call.program).chain(driven).cloned().collect();
        let mut this = Self { program, arguments: Vec::new(), has_response_file: false };
        for word in words {
            match word.to_str()?.strip_prefix('@') {
                Some(path) => {
                    this.arguments.extend(std::fs::read_to_string(path).ok()?.lines().map(String::from));
                    this.has_response_file = true;
                }
                None => this.arguments.push(word.to_str()?.into()),
            }
        }
        Some(this)
    }

    /// The compiler without arguments.
    pub fn compiler(&self) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]);
        command
    }

    /// The value of the option at `index` if that is `name`, and the number of words that they take.
    fn value_at(&self, index: usize, name: &str) -> Option<(&str, usize)> {
        match self.arguments[index].strip_prefix(name)? {
            "" => Some((self.arguments.get(index + 1)?, 2)),
            joined if name.starts_with("--") => Some((joined.strip_prefix('=')?, 1)),
            joined => Some((joined, 1)),
        }
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        (0..self.arguments.len()).filter_map(move |index| Some(self.value_at(index, name)?.0))
    }

    /// The arguments without those that say where the outputs go.
    pub fn without_destination(&self) -> Vec<String> {
        let (mut kept, mut index) = (Vec::new(), 0);
        while index < self.arguments.len() {
            let destination = self.value_at(index, "--out-dir").or(self.value_at(index, "-o"));
            kept.extend(destination.is_none().then(|| self.arguments[index].clone()));
            index += destination.map_or(1, |(_, words)| words);
        }
        kept
    }

    /// The values of `-C name`, in their order. One that has none is `yes`.
    pub fn codegen_values(&self, name: &str) -> impl Iterator<Item = &str> {
        (0..self.arguments.len()).filter_map(move |index| {
            let setting = match self.arguments[index].as_str() {
                "-O" => "opt-level=3",
                _ => self.value_at(index, "-C").or(self.value_at(index, "--codegen"))?.0,
            };
            let (key, value) = setting.split_once('=').unwrap_or((setting, "yes"));
            (key.replace('_', "-") == name).then_some(value)
        })
    }

    pub fn codegen(&self, name: &str) -> Option<&str> {
        self.codegen_values(name).last()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.codegen(name).is_some_and(|value| !["n", "no", "off", "false"].contains(&value))
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values(name).flat_map(|list| list.split(','))
    }

    /// Whether it generates optimized code, and is no query, check or debug build.
    pub fn optimizes(&self) -> bool {
        let is_query =
            |word: &String| ["-", "-V", "-vV", "--version", "-h", "--help"].contains(&word.as_str());
        let is_printed_in_passing =
            |what: &str| what.starts_with("link-args") || what.starts_with("native-static");
        let has_no_code =
            |kind: &str| ["metadata", "dep-info", "mir"].iter().any(|name| kind.starts_with(name));
        self.codegen("opt-level").is_some_and(|level| level != "0")
            && !self.arguments.iter().any(is_query)
            && self.values("--print").all(is_printed_in_passing)
            && (self.list("--emit").next().is_none() || !self.list("--emit").all(has_no_code))
    }

    /// Whether it writes only bitcode, which a later call optimizes with the whole program.
    pub fn is_input_to_lto(&self) -> bool {
        let is_library = |kind| kind == "lib" || kind == "rlib";
        let mut kinds = self.list("--crate-type").peekable();
        self.is_on("linker-plugin-lto") && kinds.peek().is_some() && kinds.all(is_library)
    }

    /// An option under which the objects cannot be replaced, if it has one.
    pub fn unsupported_option(&self) -> Option<String> {
        let option =
            ["linker-plugin-lto", "split-debuginfo", "rpath"].into_iter().find(|name| self.is_on(name));
        let output = self.list("--emit").find(|kind| !["link", "metadata", "dep-info"].contains(kind));
        let linked: Vec<_> = self.list("--crate-type").filter(|kind| !ARCHIVE_TYPES.contains(kind)).collect();
        let prints_link = self.values("--print").any(|what| what.starts_with("link-args"));
        let is_special =
            |path: &str| path == "-" || Path::new(path).metadata().is_ok_and(|file| !file.is_file());
        (option.map(|name| format!("-C {name}")))
            .or(output.map(|kind| format!("--emit {kind}")))
            .or((linked.len() > 1).then(|| format!("--crate-type {}", linked.join(","))))
            .or(prints_link.then(|| "--print link-args".into()))
            .or(self.values("-o").find(|path| is_special(path)).map(|path| format!("-o {path}")))
    }

    /// Whether `--emit llvm-ir` would only add a file. With several codegen units it changes the code, and with
    /// `-o` the name of the output.
    pub fn can_emit_ir(&self) -> bool {
        self.codegen("codegen-units") == Some("1") && self.values("-o").next().is_none()
    }

    /// The crate's root: the first argument that is a file, and not the value of an option that may name one.
    pub fn source(&self) -> Option<&str> {
        let is_value =
            |index: usize| index > 0 && NAMING_OPTIONS.contains(&self.arguments[index - 1].as_str());
        let mut words = self.arguments.iter().enumerate();
        words
            .find(|&(index, word)| !is_value(index) && Path::new(word).is_file())
            .map(|(_, word)| word.as_str())
    }

    /// What messages call the crate.
    pub fn name(&self) -> &str {
        self.values("--crate-name").last().or(self.source()).unwrap_or("the crate")
    }
}
