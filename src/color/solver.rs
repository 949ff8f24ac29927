//! Colouring a share in one order, by the fastest way that its device has.

use std::cell::Cell;

use super::classes::Colors;
use super::conflicts::Share;
use super::kernels::{ProbeArgs, SAMPLED_ONE_IN};
use super::order::{self, Order, Ranking};
use super::waves::{self, Outcome};
use super::{classes, cpu, cuda, kernels, peel, tuning};
use crate::Result;
use crate::device::Buffer;
use crate::engine::{Member, timed};

pub struct Solver<'a, 'm> {
    pub share: &'a Share,
    pub member: &'a Member<'m>,
    /// The vertices and the arcs of the whole graph.
    pub size: usize,
    /// How many vertices the kernels of kernels/color/coloring.cu take to be large, if they can be used.
    large_count: Option<usize>,
    /// The time that went into ranking.
    pub priority_seconds: Cell<f64>,
}

impl<'a, 'm> Solver<'a, 'm> {
    pub fn new(share: &'a Share, member: &'a Member<'m>) -> Result<Self> {
        let arcs: u64 =
            member.share(share.lists.start(&share.device, share.own_count())?)?.iter().sum();
        let large_count = (share.is_plain() && share.device.is_gpu())
            .then(|| {
                let (device, all) = (&share.device, 0..share.own_count());
                classes::count_longer(device, &share.lists, all, kernels::LARGE_DEGREE - 1)
            })
            .transpose()?;
        Ok(Self {
            share,
            member,
            size: share.total_count + arcs as usize,
            large_count,
            priority_seconds: 0.0.into(),
        })
    }

    fn time_ranking<T>(&self, rank: impl FnOnce() -> T) -> T {
        let mut seconds = self.priority_seconds.get();
        let value = timed(&mut seconds, rank);
        self.priority_seconds.set(seconds);
        value
    }

    fn rank_on_gpu(
        &self,
        order: Order,
        salt: u32,
        large_count: usize,
    ) -> Result<(cuda::RankedGraph<'a>, Ranking)> {
        let Share { device, lists, .. } = self.share;
        self.time_ranking(|| cuda::rank(device, lists, large_count, order, salt))
    }

    /// A rank for each vertex. Higher ones go first.
    pub fn rank(&self, order: Order) -> Result<(Buffer<u32>, Ranking)> {
        let Self { share, member, .. } = *self;
        if let Some(large_count) = self.large_count {
            let (ranked, ranking) = self.rank_on_gpu(order, 0, large_count)?;
            return Ok((ranked.into_ranks(), ranking));
        }
        self.time_ranking(|| match order {
            Order::LargestFirst => Ok((peel::degrees(share, member)?, Ranking::default())),
            Order::SmallestLast(peeling) => peel::peel(share, member, peeling),
            Order::Given(ranks) => Ok((ranks, Ranking::default())),
        })
    }

    /// First-fit in that order. `salt` varies how ties are broken.
    pub fn solve(&self, order: Order, salt: u32) -> Result<(Colors, Ranking)> {
        let Self { share, member, .. } = *self;
        member.progress().check()?;
        let counted = |values: Buffer<u32>| -> Result<Colors> {
            Ok(Colors { count: classes::color_count(&share.device, values.view())?, values })
        };
        if let Some(large_count) = self.large_count {
            let (ranked, ranking) = self.rank_on_gpu(order, salt, large_count)?;
            return Ok((counted(ranked.color()?)?, ranking));
        }
        let (ranks, ranking) = self.rank(order)?;
        let colors = match share.is_plain() {
            true => {
                counted(cpu::first_fit(&share.device, &share.lists, ranks.view().on_host(), salt)?)?
            }
            false => waves::by_rank(share, member, ranks, salt)?,
        };
        Ok((colors, ranking))
    }

    /// Whether the graph is small, or most vertices conflict with one whose number is near their own, as
    /// in a matrix that comes from a grid. Natural order is then worth a try.
    pub fn is_structured(&self) -> Result<bool> {
        if self.size <= order::SMALL_SIZE {
            return Ok(true);
        }
        let (share, device) = (self.share, &self.share.device);
        // A worker that is alone has the vertices under their own numbers.
        let stride = if share.ghosts.is_none() { SAMPLED_ONE_IN } else { 1 };
        let arguments = ProbeArgs { graph: share.conflicts(), stride: stride as u64 };
        let items = share.own_count().div_ceil(stride);
        let own = device.flag(kernels::flag_structured, items, arguments)?.count(device)?;
        Ok(2 * SAMPLED_ONE_IN * self.member.share(own)?.iter().sum::<usize>()
            >= self.share.total_count)
    }

    /// First-fit by rising number, unless that takes more than `most_colors`.
    pub fn solve_in_natural_order(&self, most_colors: u32) -> Result<Option<Colors>> {
        let Self { share, member, .. } = *self;
        let color_in_waves =
            |share: &Share, is_probe| waves::in_natural_order(share, member, most_colors, is_probe);
        let mut outcome = Outcome::TooNarrow;
        // Workers leave their GPUs together, so a CPU among them goes through the same motions.
        if self.size > tuning::SMALLEST_FOR_GPU_WAVES {
            // The first vertices usually show that this order loses.
            if self.large_count.is_some()
                && let Outcome::TooManyColors = color_in_waves(share, true)?
            {
                return Ok(None);
            }
            outcome = color_in_waves(share, false)?;
        }
        if let Outcome::TooNarrow = outcome {
            let copy = share.device.is_gpu().then(|| share.on_host()).transpose()?;
            outcome = color_in_waves(copy.as_ref().unwrap_or(share), false)?;
            if let (Outcome::Colored(colors), Some(_)) = (&mut outcome, copy) {
                colors.values = share.device.copy_of(colors.values.view())?;
            }
        }
        Ok(if let Outcome::Colored(colors) = outcome { Some(colors) } else { None })
    }

    /// Makes room for another solve, if the device has none to spare.
    pub fn put_aside(&self, colors: Colors) -> Result<Colors> {
        if !self.share.is_streamed {
            return Ok(colors);
        }
        Ok(Colors { values: self.share.device.copy_on_host(colors.values.view())?, ..colors })
    }

    /// How many of the whole graph's vertices have each colour.
    pub fn class_sizes(&self, colors: &Colors) -> Result<Vec<u64>> {
        let own = colors.values.view().slice(0..self.share.own_count());
        let all = self.member.share(classes::sizes(&self.share.device, own, colors.count)?)?;
        Ok((0..colors.count as usize)
            .map(|color| all.iter().map(|sizes| sizes[color]).sum())
            .collect())
    }
}
