//! Tiles on a GPU's tensor cores, by kernels/points/tiles.cu.

use super::stage::{Batch, Frame, TilePoints};
use super::words::{self, words_of};
use crate::Result;
use crate::device::{Buffer, Gpu, Kernel, LoadedKernel, ViewMut};
use crate::points::distance::Norm;
use crate::points::kernels::{
    self, BIT_SPAN, BLOCK_QUERIES, Packed, PackedReferences, Queries, SPAN, TILE, TileArgs,
    TileOrder,
};
use crate::points::{Space, tuning};

const CHUNK: usize = kernels::CHUNK as usize;

/// A point in half precision, or its words, as so many halves.
fn packed_len(space: &Space) -> usize {
    match space.norm() {
        Norm::Squares => space.dimensions().next_multiple_of(CHUNK),
        _ => 2 * words_of(space, true),
    }
}

/// The bytes of a packed point, with its margins.
pub fn bytes_per_point(space: &Space) -> usize {
    2 * packed_len(space) + 8
}

struct PackedBuffers {
    fragments: Buffer<[u32; 4]>,
    /// The norms, and then the errors.
    measures: Buffer<f64>,
    margins: Buffer<f32>,
}

impl PackedBuffers {
    /// Only queries keep their norms and errors, and references have two margins each.
    fn new(tiled: TilePoints, are_queries: bool) -> Result<Self> {
        let (device, slots) = (&tiled.points.device, tiled.ids.len().next_multiple_of(TILE));
        Ok(Self {
            fragments: device.allocate(slots * packed_len(&tiled.points.space) / 8)?,
            measures: device.allocate(if are_queries { 2 * tiled.ids.len() } else { 0 })?,
            margins: device.allocate(if are_queries { slots } else { 2 * slots })?,
        })
    }

    fn view_mut(&mut self) -> Packed<'_> {
        let (count, measures) = (self.measures.len() / 2, self.measures.view_mut());
        Packed {
            fragments: self.fragments.view_mut(),
            norms: measures.slice(0..count),
            errors: measures.slice(count..2 * count),
            margins: self.margins.view_mut(),
        }
    }
}

pub struct References {
    gpu: Gpu,
    packed: PackedBuffers,
    centre: Buffer<f64>,
    scale: f64,
}

fn stage_of<'a>(references: TilePoints<'a>, centre: &'a Buffer<f64>, scale: f64) -> TileArgs<'a> {
    TileArgs {
        rows: references.points.rows(),
        ids: references.ids,
        components: references.filter.groups,
        cores: references.filter.cores,
        centre: centre.view(),
        scale,
        words: words_of(&references.points.space, true) as u32,
        reference_count: references.ids.len() as u32,
        ..Default::default()
    }
}

/// Fills the stage's `packed` with these points. Only squares take the `kernel`.
fn pack(
    gpu: &Gpu,
    tiled: TilePoints,
    kernel: Kernel<TileArgs<'static>>,
    stage: TileArgs,
) -> Result<()> {
    if tiled.points.space.norm() != Norm::Squares {
        return words::pack(
            tiled,
            (stage.centre, stage.scale),
            TILE,
            stage.packed.fragments.cast(),
        );
    }
    gpu.kernel(kernel)?.launch_threads(4 * tiled.ids.len().next_multiple_of(TILE), stage)
}

impl References {
    pub fn new(gpu: &Gpu, tiled: TilePoints, Frame { centre, scale }: Frame) -> Result<Self> {
        let (mut packed, centre) =
            (PackedBuffers::new(tiled, false)?, tiled.points.device.adopt(centre)?);
        let stage = TileArgs { packed: packed.view_mut(), ..stage_of(tiled, &centre, scale) };
        pack(gpu, tiled, kernels::pack_references, stage)?;
        Ok(Self { gpu: gpu.clone(), packed, centre, scale })
    }

    /// The batch's references are these, and its lists have been started. A stage has at most `most_turns`.
    pub fn queries<'a>(
        &'a self,
        batch: Batch<'a>,
        keys: ViewMut<f64>,
        others: ViewMut<u32>,
        most_turns: usize,
    ) -> Result<PackedQueries<'a>> {
        let (gpu, queries, count) = (&self.gpu, batch.queries, batch.queries.ids.len());
        let (space, of_products) = (&queries.points.space, [BLOCK_QUERIES, SPAN]);
        let (shortlist, block_takes) = match (space.norm(), queries.filter.groups.len()) {
            (Norm::Squares, 0) => (kernels::shortlist_by_products, of_products),
            (Norm::Squares, _) => (kernels::shortlist_apart_by_products, of_products),
            (Norm::Absolute, _) => (kernels::shortlist_by_differences, [TILE as u32, 1]),
            (Norm::Largest, _) => (kernels::shortlist_by_largest_difference, [TILE as u32, 1]),
            _ if space.array.encoding.layers() == 1 => {
                (kernels::shortlist_by_shared_bits, [TILE as u32, BIT_SPAN])
            }
            _ => (kernels::shortlist_by_mismatches, [TILE as u32, 1]),
        };
        let are_scaled =
            [&queries.points, &batch.references.points].iter().any(|it| it.rows().scales.len() > 0);
        let mut packed = PackedQueries {
            references: self,
            batch,
            packed: PackedBuffers::new(queries, true)?,
            cleared: queries.points.device.allocate(count * most_turns)?,
            shortlist: gpu.kernel(shortlist)?,
            block_takes,
            refine: gpu.kernel(if are_scaled {
                kernels::refine_scaled
            } else {
                kernels::refine
            })?,
        };
        let stage = self.stage(batch, &mut packed.packed, keys, others);
        pack(gpu, queries, kernels::pack_queries, stage).map(|()| packed)
    }

    fn stage<'a>(
        &'a self,
        batch: Batch<'a>,
        packed: &'a mut PackedBuffers,
        keys: ViewMut<'a, f64>,
        others: ViewMut<'a, u32>,
    ) -> TileArgs<'a> {
        let (queries, PackedBuffers { fragments, margins, .. }) = (batch.queries, &self.packed);
        TileArgs {
            queries: Queries {
                ids: queries.ids,
                components: queries.filter.groups,
                cores: queries.filter.cores,
                best_keys: keys,
                best_ids: others,
                count: queries.ids.len() as u32,
                k: batch.k as u32,
            },
            query_rows: queries.points.rows(),
            packed: packed.view_mut(),
            packed_references: PackedReferences {
                fragments: fragments.view(),
                margins: margins.view(),
            },
            is_own: batch.is_own.into(),
            ..stage_of(batch.references, &self.centre, self.scale)
        }
    }
}

pub struct PackedQueries<'a> {
    references: &'a References,
    batch: Batch<'a>,
    packed: PackedBuffers,
    cleared: Buffer<[u32; 4]>,
    shortlist: LoadedKernel<'a, TileArgs<'static>>,
    /// The queries and the turns of one of its blocks.
    block_takes: [u32; 2],
    refine: LoadedKernel<'a, TileArgs<'static>>,
}

impl PackedQueries<'_> {
    /// `keys` and `others` are the batch's lists.
    pub fn compare(
        &mut self,
        keys: ViewMut<f64>,
        others: ViewMut<u32>,
        order: TileOrder,
    ) -> Result<()> {
        let count = self.batch.queries.ids.len();
        assert!(count * order.turns as usize <= self.cleared.len());
        let stage = self.references.stage(self.batch, &mut self.packed, keys, others);
        let stage = TileArgs { order, cleared: self.cleared.view_mut().cast(), ..stage };
        let [queries_each, turns_each] = self.block_takes;
        let blocks =
            count.div_ceil(queries_each as usize) * order.turns.div_ceil(turns_each) as usize;
        self.shortlist.launch(blocks, stage)?;
        let most_blocks = tuning::REFINE_WAVES * self.refine.resident_blocks();
        self.refine.launch(self.refine.blocks_for(32 * count).min(most_blocks), stage)
    }
}
