//! Searches shared among workers: each takes some of the queries, in batches, against all points,
//! in blocks. A block of all the points stays on its device from one search to the next.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::costs::Costs;
use super::distance::Norm;
use super::lists::{Lists, Request};
use super::{Space, cpu, cuda, tuning};
use crate::device::{Device, Reservation, require};
use crate::engine::{Payload, Team};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory};

pub enum Workers<'a> {
    Team(&'a Team),
    One(&'a Device),
}

pub struct Searcher<'a> {
    space: &'a Space<'a>,
    workers: Workers<'a>,
    progress: &'a dyn Progress,
    /// For each worker.
    resident: Vec<Mutex<Option<Block>>>,
    /// The most blocks that a search has gone through.
    most_blocks: usize,
}

impl<'a> Searcher<'a> {
    pub fn new(space: &'a Space<'a>, workers: Workers<'a>, progress: &'a dyn Progress) -> Self {
        let size = if let Workers::Team(team) = &workers { team.size() } else { 1 };
        Self {
            space,
            workers,
            progress,
            resident: (0..size).map(|_| Mutex::default()).collect(),
            most_blocks: 1,
        }
    }

    pub fn space(&self) -> &'a Space<'a> {
        self.space
    }

    pub fn most_blocks(&self) -> usize {
        self.most_blocks
    }

    /// Each point's `k` nearest others; `k` is below the number of points.
    pub fn nearest(&mut self, k: usize) -> Result<Lists> {
        let points = self.space.count();
        assert!(k < points as usize);
        memory::ensure_fits("the neighbour lists", 24 * u128::from(points) * k as u128)
            .map_err(Error::out_of_memory)?;
        let queries: Vec<u32> = (0..points).collect();
        self.search(Request { queries: &queries, k, bounds: None, components: None, cores: None })
    }

    /// Each point's key to its `count`-th nearest, itself included, without keeping the lists.
    pub fn cores(&mut self, count: usize) -> Result<Vec<f64>> {
        let (all, k): (Vec<u32>, _) = ((0..self.space.count()).collect(), count - 1);
        let mut cores = Vec::with_capacity(all.len());
        for queries in all.chunks(tuning::CORE_BATCH_PLACES.div_ceil(k)) {
            cores.append(
                &mut self
                    .search(Request { queries, k, bounds: None, components: None, cores: None })?
                    .cores(count),
            );
        }
        Ok(cores)
    }

    pub(super) fn search(&mut self, request: Request) -> Result<Lists> {
        let (space, progress, resident, workers) =
            (self.space, self.progress, &self.resident, self.resident.len());
        if request.k == 0 || request.queries.is_empty() {
            return Ok(Lists::empty(&request));
        }
        progress.begin("Searching", Amount::Items(request.queries.len() as u64));
        let (memory, device) = match &self.workers {
            Workers::Team(team) => (team.memory(), team.device()),
            Workers::One(device) => (device.budget().limit(), *device),
        };
        self.most_blocks = self.most_blocks.max(
            (space.count() as usize).div_ceil(Sizes::new(device, space, request.k, memory)?.block),
        );
        let search_share = |device: &Device, worker: usize| {
            let count = request.queries.len();
            let share = request.part(count * worker / workers..count * (worker + 1) / workers);
            let mut block = resident[worker].lock().unwrap_or_else(PoisonError::into_inner);
            search_on(device, space, share, memory, &mut block, progress)
        };
        let team = match &mut self.workers {
            Workers::Team(team) if workers > 1 => team,
            Workers::Team(team) => return search_share(team.device(), 0),
            Workers::One(device) => return search_share(device, 0),
        };
        let shares = team.map(0..workers, &|device, worker| {
            search_share(device, worker)
                .map(|lists| Payload::default().with(&lists.keys).with(&lists.ids))
        })?;
        let mut lists = Lists { k: request.k, keys: Vec::new(), ids: Vec::new() };
        for mut share in shares {
            lists.keys.append(&mut share.take());
            lists.ids.append(&mut share.take());
        }
        Ok(lists)
    }
}

/// Whether a worker like this one holds all the points at once.
pub fn fits(team: &Team, space: &Space) -> bool {
    Sizes::new(team.device(), space, 1, team.memory())
        .is_ok_and(|sizes| sizes.block == space.count() as usize)
}

fn search_on(
    device: &Device,
    space: &Space,
    request: Request,
    memory: u64,
    loaded: &mut Option<Block>,
    progress: &dyn Progress,
) -> Result<Lists> {
    let (sizes, points) = (Sizes::new(device, space, request.k, memory)?, space.count());
    let mut lists = Lists::empty(&request);
    let places = sizes.batch * request.k;
    for (index, (keys, ids)) in
        lists.keys.chunks_mut(places).zip(lists.ids.chunks_mut(places)).enumerate()
    {
        let batch = request.part(index * sizes.batch..index * sizes.batch + keys.len() / request.k);
        for first in (0..points).step_by(sizes.block) {
            let range = first..points.min(first.saturating_add(sizes.block as u32));
            let block = match loaded.take().filter(|block| block.range == range) {
                Some(block) => block,
                None => Block::load(device, space, range, sizes.costs)?,
            };
            let bytes = batch.queries.len() * sizes.costs.of_query(batch.k, block.range.len());
            match (&mut loaded.insert(block).index, device) {
                (Index::Cpu(index, _), _) => {
                    let _memory = device.budget().reserve(bytes as u64)?;
                    index.improve(space, batch, keys, ids, progress);
                }
                (Index::Tree(tree), Device::Gpu(gpu)) => {
                    tree.improve(gpu, space, batch, keys, ids)?
                }
                (Index::Tiles(tiles), Device::Gpu(gpu)) => {
                    tiles.improve(gpu, space, batch, keys, ids)?
                }
                _ => unreachable!("a block stays on its device"),
            }
            progress.check()?;
        }
        progress.advance(batch.queries.len() as u64);
    }
    Ok(lists)
}

/// How many points and queries a worker takes at a time.
struct Sizes {
    block: usize,
    batch: usize,
    costs: Costs,
}

impl Sizes {
    /// Positions in a block, and threads for them, are counted in 32 bits.
    const MOST_BLOCK_POINTS: usize = 1 << 30;

    fn new(device: &Device, space: &Space, k: usize, memory: u64) -> Result<Self> {
        let costs = match device {
            Device::Cpu(_) => cpu::costs(space),
            Device::Gpu(_) if cuda::uses_tree(space) => cuda::SpatialTree::costs(space),
            Device::Gpu(_) => cuda::Tiles::costs(space),
        };
        let points = space.count() as usize;
        let room = (memory as usize).saturating_sub(costs.fixed);
        // A matrix's block is columns of the queries' rows, and costs each query instead.
        let per_point = costs.per_point
            + if space.norm() == Norm::Matrix { costs.bits_per_pair / 8 } else { 0 };
        let block = (room / 3 * 2 / per_point).min(points).min(Self::MOST_BLOCK_POINTS);
        let batch =
            ((room - block * costs.per_point) / costs.of_query(k, block)).min(costs.most_queries);
        if block == 0 || batch == 0 {
            let least = costs.fixed + 3 * (per_point + costs.of_query(k, points.min(1024)));
            require(memory, (least as u64).max(memory + 1))?;
        }
        Ok(Self { block, batch: batch.min(tuning::MOST_BATCH_QUERIES), costs })
    }
}

/// Consecutive points, on a device and ready to be searched.
struct Block {
    range: Range<u32>,
    index: Index,
}

enum Index {
    Cpu(Box<dyn cpu::Index>, #[expect(dead_code, reason = "held for the budget")] Reservation),
    Tree(Box<cuda::SpatialTree>),
    Tiles(Box<cuda::Tiles>),
}

impl Block {
    fn load(device: &Device, space: &Space, range: Range<u32>, costs: Costs) -> Result<Self> {
        let index = match device {
            Device::Cpu(budget) => {
                let memory = budget.reserve((range.len() * costs.per_point) as u64)?;
                Index::Cpu(cpu::index(space, range.clone()), memory)
            }
            Device::Gpu(gpu) if cuda::uses_tree(space) => {
                let mut tree = cuda::SpatialTree::upload(gpu, space, range.clone())?;
                tree.build(gpu, space)?;
                Index::Tree(tree.into())
            }
            Device::Gpu(gpu) => {
                Index::Tiles(cuda::Tiles::upload(gpu, space, range.clone())?.into())
            }
        };
        Ok(Self { range, index })
    }
}
