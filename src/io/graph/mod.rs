//! Graph files. A format's reader only lists the file's arcs; [`read`] makes edges of them.

mod arc_lines;
mod arcs;
mod dimacs;
mod edge_table;
mod egr;
mod fill;
mod mirrors;
mod numbering;
#[cfg(test)]
mod tests;

use super::output::Destination;
use super::source::Source;
use super::text::Text;
pub use super::{Format, ReadOptions};
use crate::model::InputGraph;
use crate::progress::Progress;
use crate::{Error, Result};
pub(super) use egr::has_egr_layout;

/// Reads a graph, and drops its self-loops and mirror copies.
pub fn read(source: &Source, options: &ReadOptions, progress: &dyn Progress) -> Result<InputGraph> {
    let format = Format::of_input(source, options)?;
    options.check_apply_to(format, false)?;
    let text = || Text::of(source, options.encoding.as_deref());
    let arcs = match format {
        Format::Dimacs => dimacs::read(&text()?, progress)?,
        Format::Egr => egr::read(source, progress)?,
        Format::Table => edge_table::read(&text()?, options, progress)?,
        _ => return Err(Error::input(source.path(), format!("{format} does not hold a graph"))),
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
        _ => Err(Error::Usage(format!("a graph cannot be written as {format}"))),
    }
}
