//! Reads the command line, with an eye on the habits that users bring from LLVM's tools.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory as _, Parser as _};

use super::Arguments;

/// The long options that LLVM's tools spell with one dash.
const LLVM_SPELLINGS: [&str; 4] = ["-mtriple", "-mcpu", "-mattr", "-passes"];

const NO_LEVELS: &str = "\
eqsat-opt has no optimization levels such as -O2 or -Oz

  Give the level to clang or opt, and run eqsat-opt on their output.
  It optimizes for the module's target by default, and for size what comes from -Os or -Oz.
  --pick-by-llc searches for the smallest machine code.";

pub const ONE_MODULE: &str = "\
eqsat-opt optimizes one module at a time

  Run it once for each file, join the files with llvm-link, or build through eqsat-wrap.
  `eqsat-opt compare` takes several files and folders, and so do --stats and --stats-json
  if nothing else is asked for.";

/// Exits on bad usage.
pub fn parse() -> Arguments {
    Arguments::try_parse_from(with_long_spellings(std::env::args_os())).unwrap_or_else(|error| {
        let unknown =
            error.get(ContextKind::InvalidArg).filter(|_| error.kind() == ErrorKind::UnknownArgument);
        if unknown.is_some_and(|option| option.to_string().trim_start_matches('-').starts_with('O')) {
            refuse(NO_LEVELS)
        }
        error.exit()
    })
}

/// Exits as for any other bad usage.
pub fn refuse(message: &str) -> ! {
    Arguments::command().error(ErrorKind::ArgumentConflict, message).exit()
}

fn with_long_spellings(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut has_ended = false;
    arguments.map(move |argument| {
        has_ended |= argument == "--";
        let is_llvm = |text: &&str| text.split('=').next().is_some_and(|name| LLVM_SPELLINGS.contains(&name));
        argument
            .to_str()
            .filter(|_| !has_ended)
            .filter(is_llvm)
            .map(|text| format!("-{text}").into())
            .unwrap_or(argument)
    })
}
