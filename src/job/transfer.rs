//! Writing a graph, read or generated, as a graph file.

use std::path::Path;
use std::time::Instant;

use super::input::Origin;
use super::summary::timed;
use super::{InputSettings, Summary};
use crate::Result;
use crate::io::graph::{self, Format};
use crate::io::output::Destination;
use crate::progress::Progress;

pub fn write_graph(
    input: &InputSettings,
    output: &Path,
    progress: &dyn Progress,
) -> Result<Summary> {
    let start = Instant::now();
    let format = Format::of_output(output)?;
    let origin = Origin::locate(input, progress)?;
    let destination = Destination::check(output, origin.path().as_slice())?;
    let mut summary = Summary::default();
    let (graph, _) = timed(&mut summary.seconds.read, || origin.read_graph(input, progress))?;
    timed(&mut summary.seconds.write, || graph::write(&graph, format, &destination, progress))?;
    summary.vertices = graph.graph.vertex_count();
    summary.edges = Some(graph.graph.edge_count() as u64);
    summary.seconds.total = start.elapsed().as_secs_f64();
    Ok(summary)
}
