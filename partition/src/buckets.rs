//! Records gathered by key range, in parallel and in a fixed order. Each range is then small
//! enough for one thread to finish in its cache, whether or not keys had any locality.

use std::ops::Range;

use rayon::prelude::*;

use crate::tuning::{BUCKET_BITS, FEWEST_BUCKETS, TASK_ITEMS};

pub struct Buckets {
    /// A key's bucket is `key >> bits`. Never more than `BUCKET_BITS`.
    pub bits: u32,
    /// Bucket after bucket, each in the order its records were produced.
    pub records: Vec<u64>,
    pub sizes: Vec<usize>,
}

impl Buckets {
    /// `produce` gives one task's keys and records. It is asked twice: to count, then to place.
    pub fn gather<'a, Task: Sync, Records: Iterator<Item = (u32, u64)>>(
        key_count: usize,
        tasks: &'a [Task],
        produce: impl Fn(&'a Task) -> Records + Sync,
    ) -> Self {
        let bits = (key_count / FEWEST_BUCKETS).max(1).ilog2().min(BUCKET_BITS);
        let bucket_count = key_count.div_ceil(1 << bits);
        let count = |task| {
            let mut counts = vec![0; bucket_count];
            produce(task).for_each(|(key, _)| counts[(key >> bits) as usize] += 1);
            counts
        };
        let counts: Vec<Vec<usize>> = tasks.par_iter().map(count).collect();
        let sizes: Vec<usize> =
            (0..bucket_count).map(|bucket| counts.iter().map(|task| task[bucket]).sum()).collect();

        let mut records = vec![0; sizes.iter().sum()];
        let mut places: Vec<_> = tasks.iter().map(|_| Vec::with_capacity(bucket_count)).collect();
        for (bucket, records) in pieces(&mut records, sizes.iter().copied()).enumerate() {
            let shares = pieces(records, counts.iter().map(|task| task[bucket]));
            places.iter_mut().zip(shares).for_each(|(task, share)| task.push(share.iter_mut()));
        }
        tasks.par_iter().zip(places).for_each(|(task, mut places)| {
            produce(task).for_each(|(key, record)| {
                *places[(key >> bits) as usize].next().expect("records were counted") = record;
            });
        });
        Self { bits, records, sizes }
    }

    pub fn each_mut(&mut self) -> Vec<&mut [u64]> {
        pieces(&mut self.records, self.sizes.iter().copied()).collect()
    }
}

/// A few consecutive ranges for each thread.
pub fn tasks(input_count: usize) -> Vec<Range<usize>> {
    let size = input_count.div_ceil(4 * rayon::current_num_threads()).max(TASK_ITEMS);
    split(0..input_count, size).collect()
}

fn split(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// Consecutive pieces of the given sizes.
pub fn pieces<T>(
    mut rest: &mut [T],
    sizes: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    sizes.map(move |size| rest.split_off_mut(..size).expect("the sizes fit the slice"))
}

/// The sum of the sizes before each.
pub fn starts(sizes: impl Iterator<Item = usize>) -> Vec<usize> {
    sizes.scan(0, |total, size| Some(std::mem::replace(total, *total + size))).collect()
}
