//! Splits a graph into parts that need equal memory and have few edges between them.
//!
//! Every result is the same from run to run and for any number of threads, so separate
//! processes can each compute a partition and agree on it.

#![forbid(unsafe_code)]

mod assignment;
mod bisect;
mod coarsen;
mod degrees;
mod file;
mod graph;
mod hash;
mod input;
mod load;
mod multilevel;
mod problem;
mod ranges;
mod rebalance;
mod refine;
mod tuning;

use rayon::prelude::*;

pub use file::{FileError, parse_partition_file};
pub use problem::{Cost, EdgeList, Error, MAX_PARTS, Quotient, Split};
pub use ranges::of_loads as ranges_of_loads;

/// The part of each vertex, from parallel coarsening, METIS on the coarsest graph and parallel
/// refinement. Where no small cut shows, the parts
/// are balanced ranges of vertices or of their clusters.
///
/// Parts exceed the mean load by at most 4%, unless single vertices are too heavy for that.
pub fn metis(graph: EdgeList, parts: u32, cost: Cost) -> Result<Split, Error> {
    split(graph, parts, || input::of_edges(graph, cost))
}

/// The same for a graph whose vertices and edges stand for many.
pub fn metis_of_quotient(quotient: Quotient, parts: u32) -> Result<Split, Error> {
    split(quotient.edges, parts, || input::of_quotient(quotient))
}

fn split(
    edges: EdgeList,
    parts: u32,
    finest: impl FnOnce() -> graph::Graph + Send,
) -> Result<Split, Error> {
    check(edges, parts)?;
    match trivial(edges, parts) {
        Some(part) => Ok(Split { part, is_by_metis: false }),
        // From inside the pool, its many short parallel steps need not wake this thread.
        None => rayon::scope(|_| multilevel::split(finest(), parts)),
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
