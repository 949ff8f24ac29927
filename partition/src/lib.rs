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
mod load;
mod multilevel;
mod problem;
mod quality;
mod ranges;
mod rebalance;
mod refine;
mod sample;
mod tuning;

use rayon::prelude::*;

pub use file::{FileError, parse_partition_file};
pub use problem::{Cost, EdgeList, Error, MAX_PARTS};
pub use quality::{Quality, quality};

/// The part of each vertex, from parallel coarsening, METIS on the coarsest graph and parallel
/// refinement. Where no small cut shows, or looking for one would take too much memory, the
/// parts are balanced ranges of vertices or of their clusters.
///
/// Parts exceed the mean load by at most 4%, unless single vertices are too heavy for that.
///
/// METIS draws on the C library's `rand`, which nothing else may call meanwhile.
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
