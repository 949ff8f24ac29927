//! Graph files. A format's reader only lists the file's arcs; a [`Reader`] makes edges of them.

mod adjacency;
mod arc_lines;
mod arcs;
mod columns;
mod dimacs;
mod edge_arrays;
mod edge_table;
mod egr;
mod fill;
pub(super) mod frame_edges;
mod from_names;
mod graphml_graph;
mod listings;
pub(super) mod matrix_market;
mod metis;
mod mirrors;
mod npz;
mod numbering;
mod reader;
mod shard;
mod stretch;

pub use arcs::Arcs;
pub use reader::Reader;
pub use shard::{Shard, Vertices};
pub use stretch::{Stretch, Tally};

use super::format::Format;
use super::frame::FrameReader;
use super::hdf5;
use super::options::ReadOptions;
use super::output::Destination;
use super::parquet::Parquet;
use super::source::{Fingerprint, Source};
use super::workbook;
use crate::model::{Graph, Labels};
use crate::progress::Progress;
use crate::{Error, Result};

/// Whether the file says that it is a graph.
pub fn is_plainly_one(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    progress: &dyn Progress,
) -> Result<bool> {
    Ok(match (options.mean_graph(), format) {
        (_, Format::Graphml) => true,
        (Some(is_graph), _) => is_graph,
        (_, Format::Dimacs | Format::Egr | Format::Mtx | Format::Metis | Format::Npz) => true,
        (_, Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff) => false,
        (_, Format::Table | Format::Xlsx) => {
            edge_table::is_plainly_one(&workbook::text_of(source, format, options)?, options)
        }
        (_, Format::Parquet) => {
            let holds_edges =
                |file| Ok(FrameReader::open(&file, progress)?.columns(options).holds_edges());
            Parquet::open(source.bytes())
                .and_then(holds_edges)
                .map_err(|it| Error::input(source.path(), it))?
        }
        (_, Format::Hdf5) => {
            hdf5::read_source(source, |file| match &options.dataset {
                Some(name) => Ok(file.group(name).is_ok()),
                None => Ok(!edge_arrays::groups_of_edges(file)?.is_empty()
                    && !hdf5::has_format_version(file)),
            })?
        }
    })
}

/// Writes a graph, compressed if the destination's name asks for it.
pub fn write(
    input: &Graph,
    made_from: &Fingerprint,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let graph = &input.edges;
    match format {
        Format::Table | Format::Parquet | Format::Graphml => {
            return listings::write(input, format, destination, progress);
        }
        Format::Hdf5 => return edge_arrays::write(input, made_from, destination, progress),
        Format::Dimacs => dimacs::write(graph, destination, progress)?,
        Format::Egr => egr::write(graph, destination, progress)?,
        Format::Metis => metis::write(graph, destination, progress)?,
        Format::Mtx => {
            let (vertices, ends) = (graph.vertex_count() as usize, [graph.u(), graph.v()]);
            matrix_market::write(vertices, ends, graph.weights(), destination, progress)?;
        }
        Format::Npz
        | Format::Npy
        | Format::Fvecs
        | Format::Tsplib
        | Format::Arff
        | Format::Xlsx => {
            return Err(Error::usage(format!("a graph cannot be written as {format}")));
        }
    }
    note_lost_names(&input.labels, format, progress);
    Ok(())
}

/// For the formats that have only vertex numbers.
pub(super) fn note_lost_names(labels: &Labels, format: Format, progress: &dyn Progress) {
    if !labels.are_positions() {
        progress.say(format!(
            "the {format} format numbers the vertices anew, from their indices; .csv, .parquet, \
             .graphml and .h5 keep the names"
        ));
    }
}
