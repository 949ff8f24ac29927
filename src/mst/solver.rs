//! One solve, on either back end.

use super::footprint::{MOST_EDGES, MOST_VERTICES};
use super::problem::{Answer, ForestOptions};
use super::{cpu, cuda};
use crate::device::Device;
use crate::model::Edges;
use crate::{Error, Result};

/// A graph on a device, ready to be solved.
pub struct Solver(Backend);

enum Backend {
    Cpu(cpu::Solver),
    Cuda(Box<cuda::Solver>),
}

impl Solver {
    pub fn upload(device: &Device, graph: &Edges, options: ForestOptions) -> Result<Self> {
        let (vertices, edges) = (u64::from(graph.vertex_count()), graph.edge_count() as u64);
        if vertices > MOST_VERTICES || edges > MOST_EDGES {
            return Err(Error::refused(format!(
                "one part holds at most {MOST_VERTICES} vertices and {MOST_EDGES} edges"
            )));
        }
        assert!(options.boundary <= graph.vertex_count());
        Ok(Self(match device {
            Device::Cpu(budget) => Backend::Cpu(cpu::Solver::new(budget, graph, options)?),
            Device::Gpu(gpu) => Backend::Cuda(cuda::Solver::upload(gpu, graph, options)?.into()),
        }))
    }

    /// `graph` is the one uploaded, and `device` that device or its second stream. With boundary
    /// vertices, a solver solves only once.
    pub fn solve(&mut self, device: &Device, graph: &Edges) -> Result<()> {
        match (&mut self.0, device) {
            (Backend::Cpu(solver), Device::Cpu(budget)) => solver.solve(budget, graph),
            (Backend::Cuda(solver), Device::Gpu(gpu)) => solver.solve(gpu),
            _ => unreachable!("a solver stays on its device"),
        }
    }

    pub fn download(self, device: &Device) -> Result<Answer> {
        match (self.0, device) {
            (Backend::Cpu(solver), _) => Ok(solver.into_answer()),
            (Backend::Cuda(solver), Device::Gpu(gpu)) => solver.download(gpu),
            _ => unreachable!("a solver stays on its device"),
        }
    }
}

/// Uploads, solves and downloads.
pub fn solve_on(device: &Device, graph: &Edges, options: ForestOptions) -> Result<Answer> {
    let mut solver = Solver::upload(device, graph, options)?;
    solver.solve(device, graph)?;
    solver.download(device)
}
