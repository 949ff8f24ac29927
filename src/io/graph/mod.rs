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
pub(super) mod npz;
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
use super::npz::Archive;
use super::options::ReadOptions;
use super::output::Destination;
use super::source::{Fingerprint, Source};
use super::table::Content;
use super::text::Text;
use super::{folder, typed};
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
    let first = source.files().iter().find(|it| !it.bytes().is_empty()).unwrap_or(source);
    Ok(match (options.mean_graph(), format) {
        (_, Format::Graphml) => true,
        (Some(is_graph), _) => is_graph,
        (_, Format::Dimacs | Format::Egr | Format::Mtx | Format::Metis) => true,
        (_, Format::Npz) => Archive::open(first.bytes())
            .and_then(|it| it.is_sparse())
            .map_err(|it| Error::input(first.path(), it))?,
        (
            _,
            Format::Npy
            | Format::Safetensors
            | Format::Fvecs
            | Format::Tsplib
            | Format::Arff
            | Format::Fps
            | Format::Fasta,
        ) => false,
        (_, Format::Table | Format::Xlsx) => {
            let reading = (format, options, Content::Edges);
            // What is no table of edges may fail as one, and is then tried as points.
            let is_one = |text: &Text, _| Ok(edge_table::is_plainly_one(text, options));
            folder::with_text(source, reading, 0..0, progress, is_one).unwrap_or(false)
        }
        (_, Format::Parquet | Format::Arrow) => {
            typed::with_columns(source, (format, options, false), progress, |columns| {
                Ok(FrameReader::open(columns, progress)?.columns(options).holds_edges())
            })?
        }
        (_, Format::Hdf5) => {
            hdf5::read_source(first, |file| match &options.dataset {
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
        | Format::Arrow
        | Format::Safetensors
        | Format::Npy
        | Format::Fvecs
        | Format::Tsplib
        | Format::Arff
        | Format::Fps
        | Format::Fasta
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
