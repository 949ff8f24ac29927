//! The one guard between every writer and the files that it must not replace.

use std::fs;
use std::path::{Path, PathBuf};

use super::hdf5::{builder, get_fingerprint};
use super::output::Destination;
use super::output_folder::OutputFolder;
use super::result::{Provenance, read_provenance};
use super::source::{Fingerprint, STANDARD_INPUT};
use crate::Result;

/// Results may be made from results; a longer chain is a circle.
const MOST_ANCESTORS: usize = 256;

/// `path`, unless it is one of `inputs`, or a file that one of them was made from.
pub fn destination<'a>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Destination> {
    destination_after(None, path, inputs)
}

/// The same, for a job that also starts from an `earlier` result in memory.
pub fn destination_after<'a>(
    earlier: Option<&Provenance>,
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Destination> {
    Destination::check(path, &protected(earlier, path, inputs)?)
}

/// The same for a folder.
pub fn folder_after<'a>(
    earlier: Option<&Provenance>,
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<OutputFolder> {
    OutputFolder::check(path, &protected(earlier, path, inputs)?)
}

fn protected<'a>(
    earlier: Option<&Provenance>,
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Vec<PathBuf>> {
    // A file may be redirected to standard input.
    let located =
        |input: &Path| if input == STANDARD_INPUT { "/dev/stdin".into() } else { input.into() };
    let mut protected: Vec<PathBuf> = inputs.into_iter().map(located).collect();
    let mut originals = Vec::new();
    if let Some(earlier) = earlier {
        protected.extend(earlier.paths());
        originals.extend([&earlier.input].into_iter().chain(&earlier.other_inputs).cloned());
    }
    for index in 0..MOST_ANCESTORS {
        // Opening a pipe would take its content from the reader that comes next.
        let Some(input) = protected.get(index).filter(|it| it.is_file()).cloned() else { continue };
        let Ok(first) = builder().open(&input).and_then(|file| get_fingerprint(&file)) else {
            continue;
        };
        let (mut paths, mut sources) = (Vec::new(), vec![first]);
        if let Ok(provenance) = read_provenance(&input) {
            paths.extend(provenance.paths());
            sources.extend(provenance.other_inputs);
        }
        // The result may have been made in its own folder, and be used from another.
        let beside = Vec::from_iter(paths.iter().map(|path| input.with_file_name("").join(path)));
        let by_name = sources.iter().map(|source| input.with_file_name(&source.name));
        for path in paths.into_iter().chain(beside).chain(by_name) {
            if !protected.contains(&path) {
                protected.push(path);
            }
        }
        originals.extend(sources);
    }
    // An original may have been moved or renamed since.
    let size = fs::metadata(path).ok().filter(|it| it.is_file()).map(|it| it.len());
    originals.retain(|original| Some(original.size) == size);
    if !originals.is_empty() {
        let checksum = Fingerprint::of_file(path)?.checksum;
        protected.extend(originals.iter().any(|it| it.checksum == checksum).then(|| path.into()));
    }
    Ok(protected)
}
