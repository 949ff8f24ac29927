//! Putting points in the order of a balanced k-d tree.

use super::kernels::{self, KdOrderArgs, LEAF, SHORT_RUN};
use super::rows::HeldRows;
use crate::Result;
use crate::device::{Buffer, Device};
use crate::progress::Progress;

/// The bits that tell so many things apart.
pub fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

/// The point at each position. Each aligned run of `leaf` times a power of two is a subtree.
pub fn order(points: &HeldRows, leaf: usize, progress: &dyn Progress) -> Result<Buffer<u32>> {
    let (device, count) = (&points.device, points.len());
    let (mut entries, point_bits) = (device.allocate(count)?, bits_for(count));
    let common = KdOrderArgs {
        rows: points.rows(),
        count: count as u64,
        point_bits: point_bits.into(),
        ..Default::default()
    };
    device.run(
        kernels::start_entries,
        count,
        KdOrderArgs { entries: entries.view_mut(), ..common },
    )?;
    let mut levels = bits_for(count.div_ceil(leaf));
    let has_kernel = device.is_gpu() && leaf == LEAF;
    while leaf << levels > if has_kernel { SHORT_RUN as usize } else { leaf } {
        progress.check()?;
        let (run, is_across) = (leaf << levels, device.is_gpu());
        let mut splits = device.allocate(count.div_ceil(run))?;
        let run_bits = if is_across { bits_for(splits.len()) } else { 0 };
        let key_bits = if is_across { 16.min(64 - point_bits - run_bits) } else { 32 };
        let arguments = KdOrderArgs {
            entries: entries.view_mut(),
            splits: splits.view_mut(),
            run: run as u64,
            key_bits: key_bits.into(),
            numbers_runs: is_across.into(),
            ..common
        };
        device.run(kernels::choose_splits, arguments.splits.len(), arguments)?;
        device.run(kernels::key_entries, count, arguments)?;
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
    let mut order = device.allocate(count)?;
    let arguments = KdOrderArgs { entries: entries.view_mut(), order: order.view_mut(), ..common };
    match device {
        Device::Gpu(gpu) if has_kernel => {
            let arguments = KdOrderArgs { run: (leaf << levels) as u64, ..arguments };
            gpu.kernel(kernels::order_short_runs)?.launch_threads(count, arguments)?
        }
        _ => device.run(kernels::finish_order, count, arguments)?,
    }
    Ok(order)
}
