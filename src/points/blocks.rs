//! Searches shared among workers, for points that need not fit any of them.
//!
//! Points and queries are both cut into compact groups. A worker takes a group of queries through the
//! blocks of points, nearest first, and leaves out those that are too far. So in few dimensions, each
//! group meets only a few blocks. The host keeps the lists, and positions are ids.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::distance::key_within;
use super::footprint::Footprint;
use super::index::{Index, Visitors, arranged};
use super::list::{List, rows_of};
use super::rows::HeldRows;
use super::searcher::{Filter, Request, Searcher};
use super::tuning::{CPU_TASK, SearchTuning};
use super::{Lists, Space, kd_order};
use crate::Result;
use crate::device::{Buffer, Device, NONE, View, require};
use crate::engine::{Payload, Team};
use crate::progress::Progress;

pub struct Blocks<'a> {
    space: &'a Space<'a>,
    team: &'a Team,
    progress: &'a dyn Progress,
    footprint: Footprint,
    ids: Buffer<u32>,
    blocks: Vec<Region>,
    /// The block that each worker had last.
    resident: Vec<Mutex<Option<Resident<'a>>>>,
}

struct Resident<'a> {
    block: usize,
    index: Index<'a, 'a>,
    /// The point at each of the index's positions.
    ids: Vec<u32>,
}

/// Some of a list of points, and the box around them.
struct Region {
    /// Their places in that list, ascending.
    places: Vec<u32>,
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Region {
    fn all_of(
        space: &Space,
        points: &[u32],
        size: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<Self>> {
        let host = Device::host();
        let order = match points.len() <= size || space.axes() == 0 {
            true => host.counting(points.len())?,
            false => kd_order::order(&HeldRows::new(host, space.subset(points)?)?, size, progress)?,
        };
        let group = |places: &[u32]| {
            let (mut low, mut high) =
                (vec![f64::INFINITY; space.axes()], vec![f64::NEG_INFINITY; space.axes()]);
            for &place in places {
                for (axis, (low, high)) in low.iter_mut().zip(&mut high).enumerate() {
                    let value = space.value(points[place as usize], axis);
                    (*low, *high) = (low.min(value), high.max(value));
                }
            }
            let mut places = places.to_vec();
            places.sort_unstable();
            Self { places, low, high }
        };
        Ok(order.view().on_host().par_chunks(size).map(group).collect())
    }

    /// Rounding is monotone, so no point of the group has a lower key to any in this other box.
    fn key_to(&self, space: &Space, low: &[f64], high: &[f64]) -> f64 {
        let gap = |axis: usize| {
            let side = space.sides.get(axis).map_or(f64::INFINITY, |side| side.length);
            let around =
                (side - self.high[axis] + low[axis]).min(side - high[axis] + self.low[axis]);
            (self.low[axis] - high[axis]).max(low[axis] - self.high[axis]).max(0.0).min(around)
        };
        let gaps = Vec::from_iter((0..low.len()).map(gap));
        key_within(space.norm(), &gaps, &vec![0.0; gaps.len()], f64::INFINITY).unwrap_or(0.0)
    }
}

impl<'a> Blocks<'a> {
    /// The first `count` points can be found. Any may search.
    pub fn new(
        space: &'a Space,
        count: usize,
        team: &'a Team,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        // Every rank must cut alike, whatever its device.
        let [cpu, gpu] = [false, true].map(|is_gpu| Footprint::of(space, is_gpu));
        let footprint = if team.has_gpus() {
            Footprint { per_point: gpu.per_point.max(cpu.per_point), ..gpu }
        } else {
            cpu
        };
        require(team.memory(), footprint.least(1))?;
        let (ids, size) = (
            Device::host().counting(count)?,
            footprint.block_and_visitors(team.memory(), count, 1).0,
        );
        let blocks = Region::all_of(space, ids.view().on_host(), size, progress)?;
        Ok(Self {
            space,
            team,
            progress,
            footprint,
            ids,
            blocks,
            resident: (0..team.size()).map(|_| Mutex::default()).collect(),
        })
    }

    pub fn count(&self) -> usize {
        self.blocks.len()
    }

    /// The lists of one group of the request's queries.
    fn search_group(
        &self,
        device: &Device,
        resident: &mut Option<Resident<'a>>,
        request: Request,
        group: &Region,
    ) -> Result<Payload> {
        let (Request { k, filter, .. }, space) = (request, self.space);
        let queries = Vec::from_iter(
            group.places.iter().map(|&place| request.positions.on_host()[place as usize]),
        );
        let (mut keys, mut others) = (vec![0.0; queries.len() * k], vec![0; queries.len() * k]);
        let mut lists: Vec<List> = rows_of(k, &mut keys, &mut others).collect();
        lists
            .iter_mut()
            .zip(&group.places)
            .for_each(|(list, &place)| list.start(request.bound(place as usize)));

        let middle = Vec::from_iter(
            group.low.iter().zip(&group.high).map(|(low, high)| low.midpoint(*high)),
        );
        let rank = |(number, block): (usize, &Region)| {
            let keys = [
                block.key_to(space, &group.low, &group.high),
                block.key_to(space, &middle, &middle),
            ];
            (keys.map(f64::to_bits), block.places[0], number)
        };
        let mut nearest_first = Vec::from_iter(self.blocks.iter().enumerate().map(rank));
        nearest_first.sort_unstable();
        for ([least_key, _], lowest_id, number) in nearest_first {
            let (block, least_key) = (&self.blocks[number], f64::from_bits(least_key));
            if lists.iter().all(|list| list.last().0 < least_key) {
                break;
            }
            let first_group = filter.group(lowest_id);
            let is_one_group = block.places.iter().all(|&point| filter.group(point) == first_group);
            let may_gain = |&row: &usize| {
                let (query, last) = (queries[row], lists[row].last());
                let own_key = || {
                    let at = Vec::from_iter((0..space.axes()).map(|axis| space.value(query, axis)));
                    block.key_to(space, &at, &at).max(filter.core(query))
                };
                (least_key, lowest_id) < last
                    && !(is_one_group && filter.group(query) == first_group)
                    && (self.count() == 1 || (own_key(), lowest_id) < last)
            };
            let rows: Vec<usize> = (0..queries.len())
                .into_par_iter()
                .with_min_len(CPU_TASK)
                .filter(may_gain)
                .collect();
            if !rows.is_empty() {
                let kept = resident.take().filter(|it| it.block == number);
                let resident = resident.insert(kept.map_or_else(|| self.load(device, number), Ok)?);
                self.visit(resident, request, &queries, &rows, &mut lists)?;
            }
        }
        lists.into_par_iter().with_min_len(CPU_TASK).for_each(|mut list| list.finish());
        Ok(Payload::default().with(&keys).with(&others))
    }

    fn load(&self, device: &Device, block: usize) -> Result<Resident<'a>> {
        let members = &self.blocks[block].places;
        let points = if members.len() == self.space.count() as usize {
            self.space.clone()
        } else {
            self.space.subset(members)?
        };
        let index = Index::new(HeldRows::new(device, points)?, self.progress)?;
        let ids =
            device.read(index.ids().view())?.into_iter().map(|row| members[row as usize]).collect();
        Ok(Resident { block, index, ids })
    }

    /// Offers a block's points to some `rows` of the queries and their lists.
    fn visit(
        &self,
        resident: &mut Resident,
        request: Request,
        queries: &[u32],
        rows: &[usize],
        lists: &mut [List],
    ) -> Result<()> {
        let (Resident { block, index, ids }, Request { k, filter, .. }) = (resident, request);
        let columns_of = |points: &[u32]| -> (Vec<u32>, Vec<f64>) {
            let with_cores = if filter.cores.len() == 0 { &[] } else { points };
            (
                points.iter().map(|&it| filter.group(it)).collect(),
                with_cores.iter().map(|&it| filter.core(it)).collect(),
            )
        };
        let (device, (groups, cores)) =
            (&index.device().clone(), columns_of(&self.blocks[*block].places));
        let (groups, cores) = (
            arranged(device, View::of(&groups), index.ids())?,
            arranged(device, View::of(&cores), index.ids())?,
        );
        let of_block = Filter { groups: groups.view(), cores: cores.view() };
        index.prepare(of_block)?;

        let visitors = Vec::from_iter(rows.iter().map(|&row| queries[row]));
        let (bounds, (groups, cores)) =
            (Vec::from_iter(rows.iter().map(|&row| lists[row].last().0)), columns_of(&visitors));
        let filter = Filter { groups: View::of(&groups), cores: View::of(&cores) };
        let visitors = Visitors {
            points: HeldRows::new(device, self.space.subset(&visitors)?)?,
            request: Request { bounds: View::of(&bounds), filter, ..request },
        };
        let (order, found) = index.search_for(visitors, of_block)?;
        let (order, (keys, others)) = (device.release(order)?, found.into_host()?);
        let mut found_at = vec![NONE; lists.len()];
        (0..).zip(order).for_each(|(at, visitor)| found_at[rows[visitor as usize]] = at);
        let lists = lists.par_iter_mut().zip(found_at).with_min_len(CPU_TASK);
        lists.filter(|(_, at)| *at != NONE).for_each(|(list, at)| {
            let (keys, others) = (&keys[at as usize * k..][..k], &others[at as usize * k..][..k]);
            if keys[0] < 0.0 {
                return list.start(keys[0]);
            }
            let found = keys.iter().zip(others).take_while(|&(_, &other)| other != NONE);
            found.for_each(|(&key, &other)| list.offer(key, ids[other as usize]));
        });
        Ok(())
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
        // Each pass loads the blocks again, so there are as few as on a GPU.
        if self.space.has_few_axes() {
            SearchTuning::of_tree(self.space.axes(), true)
        } else {
            SearchTuning::of_tiles(true)
        }
    }

    fn search(&self, request: Request) -> Result<Lists> {
        let (team, queries, k) = (self.team, request.positions.on_host(), request.k);
        let fitting = self.footprint.block_and_visitors(team.memory(), self.ids.len(), k).1;
        if fitting == 0 {
            require(team.memory(), self.footprint.least(k).max(team.memory() + 1))?;
        }
        let groups = Region::all_of(
            self.space,
            queries,
            fitting.min(queries.len().div_ceil(team.size())).max(1),
            self.progress,
        )?;
        let found = team.map(0..groups.len(), &|device, number| {
            let mut resident =
                self.resident[number % team.size()].lock().unwrap_or_else(PoisonError::into_inner);
            self.search_group(device, &mut resident, request, &groups[number])
        })?;
        let (mut keys, mut others) = (vec![0.0; queries.len() * k], vec![0; queries.len() * k]);
        for (group, mut found) in groups.iter().zip(found) {
            let (found_keys, found_others) = (found.take::<f64>(), found.take::<u32>());
            for (row, &place) in group.places.iter().enumerate() {
                keys[place as usize * k..][..k].copy_from_slice(&found_keys[row * k..][..k]);
                others[place as usize * k..][..k].copy_from_slice(&found_others[row * k..][..k]);
            }
        }
        Lists::on_host(k, keys, others)
    }
}
