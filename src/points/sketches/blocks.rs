//! Sketched points that several workers share, or that one has no room for.
//!
//! The points are cut into blocks, of which a worker holds two at a time, and every worker owns as many
//! as the others. Each two blocks meet once. Requests and lists are on the host, where every rank has all.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::block::{Block, Half, bytes_per_point};
use super::holder::{Cut, HeldRequest, Holder, Queries};
use super::host_lists::HostLists;
use super::sweep::is_mutual;
use super::tuning;
use super::{Grid, Probing, SketchSearcher};
use crate::Result;
use crate::device::{Buffer, Device, NONE, Reduction, ViewMut, require};
use crate::engine::Team;
use crate::model::{Groups, spread_sample};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::tuning::{CPU_TASK, SAMPLES_PER_DOMAIN, SearchTuning};
use crate::points::{Lists, Space};
use crate::progress::{Amount, Progress};

pub struct Blocks<'a> {
    /// On the host.
    space: &'a Space<'a>,
    grid: &'a Grid,
    team: &'a Team,
    progress: &'a dyn Progress,
    ids: Buffer<u32>,
    /// The most that one block may take with its lists.
    room: u64,
    memory: u64,
    probing: Option<Arc<Probing>>,
    /// Each point's home in the last probing, by which the points are then cut.
    homes: Vec<u64>,
    cut: RefCell<Cut>,
}

impl<'a> Blocks<'a> {
    /// Each of the team's workers has this `memory`.
    pub fn new(
        space: &'a Space<'a>,
        grid: &'a Grid,
        (team, memory): (&'a Team, u64),
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (mut room, mut beyond) = (0, memory / 2 + 1);
        while beyond - room > 1 {
            let middle = room.midpoint(beyond);
            *if Block::memory_for(space, 2 * middle) <= memory { &mut room } else { &mut beyond } =
                middle;
        }
        let ids = Device::host().counting(space.count() as usize)?;
        Ok(Self {
            space,
            grid,
            team,
            progress,
            ids,
            room,
            memory,
            probing: None,
            homes: Vec::new(),
            cut: RefCell::default(),
        })
    }

    pub fn len(&self) -> usize {
        self.cut.borrow().members.len()
    }

    /// The least memory of a worker for lists of `k`. Smaller blocks would spend their time on being loaded.
    pub fn least_memory(space: &Space, k: usize) -> u64 {
        Block::memory_for(
            space,
            2 * (tuning::LEAST_BLOCK_POINTS * bytes_per_point(space) + 12 * k as u64),
        )
    }

    /// Cuts the points more finely until each block has room for the lists of its `queries`.
    fn make_room(&self, queries: &[u32], k: usize) -> Result<Vec<Queries>> {
        require(self.memory, Self::least_memory(self.space, k))?;
        let (each, workers, mut cut) =
            (bytes_per_point(self.space), self.team.size(), self.cut.borrow_mut());
        let bytes =
            |points: usize, queries: usize| points as u64 * each + 12 * (queries * k) as u64;
        let mut numbers = vec![NONE; self.ids.len()];
        (0..).zip(queries).for_each(|(number, &id)| numbers[id as usize] = number);
        let least = bytes(self.ids.len(), queries.len()).div_ceil(self.room) as usize;
        loop {
            let queries_of = |members: &Vec<u32>| -> Queries {
                let numbered = members
                    .par_iter()
                    .enumerate()
                    .with_min_len(CPU_TASK)
                    .map(|(row, &id)| (row as u32, numbers[id as usize]));
                numbered.filter(|it| it.1 != NONE).unzip()
            };
            let (all, count) =
                (Vec::from_iter(cut.members.iter().map(queries_of)), cut.members.len());
            if count > 0
                && cut
                    .members
                    .iter()
                    .zip(&all)
                    .all(|(members, queries)| bytes(members.len(), queries.0.len()) <= self.room)
            {
                return Ok(all);
            }
            *cut = self.cut_into(least.max(count + count.div_ceil(8)).next_multiple_of(workers));
        }
    }

    /// Points of one home stay together, so that a block has few cells to be probed.
    fn cut_into(&self, count: usize) -> Cut {
        let (points, homes) = (self.ids.len(), &self.homes);
        let place = |id: usize| homes.get(id).map_or(0, |home| home << 32) | id as u64;
        let size = points.min(count * SAMPLES_PER_DOMAIN);
        let mut sample = Vec::from_iter(spread_sample(points, size).map(place));
        sample.sort_unstable();
        let firsts = Vec::from_iter((1..count).map(|block| sample[block * size / count]));
        let groups = Groups::new(points, count, |id| {
            firsts.partition_point(|&first| first <= place(id)) as u32
        });
        let members =
            (0..count).into_par_iter().map(|block| groups.gather(block, |id| id as u32)).collect();
        Cut { members, loaded: (0..self.team.size()).map(|_| None.into()).collect() }
    }

    /// Runs `work` on every worker, with the blocks that it owns.
    fn each<T: Send>(&self, work: impl Fn(&Holder) -> Result<T> + Sync) -> Result<Vec<T>> {
        let (Self { space, grid, probing, homes, .. }, cut) = (self, &*self.cut.borrow());
        self.team.each(|member| {
            work(&Holder { member, space, grid, probing: probing.as_ref(), homes, cut })
        })
    }

    fn share(&self, lists: &HostLists) -> Result<()> {
        match self.team.is_one_process() {
            true => Ok(()),
            false => self.team.each(|member| lists.share_among_ranks(member)).map(drop),
        }
    }

    fn announce(&self, queries: usize, are_own: bool) {
        let pairs = Amount::Items(Block::pairs_for(queries, self.ids.len(), are_own));
        self.progress
            .begin("Searching", if self.probing.is_some() { Amount::Unknown } else { pairs });
    }

    /// Each block meets itself, which gives every query a bound, and then the blocks that follow it halfway round.
    fn search_mutually(&self, request: Request) -> Result<Lists> {
        let queries = self.make_room(request.positions.on_host(), request.k)?;
        let lists = HostLists::new(request.positions.len(), request)?;
        let asked =
            |holder: &Holder, block: usize| holder.asked(block, &queries[block], request, &lists);
        self.each(|holder| {
            holder.own().try_for_each(|own| {
                holder.with_own(own, |block| {
                    let found =
                        block.search(asked(holder, own)?.request(), holder.member.progress())?;
                    lists.add(&queries[own].1, found, &holder.cut.members[own])
                })
            })
        })?;
        self.share(&lists)?;
        self.each(|holder| {
            let members = &holder.cut.members;
            for (own, other) in holder.own().rev().flat_map(|own| {
                (1..=members.len() / 2).map(move |step| (own, (own + step) % members.len()))
            }) {
                // Opposite blocks come upon each other twice.
                let halves: &[_] = match (
                    2 * own.abs_diff(other) == members.len(),
                    holder.own().contains(&other),
                    own < other,
                ) {
                    (false, ..) | (true, true, true) => &[Half::First, Half::Second],
                    (true, true, false) => continue,
                    (true, false, true) => &[Half::First],
                    (true, false, false) => &[Half::Second],
                };
                if members[other].is_empty() || queries[own].0.len() + queries[other].0.len() == 0 {
                    continue;
                }
                holder.with_own(own, |block| {
                    let mut both = [(own, block), (other, &holder.load(other)?)];
                    both.sort_by_key(|it| it.0);
                    let [(low, low_block), (high, high_block)] = both;
                    let asked = [asked(holder, low)?, asked(holder, high)?];
                    let requests = asked.each_ref().map(HeldRequest::request);
                    let found = low_block.search_across(
                        high_block,
                        requests,
                        halves,
                        holder.member.progress(),
                    )?;
                    lists.add(&queries[low].1, found.0, &members[high])?;
                    lists.add(&queries[high].1, found.1, &members[low])
                })?;
            }
            Ok(())
        })?;
        self.share(&lists).and_then(|()| lists.finish())
    }

    /// The request's positions and its filter are of `source`. Its queries pass by every block in batches.
    fn search_from(&self, source: &Space, request: Request, filter: Filter) -> Result<Lists> {
        self.make_room(&[], request.k)?;
        let (ids, lists) =
            (request.positions.on_host(), HostLists::new(request.positions.len(), request)?);
        let batch = (self.room / (bytes_per_point(source) + 12 * request.k as u64))
            .clamp(1, ids.len().max(1) as u64) as usize;
        self.each(|holder| {
            let (device, progress) = (holder.member.device(), holder.member.progress());
            holder.own_from_loaded().try_for_each(|own| {
                holder.with_own(own, |block| {
                    let members = &holder.cut.members[own];
                    let own_filter =
                        HeldRequest::new(device, members, &[], &[], Request { filter, ..request })?;
                    for (first, ids) in (0..).step_by(batch).zip(ids.chunks(batch)) {
                        let (rows, numbers): Queries =
                            (0..ids.len() as u32).map(|row| (row, first + row)).unzip();
                        let visitors =
                            block.beside(HeldRows::of_members(device, source, ids)?, progress)?;
                        let asked =
                            HeldRequest::new(device, ids, &rows, &lists.bounds(&numbers), request)?;
                        let found = block.search_for(
                            &visitors,
                            asked.request(),
                            own_filter.request().filter,
                            progress,
                        )?;
                        lists.add(&numbers, found, members)?;
                    }
                    Ok(())
                })
            })
        })?;
        self.share(&lists).and_then(|()| lists.finish())
    }
}

impl Searcher for Blocks<'_> {
    fn device(&self) -> &Device {
        Device::host()
    }

    fn ids(&self) -> &Buffer<u32> {
        &self.ids
    }

    fn tuning(&self) -> SearchTuning {
        tuning::OF_SKETCHES
    }

    fn rows(&self) -> Result<Option<HeldRows<'_>>> {
        HeldRows::new(Device::host(), self.space.clone()).map(Some)
    }

    fn batch_places(&self, _usual: usize) -> usize {
        tuning::HOST_BATCH_PLACES
    }

    fn search(&self, request: Request) -> Result<Lists> {
        self.announce(request.positions.len(), true);
        if self.probing.is_some() || is_mutual(request.positions.len(), self.ids.len()) {
            return self.search_mutually(request);
        }
        // A query must not find itself.
        let groups =
            if request.filter.groups.len() > 0 { request.filter.groups } else { self.ids.view() };
        let filter = Filter { groups, ..request.filter };
        self.search_from(self.space, Request { filter, ..request }, filter)
    }
}

impl SketchSearcher for Blocks<'_> {
    fn restrict(&mut self, probing: Option<&Arc<Probing>>) -> Result<()> {
        self.probing = None;
        if let Some(probing) = probing {
            self.make_room(&[], 1)?;
            let homes = Mutex::new(vec![0; self.ids.len()]);
            let all_homes = || homes.lock().unwrap_or_else(PoisonError::into_inner);
            self.each(|holder| {
                holder.own_from_loaded().try_for_each(|own| {
                    holder.with_own(own, |block| {
                        let found =
                            probing.cells.homes(block.sketch(), holder.member.progress())?;
                        let (found, mut all) =
                            (holder.member.device().release(found)?, all_homes());
                        holder.cut.members[own]
                            .iter()
                            .zip(found)
                            .for_each(|(&id, home)| all[id as usize] = home);
                        Ok(())
                    })
                })
            })?;
            if !self.team.is_one_process() {
                self.team.each(|member| {
                    member.all_reduce(
                        Device::host(),
                        ViewMut::of_mut(&mut all_homes()),
                        Reduction::Sum,
                    )
                })?;
            }
            (self.homes, self.probing) = (std::mem::take(&mut *all_homes()), Some(probing.clone()));
            self.cut.take();
        }
        let cut = self.cut.get_mut();
        let mut loaded = cut
            .loaded
            .iter_mut()
            .filter_map(|it| it.get_mut().unwrap_or_else(PoisonError::into_inner).as_mut());
        loaded.try_for_each(|(_, block)| block.restrict(None, self.progress))
    }

    fn nearest_to(&self, queries: &Space, k: usize) -> Result<Lists> {
        let (queries, all) =
            (queries.on_host()?, Device::host().counting(queries.count() as usize)?);
        self.announce(all.len(), false);
        self.search_from(&queries, Request::nearest(all.view(), k), Filter::default())
    }
}
