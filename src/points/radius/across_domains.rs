//! Groups and pairs of points that are split into domains: each domain alone, and then the meetings
//! along its borders.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::numbering::{Groups, number};
use super::pair_list::PairList;
use super::within::Within;
use crate::Result;
use crate::device::{Device, EdgeView, Flags, NONE, UnionFind, View, ViewMut};
use crate::engine::Run;
use crate::model::Bits;
use crate::points::Space;
use crate::points::domains::{Column, Owner, gathered, in_domains};
use crate::points::footprint::Footprint;
use crate::points::index::Index;
use crate::points::kernels::{self, OfferCoresArgs};
use crate::points::rows::HeldRows;
use crate::points::searcher::Searcher;
use crate::points::tuning::CPU_TASK;

/// What numbering the groups takes for each point.
const NUMBERING_BYTES: u64 = 32;

/// A meeting may have all the points of two domains, each with `bytes_each`.
fn with_room_to_meet(space: &Space, bytes_each: u64, run: &Run) -> u64 {
    Footprint::of_team(space, run.team).per_point + 2 * bytes_each
}

/// For each of a worker's domains that has points, the positions that have `min_samples` points within `key`.
fn find_cores(owner: &mut Owner, key: f64, min_samples: u64) -> Result<Vec<Bits>> {
    let (device, mut cores, mut unsure) = (owner.member.device(), Vec::new(), Vec::new());
    for (domain, _) in owner.filled() {
        let flags =
            Within::of_index(owner.load(domain)?, key).cores(min_samples)?.into_bits(device)?;
        let skin = owner.skin(domain, key)?.into_iter().filter(|it| !flags.get(it.row as usize));
        unsure.extend(skin.map(|it| kernels::Traveller { group: cores.len() as u32, ..it }));
        cores.push(flags);
    }
    if min_samples <= owner.domains.space.count().into() {
        let lasts = owner.last_neighbours(&unsure, min_samples as usize)?;
        for (point, _) in unsure.iter().zip(lasts).filter(|(_, last)| last.id != NONE) {
            cores[point.group as usize].set(point.row as usize);
        }
    }
    Ok(cores)
}

/// What the points of one index find among themselves, by position and as ids.
struct Joined {
    ids: Vec<u32>,
    roots: Vec<u32>,
    /// Empty if all are core points.
    nearest: Vec<u32>,
}

impl Joined {
    fn find(index: &mut Index, ids: &[u32], key: f64, cores: Option<Bits>) -> Result<Self> {
        let device = &index.device().clone();
        let cores = cores.map(|bits| Flags::of_bits(device, bits)).transpose()?;
        let roots = Within::of_index(index, key).join(cores.as_ref())?;
        let ids = index.arranged(ids)?;
        let named_roots = device.release(device.gather(ids.view(), roots.view())?)?;
        drop(roots);
        let (ids, mut nearest) = (device.release(ids)?, Vec::new());
        if let Some(cores) = cores {
            nearest = device.release(Within::of_index(index, key).nearest_cores(&cores)?)?;
            let found = nearest.par_iter_mut().with_min_len(CPU_TASK).filter(|core| **core != NONE);
            found.for_each(|core| *core = ids[*core as usize]);
        }
        Ok(Self { ids, roots: named_roots, nearest })
    }

    /// The points that a column pairs with another.
    fn pairs_in<'a>(&'a self, column: &'a [u32]) -> impl Iterator<Item = (u32, u32)> + 'a {
        let pairs = self.ids.iter().copied().zip(column.iter().copied());
        pairs.filter(|&(id, other)| other != id && other != NONE)
    }
}

/// `core_rule` is the key within which a core point has so many points, unless all are core points.
pub fn groups(
    space: &Space,
    key: f64,
    core_rule: Option<(f64, u64)>,
    min_size: u64,
    bytes_each: u64,
    run: &mut Run,
) -> Result<Groups> {
    let count = space.count() as usize;
    let k = core_rule.map_or(1, |(_, min_samples)| min_samples.min(count as u64) as usize);
    in_domains(space, with_room_to_meet(space, bytes_each, run), k, run, |domains, team| {
        let roots = Column::new(count, 1);
        let nearest = Column::new(if core_rule.is_some() { count } else { 0 }, 1);
        let found = team.each(|member| {
            let (mut owner, mut skins) = (Owner::new(member, domains), Vec::new());
            let cores =
                core_rule.map(|(key, least)| find_cores(&mut owner, key, least)).transpose()?;
            let mut cores = cores.into_iter().flatten();
            for (domain, ids) in owner.filled() {
                let (cores, mut skin) = (cores.next(), owner.skin(domain, key)?);
                // A core point has a group of 1.
                if let Some(cores) = &cores {
                    skin.iter_mut().for_each(|it| it.group = cores.get(it.row as usize).into());
                }
                skins.append(&mut skin);
                let joined = Joined::find(owner.load(domain)?, ids, key, cores)?;
                roots.write(&joined.ids, &joined.roots)?;
                core_rule.map_or(Ok(()), |_| nearest.write(&joined.ids, &joined.nearest))?;
            }
            let (mut links, mut offers) = <((Vec<u32>, Vec<u32>), (Vec<u32>, Vec<u32>))>::default();
            owner.meet(&skins, |_, points, index| {
                let rows = index.device().read(index.ids().view())?;
                let is_core = |position: usize| points[rows[position] as usize].group == 1;
                let cores = core_rule.map(|_| Bits::from_fn(rows.len(), is_core));
                let joined = Joined::find(
                    index,
                    &Vec::from_iter(points.iter().map(|it| it.id)),
                    key,
                    cores,
                )?;
                links.extend(joined.pairs_in(&joined.roots));
                offers.extend(joined.pairs_in(&joined.nearest));
                Ok(())
            })?;
            Ok([links.0, links.1, offers.0, offers.1])
        })?;
        let column = |number: usize| {
            gathered(team, found.iter().flat_map(|it| &it[number]).copied().collect())
        };
        let (u, v, points, cores) = (column(0)?, column(1)?, column(2)?, column(3)?);

        let (host, mut nearest) = (Device::host(), nearest.complete(team)?);
        let rows = HeldRows::new(host, domains.space.clone())?;
        let arguments = OfferCoresArgs {
            rows: rows.rows(),
            points: View::of(&points),
            cores: View::of(&cores),
            nearest: ViewMut::of_mut(&mut nearest),
        };
        host.run_in_tasks(kernels::offer_cores, points.len(), points.len().max(1), arguments)?;

        let device =
            team.device().or_host_for(1024 + NUMBERING_BYTES * count as u64 + 8 * u.len() as u64);
        let (ids, mut sets) = (device.counting(count)?, UnionFind::new(device, count as u32)?);
        sets.join(EdgeView::of_ends(
            count as u32,
            ids.view(),
            device.adopt(roots.complete(team)?)?.view(),
        ))?;
        sets.join(EdgeView::of_ends(
            count as u32,
            device.adopt(u)?.view(),
            device.adopt(v)?.view(),
        ))?;
        let nearest = core_rule.map(|_| device.adopt(nearest)).transpose()?;
        number(device, &ids, sets.into_roots()?, nearest, min_size)
    })
}

/// The pairs that the workers of a process may list.
struct Allowance {
    most: u64,
    listed: AtomicU64,
    workers: u64,
    /// Only one worker at a time may list more than its share.
    turn: Mutex<()>,
}

impl Allowance {
    fn is_exceeded(&self) -> bool {
        self.listed.load(Relaxed) > self.most
    }

    /// Adds those close pairs of an index to `found` whose rows get ids from `name`.
    fn list(
        &self,
        index: &mut Index,
        key: f64,
        name: impl Fn([usize; 2]) -> Option<[u32; 2]> + Sync,
        found: &mut (Vec<u64>, Vec<f64>),
    ) -> Result<()> {
        let mut within = |most: u64| match self.is_exceeded() {
            true => Ok(None),
            false => Within::of_index(index, key).pairs(most),
        };
        let mut list = within(self.most / self.workers)?;
        let _turn =
            list.is_none().then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        if list.is_none() && self.workers > 1 {
            list = within(self.most)?;
        }
        let Some(PairList { device, pairs, keys }) = list else {
            self.listed.fetch_max(self.most + 1, Relaxed);
            return Ok(());
        };
        let named = |(pair, key): (u64, f64)| {
            let [low, high] = name([(pair >> 32) as usize, pair as u32 as usize])?;
            Some((u64::from(low) << 32 | u64::from(high), key))
        };
        let (before, all) =
            (found.0.len(), device.release(pairs)?.into_par_iter().zip(device.release(keys)?));
        found.par_extend(all.with_min_len(CPU_TASK).filter_map(named));
        self.listed.fetch_add((found.0.len() - before) as u64, Relaxed);
        Ok(())
    }
}

/// None if there are more than `most`.
pub fn pairs(
    space: &Space,
    key: f64,
    most: u64,
    bytes_each: u64,
    run: &mut Run,
) -> Result<Option<PairList>> {
    in_domains(space, with_room_to_meet(space, bytes_each, run), 1, run, |domains, team| {
        let allowance = Allowance {
            most,
            listed: 0.into(),
            workers: team.size() as u64,
            turn: Mutex::default(),
        };
        let found = team.each(|member| {
            let (mut owner, mut skins) = (Owner::new(member, domains), Vec::new());
            let mut own = <(Vec<u64>, Vec<f64>)>::default();
            for (domain, ids) in owner.filled() {
                skins.extend(owner.skin(domain, key)?);
                allowance.list(
                    owner.load(domain)?,
                    key,
                    |rows| Some(rows.map(|it| ids[it])),
                    &mut own,
                )?;
            }
            owner.meet(&skins, |home, points, index| {
                let across = |rows: [usize; 2]| {
                    let [a, b] = rows.map(|it| points[it]);
                    ((a.home == home) != (b.home == home)).then_some([a.id, b.id])
                };
                allowance.list(index, key, across, &mut own)
            })?;
            let counts = member.share((own.0.len() as u64, !allowance.is_exceeded()))?;
            let is_allowed =
                counts.iter().all(|it| it.1) && counts.iter().map(|it| it.0).sum::<u64>() <= most;
            Ok(is_allowed.then_some(own))
        })?;
        let Some((pairs, keys)) = Option::<(Vec<_>, Vec<_>)>::from_iter(found) else {
            return Ok(None);
        };
        let (pairs, keys) = (gathered(team, pairs.concat())?, gathered(team, keys.concat())?);
        let device = team.device().or_host_for(PairList::bytes(pairs.len() as u64));
        Ok(Some(PairList {
            device: device.clone(),
            pairs: device.adopt(pairs)?,
            keys: device.adopt(keys)?,
        }))
    })
}
