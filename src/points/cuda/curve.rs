//! Sorting points along a Hilbert curve, by kernels/points/curve.cuh.

use bytemuck::{Pod, Zeroable};

use super::SPATIAL;
use crate::Result;
use crate::device::{Buffer, Gpu, Kernel, Pointer};
use crate::model::spread_sample;
use crate::points::{Space, tuning};

const SORT_BLOCK: u32 = 512;
const SORT_ITEMS: usize = 8;
const BLOCK_ENTRIES: usize = SORT_BLOCK as usize * SORT_ITEMS;
const DIGITS: usize = 256;
const INTERVALS: usize = 64;
const KNOTS: usize = INTERVALS + 1;
const MOST_CODE_BITS: u32 = 40;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sorting {
    coordinates: Pointer<u8>,
    knots: Pointer<f64>,
    from: Pointer<u64>,
    to: Pointer<u64>,
    counts: Pointer<u32>,
    count: u32,
    dimensions: u32,
    is_f64: u32,
    index_bits: u32,
    axis_bits: u32,
    shift: u32,
}

/// Room to sort a number of points.
pub struct Curve {
    entries: [Buffer<u64>; 2],
    counts: Buffer<u32>,
    knots: Buffer<f64>,
    kernels: [Kernel<Sorting>; 4],
}

/// Entries in curve order, whose low bits are a point's index.
pub struct Sorted {
    pub entries: Pointer<u64>,
    pub index_mask: u32,
}

impl Curve {
    pub const BYTES_PER_POINT: usize = 2 * 8 + 1;
    pub const FIXED_BYTES: usize = 2 * 4 * DIGITS + 8 * KNOTS * tuning::GPU_TREE_DIMENSIONS;

    pub fn new(gpu: &Gpu, space: &Space, count: usize) -> Result<Self> {
        let kernel = |name, block| gpu.kernel(SPATIAL, name, block);
        Ok(Self {
            entries: [gpu.allocate(count)?, gpu.allocate(count)?],
            counts: gpu.allocate(DIGITS * (count.div_ceil(BLOCK_ENTRIES) + 1))?,
            knots: gpu.allocate(KNOTS * space.dimensions())?,
            kernels: [
                kernel("encode_points", 256)?,
                kernel("count_digits", SORT_BLOCK)?,
                kernel("scan_digits", 64)?,
                kernel("scatter_by_digit", SORT_BLOCK)?,
            ],
        })
    }

    /// # Safety
    /// `coordinates` points to as many rows of `space` as this has room for.
    pub unsafe fn sort(
        &self,
        gpu: &Gpu,
        space: &Space,
        coordinates: Pointer<u8>,
    ) -> Result<Sorted> {
        let (count, dimensions) = (self.entries[0].len(), space.dimensions() as u32);
        gpu.write(&self.knots, 0, &quantiles(space))?;
        let index_bits = count.next_power_of_two().ilog2();
        let axis_bits = (MOST_CODE_BITS.min(64 - index_bits) / dimensions).min(24);
        let mut sorting = Sorting {
            coordinates,
            knots: self.knots.pointer(),
            from: self.entries[0].pointer(),
            to: self.entries[1].pointer(),
            counts: self.counts.pointer(),
            count: count as u32,
            dimensions,
            is_f64: space.is_f64().into(),
            index_bits,
            axis_bits,
            shift: 0,
        };
        let [encode, count_digits, scan_digits, scatter] = &self.kernels;
        // SAFETY: `new` sized the arrays for these grids.
        unsafe {
            encode.launch_threads(gpu, count, sorting)?;
            for shift in (index_bits..index_bits + axis_bits * dimensions).step_by(8) {
                sorting.shift = shift;
                count_digits.launch(gpu, count.div_ceil(BLOCK_ENTRIES), sorting)?;
                scan_digits.launch_threads(gpu, 32 * DIGITS, sorting)?;
                scatter.launch(gpu, count.div_ceil(BLOCK_ENTRIES), sorting)?;
                (sorting.from, sorting.to) = (sorting.to, sorting.from);
            }
        }
        Ok(Sorted { entries: sorting.from, index_mask: (1 << index_bits) - 1 })
    }
}

/// For each axis, a sample's least value, its greatest, and evenly spaced ones between.
fn quantiles(space: &Space) -> Vec<f64> {
    let count = (space.count() as usize).min(tuning::SAMPLES);
    let samples: Vec<usize> = spread_sample(space.count() as usize, count).collect();
    let of_axis = |axis| {
        let mut values: Vec<f64> =
            samples.iter().map(|&point| space.value(point as u32, axis)).collect();
        values.sort_unstable_by(f64::total_cmp);
        (0..KNOTS).map(move |knot| values[knot * (count - 1) / (KNOTS - 1)])
    };
    (0..space.dimensions()).flat_map(of_axis).collect()
}
