//! Getting a job's input from a file, a download or a generator.

use std::path::{Path, PathBuf};

use crate::config::{InputSettings, Settings};
use crate::generate::Recipe;
use crate::io::result::Provenance;
use crate::io::source::{Fingerprint, size_on_disk};
use crate::io::{self, Data, Input, Wanted, download};
use crate::model::Records;
use crate::{Error, Graph, Labels, Points, Progress, Result};

pub enum Origin<'a> {
    File(PathBuf, &'a InputSettings),
    Generated(&'a Recipe),
}

impl<'a> Origin<'a> {
    /// Downloads the input, if that is still to do.
    pub fn locate(input: &'a InputSettings, progress: &dyn Progress) -> Result<Self> {
        match (&input.path, &input.url, &input.generate) {
            (Some(path), None, None) => Ok(Self::File(path.clone(), input)),
            (None, Some(url), None) => Ok(Self::File(download::fetch(url, progress)?, input)),
            (None, None, Some(recipe)) => Ok(Self::Generated(recipe)),
            _ => Err(Error::usage("[input] takes exactly one of `path`, `url` and `generate`")),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path, _) = self { Some(path) } else { None }
    }

    pub fn explain(&self, mut error: Error) -> Error {
        if let (Error::Input { cause, .. }, Self::File(_, InputSettings { url: Some(_), .. })) =
            (&mut error, self)
        {
            cause.text.push_str("; if the download went wrong, delete this file to fetch it again");
        }
        error
    }

    /// Whether the copies to a GPU will be large, as far as that shows beforehand.
    pub fn is_large(&self) -> bool {
        match self {
            Self::File(path, _) => size_on_disk(path).is_some_and(|it| it > 16 << 20),
            Self::Generated(recipe) => recipe.vertices.get() > 1 << 20,
        }
    }

    pub fn read(&self, wanted: Wanted, progress: &dyn Progress) -> Result<Input<'static>> {
        match self {
            Self::File(path, input) => {
                io::read(path, &input.options, wanted, progress).map_err(|it| self.explain(it))
            }
            Self::Generated(recipe) => generate(recipe, wanted, progress),
        }
    }
}

fn generate(recipe: &Recipe, wanted: Wanted, progress: &dyn Progress) -> Result<Input<'static>> {
    let points = |metric| Points::new(recipe.generate_points()?, recipe.dimensions(), metric);
    let data = match wanted {
        Wanted::Points(metric) => Data::Points(points(metric.unwrap_or_default())?),
        Wanted::Matrix => {
            return Err(Error::usage(
                "a generated graph has no columns or rows; write it as .mtx first",
            ));
        }
        Wanted::Either if recipe.makes_points() => Data::Points(points(Default::default())?),
        _ => Data::Graph(Graph::of(
            recipe.generate(progress)?,
            Labels::Consecutive { first_id: 1 },
            Records::All,
        )),
    };
    let text = super::summary::to_json(recipe).to_string();
    let fingerprint = Fingerprint::of(format!("generated {text}"), text.as_bytes());
    Ok(Input { data, read_as: "generated".into(), fingerprint })
}

/// The settings of a saved result, or those of them that can still be understood.
pub fn saved_settings(saved: &Provenance) -> Settings {
    let table = |name: &str| saved.configuration[name].clone();
    let input = serde_json::from_value(table("input")).unwrap_or_default();
    Settings {
        input,
        cluster: serde_json::from_value(table("cluster")).ok(),
        ..Settings::default()
    }
}
