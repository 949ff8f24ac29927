//! Writing a graph, read or generated, as a graph file.

use std::path::Path;
use std::time::Instant;

use super::input::Origin;
use super::summary::timed;
use super::{InputSettings, Summary};
use crate::generate::Recipe;
use crate::io::compression::content_extension;
use crate::io::output::Destination;
use crate::io::result::write_points as write_table;
use crate::io::{Format, graph};
use crate::model::Goal;
use crate::progress::Progress;
use crate::{Error, Result};

/// Generated points, as a table.
pub fn write_points(recipe: &Recipe, output: &Path, progress: &dyn Progress) -> Result<Summary> {
    if content_extension(output).as_deref() != Some("csv") {
        return Err(Error::Usage(format!(
            "points are written as .csv, and {} is not one",
            output.display()
        )));
    }
    let destination = Destination::check(output, &[])?;
    let mut summary = Summary { vertices: recipe.vertices.get(), ..Summary::default() };
    timed(&mut summary.seconds.total, || {
        write_table(&recipe.generate_points()?, &destination, progress)
    })?;
    Ok(summary)
}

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
    let (graph, _) =
        timed(&mut summary.seconds.read, || origin.read_graph(input, Goal::Minimum, progress))?;
    timed(&mut summary.seconds.write, || graph::write(&graph, format, &destination, progress))?;
    summary.vertices = graph.graph.vertex_count();
    summary.edges = Some(graph.graph.edge_count() as u64);
    summary.seconds.total = start.elapsed().as_secs_f64();
    Ok(summary)
}
