//! Answers that took long to find, kept on disk from one run to the next.
//!
//! Each answer is a file of its own, named after a digest of its question. Any number of runs may share a folder,
//! and any file in it may be deleted at any time. A file that is cut short or damaged counts as missing.

use std::fs::{self, File};
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::process::uninterrupted;

/// A folder of answers. A question has to hold all that its answer depends on, including what kind of answer it is.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// Creates the folder, so that one which cannot be used shows before any work is done.
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot use {} as a cache", folder.display()))?;
        Ok(Self { folder: folder.to_owned() })
    }

    pub fn get<T: DeserializeOwned>(&self, question: impl Hash) -> Option<T> {
        decode(&fs::read(self.path(question)).ok()?)
    }

    /// Keeps an answer if it can. One that is lost only has to be found again.
    pub fn insert<T: Serialize>(&self, question: impl Hash, answer: &T) {
        _ = self.lock(question).and_then(|mut file| write(&mut file, answer));
    }

    /// The known answer, or else what `work` gives. Of the runs that ask at one time, one works and the others wait.
    ///
    /// `work` must not ask the cache itself, nor wait for a thread that does, as a parallel iterator may.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        question: impl Hash,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        if let Some(known) = self.get(&question) {
            return Ok(known);
        }
        let Ok(mut file) = self.lock(&question) else { return work() };
        let mut bytes = Vec::new();
        if let (Ok(_), Some(known)) = (file.read_to_end(&mut bytes), decode(&bytes)) {
            return Ok(known);
        }
        let answer = work()?;
        _ = write(&mut file, &answer);
        Ok(answer)
    }

    /// Ends a cache that is kept for one task. It deletes the answers if they `have_served`, and the folder if it is empty.
    pub fn close(self, have_served: bool) {
        for file in self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            if have_served && file.extension() == Some("answer".as_ref()) {
                _ = fs::remove_file(file);
            }
        }
        _ = fs::remove_dir(&self.folder);
    }

    fn path(&self, question: impl Hash) -> PathBuf {
        self.folder.join(format!("{:016x}{:016x}.answer", digest((0, &question)), digest((1, &question))))
    }

    /// The system releases the lock when the file is closed, also by a run that is killed.
    fn lock(&self, question: impl Hash) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(self.path(question))?;
        file.lock()?;
        Ok(file)
    }
}

/// Tells values apart without keeping them.
pub fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// A file has a checksum, and then the answer.
fn write(file: &mut File, answer: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(answer).map_err(io::Error::other)?;
    // Ctrl-C reaches a solver too, and what that says as it gives up is no answer.
    uninterrupted(|| {
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&[&digest(&body[..]).to_le_bytes(), &body[..]].concat())
    })
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.split_first_chunk()?;
    if u64::from_le_bytes(*checksum) == digest(body) { postcard::from_bytes(body).ok() } else { None }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn runs_that_ask_at_once_work_once() {
        let (folder, works) = (tempfile::tempdir().unwrap(), AtomicU32::new(0));
        let work = || {
            std::thread::yield_now();
            Ok(works.fetch_add(1, Ordering::SeqCst) + 7)
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(Cache::open(folder.path()).unwrap().answer("q", work).unwrap(), 7));
            }
        });
        assert_eq!(Cache::open(folder.path()).unwrap().answer("another", work).unwrap(), 8);
    }

    #[test]
    fn what_is_damaged_failed_or_deleted_is_found_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("cache")).unwrap();
        cache.insert("q", &vec![1_u64, 2, 3]);
        let whole = fs::read(cache.path("q")).unwrap();
        for damaged in [&whole[..whole.len() - 1], &vec![0; whole.len()], &[]] {
            fs::write(cache.path("q"), damaged).unwrap();
            assert_eq!(cache.get::<Vec<u64>>("q"), None);
        }
        assert!(cache.answer::<Vec<u64>>("q", || anyhow::bail!("no solver")).is_err());
        fs::remove_dir_all(&cache.folder).unwrap();
        assert_eq!(cache.answer("q", || Ok(vec![4_u64])).unwrap(), [4]);
        assert_eq!(cache.get("q"), Some(vec![4_u64]));
    }
}
