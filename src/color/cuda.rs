//! A whole graph on one GPU, by the kernels of kernels/color/coloring.cu.

use super::kernels::{self, ColoringArgs, Counters, DEGREE_BINS, RankOrder, Waiting};
use super::lists::Lists;
use super::order::{Bumping, Order, Peeling, Ranking};
use super::predict::Histogram;
use crate::Result;
use crate::device::{Buffer, Device, Kernel};

/// A graph whose vertices have their ranks.
pub struct RankedGraph<'a> {
    device: &'a Device,
    /// The lists and the settings. Each launch adds the arrays below.
    problem: ColoringArgs<'a>,
    ranks: Buffer<u32>,
    states: Buffer<u32>,
    order: Buffer<u32>,
    queues: Buffer<Waiting>,
    awaited: Buffer<u32>,
    bitmaps: Buffer<u32>,
    bins: Buffer<u32>,
    counters: Buffer<Counters>,
}

/// Priority allocation. `large_count` of the lists have [`kernels::LARGE_DEGREE`] arcs or more.
pub fn rank<'a>(
    device: &'a Device,
    lists: &'a Lists,
    large_count: usize,
    order: Order,
    salt: u32,
) -> Result<(RankedGraph<'a>, Ranking)> {
    let vertices = lists.count();
    let large_arcs = if large_count > 0 { lists.ends.len() } else { 0 };
    let (rank_order, peeling, ranks) = match order {
        Order::LargestFirst => (RankOrder::ByDegree, None, device.allocate(vertices)?),
        Order::SmallestLast(peeling) => {
            (RankOrder::InOrder, Some(peeling), device.allocate(vertices)?)
        }
        Order::Given(ranks) => (RankOrder::Unsorted, None, ranks),
    };
    assert!(ranks.len() == vertices && lists.wide.len() == 0);
    let mut ranked = RankedGraph {
        device,
        problem: ColoringArgs {
            offsets: lists.narrow.view(),
            neighbours: lists.ends.view(),
            vertex_count: vertices as u32,
            large_count: large_count as u32,
            ranking: rank_order as u32,
            salt,
            ..Default::default()
        },
        ranks,
        states: device.allocate(vertices)?,
        order: device.allocate(vertices)?,
        queues: device.allocate(vertices.next_multiple_of(32) + large_count)?,
        awaited: device.allocate(large_arcs)?,
        bitmaps: device.allocate(large_arcs / 16)?,
        bins: device.zeros(2 * DEGREE_BINS)?,
        counters: device.zeros(1)?,
    };
    match rank_order {
        RankOrder::Unsorted => ranked.launch(kernels::order_by_size)?,
        _ => ranked.launch(kernels::measure_degrees)?,
    }
    if rank_order == RankOrder::ByDegree && large_count > 0 {
        ranked.launch(kernels::order_by_degree)?;
    }
    let ranking = peeling
        .map_or_else(|| device.synchronize().map(|()| Ranking::default()), |it| ranked.peel(it))?;
    Ok((ranked, ranking))
}

impl RankedGraph<'_> {
    fn launch(&mut self, kernel: Kernel<ColoringArgs<'static>>) -> Result<()> {
        let Device::Gpu(gpu) = self.device else { unreachable!("only a GPU runs these kernels") };
        let problem = ColoringArgs {
            ranks: self.ranks.view_mut(),
            states: self.states.view_mut(),
            order: self.order.view_mut(),
            queues: self.queues.view_mut(),
            awaited: self.awaited.view_mut(),
            bitmaps: self.bitmaps.view_mut(),
            bins: self.bins.view_mut(),
            counters: self.counters.view_mut(),
            ..self.problem
        };
        let threads = problem.ranks.len().max(32 * problem.large_count as usize);
        let kernel = gpu.kernel(kernel)?;
        kernel.launch_cooperative(kernel.blocks_for(threads), problem)
    }

    fn peel(&mut self, peeling: Peeling) -> Result<Ranking> {
        let ranking = Ranking::begin(peeling.theta, false, || {
            let bins = self.device.read(self.bins.view().slice(0..DEGREE_BINS))?;
            Ok(Histogram {
                in_bin: std::array::from_fn(|bin| bins[bin]),
                highest_degree: self.read_counters()?.highest_degree,
                arcs: self.problem.neighbours.len(),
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
        self.launch(kernels::allocate_priorities)?;
        let Counters { rounds, highest_theta, .. } = self.read_counters()?;
        Ok(Ranking { rounds, highest_theta, ..ranking })
    }

    fn read_counters(&self) -> Result<Counters> {
        Ok(self.device.read(self.counters.view())?[0])
    }

    pub fn into_ranks(self) -> Buffer<u32> {
        self.ranks
    }

    /// Colour allocation.
    pub fn color(mut self) -> Result<Buffer<u32>> {
        if self.problem.ranking != RankOrder::ByDegree as u32 {
            self.launch(kernels::open_states)?;
        }
        self.launch(kernels::allocate_colors).map(|()| self.states)
    }
}
