//! A graph as a table of edges or as GraphML, in the input's own vertex names.

use crate::Result;
use crate::io::fields::distinct;
use crate::io::format::Format;
use crate::io::listing::Listing;
use crate::io::output::Destination;
use crate::io::{graphml, parquet};
use crate::model::{Bits, Graph};
use crate::progress::Progress;

/// A table has only the vertices that it mentions, so each lone one gets a self-loop at the end.
pub fn write(
    graph: &Graph,
    format: Format,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let (labels, vertices, count) =
        (distinct(&graph.labels), graph.vertex_count(), graph.edge_count());
    let lone = if format == Format::Graphml { Vec::new() } else { lone_vertices(graph) };
    let end =
        |ends: &[u32], row: usize| ends.get(row).copied().unwrap_or_else(|| lone[row - count]);
    let edges = Listing::new(count + lone.len())
        .names("source", &labels, |row| end(graph.u(), row))
        .names("target", &labels, |row| end(graph.v(), row))
        .weights(graph.weights());
    match format {
        Format::Graphml => {
            let nodes = Listing::new(vertices as usize).names("vertex", &labels, |row| row as u32);
            graphml::write(&nodes, &edges, false, destination, progress)
        }
        Format::Parquet => parquet::write(&edges, destination, progress),
        _ => edges.write_csv(destination, progress),
    }
}

fn lone_vertices(graph: &Graph) -> Vec<u32> {
    let mut has_edge = Bits::zeros(graph.vertex_count() as usize);
    graph.u().iter().chain(graph.v()).for_each(|&end| has_edge.set(end as usize));
    (0..graph.vertex_count()).filter(|&it| !has_edge.get(it as usize)).collect()
}
