//! Finding where a saved result's vertices lie, for a map.

use std::path::Path;

use super::input::Origin;
use super::{InputSettings, PlotSettings};
use crate::io::compression::content_extension;
use crate::io::result::Provenance;
use crate::io::source::{Fingerprint, Source};
use crate::model::{InputPoints, Metric, Points};
use crate::plot::{self, Place};
use crate::progress::Progress;
use crate::{Error, Result, io};

/// From `--coordinates`, or else from the result's input if that gives them.
pub fn find(
    settings: &PlotSettings,
    saved: &Provenance,
    progress: &dyn Progress,
) -> Result<Option<Vec<Place>>> {
    let (vertices, metric, input) = (saved.vertices(), saved.metric(), saved.input_settings());
    let points = match (&settings.coordinates, &input.generate) {
        (Some(path), _) if content_extension(path).as_deref() == Some("co") => {
            return io::places::read(&Source::open(path, progress)?, vertices).map(Some);
        }
        (Some(path), _) => Some(given_points(path, saved, progress)?),
        (None, Some(recipe)) if !recipe.makes_points() => {
            return Ok(recipe.places().filter(|places| places.len() == vertices));
        }
        (None, None) if metric.is_none() || input.path.is_none() => None,
        (None, _) => original_points(&settings.result, saved, progress),
    };
    let points = points.filter(|points| points.count() as usize == vertices);
    Ok(points.map(|points| plot::places_of(&points, metric.unwrap_or(Metric::Euclidean))))
}

fn read(input: &InputSettings, progress: &dyn Progress) -> Result<(InputPoints, Fingerprint)> {
    Origin::locate(input, progress)?.read_points(input, progress)
}

fn given_points(path: &Path, saved: &Provenance, progress: &dyn Progress) -> Result<Points> {
    let is_the_input = path.file_name().is_some_and(|name| *name == *saved.input.name);
    let input = if is_the_input { saved.input_settings() } else { InputSettings::default() };
    let points = read(&input.with_path(path.into()), progress)?.0.points;
    let (count, vertices) = (points.count() as usize, saved.vertices());
    if count != vertices {
        let cause = format!("it has {count} points, and the result has {vertices} vertices");
        return Err(Error::input(path, cause));
    }
    Ok(points)
}

/// Generated again, or read from where they were, or else from beside the result.
fn original_points(result: &Path, saved: &Provenance, progress: &dyn Progress) -> Option<Points> {
    let (input, name) = (saved.input_settings(), &saved.input.name);
    let paths = input.path.clone().into_iter().chain([result.with_file_name(name)]);
    let files = paths.filter(|path| path.is_file()).map(|path| input.clone().with_path(path));
    let generated = input.generate.is_some().then(|| input.clone());
    let found = (generated.into_iter().chain(files))
        .filter_map(|input| read(&input, progress).ok())
        .find(|(_, fingerprint)| fingerprint.checksum == saved.input.checksum);
    if found.is_none() {
        progress.notice(&format!("{name} has moved or changed; a map needs --coordinates"));
    }
    found.map(|(input, _)| input.points)
}
