//! Weighted adjacency lists: one level of the hierarchy.

use std::ops::Range;

use rayon::prelude::*;

use mst_cluster_arrays::{BUCKET_BITS, Lists, tasks};

use crate::tuning::BATCH_INPUTS;

/// Symmetric, with no self-loops and no parallel edges, as METIS requires. An arc has its target
/// in the high half and its weight in the low.
pub struct Adjacency(Lists<u64>);

pub struct Graph {
    pub adjacency: Adjacency,
    pub loads: Vec<u64>,
    /// How many of the input's vertices each stands for. None if that is one.
    pub sizes: Option<Vec<u32>>,
}

impl Graph {
    #[inline]
    pub fn size_of(&self, vertex: u32) -> u32 {
        self.sizes.as_ref().map_or(1, |sizes| sizes[vertex as usize])
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub weight: u32,
}

/// Until it is sorted, an arc carries the low bits of its source above its weight.
const STAGED_WEIGHT_BITS: u32 = 32 - BUCKET_BITS;
const MOST_STAGED_WEIGHT: u32 = (1 << STAGED_WEIGHT_BITS) - 1;

/// Both arcs of an edge, keyed by source. Weights only steer the search, so an enormous one may
/// be lowered.
#[inline]
fn staged_arcs(Edge { from, to, weight }: Edge) -> [(u32, u64); 2] {
    let weight = weight.min(MOST_STAGED_WEIGHT);
    let arc = |from: u32, to| (from, pack(to, from << STAGED_WEIGHT_BITS | weight));
    [arc(from, to), arc(to, from)]
}

impl Adjacency {
    /// `produce` gives one task's edges, the same whenever it is asked. Self-loops are dropped
    /// and the weights of parallel edges are added.
    pub fn build<'a, Task: Sync, Edges: Iterator<Item = Edge>>(
        vertex_count: usize,
        tasks: &'a [Task],
        produce: impl Fn(&'a Task) -> Edges + Sync,
    ) -> Self {
        let arcs = |task| produce(task).filter(|edge| edge.from != edge.to).flat_map(staged_arcs);
        let source = |arc: u64| arc as u32 >> STAGED_WEIGHT_BITS;
        Self(Lists::build(vertex_count, tasks, arcs, source, add_parallel_arcs))
    }

    pub fn vertices(&self) -> Range<u32> {
        0..self.vertex_count() as u32
    }

    pub fn vertex_count(&self) -> usize {
        self.0.vertex_count()
    }

    pub fn edge_count(&self) -> usize {
        self.0.arc_count() / 2
    }

    /// Each neighbour, ascending, with the weight of the edge to it.
    #[inline]
    pub fn neighbours(&self, vertex: u32) -> impl ExactSizeIterator<Item = (u32, u32)> + use<'_> {
        self.0.of(vertex).iter().copied().map(unpack)
    }

    /// Hands over the arcs that leave `vertices`, a batch at a time. Short lists cost a
    /// mispredicted branch each, which keeps cache misses from overlapping; one flat loop does not.
    pub fn for_each_batch(&self, vertices: Range<usize>, mut visit: impl FnMut(&mut [Edge])) {
        let batch_size = BATCH_INPUTS.min(self.0.bucket_len());
        let mut batch = Vec::new();
        let mut first = vertices.start;
        while first < vertices.end {
            // Aligned batches never span the gap between two buckets.
            let end = (first + 1).next_multiple_of(batch_size).min(vertices.end);
            let (offsets, arcs) = self.0.stretch(first, end - first);
            let arcs = arcs.iter().copied().map(unpack);
            batch.clear();
            batch.extend(arcs.map(|(to, weight)| Edge { from: 0, to, weight }));
            // Mark where each list starts; the running sum of the marks is the source.
            for offset in &offsets[1..] {
                if let Some(arc) = batch.get_mut(offset - offsets[0]) {
                    arc.from += 1;
                }
            }
            let mut from = first as u32;
            for arc in &mut batch {
                from += arc.from;
                arc.from = from;
            }
            visit(&mut batch);
            first = end;
        }
    }

    /// The weight of the edges between parts.
    pub fn cut(&self, part: &[u32]) -> u64 {
        let leaving = |vertices| {
            let is_cut = |arc: &Edge| part[arc.from as usize] != part[arc.to as usize];
            let cut_weight = |arc: &Edge| u64::from(arc.weight) * u64::from(is_cut(arc));
            let mut total = 0;
            self.for_each_batch(vertices, |arcs| total += arcs.iter().map(cut_weight).sum::<u64>());
            total
        };
        tasks(self.vertex_count()).into_par_iter().map(leaving).sum::<u64>() / 2
    }
}

#[inline]
pub fn pack(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
pub fn unpack(pair: u64) -> (u32, u32) {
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
