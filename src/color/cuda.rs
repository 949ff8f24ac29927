//! The GPU back end.

use rayon::prelude::*;

use super::kernels::{self, Counters, Kernels, LARGE_DEGREE, Problem, Step, Waiting};
use super::predict::{DEGREE_BINS, Histogram};
use super::{Adjacency, Order, Peeling, Ranking, cpu, order, tuning};
use crate::Result;
use crate::device::{Buffer, Gpu};
use crate::model::Bits;

pub struct Solver<'a> {
    gpu: &'a Gpu,
    kernels: Kernels,
    problem: Problem,
    ranks: Buffer<u32>,
    states: Buffer<u32>,
    order: Buffer<u32>,
    bins: Buffer<u32>,
    counters: Buffer<Counters>,
    _rest: ([Buffer<u32>; 4], Buffer<Waiting>),
    is_ranked: bool,
}

impl<'a> Solver<'a> {
    pub fn upload(gpu: &'a Gpu, graph: &Adjacency) -> Result<Self> {
        let (vertices, (offsets, neighbours)) = (graph.vertex_count(), graph.arrays());
        let large_count = graph.degrees().filter(|&degree| degree >= LARGE_DEGREE).count();
        let large_arcs = if large_count > 0 { neighbours.len() } else { 0 };
        let offsets: Vec<u32> = offsets
            .par_iter()
            .with_min_len(tuning::CPU_TASK)
            .map(|&offset| offset as u32)
            .collect();

        let ranks = gpu.allocate(vertices)?;
        let states = gpu.allocate(vertices + graph.known_colors() as usize)?;
        let order = gpu.allocate(vertices)?;
        let queues = gpu.allocate(vertices.next_multiple_of(32) + large_count)?;
        let awaited = gpu.allocate(large_arcs)?;
        let bitmaps = gpu.allocate(large_arcs / 16)?;
        let bins = gpu.allocate(if graph.is_whole() { 2 * DEGREE_BINS } else { 0 })?;
        let counters = gpu.allocate(1)?;
        let (offsets, neighbours) = (gpu.upload(&offsets)?, gpu.upload(neighbours)?);
        gpu.write(&states, vertices, &Vec::from_iter(0..graph.known_colors()))?;

        let problem = Problem {
            offsets: offsets.pointer(),
            neighbours: neighbours.pointer(),
            ranks: ranks.pointer(),
            states: states.pointer(),
            order: order.pointer(),
            queues: queues.pointer(),
            awaited: awaited.pointer(),
            bitmaps: bitmaps.pointer(),
            bins: bins.pointer(),
            counters: counters.pointer(),
            vertex_count: vertices as u32,
            large_count: large_count as u32,
            ..bytemuck::Zeroable::zeroed()
        };
        let kernels = Kernels::new(gpu, vertices.max(32 * large_count))?;
        let _rest = ([offsets, neighbours, awaited, bitmaps], queues);
        Ok(Self {
            gpu,
            kernels,
            problem,
            ranks,
            states,
            order,
            bins,
            counters,
            _rest,
            is_ranked: false,
        })
    }

    fn launch(&self, step: Step) -> Result<()> {
        // SAFETY: `upload` sized the arrays, and this file launches the steps in their order.
        unsafe { self.kernels.launch(self.gpu, step, self.problem) }
    }

    pub fn rank(&mut self, graph: &Adjacency, order: Order, salt: u32) -> Result<Ranking> {
        self.gpu.fill(&self.counters, 0)?;
        self.gpu.fill(&self.bins, 0)?;
        self.problem.salt = salt;
        let mut ranking = Ranking::default();
        match order {
            Order::LargestFirst => {
                self.problem.ranking = kernels::BY_DEGREE;
                self.launch(Step::MeasureDegrees)?;
                if self.problem.large_count > 0 {
                    self.launch(Step::OrderByDegree)?;
                }
            }
            Order::SmallestLast(peeling) => ranking = self.peel(graph, peeling)?,
            Order::Given(_) | Order::ByNumber => self.upload_order(graph, order)?,
        }
        self.gpu.synchronize()?;
        self.is_ranked = true;
        Ok(ranking)
    }

    fn peel(&mut self, graph: &Adjacency, peeling: Peeling) -> Result<Ranking> {
        self.problem.ranking = kernels::IN_ORDER;
        self.launch(Step::MeasureDegrees)?;
        let ranking = Ranking::begin(peeling.theta, || -> Result<_> {
            let mut in_bin = [0; DEGREE_BINS];
            self.gpu.read(&self.bins, 0, &mut in_bin)?;
            Ok(Histogram {
                in_bin,
                highest_degree: self.read_counters()?.highest_degree,
                arcs: graph.arc_count(),
            })
        })?;
        self.problem.theta = ranking.theta;
        self.problem.class_shift = order::round_shift(ranking.theta, peeling.bumping);
        self.problem.bumping = peeling.bumping.into();
        self.problem.adaptive = peeling.adaptive.into();
        self.launch(Step::AllocatePriorities)?;
        let Counters { rounds, highest_theta, .. } = self.read_counters()?;
        Ok(Ranking { rounds, highest_theta, ..ranking })
    }

    fn upload_order(&mut self, graph: &Adjacency, order: Order) -> Result<()> {
        let is_sorted = matches!(order, Order::ByNumber);
        self.problem.ranking = if is_sorted { kernels::IN_ORDER } else { kernels::UNSORTED };
        self.problem.class_shift = tuning::BATCH_CLASS_SHIFT;
        let [small, mut large] = [false, true].map(|large| {
            let is_wanted =
                |vertex| (graph.neighbours(vertex as u32).len() >= LARGE_DEGREE as usize) == large;
            Bits::from_fn(graph.vertex_count(), is_wanted).gather(|vertex| vertex as u32)
        });
        large.reverse();
        self.gpu.write(&self.order, 0, &small)?;
        self.gpu.write(&self.order, small.len(), &large)?;
        self.gpu.write(&self.ranks, 0, &cpu::ranks(graph, order).0)
    }

    fn read_counters(&self) -> Result<Counters> {
        Ok(self.gpu.download(&self.counters, 1)?[0])
    }

    pub fn color(&mut self) -> Result<()> {
        assert!(std::mem::take(&mut self.is_ranked), "each colouring follows a ranking");
        if self.problem.ranking != kernels::BY_DEGREE {
            self.launch(Step::OpenStates)?;
        }
        self.launch(Step::AllocateColors)?;
        self.gpu.synchronize()
    }

    pub fn download_ranks(&self) -> Result<Vec<u32>> {
        self.gpu.download(&self.ranks, self.ranks.len())
    }

    pub fn download_colors(&self) -> Result<Vec<u32>> {
        self.gpu.download(&self.states, self.ranks.len())
    }
}
