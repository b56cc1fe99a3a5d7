//! Answers that took long to find, kept on disk from one run to the next.
//!
//! Each answer is a file of its own, named after a digest of its question. Any number of runs may share a folder,
//! and any file in it may be deleted at any time. A file that is cut short or damaged counts as missing.
//!
//! One more file has the size of all answers. When that passes the limit, those go that were used longest ago.

use std::fs::{self, File, FileTimes};
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read as _, Seek as _, Write as _};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context as _;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::process::uninterrupted;

const LIMIT_VARIABLE: &str = "EQSAT_CACHE_SIZE";
const DEFAULT_LIMIT: u64 = 1 << 30;

/// The file with the size of all answers. An answer that is deleted by hand still counts until the next listing.
const LEDGER: &str = "size";

/// What a disk takes for a file however short it is.
const BLOCK: u64 = 4096;

/// A folder of answers. A question has to hold all that its answer depends on, including what kind of answer it is.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    /// In bytes.
    limit: u64,
}

impl Cache {
    /// Creates the folder, so that one which cannot be used shows before any work is done.
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot use {} as a cache", folder.display()))?;
        Ok(Self { folder: folder.to_owned(), limit: limit()? })
    }

    /// The cache that all commands share. None if it is turned off or cannot be written, which only costs time.
    #[cfg(feature = "cli")]
    pub fn of_user() -> anyhow::Result<Option<Self>> {
        let Some(folder) = dirs::cache_dir().map(|folder| folder.join("eqsat-opt")) else { return Ok(None) };
        let is_usable = || fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).is_ok();
        if limit()? > 0 && is_usable() { Self::open(&folder).map(Some) } else { Ok(None) }
    }

    #[allow(dead_code, reason = "only eqsat-wrap calls it")]
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn get<T: DeserializeOwned>(&self, question: impl Hash) -> Option<T> {
        let mut file = File::open(self.path(question)).ok()?;
        // Many file systems do not keep this time by themselves.
        _ = file.set_times(FileTimes::new().set_accessed(SystemTime::now()));
        read(&mut file)
    }

    /// Keeps an answer if it can. One that is lost only has to be found again.
    pub fn insert<T: Serialize>(&self, question: impl Hash, answer: &T) {
        _ = self.lock(&self.path(question)).and_then(|mut file| self.keep(&mut file, answer));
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
        let Ok(mut file) = self.lock(&self.path(&question)) else { return work() };
        if let Some(known) = read(&mut file) {
            return Ok(known);
        }
        let answer = work()?;
        _ = self.keep(&mut file, &answer);
        Ok(answer)
    }

    /// Ends a cache that is kept for one task. It deletes the answers if they `have_served`, and the folder if it is empty.
    pub fn close(self, have_served: bool) {
        if have_served {
            self.answers().for_each(|file| _ = fs::remove_file(file));
        }
        _ = fs::remove_file(self.folder.join(LEDGER));
        _ = fs::remove_dir(&self.folder);
    }

    fn path(&self, question: impl Hash) -> PathBuf {
        self.folder.join(format!("{:016x}{:016x}.answer", digest((0, &question)), digest((1, &question))))
    }

    fn answers(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension() == Some("answer".as_ref()))
    }

    /// The system releases the lock when the file is closed, also by a run that is killed.
    fn lock(&self, path: &Path) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        Ok(file)
    }

    /// Writes an answer into its file, and makes room for it.
    fn keep(&self, file: &mut File, answer: &impl Serialize) -> io::Result<()> {
        write(file, answer)?;
        // An answer that would push out most others is not worth them.
        if file.metadata()?.len() > self.limit / 2 {
            file.set_len(0)?;
        }
        let added = on_disk(&file.metadata()?);
        let mut ledger = self.lock(&self.folder.join(LEDGER))?;
        let total = match read::<u64>(&mut ledger) {
            Some(total) if total + added <= self.limit => total + added,
            _ => self.trim(),
        };
        write(&mut ledger, &total)
    }

    /// Deletes old answers until a tenth of the limit is free, so that few runs have to list the folder. Returns the
    /// size of the others.
    fn trim(&self) -> u64 {
        let described = self.answers().filter_map(|path| {
            let file = path.metadata().ok()?;
            Some((file.accessed().ok(), on_disk(&file), path))
        });
        let mut oldest_first: Vec<_> = described.collect();
        oldest_first.sort();
        let mut total = oldest_first.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in oldest_first {
            if total > self.limit - self.limit / 10 && fs::remove_file(path).is_ok() {
                total -= size;
            }
        }
        total
    }
}

fn on_disk(file: &fs::Metadata) -> u64 {
    file.len().max(1).next_multiple_of(BLOCK)
}

fn limit() -> anyhow::Result<u64> {
    let Some(text) = std::env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_LIMIT);
    };
    parse_size(&text.to_string_lossy()).with_context(|| {
        format!(
            "{LIMIT_VARIABLE} is `{}`, and has to be a number of bytes such as 0, 500M or 2G",
            text.display()
        )
    })
}

fn parse_size(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let power =
        ["", "K", "M", "G"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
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

fn read<T: DeserializeOwned>(file: &mut File) -> Option<T> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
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
    fn at_the_limit_what_was_used_longest_ago_goes() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit: 10 * BLOCK };
        for question in 0..30 {
            cache.insert(question, &question);
            assert_eq!(cache.get(0), Some(0));
            assert!(cache.answers().count() <= 10);
        }
        assert_eq!(cache.get::<i32>(1), None);
        cache.insert("large", &vec![0_u8; 8 * BLOCK as usize]);
        assert_eq!((cache.get::<Vec<u8>>("large"), cache.get(0)), (None, Some(0)));
        let sizes =
            ["0", "12", "3k", "2G", "", "M", "1.5G", "-1", "7 pages", "99999999999999G"].map(parse_size);
        assert_eq!(sizes[..4], [0, 12, 3 << 10, 2 << 30].map(Some));
        assert_eq!(sizes[4..], [None; 6]);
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
