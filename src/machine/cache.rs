//! Measures that were taken before, in this run or in an earlier one with the same folder.
//!
//! A folder has a file for each combination of tools, arguments and text around the functions. Each line of that is
//! one measure as JSON. Lines are only appended, so runs may share a folder, and one that is cut short is skipped.

use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Cache {
    known: FxHashMap<u64, Vec<u64>>,
    file: Option<(PathBuf, File)>,
}

impl Cache {
    /// `circumstances` is the hash of all that a measure depends on, apart from its key.
    pub fn open(folder: &Path, circumstances: u64) -> anyhow::Result<Self> {
        let path = folder.join(format!("{circumstances:016x}.jsonl"));
        let open = || {
            fs::create_dir_all(folder)?;
            std::io::Result::Ok((File::options().create(true).append(true).open(&path)?, fs::read(&path)?))
        };
        let (file, text) = open().with_context(|| format!("cannot keep measures in {}", folder.display()))?;
        let known = text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        Ok(Self { known: known.collect(), file: Some((path, file)) })
    }

    pub fn get(&self, key: u64) -> Option<&[u64]> {
        self.known.get(&key).map(Vec::as_slice)
    }

    pub fn insert(&mut self, key: u64, values: Vec<u64>) -> anyhow::Result<()> {
        if let Some((path, file)) = &mut self.file {
            // The line break comes first, to end a line that an interrupted run has left open.
            let line = format!("\n{}", serde_json::to_string(&(key, &values))?);
            file.write_all(line.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.known.insert(key, values);
        Ok(())
    }
}
