//! The launcher's settings, and what they ask it to keep and to say.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};

use super::module::Module;
use super::say;
use super::summary::{self, Outcome};
use crate::host::output::write_bytes;
use crate::host::{Cache, digest};

/// The characters of a module's name that the name of its saved file keeps.
const MAX_SAVED_NAME: usize = 60;

pub struct Settings {
    pub flags: Vec<String>,
    save: Option<PathBuf>,
    pub is_strict: bool,
    /// The log of `--summary`.
    log: Option<PathBuf>,
    pub cache: Option<Cache>,
    /// Where the relative paths in the flags and in `save` start.
    pub base: PathBuf,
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
            log: variable(summary::LOG_VARIABLE).map(PathBuf::from),
            cache: Cache::of_user()?,
            base: ".".into(),
        })
    }

    pub fn is_saving(&self) -> bool {
        self.save.is_some()
    }

    /// Whether the build has asked what it gains.
    pub fn is_summing_up(&self) -> bool {
        self.log.is_some()
    }

    pub fn is_picking(&self) -> bool {
        self.flags.iter().any(|flag| flag == "--pick-by-llc")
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
        let hash = digest((module, env::current_dir()?));
        let path = folder.join(format!("{stem}-{hash:016x}.ll"));
        write_bytes(Some(&path), module.text().as_bytes())?;
        Ok(Some(path))
    }

    /// Notes what has become of `name`. A refusal gets a warning of one line, or with `EQSAT_STRICT` is the error returned.
    pub fn record(&self, name: &str, outcome: &Outcome) -> anyhow::Result<()> {
        if let Some(log) = &self.log {
            summary::log(log, name, outcome);
        }
        if let Outcome::Refused(cause) = outcome {
            ensure!(!self.is_strict, "cannot optimize {name}: {cause}");
            say(format!("eqsat-wrap: warning: {name} is left as the compiler made it: {cause}\n"));
        }
        Ok(())
    }

    /// Records that `name` is not optimized.
    pub fn report(&self, name: &str, cause: &anyhow::Error) -> anyhow::Result<()> {
        self.record(name, &Outcome::refused(cause))
    }
}
