//! Priority allocation, a round at a time by the steps of kernels/color/peeling.h. All workers follow the
//! same course, from the sums of their counts. kernels/color/peel.cuh is the same in one kernel.

use super::conflicts::Share;
use super::kernels::{
    self, BUMP_EVERY, Frontier, GHOST, LARGE_NETS, LARGE_VERTICES, LISTED, PeelArgs, SMALL_NETS,
    SMALL_VERTICES, TO_SEND,
};
use super::lists::Lists;
use super::messages::{exchange, exchange_all};
use super::order::{self, Bumping, Peeling, Ranking};
use super::predict::Histogram;
use super::queues::{QueueBuffers, Worklists};
use super::{classes, tuning};
use crate::Result;
use crate::device::{Buffer, ViewMut};
use crate::engine::Member;

/// The degrees of the worker's own vertices, followed by `GHOST` for each ghost.
fn own_degrees(share: &Share) -> Result<Buffer<u32>> {
    let mut states = share.device.allocate(share.lists.count())?;
    let arguments =
        PeelArgs { graph: share.conflicts(), states: states.view_mut(), ..Default::default() };
    share.device.run(kernels::start_degrees, share.lists.count(), arguments).map(|()| states)
}

/// The degree of every vertex, ghosts included.
pub fn degrees(share: &Share, member: &Member) -> Result<Buffer<u32>> {
    let mut degrees = own_degrees(share)?;
    if share.ghosts.is_some() {
        exchange_all(member, &QueueBuffers::new(share, false)?.worklists(), degrees.view_mut())?;
    }
    Ok(degrees)
}

fn histogram(share: &Share, member: &Member, degrees: &Buffer<u32>) -> Result<Histogram> {
    let own = classes::bin_degrees(&share.device, degrees.view().slice(0..share.own_count()))?;
    let all = member.share((own, share.lists.start(&share.device, share.own_count())?))?;
    Ok(Histogram {
        in_bin: std::array::from_fn(|bin| all.iter().map(|((bins, _), _)| bins[bin] as u32).sum()),
        highest_degree: all.iter().map(|((_, highest), _)| *highest).max().unwrap_or(0),
        arcs: all.iter().map(|(_, arcs)| *arcs as usize).sum(),
    })
}

/// Returns the rank of every vertex, ghosts included.
pub fn peel(share: &Share, member: &Member, peeling: Peeling) -> Result<(Buffer<u32>, Ranking)> {
    let mut states = own_degrees(share)?;
    let has_nets = share.nets().is_some();
    let mut ranking =
        Ranking::begin(peeling.theta, has_nets, || histogram(share, member, &states))?;
    let bumping =
        Bumping { first_theta: ranking.theta, vertices: share.total_count as u32, has_nets };
    let shift = bumping.round_shift(peeling.bumping);
    let mut lost = share.device.zeros(share.nets().map_or(0, Lists::count))?;
    let (mut queues, mut list) =
        (QueueBuffers::new(share, true)?, share.scratch(share.own_count())?);
    let mut peel = Peel {
        member,
        worklists: queues.worklists(),
        arguments: PeelArgs {
            graph: share.conflicts(),
            states: states.view_mut(),
            lost: lost.view_mut(),
            ..Default::default()
        },
        list: list.view_mut(),
        listed: 0,
    };

    let (mut theta, mut level, mut known_least) = (ranking.theta, 0, None);
    let (mut horizon, mut recent, mut rescanned) = (None, 0, 0);
    let mut remaining = share.total_count as u64;
    let mut remaining_at_bump = remaining;
    while remaining > 0 {
        member.progress().check()?;
        let least = known_least.map_or_else(|| peel.find_least(), Ok)?;
        level = level.max(least);
        let threshold = (least + theta).min(GHOST - 1);
        let scans_all = horizon < Some(threshold);
        let mut reach =
            horizon.filter(|_| !scans_all).unwrap_or(tuning::horizon(threshold).min(GHOST - 1));
        // Once the list has cost as much as a full scan, it sheds the vertices that no recent threshold reached.
        recent = recent.max(threshold);
        if rescanned > share.total_count as u64 {
            (reach, recent, rescanned) = (reach.min(recent), 0, 0);
        }
        horizon = Some(reach);
        let first_rank = order::first_rank(ranking.rounds, shift);
        peel.arguments =
            PeelArgs { least, threshold, horizon: reach, first_rank, ..peel.arguments };
        let Round { removed, listed, least } = peel.round(scans_all)?;

        // A vertex that was neither scanned nor decremented is beyond the horizon.
        known_least = (scans_all || least <= reach + 1).then_some(least);
        (remaining, rescanned) = (remaining - removed, rescanned + listed);
        ranking.rounds += 1;
        if peeling.bumping && ranking.rounds % BUMP_EVERY == 0 {
            theta = bumping.next(
                theta,
                level,
                ranking.rounds,
                remaining_at_bump - remaining,
                remaining,
            );
            ranking.highest_theta = ranking.highest_theta.max(theta);
            remaining_at_bump = remaining;
        }
    }

    Ok((states, ranking))
}

struct Peel<'a, 'm> {
    member: &'a Member<'m>,
    worklists: Worklists<'a>,
    arguments: PeelArgs<'a>,
    /// Its first `listed` are the remaining own vertices whose degrees are within the horizon.
    list: ViewMut<'a, u32>,
    listed: usize,
}

/// What all workers together did in one round.
struct Round {
    removed: u64,
    listed: u64,
    /// Of the degrees that were looked at and stay.
    least: u32,
}

impl<'a> Peel<'a, '_> {
    fn with(&self, frontier: Frontier<'a>) -> PeelArgs<'a> {
        PeelArgs { queues: self.worklists.queues, frontier, ..self.arguments }
    }

    fn find_least(&self) -> Result<u32> {
        let (share, arguments) = (self.worklists.share, self.with(Frontier::default()));
        self.worklists.clear()?;
        share.device.run(kernels::find_least_degree, share.own_count(), arguments)?;
        Ok(!self.member.share(self.worklists.counts()?.peak)?.into_iter().max().unwrap_or(0))
    }

    fn round(&mut self, scans_all: bool) -> Result<Round> {
        let (worklists, share) = (&self.worklists, self.worklists.share);
        let (frontier, items) = match scans_all {
            true => (Frontier::default(), share.own_count()),
            false => (Frontier { entries: self.list, shift: 0 }, self.listed),
        };
        worklists.clear()?;
        share.device.run(kernels::remove_lowest, items, self.with(frontier))?;
        let mut queued = worklists.counts()?.queued;
        let removed = queued[SMALL_VERTICES] + queued[LARGE_VERTICES];
        if exchange(self.member, worklists, self.arguments.states, queued[TO_SEND], ())?.0 {
            queued = worklists.counts()?.queued;
        }
        for queue in [SMALL_VERTICES, LARGE_VERTICES] {
            worklists
                .run_on_lists(kernels::leave_lists, queue, 0..queued[queue], |it| self.with(it))?;
        }
        if share.nets().is_some() {
            let queued = worklists.counts()?.queued;
            for queue in [SMALL_NETS, LARGE_NETS] {
                let nets = worklists.entries(queue, 0..queued[queue]);
                worklists.run_on_lists(kernels::report_losses, queue, 0..queued[queue], |it| {
                    self.with(it)
                })?;
                share.device.run(
                    kernels::forget_losses,
                    nets.len(),
                    self.with(Frontier { entries: nets, shift: 0 }),
                )?;
            }
        }
        let counts = worklists.counts()?;
        self.listed = counts.queued[LISTED] as usize;
        std::mem::swap(&mut self.list, &mut self.worklists.queues.items[LISTED]);
        let all = self.member.share([removed, counts.queued[LISTED], counts.peak])?;
        let sum = |index: usize| all.iter().map(|it| u64::from(it[index])).sum();
        Ok(Round {
            removed: sum(0),
            listed: sum(1),
            least: !all.iter().map(|it| it[2]).max().unwrap_or(0),
        })
    }
}
