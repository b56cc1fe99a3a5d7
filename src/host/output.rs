//! Writes outputs whole or not at all. `-` or no path means standard output.

use std::fmt::Display;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::os::fd::{AsFd as _, BorrowedFd};
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::{bitcode, process};

/// Writes a module, as bitcode if the file's name ends in `.bc`.
pub fn write_module(
    path: Option<&Path>,
    text: &(impl Display + ?Sized),
    llvm_version: Option<u32>,
) -> anyhow::Result<()> {
    match path.filter(|path| bitcode::is_named_so(path)) {
        Some(file) => {
            let bytes =
                bitcode::assemble(&text.to_string(), llvm_version).with_context(|| cannot_write(path))?;
            write_bytes(Some(file), &bytes)
        }
        None => write_output(path, text),
    }
}

pub fn write_output(path: Option<&Path>, text: &(impl Display + ?Sized)) -> anyhow::Result<()> {
    write_contents(path, &|out| write!(out, "{text}"))
}

pub fn write_bytes(path: Option<&Path>, bytes: &[u8]) -> anyhow::Result<()> {
    write_contents(path, &|out| out.write_all(bytes))
}

/// What writes an output piece by piece.
type Contents<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// A reader that has gone away is no error.
fn write_contents(path: Option<&Path>, contents: Contents<'_>) -> anyhow::Result<()> {
    match Destination::of(path).and_then(|destination| destination.write(contents)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| cannot_write(path)),
    }
}

pub(super) fn cannot_write(path: Option<&Path>) -> String {
    format!(
        "cannot write {}",
        path.filter(|&path| path != "-").unwrap_or("standard output".as_ref()).display()
    )
}

/// What a path stands for.
pub(super) enum Destination {
    /// Under any name. Opening it anew would not share the position that the shell has in a redirected stream.
    StandardOutput,
    StandardError,
    /// A device, a pipe, or another open descriptor such as `/dev/fd/3`. It is appended to.
    Stream(PathBuf),
    /// The end of all links, and the file that is there now. It is replaced in one step.
    File(PathBuf, Option<Metadata>),
}

impl Destination {
    pub fn of(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else { return Ok(Self::StandardOutput) };
        // This also reports links that lead in a circle, so the loop below ends.
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            existing => Some(existing?),
        };
        match &existing {
            Some(file) if is_open_as(file, io::stdout().as_fd()) => return Ok(Self::StandardOutput),
            Some(file) if is_open_as(file, io::stderr().as_fd()) => return Ok(Self::StandardError),
            Some(file) if file.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(file) if !file.is_file() => return Ok(Self::Stream(path.into())),
            _ => {}
        }
        let mut end = std::path::absolute(path)?;
        loop {
            let no_folder = || io::Error::other("there is no such folder");
            let (folder, name) = end.parent().zip(end.file_name()).ok_or_else(no_folder)?;
            let folder = folder.canonicalize().map_err(|_| no_folder())?;
            if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
                return fs::metadata(&end).map(|_| Self::Stream(end));
            }
            match fs::read_link(&end) {
                Ok(target) => end = folder.join(target),
                Err(_) if end.as_os_str().as_encoded_bytes().ends_with(b"/") => return Err(no_folder()),
                Err(_) => {
                    end = folder.join(name);
                    break;
                }
            }
        }
        // A rename asks only for the right to change the folder, so the file's own rights are checked here.
        if let Some(file) = &existing {
            if file.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            OpenOptions::new().append(true).open(&end)?;
        }
        Ok(Self::File(end, existing))
    }

    fn write(self, contents: Contents<'_>) -> io::Result<()> {
        match self {
            Self::StandardOutput => send(io::stdout(), contents),
            Self::StandardError => send(io::stderr(), contents),
            Self::Stream(path) => send(OpenOptions::new().append(true).open(path)?, contents),
            Self::File(path, existing) => process::uninterrupted(|| replace(&path, existing, contents)),
        }
    }
}

fn send(stream: impl Write, contents: Contents<'_>) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, stream);
    contents(&mut buffered)?;
    buffered.flush()
}

fn is_open_as(file: &Metadata, descriptor: BorrowedFd<'_>) -> bool {
    let open = descriptor.try_clone_to_owned().and_then(|descriptor| File::from(descriptor).metadata());
    open.is_ok_and(|open| is_same_file(&open, file))
}

/// Whether two paths lead to one file, by whatever spellings and links.
pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

fn replace(path: &Path, existing: Option<Metadata>, contents: Contents<'_>) -> io::Result<()> {
    // Opened so, and not as temporary files are, a new file gets the usual permissions.
    let create = |draft: &Path| OpenOptions::new().write(true).create_new(true).open(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    if let Some(existing) = existing {
        // Only root may give a file away. For others the new file is their own.
        _ = std::os::unix::fs::fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
        draft.as_file().set_permissions(existing.permissions())?;
    }
    send(draft.as_file_mut(), contents)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
