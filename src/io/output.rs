//! Output that appears whole or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::folder::listing;
use crate::message::Advise;
use crate::progress::Progress;
use crate::{Error, Result};

const PREFIX: &str = ".mst-cluster-";
const SUFFIX: &str = ".partial";

/// Temporary files and folders that may exist, for a process that ends without unwinding.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files being written. No other is begun or finished while the guard lives.
pub fn discard_unfinished_files() -> impl Sized {
    let paths = unfinished();
    for path in paths.iter() {
        remove(path);
    }
    paths
}

/// A place that was found writable, checked before the work whose result goes there.
#[derive(Debug)]
pub struct Destination {
    path: PathBuf,
    name: PathBuf,
    may_replace: bool,
}

pub fn cannot_write(path: &Path, why: &str) -> Error {
    Error::refused(format!("cannot write {}: {why}; choose another output name", path.display()))
}

impl Destination {
    pub fn check(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        if let Ok(existing) = fs::metadata(path) {
            let is_same = |other: fs::Metadata| {
                (other.dev(), other.ino()) == (existing.dev(), existing.ino())
            };
            if inputs.iter().any(|input| fs::metadata(input).is_ok_and(is_same)) {
                return Err(cannot_write(path, "it is the input, or what the input was made from"));
            }
            if !existing.is_file() {
                return Err(cannot_write(path, "it is not a regular file"));
            }
            if existing.permissions().readonly() {
                return Err(cannot_write(path, "it is read-only"));
            }
        }
        // Resolved, so that a link keeps pointing at the result and is not replaced by it.
        let name = path.to_owned();
        let path = fs::canonicalize(path).unwrap_or_else(|_| name.clone());
        let destination = Self { path, name, may_replace: true };
        check_is_outside([&destination.path, &destination.name], "", inputs)?;
        remove_abandoned_files(folder_of(&destination.path));
        destination.temporary()?;
        Ok(destination)
    }

    /// For a name that a shell's wildcard may have put there.
    pub fn only_new(self) -> Result<Self> {
        if self.path.exists() {
            let cause = format!("{} exists", self.path.display());
            return Err(Error::refused(
                cause.advise("name it with", "output").when("to replace it"),
            ));
        }
        Ok(Self { may_replace: false, ..self })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// As the user gave it, with the extension that chooses the format.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Has `fill` write a temporary file beside the destination, then renames it into place.
    pub fn write(
        &self,
        progress: &dyn Progress,
        fill: impl FnOnce(&mut File, &Path) -> Result<()>,
    ) -> Result<()> {
        progress.check()?;
        let mut temporary = self.temporary()?;
        let temporary_path = temporary.path().to_owned();
        let filled = fill(temporary.as_file_mut(), &temporary_path);
        progress.check().and(filled)?;
        let failed = Error::io("write", &self.path);
        if let Ok(earlier) = fs::metadata(&self.path) {
            fs::set_permissions(&temporary_path, earlier.permissions()).map_err(&failed)?;
            // Some file systems report a full disk only now, and the earlier result is at stake.
            temporary.as_file().sync_data().map_err(&failed)?;
        }
        let _not_while_discarding = unfinished();
        progress.check()?;
        let persist = if self.may_replace {
            NamedTempFile::persist
        } else {
            NamedTempFile::persist_noclobber
        };
        persist(temporary, &self.path).map(drop).map_err(|error| failed(error.error))
    }

    fn temporary(&self) -> Result<NamedTempFile> {
        let make = |builder: &mut tempfile::Builder| {
            let file = builder
                .permissions(fs::Permissions::from_mode(0o666))
                .tempfile_in(folder_of(&self.path))?;
            Ok((file.path().to_owned(), file.as_file().try_clone()?, file))
        };
        temporary(make).map_err(Error::io("write", &self.path))
    }
}

/// `make` gives a file or a folder, with its path and a handle. It stays locked for as long as it is open.
pub(super) fn temporary<T>(
    make: impl Fn(&mut tempfile::Builder) -> io::Result<(PathBuf, File, T)>,
) -> io::Result<T> {
    let mut unfinished = unfinished();
    unfinished.retain(|path| path.exists());
    loop {
        let (path, handle, made) = make(tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX))?;
        // Until then, another run may have taken it for abandoned.
        if handle.lock().is_err() || path.exists() {
            unfinished.push(path);
            return Ok(made);
        }
    }
}

/// A run that was killed leaves its temporary file or folder, and no lock on it.
pub(super) fn remove_abandoned_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|it| it.starts_with(PREFIX) && it.ends_with(SUFFIX))
            && let Ok(kind) = entry.file_type()
            && (kind.is_file() || kind.is_dir())
            && let Ok(file) =
                File::options().read(kind.is_dir()).write(kind.is_file()).open(entry.path())
            && file.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn remove(temporary: &Path) {
    let _ = fs::remove_file(temporary).or_else(|_| fs::remove_dir_all(temporary));
}

/// Refuses an output that would become one of an input's files, or replace one that a link there points
/// to. Its `path` has its links resolved. If it is a folder, `within` names one of its files.
pub(super) fn check_is_outside(
    [path, name]: [&Path; 2],
    within: &str,
    inputs: &[PathBuf],
) -> Result<()> {
    let places =
        [path, name].map(|it| Some(folder_of(it).canonicalize().ok()?.join(it.file_name()?)));
    // A folder's files may match a glob that its own name does not.
    let places = Vec::from_iter(places.into_iter().flatten().map(|it| it.join(within)));
    let holds_it = |input: &&PathBuf| {
        let files = path.exists().then(|| listing::files_of(input).ok()?).flatten();
        let mut files = files.into_iter().flatten();
        places.iter().any(|place| listing::would_hold(input, place))
            || files.any(|it| it.path.canonicalize().is_ok_and(|it| it.starts_with(path)))
    };
    match inputs.iter().find(holds_it) {
        Some(input) => {
            Err(cannot_write(name, &format!("it would be in the input {}", input.display())))
        }
        None => Ok(()),
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
