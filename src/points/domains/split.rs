//! A search in domains, as one process sees it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::owner::{Owner, Room};
use super::turns::Turns;
use crate::Result;
use crate::engine::{Plan, Run, Team, timed_repeatedly};
use crate::points::footprint::Footprint;
use crate::points::{Indexed, Shards, Space};
use crate::progress::Amount;

/// What a search asks of its workers.
#[derive(Clone, Copy)]
pub struct Demand {
    /// For each point of a domain, beside its index.
    pub bytes_each: u64,
    /// The longest list that a visitor gets.
    pub k: usize,
    /// How many stages of about equal length it has. With only one, no domain is indexed twice.
    pub passes: u64,
    /// Whether its results are of single rows, and so can stay with their ranks.
    pub is_by_row: bool,
}

pub struct Split<'a> {
    pub team: &'a Team,
    /// This process's points, on the host.
    pub space: &'a Space<'a>,
    /// None if it has all points.
    pub shards: Option<&'a Shards>,
    pub count: usize,
    room: Room,
    passes: u64,
    domains: AtomicUsize,
}

/// Times `work`, which calls [`Split::each`] once.
pub fn in_domains<T>(
    points: &Indexed,
    Demand { bytes_each, k, passes, is_by_row }: Demand,
    run: &mut Run,
    work: impl Fn(&Split) -> Result<T>,
) -> Result<T> {
    let (team, space, count) = (run.team, &points.space.on_host()?, points.count());
    let footprint = Footprint::of_domains(space, team);
    team.require(footprint.least(bytes_each, k, team.size()))?;
    let workers = if team.is_one_process() { team.size() as u64 } else { 1 };
    let room = Room {
        footprint,
        memory: team.memory(),
        capacity: footprint.domain(team.memory(), bytes_each, k, team.size()),
        has_only_gpus: team.is_all_gpus(),
        for_travellers: points.host_room / workers,
    };
    let shards = points
        .shards
        .clone()
        .map(|it| Shards { keeps_own_rows: it.keeps_own_rows && is_by_row, ..it });
    let (shards, domains) = (shards.as_ref(), 0.into());
    let split = Split { team, space, shards, count: count as usize, room, passes, domains };
    let found = timed_repeatedly(&mut run.statistics.seconds.solve, run.repeat, || {
        run.progress.begin("Searching", Amount::Items(workers * passes * Turns::PASS));
        work(&split)
    })?;
    let domains = split.domains.into_inner();
    let sizes = Plan::sizes(footprint.bytes(count, bytes_each), team.memory());
    run.statistics.plan = Some(format!("{domains} domains of points: {sizes}"));
    run.statistics.parts = run.statistics.parts.max(domains as u32);
    run.statistics.indexed_points += u64::from(count);
    Ok(found)
}

impl Split<'_> {
    /// The rows of `count` that a worker starts with, if every process has them all.
    pub fn even_share(&self, rank: usize, count: usize) -> std::ops::Range<usize> {
        count * rank / self.team.size()..count * (rank + 1) / self.team.size()
    }

    /// Deals the points out, runs `work` on all workers at once, and returns the results of this process's.
    pub fn each<T: Send>(&self, work: impl Fn(&mut Owner) -> Result<T> + Sync) -> Result<Vec<T>> {
        let Self { space, shards, count, room, passes, ref domains, .. } = *self;
        let shares = Vec::from_iter((0..self.team.size()).map(|it| self.even_share(it, count)));
        self.team.each(|member| {
            let (first_id, rows) = match shards {
                Some(shards) => (shards.own().start, space.clone()),
                None => (shares[member.rank()].start, space.rows(shares[member.rank()].clone())),
            };
            let turns = Turns::new(member.progress());
            let mut owner = Owner::new(member, (&rows, first_id), count, room, &turns, passes > 1)?;
            domains.store(owner.domains.len(), Relaxed);
            work(&mut owner)
        })
    }
}
