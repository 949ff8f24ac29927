//! Sorting on a device. A GPU runs kernels/device/sort.cu.

use std::ops::Range;

use rayon::prelude::*;

use super::kernels::{self, SortArgs};
use super::{Buffer, Device};
use crate::Result;
use crate::model::{BUCKET_BITS, Buckets, split_by_counts, spread_sample, tasks};

const DIGITS: usize = kernels::DIGITS as usize;

impl Device {
    /// Beyond 13 bytes an entry besides the keys and their order.
    pub const SORT_FIXED_BYTES: u64 = 2 * 4 * DIGITS as u64;

    /// Sorts keys that are below `1 << bits`, and returns where each was. Equal ones keep their order.
    pub fn sort(&self, keys: &mut Buffer<u64>, bits: u32) -> Result<Buffer<u32>> {
        if self.is_gpu() {
            let mut order = self.counting(keys.len())?;
            return self.sort_by_digits(keys, &mut order, 0..bits).map(|()| order);
        }
        let mut order = self.allocate(keys.len())?;
        sort_by_samples(keys.on_host_mut(), order.on_host_mut());
        Ok(order)
    }

    /// The same, by way of a GPU that has room for the sort alone.
    pub fn sort_with(
        &self,
        helper: &Self,
        keys: &mut Buffer<u64>,
        bits: u32,
    ) -> Result<Buffer<u32>> {
        let bytes = Self::SORT_FIXED_BYTES + 25 * keys.len() as u64;
        if self.is_gpu() || !helper.is_gpu() || bytes > helper.budget().available() {
            return self.sort(keys, bits);
        }
        let mut moved = helper.copy_of(keys.view())?;
        let order = helper.sort(&mut moved, bits)?;
        helper.copy(keys.view_mut(), moved.view()).and_then(|()| self.take(order, helper))
    }

    /// Rearranges each `run` of distinct entries so that each `piece` of it has lower ones than the next.
    /// A GPU sorts all at once, by their `bits` alone, which must start with the number of the run.
    pub fn divide_runs(
        &self,
        entries: &mut Buffer<u64>,
        run: usize,
        piece: usize,
        bits: Range<u32>,
    ) -> Result<()> {
        if self.is_gpu() {
            return self.sort_by_digits(entries, &mut self.allocate(0)?, bits);
        }
        entries.on_host_mut().par_chunks_mut(run).for_each(|mut rest| {
            while rest.len() > piece {
                rest.select_nth_unstable(piece);
                rest = &mut rest[piece..];
            }
        });
        Ok(())
    }

    /// On a GPU. There is a value for each entry, or none at all.
    fn sort_by_digits(
        &self,
        entries: &mut Buffer<u64>,
        values: &mut Buffer<u32>,
        bits: Range<u32>,
    ) -> Result<()> {
        let Self::Gpu(gpu) = self else { unreachable!("the CPU sorts by comparing") };
        let blocks = entries.len().div_ceil((kernels::SORT_BLOCK * kernels::SORT_ITEMS) as usize);
        let (mut spare, mut spare_values) =
            (self.allocate(entries.len())?, self.allocate(values.len())?);
        let mut counts = self.allocate(DIGITS * (blocks + 1))?;
        let count_digits = gpu.kernel(kernels::count_digits)?;
        let scan_digits = gpu.kernel(kernels::scan_digits)?;
        let scatter = gpu.kernel(kernels::scatter_by_digit)?;
        for shift in bits.step_by(8) {
            let arguments = SortArgs {
                from: entries.view(),
                to: spare.view_mut(),
                values: values.view(),
                moved_values: spare_values.view_mut(),
                counts: counts.view_mut(),
                count: entries.len() as u64,
                shift,
            };
            count_digits.launch(blocks, arguments)?;
            scan_digits.launch_threads(32 * DIGITS, arguments)?;
            scatter.launch(blocks, arguments)?;
            std::mem::swap(entries, &mut spare);
            std::mem::swap(values, &mut spare_values);
        }
        Ok(())
    }
}

/// Deals the keys into buckets between those of a sample, which are then sorted each in its cache. A
/// parallel quicksort would spend most of its time in its first few partitions, on one core.
fn sort_by_samples(keys: &mut [u64], order: &mut [u32]) {
    const SAMPLES_EACH: usize = 8;
    let buckets = (keys.len() >> 14).clamp(1, 4096);
    let sampled = spread_sample(keys.len(), (buckets * SAMPLES_EACH).min(keys.len()));
    let mut sample = Vec::from_iter(sampled.map(|place| keys[place]));
    sample.sort_unstable();
    let splitters = Vec::from_iter(sample.into_iter().step_by(SAMPLES_EACH).skip(1));
    let record = |place: usize| {
        let bucket = splitters.partition_point(|&it| it <= keys[place]) as u32;
        (bucket << BUCKET_BITS, (keys[place], place as u32))
    };
    let mut dealt = Buckets::gather(buckets << BUCKET_BITS, &tasks(keys.len()), |task| {
        task.clone().map(record)
    });
    let (keys, order) = (split_by_counts(keys, &dealt.sizes), split_by_counts(order, &dealt.sizes));
    (dealt.each_mut(), keys, order).into_par_iter().for_each(|(records, keys, order)| {
        records.par_sort_unstable_by_key(|&(key, place)| u128::from(key) << 32 | u128::from(place));
        for (record, (key, place)) in records.iter().zip(keys.iter_mut().zip(order)) {
            (*key, *place) = *record;
        }
    });
}
