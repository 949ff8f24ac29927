//! Each vertex's arcs, for the formats that list them in 32-bit integers.

use rayon::prelude::*;

use crate::io::output::Destination;
use crate::model::{Graph, Weights};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};

#[derive(PartialEq, Eq)]
pub struct Arc {
    pub source: u32,
    pub target: u32,
    pub weight: i32,
}

pub fn cannot_write(destination: &Destination, why: &str) -> Error {
    let path = destination.path().display();
    Error::Refused(format!(
        "cannot write {path}: {why}; write a .gr, .mtx, .csv or .h5 file instead"
    ))
}

/// Each edge both ways, by source, target and weight.
pub fn sorted_arcs(
    graph: &Graph,
    format: &str,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<Vec<Arc>> {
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
    let arc = |index: usize| {
        let (edge, side) = (index / 2, index % 2);
        let ends = [graph.u()[edge], graph.v()[edge]];
        Arc { source: ends[side], target: ends[1 - side], weight: weight_of(edge).unwrap_or(0) }
    };
    let mut arcs: Vec<Arc> = (0..arc_count).into_par_iter().map(arc).collect();
    arcs.par_sort_unstable_by_key(|it| {
        (u64::from(it.source) << 32 | u64::from(it.target), it.weight)
    });
    Ok(arcs)
}
