//! Graph files. A format's reader only lists the file's arcs; [`read`] makes edges of them.

mod adjacency;
mod arc_lines;
mod arcs;
mod columns;
mod dimacs;
mod edge_arrays;
mod edge_table;
mod egr;
mod fill;
pub(super) mod matrix_market;
mod metis;
mod mirrors;
mod npz;
mod numbering;
#[cfg(test)]
mod tests;

use super::hdf5;
use super::output::Destination;
use super::source::Source;
use super::text::Text;
use super::{Format, InputSettings};
use crate::model::{Goal, InputGraph, Labels};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};
pub(super) use egr::has_egr_layout;

/// Reads a graph, and drops its self-loops and mirror copies. `goal` chooses where one record
/// stands for two weights.
pub fn read(
    source: &Source,
    options: &InputSettings,
    goal: Goal,
    progress: &dyn Progress,
) -> Result<InputGraph> {
    let format = Format::of_input(source, options)?;
    options.check_apply_to(format, false)?;
    let refuse = |cause: String| Error::input(source.path(), cause);
    progress.begin("Reading", Amount::Unknown);
    let text = || Text::of(source, options.encoding.as_deref());
    let arcs = match format {
        Format::Dimacs => dimacs::read(&text()?, progress)?,
        Format::Egr => egr::read(source.bytes()).map_err(refuse)?,
        Format::Table => edge_table::read(&text()?, options, progress)?,
        Format::Mtx => matrix_market::read(&text()?, goal, progress)?,
        Format::Metis => metis::read(&text()?, progress)?,
        Format::Npz => npz::read(source.bytes()).map_err(refuse)?,
        Format::Hdf5 => hdf5::read_source(source, |file| {
            edge_arrays::read(file, options.dataset.as_deref(), progress)
        })?,
        Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff => {
            return Err(refuse(format!(
                "the {format} format holds points, not a graph; use `mst --points`, `knn` or `cluster`"
            )));
        }
    };
    arcs.into_graph(progress).map_err(refuse)
}

/// Writes a graph, compressed if the destination's name asks for it.
pub fn write(
    input: &InputGraph,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let graph = &input.graph;
    match format {
        Format::Table => return edge_table::write(input, destination, progress),
        Format::Hdf5 => return edge_arrays::write(input, destination, progress),
        Format::Dimacs => dimacs::write(graph, destination, progress)?,
        Format::Egr => egr::write(graph, destination, progress)?,
        Format::Metis => metis::write(graph, destination, progress)?,
        Format::Mtx => {
            let (vertices, ends) = (graph.vertex_count() as usize, [graph.u(), graph.v()]);
            matrix_market::write(vertices, ends, graph.weights(), destination, progress)?;
        }
        Format::Npz | Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff => {
            return Err(Error::Usage(format!("a graph cannot be written as {format}")));
        }
    }
    note_lost_names(&input.labels, format, progress);
    Ok(())
}

/// For the formats that have only vertex numbers.
pub(super) fn note_lost_names(labels: &Labels, format: Format, progress: &dyn Progress) {
    if !labels.are_positions() {
        progress.notice(&format!(
            "the {format} format numbers the vertices anew, from their indices; .csv and .h5 keep \
             the names"
        ));
    }
}
