//! Sorting on a device. A GPU runs kernels/device/sort.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::{Buffer, Device, Gpu, Module, Pointer};
use crate::Result;

pub const SORT: Module =
    Module { name: "sort", ptx: include_str!("../../kernels/ptx/sort.ptx"), ptx_80: None };

const SORT_BLOCK: u32 = 512;
const SORT_ITEMS: usize = 8;
const DIGITS: usize = 256;
/// Runs up to this length are sorted by comparing all their entries.
const SHORT_RUN: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sorting {
    from: Pointer<u64>,
    to: Pointer<u64>,
    values: Pointer<u32>,
    moved_values: Pointer<u32>,
    counts: Pointer<u32>,
    count: u64,
    shift: u32,
    run: u32,
}

impl Device {
    /// Beyond 13 bytes an entry besides the keys and their order.
    pub const SORT_FIXED_BYTES: u64 = 2 * 4 * DIGITS as u64;

    /// Sorts keys that are below `1 << bits`, and returns where each was. Equal ones keep their order.
    pub fn sort(&self, keys: &mut Buffer<u64>, bits: u32) -> Result<Buffer<u32>> {
        let mut order = self.counting(keys.len())?;
        if let Self::Gpu(gpu) = self {
            return gpu.sort_by_digits(keys, &mut order, 0..bits).map(|()| order);
        }
        // SAFETY: the buffers are ours alone.
        let (keys, places) = unsafe { (keys.view().on_host_mut(), order.view().on_host_mut()) };
        let mut pairs: Vec<_> = keys.par_iter().copied().zip(places.par_iter().copied()).collect();
        pairs.par_sort_unstable_by_key(|&(key, place)| u128::from(key) << 32 | u128::from(place));
        (keys, places, pairs).into_par_iter().for_each(|(key, place, pair)| (*key, *place) = pair);
        Ok(order)
    }

    /// Whether [`Self::divide_runs`] sorts all entries at once, by their `bits` alone. Those must then
    /// start with the number of the run.
    pub fn sorts_across(&self, run: usize) -> bool {
        self.is_gpu() && run > SHORT_RUN
    }

    /// Rearranges each `run` of distinct entries so that each `piece` of it has lower ones than the next.
    pub fn divide_runs(
        &self,
        entries: &mut Buffer<u64>,
        run: usize,
        piece: usize,
        bits: Range<u32>,
    ) -> Result<()> {
        let Self::Gpu(gpu) = self else {
            // SAFETY: the buffer is ours alone.
            unsafe { entries.view().on_host_mut() }.par_chunks_mut(run).for_each(|mut rest| {
                while rest.len() > piece {
                    rest.select_nth_unstable(piece);
                    rest = &mut rest[piece..];
                }
            });
            return Ok(());
        };
        if self.sorts_across(run) {
            return gpu.sort_by_digits(entries, &mut gpu.allocate(0)?, bits);
        }
        let sorted = gpu.allocate(entries.len())?;
        let (count, run) = (entries.len() as u64, run as u32);
        let sorting = Sorting {
            from: entries.pointer(),
            to: sorted.pointer(),
            count,
            run,
            ..Zeroable::zeroed()
        };
        // SAFETY: an entry stays within its run.
        unsafe { gpu.kernel(SORT, "sort_runs", 256)?.launch_threads(gpu, entries.len(), sorting) }?;
        *entries = sorted;
        Ok(())
    }
}

impl Gpu {
    /// There is a value for each entry, or none at all.
    fn sort_by_digits(
        &self,
        entries: &mut Buffer<u64>,
        values: &mut Buffer<u32>,
        bits: Range<u32>,
    ) -> Result<()> {
        let blocks = entries.len().div_ceil(SORT_BLOCK as usize * SORT_ITEMS);
        let (mut spare, mut spare_values) =
            (self.allocate(entries.len())?, self.allocate(values.len())?);
        let counts = self.allocate(DIGITS * (blocks + 1))?;
        let count_digits = self.kernel(SORT, "count_digits", SORT_BLOCK)?;
        let scan_digits = self.kernel(SORT, "scan_digits", 64)?;
        let scatter = self.kernel(SORT, "scatter_by_digit", SORT_BLOCK)?;
        for shift in bits.step_by(8) {
            let sorting = Sorting {
                from: entries.pointer(),
                to: spare.pointer(),
                values: values.view().pointer(),
                moved_values: spare_values.pointer(),
                counts: counts.pointer(),
                count: entries.len() as u64,
                shift,
                run: 0,
            };
            // SAFETY: the arrays are sized for these grids.
            unsafe {
                count_digits.launch(self, blocks, sorting)?;
                scan_digits.launch_threads(self, 32 * DIGITS, sorting)?;
                scatter.launch(self, blocks, sorting)?;
            }
            std::mem::swap(entries, &mut spare);
            std::mem::swap(values, &mut spare_values);
        }
        Ok(())
    }
}
