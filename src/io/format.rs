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
    /// Edges or points in Parquet
    Parquet,
    /// Edges or points in Arrow's IPC file or stream
    #[cfg_attr(feature = "cli", value(alias = "feather"))]
    #[serde(alias = "feather")]
    Arrow,
    /// Edges or points in an Excel workbook
    #[cfg_attr(feature = "cli", value(alias = "excel"))]
    #[serde(alias = "excel")]
    Xlsx,
    /// GraphML graph
    Graphml,
    /// Edge arrays, or a matrix of points
    #[cfg_attr(feature = "cli", value(alias = "h5"))]
    #[serde(alias = "h5")]
    Hdf5,
    /// DIMACS graph: `p sp`, `p edge`, `p col` or `p tw`
    Dimacs,
    /// Binary CSR graph of the ECL suite
    Egr,
    /// Matrix Market: a graph, or sparse points
    Mtx,
    /// METIS graph
    Metis,
    /// SciPy sparse matrix, or NumPy arrays
    Npz,
    /// NumPy array of points
    Npy,
    /// Points in a tensor of Hugging Face's safetensors
    Safetensors,
    /// TEXMEX vectors
    Fvecs,
    /// TSPLIB coordinates
    Tsplib,
    /// Weka's ARFF points
    Arff,
    /// Fingerprints of chemfp
    Fps,
    /// Aligned sequences
    Fasta,
}

const WRITTEN: [(&str, Format); 12] = [
    ("gr", Format::Dimacs),
    ("dimacs", Format::Dimacs),
    ("egr", Format::Egr),
    ("mtx", Format::Mtx),
    ("graph", Format::Metis),
    ("metis", Format::Metis),
    ("csv", Format::Table),
    ("tsv", Format::Table),
    ("parquet", Format::Parquet),
    ("graphml", Format::Graphml),
    ("h5", Format::Hdf5),
    ("hdf5", Format::Hdf5),
];

const ONLY_READ: &[(&str, Format)] = &[
    // Other tools expect `p edge` under these two, which is not what gets written.
    ("col", Format::Dimacs),
    ("clq", Format::Dimacs),
    ("mm", Format::Mtx),
    ("mgraph", Format::Metis),
    ("chaco", Format::Metis),
    ("pq", Format::Parquet),
    ("geoparquet", Format::Parquet),
    ("arrow", Format::Arrow),
    ("arrows", Format::Arrow),
    ("feather", Format::Arrow),
    ("ipc", Format::Arrow),
    ("safetensors", Format::Safetensors),
    ("xlsx", Format::Xlsx),
    ("xlsm", Format::Xlsx),
    ("npz", Format::Npz),
    ("npy", Format::Npy),
    ("fvecs", Format::Fvecs),
    ("tsp", Format::Tsplib),
    ("arff", Format::Arff),
    ("fps", Format::Fps),
    ("fasta", Format::Fasta),
    ("fa", Format::Fasta),
    ("fna", Format::Fasta),
    ("faa", Format::Fasta),
    ("fas", Format::Fasta),
    ("afa", Format::Fasta),
    ("mfa", Format::Fasta),
];

impl Format {
    /// The format in which to write a graph.
    pub(crate) fn of_output(path: &Path) -> Result<Self> {
        match Self::named(path, &WRITTEN) {
            Some(format @ (Self::Hdf5 | Self::Parquet)) if Compression::of_name(path).is_some() => {
                let (name, ending) =
                    if format == Self::Hdf5 { ("HDF5", "h5") } else { ("Parquet", "parquet") };
                Err(Error::usage(format!(
                    "{name} is not written compressed; end the name {} in .{ending}",
                    path.display()
                )))
            }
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

    /// Whether it is read as delimited text.
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Table | Self::Xlsx)
    }

    /// Whether it is read as typed columns.
    pub(super) fn is_typed(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow)
    }

    pub(super) fn of_name(path: &Path) -> Option<Self> {
        Self::named(path, &WRITTEN).or_else(|| Self::named(path, ONLY_READ))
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
