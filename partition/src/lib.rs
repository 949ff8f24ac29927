//! Splits a small graph, or the quotient of a large one, into parts that need equal memory and have
//! few edges between them. Coarsening and refinement run on a device, in the engine.
//!
//! Every result is the same from run to run and for any number of threads, so separate
//! processes can each compute a partition and agree on it.

#![forbid(unsafe_code)]

mod assignment;
mod bisect;
mod degrees;
mod file;
mod graph;
mod load;
mod problem;
mod ranges;
mod rebalance;
mod tuning;

use rayon::prelude::*;

use assignment::Assignment;
use graph::Graph;
use load::Limits;

pub use file::{FileError, parse_partition_file};
pub use problem::{Cost, EdgeList, Error, MAX_PARTS, Quotient};
pub use ranges::of_loads as ranges_of_loads;
pub use tuning::{MOST_SLACK_PERMILLE, SLACK_PERMILLE};

/// The part of each vertex, from recursive bisection by METIS.
///
/// Parts exceed the mean load by at most 4%, unless single vertices are too heavy for that.
pub fn metis(quotient: Quotient, parts: u32) -> Result<Vec<u32>, Error> {
    balanced(quotient, parts, |graph, limits| bisect::partition(graph, parts, limits))
}

/// `part`, brought within that limit at little cost to the cut.
pub fn rebalanced(quotient: Quotient, parts: u32, part: Vec<u32>) -> Result<Vec<u32>, Error> {
    balanced(quotient, parts, |graph, _| Ok(Assignment::new(graph, part, parts)))
}

fn balanced(
    quotient: Quotient,
    parts: u32,
    start: impl FnOnce(&Graph, Limits) -> Result<Assignment, Error> + Send,
) -> Result<Vec<u32>, Error> {
    check(quotient.edges, parts)?;
    if let Some(part) = trivial(quotient.edges, parts) {
        return Ok(part);
    }
    // From inside the pool, the many short parallel steps need not wake this thread.
    rayon::scope(|_| {
        let mut graph = Graph::new(quotient);
        load::cap_at_one_share(&mut graph.loads, parts);
        let limits = Limits::new(&graph.loads, &graph.sizes, parts);
        let mut assignment = start(&graph, limits)?;
        rebalance::rebalance(&graph, &mut assignment, limits);
        Ok(assignment.part)
    })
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
