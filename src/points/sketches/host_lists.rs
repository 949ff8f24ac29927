//! The lists of a search over blocks, which the host puts together from what the workers find.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::Result;
use crate::device::{Device, View};
use crate::engine::Member;
use crate::points::Lists;
use crate::points::kernels::{self, MergeListsArgs};
use crate::points::searcher::Request;
use crate::points::tuning::CPU_TASK;

/// The workers of a process share it.
pub struct HostLists(Mutex<Lists>);

impl HostLists {
    /// For so many queries with the `k` and the bounds of this request.
    pub fn new(queries: usize, request: Request) -> Result<Self> {
        let mut lists = Lists::new(Device::host(), queries, request.k)?;
        lists.start_empty(request.bounds).map(|()| Self(lists.into()))
    }

    fn lock(&self) -> MutexGuard<'_, Lists> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The greatest key that each of these queries still wants.
    pub fn bounds(&self, queries: &[u32]) -> Vec<f64> {
        let lists = self.lock();
        let (keys, k) = (lists.keys.view().on_host(), lists.k);
        queries
            .par_iter()
            .with_min_len(CPU_TASK)
            .map(|&it| keys[(it as usize + 1) * k - 1])
            .collect()
    }

    /// `found` has a list for each of these distinct queries, of rows that have these ascending `ids`.
    pub fn add(&self, queries: &[u32], found: Lists, ids: &[u32]) -> Result<()> {
        let (keys, others) = found.into_host()?;
        merge(&mut self.lock(), queries, (View::of(&keys), View::of(&others)), ids)
    }

    /// Gives each rank what all have found. Each merges its own stretch of the lists.
    pub fn share_among_ranks(&self, member: &Member) -> Result<()> {
        let (host, mut lists) = (Device::host(), self.lock());
        let (k, count) = (lists.k, lists.keys.len() / lists.k);
        let stretch =
            |rank: usize| count * rank / member.size()..count * (rank + 1) / member.size();
        let (own, sizes) = (
            stretch(member.rank()),
            Vec::from_iter((0..member.size()).map(|it| stretch(it).len() * k)),
        );
        let (keys, _) = member.all_to_all(host, lists.keys.view(), &sizes)?;
        let (others, _) = member.all_to_all(host, lists.others.view(), &sizes)?;
        let (queries, len) = (Vec::from_iter(own.clone().map(|it| it as u32)), own.len() * k);
        for places in (0..member.size()).map(|rank| rank * len..(rank + 1) * len) {
            merge(
                &mut lists,
                &queries,
                (keys.view().slice(places.clone()), others.view().slice(places)),
                &[],
            )?;
        }
        drop((keys, others));
        let places = own.start * k..own.end * k;
        lists.keys = member.all_gather(host, lists.keys.view().slice(places.clone()), ())?.0;
        lists.others = member.all_gather(host, lists.others.view().slice(places), ())?.0;
        Ok(())
    }

    pub fn finish(self) -> Result<Lists> {
        let mut lists = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        lists.floor_empty_places().map(|()| lists)
    }
}

fn merge(
    lists: &mut Lists,
    queries: &[u32],
    (found_keys, found_others): (View<f64>, View<u32>),
    ids: &[u32],
) -> Result<()> {
    assert_eq!(found_keys.len(), queries.len() * lists.k);
    let arguments = MergeListsArgs {
        queries: View::of(queries),
        found_keys,
        found_others,
        ids: View::of(ids),
        keys: lists.keys.view_mut(),
        others: lists.others.view_mut(),
        k: lists.k as u64,
    };
    Device::host().run(kernels::merge_lists, queries.len(), arguments)
}
