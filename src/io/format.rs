//! Telling the formats of graphs and points apart.

use std::fmt;
use std::path::Path;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::InputSettings;
use super::compression::{Compression, content_extension};
use super::graph::has_egr_layout;
use super::source::Source;
use super::text::{self, Comments, Cursor};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Edges or points, one a row: CSV, TSV, SNAP, KONECT
    #[value(aliases = ["csv", "tsv", "snap", "konect", "edgelist", "whitespace"])]
    #[serde(alias = "csv", alias = "tsv", alias = "snap", alias = "konect")]
    #[serde(alias = "edgelist", alias = "whitespace")]
    Table,
    /// Edge arrays, or a matrix of points
    #[value(alias = "h5")]
    #[serde(alias = "h5")]
    Hdf5,
    /// DIMACS graph: `p sp`, `p edge`, `p col` or `p tw`
    Dimacs,
    /// Binary CSR graph of the ECL suite
    Egr,
    /// Matrix Market graph
    Mtx,
    /// METIS graph
    Metis,
    /// SciPy sparse matrix, as a graph
    Npz,
    /// NumPy array of points
    Npy,
    /// TEXMEX vectors
    Fvecs,
    /// TSPLIB coordinates
    Tsplib,
    /// Weka's ARFF points
    Arff,
}

const WRITTEN: [(&str, Format); 9] = [
    ("gr", Format::Dimacs),
    ("dimacs", Format::Dimacs),
    ("egr", Format::Egr),
    ("mtx", Format::Mtx),
    ("graph", Format::Metis),
    ("metis", Format::Metis),
    ("csv", Format::Table),
    ("h5", Format::Hdf5),
    ("hdf5", Format::Hdf5),
];

const ONLY_READ: [(&str, Format); 11] = [
    // Other tools expect `p edge` under these two, which is not what gets written.
    ("col", Format::Dimacs),
    ("clq", Format::Dimacs),
    ("mm", Format::Mtx),
    ("mgraph", Format::Metis),
    ("chaco", Format::Metis),
    ("tsv", Format::Table),
    ("npz", Format::Npz),
    ("npy", Format::Npy),
    ("fvecs", Format::Fvecs),
    ("tsp", Format::Tsplib),
    ("arff", Format::Arff),
];

impl Format {
    /// The format in which to write a graph.
    pub fn of_output(path: &Path) -> Result<Self> {
        match Self::named(path, &WRITTEN) {
            Some(Self::Hdf5) if Compression::of_name(path).is_some() => Err(Error::Usage(format!(
                "HDF5 is not written compressed; end the name {} in .h5",
                path.display()
            ))),
            Some(format) => Ok(format),
            None => Err(Error::Usage(format!(
                "cannot tell a graph format from the name {}; end it in one of .{}, and add one \
                 of .{} to compress it",
                path.display(),
                WRITTEN.map(|(extension, _)| extension).join(", ."),
                Compression::ALL.map(Compression::extension).join(", ."),
            ))),
        }
    }

    pub(super) fn of_input(source: &Source, options: &InputSettings) -> Result<Self> {
        if source.bytes().is_empty() {
            return Err(Error::input(source.path(), "the file is empty"));
        }
        Ok(options.format.unwrap_or_else(|| Self::of_source(source)))
    }

    /// By signature, then by extension, then by how the text opens. What is left is a table.
    fn of_source(source: &Source) -> Self {
        let (path, bytes) = (source.path(), source.bytes());
        let head = text::decode(&bytes[..bytes.len().min(1 << 20)]);
        Self::of_signature(&head)
            .or_else(|| Self::named(path, &WRITTEN))
            .or_else(|| Self::named(path, &ONLY_READ))
            .or_else(|| has_egr_layout(bytes).then_some(Self::Egr))
            .or_else(|| Self::of_opening(&head))
            .unwrap_or(Self::Table)
    }

    fn named(path: &Path, extensions: &[(&str, Self)]) -> Option<Self> {
        let extension = content_extension(path)?;
        extensions.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format)
    }

    fn of_signature(head: &[u8]) -> Option<Self> {
        let banner = Cursor::new(head.trim_ascii_start(), 0).field();
        match head {
            [0x89, b'H', b'D', b'F', b'\r', b'\n', 0x1a, b'\n', ..] => Some(Self::Hdf5),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Self::Npy),
            _ => banner.to_ascii_lowercase().ends_with(b"%matrixmarket").then_some(Self::Mtx),
        }
    }

    fn of_opening(head: &[u8]) -> Option<Self> {
        let first_record = |comments: &[u8; 2]| {
            let mut cursor = Cursor::new(head, 0);
            cursor.seek_record(Comments(*comments));
            cursor
        };
        let mut problem = first_record(b"cc");
        let problem_line = [(); 4].map(|()| problem.field());
        if head.starts_with(b"PK\x03\x04") {
            Some(Self::Npz)
        } else if matches!(problem_line, [b"p", [b'a'..=b'z', ..], _, [b'0'..=b'9', ..]]) {
            Some(Self::Dimacs)
        } else if first_record(b"%%").field().eq_ignore_ascii_case(b"@relation") {
            Some(Self::Arff)
        } else {
            memchr::memmem::find(head, b"NODE_COORD_SECTION").map(|_| Self::Tsplib)
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().expect("no format is hidden").get_name().fmt(f)
    }
}
