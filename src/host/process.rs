//! Child processes and temporary folders that a signal does not leave behind.
//!
//! The command line answers a signal with [`shut_down`]. From then on, every other thread stops for good at its
//! next call into this module. So no new child starts, and nobody takes the death of a child for its verdict.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::Context as _;

/// The signal handler itself sets this. Ctrl-C reaches the children too, and a thread may see one die before
/// [`shut_down`] is called.
pub static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The paths of all [`Scratch`] folders. Holding the lock puts off [`shut_down`].
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn with_folders<T>(work: impl FnOnce(&mut Vec<PathBuf>) -> T) -> T {
    while IS_INTERRUPTED.load(Ordering::SeqCst) {
        std::thread::park();
    }
    work(&mut FOLDERS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Does a short piece of `work` either whole or, once a signal has come, not at all.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    with_folders(|_| work())
}

/// Calls `end_children` and removes the temporary folders. The caller has to end the process.
pub fn shut_down(end_children: impl FnOnce()) {
    let folders = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
    end_children();
    folders.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
    // The lock is never released.
    std::mem::forget(folders);
}

pub fn spawn(command: &mut Command) -> anyhow::Result<Child> {
    uninterrupted(|| command.spawn())
        .with_context(|| format!("cannot run {}", command.get_program().display()))
}

pub fn wait(child: Child) -> io::Result<Output> {
    let output = child.wait_with_output();
    uninterrupted(|| output)
}

/// Runs `command` with the streams that it has been given, by default those of this process.
#[allow(dead_code, reason = "only eqsat-wrap calls it")]
pub fn status(command: &mut Command) -> anyhow::Result<ExitStatus> {
    Ok(wait(spawn(command)?)?.status)
}

/// Runs `command`, and captures what it prints.
pub fn output(command: &mut Command) -> anyhow::Result<Output> {
    Ok(wait(spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?)?)
}

/// A temporary folder that goes when it is dropped, or when a signal ends the program.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> anyhow::Result<Self> {
        Self::inside(&std::env::temp_dir())
    }

    pub fn inside(parent: &Path) -> anyhow::Result<Self> {
        with_folders(|folders| {
            let created = tempfile::Builder::new().prefix(".eqsat-").tempdir_in(parent)?.keep();
            let path = parent.join(created.file_name().unwrap_or_default());
            folders.push(path.clone());
            io::Result::Ok(Self(path))
        })
        .with_context(|| format!("cannot create a temporary folder in {}", parent.display()))
    }

    /// A symbolic link at `place`, which goes as a temporary folder does. It replaces a file that is there.
    #[cfg(unix)]
    #[allow(dead_code, reason = "only eqsat-wrap calls it")]
    pub fn link(target: &Path, place: &Path) -> io::Result<Self> {
        with_folders(|folders| {
            _ = std::fs::remove_file(place);
            std::os::unix::fs::symlink(target, place)?;
            folders.push(place.into());
            Ok(Self(place.into()))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        with_folders(|folders| {
            _ = std::fs::remove_dir_all(&self.0);
            folders.retain(|folder| *folder != self.0);
        });
    }
}
