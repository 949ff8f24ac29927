//! Getting a job's input from a file, a download or a generator.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Serialize};

use crate::generate::Recipe;
use crate::io::options::{Column, CommentMarks, Delimiter};
use crate::io::source::{Fingerprint, STANDARD_INPUT, Source};
use crate::io::{Format, ReadOptions, download, graph, points};
use crate::model::{InputGraph, InputPoints, Labels, Records};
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

    /// The column of a table that holds each edge's first vertex, by name or from 0
    #[arg(long, value_name = "C", help_heading = "Input")]
    pub source_column: Option<Column>,

    /// The column that holds each edge's second vertex
    #[arg(long, value_name = "C", help_heading = "Input")]
    pub target_column: Option<Column>,

    /// The column that holds each edge's weight, or `none`
    #[arg(long, value_name = "C", help_heading = "Input")]
    pub weight_column: Option<Column>,

    /// The file's columns to leave out, by name or from 0, such as 0,class
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Input")]
    pub ignore_columns: Vec<Column>,

    /// Each point is a column of the file
    #[arg(long, help_heading = "Input")]
    pub transpose: bool,

    /// The HDF5 dataset of points, or group of edge arrays, if the file has several
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub dataset: Option<String>,

    /// What separates a table's cells [default: what fits its first rows]
    #[arg(long, value_name = "D", help_heading = "Input")]
    pub delimiter: Option<Delimiter>,

    /// Whether a table's first row names its columns [default: as its cells tell]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true, help_heading = "Input")]
    pub header: Option<bool>,

    /// Skip this many lines above a table
    #[arg(long, value_name = "N", help_heading = "Input")]
    pub skip_lines: Option<usize>,

    /// Which of # and % start a comment line in a table [default: both]
    #[arg(long, value_name = "MARK", help_heading = "Input")]
    pub comments: Option<CommentMarks>,

    /// In a table, 1,234 is a decimal
    #[arg(long, help_heading = "Input")]
    pub decimal_comma: bool,

    /// A table's encoding, such as windows-1252 [default: UTF-8, or as its byte-order mark says]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub encoding: Option<String>,
}

impl InputSettings {
    pub fn with_path(self, path: PathBuf) -> Self {
        Self { path: Some(path), url: None, generate: None, ..self }
    }

    pub fn read_options(&self) -> ReadOptions {
        let given = self.clone();
        ReadOptions {
            format: given.format,
            source_column: given.source_column,
            target_column: given.target_column,
            weight_column: given.weight_column,
            ignore_columns: given.ignore_columns,
            transpose: given.transpose,
            dataset: given.dataset,
            delimiter: given.delimiter,
            header: given.header,
            skip_lines: given.skip_lines,
            comments: given.comments,
            decimal_comma: given.decimal_comma,
            encoding: given.encoding,
        }
    }

    pub fn overridden_by(self, flags: Self) -> Self {
        let (path, url, generate) =
            match flags.path.is_some() || flags.url.is_some() || flags.generate.is_some() {
                true => (flags.path, flags.url, flags.generate),
                false => (self.path, self.url, self.generate),
            };
        Self {
            path,
            url,
            generate,
            format: flags.format.or(self.format),
            source_column: flags.source_column.or(self.source_column),
            target_column: flags.target_column.or(self.target_column),
            weight_column: flags.weight_column.or(self.weight_column),
            ignore_columns: match flags.ignore_columns.is_empty() {
                true => self.ignore_columns,
                false => flags.ignore_columns,
            },
            transpose: flags.transpose || self.transpose,
            dataset: flags.dataset.or(self.dataset),
            delimiter: flags.delimiter.or(self.delimiter),
            header: flags.header.or(self.header),
            skip_lines: flags.skip_lines.or(self.skip_lines),
            comments: flags.comments.or(self.comments),
            decimal_comma: flags.decimal_comma || self.decimal_comma,
            encoding: flags.encoding.or(self.encoding),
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
            // So that a file redirected to standard input is known not to be the output.
            Self::File(path) if path == STANDARD_INPUT => Some(Path::new("/dev/stdin")),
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

    pub fn read_points(
        &self,
        settings: &InputSettings,
        progress: &dyn Progress,
    ) -> Result<(InputPoints, Fingerprint)> {
        match self {
            Self::File(path) => read_file(path, progress, |source| {
                points::read(source, &settings.read_options(), progress)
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
