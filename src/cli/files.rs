//! Input and output, where `-` or no path means the standard streams.

use std::fs::{self, OpenOptions};
use std::io::{self, Read as _, Write as _};
use std::path::Path;

use anyhow::Context as _;

use crate::source::Source;

pub fn read_input(path: Option<&Path>) -> anyhow::Result<Source> {
    path.filter(|&path| path != "-").map_or_else(read_standard_input, Source::read)
}

pub fn read_standard_input() -> anyhow::Result<Source> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Source::from_bytes("<stdin>", &bytes)
}

/// A reader that has gone away is no error.
pub fn write_output(path: Option<&Path>, text: &str) -> anyhow::Result<()> {
    let path = path.filter(|&path| path != "-");
    let written = match path {
        Some(path) => write_file(path, text),
        None => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
    };
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| {
            format!("cannot write {}", path.unwrap_or("standard output".as_ref()).display())
        }),
    }
}

/// Replaces a file in one step, and keeps its permissions and the links to it. Devices and pipes are written in place.
fn write_file(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // Opened so, and not as temporary files are, a new file gets the usual permissions.
    let create = |draft: &Path| OpenOptions::new().write(true).create_new(true).open(draft);
    let mut draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
