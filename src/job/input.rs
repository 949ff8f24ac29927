//! Getting a job's input from a file, a download or a generator.

use std::path::{Path, PathBuf};

use crate::generate::Recipe;
use crate::io::source::{Fingerprint, STANDARD_INPUT, Source};
use crate::io::{InputSettings, download, foreign, graph, points};
use crate::model::{Goal, InputGraph, InputPoints, Labels, Metric, Records};
use crate::progress::Progress;
use crate::{Error, Result};

pub enum Origin<'a> {
    File(PathBuf),
    Generated(&'a Recipe),
}

impl<'a> Origin<'a> {
    /// Downloads the input, if that is still to do.
    pub fn locate(settings: &'a InputSettings, progress: &dyn Progress) -> Result<Self> {
        match (&settings.path, &settings.url, &settings.generate) {
            (Some(path), None, None) => Ok(Self::File(path.clone())),
            (None, Some(url), None) => download::fetch(url, progress).map(Self::File),
            (None, None, Some(recipe)) => Ok(Self::Generated(recipe)),
            _ => Err(Error::Usage(
                "[input] takes exactly one of `path`, `url` and `generate`".into(),
            )),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            // So that a file redirected to standard input is known not to be the output.
            Self::File(path) if path == STANDARD_INPUT => Some(Path::new("/dev/stdin")),
            Self::File(path) => Some(path),
            Self::Generated(_) => None,
        }
    }

    pub fn read_graph(
        &self,
        settings: &InputSettings,
        goal: Goal,
        progress: &dyn Progress,
    ) -> Result<(InputGraph, Fingerprint)> {
        match self {
            Self::File(path) => read_file(path, settings, progress, |source| {
                graph::read(source, settings, goal, progress)
            }),
            Self::Generated(recipe) => {
                let graph = recipe.generate(progress)?;
                let labels = Labels::Consecutive { first_id: 1 };
                Ok((InputGraph { graph, labels, records: Records::All }, of_recipe(recipe)))
            }
        }
    }

    pub fn read_points(
        &self,
        settings: &InputSettings,
        metric: Metric,
        progress: &dyn Progress,
    ) -> Result<(InputPoints, Fingerprint)> {
        match self {
            Self::File(path) => read_file(path, settings, progress, |source| {
                points::read(source, settings, metric, progress)
            }),
            Self::Generated(recipe) => {
                let (points, labels) =
                    (recipe.generate_points()?, Labels::Consecutive { first_id: 0 });
                Ok((InputPoints { points, labels }, of_recipe(recipe)))
            }
        }
    }
}

fn read_file<T>(
    path: &Path,
    settings: &InputSettings,
    progress: &dyn Progress,
    parse: impl FnOnce(&Source) -> Result<T>,
) -> Result<(T, Fingerprint)> {
    let source = Source::open(path, progress).map_err(|error| explained(path, settings, error))?;
    let read = std::thread::scope(|scope| {
        let fingerprint = scope.spawn(|| source.fingerprint());
        let parsed = parse(&source).map_err(|error| explained(path, settings, error))?;
        Ok((parsed, fingerprint.join().expect("hashing does not panic")))
    });
    // Unmapping gigabytes takes a while, and nothing waits for it.
    std::thread::spawn(|| drop(source));
    read
}

fn explained(path: &Path, settings: &InputSettings, error: Error) -> Error {
    let mut error = foreign::explain(path, settings, error);
    if let (Error::Input { cause, .. }, Some(_)) = (&mut error, &settings.url) {
        cause.push_str("; if the download went wrong, delete this file to fetch it again");
    }
    error
}

fn of_recipe(recipe: &impl serde::Serialize) -> Fingerprint {
    let text = serde_json::to_string(recipe).expect("a recipe is plain data");
    Fingerprint::of(format!("generated {text}"), text.as_bytes())
}
