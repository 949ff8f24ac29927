//! Searches at one radius across borders. Only points within that radius of a border can be close to
//! another domain's, so those of each two neighbouring domains meet in an index of their own.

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

    /// Gives `visit` this worker's share of the meetings: the points in the order of their ids, and their
    /// index. All workers call this together, each with the skins of its domains in order.
    pub fn meet(
        &mut self,
        skins: &[Traveller],
        mut visit: impl FnMut(&[Traveller], &mut Index) -> Result<()>,
    ) -> Result<()> {
        self.unload();
        let (member, domains) = (self.member, self.domains);
        let all = member.all_gather(Device::host(), View::of(skins), ())?.0;
        let skins = all.view().on_host().chunk_by(|a, b| a.home == b.home);
        let mut parties = Vec::from_iter(skins.map(|skin| Party::new(skin.to_vec(), 1)));
        let places = parties.iter().map(|party| domains.places_of(party, domains.space));
        let places = places.collect::<Result<Vec<_>>>()?;
        let homes = Vec::from_iter(parties.iter().map(|party| party.travellers[0].home as usize));
        for own in (0..homes.len()).filter(|&it| self.own.contains(&homes[it])) {
            // Each of two domains holds about half of its meetings.
            let is_held_here =
                |&other: &usize| other != own && (own < other) == ((own + other) % 2 == 0);
            for other in (0..homes.len()).filter(is_held_here) {
                member.progress().check()?;
                let mut near = |from: usize, to: usize| -> Result<Vec<Traveller>> {
                    let chosen =
                        domains.visitors(&mut parties[from], &places[from], homes[to], false)?;
                    Ok(chosen.iter().map(|&it| parties[from].travellers[it as usize]).collect())
                };
                let hosts = near(own, other)?;
                let guests = if hosts.is_empty() { Vec::new() } else { near(other, own)? };
                if guests.is_empty() {
                    continue;
                }
                let mut points = [hosts, guests].concat();
                points.par_sort_unstable_by_key(|it| it.id);
                let rows = domains
                    .space
                    .ascending_subset(&Vec::from_iter(points.iter().map(|it| it.id)))?;
                visit(
                    &points,
                    &mut Index::new(HeldRows::new(member.device(), rows)?, member.progress())?,
                )?;
            }
        }
        Ok(())
    }
}
