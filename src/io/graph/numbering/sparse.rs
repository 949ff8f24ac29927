//! Ranking ids that lie far apart, through a hash table that threads fill together.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::renumber::{CHUNK, renumber};
use crate::io::limits;
use crate::model::{atomic_zeros, for_each_prefetched, mix};

/// One distinct id in this many is counted to size the table.
const SAMPLED: u64 = 256;
/// A longer search means that the table is too small.
const MOST_PROBES: usize = 1000;

/// Writes to `ranks` the rank of each id among the distinct ids, and returns those.
pub fn rank_sparse_ids(columns: &[&[i64]], ranks: &mut [&mut [u32]]) -> Result<Vec<i64>, String> {
    // Unpredictable, so that no file can crowd the table. The ranks do not depend on it.
    let seed = RandomState::new().hash_one(0);
    let mut expected = estimate_distinct(columns, seed);
    let table = loop {
        limits::check_sizes(expected as u64, 0)?;
        let table = Table { slots: atomic_zeros((2 * expected).min(u32::MAX as usize) + 1), seed };
        let insert = |(ids, slots): (&[i64], &mut [u32])| table.insert_all(ids, slots);
        let fits = (columns.iter().zip(&mut *ranks))
            .all(|(ids, slots)| ids.par_chunks(CHUNK).zip(slots.par_chunks_mut(CHUNK)).all(insert));
        if fits {
            break table;
        }
        expected *= 2;
    };

    let mut entries: Vec<(i64, u32)> = table.entries().collect();
    drop(table.slots);
    limits::check_sizes(entries.len() as u64, 0)?;
    let mut rank_of_slot = vec![0; entries.last().map_or(0, |&(_, slot)| slot as usize + 1)];
    entries.par_sort_unstable_by_key(|&(id, _)| id);
    (0..).zip(&entries).for_each(|(rank, &(_, slot))| rank_of_slot[slot as usize] = rank);
    renumber(ranks, &rank_of_slot);
    Ok(entries.into_iter().map(|(id, _)| id).collect())
}

/// Nearly always a little too many.
fn estimate_distinct(columns: &[&[i64]], seed: u64) -> usize {
    let sample = |ids: &[i64]| -> Vec<i64> {
        ids.iter().copied().filter(|&id| mix(id as u64 ^ seed).is_multiple_of(SAMPLED)).collect()
    };
    let pieces =
        columns.iter().flat_map(|ids| ids.par_chunks(CHUNK).map(sample).collect::<Vec<_>>());
    let mut sampled: Vec<i64> = pieces.flatten().collect();
    sampled.par_sort_unstable();
    sampled.dedup();
    (sampled.len() + 8) * SAMPLED as usize
}

/// A slot holds an id, or 0 if it is free. The last is set aside to flag the id 0.
struct Table {
    slots: Vec<AtomicU64>,
    seed: u64,
}

impl Table {
    /// Notes the slot of each id. False if the table is too full.
    fn insert_all(&self, ids: &[i64], slots: &mut [u32]) -> bool {
        let last = self.slots.len() - 1;
        for (&id, home) in ids.iter().zip(&mut *slots) {
            *home = (((mix(id as u64 ^ self.seed) >> 32) * last as u64) >> 32) as u32;
        }
        let slots = std::cell::Cell::from_mut(slots).as_slice_of_cells();
        let mut fits = true;
        let insert = |index: usize| {
            match fits.then(|| self.insert(ids[index] as u64, slots[index].get() as usize)) {
                Some(Some(slot)) => slots[index].set(slot as u32),
                _ => fits = false,
            };
        };
        for_each_prefetched(ids.len(), |index| &self.slots[slots[index].get() as usize], insert);
        fits
    }

    #[inline(always)]
    fn insert(&self, id: u64, mut slot: usize) -> Option<usize> {
        let last = self.slots.len() - 1;
        if id == 0 {
            self.slots[last].store(1, Relaxed);
            return Some(last);
        }
        for _ in 0..MOST_PROBES {
            let held = match self.slots[slot].load(Relaxed) {
                0 => self.slots[slot].compare_exchange(0, id, Relaxed, Relaxed).err().unwrap_or(id),
                held => held,
            };
            if held == id {
                return Some(slot);
            }
            slot = if slot + 1 == last { 0 } else { slot + 1 };
        }
        None
    }

    /// Each id and its slot, by slot.
    fn entries(&self) -> impl Iterator<Item = (i64, u32)> {
        let last = self.slots.len() - 1;
        let held = self.slots.iter().map(|slot| slot.load(Relaxed)).enumerate();
        let id = move |slot, held| if slot == last { 0 } else { held as i64 };
        held.filter(|&(_, held)| held != 0).map(move |(slot, held)| (id(slot, held), slot as u32))
    }
}
