//! One of the commands that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::super::begins_with;
use super::super::optimizer::Backend;

/// What makes `clang -cc1` write code, as an object, assembly, bitcode or IR.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

/// Options that write a report about the whole compilation into the file that follows. Only a run in one piece
/// gets that right.
const REPORT_OPTIONS: [&str; 3] = ["-serialize-diagnostic-file", "-opt-record-file", "-diagnostic-log-file"];
const TIME_TRACE: &str = "-ftime-trace=";

/// What the code generator must not be given. Textual IR cannot be read without names, the verifier is a last
/// guard against a bug in eqsat-opt, and the rest would be done a second time.
const FRONT_END_ONLY: [&str; 4] =
    ["-discard-value-names", "-disable-llvm-verifier", "-fembed-offload-object=", TIME_TRACE];

/// Options whose value is the driver's command line.
const RECORDING_OPTIONS: [&str; 2] = ["-record-command-line", "-dwarf-debug-flags"];
/// What the launcher adds to that, the longer one first.
const PROBES: [&[u8]; 2] = [b" -fcolor-diagnostics -###", b" -###"];

/// Options with which the code generator writes a second file, or its object elsewhere than `-o` says.
const OTHER_OUTPUTS: [&str; 3] = ["-working-directory", "-split-dwarf-output", "-stack-usage-file"];

pub struct Job {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

impl Job {
    /// A job as `-###` lists it. That option is no part of the build's command line, so it must not be recorded.
    pub fn new(program: OsString, mut arguments: Vec<OsString>) -> Self {
        for index in 1..arguments.len() {
            if RECORDING_OPTIONS.iter().any(|option| arguments[index - 1] == *option) {
                let line = arguments[index].as_encoded_bytes();
                let found =
                    PROBES.iter().find_map(|probe| Some((memchr::memmem::find(line, probe)?, probe.len())));
                if let Some((at, length)) = found {
                    arguments[index] = OsString::from_vec([&line[..at], &line[at + length..]].concat());
                }
            }
        }
        Self { program, arguments }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().filter_map(|argument| argument.to_str())
    }

    fn has(&self, prefix: &str) -> bool {
        self.words().any(|word| word.starts_with(prefix))
    }

    /// The argument after each `option`.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_os_str())
    }

    /// The driver ends each call of the compiler proper with `-x LANGUAGE INPUT`.
    fn options_and_input(&self) -> Option<(&[OsString], &OsStr)> {
        match &self.arguments[..] {
            [options @ .., x, _, input] if x == "-x" && options.first()? == "-cc1" => Some((options, input)),
            _ => None,
        }
    }

    /// The file that it compiles, if it calls the compiler proper.
    pub fn input(&self) -> Option<&Path> {
        self.options_and_input().map(|(_, input)| input.as_ref())
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.input().or(self.output()).unwrap_or(self.program.as_ref()).display().to_string()
    }

    fn output(&self) -> Option<&Path> {
        self.values("-o").last().map(Path::new)
    }

    /// The file that it writes, if that is an object and its code generator writes no other.
    pub fn only_object(&self) -> Option<&Path> {
        let action = self.words().rev().find(|word| CODE_ACTIONS.contains(word));
        let is_only = action == Some("-emit-obj") && !OTHER_OUTPUTS.iter().any(|option| self.has(option));
        self.output().filter(|&output| is_only && output != "-")
    }

    pub fn is_input_to_lto(&self) -> bool {
        self.has("-flto=")
    }

    /// Whether it is a link that optimizes bitcode. `is_asked` says that the build has `-flto`.
    pub fn links_with_lto(&self, is_asked: bool) -> bool {
        let name = Path::new(&self.program).file_name().unwrap_or_default().to_string_lossy();
        let is_linker = ["ld", "link", "gcc"].iter().any(|part| name.contains(part)) && !self.has("-cc1");
        // A build probes the linker with an output such as `/dev/null`.
        let is_stream = |output: &Path| output == "-" || output.metadata().is_ok_and(|file| !file.is_file());
        let is_bitcode = |file: &str| Path::new(file).is_file() && begins_with(file.as_ref(), b"BC\xC0\xDE");
        is_linker
            && !self.output().is_some_and(is_stream)
            && !self.words().any(|word| word == "-plugin-opt=O0" || word == "--lto-O0")
            && (is_asked || self.has("-plugin-opt") || self.words().any(is_bitcode))
    }

    /// Whether it runs LLVM's optimizer and writes code. A back end of ThinLTO is a part of linking.
    pub fn compiles(&self) -> bool {
        self.input().is_some()
            && self.words().any(|word| CODE_ACTIONS.contains(&word))
            && !self.has("-disable-llvm-passes")
            && !self.has("-fthinlto-index=")
    }

    /// What follows the last `-O`.
    fn level(&self) -> &str {
        let is_level = |level: &&str| level.len() <= 1 || *level == "fast";
        self.words().rev().filter_map(|word| word.strip_prefix("-O")).find(is_level).unwrap_or("0")
    }

    pub fn optimizes(&self) -> bool {
        self.level() != "0"
    }

    pub fn is_for_size(&self) -> bool {
        ["s", "z"].contains(&self.level())
    }

    pub fn records_command_line(&self) -> bool {
        RECORDING_OPTIONS.iter().any(|option| self.has(option))
    }

    pub fn writes_report(&self) -> bool {
        REPORT_OPTIONS.iter().chain([&TIME_TRACE]).any(|option| self.has(option))
    }

    /// Why the job cannot be split after its optimizer, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.values("-mthread-model").any(|model| model == "single") {
            Some("clang ignores `-mthread-model single` when it compiles IR")
        } else {
            None
        }
    }

    /// The job up to the end of the optimizer. It writes IR to `module`, and dependency files as the job does.
    ///
    /// The code generator's choices depend on the order in which a value's uses are listed, so that is kept.
    pub fn front_end(&self, module: &Path) -> Command {
        let (options, _) = self.options_and_input().expect("the job compiles");
        let mut command = Command::new(&self.program);
        command.args(options.iter().filter(|option| !CODE_ACTIONS.iter().any(|action| option == action)));
        command.args(["-emit-llvm", "-emit-llvm-uselists", "-o"]).arg(module);
        command.args(&self.arguments[options.len()..]);
        command
    }

    /// The rest of the job: the same options, with `module` for the input and no optimizer.
    pub fn back_end(&self, module: &Path) -> Command {
        let mut command = self.code_generator();
        command.args(self.output().iter().flat_map(|&output| [Path::new("-o"), output])).arg(module);
        command
    }

    /// The same for several modules in one process. It writes `NAME.o` for each `NAME.ll`, whatever the job writes.
    pub fn objects_of(&self, modules: &[PathBuf]) -> Command {
        let mut command = Command::new(&self.program);
        let generator = self.code_generator();
        command
            .args(generator.get_args().filter(|option| !CODE_ACTIONS.iter().any(|action| option == action)));
        command.arg("-emit-obj").args(modules);
        command
    }

    /// It lacks the input and the output.
    fn code_generator(&self) -> Command {
        let (options, _) = self.options_and_input().expect("the job compiles");
        let (mut command, mut options) = (Command::new(&self.program), options.iter());
        while let Some(option) = options.next() {
            let word = option.to_str().unwrap_or_default();
            if word == "-o" || REPORT_OPTIONS.contains(&word) {
                options.next();
            } else if !FRONT_END_ONLY.iter().any(|prefix| word.starts_with(prefix)) {
                command.arg(option);
            }
        }
        // The front end has warned of those.
        command.args(["-Wno-unknown-warning-option", "-disable-llvm-passes", "-x", "ir"]);
        command
    }

    pub fn backend(&self, llvm_version: u32) -> Backend {
        let level = match self.level() {
            "g" => "1",
            "s" | "z" | "" => "2",
            "fast" => "3",
            level => level,
        };
        let mut llc_arguments = vec![format!("-O{level}")];
        let translations = [
            ("-mrelocation-model", "-relocation-model="),
            ("-target-cpu", "-mcpu="),
            ("-target-feature", "-mattr="),
            ("-target-abi", "-target-abi="),
            ("-mllvm", ""),
        ];
        for (option, prefix) in translations {
            llc_arguments.extend(self.values(option).map(|value| format!("{prefix}{}", value.display())));
        }
        // clang has this feature for itself, and keeps it from LLVM.
        llc_arguments.retain(|argument| argument != "-mattr=+soft-float-abi");
        let float_abi = |abi: &OsStr| format!("-float-abi={}", if abi == "hard" { "hard" } else { "soft" });
        llc_arguments.extend(self.values("-mfloat-abi").map(float_abi));
        llc_arguments.extend(self.words().filter_map(|word| match word {
            "-ffunction-sections" | "-fdata-sections" | "-femulated-tls" => Some(format!("-{}", &word[2..])),
            "-ffp-contract=fast" => Some("-fp-contract=fast".into()),
            _ if word.starts_with("-exception-model=") => Some(word.into()),
            _ => Some(format!("-code-model={}", word.strip_prefix("-mcmodel=")?)),
        }));
        let llc = Path::new(&self.program).with_file_name("llc");
        Backend { llvm_version, llc: llc.is_file().then_some(llc), llc_arguments }
    }
}
