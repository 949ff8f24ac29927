//! Searching sparse rows, by kernels/points/inverted.cu.

use rayon::prelude::*;

use super::distance::Norm;
use super::entries::place;
use super::kernels::{self, InvertedArgs, MeasureSizesArgs, SIZE_GROUP};
use super::rows::HeldRows;
use super::searcher::{Filter, Request};
use super::{Lists, tuning};
use crate::device::common::WARP;
use crate::device::{Buffer, View};
use crate::model::starts;
use crate::progress::Progress;
use crate::{Error, Result};

/// What an entry takes in its row, in its column's list, and as a query's cursor.
pub const BYTES_PER_ENTRY: usize = 36;

/// The points in the order of their sizes, and each column's list of them.
pub struct Inverted<'a> {
    points: HeldRows<'a>,
    pub ids: Buffer<u32>,
    positions_of_ids: Buffer<u32>,
    sizes: Buffer<f32>,
    columns: Buffer<u32>,
    postings: Buffer<u64>,
    scale: f64,
}

impl<'a> Inverted<'a> {
    pub fn new(points: HeldRows<'a>) -> Result<Self> {
        let (device, space) = (&points.device, &points.space);
        let entries = (0..space.count()).into_par_iter().flat_map_iter(|id| space.entries_of(id));
        let largest = entries.map(|entry| { entry.value }.abs()).reduce(|| 0.0, f64::max);
        let scale = match space.norm() == Norm::Sets || largest == 0.0 {
            true => 1.0,
            false => libm::scalbn(1.0, (-libm::ilogb(largest)).min(500)),
        };
        let mut sizes = device.allocate(points.len())?;
        let arguments = MeasureSizesArgs { rows: points.rows(), scale, sizes: sizes.view_mut() };
        device.run(kernels::measure_sizes, points.len(), arguments)?;
        let (sizes, mut ids) = (device.release(sizes)?, Vec::from_iter(0..space.count()));
        ids.par_sort_by_key(|&id| sizes[id as usize].to_bits());
        let mut sizes = Vec::from_iter(ids.iter().map(|&id| sizes[id as usize]));
        sizes.resize(ids.len().next_multiple_of(SIZE_GROUP), f32::NAN);

        let of_point = |(position, &id): (usize, &u32)| {
            let weight = |value: f64| ((value * scale) as f32).to_bits();
            space
                .entries_of(id)
                .iter()
                .map(move |it| [it.column, position as u32, weight(it.value)])
        };
        let mut listed: Vec<[u32; 3]> =
            ids.par_iter().enumerate().flat_map_iter(of_point).collect();
        if listed.len() > u32::MAX as usize {
            let cause = format!(
                "one index takes at most {} stored entries; cap the memory, so that they are split",
                u32::MAX
            );
            return Err(Error::refused(cause));
        }
        listed.par_sort_unstable_by_key(|it| u64::from(it[0]) << 32 | u64::from(it[1]));
        let (columns, postings): (Vec<_>, Vec<_>) = listed
            .into_par_iter()
            .map(|it| (it[0], u64::from(it[2]) << 32 | u64::from(it[1])))
            .unzip();
        let ids = device.adopt(ids)?;
        Ok(Self {
            positions_of_ids: device.inverse(&ids)?,
            sizes: device.adopt(sizes)?,
            postings: place(device, View::of(&postings))?,
            columns: place(device, View::of(&columns))?,
            ids,
            scale,
            points,
        })
    }

    /// `request` is of the `queries`, which `query_ids` puts in order, and `filter` of our own points.
    pub fn search(
        &self,
        (queries, query_ids): (&HeldRows, &Buffer<u32>),
        request: Request,
        filter: Filter,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        let (device, k) = (&self.points.device, request.k);
        let mut lists = Lists::new(device, request.positions.len(), k)?;
        let ids = device.release(device.gather(query_ids.view(), request.positions)?)?;
        let before = starts(ids.iter().map(|&id| queries.space.entries_of(id).len()).collect());
        let room = (device.budget().available() as usize / 32).min(tuning::MOST_BATCH_ENTRIES);
        let mut first = 0;
        while first < ids.len() {
            let fitting = before[first + 1..].partition_point(|&end| end - before[first] <= room);
            let batch = first..first + fitting.min(room).clamp(1, tuning::MOST_SPARSE_QUERIES);
            let cursor_starts = before[batch.clone()].iter().map(|it| (it - before[first]) as u32);
            let cursor_starts = device.adopt(cursor_starts.collect())?;
            let mut cursors = match before[batch.end] - before[first] {
                entries if entries <= room => device.allocate(3 * entries)?,
                entries => device.allocate_on_host(3 * entries)?,
            };
            let (keys, others) = lists.places_mut(&(batch.start * k..batch.end * k));
            let arguments = InvertedArgs {
                rows: self.points.rows(),
                ids: self.ids.view(),
                positions_of_ids: self.positions_of_ids.view(),
                sizes: self.sizes.view(),
                filter,
                columns: self.columns.view(),
                postings: self.postings.view(),
                scale: self.scale,
                query_rows: queries.rows(),
                query_ids: query_ids.view(),
                query_filter: request.filter,
                positions: request.positions.slice(batch.clone()),
                bounds: request.bounds.slice_if_any(batch.clone()),
                cursor_starts: cursor_starts.view(),
                cursors: cursors.view_mut(),
                keys,
                others,
                k: k as u64,
                is_own: std::ptr::eq(query_ids, &self.ids).into(),
            };
            let items = batch.len() * if device.is_gpu() { WARP as usize } else { 1 };
            device.run_long(kernels::search_inverted, items, 0, arguments, progress)?;
            // Otherwise the host would run ahead of a cancellation.
            device.synchronize()?;
            first = batch.end;
        }
        Ok(lists)
    }
}
