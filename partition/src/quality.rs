//! How good a partition is.

use rayon::prelude::*;

use crate::degrees::add;
use crate::tuning::BATCH_INPUTS;
use crate::{Cost, EdgeList, MAX_PARTS};

#[derive(Clone, Debug, PartialEq)]
pub struct Quality {
    /// Edges whose ends lie in different parts.
    pub cut_edges: u64,
    /// Bytes for each part, rounded up, and at most `u64::MAX`.
    pub loads: Vec<u64>,
    /// The heaviest load over the mean load, minus 1. Zero if nothing has any load.
    pub imbalance: f64,
}

/// # Panics
/// Unless `part` has one number below `parts` for each vertex.
pub fn quality(graph: EdgeList, part: &[u32], parts: u32, cost: Cost) -> Quality {
    assert_eq!(part.len(), graph.vertex_count as usize, "each vertex needs one part number");
    let no_counts = || vec![0u64; parts as usize];
    let vertices = (part.par_chunks(16 * MAX_PARTS as usize))
        .map(|part| {
            let mut vertices = no_counts();
            part.iter().for_each(|&part| vertices[part as usize] += 1);
            vertices
        })
        .reduce(no_counts, add);

    let count_edges = |(u, v): (&[u32], &[u32])| {
        let (mut cut, mut edge_ends) = (0, no_counts());
        let mut batch = Vec::new();
        for (u, v) in u.chunks(BATCH_INPUTS).zip(v.chunks(BATCH_INPUTS)) {
            // Looking parts up in a loop of their own lets the cache misses overlap.
            batch.extend(u.iter().zip(v).map(|(&u, &v)| (part[u as usize], part[v as usize])));
            for (here, there) in batch.drain(..) {
                cut += u64::from(here != there);
                edge_ends[here as usize] += 1;
                edge_ends[there as usize] += 1;
            }
        }
        (cut, edge_ends)
    };
    let (cut_edges, edge_ends) = (graph.thread_shares().map(count_edges))
        .reduce(|| (0, no_counts()), |a, b| (a.0 + b.0, add(a.1, b.1)));

    let times = |count: u64, bytes: u64| u128::from(count) * u128::from(bytes);
    let loads: Vec<u128> = (vertices.into_iter().zip(edge_ends))
        .map(|(count, ends)| times(count, cost.per_vertex) + times(ends, cost.per_edge).div_ceil(2))
        .collect();
    let total: u128 = loads.iter().sum();
    let heaviest = loads.iter().copied().max().unwrap_or(0);
    let excess = heaviest * u128::from(parts) - total;
    Quality {
        cut_edges,
        loads: loads.into_iter().map(|load| load.try_into().unwrap_or(u64::MAX)).collect(),
        imbalance: excess as f64 / total.max(1) as f64,
    }
}
