//! `eqsat-wrap`, a compiler launcher: it runs eqsat-opt between a compiler's optimizer and its code generator.
//!
//! It must never break a build that works without it. Whatever goes wrong on the way, the compiler's own output
//! is there to fall back on, and [`Settings::report`] decides whether that is a warning or an error.
//!
//! It needs only `host` of the library. Compiling that again is far quicker than optimizing the whole library a
//! second time when this program is linked.

mod ccache;
mod clang;
#[path = "../host/mod.rs"]
#[allow(dead_code, unused_imports, reason = "part of it serves the library alone")]
mod host;
mod llc;
mod lld;
mod module;
mod optimizer;
mod printed;
mod rustc;
mod settings;
mod size;
mod summary;

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read as _, Write as _};
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use self::settings::Settings;
use crate::host::output::write_output;

/// What a shell exits with when it cannot find a command.
const NOT_FOUND: u8 = 127;
const BAD_USAGE: u8 = 2;

const HELP: &str = include_str!("help.txt");

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let print = |text: &str| write_output(None, text).map(|()| ExitCode::SUCCESS);
    let result = match words.split_first() {
        Some((first, _)) if first == "-h" || first == "--help" => print(HELP),
        Some((first, _)) if first == "-V" || first == "--version" => {
            print(concat!("eqsat-wrap ", env!("CARGO_PKG_VERSION"), "\n"))
        }
        Some((first, [program, arguments @ ..])) if first == "--summary" => {
            summary::run(&Call::new(program, arguments))
        }
        Some((first, _)) if first == "--summary" => {
            say(format!("eqsat-wrap: error: --summary needs the command of a build\n\n{HELP}"));
            Ok(ExitCode::from(BAD_USAGE))
        }
        Some((program, arguments)) if !program.as_encoded_bytes().starts_with(b"-") => {
            ccache::without_other_cache(Call::new(program, arguments)).launch()
        }
        _ => {
            say(format!("eqsat-wrap: error: the first argument has to be the compiler\n\n{HELP}"));
            Ok(ExitCode::from(BAD_USAGE))
        }
    };
    result.unwrap_or_else(|error| {
        say(format!("eqsat-wrap: error: {error:#}\n"));
        ExitCode::FAILURE
    })
}

/// The compiler's command line, as the build gave it.
struct Call {
    program: OsString,
    arguments: Vec<OsString>,
}

/// How a compiler's part of the launcher has dealt with a call.
enum Handled {
    /// The outputs are written.
    Done(ExitCode),
    /// There is no code to optimize, as in preprocessing. Nothing has been written.
    NothingToDo,
}

impl Call {
    fn new(program: &OsString, arguments: &[OsString]) -> Self {
        Self { program: program.clone(), arguments: arguments.to_vec() }
    }

    fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|word| word == argument)
    }

    fn has_start(&self, start: &str) -> bool {
        self.arguments.iter().any(|word| word.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    fn launch(&self) -> anyhow::Result<ExitCode> {
        if which::which(&self.program).is_err() {
            return Ok(self.pass_through());
        }
        let settings = Settings::from_environment()?;
        host::signals::install()?;
        ccache::refuse_outer_cache()?;
        // If ccache cannot be given a key, the way below works without it.
        if let Some(Ok((_key, mut command))) =
            ccache::ccache_of(self).map(|ccache| ccache::keyed(&ccache, self, &settings))
        {
            return Ok(exit_code(host::process::status(&mut command)?));
        }
        let handled = if rustc::is_called(self) {
            rustc::launch(self, settings)?
        } else {
            clang::launch(self, &settings)?
        };
        Ok(match handled {
            Handled::Done(code) => code,
            Handled::NothingToDo => self.pass_through(),
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Becomes the compiler. It returns only if that cannot be run.
    fn pass_through(&self) -> ExitCode {
        let error = self.command().exec();
        say(format!("eqsat-wrap: error: cannot run {}: {error}\n", Path::new(&self.program).display()));
        ExitCode::from(NOT_FOUND)
    }
}

fn begins_with(file: &Path, opening: &[u8]) -> bool {
    let mut head = vec![0; opening.len()];
    File::open(file).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == opening
}

/// The status of a compiler as that of the launcher. A signal is reported as a shell reports it.
fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// Writes to standard error in one piece, so that parallel jobs do not mix their lines.
fn say(text: impl AsRef<[u8]>) {
    _ = std::io::stderr().write_all(text.as_ref());
}
