//! Numbering vertices that have names.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use super::renumber;
use crate::model::MAX_VERTICES;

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
        renumber(columns, &ranks);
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

/// Two names that differ only in letter case, in letter width or in a final full stop.
pub fn look_alike(names: &[String]) -> Option<[&str; 2]> {
    let outline = |name: &String| {
        let name = name.trim_end_matches('.');
        let folded = match name.is_ascii() {
            true => name.to_ascii_lowercase(),
            false => name.nfkc().flat_map(char::to_lowercase).collect(),
        };
        XxHash3_64::oneshot(folded.as_bytes()) as i64
    };
    let mut outlines: Vec<i64> = names.par_iter().map(outline).collect();
    outlines.par_sort_unstable();
    let &[shared, _] = outlines.array_windows().find(|[a, b]| a == b)?;
    let mut alike = names.iter().filter(|name| outline(name) == shared);
    Some([alike.next()?, alike.next()?])
}
