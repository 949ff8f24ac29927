//! The course of a search: a batch of queries at a time, and a stage of tiles at a time, so that the
//! neighbours found in one stage rule out tiles in the next.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::cells::{Arranged, CELLS, Extents, PIVOT_BITS};
use super::stage::{Batch, Frame, Side, TILE, Turns};
use super::{cpu, cuda};
use crate::Result;
use crate::device::{Buffer, Device, Flags, Pointer, step};
use crate::model::spread_sample;
use crate::points::rows::HeldRows;
use crate::points::searcher::{FilterView, Request};
use crate::points::{Lists, tuning};
use crate::progress::Progress;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pruning {
    turns: Turns,
    cells: Pointer<u64>,
    run_pivots: Pointer<u32>,
    run_offsets: Pointer<f64>,
    first_runs: Pointer<u32>,
    spacing: Pointer<f64>,
    positions_of_ids: Pointer<u32>,
    positions: Pointer<u32>,
    query_cells: Pointer<u64>,
    query_offsets: Pointer<f64>,
    bounds: Pointer<f64>,
    reaches: Pointer<f64>,
    keys: Pointer<f64>,
    others: Pointer<u32>,
    flags: Pointer<u64>,
    count: u64,
    run_count: u64,
    pivot_count: u64,
    query_count: u64,
    k: u64,
    norm: u64,
    is_own: u64,
    most_tests: u64,
}

pub struct Tiles<'a> {
    pub own: Arranged<'a>,
    positions_of_ids: Buffer<u32>,
    pivots: Option<(Box<Self>, Extents)>,
    packed: Packed,
}

enum Packed {
    Cpu(cpu::References),
    Gpu(Box<cuda::References>),
}

impl<'a> Tiles<'a> {
    pub fn new(points: HeldRows<'a>, progress: &dyn Progress) -> Result<Self> {
        let (count, dimensions) = (points.len(), points.space.dimensions());
        if count < tuning::LEAST_POINTS_FOR_PIVOTS {
            return Self::of(Arranged::as_given(points)?, None);
        }
        // Their spacing takes at most two bytes a coordinate.
        let pivots = (count / tuning::POINTS_PER_PIVOT)
            .min((count * dimensions / 4).isqrt())
            .min(1 << PIVOT_BITS);
        let pivots = points
            .space
            .subset(&Vec::from_iter(spread_sample(count, pivots).map(|it| it as u32)))?;
        let pivots = Self::of(Arranged::as_given(HeldRows::new(&points.device, pivots)?)?, None)?;
        let own = pivots.as_pivots_of(points, progress)?;
        // SAFETY: those are its pivots.
        let extents = unsafe { Extents::new(&own, &pivots.own.points) }?;
        Self::of(own, Some((pivots.into(), extents)))
    }

    fn of(own: Arranged<'a>, pivots: Option<(Box<Self>, Extents)>) -> Result<Self> {
        let (device, frame) = (&own.points.device, Frame::of(&own.points.space)?);
        let side = Side { points: &own.points, ids: own.ids.view(), filter: FilterView::none() };
        let packed = match device {
            Device::Cpu(budget) => Packed::Cpu(cpu::References::new(budget, side, frame)?),
            Device::Gpu(gpu) => Packed::Gpu(cuda::References::new(gpu, side, frame)?.into()),
        };
        // SAFETY: the ids are an order of the rows.
        Ok(Self { positions_of_ids: unsafe { device.inverse(&own.ids) }?, own, pivots, packed })
    }

    fn as_pivots_of<'b>(
        &self,
        points: HeldRows<'b>,
        progress: &dyn Progress,
    ) -> Result<Arranged<'b>> {
        let given = Arranged::as_given(points.clone())?;
        // SAFETY: points that keep their order have their ids as positions.
        let nearest = unsafe {
            self.search(&given, Request::nearest(given.ids.view(), 1), FilterView::none(), progress)
        }?;
        drop(given);
        Arranged::by_cell(points, nearest)
    }

    /// Other points of the same type and dimensions, ready to be queries.
    pub fn arrange<'b>(
        &self,
        points: HeldRows<'b>,
        progress: &dyn Progress,
    ) -> Result<Arranged<'b>> {
        match &self.pivots {
            Some((pivots, _)) => pivots.as_pivots_of(points, progress),
            None => Arranged::as_given(points),
        }
    }

    fn tile_count(&self) -> usize {
        self.own.ids.len().div_ceil(TILE)
    }

    /// `request` is of the `queries`, and `filter` of our own points.
    ///
    /// # Safety
    /// As for [`Searcher::search`](crate::points::searcher::Searcher::search). The queries were arranged
    /// by these tiles, and the two filters have the same columns.
    pub unsafe fn search(
        &self,
        queries: &Arranged,
        request: Request,
        filter: FilterView,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        let (points, count) = (&self.own.points, request.positions.len());
        let lists = Lists::new(&points.device, count, request.k)?;
        let (packed, stage_tiles) =
            (cuda::bytes_per_point(&points.space), self.tile_count().min(tuning::MOST_STAGE_TILES));
        // Its row, group, core, cell, offset and reach, and on a GPU its packed form and its flags.
        let (each, fixed) = if points.device.is_gpu() {
            (64 + packed + TILE / 8 * stage_tiles, TILE * packed)
        } else {
            (48, 0)
        };
        let room = (points.device.budget().available() as usize).saturating_sub(fixed + 64);
        let batch = (room / each).clamp(1, tuning::MOST_TILED_QUERIES);
        for first in (0..count).step_by(batch) {
            unsafe {
                self.search_batch(
                    queries,
                    request,
                    filter,
                    first..count.min(first + batch),
                    &lists,
                    progress,
                )
            }?;
        }
        Ok(lists)
    }

    unsafe fn search_batch(
        &self,
        from: &Arranged,
        request: Request,
        filter: FilterView,
        range: Range<usize>,
        lists: &Lists,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (device, k, count) = (&lists.device, lists.k, range.len());
        let positions = request.positions.slice(range.clone());
        let bounds = if request.bounds.len() == 0 {
            request.bounds
        } else {
            request.bounds.slice(range.clone())
        };
        let (ids, groups, cores, cells, offsets) = unsafe {
            (
                device.gather(from.ids.view(), positions)?,
                device.gather(request.filter.groups, positions)?,
                device.gather(request.filter.cores, positions)?,
                device.gather(from.cells.view(), positions)?,
                device.gather(from.offsets.view(), positions)?,
            )
        };
        let batch = Batch {
            queries: Side {
                points: &from.points,
                ids: ids.view(),
                filter: FilterView { groups: groups.view(), cores: cores.view() },
            },
            references: Side { points: &self.own.points, ids: self.own.ids.view(), filter },
            is_own: std::ptr::eq(&from.ids, &self.own.ids),
            k,
            keys: lists.keys.view().slice(range.start * k..range.end * k),
            others: lists.others.view().slice(range.start * k..range.end * k),
        };
        let (query_tiles, tile_count) = (count.div_ceil(TILE), self.tile_count());
        let most_turns = tile_count.min(tuning::MOST_STAGE_TILES);
        let (homes, reaches) =
            (device.allocate(query_tiles.div_ceil(2))?, device.allocate(cells.len())?);
        let near = Flags::unset(device, query_tiles * most_turns.next_multiple_of(64))?;
        let mut arguments = Pruning {
            turns: Turns {
                homes: homes.pointer(),
                near: near.pointer(),
                tile_count: tile_count as u32,
                stride: Turns::scattering_stride(tile_count),
                ..Zeroable::zeroed()
            },
            positions: positions.pointer(),
            query_cells: cells.pointer(),
            query_offsets: offsets.pointer(),
            bounds: bounds.pointer(),
            reaches: reaches.pointer(),
            keys: batch.keys.pointer(),
            others: batch.others.pointer(),
            flags: near.pointer(),
            query_count: count as u64,
            k: k as u64,
            is_own: batch.is_own.into(),
            most_tests: if device.is_gpu() { tuning::MOST_GPU_CELL_TESTS } else { u64::MAX },
            ..self.arguments()
        };
        unsafe {
            device.run(step!(CELLS, start_lists), count * k, arguments)?;
            device.run(step!(CELLS, find_homes), homes.len(), arguments)?;
        }
        let compare: Box<dyn Fn(Turns) -> Result<()>> = match &self.packed {
            Packed::Cpu(packed) => {
                Box::new(|turns| unsafe { packed.compare(batch, turns, progress) })
            }
            Packed::Gpu(packed) => {
                let queries = unsafe { packed.queries(batch, most_turns) }?;
                Box::new(move |turns| unsafe { queries.compare(turns) })
            }
        };
        let mut done = 0;
        while done < Turns::count(tile_count) {
            progress.check()?;
            let turns = (done * tuning::STAGE_GROWTH)
                .clamp(1, most_turns)
                .min(Turns::count(tile_count) - done);
            let padded = turns.next_multiple_of(64);
            arguments.turns = Turns {
                first_turn: done as u32,
                turns: turns as u32,
                padded_turns: padded as u32,
                ..arguments.turns
            };
            unsafe {
                device.run(step!(CELLS, measure_reaches), reaches.len(), arguments)?;
                device.run(step!(CELLS, flag_near_tiles), query_tiles * padded, arguments)?;
            }
            compare(arguments.turns)?;
            done += turns;
        }
        unsafe { device.run(step!(CELLS, finish_lists), count * k, arguments) }?;
        // Otherwise the host would run ahead of a cancellation.
        device.synchronize()
    }

    fn arguments(&self) -> Pruning {
        let plain = Pruning {
            cells: self.own.cells.pointer(),
            positions_of_ids: self.positions_of_ids.pointer(),
            count: self.own.ids.len() as u64,
            norm: self.own.points.rows().norm,
            ..Zeroable::zeroed()
        };
        let Some((pivots, extents)) = &self.pivots else { return plain };
        Pruning {
            run_pivots: extents.run_pivots.pointer(),
            run_offsets: extents.run_offsets.pointer(),
            first_runs: extents.first_runs.pointer(),
            spacing: extents.spacing.pointer(),
            run_count: extents.run_pivots.len() as u64,
            pivot_count: pivots.own.ids.len() as u64,
            ..plain
        }
    }
}
