//! A graph as CSV, in the input's own vertex names.

use crate::Result;
use crate::io::fields::{distinct, push_csv_label, push_weight};
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::model::{Bits, Graph};
use crate::progress::Progress;

/// A table has only the vertices that it mentions, so each lone one gets a self-loop at the end.
pub fn write(input: &Graph, destination: &Destination, progress: &dyn Progress) -> Result<()> {
    let (graph, labels) = (&input.edges, distinct(&input.labels));
    let mut has_edge = Bits::zeros(graph.vertex_count() as usize);
    graph.u().iter().chain(graph.v()).for_each(|&end| has_edge.set(end as usize));
    let lone: Vec<u32> =
        (0..graph.vertex_count()).filter(|&it| !has_edge.get(it as usize)).collect();
    let rows = graph.edge_count() + lone.len();
    write_pieces(destination, b"source,target,weight\n", rows, progress, |rows, out| {
        for row in rows {
            let lone = row.checked_sub(graph.edge_count()).map(|index| lone[index]);
            for end in lone.map_or_else(|| [graph.u()[row], graph.v()[row]], |it| [it, it]) {
                push_csv_label(out, labels.of(end));
                out.push(b',');
            }
            match lone {
                Some(_) => out.push(b'0'),
                None => push_weight(out, graph.weights(), row),
            }
            out.push(b'\n');
        }
    })
}
