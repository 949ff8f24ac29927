//! The course of a search: a batch of queries at a time, and a stage of tiles at a time, so that the
//! neighbours found in one stage rule out tiles in the next.

use std::ops::Range;

use super::cells::{CellOrder, Extents, in_clusters};
use super::stage::{Batch, Frame, TilePoints};
use super::words::words_of;
use super::{cpu, cuda};
use crate::Result;
use crate::device::{Buffer, Device};
use crate::model::spread_sample;
use crate::points::distance::Norm;
use crate::points::kernels::{self, PIVOT_BITS, PruneArgs, TILE, TileOrder};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request};
use crate::points::{Lists, tuning};
use crate::progress::{Amount, Progress};

pub struct Tiles<'a> {
    pub own: CellOrder<'a>,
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
            return Self::of(CellOrder::as_given(points)?, None);
        }
        // Their spacing takes at most two bytes a coordinate.
        let pivots = (count / tuning::POINTS_PER_PIVOT)
            .min((count * dimensions / 4).isqrt())
            .min(1 << PIVOT_BITS);
        let pivots = points
            .space
            .subset(&Vec::from_iter(spread_sample(count, pivots).map(|it| it as u32)))?;
        let mut pivots = HeldRows::new(&points.device, pivots)?;
        // Products rule out a tile in less time than this order would save.
        if points.space.norm() != Norm::Squares {
            pivots = in_clusters(pivots)?;
        }
        let pivots = Self::of(CellOrder::as_given(pivots)?, None)?;
        let own = pivots.as_pivots_of(points, progress)?;
        let extents = Extents::new(&own, &pivots.own.points)?;
        Self::of(own, Some((pivots.into(), extents)))
    }

    fn of(own: CellOrder<'a>, pivots: Option<(Box<Self>, Extents)>) -> Result<Self> {
        let (device, frame) = (&own.points.device, Frame::of(&own.points.space)?);
        let tiled =
            TilePoints { points: &own.points, ids: own.ids.view(), filter: Filter::default() };
        let packed = match device {
            Device::Cpu(budget) => Packed::Cpu(cpu::References::new(budget, tiled, frame)?),
            Device::Gpu(gpu) => Packed::Gpu(cuda::References::new(gpu, tiled, frame)?.into()),
        };
        Ok(Self { positions_of_ids: device.inverse(&own.ids)?, own, pivots, packed })
    }

    fn as_pivots_of<'b>(
        &self,
        points: HeldRows<'b>,
        progress: &dyn Progress,
    ) -> Result<CellOrder<'b>> {
        let given = CellOrder::as_given(points.clone())?;
        let nearest = self.search(
            &given,
            Request::nearest(given.ids.view(), 1),
            Filter::default(),
            progress,
        )?;
        drop(given);
        CellOrder::by_cell(points, nearest)
    }

    /// Other points of the same type and dimensions, ready to be queries.
    pub fn arrange<'b>(
        &self,
        points: HeldRows<'b>,
        progress: &dyn Progress,
    ) -> Result<CellOrder<'b>> {
        match &self.pivots {
            Some((pivots, _)) => pivots.as_pivots_of(points, progress),
            None => CellOrder::as_given(points),
        }
    }

    fn tile_count(&self) -> usize {
        self.own.ids.len().div_ceil(TILE)
    }

    /// `request` is of the `queries`, and `filter` of our own points.
    /// The queries were arranged by these tiles, and the two filters have the same columns.
    pub fn search(
        &self,
        queries: &CellOrder,
        request: Request,
        filter: Filter,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        let (points, count) = (&self.own.points, request.positions.len());
        let mut lists = Lists::new(&points.device, count, request.k)?;
        lists.start_empty(request.bounds)?;
        let (packed, stage_tiles) =
            (cuda::bytes_per_point(&points.space), self.tile_count().min(tuning::MOST_STAGE_TILES));
        // Its row, group, core, cell, offset and reach, any packed form, and on a GPU its flags.
        let (each, fixed) = if points.device.is_gpu() {
            (64 + packed + TILE / 8 * stage_tiles, TILE * packed)
        } else if points.space.norm() == Norm::Squares {
            (48, 0)
        } else {
            (48 + 4 * words_of(&points.space, false), 0)
        };
        let room = (points.device.budget().available() as usize).saturating_sub(fixed + 64);
        let batch = (room / each).clamp(1, tuning::MOST_TILED_QUERIES);
        let turns = count as u64 * TileOrder::count(self.tile_count()) as u64;
        progress.begin("Searching", Amount::Items(turns));
        for first in (0..count).step_by(batch) {
            self.search_batch(
                queries,
                request,
                filter,
                first..count.min(first + batch),
                &mut lists,
                progress,
            )?;
        }
        Ok(lists)
    }

    fn search_batch(
        &self,
        from: &CellOrder,
        request: Request,
        filter: Filter,
        range: Range<usize>,
        lists: &mut Lists,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (device, k, count) = (&self.own.points.device, lists.k, range.len());
        let positions = request.positions.slice(range.clone());
        let (ids, groups, cores, cells, offsets) = (
            device.gather(from.ids.view(), positions)?,
            device.gather(request.filter.groups, positions)?,
            device.gather(request.filter.cores, positions)?,
            device.gather(from.cells.view(), positions)?,
            device.gather(from.offsets.view(), positions)?,
        );
        let batch = Batch {
            queries: TilePoints {
                points: &from.points,
                ids: ids.view(),
                filter: Filter { groups: groups.view(), cores: cores.view() },
            },
            references: TilePoints { points: &self.own.points, ids: self.own.ids.view(), filter },
            is_own: std::ptr::eq(&from.ids, &self.own.ids),
            k,
        };
        let places = range.start * k..range.end * k;
        let (query_tiles, tile_count) = (count.div_ceil(TILE), self.tile_count());
        let most_turns = tile_count.min(tuning::MOST_STAGE_TILES);
        let (mut homes, mut reaches) =
            (device.allocate(query_tiles.div_ceil(2))?, device.allocate(cells.len())?);
        let pruning = PruneArgs {
            positions,
            query_cells: cells.view(),
            query_offsets: offsets.view(),
            reaches: reaches.view_mut(),
            query_count: count as u64,
            k: k as u64,
            is_own: batch.is_own.into(),
            most_tests: tuning::most_cell_tests(
                device.is_gpu(),
                self.own.points.space.array.encoding.layers(),
                self.own.points.space.dimensions(),
            ),
            ..self.arguments()
        };
        let (keys, others) = lists.places_mut(&places);
        device.run(
            kernels::find_homes,
            homes.len(),
            PruneArgs { homes: homes.view_mut(), ..pruning },
        )?;
        let (on_cpu, mut on_gpu) = match &self.packed {
            Packed::Cpu(packed) => (packed.queries(batch)?, None),
            Packed::Gpu(packed) => (None, Some(packed.queries(batch, keys, others, most_turns)?)),
        };
        let (mut done, stride) = (0, TileOrder::scattering_stride(tile_count));
        while done < TileOrder::count(tile_count) {
            progress.check()?;
            let turn_count = (done * tuning::STAGE_GROWTH)
                .clamp(1, most_turns)
                .min(TileOrder::count(tile_count) - done);
            let padded = turn_count.next_multiple_of(64);
            let turns = TileOrder {
                homes: homes.view(),
                near: Default::default(),
                tile_count: tile_count as u32,
                stride,
                first_turn: done as u32,
                turns: turn_count as u32,
                padded_turns: padded as u32,
            };
            let (keys, others) = lists.places_mut(&places);
            let arguments = PruneArgs { turns, keys, ..pruning };
            device.run(kernels::measure_reaches, cells.len(), arguments)?;
            let near = device.flag(kernels::flag_near_tiles, query_tiles * padded, arguments)?;
            let turns = TileOrder { near: near.view(), ..turns };
            if let Some(queries) = &mut on_gpu {
                queries.compare(keys, others, turns)?;
            } else if let Packed::Cpu(packed) = &self.packed {
                let (keys, others) = (lists.keys.on_host_mut(), lists.others.on_host_mut());
                packed.compare(
                    (batch, on_cpu.as_ref()),
                    &mut keys[places.clone()],
                    &mut others[places.clone()],
                    turns,
                    progress,
                )?;
            }
            progress.advance((count * turn_count) as u64);
            done += turn_count;
        }
        let (keys, others) = lists.places_mut(&places);
        device.run(kernels::finish_lists, count * k, PruneArgs { keys, others, ..pruning })?;
        // Otherwise the host would run ahead of a cancellation.
        device.synchronize()
    }

    fn arguments(&self) -> PruneArgs<'_> {
        let plain = PruneArgs {
            cells: self.own.cells.view(),
            positions_of_ids: self.positions_of_ids.view(),
            count: self.own.ids.len() as u64,
            norm: self.own.points.rows().norm,
            ..Default::default()
        };
        let Some((pivots, extents)) = &self.pivots else { return plain };
        PruneArgs {
            run_pivots: extents.run_pivots.view(),
            run_offsets: extents.run_offsets.view(),
            first_runs: extents.first_runs.view(),
            spacing: extents.spacing.view(),
            run_count: extents.run_pivots.len() as u64,
            pivot_count: pivots.own.ids.len() as u64,
            ..plain
        }
    }
}
