//! Weighted adjacency lists, as METIS takes them.

use std::ops::Range;

use mst_cluster_arrays::{BUCKET_BITS, Lists, tasks};

use crate::Quotient;

/// Symmetric, with no self-loops and no parallel edges.
pub struct Graph {
    /// An arc has its target in the high half and its weight in the low.
    arcs: Lists<u64>,
    pub loads: Vec<u64>,
    /// How many of the input's vertices each stands for.
    pub sizes: Vec<u32>,
}

/// Until it is sorted, an arc carries the low bits of its source above its weight.
const STAGED_WEIGHT_BITS: u32 = 32 - BUCKET_BITS;
const MOST_STAGED_WEIGHT: u32 = (1 << STAGED_WEIGHT_BITS) - 1;

impl Graph {
    /// Self-loops are dropped, and the weights of parallel edges are added.
    pub fn new(Quotient { edges, weights, loads, sizes }: Quotient) -> Self {
        let both_arcs = |edge: usize| {
            // Weights only steer the search, so an enormous one may be lowered.
            let weight = weights[edge].min(MOST_STAGED_WEIGHT.into()) as u32;
            let arc = |from: u32, to| (from, pack(to, from << STAGED_WEIGHT_BITS | weight));
            [arc(edges.u[edge], edges.v[edge]), arc(edges.v[edge], edges.u[edge])]
        };
        let arcs = Lists::build(
            edges.vertex_count as usize,
            &tasks(edges.u.len()),
            |task| task.clone().filter(|&edge| edges.u[edge] != edges.v[edge]).flat_map(both_arcs),
            |arc: u64| arc as u32 >> STAGED_WEIGHT_BITS,
            add_parallel_arcs,
        );
        Self { arcs, loads, sizes }
    }

    pub fn vertices(&self) -> Range<u32> {
        0..self.loads.len() as u32
    }

    pub fn edge_count(&self) -> usize {
        self.arcs.arc_count() / 2
    }

    /// Each neighbour, ascending, with the weight of the edge to it.
    #[inline]
    pub fn neighbours(&self, vertex: u32) -> impl ExactSizeIterator<Item = (u32, u32)> + use<'_> {
        self.arcs.of(vertex).iter().copied().map(unpack)
    }
}

#[inline]
fn pack(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
fn unpack(pair: u64) -> (u32, u32) {
    ((pair >> 32) as u32, pair as u32)
}

#[inline]
fn add_parallel_arcs(staged: &[u64], merged: &mut [u64]) -> usize {
    // No vertex has this number.
    let (mut last_target, mut total, mut kept) = (u32::MAX, 0u32, 0);
    for (target, weight) in staged.iter().copied().map(unpack) {
        let is_new = target != last_target;
        kept += usize::from(is_new);
        total = (weight & MOST_STAGED_WEIGHT).saturating_add(if is_new { 0 } else { total });
        merged[kept - 1] = pack(target, total);
        last_target = target;
    }
    kept
}
