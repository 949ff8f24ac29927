//! Finding where a saved result's vertices lie, for a map.

use std::path::Path;

use super::origin::{Origin, saved_settings};
use crate::config::InputSettings;
use crate::io::compression::content_extension;
use crate::io::join::Rows;
use crate::io::result::Provenance;
use crate::io::source::Source;
use crate::io::{self, Data, Wanted};
use crate::message::Advise;
use crate::plot::{self, Projection};
use crate::{Labels, Metric, Progress, ReadOptions, Result};

/// From the file of `coordinates`, or else from the result's input if that gives them.
pub fn find(
    result: &Path,
    coordinates: Option<(&Path, ReadOptions)>,
    saved: &Provenance,
    labels: &Labels,
    progress: &dyn Progress,
) -> Result<Option<Projection>> {
    let (vertices, metric, input) = (saved.vertices(), saved.metric(), saved_settings(saved).input);
    let measure = saved.measure().filter(|it| plot::has_places(it.metric));
    let are_given = coordinates.is_some();
    let read = |input: &InputSettings, is_the_input: bool| -> Result<_> {
        let measure = measure.clone().filter(|it| is_the_input || it.metric == Metric::Haversine);
        let wanted = measure.as_ref().map_or(Wanted::Places, |it| Wanted::Points(Some(it.metric)));
        let measure = measure.unwrap_or_default();
        let read = Origin::locate(input, progress)?.read(wanted, progress)?;
        let Data::Points(points) = read.data else { unreachable!("points were wanted") };
        // Sparse rows have no places, as bits have none.
        let projection = match points.array.sparse() {
            Some(_) if are_given => {
                return Err(crate::Error::usage("a map takes dense coordinates"));
            }
            Some(_) => Projection::plain(Vec::new(), None),
            None => Projection::of(&points.array, &measure),
        };
        Ok((projection, points, read.fingerprint.checksum))
    };
    let places = match (coordinates, &input.generate) {
        (Some((path, _)), _) if content_extension(path).as_deref() == Some("co") => {
            let places = Source::read(path, progress, |source| io::places::read(source, vertices))?;
            Some(Projection::plain(places, None))
        }
        (Some((path, options)), _) => {
            let is_the_input = options.columns.is_empty()
                && path.file_name().is_some_and(|name| *name == *saved.input.name);
            let options = if is_the_input { input.options } else { options };
            let (projection, points, _) =
                read(&InputSettings::file(Some(path.into()), options), is_the_input)?;
            let rows = Rows { path, values: projection.places, names: points.labels().clone() };
            Some(Projection {
                places: rows.join(labels, vertices, metric.is_some())?,
                ..projection
            })
        }
        (None, Some(recipe)) if !recipe.makes_points() => {
            recipe.places().map(|it| Projection::plain(it, None))
        }
        (None, _) if measure.is_none() => None,
        (None, Some(_)) => Some(read(&input, true)?.0),
        (None, None) if input.path.is_none() => None,
        (None, None) => {
            let paths =
                saved.input_path().into_iter().chain([result.with_file_name(&saved.input.name)]);
            let files = paths
                .filter(|path| path.is_file())
                .map(|path| InputSettings::file(Some(path), input.options.clone()));
            let found = files
                .filter_map(|file| read(&file, true).ok())
                .find(|(.., checksum)| *checksum == saved.input.checksum);
            if found.is_none() {
                progress.say(
                    format!("{} has moved or changed", saved.input.name)
                        .give("coordinates", ())
                        .when("for a map"),
                );
            }
            found.map(|(places, ..)| places)
        }
    };
    Ok(places.filter(|it| it.places.len() == vertices))
}
