//! Asks clang's driver what it would run, so that the launcher need not know the driver's options.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt as _;
use std::path::Path;
use std::process::{Command, Stdio};

use super::super::Call;
use super::job::Job;
use crate::host::process;

/// What the driver's own diagnostics contain, as in `clang: warning: argument unused during compilation`.
const SEVERITIES: [&str; 3] = ["warning: ", "error: ", "remark: "];

/// What makes the driver itself write a report, which it does not under `-###`.
const DRIVER_REPORTS: [&str; 4] = ["-MJ", "-gen-cdb-fragment-path", "-fproc-stat-report", "-gen-reproducer"];
const DRIVER_REPORT_VARIABLES: [&str; 2] = ["CC_PRINT_PROC_STAT", "CC_PRINT_OPTIONS"];

pub struct Plan {
    pub llvm_version: u32,
    /// None are listed if the driver refuses the command line.
    pub jobs: Vec<Job>,
    /// Whether the driver itself has something to print or to write, which running its jobs leaves out.
    pub needs_driver: bool,
}

impl Plan {
    /// None if the compiler does not say that it is clang. The jobs' temporary files are in `scratch`.
    pub fn of(call: &Call, scratch: &Path) -> anyhow::Result<Option<Self>> {
        // The words before the first option may belong to another launcher, as in `ccache clang`.
        let is_option = |word: &OsString| matches!(word.as_encoded_bytes(), [b'-' | b'@', ..]);
        let (head, tail) = call
            .arguments
            .split_at(call.arguments.iter().position(is_option).unwrap_or(call.arguments.len()));
        let mut driver = Command::new(&call.program);
        driver.args(head).arg("-###").args(tail).env("TMPDIR", scratch).stdin(Stdio::null());
        // Behind another launcher, ccache would cache this question, and answer it with an earlier object.
        driver.env("CCACHE_DISABLE", "1");
        let answer = process::output(&mut driver)?;

        let (mut jobs, mut remarks, mut job_text) = (Vec::new(), String::new(), Vec::new());
        for line in answer.stderr.split_inclusive(|&byte| byte == b'\n') {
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
        let only_asks = call.arguments.iter().any(|word| word == "-###");
        if !answer.status.success() || only_asks {
            jobs.clear();
        }
        let needs_driver = SEVERITIES.iter().any(|severity| remarks.contains(severity))
            || driver_writes_report(call, &remarks)
            || jobs.iter().any(Job::writes_report);
        let all_said = remarks + &String::from_utf8_lossy(&answer.stdout);
        Ok(version_in(&all_said).map(|llvm_version| Self { llvm_version, jobs, needs_driver }))
    }
}

/// Options reach the driver from its command line, the response files there and in each other, its configuration
/// files and its environment. A false alarm only costs a second compilation.
fn driver_writes_report(call: &Call, remarks: &str) -> bool {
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

fn version_in(banner: &str) -> Option<u32> {
    banner.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}
