//! The whole spanning tree on one GPU, by kernels/points/boruvka.cuh.

use bytemuck::{Pod, Zeroable};

use super::tree::{SEARCH_BLOCK, SpatialTree, Tree};
use super::{SPATIAL, uses_tree};
use crate::device::{Buffer, Gpu, Kernel, Pointer};
use crate::model::Bits;
use crate::points::{Pair, Space};
use crate::{Error, Result};

const NO_BID: u64 = u64::MAX;
const BYTES_PER_POINT: usize = 3 * 4 + 3 * 8;
const MOST_POINTS: u32 = 1 << 30;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    searchers: u32,
    joins: u32,
    unresolved: u32,
    unused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TreeProblem {
    tree: Tree,
    nearest: Pointer<u32>,
    keys: Pointer<f64>,
    least_keys: Pointer<f64>,
    least_pairs: Pointer<u64>,
    parents: Pointer<u32>,
    searchers: Pointer<u32>,
    counts: Pointer<Counts>,
}

pub struct PointTreeSolver<'a> {
    gpu: &'a Gpu,
    space: &'a Space<'a>,
    tree: SpatialTree,
    start: Kernel<TreeProblem>,
    round: [Kernel<TreeProblem>; 5],
    relabel: Kernel<TreeProblem>,
    cores: Option<Buffer<f64>>,
    least_keys: Buffer<f64>,
    least_pairs: Buffer<u64>,
    counts: Buffer<Counts>,
    keys: Buffer<f64>,
    words: [Buffer<u32>; 3],
}

impl<'a> PointTreeSolver<'a> {
    /// Whether the points have few dimensions, and fit.
    pub fn suits(space: &Space, memory: u64) -> bool {
        let bytes = |costs: crate::points::costs::Costs| {
            costs.fixed + space.count() as usize * (costs.per_point + BYTES_PER_POINT)
        };
        uses_tree(space)
            && space.count() <= MOST_POINTS
            && bytes(SpatialTree::costs(space)) as u64 <= memory
    }

    pub fn upload(gpu: &'a Gpu, space: &'a Space<'a>, cores: Option<&[f64]>) -> Result<Self> {
        let count = space.count() as usize;
        assert!(Self::suits(space, u64::MAX) && cores.is_none_or(|cores| cores.len() == count));
        let kernel = |name, block| gpu.kernel(SPATIAL, name, block);
        Ok(Self {
            gpu,
            space,
            start: kernel("start_tree", 256)?,
            round: [
                kernel("propose_known", 256)?,
                kernel("list_searchers", 1024)?,
                kernel("search_nearest", SEARCH_BLOCK)?,
                kernel("break_ties", 256)?,
                kernel("hook_components", 1024)?,
            ],
            relabel: kernel("relabel_points", 1024)?,
            least_keys: gpu.allocate(count)?,
            least_pairs: gpu.allocate(count)?,
            counts: gpu.allocate(1)?,
            keys: gpu.allocate(count)?,
            words: [gpu.allocate(count)?, gpu.allocate(count)?, gpu.allocate(count)?],
            cores: cores.map(|cores| gpu.upload(cores)).transpose()?,
            tree: SpatialTree::upload(gpu, space, 0..space.count())?,
        })
    }

    pub fn solve(&mut self) -> Result<()> {
        let (gpu, count) = (self.gpu, self.space.count() as usize);
        self.tree.build(gpu, self.space)?;
        let [nearest, parents, searchers] = self.words.each_ref().map(Buffer::pointer);
        let arguments = TreeProblem {
            // SAFETY: `upload` checked that there is a core for each point.
            tree: unsafe { self.tree.with_filter(gpu, Pointer::NULL, Pointer::to(&self.cores)) }?,
            nearest,
            keys: self.keys.pointer(),
            least_keys: self.least_keys.pointer(),
            least_pairs: self.least_pairs.pointer(),
            parents,
            searchers,
            counts: self.counts.pointer(),
        };
        // SAFETY (all launches): every array has a place for each point, and the order is the kernels' own.
        unsafe { self.start.launch_threads(gpu, count, arguments) }?;
        let mut components = count;
        while components > 1 {
            gpu.fill(&self.counts, 0)?;
            self.tree.label_nodes(gpu)?;
            self.round
                .iter()
                .try_for_each(|step| unsafe { step.launch_threads(gpu, count, arguments) })?;
            unsafe {
                self.relabel.launch_cooperative(gpu, self.relabel.blocks_for(count), arguments)
            }?;
            match gpu.download(&self.counts, 1)?[0].joins {
                0 => {
                    return Err(Error::device("internal error: a round joined no components"));
                }
                joins => components -= joins as usize,
            }
        }
        gpu.synchronize()
    }

    pub fn download(&self) -> Result<Vec<Pair>> {
        let count = self.space.count() as usize;
        let (keys, pairs) = (
            self.gpu.download(&self.least_keys, count)?,
            self.gpu.download(&self.least_pairs, count)?,
        );
        let joined = Bits::from_fn(count, |root| pairs[root] != NO_BID);
        Ok(joined
            .gather(|root| Pair::new(keys[root], (pairs[root] >> 32) as u32, pairs[root] as u32)))
    }
}
