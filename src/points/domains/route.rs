//! Taking travellers to the domains that could be of use to them, and their replies back.

use std::ops::Range;

use bytemuck::Pod;

use super::owner::Owner;
use super::party::Party;
use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, View};
use crate::model::starts;
use crate::points::kernels::{
    self, Destinations, MergeArgs, Neighbour, RouteArgs, Rows, Traveller,
};

/// Visitors on the device of the domain that they visit.
pub struct Arrivals {
    pub domain: usize,
    pub travellers: Buffer<Traveller>,
    pub rows: Buffer<u32>,
}

impl Owner<'_> {
    /// Gives `serve` the visitors of each of this worker's domains, at most `batch` at a time. It returns
    /// as many replies for each as the party's lists have places, and these improve the lists. Every worker
    /// serves one domain in each turn, so what a traveller finds spares it later visits. All workers call
    /// this together.
    pub fn route(
        &mut self,
        party: &mut Party,
        destinations: Destinations,
        batch: usize,
        mut serve: impl FnMut(&mut Self, &Party, Arrivals) -> Result<Buffer<Neighbour>>,
    ) -> Result<()> {
        let (member, turns, workers) = (self.member, self.own.len(), self.member.size());
        let (span, window) = self.room.footprint.routed(self.spare, workers);
        let longest = member.share(party.len())?.into_iter().max().unwrap_or(0);
        // Going to and fro, it starts with the domain that is on the device.
        self.goes_backwards = !self.goes_backwards;
        for step in 0..turns {
            let turn = if self.goes_backwards { turns - 1 - step } else { step };
            for first in (0..longest).step_by(span) {
                member.progress().check()?;
                let range = first.min(party.len())..(first + span).min(party.len());
                let domains = Vec::from_iter((0..workers).map(|rank| rank * turns + turn));
                let chosen = self.choose(party, range.clone(), window, &domains, destinations)?;
                let counts = member.share(Vec::from_iter(chosen.iter().map(Buffer::len)))?;
                let received = (0..workers).map(|to| counts.iter().map(|it| it[to]).sum::<usize>());
                let most =
                    received.chain(counts.iter().map(|it| it.iter().sum())).max().unwrap_or(0);
                // Each message may be rounded up.
                let rounds = most.div_ceil(batch.saturating_sub(workers).max(1));
                for round in 0..rounds {
                    let part = |all: &Buffer<u32>| {
                        all.len() * round / rounds..all.len() * (round + 1) / rounds
                    };
                    let chosen =
                        Vec::from_iter(chosen.iter().map(|all| all.view().slice(part(all))));
                    self.trade(party, range.clone(), &chosen, self.own.start + turn, &mut serve)?;
                }
            }
        }
        Ok(())
    }

    /// For each domain, those of a range of the party that visit it. They pass through the device a `window`
    /// at a time, and still go together, since a small batch takes a GPU nearly as long as a full one.
    fn choose(
        &self,
        party: &Party,
        range: Range<usize>,
        window: usize,
        domains: &[usize],
        destinations: Destinations,
    ) -> Result<Vec<Buffer<u32>>> {
        let (device, axes, space, count) =
            (self.device, self.domains.axes, self.space, range.len());
        let words = if axes == 0 { 0 } else { self.width() };
        let sides = device.copy_of(View::of(&space.sides))?;
        let mut flags =
            domains.iter().map(|_| Flags::zeros(device, count)).collect::<Result<Vec<_>>>()?;
        for first in (0..count).step_by(window) {
            let places = first..count.min(first + window);
            let loaded = range.start + places.start..range.start + places.end;
            let may_go = |home: usize, domain: usize| match destinations {
                Destinations::Home => home == domain,
                _ => !self.domains.are_apart(space, [home, domain], party.reach),
            };
            if !party.has_home(loaded.clone(), |home| domains.iter().any(|&it| may_go(home, it))) {
                continue;
            }
            let rows = party.rows.load(loaded.start * words..loaded.end * words, device)?;
            let travellers = party.travellers.load(loaded, device)?;
            let rows = Rows {
                values: rows.view().bytes(),
                sides: sides.view(),
                ..space.array.rows(space.norm())
            };
            for (&domain, flags) in domains.iter().zip(&mut flags) {
                let lowest_id = self.points.lowest_ids[domain];
                if lowest_id == NONE {
                    continue;
                }
                let faces = device.copy_of(self.domains.box_of(domain))?;
                let arguments = RouteArgs {
                    rows,
                    travellers: travellers.view(),
                    faces: faces.view(),
                    axes: axes as u64,
                    domain: domain as u32,
                    lowest_id,
                    destinations: destinations as u64,
                };
                device.flag_range(kernels::flag_visitors, places.clone(), arguments, flags)?;
            }
        }
        flags.into_iter().map(|flags| device.flagged(&flags.ranks(device)?, count)).collect()
    }

    /// Sends each worker those that are `chosen` for it from a range of the party.
    fn trade(
        &mut self,
        party: &mut Party,
        range: Range<usize>,
        chosen: &[View<u32>],
        domain: usize,
        serve: &mut impl FnMut(&mut Self, &Party, Arrivals) -> Result<Buffer<Neighbour>>,
    ) -> Result<()> {
        let (device, width, k) = (self.device, self.width(), party.k);
        let wide = |width: usize| range.start * width..range.end * width;
        let (counts, all) =
            (Vec::from_iter(chosen.iter().map(View::len)), device.concatenate(chosen)?);
        let travellers =
            device.gather_rows(party.travellers.view(device)?.slice(wide(1)), 1, all.view())?;
        let (travellers, senders) = self.exchange(travellers, &counts, 1)?;
        let rows =
            device.gather_rows(party.rows.view(device)?.slice(wide(width)), width, all.view())?;
        let rows = self.exchange(rows, &counts, width)?.0;
        let replies = match travellers.len() {
            0 => device.allocate(0)?,
            _ => serve(self, party, Arrivals { domain, travellers, rows })?,
        };
        if k == 0 {
            return Ok(());
        }
        let replies = self.exchange(replies, &senders, k)?.0;
        // A traveller may have a reply from each worker, so those are merged one after another.
        for (&chosen, first) in chosen.iter().zip(starts(counts)).filter(|it| it.0.len() > 0) {
            let mut lists =
                device.gather_rows(party.lists.view(device)?.slice(wide(k)), k, chosen)?;
            let arguments = MergeArgs {
                lists: lists.view_mut(),
                replies: replies.view().slice(first * k..(first + chosen.len()) * k),
                travellers: party.travellers.view_mut(device)?.slice(wide(1)),
                chosen,
                k: k as u64,
            };
            device.run(kernels::merge_replies, chosen.len(), arguments)?;
            let to = party.lists.view_mut(device)?.slice(wide(k));
            device.move_rows((lists.view(), View::default()), k, (to, chosen))?;
        }
        Ok(())
    }

    /// Deals rows of this `width` out to the workers, and returns those for this one and how many each sent.
    fn exchange<T: Pod>(
        &self,
        values: Buffer<T>,
        counts: &[usize],
        width: usize,
    ) -> Result<(Buffer<T>, Vec<usize>)> {
        if self.member.size() == 1 {
            return Ok((values, counts.to_vec()));
        }
        let via = if self.room.has_only_gpus { self.device } else { Device::host() };
        let (values, counts) = (via.take(values, self.device)?, counts.iter().map(|it| it * width));
        let (received, counts) =
            self.member.all_to_all(via, values.view(), &Vec::from_iter(counts))?;
        Ok((self.device.take(received, via)?, counts.iter().map(|it| it / width).collect()))
    }
}
