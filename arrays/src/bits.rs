//! A flag for each of many items, packed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

/// Words that one task scans. A `u16` numbers their items.
const BLOCK: usize = 1 << 10;

/// Item `i` is bit `i % 64` of word `i / 64`. Bits past the last item are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    words: Vec<u64>,
}

impl Bits {
    pub fn zeros(items: usize) -> Self {
        Self::from_words(vec![0; items.div_ceil(64)])
    }

    pub fn from_words(words: Vec<u64>) -> Self {
        Self { words }
    }

    pub fn from_fn(items: usize, is_set: impl Fn(usize) -> bool + Sync) -> Self {
        let word = |index: usize| {
            (index * 64..items.min(index * 64 + 64))
                .fold(0, |word, item| word | u64::from(is_set(item)) << (item % 64))
        };
        let indices = (0..items.div_ceil(64)).into_par_iter().with_min_len(BLOCK);
        Self::from_words(indices.map(word).collect())
    }

    pub fn into_words(self) -> Vec<u64> {
        self.words
    }

    /// Sets the items that `words` has.
    pub fn include(&mut self, words: &[u64]) {
        let pairs = self.words.par_iter_mut().zip(words).with_min_len(16 * BLOCK);
        pairs.for_each(|(own, other)| *own |= other);
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn get(&self, item: usize) -> bool {
        self.words[item / 64] >> (item % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, item: usize) {
        self.words[item / 64] |= 1 << (item % 64);
    }

    pub fn count(&self) -> usize {
        self.count_before_word(self.words.len())
    }

    pub fn count_before_word(&self, word: usize) -> usize {
        self.words[..word].par_chunks(BLOCK).map(count_ones).sum()
    }

    /// The set items, ascending.
    pub fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        ones_of(&self.words, 0)
    }

    /// `value` of each set item, in ascending order of items.
    pub fn gather<T>(&self, value: impl Fn(usize) -> T + Sync) -> Vec<T>
    where
        T: bytemuck::Zeroable + Send,
    {
        let counts: Vec<usize> = self.words.par_chunks(BLOCK).map(count_ones).collect();
        let mut values = bytemuck::zeroed_vec(counts.iter().sum());
        let pieces = crate::split_by_counts(&mut values, &counts);
        let blocks = self.words.par_chunks(BLOCK).zip(pieces).enumerate();
        blocks.for_each(|(block, (words, piece))| {
            for (slot, item) in piece.iter_mut().zip(ones_of(words, block * BLOCK * 64)) {
                *slot = value(item);
            }
        });
        values
    }

    /// For fewer than 2^32 items.
    pub fn into_ranks(self) -> Ranks {
        let mut count = 0;
        let with_rank = |word: u64| {
            count += word.count_ones();
            (word, count - word.count_ones())
        };
        Ranks { words: self.words.into_iter().map(with_rank).collect(), count }
    }

    /// Replaces each `k` of these, which ascend, by the `k`-th set item.
    pub fn select(&self, ranks: &mut [u64]) {
        let before = crate::starts(self.words.par_chunks(BLOCK).map(count_ones).collect());
        let counts = Vec::from_iter(before.array_windows().map(|bounds| {
            let [first, end] =
                bounds.map(|bound| ranks.partition_point(|&rank| rank < bound as u64));
            end - first
        }));
        let blocks = (
            self.words.par_chunks(BLOCK),
            crate::split_by_counts(ranks, &counts),
            &before[..counts.len()],
        );
        // Listing a block's items has few branches to mispredict.
        blocks.into_par_iter().enumerate().for_each_init(
            Vec::new,
            |items, (block, (words, ranks, &before))| {
                items.clear();
                items.extend(ones_of(words, 0).map(|item| item as u16));
                for rank in ranks {
                    *rank = (block * BLOCK * 64) as u64 + u64::from(items[*rank as usize - before]);
                }
            },
        );
    }
}

/// Numbers the set items of some [`Bits`] from 0, in order.
pub struct Ranks {
    /// Each word, with the count of set items before it.
    words: Vec<(u64, u32)>,
    count: u32,
}

impl Ranks {
    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub fn of(&self, item: u32) -> u32 {
        let (word, before) = self.words[item as usize / 64];
        before + (word & ((1 << (item % 64)) - 1)).count_ones()
    }
}

fn count_ones(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

fn ones_of(words: &[u64], first_item: usize) -> impl Iterator<Item = usize> + '_ {
    let mut words = words.iter();
    let (mut word, mut word_end) = (0u64, first_item);
    std::iter::from_fn(move || {
        while word == 0 {
            word = *words.next()?;
            word_end += 64;
        }
        let item = word_end - 64 + word.trailing_zeros() as usize;
        word &= word - 1;
        Some(item)
    })
}

/// [`Bits`] that many threads set at once.
pub struct AtomicBits {
    words: Vec<AtomicU64>,
}

impl AtomicBits {
    pub fn zeros(items: usize) -> Self {
        Self { words: crate::atomic_zeros(items.div_ceil(64)) }
    }

    #[inline]
    pub fn get(&self, item: usize) -> bool {
        self.words[item / 64].load(Relaxed) >> (item % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&self, item: usize) {
        // Reading first keeps a much-wanted word shared among cores.
        if !self.get(item) {
            self.words[item / 64].fetch_or(1 << (item % 64), Relaxed);
        }
    }

    pub fn into_bits(self) -> Bits {
        Bits::from_words(self.words.into_iter().map(AtomicU64::into_inner).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gather_and_select_follow_item_order_across_blocks() {
        let items = 3 * BLOCK * 64 + 17;
        let thirds = Bits::from_fn(items, |item| item % 3 == 0);
        let expected: Vec<usize> = (0..items).step_by(3).collect();
        assert_eq!(thirds.gather(|item| item), expected);
        assert_eq!(thirds.count(), expected.len());

        let mut every_other = Vec::from_iter((0..expected.len() as u64).step_by(2));
        thirds.select(&mut every_other);
        assert!(every_other.into_iter().eq((0..items as u64).step_by(6)));
    }
}
