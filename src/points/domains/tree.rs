//! The exact tree over domains.
//!
//! The points near a border first complete their lists abroad, which gives every point its true core.
//! A domain's own tree then has every inner edge that the whole tree can use, and most of them are
//! certain to be in it. Those are contracted on the device, and [`Links`] joins what is left.

use super::links::{Links, Piece, Settled};
use super::owner::{Owner, in_domains};
use super::results::{Column, gathered};
use super::tour::{Party, Tour};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, UnionFind, View};
use crate::engine::{Run, Team};
use crate::points::cores::lists_and_cores;
use crate::points::kernels::{self, Link, SettleArgs, Traveller};
use crate::points::searcher::Searcher;
use crate::points::spanning::{self, TreeEdges, span};
use crate::points::{Lists, Space};

/// The edges of the tree, and each point's core if `min_samples` is above 1. They are on the first
/// worker if it has room for `bytes` of them, and otherwise on the host.
pub fn tree_edges(
    space: &Space,
    (k, min_samples): (usize, usize),
    bytes: u64,
    run: &mut Run,
) -> Result<(Device, TreeEdges, Buffer<f64>)> {
    let count = space.count() as usize;
    // Beside the lists and the cores, there are either the rounds or a copy of the lists.
    let bytes_each = 12 * k as u64 + 32 + spanning::BYTES_PER_POINT.max(16 * k as u64);
    in_domains(space, bytes_each, k.max(min_samples), run, |domains, team| {
        let cores = Column::new(if min_samples > 1 { count } else { 0 }, 1);
        let settled = team.each(|member| {
            let mut owner = Owner::new(member, domains);
            let (mut party, mut kept) = (Party::new(Vec::new(), k), None);
            let mut own_cores = owner.search_at_home(&mut party, min_samples, &mut kept)?;
            owner.tour(&mut party, Tour::abroad(domains.space))?;
            owner.complete_cores(&mut own_cores, &party, min_samples)?;
            let (mut links, mut settled) = (Links::default(), Vec::new());
            for (domain, own_cores) in owner.own.clone().zip(own_cores.by_row) {
                if !own_cores.is_empty() {
                    cores.write(&domains.members[domain], &own_cores)?;
                }
                let (piece, inner, certain) = owner.contract(domain, own_cores, k, kept.take())?;
                links.add(piece, inner);
                settled.push(certain);
            }
            settled.push(links.join(&mut owner, party)?);
            Ok(settled)
        })?;
        let device = team.device().or_host_for(bytes);
        let edges = assemble(team, device, settled.into_iter().flatten().collect(), count)?;
        Ok((device.clone(), edges, device.adopt(cores.complete(team)?)?))
    })
}

/// The edges that this process found and those of the others, in a place for each point.
fn assemble(
    team: &Team,
    device: &Device,
    settled: Vec<Settled>,
    count: usize,
) -> Result<TreeEdges> {
    let gather = |(keys, pairs)| Ok((gathered(team, keys)?, gathered(team, pairs)?));
    let mut settled = settled.into_iter().map(gather).collect::<Result<Vec<_>>>()?;
    settled.push((vec![0.0], vec![u64::MAX]));
    let (mut edges, mut end) =
        (TreeEdges { keys: device.allocate(count)?, pairs: device.allocate(count)? }, 0);
    for (keys, pairs) in settled {
        let places = end..end + keys.len();
        end = places.end;
        device.copy(edges.keys.view_mut().slice(places.clone()), View::of(&keys))?;
        device.copy(edges.pairs.view_mut().slice(places), View::of(&pairs))?;
    }
    assert_eq!(end, count);
    Ok(edges)
}

/// The cores of a worker's points, or none at all.
struct Cores {
    /// For each of its domains.
    by_row: Vec<Vec<f64>>,
    /// Those that may be too high, and that lie beyond the lists of the tree.
    unsure: Vec<Traveller>,
}

impl Owner<'_> {
    /// Searches each domain alone, and adds the points whose lists may be wrong to the party. A worker
    /// with only one domain keeps its lists.
    fn search_at_home(
        &mut self,
        party: &mut Party,
        min_samples: usize,
        kept: &mut Option<Lists>,
    ) -> Result<Cores> {
        let (device, domains, own, k) =
            (self.member.device(), self.domains, self.own.clone(), party.k);
        let mut found = Cores { by_row: vec![Vec::new(); own.len()], unsure: Vec::new() };
        for (domain, ids) in self.filled() {
            let index = self.load(domain)?;
            let (lists, cores) = lists_and_cores(index, k, min_samples)?;
            party.add(
                (domain, ids),
                index,
                &lists,
                &domains.leavers(domain, index, lists.keys.view(), k)?,
            )?;
            let by_row = &mut found.by_row[domain - own.start];
            *by_row = index.by_row(&cores)?;
            *kept = Some(lists).filter(|_| own.len() == 1);
            if min_samples - 1 > k {
                let leavers = domains.leavers(domain, index, cores.view(), 1)?;
                let rows = device.release(device.gather(index.ids().view(), leavers.view())?)?;
                drop((cores, leavers));
                let mut unsure = Vec::from_iter(rows.into_iter().map(|row| Traveller {
                    bound: by_row[row as usize],
                    ..Traveller::new(ids[row as usize], domain as u32, row)
                }));
                self.lower_cores(domain, min_samples - 1, by_row, &mut unsure)?;
                found.unsure.append(&mut unsure);
            }
        }
        Ok(found)
    }

    /// Lowers the cores of the points that have near ones in other domains.
    fn complete_cores(
        &mut self,
        cores: &mut Cores,
        party: &Party,
        min_samples: usize,
    ) -> Result<()> {
        let (points, lasts) = match min_samples - 1 {
            0 => return Ok(()),
            others if others > party.k => {
                (&cores.unsure, self.last_neighbours(&cores.unsure, min_samples)?)
            }
            others => (
                &party.travellers,
                party.lists.chunks(party.k).map(|list| list[others - 1]).collect(),
            ),
        };
        for (point, last) in points.iter().zip(lasts) {
            cores.by_row[point.home as usize - self.own.start][point.row as usize] = last.key;
        }
        Ok(())
    }

    /// Finds a domain's own tree. Returns its rows' groups, the edges between those, and the others.
    fn contract(
        &mut self,
        domain: usize,
        cores: Vec<f64>,
        k: usize,
        lists: Option<Lists>,
    ) -> Result<(Piece, Vec<Link>, Settled)> {
        let (device, progress, domains) =
            (self.member.device(), self.member.progress(), self.domains);
        let (ids, count) = (&domains.members[domain], domains.members[domain].len());
        if count == 0 {
            return Ok(Default::default());
        }
        let index = self.load(domain)?;
        let (lists, arranged) =
            (lists.map_or_else(|| index.nearest(k), Ok)?, index.arranged(&cores)?);
        let mut borders = domains.borders(domain, index, arranged.view())?;
        let floors = index.by_row(&borders)?;
        let TreeEdges { keys, mut pairs } =
            span(index, lists, arranged.view(), borders.view_mut(), progress)?;

        let (mut u, mut v) = (device.allocate(count)?, device.allocate(count)?);
        let arguments = SettleArgs {
            keys: keys.view(),
            pairs: pairs.view_mut(),
            borders: borders.view(),
            u: u.view_mut(),
            v: v.view_mut(),
            ..Default::default()
        };
        let listed =
            |step| device.flagged(&device.flag(step, count, arguments)?.ranks(device)?, count);
        let (certain, uncertain) =
            (listed(kernels::flag_certain)?, listed(kernels::flag_uncertain)?);
        let mut sets = UnionFind::new(device, count as u32)?;
        sets.join(EdgeView::of_ends(count as u32, u.view(), v.view()))?;
        let (groups, ids) = (sets.into_numbers()?, device.copy_of(View::of(ids))?);

        let (mut links, mut certain_pairs) =
            (device.allocate(uncertain.len())?, device.gather(pairs.view(), certain.view())?);
        let naming = SettleArgs { ids: ids.view(), ..Default::default() };
        let arguments = SettleArgs {
            keys: keys.view(),
            pairs: pairs.view_mut(),
            groups: groups.view(),
            chosen: uncertain.view(),
            links: links.view_mut(),
            ..naming
        };
        device.run(kernels::list_links, uncertain.len(), arguments)?;
        device.run(
            kernels::name_pairs,
            certain.len(),
            SettleArgs { pairs: certain_pairs.view_mut(), ..naming },
        )?;
        let certain_keys = device.release(device.gather(keys.view(), certain.view())?)?;
        let piece = Piece::new(device.release(groups)?, uncertain.len() + 1, cores, floors);
        Ok((piece, device.release(links)?, (certain_keys, device.release(certain_pairs)?)))
    }
}
