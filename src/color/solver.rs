//! One solve, on either back end.

use super::footprint::{MOST_ARCS, MOST_VERTICES};
use super::{Adjacency, Order, Ranking, cpu, cuda};
use crate::Result;
use crate::device::Device;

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
    pub fn solve(&mut self, order: Order, salt: u32) -> Result<Coloring> {
        let ranking = self.rank(order, salt)?;
        self.color()?;
        Ok(Coloring { colors: self.download_colors()?, ranking })
    }
}

/// A colour for each vertex that none of its neighbours has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coloring {
    /// Each vertex's colour, from 0.
    pub colors: Vec<u32>,
    /// How the vertices were put in order.
    pub ranking: Ranking,
}

impl Coloring {
    /// The number of colours.
    pub fn count(&self) -> u64 {
        self.colors.iter().max().map_or(0, |&last| u64::from(last) + 1)
    }
}

/// How many vertices have each colour.
pub fn class_sizes(colors: &[u32]) -> Vec<u64> {
    let mut sizes = vec![0; colors.iter().max().map_or(0, |&last| last as usize + 1)];
    colors.iter().for_each(|&color| sizes[color as usize] += 1);
    sizes
}
