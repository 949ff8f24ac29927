//! The one guard between every writer and the files that it must not replace.

use std::fs;
use std::path::{Path, PathBuf};

use super::hdf5::{builder, get_fingerprint};
use super::output::Destination;
use super::result::read_provenance;
use super::source::{Fingerprint, STANDARD_INPUT};
use crate::Result;

/// Results may be made from results; a longer chain is a circle.
const MOST_ANCESTORS: usize = 64;

/// `path`, unless it is one of `inputs`, or a file that one of them was made from.
pub fn destination<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Destination> {
    // A file may be redirected to standard input.
    let located =
        |input: &Path| if input == STANDARD_INPUT { "/dev/stdin".into() } else { input.into() };
    let mut protected: Vec<PathBuf> = inputs.into_iter().map(located).collect();
    for index in 0..MOST_ANCESTORS {
        // Opening a pipe would take its content from the reader that comes next.
        let Some(input) = protected.get(index).filter(|it| it.is_file()).cloned() else { continue };
        let Ok(original) = builder().open(&input).and_then(|file| get_fingerprint(&file)) else {
            continue;
        };
        protected.push(input.with_file_name(&original.name));
        protected.extend(read_provenance(&input).ok().and_then(|it| it.input_path()));
        // The original may have been moved or renamed since.
        let has_its_size =
            fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() == original.size);
        if has_its_size && Fingerprint::of_file(path)?.checksum == original.checksum {
            protected.push(path.into());
        }
    }
    Destination::check(path, &protected)
}
