//! Neighbour lists (CSR).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::tuning::CPU_TASK;
use crate::model::{Edges, Lists, atomic_zeros, starts, tasks};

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
    pub fn of(graph: &Edges) -> Self {
        let (tasks, u, v) = (tasks(graph.edge_count()), graph.u(), graph.v());
        let arc = |from: u32, to: u32| (from, u64::from(from) << 32 | u64::from(to));
        let arcs = |edges: &std::ops::Range<usize>| {
            let ends = u[edges.clone()].iter().zip(&v[edges.clone()]);
            ends.filter(|(u, v)| u != v).flat_map(move |(&u, &v)| [arc(u, v), arc(v, u)])
        };
        let distinct = |sorted: &[u64], kept: &mut [u64]| {
            sorted.chunk_by(u64::eq).zip(kept).map(|(equal, slot)| *slot = equal[0]).count()
        };
        let source = |arc: u64| (arc >> 32) as u32;
        let lists = Lists::build(graph.vertex_count() as usize, &tasks, arcs, source, distinct);
        let (offsets, neighbours) = lists.packed(|arc| arc as u32);
        Self { offsets, neighbours, known_colors: None }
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
