//! A folder of Parquet files that appears whole or not at all, though several processes fill it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::output::{self, Destination, cannot_write, folder_of};
use crate::progress::Progress;
use crate::{Error, Result};

/// It has the summary and the settings, and marks a folder that a later result may replace.
const DESCRIPTION: &str = "_mst_cluster.json";
/// What Spark and Hadoop look for.
const SUCCESS: &str = "_SUCCESS";

/// Whether an output's name asks for a folder.
pub fn is_folder(path: &Path) -> bool {
    path.as_os_str().as_bytes().ends_with(b"/") || path.is_dir()
}

fn name_of_part(rank: usize) -> String {
    format!("part-{rank:05}.parquet")
}

pub struct OutputFolder {
    path: PathBuf,
}

/// The folder under a name that readers ignore. It is removed unless it is published.
pub struct Draft {
    folder: TempDir,
    _lock: File,
}

impl OutputFolder {
    /// For a process that only adds its file.
    pub fn unchecked(path: &Path) -> Self {
        Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.components().collect()) }
    }

    pub fn check(name: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let folder = Self::unchecked(name);
        output::check_is_outside([&folder.path, name], &name_of_part(0), inputs)?;
        let is_inside = |input: &PathBuf| {
            let mut places = input.ancestors().filter_map(|it| it.canonicalize().ok());
            places.any(|it| it == folder.path)
        };
        if inputs.iter().any(is_inside) {
            return Err(cannot_write(name, "the input is in it"));
        }
        folder.check_is_replaceable()?;
        output::remove_abandoned_files(folder_of(&folder.path));
        folder.draft().map(|_| folder)
    }

    fn check_is_replaceable(&self) -> Result<()> {
        if !self.path.exists() {
            return Ok(());
        }
        let entries = fs::read_dir(&self.path).map_err(Error::io("write", &self.path))?;
        let names = Vec::from_iter(entries.flatten().map(|it| it.file_name()));
        let is_ours = |name: &OsString| {
            let number =
                name.to_str().and_then(|it| it.strip_prefix("part-")?.strip_suffix(".parquet"));
            name == DESCRIPTION
                || name == SUCCESS
                || number.is_some_and(|it| it.parse::<u32>().is_ok())
        };
        match names.is_empty()
            || names.iter().any(|it| it == DESCRIPTION) && names.iter().all(is_ours)
        {
            true => Ok(()),
            false => {
                Err(cannot_write(&self.path, "the folder holds other files than an earlier result"))
            }
        }
    }

    pub fn draft(&self) -> Result<Draft> {
        let make = |builder: &mut tempfile::Builder| {
            let folder = builder
                .permissions(fs::Permissions::from_mode(0o777))
                .tempdir_in(folder_of(&self.path))?;
            let (path, lock) = (folder.path().to_owned(), File::open(folder.path())?);
            Ok((path, lock.try_clone()?, Draft { folder, _lock: lock }))
        };
        output::temporary(make).map_err(Error::io("write", &self.path))
    }

    /// Where this rank's rows go, in the draft of that name.
    pub fn file(&self, draft: &OsStr, rank: usize) -> Result<Destination> {
        let folder = self.path.with_file_name(draft);
        // NFS remembers that a name was absent, unless its folder is opened again.
        drop(fs::read_dir(folder_of(&folder)));
        if !folder.is_dir() {
            return Err(cannot_write(
                &self.path,
                "the ranks do not all see the same file system there",
            ));
        }
        Destination::check(&folder.join(name_of_part(rank)), &[])
    }

    /// Every rank has written its file.
    pub fn publish(&self, draft: Draft, description: &[u8], progress: &dyn Progress) -> Result<()> {
        let (from, failed) = (draft.folder.path(), Error::io("write", &self.path));
        fs::write(from.join(DESCRIPTION), description)
            .and(fs::write(from.join(SUCCESS), ""))
            .map_err(&failed)?;
        self.check_is_replaceable()?;
        // A folder can replace only an empty one, so an earlier result first steps aside.
        let aside = self.path.exists().then(|| self.draft()).transpose()?;
        if let Ok(earlier) = fs::metadata(&self.path) {
            let sync =
                |entry: std::io::Result<fs::DirEntry>| File::open(entry?.path())?.sync_data();
            fs::read_dir(from).and_then(|mut it| it.try_for_each(sync)).map_err(&failed)?;
            fs::set_permissions(from, earlier.permissions()).map_err(&failed)?;
        }
        let _not_while_discarding = output::unfinished();
        progress.check()?;
        let aside = aside.as_ref().map(|it| it.folder.path().join("earlier"));
        aside.iter().try_for_each(|it| fs::rename(&self.path, it)).map_err(&failed)?;
        fs::rename(from, &self.path).map_err(|error| {
            aside.iter().for_each(|it| _ = fs::rename(it, &self.path));
            failed(error)
        })
    }
}

impl Draft {
    pub fn name(&self) -> &OsStr {
        self.folder.path().file_name().unwrap_or_default()
    }
}
