//! Where rank 0 tells the others how to reach it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Result;

/// A place that every rank of one job can read, and no one else.
pub trait Board {
    /// What messages call it.
    fn name(&self) -> &Path;

    /// Puts up the text, whole.
    fn post(&self, text: &str) -> io::Result<()>;

    /// None while nothing is there.
    fn read(&self) -> Option<String>;

    /// Takes the text down.
    fn clear(&self) {}

    /// Fails if the job has been called off.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The name under which others can reach this machine, if that is not its own.
    fn host(&self) -> Option<String> {
        None
    }
}

/// A file on a shared file system, which only its user can read.
impl Board for PathBuf {
    fn name(&self) -> &Path {
        self
    }

    fn post(&self, text: &str) -> io::Result<()> {
        let folder = std::path::absolute(self)?.with_file_name("");
        let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
        temporary.write_all(text.as_bytes())?;
        // Over NFS, others could otherwise see the name before the content.
        temporary.as_file().sync_all()?;
        Ok(temporary.persist(self).map(drop)?)
    }

    fn read(&self) -> Option<String> {
        // NFS remembers for up to a minute that a name was absent, unless its folder is opened again.
        drop(std::path::absolute(self).and_then(|file| fs::read_dir(file.with_file_name(""))));
        // Anything long or irregular is someone else's, and need not be read to tell.
        let metadata = fs::metadata(self).ok().filter(|it| !it.is_file() || it.len() > 0)?;
        let is_short = metadata.is_file() && metadata.len() < 1 << 12;
        Some(is_short.then(|| fs::read_to_string(self).ok()).flatten().unwrap_or_default())
    }

    fn clear(&self) {
        let _ = fs::remove_file(self);
    }
}
