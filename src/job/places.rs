//! Finding where a saved result's vertices lie, for a map.

use std::path::Path;

use super::input::Origin;
use super::{InputSettings, PlotSettings};
use crate::io::compression::content_extension;
use crate::io::join::Rows;
use crate::io::result::Provenance;
use crate::io::source::{Fingerprint, Source};
use crate::model::{InputPoints, Labels, Points};
use crate::plot::{self, Place};
use crate::progress::Progress;
use crate::{Result, io};

/// From `--coordinates`, or else from the result's input if that gives them.
pub fn find(
    settings: &PlotSettings,
    saved: &Provenance,
    labels: &Labels,
    progress: &dyn Progress,
) -> Result<Option<Vec<Place>>> {
    let (vertices, metric, input) = (saved.vertices(), saved.metric(), saved.input_settings());
    let places_of = |points: &Points| plot::places_of(points, metric.unwrap_or_default());
    let places = match (&settings.coordinates, &input.generate) {
        (Some(path), _) if content_extension(path).as_deref() == Some("co") => {
            Some(io::places::read(&Source::open(path, progress)?, vertices)?)
        }
        (Some(path), _) => {
            let is_the_input = path.file_name().is_some_and(|name| *name == *saved.input.name);
            let input = if is_the_input { input } else { InputSettings::default() };
            let given = read(&input.with_path(path.into()), saved, progress)?.0;
            let rows = Rows { path, values: places_of(&given.points), names: given.labels };
            Some(rows.join(labels, vertices, progress)?)
        }
        (None, Some(recipe)) if !recipe.makes_points() => recipe.places(),
        (None, None) if metric.is_none() || input.path.is_none() => None,
        (None, _) => original_points(&settings.result, saved, progress).as_ref().map(places_of),
    };
    Ok(places.filter(|places| places.len() == vertices))
}

fn read(
    input: &InputSettings,
    saved: &Provenance,
    progress: &dyn Progress,
) -> Result<(InputPoints, Fingerprint)> {
    Origin::locate(input, progress)?.read_points(
        input,
        saved.metric().unwrap_or_default(),
        progress,
    )
}

fn original_points(result: &Path, saved: &Provenance, progress: &dyn Progress) -> Option<Points> {
    let (input, name) = (saved.input_settings(), &saved.input.name);
    let paths = saved.input_paths(result);
    let files = paths.filter(|path| path.is_file()).map(|path| input.clone().with_path(path));
    let generated = input.generate.is_some().then(|| input.clone());
    let found = (generated.into_iter().chain(files))
        .filter_map(|input| read(&input, saved, progress).ok())
        .find(|(_, fingerprint)| fingerprint.checksum == saved.input.checksum);
    if found.is_none() {
        progress.notice(&format!("{name} has moved or changed; a map needs --coordinates"));
    }
    found.map(|(input, _)| input.points)
}
