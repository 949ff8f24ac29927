//! Tiles on a GPU's tensor cores, by kernels/points/tiles.cu.

use bytemuck::{Pod, Zeroable};

use super::stage::{Batch, Frame, Side, TILE, Turns};
use crate::Result;
use crate::device::{Buffer, Gpu, Kernel, Module, Pointer};
use crate::points::array::Rows;
use crate::points::distance::Norm;
use crate::points::{Space, tuning};

pub const TILES: Module = Module {
    name: "tiles",
    ptx: include_str!("../../../kernels/ptx/tiles.ptx"),
    ptx_80: Some(include_str!("../../../kernels/ptx/tiles_80.ptx")),
};

const CHUNK: usize = 32;
const BLOCK: u32 = 256;
const SHORTLIST_BLOCK: u32 = 128;
const BLOCK_QUERIES: usize = 256;
const SPAN: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Packed {
    fragments: Pointer<u16>,
    norms: Pointer<f64>,
    errors: Pointer<f64>,
    margins: Pointer<f32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Queries {
    coordinates: Pointer<u8>,
    ids: Pointer<u32>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    best_keys: Pointer<f64>,
    best_ids: Pointer<u32>,
    count: u32,
    k: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stage {
    queries: Queries,
    order: Turns,
    packed_queries: Packed,
    packed_references: Packed,
    rows: Rows,
    ids: Pointer<u32>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    centre: Pointer<f64>,
    cleared: Pointer<[u32; 4]>,
    scale: f64,
    reference_count: u32,
    is_own: u32,
}

/// A point in half precision, or the words of its bits and its tally, as so many halves.
fn packed_len(space: &Space) -> usize {
    match space.array.cells.layers() {
        0 => space.dimensions().next_multiple_of(CHUNK),
        layers => 2 * (space.dimensions().div_ceil(CHUNK) * layers + 1),
    }
}

/// Packed, with its margins.
pub fn bytes_per_point(space: &Space) -> usize {
    2 * packed_len(space) + 8
}

struct PackedBuffers {
    fragments: Buffer<u16>,
    measures: Buffer<f64>,
    margins: Buffer<f32>,
}

impl PackedBuffers {
    /// Only queries keep their norms and errors, and references have two margins each.
    fn new(gpu: &Gpu, side: Side, are_queries: bool) -> Result<Self> {
        let slots = side.ids.len().next_multiple_of(TILE);
        Ok(Self {
            fragments: gpu.allocate(slots * packed_len(&side.points.space))?,
            measures: gpu.allocate(if are_queries { 2 * side.ids.len() } else { 0 })?,
            margins: gpu.allocate(if are_queries { slots } else { 2 * slots })?,
        })
    }

    fn pointers(&self) -> Packed {
        let (norms, errors) =
            (self.measures.pointer(), self.measures.pointer_at(self.measures.len() / 2));
        Packed {
            fragments: self.fragments.pointer(),
            norms,
            errors,
            margins: self.margins.pointer(),
        }
    }
}

pub struct References {
    gpu: Gpu,
    stage: Stage,
    _memory: (PackedBuffers, Buffer<f64>),
}

impl References {
    pub fn new(gpu: &Gpu, side: Side, frame: Frame) -> Result<Self> {
        let (packed, centre, rows) =
            (PackedBuffers::new(gpu, side, false)?, gpu.upload(&frame.centre)?, side.points.rows());
        let stage = Stage {
            packed_references: packed.pointers(),
            rows,
            ids: side.ids.pointer(),
            centre: centre.pointer(),
            scale: frame.scale,
            reference_count: side.ids.len() as u32,
            ..Zeroable::zeroed()
        };
        let pack = if rows.layers > 0 { "pack_reference_bits" } else { "pack_references" };
        // SAFETY: four threads for each slot, and the arrays have whole tiles of slots.
        unsafe {
            gpu.kernel(TILES, pack, BLOCK)?.launch_threads(
                gpu,
                4 * side.ids.len().next_multiple_of(TILE),
                stage,
            )
        }?;
        Ok(Self { gpu: gpu.clone(), stage, _memory: (packed, centre) })
    }

    /// # Safety
    /// The batch's references are these, and its lists have been started.
    pub unsafe fn queries(&self, batch: Batch, most_turns: usize) -> Result<PackedQueries<'_>> {
        let (gpu, Batch { queries, references, .. }, count) =
            (&self.gpu, batch, batch.queries.ids.len());
        let shortlist = match (queries.points.space.norm(), queries.filter.groups.len()) {
            (Norm::Absolute, _) => {
                gpu.kernel(TILES, "shortlist_by_differences", BLOCK_QUERIES as u32)
            }
            (Norm::Largest, _) => {
                gpu.kernel(TILES, "shortlist_by_largest_difference", BLOCK_QUERIES as u32)
            }
            (Norm::Mismatches | Norm::Sets, _) => gpu.kernel(TILES, "shortlist_by_bits", BLOCK),
            (Norm::Squares, 0) => gpu.kernel(TILES, "shortlist_by_products", SHORTLIST_BLOCK),
            (Norm::Squares, _) => gpu.kernel(TILES, "shortlist_apart_by_products", SHORTLIST_BLOCK),
        }?;
        let (packed, cleared) =
            (PackedBuffers::new(gpu, queries, true)?, gpu.allocate(count * most_turns)?);
        let stage = Stage {
            queries: Queries {
                coordinates: queries.points.rows().values,
                ids: queries.ids.pointer(),
                components: queries.filter.groups.pointer(),
                cores: queries.filter.cores.pointer(),
                best_keys: batch.keys.pointer(),
                best_ids: batch.others.pointer(),
                count: count as u32,
                k: batch.k as u32,
            },
            packed_queries: packed.pointers(),
            components: references.filter.groups.pointer(),
            cores: references.filter.cores.pointer(),
            cleared: cleared.pointer(),
            is_own: batch.is_own.into(),
            ..self.stage
        };
        let pack = if stage.rows.layers > 0 { "pack_query_bits" } else { "pack_queries" };
        unsafe {
            gpu.kernel(TILES, pack, BLOCK)?.launch_threads(
                gpu,
                4 * count.next_multiple_of(TILE),
                stage,
            )
        }?;
        Ok(PackedQueries {
            gpu,
            stage,
            shortlist,
            refine: gpu.kernel(TILES, "refine", BLOCK)?,
            _memory: (packed, cleared),
        })
    }
}

pub struct PackedQueries<'a> {
    gpu: &'a Gpu,
    stage: Stage,
    shortlist: Kernel<Stage>,
    refine: Kernel<Stage>,
    _memory: (PackedBuffers, Buffer<[u32; 4]>),
}

impl PackedQueries<'_> {
    /// # Safety
    /// The turns are of this batch, and no more than it was made for.
    pub unsafe fn compare(&self, order: Turns) -> Result<()> {
        let (stage, count) = (Stage { order, ..self.stage }, self.stage.queries.count as usize);
        let refine_blocks = self
            .refine
            .blocks_for(32 * count)
            .min(tuning::REFINE_WAVES * self.refine.resident_blocks() as usize);
        let (queries_each, turns_each) =
            if stage.rows.layers > 0 { (TILE, 1) } else { (BLOCK_QUERIES, SPAN) };
        let blocks = count.div_ceil(queries_each) * (order.turns as usize).div_ceil(turns_each);
        unsafe {
            self.shortlist.launch(self.gpu, blocks, stage)?;
            self.refine.launch(self.gpu, refine_blocks, stage)
        }
    }
}
