//! The GPU back end. A solve is a few launches, with no word from the device until it ends.

use super::kernels::{self, BLOCK, BoruvkaArgs, Counters, Edge};
use super::{Answer, ForestOptions, tuning};
use crate::Result;
use crate::device::common::WARP;
use crate::device::{Buffer, Device, EdgeView, Flags, LoadedKernel, WeightType};
use crate::model::Goal;

pub struct Solver<'a> {
    device: &'a Device,
    graph: EdgeView<'a>,
    options: ForestOptions,
    light_rank: Option<usize>,
    /// The kernels of one solve, in order.
    launches: Vec<LoadedKernel<'a, BoruvkaArgs<'static>>>,
    blocks: usize,
    segment_length: usize,
    list: Buffer<Edge>,
    segment_sizes: Buffer<u32>,
    bids: Buffer<u64>,
    links: Buffer<u32>,
    counters: Buffer<Counters>,
    answer: Answer,
    is_solved: bool,
}

impl<'a> Solver<'a> {
    /// With boundary vertices, a solve overwrites the ends of the edges that it leaves over.
    pub fn new(device: &'a Device, graph: EdgeView<'a>, options: ForestOptions) -> Result<Self> {
        let (Device::Gpu(gpu), Some(weight_type)) = (device, graph.shape.weights) else {
            unreachable!("a GPU has weighted edges")
        };
        let (edges, free_vertices) = (graph.len(), (graph.vertices - options.boundary) as usize);
        let light_rank = tuning::light_rank(graph.vertices, edges);
        let (filtered, wide) = (light_rank.is_some(), weight_type != WeightType::U32);
        let launches = [
            (kernels::sample_weights, filtered || wide),
            (kernels::propose_input, !filtered),
            (kernels::settle_input_ties, !filtered && wide),
            (kernels::hook_input, !filtered),
            (kernels::find_input_roots, !filtered),
            (kernels::list_light_edges, filtered),
            (kernels::run_light_rounds, filtered),
            (kernels::list_crossing_edges, true),
            (kernels::run_later_rounds, !filtered),
            (kernels::run_heavy_rounds, filtered),
        ];
        let wanted = launches.into_iter().filter(|&(_, is_wanted)| is_wanted);
        let launches: Vec<_> = wanted.map(|(it, _)| gpu.kernel(it)).collect::<Result<_>>()?;
        // A small graph takes few blocks, whose barriers are quicker.
        let blocks = edges.max(free_vertices).div_ceil(2 * BLOCK as usize).max(1);
        let resident = launches.last().map_or(1, LoadedKernel::resident_blocks);
        let segment_length = segment_length(edges, blocks.min(resident) * (BLOCK / WARP) as usize);
        Ok(Self {
            device,
            graph,
            options,
            light_rank,
            launches,
            blocks,
            segment_length,
            list: device.allocate(edges)?,
            segment_sizes: device.allocate(edges.div_ceil(segment_length))?,
            bids: device.allocate(free_vertices)?,
            links: device.allocate(free_vertices * if filtered { 2 } else { 1 })?,
            counters: device.allocate(1)?,
            answer: Answer {
                chosen: Flags::zeros(device, edges)?,
                leftover: Flags::zeros(device, if options.boundary > 0 { edges } else { 0 })?,
            },
            is_solved: false,
        })
    }

    pub fn solve(&mut self) -> Result<()> {
        let (device, edges) = (self.device, self.graph.columns());
        // SAFETY: the kernels write the ends only around boundary vertices, which come only from
        // `Solver::contract`, and that borrows the edges mutably.
        let [u, v] = [edges.u, edges.v].map(|ends| unsafe { ends.assume_mut() });
        let problem = BoruvkaArgs {
            u,
            v,
            weights: if edges.wide.len() > 0 { edges.wide.bytes() } else { edges.narrow.bytes() },
            segment_count: self.segment_sizes.len() as u32,
            list: self.list.view_mut(),
            segment_sizes: self.segment_sizes.view_mut(),
            bids: self.bids.view_mut(),
            links: self.links.view_mut(),
            chosen: self.answer.chosen.view_mut().cast(),
            leftover: self.answer.leftover.view_mut().cast(),
            counters: self.counters.view_mut(),
            vertex_count: self.graph.vertices,
            edge_count: u.len() as u32,
            boundary: self.options.boundary,
            segment_length: self.segment_length as u32,
            light_rank: self.light_rank.unwrap_or(0) as u32,
            weight_type: self.graph.shape.weights.map_or(0, |it| it as u32),
            maximum: (self.options.goal == Goal::Maximum).into(),
        };
        if std::mem::replace(&mut self.is_solved, true) {
            device.clear(problem.chosen)?;
        }
        device.clear(problem.counters)?;
        device.fill_bytes(problem.bids, 0xff)?;
        for kernel in self.launches.iter().filter(|_| u.len() > 0) {
            kernel.launch_cooperative(self.blocks, problem)?;
        }
        device.synchronize()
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
