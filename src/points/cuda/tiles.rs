//! A block of points for the kernels of kernels/points/tiles.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::TILES;
use super::queries::{Batch, Queries};
use crate::Result;
use crate::device::{Buffer, Gpu, Pointer};
use crate::model::spread_sample;
use crate::points::costs::Costs;
use crate::points::distance::Norm;
use crate::points::lists::Request;
use crate::points::{Space, tuning};

const TILE: usize = 128;
const CHUNK: usize = 32;
const BLOCK: u32 = 256;
const SHORTLIST_BLOCK: u32 = 128;
const BLOCK_QUERIES: usize = 256;
const SPAN: usize = 32;

/// The sample's furthest coordinate is scaled to this, which leaves half precision room for others.
const SCALED_REACH: f64 = 2048.0;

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
struct Stage {
    queries: Queries,
    packed_queries: Packed,
    packed_references: Packed,
    references: Pointer<u8>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    centre: Pointer<f64>,
    cleared: Pointer<[u32; 4]>,
    scale: f64,
    reference_count: u32,
    first_id: u32,
    dimensions: u32,
    is_f64: u32,
    norm: u32,
    tile_stride: u32,
    first_turn: u32,
    turns: u32,
}

struct PackedBuffers {
    fragments: Buffer<u16>,
    measures: Buffer<f64>,
    margins: Buffer<f32>,
}

impl PackedBuffers {
    /// Only queries keep their norms and errors, and references have two margins each.
    fn new(gpu: &Gpu, space: &Space, count: usize, are_queries: bool) -> Result<Self> {
        let slots = count.next_multiple_of(TILE);
        Ok(Self {
            fragments: gpu.allocate(slots * space.dimensions().next_multiple_of(CHUNK))?,
            measures: gpu.allocate(if are_queries { 2 * count } else { 0 })?,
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

pub struct Tiles {
    range: Range<u32>,
    stage: Stage,
    /// A matrix has none: its keys come with the queries.
    _references: Option<(Buffer<u8>, Buffer<f64>, PackedBuffers)>,
}

impl Tiles {
    pub fn costs(space: &Space) -> Costs {
        let (is_matrix, dimensions) = (space.norm() == Norm::Matrix, space.dimensions());
        let packed = if is_matrix { 0 } else { 2 * dimensions.next_multiple_of(CHUNK) + 8 };
        let row = if is_matrix { 0 } else { dimensions * space.value_bytes() + packed };
        Costs {
            fixed: if is_matrix { 0 } else { 2 * TILE * packed + 8 * dimensions },
            per_point: row + Batch::BYTES_PER_POINT,
            per_query: row + Batch::BYTES_PER_QUERY + 16 + TILE / 8,
            bits_per_pair: if is_matrix { 8 * space.value_bytes() } else { 1 },
            paired_points: if is_matrix { usize::MAX } else { tuning::MOST_STAGE_TILES * TILE },
            most_queries: tuning::MOST_TILED_QUERIES,
        }
    }

    pub fn upload(gpu: &Gpu, space: &Space, range: Range<u32>) -> Result<Self> {
        let tiles = range.len().div_ceil(TILE);
        let mut stage = Stage {
            reference_count: range.len() as u32,
            first_id: range.start,
            dimensions: space.dimensions() as u32,
            is_f64: space.is_f64().into(),
            norm: space.norm() as u32,
            tile_stride: scattering_stride(tiles) as u32,
            ..Zeroable::zeroed()
        };
        if space.norm() == Norm::Matrix {
            return Ok(Self { range, stage, _references: None });
        }
        let (centre, scale) = frame(space);
        let (references, centre) =
            (gpu.upload(space.row_bytes(range.clone()))?, gpu.upload(&centre)?);
        let packed = PackedBuffers::new(gpu, space, range.len(), false)?;
        stage = Stage {
            references: references.pointer(),
            centre: centre.pointer(),
            scale,
            packed_references: packed.pointers(),
            ..stage
        };
        // SAFETY: four threads for each slot, and the arrays have whole tiles of slots.
        unsafe {
            gpu.kernel(TILES, "pack_references", BLOCK)?.launch_threads(
                gpu,
                4 * tiles * TILE,
                stage,
            )
        }?;
        Ok(Self { range, stage, _references: Some((references, centre, packed)) })
    }

    pub fn improve(
        &self,
        gpu: &Gpu,
        space: &Space,
        request: Request,
        keys: &mut [f64],
        ids: &mut [u32],
    ) -> Result<()> {
        let (queries, tiles) = (request.queries.len(), self.range.len().div_ceil(TILE));
        let is_matrix = space.norm() == Norm::Matrix;
        let columns = if is_matrix {
            self.range.start as usize..self.range.end as usize
        } else {
            0..space.dimensions()
        };
        let batch = Batch::upload(gpu, space, request, self.range.clone(), columns, keys, ids)?;
        let mut stage = Stage {
            queries: batch.queries,
            components: batch.block_components,
            cores: batch.block_cores,
            ..self.stage
        };
        let refine = gpu.kernel(TILES, "refine", BLOCK)?;
        let refine_blocks = refine
            .blocks_for(32 * queries)
            .min(tuning::REFINE_WAVES * refine.resident_blocks() as usize);
        if is_matrix {
            // SAFETY: each query's row has a key for each point of the block.
            unsafe { refine.launch(gpu, refine_blocks, Stage { turns: tiles as u32, ..stage }) }?;
            return batch.download(gpu, keys, ids);
        }

        let shortlist = match (space.norm(), request.components) {
            (Norm::Absolute, _) => {
                gpu.kernel(TILES, "shortlist_by_differences", BLOCK_QUERIES as u32)
            }
            (_, Some(_)) => gpu.kernel(TILES, "shortlist_apart_by_products", SHORTLIST_BLOCK),
            (_, None) => gpu.kernel(TILES, "shortlist_by_products", SHORTLIST_BLOCK),
        }?;
        let packed = PackedBuffers::new(gpu, space, queries, true)?;
        let cleared = gpu.allocate(queries * tiles.min(tuning::MOST_STAGE_TILES))?;
        (stage.packed_queries, stage.cleared) = (packed.pointers(), cleared.pointer());
        // SAFETY: as for the references.
        unsafe {
            gpu.kernel(TILES, "pack_queries", BLOCK)?.launch_threads(
                gpu,
                4 * queries.next_multiple_of(TILE),
                stage,
            )
        }?;
        let mut done = 0;
        while done < tiles {
            let turns =
                (done * tuning::STAGE_GROWTH).clamp(1, tuning::MOST_STAGE_TILES).min(tiles - done);
            (stage.first_turn, stage.turns) = (done as u32, turns as u32);
            // SAFETY: `cleared` has room for these turns, and the grids are those that the kernels divide up.
            unsafe {
                shortlist.launch(
                    gpu,
                    queries.div_ceil(BLOCK_QUERIES) * turns.div_ceil(SPAN),
                    stage,
                )?;
                refine.launch(gpu, refine_blocks, stage)?;
            }
            done += turns;
        }
        batch.download(gpu, keys, ids)
    }
}

/// A centre and a scale that suit most points. Any would give the same neighbours.
fn frame(space: &Space) -> (Vec<f64>, f64) {
    let count = (space.count() as usize).min(tuning::SAMPLES / 16);
    let samples: Vec<u32> =
        spread_sample(space.count() as usize, count).map(|point| point as u32).collect();
    let values = |axis| samples.iter().map(move |&point| space.value(point, axis));
    let median =
        |axis| *Vec::from_iter(values(axis)).select_nth_unstable_by(count / 2, f64::total_cmp).1;
    let centre: Vec<f64> = (0..space.dimensions()).map(median).collect();
    let offsets = centre
        .iter()
        .enumerate()
        .flat_map(|(axis, middle)| values(axis).map(move |value| (value - middle).abs()));
    let reach = offsets.fold(0.0, f64::max);
    (centre, if reach > 1e-130 { SCALED_REACH / reach } else { 1.0 })
}

/// Near the golden section of `count` and coprime to it, so that its multiples spread over all tiles.
fn scattering_stride(count: usize) -> usize {
    let is_coprime = |&stride: &usize| {
        let (mut a, mut b) = (stride, count);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    ((count as f64 * 0.618) as usize..).find(is_coprime).expect("count + 1 is coprime to count")
}
