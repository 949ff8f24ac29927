//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Temporary files that may exist, for a process that ends without unwinding.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files being written. No other is begun or finished while the guard lives.
pub fn discard_unfinished_files() -> impl Sized {
    let paths = unfinished();
    for path in paths.iter() {
        let _ = fs::remove_file(path);
    }
    paths
}

/// A place that was found writable, checked before the work whose result goes there.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
}

impl Destination {
    pub fn check(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let refuse = |why: &str| Error::Refused(format!("cannot write {}: {why}", path.display()));
        if let Ok(existing) = fs::metadata(path) {
            let is_same = |other: fs::Metadata| {
                (other.dev(), other.ino()) == (existing.dev(), existing.ino())
            };
            if inputs.iter().any(|input| fs::metadata(input).is_ok_and(is_same)) {
                return Err(refuse("it is the input; choose another output name"));
            }
            if !existing.is_file() {
                return Err(refuse("it is not a regular file; choose another output name"));
            }
            if existing.permissions().readonly() {
                return Err(refuse("it is read-only; choose another output name"));
            }
        }
        // Resolved, so that a link keeps pointing at the result and is not replaced by it.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let destination = Self { path };
        destination.temporary()?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Has `fill` write a temporary file beside the destination, then renames it into place.
    pub fn write<T>(&self, fill: impl FnOnce(&mut File, &Path) -> Result<T>) -> Result<T> {
        let mut temporary = self.temporary()?;
        let temporary_path = temporary.path().to_owned();
        let value = fill(temporary.as_file_mut(), &temporary_path)?;
        let failed = Error::io("write", &self.path);
        if let Ok(earlier) = fs::metadata(&self.path) {
            fs::set_permissions(&temporary_path, earlier.permissions()).map_err(&failed)?;
            // Some file systems report a full disk only now, and the earlier result is at stake.
            temporary.as_file().sync_data().map_err(&failed)?;
        }
        let _not_while_discarding = unfinished();
        temporary.persist(&self.path).map_err(|error| failed(error.error))?;
        Ok(value)
    }

    fn temporary(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut unfinished = unfinished();
        let temporary = tempfile::Builder::new()
            .prefix(".mst-cluster-")
            .suffix(".partial")
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))
            .map_err(Error::io("write", &self.path))?;
        unfinished.retain(|path| path.exists());
        unfinished.push(temporary.path().to_owned());
        Ok(temporary)
    }
}
