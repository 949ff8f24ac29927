//! Searches at one radius by the lists of nearest points that every searcher gives.

use std::ops::Range;

use super::pair_list::PairList;
use crate::Result;
use crate::device::{Buffer, Flags, NONE, UnionFind, View, ViewMut};
use crate::model::spread_sample;
use crate::points::kernels::{self, BorderArgs, JoinListedArgs, Rows};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::{Lists, tuning};

pub struct ByLists<'s> {
    pub searcher: &'s mut dyn Searcher,
    /// It is not negative.
    pub key: f64,
}

impl ByLists<'_> {
    fn len(&self) -> usize {
        self.searcher.ids().len()
    }

    /// Gives `take` each batch of the queries, as a range of them, with the lists of their `k` nearest
    /// within the radius. It stops once that returns false, and returns whether it came to the end.
    pub fn search(
        &self,
        queries: View<u32>,
        k: usize,
        filter: Filter,
        mut take: impl FnMut(Range<usize>, Lists) -> Result<bool>,
    ) -> Result<bool> {
        let device = self.searcher.device();
        let places = self
            .searcher
            .batch_places(tuning::RADIUS_BATCH_PLACES)
            .min(device.budget().available() as usize / 32);
        let batch = (places / (k + 1)).clamp(1, queries.len().max(1));
        let bounds = device.filled(batch, self.key)?;
        for first in (0..queries.len()).step_by(batch) {
            let range = first..queries.len().min(first + batch);
            let bounds = bounds.view().slice(0..range.len());
            let request =
                Request { bounds, filter, ..Request::nearest(queries.slice(range.clone()), k) };
            if !take(range, self.searcher.search(request)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `min_samples` is from 2 up to the number of points.
    pub fn cores(&self, min_samples: u64) -> Result<Flags> {
        let (device, k) = (self.searcher.device(), min_samples as usize - 1);
        let mut words = vec![0; self.len().div_ceil(64)];
        self.search(device.counting(self.len())?.view(), k, Filter::default(), |range, lists| {
            for (position, last) in range.zip(device.release(lists.others_at(k - 1)?)?) {
                words[position / 64] |= u64::from(last != NONE) << (position % 64);
            }
            Ok(true)
        })?;
        Flags::of_words(device, &words)
    }

    /// In each round, a point is joined to its nearest in other sets. It is done once its list has room
    /// to spare. The members of one set need not search, since the others will reach them.
    pub fn join(&mut self, cores: View<u64>) -> Result<Buffer<u32>> {
        let (device, count) = (&self.searcher.device().clone(), self.len());
        let mut least_keys = device.allocate(if cores.len() == 0 { 0 } else { count })?;
        let beyond = (2.0 * self.key + 1.0).min(f64::MAX);
        let start = JoinListedArgs {
            cores,
            least_keys: least_keys.view_mut(),
            beyond,
            ..Default::default()
        };
        let mut unfinished = device.flag(kernels::start_joining, count, start)?;
        let common = JoinListedArgs { unfinished: unfinished.view_mut(), ..Default::default() };
        let (mut sets, mut k) = (UnionFind::new(device, count as u32)?, tuning::FIRST_JOINED_K);
        loop {
            let roots = device.copy_of(sets.roots()?.originals.view())?;
            let queries = {
                let (mut sizes, mut largest) = (device.zeros(count)?, device.zeros(1)?);
                let (roots, sizes, largest) = (roots.view(), sizes.view_mut(), largest.view_mut());
                let arguments = JoinListedArgs { roots, sizes, largest, ..common };
                device.run(kernels::find_largest_set, count, arguments)?;
                let flags = device.flag(kernels::flag_joining_queries, count, arguments)?;
                device.flagged(&flags.ranks(device)?, count)?
            };
            if queries.len() == 0 {
                return sets.into_roots();
            }
            let filter = Filter { groups: roots.view(), cores: least_keys.view() };
            self.searcher.prepare(filter)?;
            self.search(queries.view(), k, filter, |range, lists| {
                let (queries, found_others) = (queries.view().slice(range), lists.others.view());
                let parents = sets.parents_mut();
                let arguments =
                    JoinListedArgs { queries, found_others, parents, k: k as u64, ..common };
                device.run(kernels::join_listed, queries.len(), arguments).map(|()| true)
            })?;
            k = tuning::SearchTuning::TILES_K;
        }
    }

    pub fn nearest_cores(
        &mut self,
        cores: &Flags,
        nearest_keys: ViewMut<f64>,
    ) -> Result<Buffer<u32>> {
        let (device, count) = (&self.searcher.device().clone(), self.len());
        let (mut nearest, mut groups) = (device.allocate(count)?, device.allocate(count)?);
        let common = BorderArgs {
            cores: cores.view(),
            nearest: nearest.view_mut(),
            nearest_keys,
            ..Default::default()
        };
        let others = device.flag(
            kernels::start_borders,
            count,
            BorderArgs { groups: groups.view_mut(), ..common },
        )?;
        let queries = device.flagged(&others.ranks(device)?, count)?;
        let filter = Filter { groups: groups.view(), ..Filter::default() };
        self.searcher.prepare(filter)?;
        self.choose_nearest(queries, filter, common).map(|()| nearest)
    }

    /// Fills in the `nearest` and the `nearest_keys` of these queries.
    pub fn choose_nearest(
        &self,
        mut queries: Buffer<u32>,
        filter: Filter,
        common: BorderArgs,
    ) -> Result<()> {
        let (device, points, mut k) = (self.searcher.device(), self.searcher.rows()?, 2);
        while queries.len() > 0 {
            let mut tied = Vec::new();
            self.search(queries.view(), k, filter, |range, lists| {
                let queries = queries.view().slice(range);
                let arguments = BorderArgs {
                    rows: points.as_ref().map_or(Rows::default(), HeldRows::rows),
                    ids: self.searcher.ids().view(),
                    queries,
                    found_keys: lists.keys.view(),
                    found_others: lists.others.view(),
                    k: k as u64,
                    ..common
                };
                let flags = device.flag(kernels::choose_nearest_cores, queries.len(), arguments)?;
                drop(lists);
                let places = device.flagged(&flags.ranks(device)?, queries.len())?;
                tied.extend(device.release(device.gather(queries, places.view())?)?);
                Ok(true)
            })?;
            drop(queries);
            (queries, k) = (device.adopt(tied)?, (k * tuning::LIST_GROWTH).min(self.len() + 1));
        }
        Ok(())
    }

    /// Gives `take` each query with its keys and its list, once that has room to spare. Full lists are
    /// searched again at a greater length. It returns false as soon as the lists are known to hold more
    /// than `most` points in all.
    pub fn whole_lists(
        &self,
        mut queries: Vec<u32>,
        mut k: usize,
        most: u64,
        mut take: impl FnMut(u32, &[f64], &[u32]),
    ) -> Result<bool> {
        let mut taken = 0;
        while !queries.is_empty() {
            let mut full = Vec::new();
            k = k.min(self.len() + 1);
            let on_device = self.searcher.device().copy_of(View::of(&queries))?;
            let is_done = self.search(on_device.view(), k, Filter::default(), |range, lists| {
                let (keys, others) = lists.into_host()?;
                for ((&query, keys), others) in
                    queries[range].iter().zip(keys.chunks(k)).zip(others.chunks(k))
                {
                    let len = others.partition_point(|&other| other != NONE);
                    if len == k {
                        full.push(query);
                    } else {
                        take(query, &keys[..len], &others[..len]);
                        taken += len as u64;
                    }
                }
                Ok(taken + (full.len() * k) as u64 <= most)
            })?;
            if !is_done {
                return Ok(false);
            }
            (queries, k) = (full, k * tuning::LIST_GROWTH);
        }
        Ok(true)
    }

    /// None if there are more than `most`. Counting all would take as long as listing them, so a sample
    /// is counted first. It shows a radius that is far too large, and how long the lists should be.
    pub fn pairs(&self, most: u64) -> Result<Option<PairList>> {
        let (count, first_k) = (self.len(), tuning::MANY_DIMENSIONS_K);
        let sample =
            Vec::from_iter(spread_sample(count, tuning::SAMPLES.min(count)).map(|it| it as u32));
        // With twice the pairs that can be held, and each in two lists.
        let share = (4 * u128::from(most) * sample.len() as u128 / count as u128) as u64;
        // A few points may be close to all, and say nothing of the rest.
        let most_in_sample = share + (tuning::SAMPLED_HUBS * count) as u64;
        let mut lengths = Vec::new();
        if !self
            .whole_lists(sample, first_k, most_in_sample, |_, _, list| lengths.push(list.len()))?
        {
            return Ok(None);
        }
        lengths.sort_unstable();
        let k = first_k.max(lengths[lengths.len() * 3 / 4] + 1);
        let ids = self.searcher.device().read(self.searcher.ids().view())?;
        let (mut pairs, mut pair_keys) = (Vec::new(), Vec::new());
        let are_few =
            self.whole_lists((0..count as u32).collect(), k, 2 * most, |query, keys, others| {
                let id = ids[query as usize];
                for (&key, &other) in
                    keys.iter().zip(others).filter(|(_, other)| ids[**other as usize] > id)
                {
                    pairs.push(u64::from(id) << 32 | u64::from(ids[other as usize]));
                    pair_keys.push(key);
                }
            })?;
        are_few.then(|| PairList::on_host(pairs, pair_keys)).transpose()
    }
}
