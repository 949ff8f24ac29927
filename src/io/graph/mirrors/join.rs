//! Pairing mirrors wherever they are: a hash join, in buckets small enough for a core's cache.
//!
//! Each block sorts its arcs into buckets, each bucket finds its mirror copies, and each block
//! clears their flags. No two tasks write to the same memory.

use std::ops::Range;

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::{BLOCK_WORDS, Columns, Key};
use crate::model::{Weight, split_by_counts};

const ARCS_A_BUCKET: usize = 1 << 14;
/// With more, sorting a block would write to more cache lines at once than a core has.
const BUCKET_BITS: u32 = 12;
/// Buckets are joined in this many rounds, which share one scratch array.
const ROUNDS: usize = 2;

impl<W: Weight> Key<W> {
    /// `buckets` is a power of two.
    #[inline(always)]
    fn bucket(self, buckets: usize) -> usize {
        (self.hash() >> (64 - BUCKET_BITS)) as usize & (buckets - 1)
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Entry<W>
where
    W: Copy,
{
    key: Key<W>,
    /// Twice the arc's position in its block, plus one if u > v.
    place: u32,
}

/// One block's share of the work.
struct Block<'a, W> {
    arcs: Columns<'a, W>,
    unpaired: &'a [u64],
    /// How many of its arcs fall in the buckets before each, and last in all.
    starts: Vec<u32>,
}

/// The positions of one bucket's mirror copies, block by block.
struct Mirrors {
    positions: Vec<u32>,
    starts: Vec<usize>,
}

/// Clears in `kept` the mirror copies among the `count` arcs flagged in `unpaired`.
pub fn drop_mirrors<W: Weight>(arcs: Columns<W>, unpaired: &[u64], count: usize, kept: &mut [u64]) {
    let buckets = (count / ARCS_A_BUCKET).next_power_of_two().clamp(ROUNDS, 1 << BUCKET_BITS);
    let blocks: Vec<_> = (unpaired.par_chunks(BLOCK_WORDS).enumerate())
        .map(|(index, unpaired)| Block::count(arcs.block(index), unpaired, buckets))
        .collect();
    let rounds = || (0..ROUNDS).map(|it| it * buckets / ROUNDS..(it + 1) * buckets / ROUNDS);
    let largest = rounds().map(|round| blocks.iter().map(|block| block.room(&round)).sum()).max();
    let mut scratch: Vec<Entry<W>> = bytemuck::zeroed_vec(largest.unwrap_or(0));

    for round in rounds() {
        let rooms: Vec<_> = blocks.iter().map(|block| block.room(&round)).collect();
        let mut sorted = split_by_counts(&mut scratch, &rooms);
        sorted.par_iter_mut().zip(&blocks).for_each(|(out, block)| block.sort(&round, out));

        let join = |table: &mut Table<W>, bucket: usize| {
            let runs = blocks.iter().zip(&sorted);
            let runs = runs.map(|(block, sorted)| &sorted[block.run(&round, bucket)]);
            table.join(&runs.collect::<Vec<_>>())
        };
        let found: Vec<_> = round.clone().into_par_iter().map_init(Table::new, join).collect();

        kept.par_chunks_mut(BLOCK_WORDS).enumerate().for_each(|(block, kept)| {
            for Mirrors { positions, starts } in &found {
                for &position in &positions[starts[block]..starts[block + 1]] {
                    kept[position as usize / 64] &= !(1 << (position % 64));
                }
            }
        });
    }
}

impl<'a, W: Weight> Block<'a, W> {
    fn count(arcs: Columns<'a, W>, unpaired: &'a [u64], buckets: usize) -> Self {
        let block = Self { arcs, unpaired, starts: Vec::new() };
        let mut starts = vec![0; buckets + 1];
        block.for_each_entry(|entry| starts[entry.key.bucket(buckets)] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        Self { starts, ..block }
    }

    #[inline(always)]
    fn for_each_entry(&self, mut visit: impl FnMut(Entry<W>)) {
        let Columns { u, v, .. } = self.arcs;
        for (word, mut flags) in self.unpaired.iter().copied().enumerate() {
            while flags != 0 {
                let arc = word * 64 + flags.trailing_zeros() as usize;
                flags &= flags - 1;
                let place = 2 * arc as u32 + u32::from(u[arc] > v[arc]);
                visit(Entry { key: self.arcs.key(arc), place });
            }
        }
    }

    /// The entries of a round, and a spare one.
    fn room(&self, round: &Range<usize>) -> usize {
        (self.starts[round.end] - self.starts[round.start]) as usize + 1
    }

    /// Where a bucket lies among the round's sorted entries.
    fn run(&self, round: &Range<usize>, bucket: usize) -> Range<usize> {
        let start = |bucket: usize| (self.starts[bucket] - self.starts[round.start]) as usize;
        start(bucket)..start(bucket + 1)
    }

    /// Keeps the file's order within a bucket.
    fn sort(&self, round: &Range<usize>, sorted: &mut [Entry<W>]) {
        let buckets = self.starts.len() - 1;
        // Arcs of other rounds all land on the spare entry, which saves an unpredictable branch.
        let spare = sorted.len() as u32 - 1;
        let mut next = vec![spare; buckets];
        round.clone().for_each(|bucket| next[bucket] = self.run(round, bucket).start as u32);
        self.for_each_entry(|entry| {
            let next = &mut next[entry.key.bucket(buckets)];
            sorted[*next as usize] = entry;
            *next += u32::from(*next != spare);
        });
    }
}

/// Open addressing over whole keys: the hash only chooses where to look.
struct Table<W: Copy> {
    /// An index into `groups` plus one, or 0.
    slots: Vec<u32>,
    /// Each key, with how many more of its arcs so far had u < v than u > v.
    groups: Vec<(Key<W>, i64)>,
    positions: Vec<u32>,
}

impl<W: Weight> Table<W> {
    fn new() -> Self {
        Self { slots: Vec::new(), groups: Vec::new(), positions: Vec::new() }
    }

    /// `runs` are one bucket's entries, a run for each block.
    fn join(&mut self, runs: &[&[Entry<W>]]) -> Mirrors {
        let entries: usize = runs.iter().map(|run| run.len()).sum();
        let slot_count = (2 * entries).next_power_of_two().max(2);
        let shift = 64 - slot_count.ilog2();
        self.slots.clear();
        self.slots.resize(slot_count, 0);
        self.groups.clear();
        self.positions.resize(entries, 0);

        let (mut found, mut starts) = (0, vec![0]);
        for run in runs {
            for &Entry { key, place } in *run {
                let direction = 1 - 2 * i64::from(place & 1);
                let mut slot = (key.hash() << BUCKET_BITS >> shift) as usize;
                loop {
                    let Some(group) = self.slots[slot].checked_sub(1) else {
                        self.groups.push((key, direction));
                        self.slots[slot] = self.groups.len() as u32;
                        break;
                    };
                    let (other, balance) = &mut self.groups[group as usize];
                    if *other == key {
                        self.positions[found] = place / 2;
                        found += usize::from(*balance * direction < 0);
                        *balance += direction;
                        break;
                    }
                    slot = (slot + 1) & (slot_count - 1);
                }
            }
            starts.push(found);
        }
        Mirrors { positions: self.positions[..found].to_vec(), starts }
    }
}
