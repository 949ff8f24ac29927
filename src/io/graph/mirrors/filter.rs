//! Ruling out, before the join, most arcs that have no mirror.
//!
//! A Bloom filter of the ascending arcs sifts the descending ones, and a filter of those that pass
//! sifts the ascending ones. An arc with a mirror always passes, so the result does not change.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{BLOCK_WORDS, Columns};
use crate::model::{Weight, atomic_zeros, for_each_prefetched};

const KEYS_A_WORD: usize = 6;
/// Words of flags whose arcs are hashed together, and then looked up together.
const BATCH_WORDS: usize = 32;

/// All of a key's bits lie in one word.
struct Filter(Vec<AtomicU64>);

impl Filter {
    fn for_keys(count: usize) -> Self {
        Self(atomic_zeros(count / KEYS_A_WORD + 1))
    }

    /// Calls `visit` with each hash's position, word and bits.
    #[inline(always)]
    fn look_up(&self, hashes: &[u64], mut visit: impl FnMut(usize, &AtomicU64, u64)) {
        let words = &self.0[..];
        let word =
            |at: usize| &words[((u128::from(hashes[at]) * words.len() as u128) >> 64) as usize];
        let bit = |at: usize, shift: u32| 1 << (hashes[at] >> shift & 63);
        for_each_prefetched(hashes.len(), word, |at| {
            visit(at, word(at), bit(at, 14) | bit(at, 20) | bit(at, 26));
        });
    }
}

#[derive(Clone, Copy)]
enum Step {
    Add,
    Sift,
}

/// Clears the flags of arcs that surely have no mirror.
pub fn keep_candidates<W: Weight>(arcs: Columns<W>, ascending: &mut [u64], descending: &mut [u64]) {
    let sift = |known: &mut [u64], sifted: &mut [u64], keys_a_key: usize| {
        let filter = Filter::for_keys(keys_a_key * super::count_flags(known));
        for (flags, step) in [(known, Step::Add), (sifted, Step::Sift)] {
            let blocks = flags.par_chunks_mut(BLOCK_WORDS).enumerate();
            blocks.for_each(|(block, flags)| pass(arcs.block(block), flags, &filter, step));
        }
    };
    sift(ascending, descending, 1);
    // Few arcs are left by now, so a roomier filter costs little.
    sift(descending, ascending, 2);
}

fn pass<W: Weight>(arcs: Columns<W>, flags: &mut [u64], filter: &Filter, step: Step) {
    let (mut hashes, mut places) = ([0; BATCH_WORDS * 64], [0; BATCH_WORDS * 64]);
    for (batch, flags) in flags.chunks_mut(BATCH_WORDS).enumerate() {
        let mut count = 0;
        for (word, mut flags) in flags.iter().copied().enumerate() {
            while flags != 0 {
                let place = word * 64 + flags.trailing_zeros() as usize;
                hashes[count] = arcs.key(batch * BATCH_WORDS * 64 + place).hash();
                places[count] = place as u16;
                (count, flags) = (count + 1, flags & (flags - 1));
            }
        }
        match step {
            Step::Add => filter.look_up(&hashes[..count], |_, word, bits| {
                word.fetch_or(bits, Relaxed);
            }),
            Step::Sift => {
                flags.fill(0);
                filter.look_up(&hashes[..count], |at, word, bits| {
                    if word.load(Relaxed) & bits == bits {
                        flags[usize::from(places[at]) / 64] |= 1 << (places[at] % 64);
                    }
                });
            }
        }
    }
}
