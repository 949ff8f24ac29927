//! Splits a graph into parts that need equal memory and have few edges between them.
//!
//! Every result is the same from run to run and for any number of threads, so separate
//! processes can each compute a partition and agree on it.

#![forbid(unsafe_code)]

mod assignment;
mod bisect;
mod buckets;
mod coarsen;
mod degrees;
mod file;
mod graph;
mod hash;
mod load;
mod multilevel;
mod quality;
mod ranges;
mod rebalance;
mod refine;
mod sample;
mod tuning;

use rayon::prelude::*;

pub use file::{FileError, parse_partition_file};
pub use quality::{Quality, quality};

/// The most parts there can be. Part numbers are below it.
pub const MAX_PARTS: u32 = 1 << 16;

/// An undirected graph, each edge once, in any direction and order. Parallel edges and
/// self-loops are allowed; a self-loop adds two to its vertex's degree.
#[derive(Clone, Copy, Debug)]
pub struct EdgeList<'a> {
    pub vertex_count: u32,
    pub u: &'a [u32],
    pub v: &'a [u32],
}

/// Bytes of memory. A vertex's load is `per_vertex + per_edge * degree / 2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    pub per_vertex: u64,
    pub per_edge: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the number of parts must be from 1 to {MAX_PARTS}, not {0}")]
    PartCount(u32),
    #[error("the edges have {u} first ends but {v} second ends")]
    UnpairedEnds { u: usize, v: usize },
    #[error("an edge names vertex {vertex}, but there are only {vertex_count} vertices")]
    NoSuchVertex { vertex: u32, vertex_count: u32 },
    #[error("METIS failed: {0}")]
    Metis(String),
}

/// The part of each vertex, from parallel coarsening, METIS on the coarsest graph and parallel
/// refinement. Where no small cut shows, or looking for one would take too much memory, the
/// parts are balanced ranges of vertices or of their clusters.
///
/// Parts exceed the mean load by at most 4%, unless single vertices are too heavy for that.
///
/// METIS draws on the C library's `rand`, which nothing else may call meanwhile. While it runs it
/// also takes over SIGTERM and SIGABRT, and it puts the old handlers back without their flags.
pub fn metis(graph: EdgeList, parts: u32, cost: Cost) -> Result<Vec<u32>, Error> {
    check(graph, parts)?;
    match trivial(graph, parts) {
        Some(part) => Ok(part),
        None => multilevel::partition(graph, parts, cost),
    }
}

/// The part of each vertex, in contiguous ranges. The heaviest is within 1% of the lightest
/// that ranges allow.
pub fn ranges(graph: EdgeList, parts: u32, cost: Cost) -> Result<Vec<u32>, Error> {
    check(graph, parts)?;
    Ok(trivial(graph, parts).unwrap_or_else(|| ranges::of_vertices(graph, parts, cost)))
}

fn check(graph: EdgeList, parts: u32) -> Result<(), Error> {
    let EdgeList { vertex_count, u, v } = graph;
    if !(1..=MAX_PARTS).contains(&parts) {
        return Err(Error::PartCount(parts));
    }
    if u.len() != v.len() {
        return Err(Error::UnpairedEnds { u: u.len(), v: v.len() });
    }
    let ends = u.par_chunks(tuning::TASK_ITEMS).chain(v.par_chunks(tuning::TASK_ITEMS));
    match ends.map(|ends| ends.iter().copied().fold(0, u32::max)).max() {
        Some(vertex) if vertex >= vertex_count => Err(Error::NoSuchVertex { vertex, vertex_count }),
        _ => Ok(()),
    }
}

fn trivial(graph: EdgeList, parts: u32) -> Option<Vec<u32>> {
    if parts == 1 {
        return Some(vec![0; graph.vertex_count as usize]);
    }
    (graph.vertex_count <= parts).then(|| (0..graph.vertex_count).collect())
}

impl EdgeList<'_> {
    /// One run of edges for each thread, for passes that keep large private counters.
    fn thread_shares(&self) -> impl ParallelIterator<Item = (&[u32], &[u32])> {
        let share = self.u.len().div_ceil(rayon::current_num_threads()).max(tuning::TASK_ITEMS);
        self.u.par_chunks(share).zip(self.v.par_chunks(share))
    }
}
