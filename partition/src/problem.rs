//! What is to be partitioned, and what can go wrong.

use rayon::prelude::*;

use crate::tuning;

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

/// A graph whose vertices and edges may each stand for many. Its loads are positive, and their sum is below 2^60.
pub struct Quotient<'a> {
    pub edges: EdgeList<'a>,
    /// How many of the original edges each edge stands for.
    pub weights: &'a [u64],
    pub loads: Vec<u64>,
    /// How many of the original vertices each vertex stands for.
    pub sizes: Vec<u32>,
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

impl EdgeList<'_> {
    /// One run of edges for each thread, for passes that keep large private counters.
    pub(crate) fn thread_shares(&self) -> impl ParallelIterator<Item = (&[u32], &[u32])> {
        let share = self.u.len().div_ceil(rayon::current_num_threads()).max(tuning::TASK_ITEMS);
        self.u.par_chunks(share).zip(self.v.par_chunks(share))
    }
}
