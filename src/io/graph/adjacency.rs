//! Each vertex's arcs, for the formats that list them in 32-bit integers.

use rayon::prelude::*;

use crate::io::output::Destination;
use crate::model::{Edges, Lists, Weights, tasks};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub struct Arc {
    pub source: u32,
    pub target: u32,
    pub weight: i32,
}

pub fn cannot_write(destination: &Destination, why: &str) -> Error {
    let path = destination.path().display();
    Error::refused(format!(
        "cannot write {path}: {why}; write a .gr, .mtx, .csv or .h5 file instead"
    ))
}

/// Each edge both ways, by target and weight. Equal arcs become one unless `keeps_copies`.
pub fn sorted_arcs(
    graph: &Edges,
    format: &str,
    keeps_copies: bool,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<Lists<Arc>> {
    progress.begin("Sorting", Amount::Unknown);
    let refuse = |why: String| Err(cannot_write(destination, &why));
    let (vertices, arc_count) = (graph.vertex_count(), 2 * graph.edge_count());
    if i32::try_from(vertices).is_err() || i32::try_from(arc_count).is_err() {
        return refuse(format!(
            "{format} counts in 32-bit integers, which cannot hold {vertices} vertices and \
             {arc_count} arcs"
        ));
    }
    let weight_of = |edge: usize| match graph.weights() {
        Weights::U32(weights) => i32::try_from(weights[edge]).ok(),
        Weights::I64(weights) => i32::try_from(weights[edge]).ok(),
        Weights::F64(weights) => {
            Some(weights[edge] as i32).filter(|&it| weights[edge] == f64::from(it))
        }
    };
    let edges = (0..graph.edge_count()).into_par_iter();
    if let Some(edge) = edges.find_first(|&edge| weight_of(edge).is_none()) {
        let weight = crate::with_weights!(graph.weights(), all => format!("{:?}", all[edge]));
        return refuse(format!("{format} weights are 32-bit integers, which cannot hold {weight}"));
    }
    let both_ways = |edge: usize| {
        let (u, v, weight) = (graph.u()[edge], graph.v()[edge], weight_of(edge).unwrap_or(0));
        [(u, v), (v, u)].map(|(source, target)| (source, Arc { source, target, weight }))
    };
    let keep = |sorted: &[Arc], kept: &mut [Arc]| {
        let copies = sorted.chunk_by(|a, b| !keeps_copies && a == b);
        copies.zip(kept).map(|(equal, slot)| *slot = equal[0]).count()
    };
    let arcs = |edges: &std::ops::Range<usize>| edges.clone().flat_map(both_ways);
    Ok(Lists::build(vertices as usize, &tasks(graph.edge_count()), arcs, |arc| arc.source, keep))
}
