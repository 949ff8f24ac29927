//! Every pair, a tile at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::Index;
use crate::points::Space;
use crate::points::distance::{LANES, Norm, term, total};
use crate::points::lists::{List, Request, rows_of};
use crate::points::tuning::{CPU_TILE_BYTES, CPU_TILE_QUERIES};
use crate::progress::Progress;

/// A pair is given up once its sum is too great, which is looked at after this many steps of lanes.
const STEPS_BETWEEN_LOOKS: usize = 4;

pub struct Tiles(pub Range<u32>);

impl Index for Tiles {
    fn improve(
        &self,
        space: &Space,
        batch: Request,
        keys: &mut [f64],
        ids: &mut [u32],
        progress: &dyn Progress,
    ) {
        let groups = rows_of(batch.k, keys, ids)
            .chunks(CPU_TILE_QUERIES)
            .zip(batch.queries.par_chunks(CPU_TILE_QUERIES));
        groups.filter(|_| !progress.is_cancelled()).for_each(|(mut lists, queries)| {
            let mut group =
                Group { space, batch, queries, lists: &mut lists, points: self.0.clone() };
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                // SAFETY: the processor has AVX2.
                return unsafe { group.search_with_avx2() };
            }
            group.search();
        });
    }
}

struct Group<'a, 'b> {
    space: &'a Space<'a>,
    batch: Request<'a>,
    queries: &'a [u32],
    lists: &'a mut [List<'b>],
    points: Range<u32>,
}

impl Group<'_, '_> {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn search_with_avx2(&mut self) {
        self.search();
    }

    #[inline(always)]
    fn search(&mut self) {
        self.offer_all();
        self.lists.iter_mut().for_each(List::finish);
    }

    #[inline(always)]
    fn offer_all(&mut self) {
        match self.space.norm() {
            Norm::Squares => self.search_tiles(Norm::Squares),
            Norm::Absolute => self.search_tiles(Norm::Absolute),
            Norm::Matrix => {
                for (&query, list) in self.queries.iter().zip(&mut *self.lists) {
                    for point in self.points.clone() {
                        offer(
                            &self.batch,
                            list,
                            query,
                            point,
                            self.space.value(query, point as usize),
                        );
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn search_tiles(&mut self, norm: Norm) {
        let steps = self.space.dimensions().div_ceil(LANES);
        let tile_points = (CPU_TILE_BYTES / (steps * LANES * 8)).max(1);
        let mut own_rows = vec![[0.0; LANES]; self.queries.len() * steps];
        for (&query, row) in self.queries.iter().zip(own_rows.chunks_exact_mut(steps)) {
            self.space.copy_row(query, row.as_flattened_mut());
        }
        let mut tile = vec![[0.0; LANES]; tile_points * steps];
        for first in self.points.clone().step_by(tile_points) {
            let points = first..self.points.end.min(first.saturating_add(tile_points as u32));
            for (point, row) in points.clone().zip(tile.chunks_exact_mut(steps)) {
                self.space.copy_row(point, row.as_flattened_mut());
            }
            for ((&query, list), own) in
                self.queries.iter().zip(&mut *self.lists).zip(own_rows.chunks_exact(steps))
            {
                let group = self.batch.group(query);
                for (point, row) in points.clone().zip(tile.chunks_exact(steps)) {
                    if self.batch.group(point) != group
                        && let Some(key) = key_within(norm, own, row, list.last().0)
                    {
                        offer(&self.batch, list, query, point, key);
                    }
                }
            }
        }
    }
}

/// Sums only grow, so giving up early is exact.
#[inline(always)]
fn key_within(norm: Norm, a: &[[f64; LANES]], b: &[[f64; LANES]], bound: f64) -> Option<f64> {
    let mut sums = [0.0; LANES];
    for (step, (a, b)) in a.iter().zip(b).enumerate() {
        for lane in 0..LANES {
            sums[lane] += term(norm, a[lane], b[lane]);
        }
        if step % STEPS_BETWEEN_LOOKS == STEPS_BETWEEN_LOOKS - 1 && is_surely_past(sums, bound) {
            return None;
        }
    }
    // Out of line, so that its order of additions does not shape the loop's vectors.
    (!is_surely_past(sums, bound)).then(|| exact_total(&sums))
}

/// Adds in the order that vectors like, and allows for the difference.
#[inline(always)]
fn is_surely_past(sums: [f64; LANES], bound: f64) -> bool {
    let halves: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    ((halves[0] + halves[2]) + (halves[1] + halves[3])) * (1.0 - 8.0 * f64::EPSILON) > bound
}

#[inline(never)]
fn exact_total(sums: &[f64; LANES]) -> f64 {
    total(*sums)
}

#[inline(always)]
fn offer(batch: &Request, list: &mut List, query: u32, point: u32, key: f64) {
    let key = key.max(batch.core(query)).max(batch.core(point));
    if (key, point) < list.last() && batch.group(point) != batch.group(query) {
        list.insert(key, point);
    }
}
