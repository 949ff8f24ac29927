//! A whole graph on one GPU, by the kernels of kernels/color/coloring.cu.

use super::kernels::{self, Counters, Kernels, Problem, Step, Waiting};
use super::lists::Lists;
use super::order::{Bumping, Order, Peeling, Ranking};
use super::predict::{DEGREE_BINS, Histogram};
use crate::Result;
use crate::device::{Buffer, Gpu};

/// A graph whose vertices have their ranks.
pub struct Ranked<'a> {
    gpu: &'a Gpu,
    lists: &'a Lists,
    kernels: Kernels,
    problem: Problem,
    states: Buffer<u32>,
    bins: Buffer<u32>,
    counters: Buffer<Counters>,
    _rest: ([Buffer<u32>; 4], Buffer<Waiting>),
}

/// Priority allocation. `large_count` of the lists have [`kernels::LARGE_DEGREE`] arcs or more.
pub fn rank<'a>(
    gpu: &'a Gpu,
    lists: &'a Lists,
    large_count: usize,
    order: Order,
    salt: u32,
) -> Result<(Ranked<'a>, Ranking)> {
    let vertices = lists.count();
    let large_arcs = if large_count > 0 { lists.ends.len() } else { 0 };
    let (ranking, peeling, ranks) = match order {
        Order::LargestFirst => (kernels::BY_DEGREE, None, gpu.allocate(vertices)?),
        Order::SmallestLast(peeling) => (kernels::IN_ORDER, Some(peeling), gpu.allocate(vertices)?),
        Order::Given(ranks) => (kernels::UNSORTED, None, ranks),
    };
    assert!(ranks.len() == vertices && lists.wide.len() == 0);
    let (states, order) = (gpu.allocate(vertices)?, gpu.allocate(vertices)?);
    let queues = gpu.allocate(vertices.next_multiple_of(32) + large_count)?;
    let (awaited, bitmaps) = (gpu.allocate(large_arcs)?, gpu.allocate(large_arcs / 16)?);
    let (bins, counters) = (gpu.allocate(2 * DEGREE_BINS)?, gpu.allocate(1)?);
    gpu.fill(&counters, 0)?;
    gpu.fill(&bins, 0)?;
    let problem = Problem {
        offsets: lists.narrow.pointer(),
        neighbours: lists.ends.pointer(),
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
        ranking,
        salt,
        ..bytemuck::Zeroable::zeroed()
    };
    let kernels = Kernels::new(gpu, vertices.max(32 * large_count))?;
    let _rest = ([ranks, order, awaited, bitmaps], queues);
    let mut ranked = Ranked { gpu, lists, kernels, problem, states, bins, counters, _rest };
    ranked.launch(if ranking == kernels::UNSORTED {
        Step::OrderBySize
    } else {
        Step::MeasureDegrees
    })?;
    if ranking == kernels::BY_DEGREE && large_count > 0 {
        ranked.launch(Step::OrderByDegree)?;
    }
    let ranking = peeling
        .map_or_else(|| gpu.synchronize().map(|()| Ranking::default()), |it| ranked.peel(it))?;
    Ok((ranked, ranking))
}

impl Ranked<'_> {
    fn launch(&self, step: Step) -> Result<()> {
        // SAFETY: `rank` sized the arrays, and this file launches the steps in their order.
        unsafe { self.kernels.launch(self.gpu, step, self.problem) }
    }

    fn peel(&mut self, peeling: Peeling) -> Result<Ranking> {
        let ranking = Ranking::begin(peeling.theta, false, || {
            let mut in_bin = [0; DEGREE_BINS];
            self.gpu.read(&self.bins, 0, &mut in_bin)?;
            Ok(Histogram {
                in_bin,
                highest_degree: self.read_counters()?.highest_degree,
                arcs: self.lists.ends.len(),
            })
        })?;
        let bumping = Bumping {
            first_theta: ranking.theta,
            vertices: self.problem.vertex_count,
            has_nets: false,
        };
        self.problem.theta = ranking.theta;
        self.problem.class_shift = bumping.round_shift(peeling.bumping);
        self.problem.rounds_a_raise = bumping.rounds_a_raise();
        self.problem.bumping = peeling.bumping.into();
        self.problem.adaptive = peeling.adaptive.into();
        self.launch(Step::AllocatePriorities)?;
        let Counters { rounds, highest_theta, .. } = self.read_counters()?;
        Ok(Ranking { rounds, highest_theta, ..ranking })
    }

    fn read_counters(&self) -> Result<Counters> {
        Ok(self.gpu.download(&self.counters, 1)?[0])
    }

    /// Colour allocation.
    pub fn color(self) -> Result<Buffer<u32>> {
        if self.problem.ranking != kernels::BY_DEGREE {
            self.launch(Step::OpenStates)?;
        }
        self.launch(Step::AllocateColors).map(|()| self.states)
    }
}
