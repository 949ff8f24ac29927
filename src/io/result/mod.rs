//! Result files. HDF5 holds everything; the text formats hold one table.

mod content;
mod csv;
mod h5;
mod matrix_market;
mod part_numbers;

use std::path::Path;

pub use content::{Provenance, Results};
pub use csv::write_points;
pub use h5::{read, read_provenance};

use super::compression::{Compression, content_extension};
use super::output::Destination;
use crate::progress::Progress;
use crate::{Error, Result};

/// What a job was asked for, as far as a text format must hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Forest,
    Coloring,
    Neighbours,
    Clusters,
    Partition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hdf5,
    Csv,
    MatrixMarket,
    /// A part number a line.
    PartitionFile,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match content_extension(path).as_deref() {
            Some("h5" | "hdf5") if Compression::of_name(path).is_none() => Ok(Self::Hdf5),
            Some("csv") => Ok(Self::Csv),
            Some("mtx") => Ok(Self::MatrixMarket),
            Some("part") => Ok(Self::PartitionFile),
            _ => Err(Error::usage(format!(
                "cannot tell a result format from the name {}; end it in .h5, .csv, .mtx or .part",
                path.display()
            ))),
        }
    }

    /// Refuses a format that would leave out something that the job was asked for.
    pub fn check_holds(self, tables: &[Table]) -> Result<()> {
        let holds = match (self, tables) {
            (Self::Hdf5, _) | (Self::Csv, [_]) => return Ok(()),
            (Self::MatrixMarket, [Table::Forest]) | (Self::PartitionFile, [Table::Partition]) => {
                return Ok(());
            }
            (Self::Csv, _) => "a .csv file holds one result",
            (Self::MatrixMarket, _) => "an .mtx file holds a forest alone",
            (Self::PartitionFile, _) => "a .part file holds a partition alone",
        };
        Err(Error::usage(format!("{holds}; end the output's name in .h5")))
    }
}

impl Results {
    /// Reads an `.h5` result, and its summary.
    pub fn read(path: impl AsRef<Path>) -> Result<(Self, serde_json::Value)> {
        read(path.as_ref()).map(|(results, provenance)| (results, provenance.summary))
    }
}

/// [`read`], for work that indexes with what it finds: all is in range, and the forest is one.
pub fn read_consistent(path: &Path) -> Result<(Results, Provenance)> {
    let (results, provenance) = read(path)?;
    let vertices = provenance.vertices();
    let fits = |values: &[u32], bound: usize| {
        values.len() == vertices && values.iter().all(|&value| (value as usize) < bound)
    };
    let is_consistent = results.labels.count().is_none_or(|count| count == vertices)
        && results
            .forest
            .iter()
            .all(|forest| fits(&forest.components, vertices) && forest.is_well_formed())
        && results.colors.iter().all(|colors| fits(colors, vertices))
        && results
            .partition
            .iter()
            .all(|parts| fits(&parts.part, mst_cluster_partition::MAX_PARTS as usize))
        && results.clusters.iter().all(|labels| {
            labels.len() == vertices
                && labels.iter().all(|label| (-1..vertices as i64).contains(label))
        });
    match is_consistent {
        true => Ok((results, provenance)),
        false => Err(Error::input(
            path,
            "its datasets do not agree with each other; make the result again",
        )),
    }
}

/// `provenance` is asked for last, so that its summary can include the time spent writing.
pub fn write(
    results: &Results,
    provenance: impl FnOnce() -> Provenance,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    match format {
        Format::Hdf5 => h5::write(results, provenance, destination, progress),
        Format::Csv => csv::write(results, destination, progress),
        Format::MatrixMarket => matrix_market::write(results, destination, progress),
        Format::PartitionFile => match &results.partition {
            Some(partition) => part_numbers::write(partition, destination, progress),
            None => Err(Error::usage("there is no partition to write")),
        },
    }
}
