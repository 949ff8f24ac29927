//! Searches at one radius of an index's points, the hosts, by other points.

use super::by_lists::ByLists;
use super::pair_list::PairList;
use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, UnionFind, View};
use crate::points::Lists;
use crate::points::index::{Index, Queries};
use crate::points::kernels::{self, BorderArgs, JoinGuestsArgs};
use crate::points::rows::HeldRows;
use crate::points::searcher::{Filter, Request, Searcher};
use crate::points::tuning::{self, SearchTuning};

/// As a searcher, it takes requests of the guests' positions and lists the hosts'.
pub struct Guests<'s, 'a> {
    pub hosts: &'s mut Index<'a, 'a>,
    queries: Queries<'a>,
    /// The hosts' groups, once a filter has been prepared.
    groups: Buffer<u32>,
}

impl<'s, 'a> Guests<'s, 'a> {
    pub fn new(hosts: &'s mut Index<'a, 'a>, points: HeldRows<'a>) -> Result<Self> {
        Ok(Self { queries: hosts.arrange(points)?, groups: hosts.device().allocate(0)?, hosts })
    }

    pub fn rows_by_position(&self) -> &Buffer<u32> {
        self.queries.ids()
    }

    fn len(&self) -> usize {
        self.queries.ids().len()
    }

    /// Joins the hosts that are close to one guest, and returns one of them for each guest, or `NONE`. A
    /// guest whose list is full searches again, for more hosts of other sets.
    pub fn join(&mut self, key: f64, sets: &mut UnionFind) -> Result<Buffer<u32>> {
        let (device, count) = (&self.device().clone(), self.len());
        let (mut anchors, mut queries) = (device.filled(count, NONE)?, device.counting(count)?);
        let (mut groups, mut k) = (device.allocate(0)?, SearchTuning::TILES_K);
        loop {
            let mut is_full = Flags::zeros(device, count)?;
            let common = JoinGuestsArgs {
                anchors: anchors.view_mut(),
                is_full: is_full.view_mut(),
                k: k as u64,
                ..Default::default()
            };
            let filter = Filter { groups: groups.view(), ..Filter::default() };
            ByLists { searcher: self, key }.search(queries.view(), k, filter, |range, lists| {
                let (queries, found_others) = (queries.view().slice(range), lists.others.view());
                let parents = sets.parents_mut();
                let arguments = JoinGuestsArgs { queries, found_others, parents, ..common };
                device.run(kernels::join_guests, queries.len(), arguments).map(|()| true)
            })?;
            drop((queries, groups));
            queries = device.flagged(&is_full.ranks(device)?, count)?;
            if queries.len() == 0 {
                return Ok(anchors);
            }
            let roots = sets.roots()?.originals.view();
            self.prepare(Filter { groups: roots, ..Filter::default() })?;
            let found = device.gather(anchors.view(), queries.view())?;
            let found = device.gather(roots, found.view())?;
            groups = device.zeros(count)?;
            let to = (groups.view_mut(), queries.view());
            device.move_rows((found.view(), View::default()), 1, to)?;
            k = (2 * k).min(self.ids().len() + 1);
        }
    }

    /// Each guest's nearest host if that is close, or else `NONE`, and its key. Ties go as for core points.
    pub fn nearest_hosts(&mut self, key: f64) -> Result<(Buffer<u32>, Buffer<f64>)> {
        let (device, count) = (&self.device().clone(), self.len());
        let (mut nearest, mut keys) = (device.allocate(count)?, device.allocate(count)?);
        let (found, nearest_keys) = (nearest.view_mut(), keys.view_mut());
        let arguments = BorderArgs { nearest: found, nearest_keys, ..Default::default() };
        let lists = ByLists { searcher: self, key };
        lists.choose_nearest(device.counting(count)?, Filter::default(), arguments)?;
        Ok((nearest, keys))
    }

    /// A guest's position above that of each close host, or None if there are more than `most` such pairs.
    pub fn pairs(&mut self, key: f64, most: u64) -> Result<Option<PairList>> {
        let (mut pairs, mut pair_keys, all) = (Vec::new(), Vec::new(), 0..self.len() as u32);
        let take = |guest: u32, keys: &[f64], hosts: &[u32]| {
            pairs.extend(hosts.iter().map(|&host| u64::from(guest) << 32 | u64::from(host)));
            pair_keys.extend_from_slice(keys);
        };
        let lists = ByLists { searcher: self, key };
        let are_few = lists.whole_lists(all.collect(), tuning::FIRST_JOINED_K, most, take)?;
        are_few.then(|| PairList::on_host(pairs, pair_keys)).transpose()
    }
}

impl Searcher for Guests<'_, '_> {
    fn device(&self) -> &Device {
        self.hosts.device()
    }

    fn ids(&self) -> &Buffer<u32> {
        self.hosts.ids()
    }

    fn tuning(&self) -> SearchTuning {
        self.hosts.tuning()
    }

    fn rows(&self) -> Result<Option<HeldRows<'_>>> {
        self.hosts.rows()
    }

    /// `filter` is the hosts', and has no cores.
    fn prepare(&mut self, filter: Filter) -> Result<()> {
        // The old groups go first, so that the device never holds both.
        self.groups = self.device().allocate(0)?;
        self.groups = self.device().copy_of(filter.groups)?;
        self.hosts.prepare(filter)
    }

    fn search(&self, request: Request) -> Result<Lists> {
        let filter = Filter { groups: self.groups.view(), ..Filter::default() };
        self.hosts.search_as(&self.queries, request, filter)
    }
}
