//! Result files. HDF5 holds everything; the text formats hold one table.

mod content;
mod h5;
mod listings;
mod matrix_market;
mod newick;
mod part_numbers;

use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;

pub use content::{KeptColumns, NamedCut, Provenance, Results, Table, highest_label};
pub use h5::{Integrity, integrity, read, read_provenance};

use super::compression::{Compression, content_extension};
use super::listing::Listing;
use super::output::Destination;
use super::{graphml, parquet};
use crate::model::{Goal, Weight};
use crate::progress::Progress;
use crate::{Error, Result, with_weights};
use listings::Listings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hdf5,
    Csv,
    Parquet,
    Graphml,
    Newick,
    MatrixMarket,
    /// A part number a line.
    PartitionFile,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match content_extension(path).as_deref() {
            Some("h5" | "hdf5") if Compression::of_name(path).is_none() => Ok(Self::Hdf5),
            Some("csv" | "tsv") => Ok(Self::Csv),
            Some("parquet") if Compression::of_name(path).is_none() => Ok(Self::Parquet),
            Some("graphml") => Ok(Self::Graphml),
            Some("nwk" | "newick") => Ok(Self::Newick),
            Some("mtx") => Ok(Self::MatrixMarket),
            Some("part") => Ok(Self::PartitionFile),
            _ => Err(Error::usage(format!(
                "cannot tell a result format from the name {}; end it in .h5, .csv, .tsv, .parquet, \
                 .graphml, .nwk, .mtx or .part",
                path.display()
            ))),
        }
    }

    /// Whether clusters come with their tree in it.
    pub fn holds_tree(self) -> bool {
        !matches!(self, Self::Csv | Self::Parquet)
    }

    /// Fails with what the format is limited to, if it would leave out one of these.
    pub fn holds(self, tables: &[Table]) -> Result<(), &'static str> {
        let has_forest = tables.contains(&Table::Forest) || tables.contains(&Table::Clusters);
        Err(match (self, tables) {
            (Self::Hdf5, _)
            | (Self::Csv | Self::Parquet, [_])
            | (Self::Graphml, [Table::Neighbours | Table::Pairs])
            | (Self::Newick, [Table::Forest | Table::Clusters])
            | (Self::MatrixMarket, [Table::Forest])
            | (Self::PartitionFile, [Table::Partition]) => return Ok(()),
            (Self::Graphml, _)
                if has_forest
                    && !tables.contains(&Table::Neighbours)
                    && !tables.contains(&Table::Pairs) =>
            {
                return Ok(());
            }
            (Self::Csv, _) => "a .csv or .tsv file holds one result",
            (Self::Parquet, _) => "a .parquet file holds one result",
            (Self::Graphml, _) => "a .graphml file holds a forest, neighbours or pairs",
            (Self::Newick, _) => "an .nwk file holds a forest or a dendrogram alone",
            (Self::MatrixMarket, _) => "an .mtx file holds a forest alone",
            (Self::PartitionFile, _) => "a .part file holds a partition alone",
        })
    }
}

/// The format of a table that is no part of a result.
#[derive(Clone, Copy)]
pub struct TableFormat {
    is_parquet: bool,
}

impl TableFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match Format::of(path) {
            Ok(format @ (Format::Csv | Format::Parquet)) => {
                Ok(Self { is_parquet: format == Format::Parquet })
            }
            _ => Err(Error::usage(format!(
                "this is a table, so end the name {} in .csv, .tsv or .parquet",
                path.display()
            ))),
        }
    }

    pub fn write(
        self,
        listing: &Listing,
        destination: &Destination,
        progress: &dyn Progress,
    ) -> Result<()> {
        match self.is_parquet {
            true => parquet::write(listing, destination, progress),
            false => listing.write_csv(destination, progress),
        }
    }
}

impl Results {
    /// Reads an `.h5` result, and its summary.
    pub fn read(path: impl AsRef<Path>) -> Result<(Self, serde_json::Value)> {
        read_consistent(path.as_ref()).map(|(results, provenance)| (results, provenance.summary))
    }
}

/// [`read`], for work that indexes with what it finds.
pub fn read_consistent(path: &Path) -> Result<(Results, Provenance)> {
    let (results, provenance) = read(path)?;
    if !results.is_consistent(provenance.vertices()) {
        let cause = "its datasets do not agree with each other; make the result again";
        return Err(Error::input(path, cause));
    }
    Ok((results, provenance))
}

/// The format [holds](Format::holds) these tables. `provenance` is asked for last, so that its summary can include the time spent writing.
pub fn write(
    results: &Results,
    tables: &[Table],
    provenance: impl FnOnce() -> Provenance,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let (first, is_of_edges) = (tables[0], tables[0].is_of_edges());
    let listings = LazyCell::new(|| {
        Listings::new(results, is_of_edges || matches!(format, Format::Graphml | Format::Newick))
    });
    match format {
        Format::Hdf5 => h5::write(results, provenance, destination, progress),
        Format::Csv => listings.of(first)?.write_csv(destination, progress),
        Format::Parquet => parquet::write(&listings.of(first)?, destination, progress),
        Format::Graphml if results.query_labels.is_some() => Err(Error::refused(
            "queries and points are not the vertices of one graph; write .csv or .parquet instead",
        )),
        Format::Graphml => {
            let is_directed = first == Table::Neighbours;
            let edges = listings
                .with_columns_of_ends(if is_of_edges { first } else { Table::Forest }, &[])?;
            graphml::write(
                &listings.of_vertices(Table::Vertices),
                &edges,
                is_directed,
                destination,
                progress,
            )
        }
        Format::Newick => {
            let forest =
                results.forest.as_ref().ok_or(Error::refused("this result has no forest"))?;
            // A dendrogram's heights rise from 0.
            let has_heights = forest.goal == Goal::Minimum
                && !forest.components.is_empty()
                && with_weights!(&forest.weights, all => all.iter().all(|it| it.to_f64() >= 0.0));
            match first == Table::Clusters {
                true if !has_heights => Err(Error::refused(
                    "a Newick dendrogram needs a minimum forest without negative weights; \
                     save the result as .h5, and export its forest instead",
                )),
                true => newick::write_dendrogram(
                    &forest.linkage()?,
                    listings.labels(),
                    destination,
                    progress,
                ),
                false => newick::write_forest(forest, listings.labels(), destination, progress),
            }
        }
        Format::MatrixMarket => matrix_market::write(results, destination, progress),
        Format::PartitionFile => match &results.partition {
            Some(partition) => part_numbers::write(partition, destination, progress),
            None => Err(Error::usage("there is no partition to write")),
        },
    }
}

/// One file of a folder. The results are all there are, or else those of these `rows`.
pub fn write_part(
    results: &Results,
    table: Table,
    rows: Option<Range<usize>>,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let listings = Listings::new(results, table.is_of_edges()).of_rows(rows);
    parquet::write(&listings.of(table)?, destination, progress)
}
