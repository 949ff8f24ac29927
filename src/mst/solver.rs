//! One solve of edges that are on a device, on either back end.

use super::footprint::{MOST_EDGES, MOST_VERTICES};
use super::{Answer, ForestOptions, cpu, cuda};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView};
use crate::model::Goal;

pub struct Solver<'a>(Backend<'a>);

enum Backend<'a> {
    Cpu(cpu::Solver<'a>),
    Cuda(Box<cuda::Solver<'a>>),
}

impl<'a> Solver<'a> {
    pub fn new(device: &'a Device, edges: EdgeView<'a>, goal: Goal) -> Result<Self> {
        Self::with(device, edges, goal.into())
    }

    /// Solves around boundary vertices. Each leftover edge gets the two that it now joins as its ends.
    pub fn contract(edges: &mut DeviceEdges, options: ForestOptions) -> Result<Answer> {
        match Solver::with(edges.device(), edges.view(), options)?.0 {
            Backend::Cpu(_) => {}
            Backend::Cuda(solver) => return solver.into_answer(),
        }
        cpu::contract(edges, options)
    }

    fn with(device: &'a Device, edges: EdgeView<'a>, options: ForestOptions) -> Result<Self> {
        assert!(
            u64::from(edges.vertices) <= MOST_VERTICES
                && edges.len() as u64 <= MOST_EDGES
                && options.boundary <= edges.vertices
        );
        Ok(Self(match device {
            Device::Cpu(_) => Backend::Cpu(cpu::Solver::new(device, edges, options)),
            Device::Gpu(_) => Backend::Cuda(cuda::Solver::new(device, edges, options)?.into()),
        }))
    }

    /// Returns when the device has the answer. Only timing has a reason to call this.
    pub fn solve(&mut self) -> Result<()> {
        match &mut self.0 {
            Backend::Cpu(solver) => solver.solve(),
            Backend::Cuda(solver) => solver.solve(),
        }
    }

    pub fn into_answer(self) -> Result<Answer> {
        match self.0 {
            Backend::Cpu(solver) => solver.into_answer(),
            Backend::Cuda(solver) => solver.into_answer(),
        }
    }
}
