//! The files that a folder or a glob stands for.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::io::format::Format;
use crate::message::quoted;
use crate::{Error, Result};

/// What Hugging Face and others put beside the data.
const NOTES: [&str; 4] =
    ["dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"];
const NOTE_STARTS: [&str; 3] = ["README", "LICENSE", "LICENCE"];
const NOTE_ENDS: [&str; 4] = [".md", ".crc", ".index.json", "_$folder$"];
/// Such a table keeps files whose rows were deleted or replaced, and only its log tells which.
const TABLE_LOGS: [(&str, &str); 2] = [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];
const LIKE_A_SHELL: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// The columns and values of the `key=value` folders above a file.
pub type Keys = Vec<(String, String)>;

pub struct Entry {
    pub path: PathBuf,
    pub size: u64,
    pub keys: Keys,
}

/// A name that exists stands for itself, whatever characters it has.
fn as_glob(path: &Path) -> Option<&str> {
    path.to_str().filter(|it| it.contains(['*', '?', '[']) && !it.contains("://") && !path.exists())
}

/// The files that hold data, in natural order. None if the path is neither a folder nor a glob.
pub fn files_of(path: &Path) -> Result<Option<Vec<Entry>>> {
    let (roots, base) = match as_glob(path) {
        Some(pattern) => (matches_of(path, pattern)?, split_glob(path).0),
        None if path.is_dir() => (vec![path.to_owned()], path.to_owned()),
        None => return Ok(None),
    };
    let mut files = Vec::new();
    for root in roots {
        let walk = WalkDir::new(&root).follow_links(true).into_iter();
        for found in walk.filter_entry(|it| it.depth() == 0 || !is_note(it.path())) {
            let found = found.and_then(|it| Ok((it.metadata()?, it.into_path())));
            let (metadata, path) = found.map_err(|error| {
                let path = error.path().unwrap_or(&root).to_owned();
                Error::io("read", &path)(error.into())
            })?;
            if metadata.is_dir() {
                check_is_no_logged_table(&path)?;
            } else if !metadata.is_file() {
                return Err(Error::input(&path, "a folder's data must be in regular files"));
            } else if metadata.len() > 0 {
                let keys = keys_of(path.strip_prefix(&base).unwrap_or(&path));
                files.push(Entry { path, size: metadata.len(), keys });
            }
        }
    }
    files.sort_by(|a, b| {
        let names = a.path.iter().zip(&b.path);
        let mut orders = names.map(|(a, b)| alphanumeric_sort::compare_os_str(a, b));
        orders.find(|it| it.is_ne()).unwrap_or_else(|| a.path.cmp(&b.path))
    });
    // `**` matches both a folder and what is in it.
    files.dedup_by(|a, b| a.path == b.path);
    check_are_alike(path, &files).map(|()| Some(files))
}

fn matches_of(path: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let matches = glob::glob_with(pattern, LIKE_A_SHELL)
        .map_err(|error| Error::input(path, format!("this is no file, nor a glob ({error})")))?;
    let unread = |error: glob::GlobError| {
        Error::io("read", error.path())(std::io::Error::from(error.error().kind()))
    };
    let mut matches: Vec<_> = matches.collect::<Result<_, _>>().map_err(unread)?;
    // A marker is left out unless the glob asks for such names, as `_part*` does.
    let (base, rest) = split_glob(path);
    if !rest.iter().any(is_hidden) {
        let is_data = |it: &PathBuf| {
            !is_note(it) && !it.strip_prefix(&base).is_ok_and(|it| it.iter().any(is_hidden))
        };
        matches.retain(is_data);
    }
    Ok(matches)
}

/// The folders above a glob's first wildcard, and the rest of it.
fn split_glob(glob: &Path) -> (PathBuf, PathBuf) {
    let is_plain = |it: &Component| !it.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let parts = glob.components();
    (parts.clone().take_while(is_plain).collect(), parts.skip_while(is_plain).collect())
}

/// By the rule of Hadoop and Spark.
fn is_hidden(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

fn is_note(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let text = &*name.to_string_lossy();
    // Hugging Face's `map` leaves copies of the rows there.
    let is_cache = text.starts_with("cache-") && path.with_file_name(NOTES[0]).exists();
    // `LICENSES.csv` and the folder `domain=point.md` hold data.
    let starts_as_note = NOTE_STARTS.iter().any(|it| text.starts_with(it))
        && (NOTE_STARTS.iter().any(|&it| path.file_stem() == Some(it.as_ref()))
            || Format::of_name(path).is_none());
    let is_named_as_note = starts_as_note || NOTE_ENDS.iter().any(|it| text.ends_with(it));
    is_hidden(name) || is_cache || NOTES.contains(&text) || is_named_as_note && !path.is_dir()
}

fn check_is_no_logged_table(folder: &Path) -> Result<()> {
    match TABLE_LOGS.iter().find(|(log, _)| folder.join(log).is_dir()) {
        Some((_, kind)) => Err(Error::input(
            folder,
            format!(
                "this is a {kind} table, whose files may hold deleted rows; save it as plain Parquet"
            ),
        )),
        None => Ok(()),
    }
}

fn check_are_alike(path: &Path, files: &[Entry]) -> Result<()> {
    let Some(first) = files.first() else {
        let cause = match path.is_dir() {
            true => "the folder holds no file of data",
            false => "there is no such file, and no file of data matches it as a glob",
        };
        return Err(Error::input(path, cause));
    };
    match files.iter().find(|it| Format::of_name(&it.path) != Format::of_name(&first.path)) {
        Some(other) => Err(Error::input(
            path,
            format!(
                "{} and {} are not of one format; name the files that you mean with a glob in \
                 quotes, such as 'folder/*.parquet'",
                quoted(first.path.to_string_lossy().as_bytes()),
                quoted(other.path.to_string_lossy().as_bytes())
            ),
        )),
        None => Ok(()),
    }
}

fn keys_of(file: &Path) -> Keys {
    let folders = file.parent().into_iter().flatten();
    let pairs = folders.filter_map(|name| name.to_str()?.split_once('='));
    pairs.map(|(key, value)| (unescaped(key), unescaped(value))).collect()
}

/// Hive writes `/`, `=` and the like as `%2F`.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend(["%", piece].concat().bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether `output` lies in the folder `input`, or matches it as a glob. Its links are resolved.
pub fn would_hold(input: &Path, output: &Path) -> bool {
    let (base, rest) =
        if as_glob(input).is_some() { split_glob(input) } else { (input.into(), PathBuf::new()) };
    let base = Path::new(".").join(base).canonicalize().ok().filter(|it| it.is_dir());
    let Some(within) = base.and_then(|base| output.strip_prefix(base).ok()) else { return false };
    Pattern::new(&rest.to_string_lossy())
        .is_ok_and(|rest| within.ancestors().any(|it| rest.matches_path_with(it, LIKE_A_SHELL)))
}
