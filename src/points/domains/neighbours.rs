//! Nearest neighbours over domains. The lists are on the host.

use rayon::prelude::*;

use super::dealing::Located;
use super::party::{Party, windows};
use super::results::Column;
use super::split::{Demand, Split, in_domains};
use super::tour::Tour;
use super::turns::Turns;
use crate::Result;
use crate::device::{Device, NONE, Spill, View, ViewMut};
use crate::engine::Run;
use crate::points::kernels::{self, SplitListsArgs, Traveller};
use crate::points::searcher::Searcher;
use crate::points::{Indexed, Lists, Space};

struct Columns {
    queries: usize,
    k: usize,
    keys: Column<f64>,
    others: Column<u32>,
}

impl Columns {
    fn new(split: &Split, queries: usize, k: usize) -> Self {
        Self {
            queries,
            k,
            keys: Column::new(split, queries, k),
            others: Column::new(split, queries, k),
        }
    }

    fn write(&self, party: &Party) -> Result<()> {
        let (host, k) = (Device::host(), self.k);
        let (mut ids, mut keys, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for window in windows(host, party.len(), 256 * k) {
            let places = window.len() * k;
            ids.resize(window.len(), 0);
            keys.resize(places, 0.0);
            others.resize(places, 0);
            let arguments = SplitListsArgs {
                lists: party.lists.view(host)?.slice(window.start * k..window.end * k),
                travellers: party.travellers.view(host)?.slice(window),
                keys: ViewMut::of_mut(&mut keys),
                others: ViewMut::of_mut(&mut others),
                ids: ViewMut::of_mut(&mut ids),
                k: k as u64,
                ..Default::default()
            };
            host.run(kernels::split_lists, places, arguments)?;
            self.keys.write(&ids, &keys).and_then(|()| self.others.write(&ids, &others))?;
        }
        Ok(())
    }

    fn complete(self, split: &Split) -> Result<Lists> {
        let keys = self.keys.complete(split, self.queries)?;
        Lists::on_host(self.k, keys, self.others.complete(split, self.queries)?)
    }
}

/// Each point's `k` nearest others.
pub fn lists_by_id(points: &Indexed, k: usize, run: &mut Run) -> Result<Lists> {
    let demand = Demand {
        bytes_each: (24 * k as u64).max(12 * k as u64 + 48) + 4,
        k,
        passes: 2,
        is_by_row: true,
    };
    in_domains(points, demand, run, |split| {
        let columns = Columns::new(split, split.count, k);
        split.each(|owner| {
            let (device, mut party) = (owner.device, Party::new(owner.device, k)?);
            let (mut keys, mut others) = (Spill::zeros(device, 0)?, Spill::zeros(device, 0)?);
            owner.pass(|owner, domain| {
                let lists = domain.index.nearest(k)?;
                party.add_leavers(owner, domain, &lists, View::default())?;
                let lists = lists.by_id(domain.index.ids(), &domain.ids)?;
                let ids = &owner.points.ids.on_host()?[domain.slots.clone()];
                columns.keys.download(ids, lists.keys.view(), &mut keys)?;
                columns.others.download(ids, lists.others.view(), &mut others)
            })?;
            owner.tour(&mut party, Tour::ABROAD)?;
            owner.member.progress().advance(Turns::PASS);
            columns.write(&party)
        })?;
        columns.complete(split)
    })
}

/// The `k` nearest points of each query. Queries have the form of the points, and every process has
/// all of both.
pub fn lists_of_queries(
    points: &Indexed,
    queries: &Space,
    k: usize,
    run: &mut Run,
) -> Result<Lists> {
    let (queries, count) = (&queries.on_host()?, queries.count() as usize);
    in_domains(points, Demand { bytes_each: 0, k, passes: 2, is_by_row: false }, run, |split| {
        let columns = Columns::new(split, count, k);
        let shares = Vec::from_iter((0..split.team.size()).map(|it| split.even_share(it, count)));
        split.each(|owner| {
            let share = shares[owner.member.rank()].clone();
            let (own, mut party) = (queries.rows(share.clone()), Party::new(owner.device, k)?);
            let homes = Located::new(&owner.domains, (&own, share.start))?.homes;
            // Without boxes, no domain is nearer than another.
            let has_homes = owner.domains.axes > 0;
            let traveller = |(id, &home): (usize, &u32)| Traveller {
                bound: f64::INFINITY,
                bound_id: NONE,
                id: id as u32,
                home: if has_homes { home } else { NONE },
                ..bytemuck::Zeroable::zeroed()
            };
            let travellers = share.into_par_iter().zip(homes.view().on_host()).map(traveller);
            party.travellers.push(View::of(&travellers.collect::<Vec<_>>()))?;
            party.rows.push(own.array.bytes().cast())?;
            owner.tour_from_home(&mut party)?;
            owner.member.progress().advance(2 * Turns::PASS);
            columns.write(&party)
        })?;
        columns.complete(split)
    })
}
