//! Numbering the vertices that a file only mentions: in the order of their ids or names.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use super::arcs::Arcs;
use crate::model::{AtomicBits, Labels, MAX_VERTICES};

/// Ends that one task handles.
const CHUNK: usize = 1 << 16;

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
        let ids = SortedIds::of(&wide.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        for (column, wide) in columns.iter_mut().zip(&wide) {
            column.copy_from_slice(&ids.ranks_of(wide));
        }
        return Ok(ids.into_ids());
    }

    let seen = AtomicBits::zeros(largest + 1);
    for column in columns.iter() {
        column.par_chunks(CHUNK).for_each(|ids| ids.iter().for_each(|&id| seen.set(id as usize)));
    }
    let seen = seen.into_bits();
    let ids = seen.gather(|id| id as i64);
    Arcs::check_sizes(ids.len() as u64, 0)?;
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
                for id in ids {
                    let (before, flags) = table[*id as usize / 32];
                    *id = before + (flags & !(u32::MAX << (*id % 32))).count_ones();
                }
            });
        }
    }
    Ok(ids)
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

/// `ids` are distinct and ascending.
pub fn labels_of(ids: Vec<i64>) -> Labels {
    first_if_consecutive(&ids)
        .map_or(Labels::Integers(ids), |first_id| Labels::Consecutive { first_id })
}

/// The distinct ids of some columns, however far apart.
pub struct SortedIds {
    ids: Vec<i64>,
    /// The rank at which each equal stretch of the ids' range starts, which shortens a search.
    starts: Vec<u32>,
    shift: u32,
}

impl SortedIds {
    pub fn of(columns: &[&[i64]]) -> Result<Self, String> {
        let mut ids = columns.concat();
        ids.par_sort_unstable();
        ids.dedup();
        ids.shrink_to_fit();
        Arcs::check_sizes(ids.len() as u64, 0)?;
        let range = ids.last().map_or(0, |last| last.abs_diff(ids[0]));
        let shift = (range / (ids.len() as u64).max(1)).max(1).ilog2();
        let mut starts = vec![0; (range >> shift) as usize + 2];
        ids.iter().for_each(|id| starts[(id.abs_diff(ids[0]) >> shift) as usize] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        Ok(Self { ids, starts, shift })
    }

    pub fn ranks_of(&self, column: &[i64]) -> Vec<u32> {
        let rank = |id: &i64| {
            let stretch = (id.abs_diff(self.ids[0]) >> self.shift) as usize;
            let (start, end) = (self.starts[stretch], self.starts[stretch + 1]);
            start + self.ids[start as usize..end as usize].partition_point(|it| it < id) as u32
        };
        column.par_iter().with_min_len(CHUNK).map(rank).collect()
    }

    pub fn into_ids(self) -> Vec<i64> {
        self.ids
    }
}

/// Gives names provisional numbers, from many threads.
pub struct Names {
    shards: Vec<Mutex<HashMap<Box<str>, u32>>>,
    count: AtomicU32,
}

impl Names {
    pub fn new() -> Self {
        Self { shards: (0..1024).map(|_| Mutex::default()).collect(), count: AtomicU32::new(0) }
    }

    /// `None` if there are too many.
    pub fn number(&self, name: &str) -> Option<u32> {
        let shard = &self.shards[XxHash3_64::oneshot(name.as_bytes()) as usize % self.shards.len()];
        let mut shard = shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&number) = shard.get(name) {
            return Some(number);
        }
        let next = |count| (count < MAX_VERTICES).then(|| count + 1);
        let number = self.count.fetch_update(Relaxed, Relaxed, next).ok()?;
        shard.insert(name.into(), number);
        Some(number)
    }

    /// Replaces provisional numbers by final ones, and returns the names. Those that differ only
    /// in how Unicode composes an accent look alike, and become one vertex.
    pub fn rank(self, columns: &mut [&mut [u32]]) -> Vec<String> {
        let entries = (self.shards.into_iter())
            .flat_map(|shard| shard.into_inner().unwrap_or_else(PoisonError::into_inner));
        let composed = |name: &str| -> Option<Box<str>> {
            (!unicode_normalization::is_nfc(name)).then(|| name.nfc().collect::<String>().into())
        };
        let mut entries: Vec<Entry> = entries
            .map(|(name, number)| Entry { composed: composed(&name), name, number })
            .collect();
        entries.par_sort_unstable_by(|a, b| a.order().cmp(&b.order()));

        let mut ranks = vec![0; entries.len()];
        let mut names = Vec::new();
        for alike in entries.chunk_by_mut(|a, b| a.order().0 == b.order().0) {
            alike.iter().for_each(|entry| ranks[entry.number as usize] = names.len() as u32);
            names.push(std::mem::take(&mut alike[0].name).into_string());
        }
        for column in columns {
            let renumber =
                |ends: &mut [u32]| ends.iter_mut().for_each(|it| *it = ranks[*it as usize]);
            column.par_chunks_mut(CHUNK).for_each(renumber);
        }
        names
    }
}

struct Entry {
    name: Box<str>,
    /// Only if it differs from the name.
    composed: Option<Box<str>>,
    number: u32,
}

impl Entry {
    fn order(&self) -> (&str, bool, &str) {
        (self.composed.as_deref().unwrap_or(&self.name), self.composed.is_some(), &self.name)
    }
}
