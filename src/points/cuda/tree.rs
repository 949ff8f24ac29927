//! A block of points in the spatial tree of kernels/points/tree.cuh.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::SPATIAL;
use super::curve::Curve;
use super::queries::{Batch, Queries};
use crate::Result;
use crate::device::{Buffer, Gpu, Kernel, Pointer};
use crate::points::Space;
use crate::points::costs::Costs;
use crate::points::lists::Request;

const LEAF: usize = 8;
const TREE_BLOCK: u32 = 256;
pub const SEARCH_BLOCK: u32 = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tree {
    points: Pointer<u8>,
    ids: Pointer<u32>,
    boxes: Pointer<u8>,
    lowest_ids: Pointer<u32>,
    node_components: Pointer<u32>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    count: u32,
    leaves: u32,
    dimensions: u32,
    is_f64: u32,
    norm: u32,
    unused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Work {
    tree: Tree,
    queries: Queries,
    order: Pointer<u64>,
    coordinates: Pointer<u8>,
    components: Pointer<u32>,
    cores: Pointer<f64>,
    index_mask: u32,
    first_id: u32,
    width: u32,
    unused: u32,
}

struct Kernels {
    gather_points: Kernel<Work>,
    gather_filter: Kernel<Work>,
    bound: [Kernel<Work>; 2],
    label: [Kernel<Work>; 2],
    improve_lists: Kernel<Work>,
}

pub struct SpatialTree {
    range: Range<u32>,
    work: Work,
    kernels: Kernels,
    curve: Curve,
    _memory: ([Buffer<u8>; 3], [Buffer<u32>; 4], Buffer<f64>),
    is_built: bool,
}

fn stored_point_bytes(space: &Space) -> usize {
    space.value_bytes() * if space.dimensions() <= 2 { 2 } else { 4 }
}

impl SpatialTree {
    pub fn costs(space: &Space) -> Costs {
        let (row, node) =
            (space.dimensions() * space.value_bytes(), 2 * stored_point_bytes(space) + 8);
        Costs {
            fixed: 2 * Curve::FIXED_BYTES + 4 * node,
            // Leaves are rounded up to a power of two, so there are up to four nodes for each full one.
            per_point: row
                + Curve::BYTES_PER_POINT
                + stored_point_bytes(space)
                + 16
                + 4 * node / LEAF
                + Batch::BYTES_PER_POINT,
            per_query: row + Curve::BYTES_PER_POINT + Batch::BYTES_PER_QUERY,
            bits_per_pair: 0,
            paired_points: 0,
            most_queries: usize::MAX,
        }
    }

    pub fn upload(gpu: &Gpu, space: &Space, range: Range<u32>) -> Result<Self> {
        let (count, point_bytes) = (range.len(), stored_point_bytes(space));
        let leaves = count.div_ceil(LEAF).next_power_of_two();
        let (points, boxes) =
            (gpu.allocate(count * point_bytes)?, gpu.allocate(2 * leaves * 2 * point_bytes)?);
        let (ids, components, cores) =
            (gpu.allocate(count)?, gpu.allocate(count)?, gpu.allocate(count)?);
        let (lowest_ids, node_components) = (gpu.allocate(2 * leaves)?, gpu.allocate(2 * leaves)?);
        let curve = Curve::new(gpu, space, count)?;
        let coordinates = gpu.upload(space.row_bytes(range.clone()))?;
        let tree = Tree {
            points: points.pointer(),
            ids: ids.pointer(),
            boxes: boxes.pointer(),
            lowest_ids: lowest_ids.pointer(),
            node_components: node_components.pointer(),
            components: components.pointer(),
            cores: cores.pointer(),
            count: count as u32,
            leaves: leaves as u32,
            dimensions: space.dimensions() as u32,
            is_f64: space.is_f64().into(),
            norm: space.norm() as u32,
            unused: 0,
        };
        let work = Work {
            tree,
            coordinates: coordinates.pointer(),
            first_id: range.start,
            ..Zeroable::zeroed()
        };
        let kernel = |name| gpu.kernel(SPATIAL, name, TREE_BLOCK);
        let kernels = Kernels {
            gather_points: kernel("gather_points")?,
            gather_filter: kernel("gather_filter")?,
            bound: [kernel("bound_leaves")?, kernel("bound_nodes")?],
            label: [kernel("label_leaves")?, kernel("label_nodes")?],
            improve_lists: gpu.kernel(SPATIAL, "improve_lists", SEARCH_BLOCK)?,
        };
        let _memory =
            ([coordinates, points, boxes], [ids, components, lowest_ids, node_components], cores);
        Ok(Self { range, work, kernels, curve, _memory, is_built: false })
    }

    pub fn build(&mut self, gpu: &Gpu, space: &Space) -> Result<()> {
        // SAFETY: `upload` put the block's rows there, and sized the tree's arrays for them.
        unsafe {
            let sorted = self.curve.sort(gpu, space, self.work.coordinates)?;
            let work = Work { order: sorted.entries, index_mask: sorted.index_mask, ..self.work };
            self.kernels.gather_points.launch_threads(gpu, self.range.len(), work)?;
        }
        self.is_built = true;
        self.fold(gpu, &self.kernels.bound)
    }

    /// Runs one kernel on the leaves, and the other on the levels above, several at a launch.
    fn fold(&self, gpu: &Gpu, [on_leaves, on_levels]: &[Kernel<Work>; 2]) -> Result<()> {
        assert!(self.is_built);
        let mut width = self.work.tree.leaves;
        // SAFETY: the tree has its points, and these kernels index by position and node only.
        unsafe {
            on_leaves.launch_threads(gpu, width as usize, self.work)?;
            while width > 1 {
                on_levels.launch_threads(gpu, width as usize / 2, Work { width, ..self.work })?;
                width /= 2 * TREE_BLOCK;
            }
        }
        Ok(())
    }

    /// Gives each node the component that its points share, if they do.
    pub fn label_nodes(&self, gpu: &Gpu) -> Result<()> {
        self.fold(gpu, &self.kernels.label)
    }

    /// The tree, with these values of its points put in its order; null for none.
    ///
    /// # Safety
    /// Each pointer is null, or points to a value for each of the block's points.
    pub unsafe fn with_filter(
        &self,
        gpu: &Gpu,
        components: Pointer<u32>,
        cores: Pointer<f64>,
    ) -> Result<Tree> {
        assert!(self.is_built);
        if !(components.is_null() && cores.is_null()) {
            unsafe {
                self.kernels.gather_filter.launch_threads(
                    gpu,
                    self.range.len(),
                    Work { components, cores, ..self.work },
                )
            }?;
        }
        Ok(Tree {
            cores: if cores.is_null() { cores } else { self.work.tree.cores },
            ..self.work.tree
        })
    }

    pub fn improve(
        &self,
        gpu: &Gpu,
        space: &Space,
        request: Request,
        keys: &mut [f64],
        ids: &mut [u32],
    ) -> Result<()> {
        let batch = Batch::upload(
            gpu,
            space,
            request,
            self.range.clone(),
            0..space.dimensions(),
            keys,
            ids,
        )?;
        let curve = Curve::new(gpu, space, request.queries.len())?;
        // SAFETY: the batch has a row and a list for each query, and values for this block's points.
        unsafe {
            let mut tree = self.with_filter(gpu, batch.block_components, batch.block_cores)?;
            match request.components {
                Some(_) => self.label_nodes(gpu)?,
                None => tree.components = Pointer::NULL,
            }
            let sorted = curve.sort(gpu, space, batch.queries.coordinates)?;
            let work = Work {
                tree,
                queries: batch.queries,
                order: sorted.entries,
                index_mask: sorted.index_mask,
                ..self.work
            };
            self.kernels.improve_lists.launch_threads(gpu, request.queries.len(), work)?;
        }
        batch.download(gpu, keys, ids)
    }
}
