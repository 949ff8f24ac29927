//! The GPU back end. A solve is a few launches, with no word from the device until it ends.

use super::kernels::{Counters, ListedEdge, Problem, Schedule};
use super::{Answer, ForestOptions, tuning};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Flags, Gpu, WeightType};
use crate::model::Goal;

pub struct Solver<'a> {
    device: &'a Device,
    gpu: &'a Gpu,
    schedule: Schedule,
    problem: Problem,
    bids: Buffer<u64>,
    counters: Buffer<Counters>,
    answer: Answer,
    is_solved: bool,
    _scratch: (Buffer<ListedEdge>, Buffer<u32>, Buffer<u32>),
}

impl<'a> Solver<'a> {
    /// # Safety
    /// With boundary vertices, the edges' ends may be overwritten, and they are solved only once.
    pub unsafe fn new(
        device: &'a Device,
        graph: EdgeView<'a>,
        options: ForestOptions,
    ) -> Result<Self> {
        let (Device::Gpu(gpu), Some(weight_type)) = (device, graph.shape.weights) else {
            unreachable!("a GPU has weighted edges")
        };
        let (edges, columns) = (graph.len(), graph.columns(device));
        let free_vertices = (graph.vertices - options.boundary) as usize;
        let light_rank = tuning::light_rank(graph.vertices, edges);
        let wide = weight_type != WeightType::U32;
        let schedule = Schedule::new(gpu, edges.max(free_vertices), light_rank.is_some(), wide)?;
        let segment_length = segment_length(edges, schedule.warps());

        let list = gpu.allocate(edges)?;
        let segment_sizes = gpu.allocate(edges.div_ceil(segment_length))?;
        let bids = gpu.allocate(free_vertices)?;
        let links = gpu.allocate(free_vertices * if light_rank.is_some() { 2 } else { 1 })?;
        let (chosen, leftover) = (
            Flags::unset(device, edges)?,
            Flags::zeros(device, if options.boundary > 0 { edges } else { 0 })?,
        );
        let counters = gpu.allocate(1)?;

        let problem = Problem {
            u: columns.u,
            v: columns.v,
            weights: if wide { columns.wide.cast() } else { columns.narrow },
            list: list.pointer(),
            segment_sizes: segment_sizes.pointer(),
            bids: bids.pointer(),
            links: links.pointer(),
            chosen: chosen.pointer(),
            leftover: leftover.pointer(),
            counters: counters.pointer(),
            vertex_count: graph.vertices,
            edge_count: edges as u32,
            boundary: options.boundary,
            segment_length: segment_length as u32,
            segment_count: segment_sizes.len() as u32,
            light_rank: light_rank.unwrap_or(0) as u32,
            weight_type: weight_type as u32,
            maximum: (options.goal == Goal::Maximum).into(),
        };
        let _scratch = (list, segment_sizes, links);
        Ok(Self {
            device,
            gpu,
            schedule,
            problem,
            bids,
            counters,
            answer: Answer { chosen, leftover },
            is_solved: false,
            _scratch,
        })
    }

    pub fn solve(&mut self) -> Result<()> {
        self.is_solved = true;
        self.gpu.fill(&self.counters, 0)?;
        self.answer.chosen.clear(self.device)?;
        self.gpu.fill(&self.bids, 0xff)?;
        if self.problem.edge_count > 0 {
            // SAFETY: `new` sized the arrays, and no end is out of range.
            unsafe { self.schedule.launch(self.gpu, self.problem) }?;
        }
        self.gpu.synchronize()
    }

    pub fn into_answer(mut self) -> Result<Answer> {
        if !self.is_solved {
            self.solve()?;
        }
        Ok(self.answer)
    }
}

/// Gives each warp a power of two of segments, so that joining them in pairs ends at one a warp.
fn segment_length(edges: usize, warps: usize) -> usize {
    let each = edges.div_ceil(warps * tuning::LONGEST_GPU_SEGMENT).next_power_of_two();
    edges.div_ceil(warps * each).next_multiple_of(32).max(32)
}
