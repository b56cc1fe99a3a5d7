//! Remembers the answers of the search and the solver: within a run, from a shard to the run that merges it, and
//! through a cache from one run to the next.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::host::{Cache, digest};

/// Answers by their questions, which name the settings that they were found under.
pub type Answers = BTreeMap<String, Value>;

pub struct Memo {
    settings: u64,
    cache: Option<Cache>,
    answers: Mutex<Answers>,
}

impl Memo {
    /// `settings` is all that answers depend on besides their questions.
    pub fn new(cache: Option<Cache>, settings: &str) -> Self {
        Self { settings: digest(settings), cache, answers: Mutex::default() }
    }

    /// All that this run has asked or learned.
    pub fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().expect("nothing panics while it holds the lock")
    }

    /// The known answer to a question, or else what `work` gives. Unlike [`Cache::answer`] it holds no lock meanwhile,
    /// so `work` may ask further questions and spread over threads.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        stage: &str,
        question: &str,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let key = format!("{:016x} {stage} {question}", self.settings);
        let known = self.answers().get(&key).cloned();
        let known = known.and_then(|value| serde_json::from_value(value).ok());
        let answer = match known.or_else(|| self.cache.as_ref()?.get(&key)) {
            Some(answer) => answer,
            None => {
                let answer = work()?;
                if let Some(cache) = &self.cache {
                    cache.insert(&key, &answer);
                }
                answer
            }
        };
        self.answers().insert(key, serde_json::to_value(&answer)?);
        Ok(answer)
    }
}
