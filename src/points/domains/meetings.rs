//! Searches at one radius across borders. Only points within that radius of a border can be close to
//! another domain's, so a domain's meet those of its neighbours in an index of their own.

use rayon::prelude::*;

use super::owner::Owner;
use super::tour::Party;
use crate::Result;
use crate::device::{Device, View};
use crate::points::index::Index;
use crate::points::kernels::Traveller;
use crate::points::rows::HeldRows;
use crate::points::searcher::Searcher;
use crate::points::tuning::CPU_TASK;

impl Owner<'_> {
    /// The points of one of its domains that may be within `key` of another's. Their `row`s are their
    /// positions in the domain's index.
    pub fn skin(&mut self, domain: usize, key: f64) -> Result<Vec<Traveller>> {
        let (device, domains) = (self.member.device(), self.domains);
        let (index, key_of_all) = (self.load(domain)?, device.adopt(vec![key])?);
        let positions = domains.leavers(domain, index, key_of_all.view(), 0)?;
        let rows = device.release(device.gather(index.ids().view(), positions.view())?)?;
        let traveller = |(row, position): (u32, u32)| Traveller {
            bound: key,
            ..Traveller::new(domains.members[domain][row as usize], domain as u32, position)
        };
        let both = rows.into_par_iter().zip(device.release(positions)?);
        Ok(both.with_min_len(CPU_TASK).map(traveller).collect())
    }

    /// Gives `visit` this worker's share of the meetings: the domain that holds one, the points in the order
    /// of their ids, and their index. Each close pair across a border has exactly one meeting that either
    /// of its domains holds. All workers call this together, each with the skins of its domains in order.
    pub fn meet(
        &mut self,
        skins: &[Traveller],
        mut visit: impl FnMut(u32, &[Traveller], &mut Index) -> Result<()>,
    ) -> Result<()> {
        self.unload();
        let (member, domains) = (self.member, self.domains);
        let all = member.all_gather(Device::host(), View::of(skins), ())?.0;
        let skins = all.view().on_host().chunk_by(|a, b| a.home == b.home);
        let mut parties = Vec::from_iter(skins.map(|skin| Party::new(skin.to_vec(), 1)));
        let places = parties.iter().map(|party| domains.places_of(party, domains.space));
        let places = places.collect::<Result<Vec<_>>>()?;
        let homes = Vec::from_iter(parties.iter().map(|party| party.travellers[0].home as usize));
        let most_guests = domains.members.iter().map(Vec::len).max().unwrap_or(0);
        for own in (0..homes.len()).filter(|&it| self.own.contains(&homes[it])) {
            let mut hold = |hosts: &mut Vec<Traveller>, guests: &mut Vec<Traveller>| {
                if guests.is_empty() {
                    return Ok(());
                }
                let mut points = std::mem::take(hosts);
                points.append(guests);
                points.par_sort_unstable_by_key(|it| it.id);
                points.dedup_by_key(|it| it.id);
                let ids = Vec::from_iter(points.iter().map(|it| it.id));
                let rows = HeldRows::new(member.device(), domains.space.ascending_subset(&ids)?)?;
                visit(homes[own] as u32, &points, &mut Index::new(rows, member.progress())?)
            };
            let mut near = |from: usize, to: usize| -> Result<Vec<Traveller>> {
                let chosen =
                    domains.visitors(&mut parties[from], &places[from], homes[to], false)?;
                Ok(chosen.iter().map(|&it| parties[from].travellers[it as usize]).collect())
            };
            // A domain invites about half of its neighbours, and the others invite it.
            let is_invited =
                |&other: &usize| other != own && (own < other) == ((own + other) % 2 == 0);
            let (mut hosts, mut guests) = (Vec::new(), Vec::new());
            for other in (0..homes.len()).filter(is_invited) {
                member.progress().check()?;
                let mut new_guests = near(other, own)?;
                if new_guests.is_empty() {
                    continue;
                }
                if guests.len() + new_guests.len() > most_guests {
                    hold(&mut hosts, &mut guests)?;
                }
                hosts.append(&mut near(own, other)?);
                guests.append(&mut new_guests);
            }
            hold(&mut hosts, &mut guests)?;
        }
        Ok(())
    }
}
