//! Tiles on the CPU, through a single-precision matrix product.

use rayon::prelude::*;

use super::stage::{Batch, Frame, Side, TILE, Turns};
use crate::Result;
use crate::device::{Budget, NONE, Reservation};
use crate::points::Space;
use crate::points::distance::Norm;
use crate::points::list::{List, rows_of};
use crate::progress::Progress;

unsafe extern "C" {
    /// Of kernels/points/turns.h.
    fn mst_cluster_near_tile(turns: *const Turns, query_tile: u32, turn: u32) -> u32;
}

/// Points, moved and scaled, a tile at a time and in that axis by axis.
/// Half a pair's key is at least the sum of their margins less their product.
struct Packed {
    values: Vec<f32>,
    margins: Vec<f32>,
}

impl Packed {
    /// Only squares have a shortlist.
    fn new(space: &Space, ids: &[u32], frame: &Frame) -> Self {
        let (width, count) =
            (space.dimensions(), if space.norm() == Norm::Squares { ids.len() } else { 0 });
        // It covers the rounding of the coordinates, of the product's sums, and of the comparison.
        let error = (width + 16) as f64 * f64::from(f32::EPSILON);
        let pack = |(tile, ids): (&mut [f32], &[u32])| {
            let margin_of = |(place, &id): (usize, &u32)| {
                let mut norm = 0.0;
                for (axis, (value, centre)) in
                    tile[place..].iter_mut().step_by(ids.len()).zip(&frame.centre).enumerate()
                {
                    *value = ((space.value(id, axis) - centre) * frame.scale) as f32;
                    norm += f64::from(*value).powi(2);
                }
                if norm < 1e30 {
                    return ((norm * (1.0 - error) - 1e-30) / 2.0) as f32;
                }
                tile[place..].iter_mut().step_by(ids.len()).for_each(|value| *value = 0.0);
                f32::NEG_INFINITY
            };
            Vec::from_iter(ids.iter().enumerate().map(margin_of))
        };
        let mut values = vec![0.0; count * width];
        let margins = values
            .par_chunks_mut(TILE * width)
            .zip(ids.par_chunks(TILE))
            .flat_map_iter(pack)
            .collect();
        Self { values, margins }
    }
}

pub struct References {
    frame: Frame,
    packed: Packed,
    _charge: Reservation,
}

impl References {
    pub fn new(budget: &Budget, side: Side, frame: Frame) -> Result<Self> {
        let _charge =
            budget.reserve_items::<f32>(side.ids.len() * (side.points.space.axes() + 1))?;
        Ok(Self {
            packed: Packed::new(&side.points.space, side.ids.on_host(), &frame),
            frame,
            _charge,
        })
    }

    /// # Safety
    /// The batch's references are these, the turns are of that batch, and nothing else uses its lists.
    pub unsafe fn compare(
        &self,
        batch: Batch,
        turns: Turns,
        progress: &dyn Progress,
    ) -> Result<()> {
        let lists =
            unsafe { rows_of(batch.k, batch.keys.on_host_mut(), batch.others.on_host_mut()) };
        lists.chunks(TILE).enumerate().with_max_len(1).for_each(|(query_tile, mut lists)| {
            let near_tile =
                |turn| unsafe { mst_cluster_near_tile(&turns, query_tile as u32, turn) };
            let tiles =
                Vec::from_iter((0..turns.turns).map(near_tile).filter(|&tile| tile != NONE));
            if tiles.is_empty() || progress.is_cancelled() {
                return;
            }
            let mut meeting = Meeting {
                references: self,
                batch,
                first_query: query_tile * TILE,
                lists: &mut lists,
            };
            #[cfg(target_arch = "x86_64")]
            if crate::device::has_avx2() {
                // SAFETY: the processor has AVX2.
                return unsafe { meeting.run_with_avx2(&tiles) };
            }
            meeting.run(&tiles);
        });
        progress.check()
    }
}

/// A tile of queries, and the references.
struct Meeting<'a, 'b> {
    references: &'a References,
    batch: Batch<'a>,
    first_query: usize,
    lists: &'a mut [List<'b>],
}

impl Meeting<'_, '_> {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn run_with_avx2(&mut self, tiles: &[u32]) {
        self.run(tiles);
    }

    #[inline(always)]
    fn run(&mut self, tiles: &[u32]) {
        const STRETCH: usize = 32;
        let (References { frame, packed, .. }, Batch { queries, references, .. }) =
            (self.references, self.batch);
        let (space, count) = (&queries.points.space, self.lists.len());
        let own = Packed::new(space, &queries.ids.on_host()[self.first_query..][..count], frame);
        let (width, mut products) = (space.dimensions(), vec![0f32; count * TILE]);
        for first in tiles.iter().map(|&tile| tile as usize * TILE) {
            let len = TILE.min(references.ids.len() - first);
            if space.norm() != Norm::Squares {
                (0..count).for_each(|query| {
                    (first..first + len).for_each(|position| self.consider(query, position))
                });
                continue;
            }
            let (theirs, margins) =
                (&packed.values[first * width..][..len * width], &packed.margins[first..][..len]);
            // SAFETY: the three matrices have these shapes.
            unsafe {
                let (a, b, c) = (own.values.as_ptr(), theirs.as_ptr(), products.as_mut_ptr());
                matrixmultiply::sgemm(
                    count,
                    width,
                    len,
                    1.0,
                    a,
                    1,
                    count as isize,
                    b,
                    len as isize,
                    1,
                    0.0,
                    c,
                    TILE as isize,
                    1,
                );
            }
            for (query, products) in products.chunks(TILE).enumerate() {
                for (start, (products, margins)) in (first..)
                    .step_by(STRETCH)
                    .zip(products.chunks(STRETCH).zip(margins.chunks(STRETCH)))
                {
                    let reach = (self.lists[query].last().0 + 1e-300)
                        * frame.scale
                        * frame.scale
                        * (0.5 + 1e-6);
                    let least = (f64::from(own.margins[query]) - reach) as f32;
                    let pairs = products.iter().zip(margins);
                    if pairs
                        .clone()
                        .fold(false, |any, (product, margin)| any | (product - margin >= least))
                    {
                        let near = (start..)
                            .zip(pairs)
                            .filter(|(_, (product, margin))| *product - *margin >= least);
                        near.for_each(|(position, _)| self.consider(query, position));
                    }
                }
            }
        }
        self.lists.iter_mut().for_each(List::sort);
    }

    #[inline(always)]
    fn consider(&mut self, query: usize, position: usize) {
        let (Batch { queries, references, is_own, .. }, list) =
            (&self.batch, &mut self.lists[query]);
        let (query, position) = ((self.first_query + query) as u32, position as u32);
        let (own_id, id) =
            (queries.ids.on_host()[query as usize], references.ids.on_host()[position as usize]);
        let is_other = match queries.filter.groups.len() {
            0 => !is_own || id != own_id,
            _ => queries.filter.group(query) != references.filter.group(position),
        };
        let core = queries.filter.core(query).max(references.filter.core(position));
        if is_other
            && (core, id) < list.last()
            && let Some(key) =
                queries.points.space.key_within(own_id, &references.points.space, id, list.last().0)
        {
            list.offer(key.max(core), id);
        }
    }
}
