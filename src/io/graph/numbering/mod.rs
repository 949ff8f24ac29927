//! Numbering the vertices that a file only mentions: in the order of their ids or names.

mod name_table;
mod names;
mod renumber;
mod sparse;

use std::cell::Cell;

use rayon::prelude::*;

use crate::io::limits;
use crate::model::{AtomicBits, for_each_prefetched};
pub use name_table::{NameBatch, Names};
pub use names::{ids_written_two_ways, look_alikes, rank_names, trim_twins};
use renumber::CHUNK;
pub use renumber::renumber;
pub use sparse::rank_sparse_ids;

/// Replaces each id by its rank among the distinct ids, and returns those.
pub fn rank_small_ids(columns: &mut [&mut [u32]]) -> Result<Vec<i64>, String> {
    let ends: usize = columns.iter().map(|column| column.len()).sum();
    let largest = (columns.iter())
        .filter_map(|column| column.par_chunks(CHUNK).map(largest_of).max())
        .max()
        .map_or(0, |id| id as usize);
    // Beyond this, a flag for each possible id takes more room than the ends do.
    if largest > 16 * ends {
        let wide: Vec<Vec<i64>> =
            columns.iter().map(|column| column.iter().map(|&id| id.into()).collect()).collect();
        return rank_sparse_ids(&wide.iter().map(Vec::as_slice).collect::<Vec<_>>(), columns);
    }

    let seen = AtomicBits::zeros(largest + 1);
    for column in columns.iter() {
        column.par_chunks(CHUNK).for_each(|ids| ids.iter().for_each(|&id| seen.set(id as usize)));
    }
    let seen = seen.into_bits();
    let ids = seen.gather(|id| id as i64);
    limits::check_sizes(ids.len() as u64, 0)?;
    let mut apply = |rank: &(dyn Fn(&mut [u32]) + Sync)| {
        columns.iter_mut().for_each(|column| column.par_chunks_mut(CHUNK).for_each(rank));
    };
    match first_if_consecutive(&ids) {
        Some(0) => {}
        Some(first) => apply(&|ids| ids.iter_mut().for_each(|id| *id -= first as u32)),
        None => {
            // Each half word beside the count before it, so that a rank costs one cache line.
            let halves = seen.words().iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
            let count = |before: &mut u32, flags: u32| {
                Some((std::mem::replace(before, *before + flags.count_ones()), flags))
            };
            let table: Vec<(u32, u32)> = halves.scan(0, count).collect();
            apply(&|ids| {
                let ids = Cell::from_mut(ids).as_slice_of_cells();
                let entry = |at: usize| &table[ids[at].get() as usize / 32];
                for_each_prefetched(ids.len(), entry, |at| {
                    let (before, flags) = entry(at);
                    ids[at]
                        .set(before + (flags & !(u32::MAX << (ids[at].get() % 32))).count_ones());
                });
            });
        }
    }
    Ok(ids)
}

/// The distinct ids in order, and each given one's place among them.
pub fn rank_ids(ids: &[i64]) -> (Vec<i64>, Vec<u32>) {
    let mut distinct = ids.to_vec();
    // This sort merges lists that are in order already.
    distinct.par_sort();
    distinct.dedup();
    let ranks =
        ids.par_iter().map(|id| distinct.partition_point(|other| other < id) as u32).collect();
    (distinct, ranks)
}

fn largest_of(ids: &[u32]) -> u32 {
    ids.iter().fold(0, |largest, &id| largest.max(id))
}

fn first_if_consecutive(ids: &[i64]) -> Option<i64> {
    match ids {
        [] | [_] => Some(ids.first().copied().unwrap_or(0)),
        [first, .., last] => (last.abs_diff(*first) == ids.len() as u64 - 1).then_some(*first),
    }
}
