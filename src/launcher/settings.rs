//! The launcher's settings, and the run of eqsat-opt that they describe.

use std::env;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail, ensure};

use super::say;
use crate::host::digest;
use crate::host::output::write_bytes;
use crate::host::process::{self, Scratch};

/// The characters of a module's name that the name of its saved file keeps.
const MAX_SAVED_NAME: usize = 60;

pub struct Settings {
    flags: Vec<String>,
    save: Option<PathBuf>,
    is_strict: bool,
    /// Where the relative paths in the flags and in `save` start.
    pub base: PathBuf,
}

/// What eqsat-opt has to know of the code generator that will read its output.
pub struct Backend {
    pub llvm_version: u32,
    /// The `llc` that belongs to the compiler, if there is one.
    pub llc: Option<PathBuf>,
    /// What makes `llc` generate code as the build does.
    pub llc_arguments: Vec<String>,
}

impl Settings {
    pub fn from_environment() -> anyhow::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let flags = variable("EQSAT_FLAGS").unwrap_or_default();
        let flags = flags.to_str().context("EQSAT_FLAGS is not UTF-8")?;
        let strict = variable("EQSAT_STRICT").unwrap_or("0".into());
        let is_strict = match strict.to_string_lossy().to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => true,
            "0" | "false" | "no" | "off" => false,
            _ => bail!(
                "EQSAT_STRICT is `{}`, and has to be 1, 0, true, false, yes, no, on or off",
                strict.display()
            ),
        };
        Ok(Self {
            flags: shlex::split(flags).context("EQSAT_FLAGS has a quote that is never closed")?,
            save: variable("EQSAT_SAVE").map(PathBuf::from),
            is_strict,
            base: ".".into(),
        })
    }

    pub fn is_saving(&self) -> bool {
        self.save.is_some()
    }

    /// A hash of all that eqsat-opt's work depends on besides the module: the programs, the flags, and each file
    /// that a flag names, alone or in a folder.
    pub fn fingerprint(&self) -> anyhow::Result<u64> {
        let mut hasher = DefaultHasher::new();
        (&self.flags, self.is_strict).hash(&mut hasher);
        for program in [env::current_exe()?, optimizer()?] {
            let file = program.metadata()?;
            (file.len(), file.modified()?).hash(&mut hasher);
        }
        for flag in &self.flags {
            let value =
                flag.split_once('=').filter(|_| flag.starts_with('-')).map_or(&**flag, |(_, value)| value);
            let path = self.base.join(value);
            let entries = path.read_dir().into_iter().flatten().flatten();
            let mut files: Vec<_> = entries.map(|entry| entry.path()).chain([path]).collect();
            files.sort();
            for file in files.iter().filter(|file| file.is_file()) {
                (file, std::fs::read(file).ok()).hash(&mut hasher);
            }
        }
        Ok(hasher.finish())
    }

    /// Keeps a module in the folder of `EQSAT_SAVE`, if that is set, and returns its path there.
    ///
    /// The file's name has a hash of the text and the working directory. So two modules never share a name,
    /// and a second build of the same code adds nothing.
    pub fn save(&self, name: &str, module: &Module) -> anyhow::Result<Option<PathBuf>> {
        let Some(folder) = &self.save else { return Ok(None) };
        let folder = std::path::absolute(self.base.join(folder))?;
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("EQSAT_SAVE: cannot create {}", folder.display()))?;
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = stem.trim_start_matches('-').chars().take(MAX_SAVED_NAME).map(plain).collect();
        let hash = digest((&module.0, env::current_dir()?));
        let path = folder.join(format!("{stem}-{hash:016x}.ll"));
        write_bytes(Some(&path), &module.0)?;
        Ok(Some(path))
    }

    /// Saves the module, and returns what eqsat-opt makes of it. That runs as a process of its own, so that not
    /// even a crash takes the build down.
    pub fn optimize(&self, name: &str, module: &Module, backend: &Backend) -> anyhow::Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let [copy, output] = ["module.ll", "optimized.ll"].map(|name| scratch.path().join(name));
        let output = std::path::absolute(output)?;
        let mut command = Command::new(optimizer()?);
        // A message about a saved module names a file that the user can open.
        match self.save(name, module)? {
            Some(saved) => command.arg(saved).stdin(Stdio::null()),
            None => {
                command.stdin(std::fs::write(&copy, &module.0).and_then(|()| std::fs::File::open(&copy))?)
            }
        };
        command.arg(format!("--llvm-version={}", backend.llvm_version));
        if self.flags.iter().any(|flag| flag == "--pick-by-llc") {
            command.args(backend.llc.iter().flat_map(|llc| [Path::new("--llc-path"), llc]));
            command.args(backend.llc_arguments.iter().map(|argument| format!("--llc-arg={argument}")));
        }
        // The user's flags come later, so that they win.
        command.args(&self.flags).arg("-o").arg(&output).current_dir(&self.base);
        let run = process::output(&mut command)?;
        let said = String::from_utf8_lossy(&run.stderr);
        match said.lines().next() {
            Some(cause) if !run.status.success() => bail!("{}", cause.trim_start_matches("error: ")),
            None if !run.status.success() => bail!("eqsat-opt failed ({})", run.status),
            Some(_) => say(format!("eqsat-wrap: {name}:\n{said}")),
            None => {}
        }
        let optimized = std::fs::read(output).unwrap_or_default();
        // Each module that a compiler writes has a triple, which a listing such as `--list-rules` lacks.
        let is_module = memchr::memmem::find(&optimized, b"target triple").is_some();
        ensure!(is_module, "with these EQSAT_FLAGS, eqsat-opt writes no module");
        Ok(optimized)
    }

    /// Says in one line that `name` is not optimized. With `EQSAT_STRICT` that is the error returned.
    pub fn report(&self, name: &str, cause: &anyhow::Error) -> anyhow::Result<()> {
        let cause = format!("{cause:#}").lines().collect::<Vec<_>>().join(" ");
        ensure!(!self.is_strict, "cannot optimize {name}: {cause}");
        say(format!("eqsat-wrap: warning: {name} is left as the compiler made it: {cause}\n"));
        Ok(())
    }
}

/// A module that a compiler has printed with the order of each value's uses. LLVM prints that order for inline
/// assembly too, but then cannot read it, so those lines are left out.
pub struct Module(Vec<u8>);

impl Module {
    pub fn new(text: &[u8]) -> Self {
        let is_readable = |line: &&[u8]| !line.trim_ascii_start().starts_with(b"uselistorder ptr asm ");
        Self(text.split_inclusive(|&byte| byte == b'\n').filter(is_readable).collect::<Vec<_>>().concat())
    }
}

/// The eqsat-opt that was installed with the launcher, or else the one on the path.
fn optimizer() -> anyhow::Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name("eqsat-opt");
    let found = which::which(beside).or_else(|_| which::which("eqsat-opt"));
    found.ok().context("eqsat-opt is neither beside eqsat-wrap nor on the path")
}

#[cfg(test)]
mod tests {
    use super::Module;

    #[test]
    fn only_the_order_of_the_uses_of_inline_assembly_is_left_out() {
        let kept = "  uselistorder ptr %asm, { 1, 0 }\n}\n";
        let text = format!("  uselistorder ptr asm sideeffect \"\", \"r,~{{memory}}\", {{ 1, 0 }}\n{kept}");
        assert_eq!(Module::new(text.as_bytes()).0, kept.as_bytes());
    }
}
