//! The formats of graphs and points, and their names.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::compression::{Compression, content_extension};
use crate::{Error, Result};

/// How a file stores a graph or points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Edges or points, one a row: CSV, TSV, SNAP, KONECT
    #[cfg_attr(feature = "cli", value(aliases = ["csv", "tsv", "snap", "konect", "edgelist", "whitespace"]))]
    #[serde(alias = "csv", alias = "tsv", alias = "snap", alias = "konect")]
    #[serde(alias = "edgelist", alias = "whitespace")]
    Table,
    /// Edge arrays, or a matrix of points
    #[cfg_attr(feature = "cli", value(alias = "h5"))]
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
    pub(crate) fn of_output(path: &Path) -> Result<Self> {
        match Self::named(path, &WRITTEN) {
            Some(Self::Hdf5) if Compression::of_name(path).is_some() => Err(Error::usage(format!(
                "HDF5 is not written compressed; end the name {} in .h5",
                path.display()
            ))),
            Some(format) => Ok(format),
            None => Err(Error::usage(format!(
                "cannot tell a graph format from the name {}; end it in one of .{}, and add one \
                 of .{} to compress it",
                path.display(),
                WRITTEN.map(|(extension, _)| extension).join(", ."),
                Compression::ALL.map(Compression::extension).join(", ."),
            ))),
        }
    }

    pub(super) fn of_name(path: &Path) -> Option<Self> {
        Self::named(path, &WRITTEN).or_else(|| Self::named(path, &ONLY_READ))
    }

    fn named(path: &Path, extensions: &[(&str, Self)]) -> Option<Self> {
        let extension = content_extension(path)?;
        extensions.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
