//! What a file cannot say of itself.

use std::fmt;
use std::str::FromStr;

#[cfg(feature = "cli")]
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Deserializer, Serialize};

use super::format::Format;
use crate::message::{Advise, Message, quoted};
use crate::{Error, Metric, Result};

/// How to read a file. The default suits any file that says plainly what it holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Input", about = None, long_about = None))]
#[serde(default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The input's format, if neither its name nor its content tells it
    #[cfg_attr(feature = "cli", arg(long, value_name = "F"))]
    pub format: Option<Format>,

    /// The column of a table that holds each edge's first vertex, by name or from 0
    #[cfg_attr(feature = "cli", arg(long, value_name = "C"))]
    pub source_column: Option<Column>,

    /// The column that holds each edge's second vertex
    #[cfg_attr(feature = "cli", arg(long, value_name = "C"))]
    pub target_column: Option<Column>,

    /// The column that holds each edge's weight, or `none`
    #[cfg_attr(feature = "cli", arg(long, value_name = "C"))]
    pub weight_column: Option<Column>,

    /// The columns that hold the points' coordinates, such as x,y or 1-64
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ','))]
    pub columns: Vec<Column>,

    /// The column or HDF5 dataset of the points' names, or the attribute that names GraphML's nodes
    #[cfg_attr(feature = "cli", arg(long, value_name = "C"))]
    pub name_column: Option<Column>,

    /// The file's columns to leave out, by name or from 0, such as 0,class
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ','))]
    pub ignore_columns: Vec<Column>,

    /// Further marks of a missing value, such as 0,LNF; `none` makes values of those in doubt
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST", value_delimiter = ','))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true))]
    pub missing: Vec<String>,

    /// For Hamming's distance, set aside the rows that have less than this share of their values
    #[cfg_attr(feature = "cli", arg(long, value_name = "S"))]
    pub min_present: Option<f64>,

    /// Whether each byte of a row holds 8 columns, as from NumPy's packbits
    #[cfg_attr(feature = "cli", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = BoolishValueParser::new()))]
    pub packed_bits: Option<bool>,

    /// Each point is a column of the file
    #[cfg_attr(feature = "cli", arg(long))]
    pub transpose: bool,

    /// The workbook's sheet, the HDF5 dataset or group, or the array, if the file has several
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub dataset: Option<String>,

    /// What separates a table's cells (default: what fits its first rows)
    #[cfg_attr(feature = "cli", arg(long, value_name = "D"))]
    pub delimiter: Option<Delimiter>,

    /// Whether a table's first row names its columns (default: as its cells tell)
    #[cfg_attr(feature = "cli", arg(long, value_name = "yes|no", hide_possible_values = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = BoolishValueParser::new()))]
    pub header: Option<bool>,

    /// Skip this many lines above a table
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub skip_lines: Option<usize>,

    /// Which of # and % start a comment line in a table (default: both)
    #[cfg_attr(feature = "cli", arg(long, value_name = "MARK"))]
    pub comments: Option<CommentMarks>,

    /// In a table, 1,234 is a decimal
    #[cfg_attr(feature = "cli", arg(long))]
    pub decimal_comma: bool,

    /// A table's encoding, such as windows-1252 (default: UTF-8, or as its byte-order mark says)
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
}

impl ReadOptions {
    fn edge_columns(&self) -> impl Iterator<Item = &Column> {
        [&self.source_column, &self.target_column, &self.weight_column].into_iter().flatten()
    }

    pub(super) fn named_columns(&self) -> impl Iterator<Item = &Column> {
        self.edge_columns()
            .chain(&self.columns)
            .chain(&self.name_column)
            .chain(&self.ignore_columns)
    }

    /// Whether the options make the input a graph, if they tell.
    pub(super) fn mean_graph(&self) -> Option<bool> {
        let mean_points = !self.columns.is_empty() || self.name_column.is_some() || self.transpose;
        self.edge_columns().next().map(|_| true).or(mean_points.then_some(false))
    }

    /// Whether the user has said that no mark but those listed stands for a missing value.
    pub(super) fn misses_none(&self) -> bool {
        self.missing.iter().any(|mark| mark == "none")
    }

    /// Adds the advice to leave out this column, besides those that are left out already.
    pub(super) fn without(&self, column: String, cause: Message) -> Message {
        let all = self.ignore_columns.iter().map(|it| it.0.clone()).chain([column]);
        cause.give("ignore_columns", Vec::from_iter(all)).when("to do without its column")
    }

    /// Refuses an option that would have no effect under this metric.
    pub(super) fn check_suit(&self, metric: Option<Metric>) -> Result<()> {
        let [is_hamming, is_jaccard, is_matrix] =
            [Metric::Hamming, Metric::Jaccard, Metric::Precomputed].map(|it| metric == Some(it));
        let settles_zeros = is_matrix && (self.missing == ["0"] || self.missing == ["none"]);
        Err(Error::Usage(if !self.missing.is_empty() && !is_hamming && !settles_zeros {
            "only Hamming's distance takes missing values".advise("leave out", "missing")
        } else if self.min_present.is_some() && !is_hamming {
            "only Hamming's distance takes missing values".advise("leave out", "min_present")
        } else if self.min_present.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            "the share of a row's values runs from 0 to 1".advise("change", "min_present")
        } else if self.packed_bits == Some(true) && !is_hamming && !is_jaccard {
            "bits take the jaccard or the hamming metric".advise("leave out", "packed_bits")
        } else {
            return Ok(());
        }))
    }

    /// Refuses an option that would have no effect.
    pub(crate) fn check_apply_to(&self, format: Format, is_points: bool) -> Result<()> {
        let content = if is_points { "points" } else { "a graph" };
        let cause = format!("a setting does not apply to {content} in the {format} format");
        let stray = self.strays(format, is_points).next();
        stray.map_or(Ok(()), |key| Err(Error::usage(cause.advise("leave out", key))))
    }

    /// Those that apply to points in this format.
    pub(crate) fn for_points_in(&self, format: Format) -> Self {
        let mut all = serde_json::to_value(self).expect("options are plain values");
        let keys = all.as_object_mut().expect("they are a struct");
        self.strays(format, true).for_each(|key| _ = keys.remove(key));
        serde_json::from_value(all).expect("each option has a default")
    }

    /// The keys of those that are given, and would have no effect.
    fn strays(&self, format: Format, is_points: bool) -> impl Iterator<Item = &'static str> {
        let [is_text, is_hdf5, is_graphml] =
            [Format::Table, Format::Hdf5, Format::Graphml].map(|it| it == format);
        let (is_table, is_arff) = (format.is_table(), format == Format::Arff);
        let has_columns = is_table || format.is_typed();
        let has_arrays = matches!(format, Format::Npz | Format::Safetensors);
        let takes_columns = is_points && format != Format::Fps;
        let options = [
            ("delimiter", self.delimiter.is_some(), is_text),
            ("header", self.header.is_some(), is_table),
            ("skip_lines", self.skip_lines.is_some(), is_table),
            ("comments", self.comments.is_some(), is_text),
            ("decimal_comma", self.decimal_comma, has_columns || is_graphml),
            (
                "encoding",
                self.encoding.is_some(),
                is_text
                    || is_arff
                    || is_graphml
                    || matches!(format, Format::Tsplib | Format::Fps | Format::Fasta),
            ),
            ("source_column", self.source_column.is_some(), has_columns && !is_points),
            ("target_column", self.target_column.is_some(), has_columns && !is_points),
            (
                "weight_column",
                self.weight_column.is_some(),
                (has_columns || is_hdf5 || is_graphml) && !is_points,
            ),
            ("columns", !self.columns.is_empty(), takes_columns),
            (
                "name_column",
                self.name_column.is_some(),
                (has_columns || is_arff || is_hdf5) && is_points || is_graphml,
            ),
            ("ignore_columns", !self.ignore_columns.is_empty(), has_columns || takes_columns),
            (
                "missing",
                !self.missing.is_empty(),
                is_points || has_columns && self.missing == ["none"],
            ),
            ("min_present", self.min_present.is_some(), is_points),
            ("packed_bits", self.packed_bits.is_some(), takes_columns && format != Format::Fasta),
            ("transpose", self.transpose, is_points),
            (
                "dataset",
                self.dataset.is_some(),
                is_hdf5 || format == Format::Xlsx || is_points && has_arrays,
            ),
        ];
        options.into_iter().filter(|&(_, is_given, applies)| is_given && !applies).map(|it| it.0)
    }
}

/// What separates a table's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Delimiter {
    /// ,
    #[cfg_attr(feature = "cli", value(alias = ","))]
    #[serde(alias = ",")]
    Comma,
    /// ;
    #[cfg_attr(feature = "cli", value(alias = ";"))]
    #[serde(alias = ";")]
    Semicolon,
    /// One tab
    #[cfg_attr(feature = "cli", value(alias = "\t", alias = "\\t"))]
    #[serde(alias = "\t")]
    Tab,
    /// |
    #[cfg_attr(feature = "cli", value(alias = "|"))]
    #[serde(alias = "|")]
    Pipe,
    /// Any run of spaces and tabs
    #[cfg_attr(feature = "cli", value(alias = " "))]
    #[serde(alias = " ")]
    Space,
}

impl Delimiter {
    pub(super) fn of_byte(byte: u8) -> Option<Self> {
        [Self::Comma, Self::Semicolon, Self::Tab, Self::Pipe, Self::Space]
            .into_iter()
            .find(|it| it.byte() == byte)
    }

    pub(super) fn byte(self) -> u8 {
        b",;\t| "[self as usize]
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What starts a comment line in a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CommentMarks {
    /// Only #
    #[cfg_attr(feature = "cli", value(alias = "#"))]
    Hash,
    /// Only %
    #[cfg_attr(feature = "cli", value(alias = "%"))]
    Percent,
    /// Either
    Both,
    /// The table has no comments
    None,
}

/// A column's name, or its position from 0. In a list it may be a range of positions, such as 1-64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Column(pub String);

impl Column {
    pub(super) fn is(&self, heading: &[u8]) -> bool {
        self.0.trim().as_bytes() == heading
    }

    /// Its position among `count` columns, of which the first have `names`.
    pub(super) fn find(&self, names: &[String], count: usize) -> Result<usize, Message> {
        const SHOWN: usize = 12;
        let wanted = self.0.trim();
        let position = wanted.parse().ok().filter(|&position| position < count);
        let found = position
            .or_else(|| names.iter().position(|name| name == wanted))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
            .or_else(|| count.checked_sub(1).filter(|_| wanted == "-1"));
        found.ok_or_else(|| {
            let shown = Vec::from_iter(names.iter().take(SHOWN).map(quoted)).join(", ");
            let more = if names.len() > SHOWN { ", ..." } else { "" };
            let named = match names {
                [] => "have no names".to_owned(),
                _ => format!("are named {shown}{more}"),
            };
            format!(
                "there is no column {}: the {count} columns count from 0 and {named}",
                quoted(wanted)
            )
            .into()
        })
    }

    pub(super) fn find_all(
        columns: &[Self],
        names: &[String],
        count: usize,
    ) -> Result<Vec<usize>, Message> {
        let mut found = Vec::new();
        for column in columns {
            let range = column
                .0
                .split_once('-')
                .and_then(|(first, last)| Some((first.parse::<usize>().ok()?, last.parse().ok()?)));
            match (column.find(names, count), range) {
                (Err(_), Some((first, last))) if first <= last && last < count => {
                    found.extend(first..=last)
                }
                (position, _) => found.push(position?),
            }
        }
        Ok(found)
    }

    /// The coordinates among `count` columns that have no headings.
    pub(super) fn chosen(options: &ReadOptions, count: usize) -> Result<Vec<usize>, Message> {
        let allowed = Self::all_but(&options.ignore_columns, &[], count)?;
        let mut chosen = Self::find_all(&options.columns, &[], count)?;
        chosen.retain(|column| allowed.binary_search(column).is_ok());
        Ok(if options.columns.is_empty() { allowed } else { chosen })
    }

    /// The positions below `count` that `ignored` does not name.
    pub(super) fn all_but(
        ignored: &[Self],
        names: &[String],
        count: usize,
    ) -> Result<Vec<usize>, Message> {
        let mut is_kept = vec![true; count];
        Self::find_all(ignored, names, count)?
            .into_iter()
            .for_each(|column| is_kept[column] = false);
        Ok((0..count).filter(|&column| is_kept[column]).collect())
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
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a column is a name, or a position from 0")]
        enum Given {
            Name(String),
            Position(i64),
        }
        Ok(Self(match Given::deserialize(deserializer)? {
            Given::Name(name) => name,
            Given::Position(position) => position.to_string(),
        }))
    }
}
