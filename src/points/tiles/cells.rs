//! The cells of kernels/points/cells.cu.

use bytemuck::{Pod, Zeroable};

use super::stage::TILE;
use crate::Result;
use crate::device::{Buffer, Flags, Module, Pointer, step};
use crate::points::Lists;
use crate::points::array::Rows;
use crate::points::rows::HeldRows;

pub const CELLS: Module =
    Module { name: "cells", ptx: include_str!("../../../kernels/ptx/cells.ptx"), ptx_80: None };

pub const PIVOT_BITS: u32 = 11;
/// A cell has up to the bits of an exponent above its pivot.
const CELL_BITS: u32 = PIVOT_BITS + 11;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Celling {
    pivots: Rows,
    cells: Pointer<u64>,
    offsets: Pointer<f64>,
    nearest: Pointer<u32>,
    flags: Pointer<u64>,
    before: Pointer<u32>,
    run_pivots: Pointer<u32>,
    run_offsets: Pointer<f64>,
    first_runs: Pointer<u32>,
    spacing: Pointer<f64>,
    pivot_count: u64,
}

/// Points in the order of their cells. Without pivots, they keep their order and have no cells.
pub struct Arranged<'a> {
    pub points: HeldRows<'a>,
    pub ids: Buffer<u32>,
    pub cells: Buffer<u64>,
    /// Each one's key to its pivot.
    pub offsets: Buffer<f64>,
}

impl<'a> Arranged<'a> {
    pub fn as_given(points: HeldRows<'a>) -> Result<Self> {
        let device = &points.device;
        Ok(Self {
            ids: device.counting(points.len())?,
            cells: device.allocate(0)?,
            offsets: device.allocate(0)?,
            points,
        })
    }

    /// `nearest` has each row's nearest pivot.
    pub fn by_cell(points: HeldRows<'a>, nearest: Lists) -> Result<Self> {
        assert_eq!(nearest.keys.len(), points.len());
        let (device, mut cells) = (&points.device, points.device.allocate(points.len())?);
        let arguments = Celling {
            pivots: points.rows(),
            cells: cells.pointer(),
            offsets: nearest.keys.pointer(),
            nearest: nearest.others.pointer(),
            ..Zeroable::zeroed()
        };
        // SAFETY: each array has a place for each row.
        unsafe {
            device.run(step!(CELLS, name_cells), cells.len(), arguments)?;
            let ids = device.sort(&mut cells, CELL_BITS)?;
            Ok(Self {
                offsets: device.gather(nearest.keys.view(), ids.view())?,
                ids,
                cells,
                points,
            })
        }
    }
}

/// Where each tile's points lie: around which pivots, and how far from them.
pub struct Extents {
    pub run_pivots: Buffer<u32>,
    pub run_offsets: Buffer<f64>,
    pub first_runs: Buffer<u32>,
    /// The distance between each two pivots.
    pub spacing: Buffer<f64>,
}

impl Extents {
    /// # Safety
    /// The points' cells are of these pivots.
    pub unsafe fn new(own: &Arranged, pivots: &HeldRows) -> Result<Self> {
        let (device, count) = (&pivots.device, own.cells.len());
        let starts = Flags::unset(device, count)?;
        let arguments = Celling {
            pivots: pivots.rows(),
            cells: own.cells.pointer(),
            offsets: own.offsets.pointer(),
            flags: starts.pointer(),
            pivot_count: pivots.len() as u64,
            ..Zeroable::zeroed()
        };
        unsafe { device.run(step!(CELLS, flag_run_starts), count, arguments) }?;
        let runs = starts.ranks(device)?;
        let extents = Self {
            run_pivots: device.allocate(runs.count)?,
            run_offsets: device.zeros(runs.count)?,
            first_runs: device.allocate(count.div_ceil(TILE))?,
            spacing: device.allocate(pivots.len().pow(2))?,
        };
        let arguments = Celling {
            before: runs.ranked().before,
            run_pivots: extents.run_pivots.pointer(),
            run_offsets: extents.run_offsets.pointer(),
            first_runs: extents.first_runs.pointer(),
            spacing: extents.spacing.pointer(),
            ..arguments
        };
        unsafe {
            device.run(step!(CELLS, measure_runs), count, arguments)?;
            device.run(
                step!(CELLS, space_pivots or space_pivots_avx2),
                extents.spacing.len(),
                arguments,
            )?;
        }
        Ok(extents)
    }
}
