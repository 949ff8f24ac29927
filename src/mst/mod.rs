//! Minimum and maximum spanning forests, by Borůvka's algorithm with graph contraction.

pub mod batches;
mod cpu;
mod cuda;
mod kernels;
pub mod split;
mod tuning;
pub mod verify;

pub use kernels::MODULE;

use crate::device::Device;
use crate::model::{Bits, Goal, Graph, Weights};
use crate::{Error, Result};

/// The largest graph that one solve takes: component numbers carry two marks, and positions are
/// 32 bits with room for a grid's stride.
const MOST_VERTICES: u64 = (1 << 30) - 1;
const MOST_EDGES: u64 = (1 << 32) - (1 << 26);

/// The device memory that one solve takes, on either back end.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub per_vertex: u64,
    pub per_edge: u64,
}

impl Footprint {
    /// Counters, and the rounding of the arrays.
    const FIXED: u64 = 1024;

    pub fn of(weights: &Weights) -> Self {
        // A bid and two levels of links; the input, the list, and a byte for flag and segment size.
        Self { per_vertex: 8 + 2 * 4, per_edge: 8 + weights.bytes_each() as u64 + 16 + 1 }
    }

    pub fn bytes(self, vertices: u64, edges: u64) -> u64 {
        Self::FIXED + vertices * self.per_vertex + edges * self.per_edge
    }

    pub fn fits(self, vertices: u64, edges: u64, memory: u64) -> bool {
        vertices <= MOST_VERTICES && edges <= MOST_EDGES && self.bytes(vertices, edges) <= memory
    }

    /// The most bytes that the limits of one solve allow a part of this graph.
    pub fn largest_part(self, vertices: u64, edges: u64) -> u64 {
        let excess = (vertices as f64 / MOST_VERTICES as f64).max(edges as f64 / MOST_EDGES as f64);
        if excess <= 1.0 { u64::MAX } else { (self.bytes(vertices, edges) as f64 / excess) as u64 }
    }

    /// How many edges on these vertices fit, once the vertices that they miss are left out.
    fn batch_capacity(self, vertices: u32, memory: u64) -> usize {
        let room = memory - Self::FIXED;
        let all_vertices =
            room.saturating_sub(u64::from(vertices) * self.per_vertex) / self.per_edge;
        let two_an_edge = room / (self.per_edge + 2 * self.per_vertex);
        all_vertices.max(two_an_edge).min(MOST_VERTICES / 2) as usize
    }
}

/// What one solve is asked. Vertices below `pinned` pick no edge, so no two of them are joined.
#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub goal: Goal,
    pub pinned: u32,
}

impl From<Goal> for Question {
    fn from(goal: Goal) -> Self {
        Self { goal, pinned: 0 }
    }
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub chosen: Bits,
    /// The edges between the components of two pinned vertices, ascending.
    pub leftover: Vec<Leftover>,
}

/// An edge, with the pinned vertices that its ends were contracted into.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Leftover {
    pub edge: u32,
    pub u: u32,
    pub v: u32,
}

/// A graph on a device, ready to be solved.
pub struct Solver(Backend);

enum Backend {
    Cpu(cpu::Solver),
    Cuda(Box<cuda::Solver>),
}

impl Solver {
    pub fn upload(device: &Device, graph: &Graph, question: Question) -> Result<Self> {
        let (vertices, edges) = (u64::from(graph.vertex_count()), graph.edge_count() as u64);
        if vertices > MOST_VERTICES || edges > MOST_EDGES {
            return Err(Error::Refused(format!(
                "one part holds at most {MOST_VERTICES} vertices and {MOST_EDGES} edges"
            )));
        }
        assert!(question.pinned <= graph.vertex_count());
        Ok(Self(match device {
            Device::Cpu(budget) => Backend::Cpu(cpu::Solver::new(budget, graph, question)?),
            Device::Gpu(gpu) => Backend::Cuda(cuda::Solver::upload(gpu, graph, question)?.into()),
        }))
    }

    /// `graph` is the one uploaded, and `device` that device or its second stream. With pinned
    /// vertices, a solver solves only once.
    pub fn solve(&mut self, device: &Device, graph: &Graph) -> Result<()> {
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
pub fn solve_on(device: &Device, graph: &Graph, question: Question) -> Result<Answer> {
    let mut solver = Solver::upload(device, graph, question)?;
    solver.solve(device, graph)?;
    solver.download(device)
}
