//! Tiles on the CPU. Squares go through a single-precision matrix product, and other norms through their words.

use rayon::prelude::*;

use super::stage::{Batch, Frame, TilePoints};
use super::words::PackedWords;
use crate::Result;
use crate::device::{Budget, Device, NONE, Reservation};
use crate::points::distance::Norm;
use crate::points::kernels::{self, ListTilesArgs, TILE, TileOrder};
use crate::points::list::List;
use crate::points::rows::HeldRows;
use crate::progress::Progress;

/// Points, moved and scaled, a tile at a time and in that axis by axis.
/// Half a pair's key is at least the sum of their margins less their product.
struct Packed {
    values: Vec<f32>,
    margins: Vec<f32>,
}

impl Packed {
    fn new(points: &HeldRows, ids: &[u32], frame: &Frame) -> Self {
        let (width, count) = (points.space.dimensions(), ids.len());
        // It covers the rounding of the coordinates, of the product's sums, and of the comparison.
        let error = (width + 16) as f64 * f64::from(f32::EPSILON);
        let pack = |(tile, ids): (&mut [f32], &[u32])| {
            let mut row = vec![0.0; width];
            let margin_of = |(place, &id): (usize, &u32)| {
                let mut norm = 0.0;
                points.widen(id, &mut row);
                for (axis, (value, centre)) in
                    tile[place..].iter_mut().step_by(ids.len()).zip(&frame.centre).enumerate()
                {
                    *value = ((row[axis] - centre) * frame.scale) as f32;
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
    form: Form,
}

enum Form {
    Products(Packed, Reservation),
    Words(PackedWords),
}

impl References {
    pub fn new(budget: &Budget, tiled: TilePoints, frame: Frame) -> Result<Self> {
        let form = if tiled.points.space.norm() == Norm::Squares {
            let charge =
                budget.reserve_items::<f32>(tiled.ids.len() * (tiled.points.space.axes() + 1))?;
            Form::Products(Packed::new(tiled.points, tiled.ids.on_host(), &frame), charge)
        } else {
            Form::Words(PackedWords::of_references(tiled, &frame)?)
        };
        Ok(Self { frame, form })
    }

    /// The words of a batch's queries, unless the references have none.
    pub fn queries(&self, batch: Batch) -> Result<Option<PackedWords>> {
        let has_words = matches!(self.form, Form::Words(_));
        has_words.then(|| PackedWords::of_queries(batch.queries, &self.frame)).transpose()
    }

    /// The batch's references are these. `keys` and `others` are its lists.
    pub fn compare(
        &self,
        (batch, queries): (Batch, Option<&PackedWords>),
        keys: &mut [f64],
        others: &mut [u32],
        turns: TileOrder,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (host, each) = (Device::host(), turns.turns as usize);
        let mut tiles = host.allocate(batch.queries.ids.len().div_ceil(TILE) * each)?;
        host.run(
            kernels::list_near_tiles,
            tiles.len(),
            ListTilesArgs { turns, tiles: tiles.view_mut() },
        )?;
        let lists = keys.par_chunks_mut(TILE * batch.k).zip(others.par_chunks_mut(TILE * batch.k));
        let tasks = lists.zip(tiles.view().on_host().par_chunks(each)).enumerate();
        tasks.with_max_len(1).try_for_each(|(query_tile, ((keys, others), tiles))| {
            let tiles = Vec::from_iter(tiles.iter().copied().filter(|&tile| tile != NONE));
            let (first_query, frame) = (query_tile * TILE, &self.frame);
            match &self.form {
                _ if tiles.is_empty() || progress.is_cancelled() => Ok(()),
                Form::Words(references) => {
                    let queries = queries.expect("the queries have words too");
                    queries.scan(references, batch, first_query, (keys, others), &tiles)
                }
                Form::Products(packed, _charge) => {
                    let lists = keys.chunks_mut(batch.k).zip(others.chunks_mut(batch.k));
                    let lists = &mut Vec::from_iter(lists.map(|(keys, ids)| List { keys, ids }));
                    TileScan { frame, packed, batch, first_query, lists }.run_in_vectors(&tiles);
                    Ok(())
                }
            }
        })?;
        progress.check()
    }
}

/// A tile of queries, and the references.
struct TileScan<'a, 'b> {
    frame: &'a Frame,
    packed: &'a Packed,
    batch: Batch<'a>,
    first_query: usize,
    lists: &'a mut [List<'b>],
}

impl TileScan<'_, '_> {
    fn run_in_vectors(&mut self, tiles: &[u32]) {
        #[cfg(target_arch = "x86_64")]
        if crate::device::has_avx2() {
            // SAFETY: the processor has AVX2.
            return unsafe { self.run_with_avx2(tiles) };
        }
        self.run(tiles);
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn run_with_avx2(&mut self, tiles: &[u32]) {
        self.run(tiles);
    }

    #[inline(always)]
    fn run(&mut self, tiles: &[u32]) {
        const GROUP_OF_PRODUCTS: usize = 32;
        let Self { frame, packed, batch: Batch { queries, references, .. }, .. } = *self;
        let (space, count) = (&queries.points.space, self.lists.len());
        let own =
            Packed::new(queries.points, &queries.ids.on_host()[self.first_query..][..count], frame);
        let (width, mut products) = (space.dimensions(), vec![0f32; count * TILE]);
        for first in tiles.iter().map(|&tile| tile as usize * TILE) {
            let len = TILE.min(references.ids.len() - first);
            let (theirs, margins) =
                (&packed.values[first * width..][..len * width], &packed.margins[first..][..len]);
            // SAFETY: the matrices have `count` by `width`, `width` by `len`, and `count` by `TILE` values.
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
                    .step_by(GROUP_OF_PRODUCTS)
                    .zip(products.chunks(GROUP_OF_PRODUCTS).zip(margins.chunks(GROUP_OF_PRODUCTS)))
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
                queries.points.key_within(own_id, references.points, id, list.last().0)
        {
            list.offer(key.max(core), id);
        }
    }
}
