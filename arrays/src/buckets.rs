//! Records gathered by key range, in parallel and in a fixed order. Each range is then small
//! enough for one thread to finish in its cache, whether or not keys had any locality.

use std::ops::Range;

use rayon::prelude::*;

use crate::split_by_counts;

/// A bucket has at most 2 to this power keys, so that its counters stay in the cache.
pub const BUCKET_BITS: u32 = 14;
/// Enough to keep many threads busy.
const FEWEST_BUCKETS: usize = 128;
const LEAST_TASK: usize = 1 << 14;

pub struct Buckets<R> {
    /// A key's bucket is `key >> bits`. Never more than `BUCKET_BITS`.
    pub bits: u32,
    /// Bucket after bucket, each in the order its records were produced.
    pub records: Vec<R>,
    pub sizes: Vec<usize>,
}

impl<R: bytemuck::Zeroable + Send> Buckets<R> {
    /// `produce` gives one task's keys and records. It is asked twice: to count, then to place.
    pub fn gather<'a, Task: Sync, Records: Iterator<Item = (u32, R)>>(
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

        let mut records = bytemuck::zeroed_vec(sizes.iter().sum());
        let mut places: Vec<_> = tasks.iter().map(|_| Vec::with_capacity(bucket_count)).collect();
        for (bucket, records) in split_by_counts(&mut records, &sizes).into_iter().enumerate() {
            let shares =
                split_by_counts(records, &Vec::from_iter(counts.iter().map(|task| task[bucket])));
            places.iter_mut().zip(shares).for_each(|(task, share)| task.push(share.iter_mut()));
        }
        tasks.par_iter().zip(places).for_each(|(task, mut places)| {
            produce(task).for_each(|(key, record)| {
                *places[(key >> bits) as usize].next().expect("records were counted") = record;
            });
        });
        Self { bits, records, sizes }
    }

    pub fn each_mut(&mut self) -> Vec<&mut [R]> {
        split_by_counts(&mut self.records, &self.sizes)
    }
}

/// A few consecutive ranges for each thread.
pub fn tasks(items: usize) -> Vec<Range<usize>> {
    let size = items.div_ceil(4 * rayon::current_num_threads()).max(LEAST_TASK);
    (0..items).step_by(size).map(|start| start..items.min(start + size)).collect()
}
