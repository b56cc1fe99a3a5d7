//! What has become of each module, and the line that `--summary` makes of that.
//!
//! Each call of the launcher within the build appends to one log, a line of JSON for each module.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::Path;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use super::size::Size;
use super::{Call, exit_code, say};
use crate::host::process::{self, Scratch};
use crate::host::signals;

/// The path of the log.
pub const LOG_VARIABLE: &str = "EQSAT_SUMMARY_LOG";

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    /// The bytes of the compiler's object, and of the one that is used.
    Optimized { before: u64, after: u64 },
    /// The compiler's object is used, since it is the smaller one.
    Larger { before: u64 },
    /// With the reason.
    Refused(String),
    /// It is bitcode, which is optimized when it is linked.
    LeftForLink,
    /// A link with LTO, whose modules have outcomes of their own.
    Linked,
}

impl Outcome {
    /// Chooses between the compiler's object and a new one.
    pub fn of(own: Size, new: Size, is_for_size: bool) -> Self {
        match is_for_size && new.exceeds(own) {
            true => Self::Larger { before: own.total },
            false => Self::Optimized { before: own.total, after: new.total },
        }
    }

    pub fn refused(cause: &anyhow::Error) -> Self {
        Self::Refused(format!("{cause:#}").lines().collect::<Vec<_>>().join(" "))
    }
}

/// One write appends the whole line, so that parallel jobs do not mix theirs. The build goes on without it.
pub fn log(path: &Path, name: &str, outcome: &Outcome) {
    if let (Ok(mut file), Ok(line)) =
        (File::options().append(true).open(path), serde_json::to_string(&(name, outcome)))
    {
        _ = file.write_all((line + "\n").as_bytes());
    }
}

/// Runs a build, and says what it has gained.
pub fn run(build: &Call) -> anyhow::Result<ExitCode> {
    signals::install()?;
    let scratch = Scratch::new()?;
    let log = std::path::absolute(scratch.path().join("log"))?;
    File::create(&log)?;
    let status = process::status(build.command().env(LOG_VARIABLE, &log))?;
    let log = fs::read_to_string(log)?;
    let entries: Vec<_> = log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    say(format!("eqsat-wrap: {}\n", line(&entries)));
    Ok(exit_code(status))
}

fn line(entries: &[(String, Outcome)]) -> String {
    let (mut sizes, mut left_alone) = (Vec::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
    let is_linked = entries.iter().any(|(_, outcome)| matches!(outcome, Outcome::Linked));
    for (name, outcome) in entries {
        let reason = match outcome {
            &Outcome::Optimized { before, after } => {
                sizes.push((before, after));
                continue;
            }
            &Outcome::Larger { before } => {
                sizes.push((before, before));
                "it came out larger"
            }
            Outcome::Refused(reason) => reason,
            Outcome::LeftForLink if !is_linked => {
                "it has -flto, and no link with LTO went through eqsat-wrap"
            }
            Outcome::LeftForLink | Outcome::Linked => continue,
        };
        left_alone.entry(reason).or_default().insert(name);
    }
    let (before, after) = sizes.iter().fold((0, 0), |sums, sizes| (sums.0 + sizes.0, sums.1 + sizes.1));
    let change = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
    let mut line = match sizes.len() {
        0 => "nothing was optimized".into(),
        1 => format!("{before} -> {after} bytes ({change:+.2}%) in 1 module"),
        count => format!("{before} -> {after} bytes ({change:+.2}%) in {count} modules"),
    };
    for (reason, names) in left_alone {
        _ = write!(line, "; left alone: {} ({reason})", Vec::from_iter(names).join(", "));
    }
    line.replace('\n', " ")
}
