//! Priority allocation, a round at a time by the steps of kernels/color/removing.h. All workers follow the
//! same course, from the sums of their counts. kernels/color/peel.cuh is the same in one kernel.

use bytemuck::{Pod, Zeroable};

use super::conflicts::{Conflicts, Share};
use super::lists::{FRONTS, Lists};
use super::messages::{exchange, exchange_all};
use super::order::{self, BUMP_EVERY, Bumping, Peeling, Ranking};
use super::predict::Histogram;
use super::queues::{
    Fronts, LARGE_NETS, LARGE_ONES, LISTED, Queues, SMALL_NETS, SMALL_ONES, Stretch, TO_SEND,
};
use super::{classes, tuning};
use crate::Result;
use crate::device::{Buffer, Pointer, step};
use crate::engine::Member;

/// No degree reaches it.
const GHOST: u32 = 0x7fffffff;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Removing {
    graph: Conflicts,
    queues: Queues,
    stretch: Stretch,
    states: Pointer<u32>,
    lost: Pointer<u32>,
    least: u32,
    threshold: u32,
    horizon: u32,
    first_rank: u32,
}

/// Those of the own vertices.
fn own_degrees(share: &Share) -> Result<(Buffer<u32>, Removing)> {
    let states = share.device.allocate(share.lists.count())?;
    let arguments =
        Removing { graph: share.conflicts(), states: states.pointer(), ..Zeroable::zeroed() };
    // SAFETY: each vertex has a state.
    unsafe { share.device.run(step!(FRONTS, start_degrees), states.len(), arguments) }?;
    Ok((states, arguments))
}

/// Of every vertex, ghosts included.
pub fn degrees(share: &Share, member: &Member) -> Result<Buffer<u32>> {
    let (degrees, _) = own_degrees(share)?;
    if share.ghosts.is_some() {
        exchange_all(member, &Fronts::new(share, false)?, &degrees)?;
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
    let (states, arguments) = own_degrees(share)?;
    let has_nets = share.nets().is_some();
    let mut ranking =
        Ranking::begin(peeling.theta, has_nets, || histogram(share, member, &states))?;
    let bumping =
        Bumping { first_theta: ranking.theta, vertices: share.total_count as u32, has_nets };
    let shift = bumping.round_shift(peeling.bumping);
    let lost = share.device.zeros(share.nets().map_or(0, Lists::count))?;
    let mut peel = Peel {
        member,
        fronts: Fronts::new(share, true)?,
        states: &states,
        arguments: Removing { lost: lost.pointer(), ..arguments },
        list: share.scratch(share.own_count())?,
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
            Removing { least, threshold, horizon: reach, first_rank, ..peel.arguments };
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
    drop(peel);
    Ok((states, ranking))
}

struct Peel<'a, 'm> {
    member: &'a Member<'m>,
    fronts: Fronts<'a>,
    states: &'a Buffer<u32>,
    arguments: Removing,
    /// Its first `listed` are the remaining own vertices whose degrees are within the horizon.
    list: Buffer<u32>,
    listed: usize,
}

/// What all workers did.
struct Round {
    removed: u64,
    listed: u64,
    /// Of the degrees that were looked at and stay.
    least: u32,
}

impl Peel<'_, '_> {
    fn with(&self, stretch: Stretch) -> Removing {
        Removing { queues: self.fronts.queues(), stretch, ..self.arguments }
    }

    fn find_least(&self) -> Result<u32> {
        let (share, arguments) = (self.fronts.share, self.with(Stretch::zeroed()));
        self.fronts.clear()?;
        // SAFETY: each vertex has a state.
        unsafe {
            share.device.run(step!(FRONTS, find_least_degree), share.own_count(), arguments)
        }?;
        Ok(!self.member.share(self.fronts.counts()?.peak)?.into_iter().max().unwrap_or(0))
    }

    fn round(&mut self, scans_all: bool) -> Result<Round> {
        let (fronts, share) = (&self.fronts, self.fronts.share);
        let (stretch, items) = match scans_all {
            true => (Stretch::zeroed(), share.own_count()),
            false => (Stretch::of(self.list.view()), self.listed),
        };
        fronts.clear()?;
        // SAFETY (all): a round removes or lists a vertex once, and queues a net once.
        unsafe { share.device.run(step!(FRONTS, remove_lowest), items, self.with(stretch)) }?;
        let mut queued = fronts.counts()?.queued;
        let removed = queued[SMALL_ONES] + queued[LARGE_ONES];
        if exchange(self.member, fronts, self.states, queued[TO_SEND], ())?.0 {
            queued = fronts.counts()?.queued;
        }
        for queue in [SMALL_ONES, LARGE_ONES] {
            unsafe {
                fronts.run_on_lists(step!(FRONTS, leave_lists), queue, 0..queued[queue], |it| {
                    self.with(it)
                })
            }?;
        }
        if share.nets().is_some() {
            let queued = fronts.counts()?.queued;
            for queue in [SMALL_NETS, LARGE_NETS] {
                let nets = fronts.entries(queue, 0..queued[queue]);
                unsafe {
                    fronts.run_on_lists(
                        step!(FRONTS, report_losses),
                        queue,
                        0..queued[queue],
                        |it| self.with(it),
                    )?;
                    share.device.run(
                        step!(FRONTS, forget_losses),
                        nets.len(),
                        self.with(Stretch::of(nets)),
                    )?;
                }
            }
        }
        let counts = fronts.counts()?;
        self.listed = counts.queued[LISTED] as usize;
        std::mem::swap(&mut self.list, &mut self.fronts.items[LISTED]);
        let all = self.member.share([removed, counts.queued[LISTED], counts.peak])?;
        let sum = |index: usize| all.iter().map(|it| u64::from(it[index])).sum();
        Ok(Round {
            removed: sum(0),
            listed: sum(1),
            least: !all.iter().map(|it| it[2]).max().unwrap_or(0),
        })
    }
}
