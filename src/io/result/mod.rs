//! Result files. HDF5 holds everything; the text formats hold one table.

mod csv;
mod h5;
mod matrix_market;

use std::path::{Path, PathBuf};

pub use csv::write_points;
pub use h5::{read, read_provenance};

use super::InputSettings;
use super::compression::{Compression, content_extension};
use super::output::Destination;
use super::source::Fingerprint;
use crate::model::{Forest, Goal, Labels, Metric, Neighbours, Partition};
use crate::progress::Progress;
use crate::{Error, Result};

/// What a job computed.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub labels: Labels,
    pub forest: Option<Forest>,
    pub colors: Option<Vec<u32>>,
    pub partition: Option<Partition>,
    pub neighbours: Option<Neighbours>,
    /// With these core distances, the forest's weights are mutual reachabilities.
    pub cores: Option<Vec<f64>>,
    pub linkage: Option<Vec<[f64; 4]>>,
    /// Noise is -1.
    pub clusters: Option<Vec<i64>>,
}

impl Results {
    pub fn new(labels: Labels) -> Self {
        Self {
            labels,
            forest: None,
            colors: None,
            partition: None,
            neighbours: None,
            cores: None,
            linkage: None,
            clusters: None,
        }
    }
}

/// What a job was asked for, as far as a text format must hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Forest,
    Coloring,
    Neighbours,
    Clusters,
    Partition,
}

/// Where results came from. The configuration and the summary are JSON objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Provenance {
    pub version: String,
    pub configuration: serde_json::Value,
    pub summary: serde_json::Value,
    pub input: Fingerprint,
}

impl Provenance {
    pub fn vertices(&self) -> usize {
        self.summary["vertices"].as_u64().unwrap_or(0) as usize
    }

    /// None for a graph.
    pub fn metric(&self) -> Option<Metric> {
        serde_json::from_value(self.summary["metric"].clone()).ok()
    }

    pub fn goal(&self) -> Goal {
        if self.configuration["mst"]["maximum"] == true { Goal::Maximum } else { Goal::Minimum }
    }

    /// Where the input of the result at `path` may be: where it was, or else beside the result.
    pub fn input_paths(&self, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        self.input_settings().path.into_iter().chain([path.with_file_name(&self.input.name)])
    }

    pub fn input_settings(&self) -> InputSettings {
        serde_json::from_value(self.configuration["input"].clone()).unwrap_or_default()
    }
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
            _ => Err(Error::Usage(format!(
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
        Err(Error::Usage(format!("{holds}; end the output's name in .h5")))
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
            Some(partition) => super::partition::write(partition, destination, progress),
            None => Err(Error::Usage("there is no partition to write".into())),
        },
    }
}
