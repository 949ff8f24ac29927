//! Graph files. A format's reader only lists the file's arcs; [`read`] makes edges of them.

mod arc_lines;
mod arcs;
mod dimacs;
mod egr;
mod format;
mod mirrors;
#[cfg(test)]
mod tests;

use super::output::Destination;
use super::source::Source;
use crate::model::InputGraph;
use crate::progress::Progress;
use crate::{Error, Result};
pub(super) use egr::has_egr_layout;
pub use format::Format;

/// What a file cannot say itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub format: Option<Format>,
}

/// Reads a graph, and drops its self-loops and mirror copies.
pub fn read(source: &Source, options: &ReadOptions, progress: &dyn Progress) -> Result<InputGraph> {
    if source.bytes().is_empty() {
        return Err(Error::input(source.path(), "the file is empty"));
    }
    let arcs = match options.format.map_or_else(|| Format::of_input(source), Ok)? {
        Format::Dimacs => dimacs::read(source, progress)?,
        Format::Egr => egr::read(source, progress)?,
    };
    arcs.into_graph(progress).map_err(|cause| Error::input(source.path(), cause))
}

/// Writes a graph, compressed if the destination's name asks for it.
pub fn write(
    input: &InputGraph,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    match format {
        Format::Dimacs => dimacs::write(&input.graph, destination, progress),
        Format::Egr => egr::write(&input.graph, destination, progress),
    }
}
