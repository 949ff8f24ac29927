//! Getting a job's input from a file, a download or a generator.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::generate::Recipe;
use crate::io::graph::{Format, ReadOptions};
use crate::io::source::{Fingerprint, Source};
use crate::io::{download, graph};
use crate::model::{InputGraph, Labels, Records};
use crate::progress::Progress;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InputSettings {
    #[arg(skip)]
    pub path: Option<PathBuf>,

    #[arg(skip)]
    pub url: Option<String>,

    #[arg(skip)]
    pub generate: Option<Recipe>,

    /// The input's format, if neither its name nor its content tells it
    #[arg(long, value_name = "F", help_heading = "Input")]
    pub format: Option<Format>,
}

impl InputSettings {
    pub fn with_path(self, path: PathBuf) -> Self {
        Self { path: Some(path), url: None, generate: None, ..self }
    }

    fn read_options(&self) -> ReadOptions {
        ReadOptions { format: self.format }
    }

    pub fn overridden_by(self, flags: Self) -> Self {
        let format = flags.format.or(self.format);
        match flags.path.is_some() || flags.url.is_some() || flags.generate.is_some() {
            true => Self { format, ..flags },
            false => Self { format, ..self },
        }
    }
}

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
            Self::File(path) => Some(path),
            Self::Generated(_) => None,
        }
    }

    pub fn read_graph(
        &self,
        settings: &InputSettings,
        progress: &dyn Progress,
    ) -> Result<(InputGraph, Fingerprint)> {
        match self {
            Self::File(path) => read_file(path, progress, |source| {
                graph::read(source, &settings.read_options(), progress)
            }),
            Self::Generated(recipe) => {
                let graph = recipe.generate(progress)?;
                let labels = Labels::Consecutive { first_id: 1 };
                Ok((InputGraph { graph, labels, records: Records::All }, of_recipe(recipe)))
            }
        }
    }
}

fn read_file<T>(
    path: &Path,
    progress: &dyn Progress,
    parse: impl FnOnce(&Source) -> Result<T>,
) -> Result<(T, Fingerprint)> {
    let source = Source::open(path, progress)?;
    let read = std::thread::scope(|scope| {
        let fingerprint = scope.spawn(|| source.fingerprint());
        let parsed = parse(&source)?;
        Ok((parsed, fingerprint.join().expect("hashing does not panic")))
    });
    // Unmapping gigabytes takes a while, and nothing waits for it.
    std::thread::spawn(|| drop(source));
    read
}

fn of_recipe(recipe: &impl serde::Serialize) -> Fingerprint {
    let text = serde_json::to_string(recipe).expect("a recipe is plain data");
    Fingerprint::of(format!("generated {text}"), text.as_bytes())
}
