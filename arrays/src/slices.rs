//! Small helpers for large arrays.

use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;

/// An atomic type and the plain integer of its size.
pub trait Atomic: From<Self::Plain> {
    type Plain: Copy + Default;
}

impl Atomic for AtomicU32 {
    type Plain = u32;
}

impl Atomic for AtomicU64 {
    type Plain = u64;
}

/// The conversion is in place, so pages are first touched by the threads that use them.
pub fn atomic_zeros<A: Atomic>(len: usize) -> Vec<A> {
    vec![A::Plain::default(); len].into_iter().map(A::from).collect()
}

/// SplitMix64's output for state `x`: the one source of scattered, repeatable numbers.
#[inline]
pub fn mix(x: u64) -> u64 {
    let z = x.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}

/// One index from each of `count` equal stretches of `0..len`, which is not empty.
pub fn spread_sample(len: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count as u128).map(move |stretch| {
        let place = stretch << 32 | u128::from(mix(stretch as u64) >> 32);
        ((place * len as u128 / count as u128) >> 32) as usize
    })
}

/// Consecutive pieces of the given lengths, for tasks to fill side by side.
pub fn split_by_counts<'a, T>(mut values: &'a mut [T], counts: &[usize]) -> Vec<&'a mut [T]> {
    let take = |&count: &usize| values.split_off_mut(..count).expect("the counts fit the array");
    counts.iter().map(take).collect()
}

/// Where each of consecutive pieces of these lengths starts, and where the last ends.
pub fn starts(mut lengths: Vec<usize>) -> Vec<usize> {
    let total =
        lengths.iter_mut().fold(0, |before, length| before + std::mem::replace(length, before));
    lengths.push(total);
    lengths
}

/// `values` is pieces of the lengths `room`. Keeps the first `filled` values of each.
pub fn close_gaps<T: Copy>(values: &mut Vec<T>, room: &[usize], filled: &[usize]) {
    let (mut from, mut to) = (0, 0);
    for (room, filled) in room.iter().zip(filled) {
        if from != to {
            values.copy_within(from..from + filled, to);
        }
        (from, to) = (from + room, to + filled);
    }
    values.truncate(to);
}

pub fn first_where<T: Copy + Sync>(
    values: &[T],
    is_bad: impl Fn(T) -> bool + Sync,
) -> Option<usize> {
    const CHUNK: usize = 1 << 16;
    // Without an early exit, the scan of a chunk is vectorised.
    let has_bad = |chunk: &[T]| chunk.iter().fold(false, |any, &value| any | is_bad(value));
    let start = values.par_chunks(CHUNK).position_first(has_bad)? * CHUNK;
    (start..values.len()).find(|&index| is_bad(values[index]))
}
