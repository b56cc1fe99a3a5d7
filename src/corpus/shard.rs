//! Splitting a corpus among runs, and putting their results together again.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context as _, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// One of several runs that share a corpus. It takes every `count`th file, and is written `NUMBER/COUNT`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Shard {
    /// The first is 1.
    number: usize,
    count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected K/N, with K from 1 to N")
    }
}

impl Shard {
    /// Its files, each with its index in the corpus.
    pub fn files(self, corpus: &[PathBuf]) -> Vec<(usize, &Path)> {
        corpus.iter().map(PathBuf::as_path).enumerate().skip(self.number - 1).step_by(self.count).collect()
    }
}

/// What merging needs of one shard. It is the field `shard` of that run's JSON.
#[derive(Deserialize, Serialize)]
pub struct Part<T> {
    #[serde(flatten)]
    shard: Shard,
    /// What all shards of one run agree on: the command, and the options that their results depend on.
    question: String,
    /// The files of all shards.
    corpus: Vec<String>,
    results: T,
}

impl<T> Part<T> {
    pub fn new(shard: Shard, question: &str, corpus: &[PathBuf], results: T) -> Self {
        let corpus = corpus.iter().map(|path| path.display().to_string()).collect();
        Self { shard, question: question.into(), corpus, results }
    }
}

impl<T: DeserializeOwned> Part<T> {
    /// Hands the results in each file to `take`, and returns the corpus. The files have to hold each shard of one
    /// run once. `wanted` is the command of that run, and its whole question if there is more than one word.
    pub fn merge(paths: &[PathBuf], wanted: &str, mut take: impl FnMut(T)) -> anyhow::Result<Vec<PathBuf>> {
        let command = wanted.split(' ').next().unwrap_or(wanted);
        let mut first: Option<(&PathBuf, Part<()>)> = None;
        let mut seen = std::collections::BTreeMap::new();
        for path in paths {
            let Self { shard, question, corpus, results } = Self::read(path, command)?;
            ensure!(wanted == command || wanted == question, "{} answers `{question}`", path.display());
            let own = Part { shard, question, corpus, results: () };
            if let Some((earlier, first)) = &first
                && let Some(difference) = first.difference(&own)
            {
                bail!("{} and {} are shards of runs with {difference}", earlier.display(), path.display());
            }
            if let Some(earlier) = seen.insert(shard.number, path) {
                bail!("{} and {} are both shard {}", earlier.display(), path.display(), shard.number);
            }
            first.get_or_insert((path, own));
            take(results);
        }
        let (_, Part { shard: Shard { count, .. }, corpus, .. }) =
            first.context("there is nothing to merge")?;
        match (1..=count).find(|number| !seen.contains_key(number)) {
            Some(number) => bail!("shard {number}/{count} is missing"),
            None => Ok(corpus.into_iter().map(PathBuf::from).collect()),
        }
    }

    fn read(path: &Path, command: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Output<T> {
            shard: Part<T>,
        }
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let no_shard =
            || format!("{} is not what `{command} --shard K/N --json FILE` writes", path.display());
        let Output::<T> { shard: part } = serde_json::from_slice(&bytes).with_context(no_shard)?;
        let is_in_range = (1..=part.shard.count).contains(&part.shard.number);
        ensure!(is_in_range && part.question.starts_with(command), no_shard());
        Ok(part)
    }
}

impl Part<()> {
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.shard.count != other.shard.count, "different numbers of shards"),
            (self.corpus != other.corpus, "different files"),
            (self.question != other.question, "different options"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}
