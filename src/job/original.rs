//! The input of a saved result, read again.

use std::path::{Path, PathBuf};

use super::Saved;
use super::origin::{Origin, saved_settings};
use crate::config::InputSettings;
use crate::io::attributes::{self, Content};
use crate::io::result::Provenance;
use crate::io::source::size_on_disk;
use crate::io::{self, Wanted};
use crate::points::verify::Verifier;
use crate::{Error, Points, Progress, ReadOptions, Result};

/// Where the input may be: where it was, beside the result at this path, or where it was as seen from
/// a folder above the result, in which the job may have run.
pub fn likely_paths(result: &Path, saved: &Provenance) -> impl Iterator<Item = PathBuf> {
    let (named, whole) = (saved.input_path(), std::path::absolute(result).unwrap_or_default());
    let beside = named.iter().flat_map(|it| {
        let above = whole.ancestors().skip(2).map(move |folder| folder.join(it));
        [result.with_file_name("").join(it), result.with_file_name(&saved.input.name)]
            .into_iter()
            .chain(above)
    });
    let mut paths = Vec::from_iter(
        named.clone().into_iter().chain(beside).filter(|it| size_on_disk(it).is_some()),
    );
    paths.dedup();
    paths.into_iter()
}

fn read(
    input: &InputSettings,
    saved: &Provenance,
    progress: &dyn Progress,
) -> Result<(Option<Points<'static>>, String)> {
    let measure = saved.measure().unwrap_or_default();
    let read =
        Origin::locate(input, progress)?.read(Wanted::Points(Some(measure.metric)), progress)?;
    Ok((read.data.measured(&measure).into_points(), read.fingerprint.checksum))
}

/// The points of a result that has some. None if they have moved or changed, or were never in a file.
pub fn find_points(
    result: &Path,
    saved: &Provenance,
    progress: &dyn Progress,
) -> Result<Option<Points<'static>>> {
    let input = saved_settings(saved).input;
    if input.generate.is_some() {
        return Ok(read(&input, saved, progress)?.0);
    }
    let files =
        likely_paths(result, saved).map(|it| InputSettings::file(Some(it), input.options.clone()));
    let mut found = files.filter_map(|file| read(&file, saved, progress).ok());
    let points = found.find(|(_, checksum)| *checksum == saved.input.checksum).and_then(|it| it.0);
    progress.check().map(|()| points)
}

/// Those of the result's options that apply to another file of points.
pub fn options_for(
    path: &Path,
    saved: &Provenance,
    progress: &dyn Progress,
) -> Result<ReadOptions> {
    let options = saved_settings(saved).input.options;
    // A pipe can be read only once.
    if size_on_disk(path).is_none() {
        return Ok(options);
    }
    let mut options = options.for_points_in(io::format_at(path, &options, progress)?);
    // It need not have the first one's names, nor the columns that were left out.
    if (options.name_column.is_some() || !options.ignore_columns.is_empty())
        && let Some(headings) =
            attributes::headings(path, &options, Content::of_points(saved.metric()), progress)
    {
        options.name_column.take_if(|it| !attributes::is_among(it, &headings));
        options.ignore_columns.retain(|it| attributes::is_among(it, &headings));
    }
    Ok(options)
}

/// The points of a result, from the file that the user names.
pub fn read_points(path: &Path, saved: &Saved, progress: &dyn Progress) -> Result<Points<'static>> {
    let input =
        InputSettings::file(Some(path.into()), options_for(path, &saved.provenance, progress)?);
    let (points, checksum) = read(&input, &saved.provenance, progress)?;
    let points = points.ok_or_else(|| Error::input(path, "it holds no points"))?;
    if checksum != saved.provenance.input.checksum {
        check_points(&points, saved, progress)?;
    }
    Ok(points)
}

/// Refuses points that do not have the distances of the result's tree.
pub fn check_points(
    points: &Points,
    Saved { results, provenance }: &Saved,
    progress: &dyn Progress,
) -> Result<()> {
    let check = || match &results.forest {
        _ if points.count() as usize != provenance.vertices() => Err(format!(
            "there are {}, and the result has {}",
            points.count(),
            provenance.vertices()
        )),
        Some(tree) => Verifier::new(&points.array, points.count(), &points.measure, progress)?
            .check_tree(tree, results.cores.as_deref(), false),
        None => Ok(()),
    };
    let refuse = |why| Error::refused(format!("these are not the points of the result: {why}"));
    progress.check().and(check().map_err(refuse))
}
