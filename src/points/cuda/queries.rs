//! A batch of queries and their lists, on the device.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::device::{Buffer, Gpu, Pointer};
use crate::points::Space;
use crate::points::lists::Request;

/// `Queries` of kernels/points/distance.cuh.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Queries {
    pub coordinates: Pointer<u8>,
    ids: Pointer<u32>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    best_keys: Pointer<f64>,
    best_ids: Pointer<u32>,
    count: u32,
    k: u32,
}

pub struct Batch {
    pub queries: Queries,
    /// For the block's points, in the input's order; null if the search has none.
    pub block_components: Pointer<u32>,
    pub block_cores: Pointer<f64>,
    keys: Buffer<f64>,
    ids: Buffer<u32>,
    _coordinates: Buffer<u8>,
    _words: [Option<Buffer<u32>>; 3],
    _cores: [Option<Buffer<f64>>; 2],
}

impl Batch {
    /// Beyond its coordinates and its list.
    pub const BYTES_PER_QUERY: usize = 4 + 4 + 8;
    pub const BYTES_PER_POINT: usize = 4 + 8;

    pub fn upload(
        gpu: &Gpu,
        space: &Space,
        request: Request,
        block: Range<u32>,
        columns: Range<usize>,
        keys: &[f64],
        ids: &[u32],
    ) -> Result<Self> {
        assert!(keys.len() == request.queries.len() * request.k && ids.len() == keys.len());
        fn both<T: Pod>(
            gpu: &Gpu,
            all: Option<&[T]>,
            queries: &[u32],
            block: &Range<u32>,
        ) -> Result<[Option<Buffer<T>>; 2]> {
            let Some(all) = all else { return Ok([None, None]) };
            let own: Vec<T> = queries.iter().map(|&query| all[query as usize]).collect();
            Ok([
                Some(gpu.upload(&own)?),
                Some(gpu.upload(&all[block.start as usize..block.end as usize])?),
            ])
        }
        let [components, block_components] =
            both(gpu, request.components, request.queries, &block)?;
        let [cores, block_cores] = both(gpu, request.cores, request.queries, &block)?;
        let coordinates = gpu.upload(&space.gather_bytes(request.queries, columns))?;
        let (own_ids, keys, ids) =
            (gpu.upload(request.queries)?, gpu.upload(keys)?, gpu.upload(ids)?);
        Ok(Self {
            queries: Queries {
                coordinates: coordinates.pointer(),
                ids: own_ids.pointer(),
                components: Pointer::to(&components),
                cores: Pointer::to(&cores),
                best_keys: keys.pointer(),
                best_ids: ids.pointer(),
                count: request.queries.len() as u32,
                k: request.k as u32,
            },
            block_components: Pointer::to(&block_components),
            block_cores: Pointer::to(&block_cores),
            keys,
            ids,
            _coordinates: coordinates,
            _words: [Some(own_ids), components, block_components],
            _cores: [cores, block_cores],
        })
    }

    pub fn download(self, gpu: &Gpu, keys: &mut [f64], ids: &mut [u32]) -> Result<()> {
        gpu.read(&self.keys, 0, keys)?;
        gpu.read(&self.ids, 0, ids)
    }
}
