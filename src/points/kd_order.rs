//! Putting points in the order of a balanced k-d tree.

use bytemuck::{Pod, Zeroable};

use super::array::Rows;
use super::rows::HeldRows;
use crate::Result;
use crate::device::{Buffer, Module, Pointer, step};
use crate::progress::Progress;

pub const SPATIAL: Module =
    Module { name: "spatial", ptx: include_str!("../../kernels/ptx/spatial.ptx"), ptx_80: None };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Cutting {
    middle: f64,
    scale: f64,
    axis: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Halving {
    rows: Rows,
    entries: Pointer<u64>,
    cuttings: Pointer<Cutting>,
    order: Pointer<u32>,
    count: u64,
    run: u64,
    point_bits: u64,
    key_bits: u64,
    numbers_runs: u64,
}

/// The bits that tell so many things apart.
pub fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

/// The point at each position. Each aligned run of `leaf` times a power of two is a subtree.
pub fn order(points: &HeldRows, leaf: usize, progress: &dyn Progress) -> Result<Buffer<u32>> {
    let (device, count) = (&points.device, points.len());
    let (mut entries, point_bits) = (device.allocate(count)?, bits_for(count));
    let common = Halving {
        rows: points.rows(),
        count: count as u64,
        point_bits: point_bits.into(),
        ..Zeroable::zeroed()
    };
    // SAFETY: there is an entry for each point.
    unsafe {
        device.run(
            step!(SPATIAL, start_entries),
            count,
            Halving { entries: entries.pointer(), ..common },
        )
    }?;
    let mut levels = bits_for(count.div_ceil(leaf));
    while levels > 0 {
        progress.check()?;
        let (run, is_across) = (leaf << levels, device.sorts_across(leaf << levels));
        let cuttings = device.allocate(count.div_ceil(run))?;
        let run_bits = if is_across { bits_for(cuttings.len()) } else { 0 };
        let key_bits = if is_across { 16.min(64 - point_bits - run_bits) } else { 32 };
        let arguments = Halving {
            entries: entries.pointer(),
            cuttings: cuttings.pointer(),
            run: run as u64,
            key_bits: key_bits.into(),
            numbers_runs: is_across.into(),
            ..common
        };
        // SAFETY: each run has a cutting, and each entry a point.
        unsafe {
            device.run(step!(SPATIAL, choose_cuttings), cuttings.len(), arguments)?;
            device.run(step!(SPATIAL, key_entries), count, arguments)?;
        }
        // A GPU's sort serves several levels, as long as the later ones can still even out the slabs.
        let most = if device.is_gpu() { 4 } else { 1 };
        levels -= (levels / common.rows.dimensions as u32).clamp(1, most);
        device.divide_runs(
            &mut entries,
            run,
            leaf << levels,
            point_bits..point_bits + key_bits + run_bits,
        )?;
    }
    let order = device.allocate(count)?;
    let arguments = Halving { entries: entries.pointer(), order: order.pointer(), ..common };
    // SAFETY: there is a place for each entry.
    unsafe { device.run(step!(SPATIAL, finish_order), count, arguments) }.map(|()| order)
}
