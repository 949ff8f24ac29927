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

use super::format::Format;
use super::hdf5;
use super::options::ReadOptions;
use super::output::Destination;
use super::source::{Fingerprint, Source};
use super::text::Text;
use crate::message::{Advise, Message};
use crate::model::{Goal, Graph, Labels};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

/// Whether the file says that it is a graph.
pub fn is_plainly_one(source: &Source, format: Format, options: &ReadOptions) -> Result<bool> {
    Ok(match (options.mean_graph(), format) {
        (Some(is_graph), _) => is_graph,
        (_, Format::Dimacs | Format::Egr | Format::Mtx | Format::Metis | Format::Npz) => true,
        (_, Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff) => false,
        (_, Format::Table) => {
            edge_table::is_plainly_one(&Text::of(source, options.encoding.as_deref())?, options)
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

/// Reads a graph, and drops its self-loops and mirror copies. Also returns how it was read. `goal`
/// chooses where one record stands for two weights; without one, the weights are not needed.
pub fn read(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    goal: Option<Goal>,
    progress: &dyn Progress,
) -> Result<(Graph<'static>, String)> {
    options.check_apply_to(format, false)?;
    let refuse = |cause: Message| Error::input(source.path(), cause);
    progress.begin("Reading", Amount::Unknown);
    let text = || Text::of(source, options.encoding.as_deref());
    let of_each = |arcs, record: &str| (arcs, format!("{format}: an edge for each {record}"));
    let (arcs, read_as) = match format {
        Format::Dimacs => of_each(dimacs::read(&text()?, goal.is_some(), progress)?, "record"),
        Format::Egr => of_each(egr::read(source.bytes()).map_err(refuse)?, "arc"),
        Format::Table => {
            let text = text()?;
            edge_table::read(&text, options, goal.is_some(), progress)
                .map_err(|it| text.error(it))?
        }
        Format::Mtx => matrix_market::read(&text()?, goal.unwrap_or_default(), progress)?,
        Format::Metis => of_each(metis::read(&text()?, progress)?, "neighbour"),
        Format::Npz => of_each(npz::read(source.bytes()).map_err(refuse)?, "stored entry"),
        Format::Hdf5 => {
            hdf5::read_source(source, |file| edge_arrays::read(file, options, goal.is_some()))?
        }
        Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff => {
            let cause = format!("the {format} format holds points, not a graph");
            return Err(refuse(cause.give("points", true).when("for their spanning tree")));
        }
    };
    progress.check()?;
    Ok((arcs.into_graph(progress).map_err(|cause| refuse(cause.into()))?, read_as))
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
        Format::Table => return edge_table::write(input, destination, progress),
        Format::Hdf5 => return edge_arrays::write(input, made_from, destination, progress),
        Format::Dimacs => dimacs::write(graph, destination, progress)?,
        Format::Egr => egr::write(graph, destination, progress)?,
        Format::Metis => metis::write(graph, destination, progress)?,
        Format::Mtx => {
            let (vertices, ends) = (graph.vertex_count() as usize, [graph.u(), graph.v()]);
            matrix_market::write(vertices, ends, graph.weights(), destination, progress)?;
        }
        Format::Npz | Format::Npy | Format::Fvecs | Format::Tsplib | Format::Arff => {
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
            "the {format} format numbers the vertices anew, from their indices; .csv and .h5 keep \
             the names"
        ));
    }
}
