//! Tiles on a GPU's tensor cores, by kernels/points/tiles.cu.

use bytemuck::{Pod, Zeroable};

use super::stage::{Batch, Frame, Side, TILE, Turns};
use crate::Result;
use crate::device::{Buffer, Gpu, Kernel, Module, Pointer};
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
    references: Pointer<u8>,
    ids: Pointer<u32>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    centre: Pointer<f64>,
    cleared: Pointer<[u32; 4]>,
    scale: f64,
    reference_count: u32,
    dimensions: u32,
    is_f64: u32,
    norm: u32,
    is_own: u32,
    unused: u32,
}

/// In half precision, with its margins.
pub fn bytes_per_point(space: &Space) -> usize {
    2 * space.dimensions().next_multiple_of(CHUNK) + 8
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
            fragments: gpu
                .allocate(slots * side.points.space.dimensions().next_multiple_of(CHUNK))?,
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
            references: rows.values,
            ids: side.ids.pointer(),
            centre: centre.pointer(),
            scale: frame.scale,
            reference_count: side.ids.len() as u32,
            dimensions: rows.dimensions as u32,
            is_f64: rows.is_f64 as u32,
            norm: rows.norm as u32,
            ..Zeroable::zeroed()
        };
        // SAFETY: four threads for each slot, and the arrays have whole tiles of slots.
        unsafe {
            gpu.kernel(TILES, "pack_references", BLOCK)?.launch_threads(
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
        unsafe {
            gpu.kernel(TILES, "pack_queries", BLOCK)?.launch_threads(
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
        unsafe {
            self.shortlist.launch(
                self.gpu,
                count.div_ceil(BLOCK_QUERIES) * (order.turns as usize).div_ceil(SPAN),
                stage,
            )?;
            self.refine.launch(self.gpu, refine_blocks, stage)
        }
    }
}
