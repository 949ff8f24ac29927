//! A worker with its domains, one of which is on its device.

use std::ops::Range;

use super::split::Domains;
use crate::Result;
use crate::device::{Buffer, View};
use crate::engine::{Member, Plan, Run, Team, timed_repeatedly};
use crate::points::Space;
use crate::points::footprint::Footprint;
use crate::points::index::Index;
use crate::points::kernels::{self, FaceArgs};
use crate::points::rows::HeldRows;
use crate::points::searcher::Searcher;

/// Splits the points, and times `work`. That takes `bytes_each` for each point of a domain beside its
/// index, and gives its visitors lists of up to `k`.
pub fn in_domains<T>(
    space: &Space,
    bytes_each: u64,
    k: usize,
    run: &mut Run,
    work: impl Fn(&Domains, &Team) -> Result<T>,
) -> Result<T> {
    let (team, space) = (run.team, &space.on_host()?);
    let footprint = Footprint::of_team(space, team);
    team.require(footprint.least(bytes_each, k))?;
    let capacity = footprint.domain(team.memory(), bytes_each, k);
    let (found, count) = timed_repeatedly(&mut run.statistics.seconds.solve, run.repeat, || {
        let domains = Domains::new(space, team.size(), capacity)?;
        Ok((work(&domains, team)?, domains.len()))
    })?;
    let sizes = Plan::sizes(footprint.bytes(space.count(), bytes_each), team.memory());
    run.statistics.plan = Some(format!("{count} domains of points: {sizes}"));
    run.statistics.parts = run.statistics.parts.max(count as u32);
    run.statistics.indexed_points += u64::from(space.count());
    Ok(found)
}

pub struct Owner<'a> {
    pub member: &'a Member<'a>,
    pub domains: &'a Domains<'a>,
    /// The numbers of its domains.
    pub own: Range<usize>,
    /// What the host keeps of each of them that has been on the device: its rows, and its tree's order.
    stored: Vec<Option<(Space<'a>, Vec<u32>)>>,
    resident: Option<(usize, Index<'a, 'a>)>,
    /// The order of its last tour, which is that of all workers.
    pub(super) goes_backwards: bool,
}

impl<'a> Owner<'a> {
    pub fn new(member: &'a Member<'a>, domains: &'a Domains<'a>) -> Self {
        let turns = domains.len() / member.size();
        let own = member.rank() * turns..(member.rank() + 1) * turns;
        Self {
            member,
            domains,
            own,
            stored: vec![None; turns],
            resident: None,
            goes_backwards: false,
        }
    }

    /// Its domains that have points, with their ids.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &'a [u32])> + use<'a> {
        let members = &self.domains.members;
        self.own.clone().map(|domain| (domain, &*members[domain])).filter(|it| !it.1.is_empty())
    }

    /// Frees the device for another index.
    pub fn unload(&mut self) {
        self.resident = None;
    }

    /// The index of one of its domains that has points. It takes the place of the last one.
    pub fn load(&mut self, domain: usize) -> Result<&mut Index<'a, 'a>> {
        let (device, progress) = (self.member.device(), self.member.progress());
        progress.check()?;
        let index = match self.resident.take().filter(|(last, _)| *last == domain) {
            Some((_, index)) => index,
            None => match &mut self.stored[domain - self.own.start] {
                Some((points, order)) => {
                    Index::again(HeldRows::new(device, points.clone())?, order, progress)?
                }
                none => {
                    let points =
                        self.domains.space.ascending_subset(&self.domains.members[domain])?;
                    let index = Index::new(HeldRows::new(device, points.clone())?, progress)?;
                    *none = Some((points, index.tree_order()?));
                    index
                }
            },
        };
        Ok(&mut self.resident.insert((domain, index)).1)
    }
}

impl Domains<'_> {
    /// For each position of a domain's index, a floor under its keys to the points of other domains.
    /// The cores are by position too, and there may be none.
    pub fn borders(&self, domain: usize, index: &Index, cores: View<f64>) -> Result<Buffer<f64>> {
        let (device, order) = (index.device(), index.ids().view());
        let (faces, mut borders) =
            (device.copy_of(self.box_of(domain))?, device.allocate(order.len())?);
        let arguments = FaceArgs {
            rows: index.points().rows(),
            faces: faces.view(),
            axes: self.axes as u64,
            order,
            borders: borders.view_mut(),
            cores,
            ..Default::default()
        };
        device.run(kernels::measure_borders, order.len(), arguments).map(|()| borders)
    }

    /// The positions whose ball leaves their domain. Each has `k` keys, the last of which is the ball's.
    /// With a `k` of 0, there is one key for all.
    pub fn leavers(
        &self,
        domain: usize,
        index: &Index,
        keys: View<f64>,
        k: usize,
    ) -> Result<Buffer<u32>> {
        let (device, count) = (index.device(), index.ids().len());
        let mut borders = self.borders(domain, index, View::default())?;
        let arguments =
            FaceArgs { borders: borders.view_mut(), keys, k: k as u64, ..Default::default() };
        device.flagged(&device.flag(kernels::flag_leavers, count, arguments)?.ranks(device)?, count)
    }
}
