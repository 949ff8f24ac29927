//! The cells of kernels/points/cells.cu.

use crate::Result;
use crate::device::Buffer;
use crate::points::Lists;
use crate::points::kernels::{self, AssignCellsArgs, MeasureCellsArgs, PIVOT_BITS, TILE};
use crate::points::rows::HeldRows;

/// A cell has up to the bits of an exponent above its pivot.
const CELL_BITS: u32 = PIVOT_BITS as u32 + 11;

/// Points in the order of their cells. Without pivots, they keep their order and have no cells.
pub struct CellOrder<'a> {
    pub points: HeldRows<'a>,
    pub ids: Buffer<u32>,
    pub cells: Buffer<u64>,
    /// Each one's key to its pivot.
    pub offsets: Buffer<f64>,
}

impl<'a> CellOrder<'a> {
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
    pub fn by_cell(points: HeldRows<'a>, mut nearest: Lists) -> Result<Self> {
        assert_eq!(nearest.keys.len(), points.len());
        let (device, mut cells) = (&points.device, points.device.allocate(points.len())?);
        let arguments = AssignCellsArgs {
            points: points.rows(),
            nearest: nearest.others.view(),
            offsets: nearest.keys.view_mut(),
            cells: cells.view_mut(),
        };
        device.run(kernels::assign_cells, points.len(), arguments)?;
        let ids = device.sort(&mut cells, CELL_BITS)?;
        Ok(Self { offsets: device.gather(nearest.keys.view(), ids.view())?, ids, cells, points })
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
    /// The points' cells are of these pivots.
    pub fn new(own: &CellOrder, pivots: &HeldRows) -> Result<Self> {
        let (device, count) = (&pivots.device, own.cells.len());

        let arguments = MeasureCellsArgs {
            pivots: pivots.rows(),
            cells: own.cells.view(),
            offsets: own.offsets.view(),
            ..Default::default()
        };
        let starts = device.flag(kernels::flag_run_starts, count, arguments)?;
        let runs = starts.ranks(device)?;
        let mut extents = Self {
            run_pivots: device.allocate(runs.count)?,
            run_offsets: device.zeros(runs.count)?,
            first_runs: device.allocate(count.div_ceil(TILE))?,
            spacing: spacing_of(pivots)?,
        };
        let arguments = MeasureCellsArgs {
            run_starts: runs.ranked(),
            run_pivots: extents.run_pivots.view_mut(),
            run_offsets: extents.run_offsets.view_mut().cast(),
            first_runs: extents.first_runs.view_mut(),
            ..arguments
        };
        device.run(kernels::measure_runs, count, arguments)?;
        Ok(extents)
    }
}

fn spacing_of(pivots: &HeldRows) -> Result<Buffer<f64>> {
    let (device, count) = (&pivots.device, pivots.len());
    let mut spacing = device.allocate(count * count)?;
    let arguments = MeasureCellsArgs {
        pivots: pivots.rows(),
        spacing: spacing.view_mut(),
        pivot_count: count as u64,
        ..Default::default()
    };
    device.run(kernels::space_pivots, count * count, arguments).map(|()| spacing)
}

/// The pivots in the order in which Prim's algorithm reaches them. That keeps each cluster's together, so
/// that the cells of one tile are alike, and far from most other tiles.
pub fn in_clusters<'a>(pivots: HeldRows) -> Result<HeldRows<'a>> {
    let (count, spacing) = (pivots.len(), pivots.device.release(spacing_of(&pivots)?)?);
    let (mut order, mut outside) =
        (Vec::new(), Vec::from_iter((0..count).map(|it| (f64::MAX, it))));
    let mut nearest = 0;
    while !outside.is_empty() {
        let reached = outside.swap_remove(nearest).1;
        order.push(reached as u32);
        let (row, mut least) = (&spacing[reached * count..][..count], f64::INFINITY);
        for (place, (distance, pivot)) in outside.iter_mut().enumerate() {
            *distance = distance.min(row[*pivot]);
            if *distance < least {
                (least, nearest) = (*distance, place);
            }
        }
    }
    HeldRows::new(&pivots.device, pivots.space.subset(&order)?)
}
