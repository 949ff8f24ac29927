//! Giving names provisional numbers, from many threads.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rayon::prelude::*;
use twox_hash::XxHash3_64;

use super::names::rank_names;
use super::renumber::renumber;
use crate::model::{MAX_VERTICES, starts};

const SHARDS: usize = 64;

/// Names that are looked up together, so that a shard is locked once for many.
#[derive(Default)]
pub struct NameBatch {
    text: String,
    ends: Vec<usize>,
}

impl NameBatch {
    /// A good number of names for one.
    pub const FULL: usize = 1 << 14;

    #[inline]
    pub fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }

    fn get(&self, at: usize) -> &str {
        &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[at]]
    }
}

#[derive(Default)]
struct Shard {
    entries: HashTable<Entry>,
    text: String,
}

struct Entry {
    hash: u64,
    start: usize,
    length: u32,
    number: u32,
}

pub struct Names {
    shards: Vec<Mutex<Shard>>,
    count: AtomicU32,
    /// Unpredictable, so that no file can crowd the table. The final numbers do not depend on it.
    seed: u64,
}

impl Names {
    pub fn new() -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, count: AtomicU32::new(0), seed: RandomState::new().hash_one(0) }
    }

    /// Writes each name's number.
    pub fn number(&self, batch: &NameBatch, numbers: &mut [u32]) -> Result<(), String> {
        // The table itself uses the highest and the lowest bits.
        let shard_of = |hash: u64| (hash >> 40) as usize % SHARDS;
        let hash = |at| XxHash3_64::oneshot_with_seed(self.seed, batch.get(at).as_bytes());
        let (hashes, mut counts) =
            (Vec::from_iter((0..batch.ends.len()).map(hash)), vec![0; SHARDS]);
        hashes.iter().for_each(|&hash| counts[shard_of(hash)] += 1);
        let starts = starts(counts);
        let (mut order, mut next) = (vec![0; hashes.len()], starts.clone());
        for (at, &hash) in hashes.iter().enumerate() {
            order[next[shard_of(hash)]] = at;
            next[shard_of(hash)] += 1;
        }
        // Each batch begins at another shard, so that threads do not queue behind each other.
        let first = hashes.first().map_or(0, |&hash| shard_of(hash));
        for place in (first..SHARDS).chain(0..first) {
            let Shard { entries, text } =
                &mut *self.shards[place].lock().unwrap_or_else(PoisonError::into_inner);
            for &at in &order[starts[place]..starts[place + 1]] {
                let (name, hash) = (batch.get(at), hashes[at]);
                let is_it = |it: &Entry| {
                    it.hash == hash
                        && text.as_bytes()[it.start..][..it.length as usize] == *name.as_bytes()
                };
                numbers[at] = match entries.find(hash, is_it) {
                    Some(entry) => entry.number,
                    None => {
                        let (number, start) = (self.next_number()?, text.len());
                        let length =
                            name.len().try_into().map_err(|_| "a name is over 4 GiB long")?;
                        text.push_str(name);
                        entries.insert_unique(hash, Entry { hash, start, length, number }, |it| {
                            it.hash
                        });
                        number
                    }
                };
            }
        }
        Ok(())
    }

    fn next_number(&self) -> Result<u32, String> {
        let number =
            self.count.fetch_update(Relaxed, Relaxed, |it| (it < MAX_VERTICES).then(|| it + 1));
        number.map_err(|_| format!("there are more than the limit of {MAX_VERTICES} vertices"))
    }

    /// By their provisional numbers.
    pub fn into_list(self) -> Vec<String> {
        let listed = |shard: Mutex<Shard>| {
            let Shard { entries, text } =
                shard.into_inner().unwrap_or_else(PoisonError::into_inner);
            Vec::from_iter(
                entries
                    .iter()
                    .map(|it| (it.number, text[it.start..][..it.length as usize].to_owned())),
            )
        };
        let shards: Vec<_> = self.shards.into_par_iter().map(listed).collect();
        let mut names = vec![String::new(); self.count.into_inner() as usize];
        shards.into_iter().flatten().for_each(|(number, name)| names[number as usize] = name);
        names
    }

    /// Replaces provisional numbers by final ones, and returns the names.
    pub fn rank(self, columns: &mut [&mut [u32]]) -> Vec<String> {
        let (names, ranks) = rank_names(self.into_list());
        renumber(columns, &ranks);
        names
    }
}
