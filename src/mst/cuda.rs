//! The GPU back end. A solve is a few launches, with no word from the device until it ends.

use super::kernels::{self, Counters, ListedEdge, Problem, Schedule};
use super::{Answer, ForestOptions, Leftover, tuning};
use crate::device::{Buffer, Gpu};
use crate::model::{Bits, Edges, Goal, Weights};
use crate::{Result, with_weights};

pub struct Solver {
    schedule: Schedule,
    problem: Problem,
    u: Buffer<u32>,
    v: Buffer<u32>,
    weights: Buffer<u32>,
    bids: Buffer<u64>,
    chosen: Buffer<u64>,
    counters: Buffer<Counters>,
    _scratch: (Buffer<ListedEdge>, Buffer<u32>, Buffer<u32>),
    /// Leftover edges overwrite the input.
    is_spent: bool,
}

impl Solver {
    pub fn upload(gpu: &Gpu, graph: &Edges, options: ForestOptions) -> Result<Self> {
        let edges = graph.edge_count();
        let free_vertices = (graph.vertex_count() - options.boundary) as usize;
        let weight_type = match graph.weights() {
            Weights::U32(_) => kernels::U32,
            Weights::I64(_) => kernels::I64,
            Weights::F64(_) => kernels::F64,
        };
        let light_rank = tuning::light_rank(graph.vertex_count(), edges);
        let wide = weight_type != kernels::U32;
        let schedule = Schedule::new(gpu, edges.max(free_vertices), light_rank.is_some(), wide)?;
        let segment_length = segment_length(edges, schedule.warps());

        let list = gpu.allocate(edges)?;
        let segment_sizes = gpu.allocate(edges.div_ceil(segment_length))?;
        let bids = gpu.allocate(free_vertices)?;
        let links = gpu.allocate(free_vertices * if light_rank.is_some() { 2 } else { 1 })?;
        let chosen = gpu.allocate(edges.div_ceil(64))?;
        let counters = gpu.allocate(1)?;
        // Last, because a copy ends by waiting for the stream, and so for these allocations.
        let u = gpu.upload(graph.u())?;
        let v = gpu.upload(graph.v())?;
        let weights = gpu.upload(with_weights!(graph.weights(), w => bytemuck::cast_slice(w)))?;

        let problem = Problem {
            u: u.pointer(),
            v: v.pointer(),
            weights: weights.pointer(),
            list: list.pointer(),
            segment_sizes: segment_sizes.pointer(),
            bids: bids.pointer(),
            links: links.pointer(),
            chosen: chosen.pointer(),
            counters: counters.pointer(),
            vertex_count: graph.vertex_count(),
            edge_count: edges as u32,
            boundary: options.boundary,
            segment_length: segment_length as u32,
            segment_count: segment_sizes.len() as u32,
            light_rank: light_rank.unwrap_or(0) as u32,
            weight_type,
            maximum: (options.goal == Goal::Maximum).into(),
        };
        let _scratch = (list, segment_sizes, links);
        Ok(Self {
            schedule,
            problem,
            u,
            v,
            weights,
            bids,
            chosen,
            counters,
            _scratch,
            is_spent: false,
        })
    }

    pub fn solve(&mut self, gpu: &Gpu) -> Result<()> {
        assert!(!self.is_spent, "a graph with boundary vertices is solved once");
        self.is_spent = self.problem.boundary > 0;
        gpu.fill(&self.counters, 0)?;
        gpu.fill(&self.chosen, 0)?;
        gpu.fill(&self.bids, 0xff)?;
        if self.problem.edge_count > 0 {
            // SAFETY: `upload` sized the arrays, and a `Graph` has no end out of range.
            unsafe { self.schedule.launch(gpu, self.problem) }?;
        }
        gpu.synchronize()
    }

    pub fn download(self, gpu: &Gpu) -> Result<Answer> {
        let chosen = Bits::from_words(gpu.download(&self.chosen, self.chosen.len())?);
        let count = gpu.download(&self.counters, 1)?[0].leftover as usize;
        let ends = gpu.download(&self.u, count)?.into_iter().zip(gpu.download(&self.v, count)?);
        let edges = gpu.download(&self.weights, count)?.into_iter().zip(ends);
        let mut leftover: Vec<_> = edges.map(|(edge, (u, v))| Leftover { edge, u, v }).collect();
        leftover.sort_unstable_by_key(|leftover| leftover.edge);
        Ok(Answer { chosen, leftover })
    }
}

/// Gives each warp a power of two of segments, so that joining them in pairs ends at one a warp.
fn segment_length(edges: usize, warps: usize) -> usize {
    let each = edges.div_ceil(warps * tuning::LONGEST_GPU_SEGMENT).next_power_of_two();
    edges.div_ceil(warps * each).next_multiple_of(32).max(32)
}
