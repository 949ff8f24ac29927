//! Sorting on a device. A GPU runs kernels/device/sort.cu.

use std::ops::Range;

use rayon::prelude::*;

use super::kernels::{self, SortArgs};
use super::{Buffer, Device};
use crate::Result;

const DIGITS: usize = kernels::DIGITS as usize;

impl Device {
    /// Beyond 13 bytes an entry besides the keys and their order.
    pub const SORT_FIXED_BYTES: u64 = 2 * 4 * DIGITS as u64;

    /// Sorts keys that are below `1 << bits`, and returns where each was. Equal ones keep their order.
    pub fn sort(&self, keys: &mut Buffer<u64>, bits: u32) -> Result<Buffer<u32>> {
        let mut order = self.counting(keys.len())?;
        if self.is_gpu() {
            return self.sort_by_digits(keys, &mut order, 0..bits).map(|()| order);
        }
        let (keys, places) = (keys.on_host_mut(), order.on_host_mut());
        let mut pairs: Vec<_> = keys.par_iter().copied().zip(places.par_iter().copied()).collect();
        pairs.par_sort_unstable_by_key(|&(key, place)| u128::from(key) << 32 | u128::from(place));
        (keys, places, pairs).into_par_iter().for_each(|(key, place, pair)| (*key, *place) = pair);
        Ok(order)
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
