//! Remembers the answers of the search and the solver, within a run and from one run to the next.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use anyhow::Context as _;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::host::process::IS_INTERRUPTED;
use crate::variants::fingerprint;

const PREFIX: &str = "mine-";
const SUFFIX: &str = ".jsonl";

/// Answers by their questions, which name the settings that they were found under.
pub type Answers = BTreeMap<String, Value>;

/// A run appends each new answer to a file of its own in the folder, as one line. So runs can share a folder, and
/// one that is killed loses at most the line that it was writing.
pub struct Memo {
    settings: String,
    folder: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    answers: Answers,
    log: Option<File>,
}

impl Memo {
    /// `settings` is all that answers depend on besides their questions.
    pub fn open(folder: Option<&Path>, settings: &str) -> anyhow::Result<Self> {
        let settings = format!("{:016x}", fingerprint(settings));
        let mut state = State::default();
        if let Some(folder) = folder {
            let mut read = || {
                fs::create_dir_all(folder)?;
                for log in logs(folder, &settings)? {
                    let lines = fs::read(log)?;
                    let entries =
                        lines.split(|&byte| byte == b'\n').map(serde_json::from_slice::<(String, Value)>);
                    state.answers.extend(entries.flatten());
                }
                anyhow::Ok(())
            };
            read().with_context(|| format!("cannot use {} as the cache", folder.display()))?;
        }
        Ok(Self { settings, folder: folder.map(Path::to_owned), state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    /// The known answer to a question, or else what `work` gives.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        stage: &str,
        question: &str,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let key = format!("{} {stage} {question}", self.settings);
        let known = self.state().answers.get(&key).cloned();
        if let Some(answer) = known.and_then(|value| serde_json::from_value(value).ok()) {
            return Ok(answer);
        }
        let answer = work()?;
        // Ctrl-C reaches the solver too, which then gives up on what it could have proved.
        if !IS_INTERRUPTED.load(Ordering::SeqCst) {
            self.keep(key, serde_json::to_value(&answer)?)?;
        }
        Ok(answer)
    }

    fn keep(&self, key: String, value: Value) -> anyhow::Result<()> {
        let mut state = self.state();
        if let Some(folder) = &self.folder {
            let mut write = || {
                let log = match &mut state.log {
                    Some(log) => log,
                    unopened => {
                        let prefix = format!("{PREFIX}{}-", self.settings);
                        let create = |path: &Path| File::create_new(path);
                        unopened.insert(
                            tempfile::Builder::new()
                                .prefix(&prefix)
                                .suffix(SUFFIX)
                                .make_in(folder, create)?
                                .keep()?
                                .0,
                        )
                    }
                };
                anyhow::Ok(log.write_all((serde_json::to_string(&(&key, &value))? + "\n").as_bytes())?)
            };
            write().with_context(|| format!("cannot write to the cache in {}", folder.display()))?;
        }
        state.answers.insert(key, value);
        Ok(())
    }

    /// Takes in what another run has found.
    pub fn learn(&self, answers: Answers) {
        self.state().answers.extend(answers);
    }

    pub fn is_empty(&self) -> bool {
        self.state().answers.is_empty()
    }

    pub fn answers(&self) -> Answers {
        self.state().answers.clone()
    }

    /// Deletes the files with its answers, and the folder if there is nothing else in it.
    pub fn discard(self) {
        if let Some(folder) = &self.folder {
            logs(folder, &self.settings).into_iter().flatten().for_each(|log| _ = fs::remove_file(log));
            _ = fs::remove_dir(folder);
        }
    }
}

fn logs(folder: &Path, settings: &str) -> std::io::Result<Vec<PathBuf>> {
    let prefix = format!("{PREFIX}{settings}-");
    let is_log = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| name.starts_with(&prefix) && name.ends_with(SUFFIX))
    };
    let paths: Vec<_> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    Ok(paths.into_iter().filter(is_log).collect())
}
