//! Finding where a saved result's vertices lie, for a map.

use std::path::Path;

use super::origin::{Origin, saved_settings};
use super::original;
use crate::config::InputSettings;
use crate::io::compression::content_extension;
use crate::io::join::Rows;
use crate::io::result::Provenance;
use crate::io::source::{Fingerprint, Source};
use crate::io::{self, Wanted};
use crate::message::Advise;
use crate::plot::{self, Projection};
use crate::{Error, Labels, Metric, Progress, ReadOptions, Result};

/// From the file of `coordinates`, or else from the result's input if that gives them.
pub fn find(
    result: &Path,
    coordinates: Option<(&Path, ReadOptions)>,
    saved: &Provenance,
    labels: &Labels,
    progress: &dyn Progress,
) -> Result<Option<Projection>> {
    let (vertices, input) = (saved.vertices(), saved_settings(saved).input);
    let places = match (coordinates, &input.generate) {
        (Some((path, options)), _) => Some(of_file(path, options, saved, labels, progress)?),
        (None, Some(recipe)) if !recipe.makes_points() => {
            recipe.places().map(|it| Projection::plain(it, None))
        }
        (None, _) if is_graphml(saved.input.name.as_ref()) => {
            let is_the_input = |path: &Path| {
                Fingerprint::of_file(path).is_ok_and(|it| it.checksum == saved.input.checksum)
            };
            let path = original::likely_paths(result, saved).find(|it| is_the_input(it));
            // Many graphs have no places, and are then drawn as trees.
            let options = ReadOptions { columns: Vec::new(), ..input.options };
            path.and_then(|path| of_file(&path, options, saved, labels, progress).ok())
        }
        (None, _) if !saved.metric().is_some_and(plot::has_places) => None,
        (None, _) => {
            let points = original::find_points(result, saved, progress)?;
            if points.is_none() && input.path.is_some() {
                let cause = format!("{} has moved or changed", saved.input.name);
                progress.say(cause.give("coordinates", ()).when("for a map"));
            }
            points
                .filter(|it| it.array.sparse().is_none())
                .map(|it| Projection::of(&it.array, &it.measure))
        }
    };
    Ok(places.filter(|it| it.places.len() == vertices))
}

fn is_graphml(path: &Path) -> bool {
    content_extension(path).as_deref() == Some("graphml")
}

fn of_file(
    path: &Path,
    options: ReadOptions,
    saved: &Provenance,
    labels: &Labels,
    progress: &dyn Progress,
) -> Result<Projection> {
    let vertices = saved.vertices();
    if content_extension(path).as_deref() == Some("co") {
        let places = Source::read(path, progress, |source| io::places::read(source, vertices))?;
        return Ok(Projection::plain(places, None));
    } else if is_graphml(path) {
        let (rows, are_degrees) = io::places::read_graphml(path, &options, progress)?;
        let places = rows.join(labels, vertices, false)?;
        return Ok(if are_degrees {
            Projection::of_globe(places)
        } else {
            Projection::plain(places, None)
        });
    }
    let is_the_input = options.columns.is_empty()
        && path.file_name().is_some_and(|name| *name == *saved.input.name);
    let options = if is_the_input { saved_settings(saved).input.options } else { options };
    let measure = saved.measure().filter(|it| {
        plot::has_places(it.metric) && (is_the_input || it.metric == Metric::Haversine)
    });
    let wanted = measure.as_ref().map_or(Wanted::Places, |it| Wanted::Points(Some(it.metric)));
    let read = Origin::locate(&InputSettings::file(Some(path.into()), options), progress)?
        .read(wanted, progress)?;
    let points = read.data.into_points().filter(|it| it.array.sparse().is_none());
    let points = points.ok_or_else(|| Error::usage("a map takes dense coordinates"))?;
    let projection = Projection::of(&points.array, &measure.unwrap_or_default());
    let rows = Rows { path, values: projection.places, names: points.labels().clone() };
    Ok(Projection { places: rows.join(labels, vertices, saved.metric().is_some())?, ..projection })
}
