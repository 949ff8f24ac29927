//! Numbering vertices that have names.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use super::renumber::{CHUNK, renumber};
use super::sparse::rank_sparse_ids;
use crate::io::table::cells;
use crate::model::{MAX_VERTICES, for_each_prefetched};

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

    /// Replaces provisional numbers by final ones, and returns the names.
    pub fn rank(self, columns: &mut [&mut [u32]]) -> Vec<String> {
        let mut names = vec![String::new(); self.count.into_inner() as usize];
        let entries = self
            .shards
            .into_iter()
            .flat_map(|shard| shard.into_inner().unwrap_or_else(PoisonError::into_inner));
        entries.for_each(|(name, number)| names[number as usize] = name.into());
        let (names, ranks) = rank_names(names);
        renumber(columns, &ranks);
        names
    }
}

/// The distinct names in order, and each given one's place among them. Those that differ only in how
/// Unicode composes an accent look alike, and are one.
pub fn rank_names(names: Vec<String>) -> (Vec<String>, Vec<u32>) {
    let composed = |name: &str| {
        (!unicode_normalization::is_nfc(name)).then(|| name.nfc().collect::<String>().into())
    };
    let entry = |(number, name): (usize, String)| {
        let composed: Option<Box<str>> = composed(&name);
        let mut start = [0; 16];
        start
            .iter_mut()
            .zip(composed.as_deref().unwrap_or(&name).bytes())
            .for_each(|(to, from)| *to = from);
        Entry { start: u128::from_be_bytes(start), composed, name, number }
    };
    let mut entries: Vec<Entry> = names.into_par_iter().enumerate().map(entry).collect();
    entries
        .par_sort_unstable_by(|a, b| a.start.cmp(&b.start).then_with(|| a.order().cmp(&b.order())));

    let (mut names, mut ranks) = (Vec::new(), vec![0; entries.len()]);
    for alike in entries.chunk_by_mut(|a, b| a.start == b.start && a.order().0 == b.order().0) {
        alike.iter().for_each(|entry| ranks[entry.number] = names.len() as u32);
        names.push(std::mem::take(&mut alike[0].name));
    }
    (names, ranks)
}

/// The distinct names in no order, and each given one's place among them. Their hashes are ranked as ids
/// are, which is far quicker than looking up each name.
pub fn distinct_names<S: AsRef<str> + Sync>(
    columns: [&[S]; 2],
) -> Result<(Vec<String>, [Vec<u32>; 2]), String> {
    loop {
        let seed = RandomState::new().hash_one(0);
        let hash = |name: &S| XxHash3_64::oneshot_with_seed(seed, name.as_ref().as_bytes()) as i64;
        let hashes = columns.map(|names| names.par_iter().map(hash).collect::<Vec<_>>());
        let mut places = columns.map(|names| vec![0; names.len()]);
        let count = rank_sparse_ids(
            &[&hashes[0], &hashes[1]],
            &mut places.each_mut().map(Vec::as_mut_slice),
        )?
        .len();
        let names: Vec<OnceLock<String>> =
            (0..count).into_par_iter().map(|_| OnceLock::new()).collect();
        let agree = |(given, places): (&[S], &[u32])| {
            let (name, mut all_agree) = (|at: usize| &names[places[at] as usize], true);
            for_each_prefetched(given.len(), name, |at| {
                all_agree &=
                    name(at).get_or_init(|| given[at].as_ref().into()) == given[at].as_ref();
            });
            all_agree
        };
        // If two names share a hash, another seed will part them.
        if columns
            .iter()
            .zip(&places)
            .all(|(given, places)| given.par_chunks(CHUNK).zip(places.par_chunks(CHUNK)).all(agree))
        {
            return Ok((names.into_iter().filter_map(OnceLock::into_inner).collect(), places));
        }
    }
}

struct Entry {
    /// The first bytes, which settle most comparisons without a look at the name.
    start: u128,
    name: String,
    /// Only if it differs from the name.
    composed: Option<Box<str>>,
    number: usize,
}

impl Entry {
    fn order(&self) -> (&str, bool, &str) {
        (self.composed.as_deref().unwrap_or(&self.name), self.composed.is_some(), &self.name)
    }
}

/// The value of `7`, or of `7.0` or `7e+00`, which pandas and R write from a column of floats.
fn whole_number(name: &str) -> Option<i64> {
    let is_float = |_: &f64| {
        let (digits, fraction) = name.split_once('.').unwrap_or((name, ""));
        let is_plain = |text: &str| cells::id(text.as_bytes()).is_some();
        name.contains("e+") || (is_plain(digits) && fraction == "0")
    };
    cells::id(name.as_bytes()).or_else(|| {
        let value = name.parse::<f64>().ok().filter(is_float)?;
        (value.fract() == 0.0 && value.abs() < (1u64 << 53) as f64).then_some(value as i64)
    })
}

/// Each name's value, if all are whole numbers and two have the same.
pub fn ids_written_two_ways(names: &[String]) -> Option<Vec<i64>> {
    let ids: Vec<i64> = names.iter().map(|name| whole_number(name)).collect::<Option<_>>()?;
    (HashSet::<&i64>::from_iter(&ids).len() < ids.len()).then_some(ids)
}

/// Two names that differ only in letter case, in letter width or in a final full stop.
pub fn look_alikes(names: &[String]) -> Option<[&str; 2]> {
    let outline = |name: &&String| match name.trim_end_matches('.') {
        name if name.is_ascii() => XxHash3_64::oneshot(name.to_ascii_lowercase().as_bytes()),
        name => XxHash3_64::oneshot(String::from_iter(name.nfkc()).to_lowercase().as_bytes()),
    };
    let mut outlines: Vec<u64> = names.par_iter().map(|name| outline(&name)).collect();
    outlines.par_sort_unstable();
    let &[shared, _] = outlines.array_windows().find(|[a, b]| a == b)?;
    let mut alike = names.iter().filter(|name| outline(name) == shared);
    Some([alike.next()?, alike.next()?])
}
