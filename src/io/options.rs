//! What a file cannot say itself.

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Deserializer, Serialize};

use super::Format;
use crate::{Error, Result};

/// Each field is the flag of the same name.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub format: Option<Format>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    pub skip_lines: Option<usize>,
    pub comments: Option<CommentMarks>,
    pub decimal_comma: bool,
    pub encoding: Option<String>,
    pub source_column: Option<Column>,
    pub target_column: Option<Column>,
    pub weight_column: Option<Column>,
    pub ignore_columns: Vec<Column>,
    pub transpose: bool,
    pub dataset: Option<String>,
}

impl ReadOptions {
    /// Refuses a flag that would have no effect.
    pub(super) fn check_apply_to(&self, format: Format, is_points: bool) -> Result<()> {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    #[value(alias = ",")]
    #[serde(alias = ",")]
    Comma,
    #[value(alias = ";")]
    #[serde(alias = ";")]
    Semicolon,
    #[value(alias = "\t", alias = "\\t")]
    #[serde(alias = "\t")]
    Tab,
    #[value(alias = "|")]
    #[serde(alias = "|")]
    Pipe,
    // Any run of spaces and tabs.
    #[value(alias = " ")]
    #[serde(alias = " ")]
    Space,
}

impl Delimiter {
    pub fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Pipe => b'|',
            Self::Space => b' ',
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommentMarks {
    #[value(alias = "#")]
    Hash,
    #[value(alias = "%")]
    Percent,
    Both,
    None,
}

/// A column's name, or its position from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Column(pub String);

impl Column {
    /// Its position among `count` columns, of which the first have `names`.
    pub(super) fn find(&self, names: &[String], count: usize) -> Result<usize, String> {
        const SHOWN: usize = 12;
        let wanted = self.0.trim();
        let position = wanted.parse().ok().filter(|&position| position < count);
        let found = position
            .or_else(|| names.iter().position(|name| name == wanted))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)));
        found.ok_or_else(|| {
            let shown = names.iter().take(SHOWN).map(|name| super::text::quoted(name.as_bytes()));
            let more = if names.len() > SHOWN { ", ..." } else { "" };
            let named = match names {
                [] => "have no names".to_owned(),
                _ => format!("are named {}{more}", shown.collect::<Vec<_>>().join(", ")),
            };
            format!("there is no column `{self}`: the {count} columns count from 0 and {named}")
        })
    }

    /// The positions below `count` that `ignored` does not name.
    pub(super) fn all_but(
        ignored: &[Self],
        names: &[String],
        count: usize,
    ) -> Result<Vec<usize>, String> {
        let mut is_kept = vec![true; count];
        for column in ignored {
            is_kept[column.find(names, count)?] = false;
        }
        Ok((0..count).filter(|&column| is_kept[column]).collect())
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Column {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.to_owned()))
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(name) => Ok(Self(name)),
            toml::Value::Integer(position) => Ok(Self(position.to_string())),
            _ => Err(serde::de::Error::custom("a column is a name, or a position from 0")),
        }
    }
}
