//! Tells the user about code from `-O0`, which eqsat-opt has to leave as it is.

use std::io::Write as _;
use std::path::PathBuf;

use crate::host::parallel;
use crate::source::Source;
use crate::text::Program;

const ADVICE: &str = "as after clang -O0, and so stay as they are; \
                      compile with clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm";

pub fn warn_of_module(source: &Source) {
    if let Some(finding) = finding(source) {
        _ = writeln!(std::io::stderr(), "eqsat-opt: warning: {finding} {ADVICE}");
    }
}

/// One warning for all files. A pipe is left out, since the command has yet to read it.
pub fn warn_of_corpus(files: &[PathBuf]) {
    let files = files.iter().filter(|file| file.is_file());
    let findings = parallel::map(files, |file| finding(&Source::read(file).ok()?));
    let findings: Vec<_> = findings.into_iter().flatten().collect();
    if let Some((first, others)) = findings.split_first() {
        let more = match others.len() {
            0 => String::new(),
            count => format!(" (the same holds for {count} more of the files)"),
        };
        _ = writeln!(std::io::stderr(), "eqsat-opt: warning: {first} {ADVICE}{more}");
    }
}

/// Even at `-O0` clang leaves a few functions unmarked, such as those that initialize C++ globals. So more than
/// three quarters are enough. A mistake in the module is left for the command to report.
fn finding(source: &Source) -> Option<String> {
    memchr::memmem::find(source.text().as_bytes(), b"optnone")?;
    let program = Program::read(source).ok()?;
    let (total, mut unmarked) = (program.function_count(), 0);
    for index in 0..total {
        unmarked += usize::from(!program.function(index).ok()?.attributes.has("optnone"));
        if unmarked * 4 >= total {
            return None;
        }
    }
    let share = if unmarked == 0 { "all".into() } else { format!("{} of the {total}", total - unmarked) };
    (total > 0).then(|| format!("{share} functions of {} are `optnone`,", source.name()))
}
