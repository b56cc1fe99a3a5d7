//! Runs the first half of a plain compilation in the driver's own process.
//!
//! Starting clang takes a fifth of the time of a small file. So for `clang -O2 -c a.c -o a.o` the driver is not asked
//! for its job and that then run. It is told to write IR into a private folder, and to log the job meanwhile.
//!
//! The command line is only guessed at here. The log shows whether the guess was right, and if not, nothing has been
//! written that the usual way would not write again.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::super::Call;
use super::super::module::Module;
use super::super::printed::Printed;
use super::plan::{self, Plan};
use super::{apparent_source, module_path};

const WRITES_IR: [&str; 2] = ["-emit-llvm", "-emit-llvm-uselists"];

/// Options that ask for something else than one object.
const OTHER_TASKS: [&str; 9] = ["-emit-llvm", "-E", "-S", "-M", "-MM", "-v", "--verbose", "-###", "--"];

/// How options start that hide others, take more jobs, record the command line, or name a file after the output.
const OBSTACLES: [&str; 20] = [
    "@",
    "--config",
    "--output",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-fno-integrated-as",
    "-no-integrated-as",
    "-fembed-bitcode",
    "-fsyntax-only",
    "-frecord-",
    "-grecord-",
    "-fstack-usage",
    "-gsplit-dwarf",
    "-gcodeview",
    "--coverage",
    "-ftest-coverage",
    "-fprofile-arcs",
    "-ftime-trace",
    "-fsave-optimization-record",
];

/// The plan of `call`, with the module of its only job written. None if it is no plain compilation, or fails.
pub fn plan(call: &Call, scratch: &Path) -> Option<Plan> {
    let (source, output) = source_and_output(call)?;
    let (module, log) = (module_path(scratch, 0), scratch.join("jobs"));
    let mut driver = plan::driver(call, None);
    // Without these the driver would name the dependency file and its target after the module.
    if call.has("-MD") || call.has("-MMD") {
        if !call.has_start("-MF") {
            driver.arg("-MF").arg(output.with_extension("d"));
        }
        if !call.has_start("-MT") && !call.has_start("-MQ") {
            driver.arg("-MQ").arg(&output);
        }
    }
    driver.args(WRITES_IR.iter().flat_map(|option| ["-Xclang", option])).arg("-o").arg(&module);
    let front_end =
        Printed::by(driver.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &log)).ok()?;

    let (mut jobs, _) = plan::jobs_in(&fs::read(log).ok()?);
    let [job] = &mut jobs[..] else { return None };
    let added = job.arguments.windows(2).rposition(|pair| pair == WRITES_IR)?;
    job.arguments.drain(added..added + WRITES_IR.len());
    *job.arguments.iter_mut().rfind(|word| **word == module)? = output.into();
    let private = scratch.file_name()?.to_str()?;
    let mentions_scratch = job.arguments.iter().any(|word| word.to_string_lossy().contains(private));
    let is_plain = job.compiles() && job.optimizes() && job.obstacle().is_none() && !job.is_input_to_lto();
    // clang-cl has other options and other names for its output.
    let is_as_guessed =
        job.input() == Some(source) && job.only_object().is_some() && !job.words().any(|word| word == "msvc");
    if !is_plain || !is_as_guessed || mentions_scratch || job.writes_report() || job.records_command_line() {
        return None;
    }
    let llvm_version = Module::new(&fs::read(module).ok()?).lines_with("!").find_map(plan::version_in)?;
    Some(Plan { llvm_version, jobs, front_end: Some(front_end), ..Plan::default() })
}

/// None unless `call` seems to optimize one source file into one object.
fn source_and_output(call: &Call) -> Option<(&Path, PathBuf)> {
    let source = apparent_source(call).filter(|source| source.is_file())?;
    let starts = |word: &OsString, start: &str| word.as_encoded_bytes().starts_with(start.as_bytes());
    let level = call.arguments.iter().rfind(|word| starts(word, "-O"))?;
    if !call.has("-c")
        || level == "-O0"
        || OTHER_TASKS.iter().any(|option| call.has(option))
        || OBSTACLES.iter().any(|start| call.has_start(start))
        || plan::driver_writes_report(call, "")
    {
        return None;
    }
    let output = match call.arguments.iter().rposition(|word| starts(word, "-o")) {
        Some(index) if call.arguments[index] == "-o" => call.arguments.get(index + 1)?.into(),
        Some(_) => return None,
        None => Path::new(source.file_name()?).with_extension("o"),
    };
    Some((source, output))
}
