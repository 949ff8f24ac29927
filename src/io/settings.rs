//! The flags and config keys that concern the input.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Serialize};

use super::Format;
use super::options::{Column, CommentMarks, Delimiter};
use crate::generate::Recipe;
use crate::{Error, Result};

/// Where the input is, and what its file cannot say itself.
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

    /// Refuses a flag that would have no effect.
    pub(crate) fn check_apply_to(&self, format: Format, is_points: bool) -> Result<()> {
        let is_table = format == Format::Table;
        let is_edge_table = is_table && !is_points;
        let flags = [
            ("--delimiter", self.delimiter.is_some(), is_table),
            ("--header", self.header.is_some(), is_table),
            ("--skip-lines", self.skip_lines.is_some(), is_table),
            ("--comments", self.comments.is_some(), is_table),
            ("--decimal-comma", self.decimal_comma, is_table),
            ("--encoding", self.encoding.is_some(), is_table || format == Format::Arff),
            ("--source-column", self.source_column.is_some(), is_edge_table),
            ("--target-column", self.target_column.is_some(), is_edge_table),
            ("--weight-column", self.weight_column.is_some(), is_edge_table),
            ("--ignore-columns", !self.ignore_columns.is_empty(), is_table || is_points),
            ("--transpose", self.transpose, is_points),
            ("--dataset", self.dataset.is_some(), format == Format::Hdf5),
        ];
        let content = if is_points { "points" } else { "a graph" };
        match flags.into_iter().find(|&(_, is_given, applies)| is_given && !applies) {
            Some((flag, ..)) => Err(Error::Usage(format!(
                "{flag} does not apply to {content} in the {format} format; leave it out"
            ))),
            None => Ok(()),
        }
    }
}
