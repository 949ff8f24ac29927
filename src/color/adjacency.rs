//! Neighbour lists (CSR).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::tuning::CPU_TASK;
use crate::model::{Graph, Groups, atomic_zeros, split_by_counts, starts};

/// Either a whole graph, symmetric and simple, or a batch: vertices that list only the neighbours
/// that outrank them. In a batch, end `vertex_count + c` stands for a neighbour that has colour `c`.
#[derive(Debug)]
pub struct Adjacency {
    offsets: Vec<usize>,
    neighbours: Vec<u32>,
    /// How many colours a batch's ends stand for.
    known_colors: Option<u32>,
}

impl Adjacency {
    /// Lists each edge both ways, without self-loops and repeats.
    pub fn of(graph: &Graph) -> Self {
        const MOST_STRETCHES: usize = 1024;
        let (vertices, ends) = (graph.vertex_count() as usize, [graph.u(), graph.v()]);
        let arc = |arc: usize| (ends[arc % 2][arc / 2], ends[1 - arc % 2][arc / 2]);
        // Arcs are first dealt to stretches of vertices, each then sorted by one thread, in cache.
        let shift = vertices.div_ceil(MOST_STRETCHES).next_power_of_two().ilog2().max(6);
        let stretches = vertices.div_ceil(1 << shift);
        let arcs = Groups::new(2 * graph.edge_count(), stretches, |index| match arc(index) {
            (from, to) if from == to => u32::MAX,
            (from, _) => from >> shift,
        });
        let mut degrees = vec![0; vertices];
        let list = |(stretch, degrees): (usize, &mut [usize])| {
            let pairs = arcs.gather(stretch, |index| <[u32; 2]>::from(arc(index)));
            distinct_ends(&pairs, stretch << shift, degrees)
        };
        let lists: Vec<Vec<u32>> =
            degrees.par_chunks_mut(1 << shift).enumerate().map(list).collect();
        drop(arcs);

        let lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
        let mut neighbours = vec![0; lengths.iter().sum()];
        let pieces = split_by_counts(&mut neighbours, &lengths).into_par_iter().zip(lists);
        pieces.for_each(|(piece, list)| piece.copy_from_slice(&list));
        Self { offsets: starts(degrees), neighbours, known_colors: None }
    }

    /// `ends` gives a vertex's `lengths[vertex]` ends, each below `lengths.len() + known_colors`
    /// and above the vertex's own number.
    pub(super) fn batch(
        lengths: Vec<usize>,
        known_colors: u32,
        ends: impl Fn(usize, &mut dyn FnMut(u32)) + Sync,
    ) -> Self {
        let (limit, offsets) = (lengths.len() + known_colors as usize, starts(lengths));
        let neighbours: Vec<AtomicU32> = atomic_zeros(offsets[offsets.len() - 1]);
        offsets.par_windows(2).enumerate().with_min_len(CPU_TASK / 16).for_each(
            |(vertex, range)| {
                let mut slots = neighbours[range[0]..range[1]].iter();
                ends(vertex, &mut |end| {
                    assert!((vertex + 1..limit).contains(&(end as usize)));
                    slots.next().expect("the ends were counted").store(end, Relaxed);
                });
                assert!(slots.next().is_none());
            },
        );
        let neighbours = neighbours.into_iter().map(AtomicU32::into_inner).collect();
        Self { offsets, neighbours, known_colors: Some(known_colors) }
    }

    pub fn vertex_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn arc_count(&self) -> usize {
        self.neighbours.len()
    }

    #[inline]
    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]]
    }

    pub(super) fn is_whole(&self) -> bool {
        self.known_colors.is_none()
    }

    pub(super) fn known_colors(&self) -> u32 {
        self.known_colors.unwrap_or(0)
    }

    pub(super) fn arrays(&self) -> (&[usize], &[u32]) {
        (&self.offsets, &self.neighbours)
    }

    pub(super) fn degrees(&self) -> impl IndexedParallelIterator<Item = u32> {
        self.offsets.par_windows(2).with_min_len(CPU_TASK).map(|range| (range[1] - range[0]) as u32)
    }
}

/// The distinct far ends of arcs from the vertices `first..`, vertex by vertex, and their counts.
fn distinct_ends(arcs: &[[u32; 2]], first: usize, degrees: &mut [usize]) -> Vec<u32> {
    arcs.iter().for_each(|&[from, _]| degrees[from as usize - first] += 1);
    let mut next = starts(degrees.to_vec());
    let mut ends = vec![0; arcs.len()];
    for &[from, to] in arcs {
        let slot = &mut next[from as usize - first];
        ends[*slot] = to;
        *slot += 1;
    }
    let (mut start, mut kept) = (0, 0);
    for (degree, stop) in degrees.iter_mut().zip(next) {
        ends[start..stop].sort_unstable();
        let kept_before = kept;
        for index in start..stop {
            if kept == kept_before || ends[index] != ends[kept - 1] {
                ends[kept] = ends[index];
                kept += 1;
            }
        }
        (*degree, start) = (kept - kept_before, stop);
    }
    ends.truncate(kept);
    ends
}
