//! What LLVM's back end makes of a function: its bytes, its cycles, or its assembly.

mod assembly;
mod cycles;
mod gauge;
mod objects;
mod public;
mod symbols;

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::assembly::is_call;
pub use self::gauge::{Gauge, ObjectSize};
pub use self::public::Llc;
use crate::cost::Processor;
use crate::host::{Cache, Tool};

/// These keep `llc` from making the code of one function depend on the others.
const ISOLATING_ARGUMENTS: [&str; 3] =
    ["-enable-machine-outliner=never", "-enable-global-merge=false", "-function-sections"];

/// The programs that measure machine code.
#[derive(Clone, Debug)]
pub struct Machine {
    pub llc: Tool,
    /// With it, cycles are measured in place of bytes.
    pub mca: Option<Tool>,
    /// Where measures are kept between runs.
    pub cache: Option<Cache>,
    /// Whether `llc` verifies each module, which takes a few percent of its time.
    pub verifies: bool,
    warn: fn(&str),
    /// `llc` runs many times, and says the same each time.
    warned_of: Arc<Mutex<FxHashSet<String>>>,
}

/// How a build would call `llc` for one module.
struct Build {
    triple: Option<String>,
    processor: Processor,
    is_position_independent: bool,
}

/// Whether `llc` may share code and addresses between functions, as it does in a build.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Object,
    Function,
}

/// The number of instructions in each function of `module`, by its name. `target` has the arguments that choose one.
pub fn instruction_counts(
    llc: &Tool,
    target: &[&str],
    module: &str,
) -> anyhow::Result<FxHashMap<String, u64>> {
    let output = llc.run(&[&["-O2", "-o=-"], target].concat(), module)?;
    let count = |lines: Vec<&str>| lines.into_iter().filter_map(assembly::instruction).count() as u64;
    Ok(assembly::functions(&String::from_utf8_lossy(&output))
        .into_iter()
        .map(|(name, lines)| (name.into(), count(lines)))
        .collect())
}

impl Machine {
    /// A machine that measures bytes. `warn` hears once of each line that `llc` writes to its standard error.
    pub fn new(llc: Tool, warn: fn(&str)) -> Self {
        Self { llc, mca: None, cache: None, verifies: true, warn, warned_of: Arc::default() }
    }

    /// What changes when `llc` is replaced or gets other arguments.
    pub fn identity(&self) -> impl std::hash::Hash {
        self.llc.identity()
    }

    pub fn unit(&self) -> &'static str {
        if self.mca.is_some() { "cycles" } else { "bytes" }
    }

    /// What `llc` writes as `file_type`, which is `obj` or `asm`.
    fn compile(&self, module: &str, build: &Build, scope: Scope, file_type: &str) -> anyhow::Result<Vec<u8>> {
        let mut arguments = vec!["-O2".to_owned(), format!("-filetype={file_type}"), "-o=-".into()];
        // Without the flag, `llc` takes the target's default, which is `pic` where nothing else exists.
        arguments.extend(build.is_position_independent.then(|| "-relocation-model=pic".into()));
        arguments.extend(build.triple.iter().map(|triple| format!("-mtriple={triple}")));
        arguments.extend(build.processor.llvm_arguments());
        if !self.verifies {
            arguments.push("-disable-verify".into());
        }
        if scope == Scope::Function {
            arguments.extend(ISOLATING_ARGUMENTS.map(String::from));
        }
        let (output, warnings) = self.llc.run_with_warnings(&arguments, module)?;
        let mut warned_of = self.warned_of.lock().unwrap_or_else(PoisonError::into_inner);
        warnings.lines().filter(|&line| warned_of.insert(line.into())).for_each(self.warn);
        Ok(output)
    }
}
