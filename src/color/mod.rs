//! Graph colouring: first-fit in an order of priority, with the same colours on every back end.

mod adjacency;
mod cpu;
mod cpu_peel;
mod cuda;
mod kernels;
mod order;
mod predict;
mod search;
pub mod split;
mod tuning;
pub mod verify;

pub use adjacency::Adjacency;
pub use kernels::MODULE;
pub use order::{Order, Peeling, Ranking, Theta};
pub use predict::DegreeFeatures;
pub use search::{default_passes, search};

use crate::Result;
use crate::device::Device;

/// The largest graph that one solve takes: states carry a mark, and arcs have 32-bit positions.
const MOST_VERTICES: u64 = (1 << 30) - 1;
const MOST_ARCS: u64 = (1 << 32) - (1 << 20);

/// The device memory that one solve takes, on either back end.
pub mod footprint {
    /// Offset, rank, state, place in the order, and a queue entry.
    pub const PER_VERTEX: u64 = 4 * 4 + 16;
    /// Its end, a place among those awaited, and a byte for bitmaps and large vertices' entries.
    pub const PER_ARC: u64 = 4 + 4 + 1;
    /// Counters, and the rounding of the arrays.
    pub(super) const FIXED: u64 = 640;
    /// Bins of degrees, for a solve that ranks the vertices itself.
    pub(super) const BINS: u64 = 2048;

    pub fn bytes(vertices: u64, arcs: u64) -> u64 {
        FIXED + BINS + vertices * PER_VERTEX + arcs * PER_ARC
    }

    /// The most bytes that the limits of one solve allow, whatever the graph's shape.
    pub fn largest(vertices: u64, arcs: u64) -> u64 {
        let is_within = vertices <= super::MOST_VERTICES && arcs <= super::MOST_ARCS;
        if is_within { u64::MAX } else { super::MOST_VERTICES * PER_VERTEX }
    }
}

/// A graph on a device, ready to be ranked and coloured any number of times.
pub struct Solver<'a> {
    graph: &'a Adjacency,
    backend: Backend<'a>,
}

enum Backend<'a> {
    Cpu(cpu::Solver),
    Cuda(Box<cuda::Solver<'a>>),
}

impl<'a> Solver<'a> {
    pub fn upload(device: &'a Device, graph: &'a Adjacency) -> Result<Self> {
        assert!(
            graph.vertex_count() as u64 <= MOST_VERTICES && graph.arc_count() as u64 <= MOST_ARCS
        );
        let backend = match device {
            Device::Cpu(budget) => Backend::Cpu(cpu::Solver::new(budget, graph)?),
            Device::Gpu(gpu) => Backend::Cuda(cuda::Solver::upload(gpu, graph)?.into()),
        };
        Ok(Self { graph, backend })
    }

    /// Priority allocation. `salt` varies how ties are broken.
    pub fn rank(&mut self, order: Order, salt: u32) -> Result<Ranking> {
        match order {
            Order::Given(ranks) => assert_eq!(ranks.len(), self.graph.vertex_count()),
            Order::ByNumber => {}
            _ => assert!(self.graph.is_whole(), "degrees are those of a whole graph"),
        }
        match &mut self.backend {
            Backend::Cpu(solver) => Ok(solver.rank(self.graph, order, salt)),
            Backend::Cuda(solver) => solver.rank(self.graph, order, salt),
        }
    }

    /// Colour allocation, once after each ranking.
    pub fn color(&mut self) -> Result<()> {
        match &mut self.backend {
            Backend::Cpu(solver) => solver.color(self.graph),
            Backend::Cuda(solver) => solver.color()?,
        }
        Ok(())
    }

    pub fn download_ranks(&self) -> Result<Vec<u32>> {
        match &self.backend {
            Backend::Cpu(solver) => Ok(solver.ranks.clone()),
            Backend::Cuda(solver) => solver.download_ranks(),
        }
    }

    pub fn download_colors(&self) -> Result<Vec<u32>> {
        match &self.backend {
            Backend::Cpu(solver) => Ok(solver.colors.clone()),
            Backend::Cuda(solver) => solver.download_colors(),
        }
    }

    /// Ranks, colours and downloads.
    pub fn solve(&mut self, order: Order, salt: u32) -> Result<Colored> {
        let ranking = self.rank(order, salt)?;
        self.color()?;
        Ok(Colored { colors: self.download_colors()?, ranking })
    }
}

#[derive(Debug, PartialEq)]
pub struct Colored {
    pub colors: Vec<u32>,
    pub ranking: Ranking,
}

/// How many vertices have each colour.
pub fn class_sizes(colors: &[u32]) -> Vec<u64> {
    let mut sizes = vec![0; colors.iter().max().map_or(0, |&last| last as usize + 1)];
    colors.iter().for_each(|&color| sizes[color as usize] += 1);
    sizes
}
