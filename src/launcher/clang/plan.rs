//! Asks clang's driver what it would run, so that the launcher need not know the driver's options.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt as _;
use std::path::Path;
use std::process::{Command, Stdio};

use super::super::printed::{Printed, has_colours};
use super::super::{Call, lld};
use super::asks_for_lto;
use super::job::Job;
use crate::host::process;

/// What the driver's own diagnostics contain, as in `clang: warning: argument unused during compilation`.
const SEVERITIES: [&str; 4] = ["warning: ", "error: ", "remark: ", "note: "];

/// What makes the driver itself write a report, which it does not under `-###`.
const DRIVER_REPORTS: [&str; 4] = ["-MJ", "-gen-cdb-fragment-path", "-fproc-stat-report", "-gen-reproducer"];
const DRIVER_REPORT_VARIABLES: [&str; 2] = ["CC_PRINT_PROC_STAT", "CC_PRINT_OPTIONS"];

#[derive(Default)]
pub struct Plan {
    pub llvm_version: u32,
    /// None are listed if the driver refuses the command line.
    pub jobs: Vec<Job>,
    /// The index of the job that links and optimizes bitcode.
    pub link_with_lto: Option<usize>,
    /// The driver's own warnings.
    pub diagnostics: String,
    /// Whether the driver has more to print or to write, which running its jobs leaves out.
    pub needs_driver: bool,
    /// What the only job has printed up to the end of its optimizer, if it has run that far already.
    pub front_end: Option<Printed>,
}

impl Plan {
    /// None if the compiler does not say that it is clang. The jobs' temporary files are in `scratch`.
    pub fn of(call: &Call, scratch: &Path) -> anyhow::Result<Option<Self>> {
        if lld::is_called(&call.program) {
            let job = Job::new(call.program.clone(), call.arguments.clone());
            // Bitcode may be in any archive, and only a link shows whether it is.
            let link_with_lto = if job.links_with_lto(true) && call.has("-o") { Some(0) } else { None };
            return Ok(Some(Self { jobs: vec![job], link_with_lto, ..Self::default() }));
        }
        let answer = process::output(driver(call, Some("-###")).env("TMPDIR", scratch))?;
        let (mut jobs, remarks) = jobs_in(&answer.stderr);
        if !answer.status.success() || call.has("-###") {
            jobs.clear();
        }
        let is_diagnostic = |line: &&str| SEVERITIES.iter().any(|severity| line.contains(severity));
        let diagnostics = remarks.split_inclusive('\n').filter(is_diagnostic).collect();
        let is_verbose = call.has("-v") || jobs.iter().any(|job| job.words().any(|word| word == "-v"));
        let needs_driver =
            is_verbose || driver_writes_report(call, &remarks) || jobs.iter().any(Job::writes_report);
        let has_lto = asks_for_lto(call) || jobs.iter().any(Job::is_input_to_lto);
        let link_with_lto = jobs.iter().position(|job| job.links_with_lto(has_lto));
        let all_said = remarks + &String::from_utf8_lossy(&answer.stdout);
        let Some(llvm_version) = version_in(&all_said) else { return Ok(None) };
        Ok(Some(Self { llvm_version, jobs, link_with_lto, diagnostics, needs_driver, front_end: None }))
    }
}

/// The command of `call`, with `option` before its own, and with the colours that it has on a terminal.
pub fn driver(call: &Call, option: Option<&str>) -> Command {
    // The words before the first option may belong to another launcher, as in `ccache clang`.
    let is_option = |word: &OsString| matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
    let (head, tail) =
        call.arguments.split_at(call.arguments.iter().position(is_option).unwrap_or(call.arguments.len()));
    let mut driver = Command::new(&call.program);
    driver.args(head).args(has_colours().then_some("-fcolor-diagnostics")).args(option).args(tail);
    // Behind another launcher, ccache would cache this question, and answer it with an earlier object.
    driver.env("CCACHE_DISABLE", "1").stdin(Stdio::null());
    driver
}

/// The jobs that the driver has listed, and its other lines.
pub fn jobs_in(listing: &[u8]) -> (Vec<Job>, String) {
    let (mut jobs, mut remarks, mut job_text) = (Vec::new(), String::new(), Vec::new());
    for line in listing.split_inclusive(|&byte| byte == b'\n') {
        if job_text.is_empty() && !line.starts_with(b" \"") {
            remarks += &String::from_utf8_lossy(line);
            continue;
        }
        // A job is quoted as for a shell. It goes on in the next line if an argument has a line break.
        job_text.extend(line);
        if let Some(words) = shlex::bytes::split(&job_text) {
            let mut words = words.into_iter().map(OsString::from_vec);
            jobs.extend(words.next().map(|program| Job::new(program, words.collect())));
            job_text.clear();
        }
    }
    (jobs, remarks)
}

/// Options reach the driver from its command line, the response files there and in each other, its configuration
/// files and its environment. A false alarm only costs a second compilation.
pub fn driver_writes_report(call: &Call, remarks: &str) -> bool {
    let configurations = remarks.lines().filter_map(|line| line.strip_prefix("Configuration file: "));
    let mut words: Vec<_> = call.arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    words.extend(configurations.map(|path| format!("@{path}")));
    words.extend(std::env::var("CCC_OVERRIDE_OPTIONS"));
    let mut files = Vec::new();
    while let Some(word) = words.pop() {
        if DRIVER_REPORTS.iter().any(|option| word.contains(option)) {
            return true;
        }
        if let Some(path) = word.strip_prefix('@').filter(|_| !files.contains(&word)) {
            let text = std::fs::read_to_string(path).ok();
            // What cannot be read here, such as UTF-16, may have any option.
            let Some(inner) = text.and_then(|text| shlex::split(&text)) else { return true };
            words.extend(inner);
            files.push(word);
        }
    }
    DRIVER_REPORT_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
}

pub fn version_in(banner: &str) -> Option<u32> {
    banner.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}
