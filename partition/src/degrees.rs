//! Degrees counted straight from an edge list.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::EdgeList;
use crate::tuning::PRIVATE_COUNTERS;

/// The sum of the degrees in each block of `2^block_bits` vertices.
pub fn of_blocks(graph: EdgeList, block_bits: u32) -> Vec<u64> {
    let blocks = (graph.vertex_count as usize).div_ceil(1 << block_bits);
    let count = |(u, v): (&[u32], &[u32])| {
        let mut degrees = vec![0; blocks];
        for (u, v) in u.iter().zip(v) {
            degrees[(u >> block_bits) as usize] += 1;
            degrees[(v >> block_bits) as usize] += 1;
        }
        degrees
    };
    graph.thread_shares().map(count).reduce_with(add).unwrap_or_else(|| vec![0; blocks])
}

/// The degrees of the vertices to which `slot_of` gives one of `slots` places.
pub fn of_chosen(
    graph: EdgeList,
    slots: usize,
    slot_of: impl Fn(u32) -> Option<usize> + Sync,
) -> Vec<u64> {
    let degrees: Vec<_> = (0..slots).into_par_iter().map(|_| AtomicU64::new(0)).collect();
    let publish = |(slot, count): (usize, u64)| {
        if count > 0 {
            degrees[slot].fetch_add(count, Relaxed);
        }
    };
    graph.thread_shares().for_each(|(u, v)| {
        let mut recent = vec![(0, 0); PRIVATE_COUNTERS];
        for slot in u.iter().chain(v).filter_map(|&end| slot_of(end)) {
            let counter = &mut recent[slot % PRIVATE_COUNTERS];
            if counter.0 != slot {
                publish(std::mem::replace(counter, (slot, 0)));
            }
            counter.1 += 1;
        }
        recent.into_iter().for_each(publish);
    });
    degrees.into_iter().map(AtomicU64::into_inner).collect()
}

/// Adds counters place by place.
fn add(mut totals: Vec<u64>, more: Vec<u64>) -> Vec<u64> {
    totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
    totals
}
