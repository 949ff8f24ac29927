//! Searches at one radius by the walks of kernels/points/radius_walk.h.

use std::ops::Range;

use super::pair_list::PairList;
use crate::Result;
use crate::device::step::Step;
use crate::device::{Buffer, Device, Flags, UnionFind, View, ViewMut, scan};
use crate::points::kd_tree::KdTree;
use crate::points::kernels::{self, CountsArgs, RadiusArgs, WalkArgs};
use crate::points::searcher::Filter;
use crate::points::tuning;
use crate::progress::Progress;

/// A step in each of a tree's [variants](KdTree::variant).
type Variants = [Step<RadiusArgs<'static>>; 4];

const COUNT: Variants = [
    kernels::count_close_f32,
    kernels::count_close_f64,
    kernels::count_close_general_f32,
    kernels::count_close_general_f64,
];
const LIST: Variants = [
    kernels::list_close_f32,
    kernels::list_close_f64,
    kernels::list_close_general_f32,
    kernels::list_close_general_f64,
];
const JOIN: Variants = [
    kernels::join_close_f32,
    kernels::join_close_f64,
    kernels::join_close_general_f32,
    kernels::join_close_general_f64,
];

pub struct InTree<'s, 'a> {
    pub tree: &'s mut KdTree<'a>,
    pub device: Device,
    /// It is not negative.
    pub key: f64,
    pub progress: &'s dyn Progress,
}

impl InTree<'_, '_> {
    fn len(&self) -> usize {
        self.tree.leaves.ids.len()
    }

    fn arguments(&self) -> RadiusArgs<'_> {
        let (walk, levels) = (self.tree.arguments(), self.tree.level_count() as u64);
        RadiusArgs { walk, levels, key: self.key, ..Default::default() }
    }

    fn walk(&self, steps: Variants, queries: usize, arguments: RadiusArgs) -> Result<()> {
        self.tree.walk(queries, self.progress, |items, first_item, progress| {
            let arguments =
                RadiusArgs { walk: WalkArgs { first_item, ..arguments.walk }, ..arguments };
            self.device.run_long(self.tree.variant(steps), items, 0, arguments, progress)
        })
    }

    pub fn cores(&self, min_samples: u64) -> Result<Flags> {
        let (mut counts, enough) = (self.device.allocate(self.len())?, min_samples);
        let arguments = RadiusArgs { counts: counts.view_mut(), enough, ..self.arguments() };
        self.walk(COUNT, self.len(), arguments)?;
        let arguments = CountsArgs { counts: counts.view(), enough, ..Default::default() };
        self.device.flag(kernels::flag_full_counts, self.len(), arguments)
    }

    pub fn join(&mut self, cores: View<u64>) -> Result<Buffer<u32>> {
        let (device, count) = (&self.device.clone(), self.len());
        let (mut sets, mut leaves_left) =
            (UnionFind::new(device, count as u32)?, device.allocate(count)?);
        device.fill_bytes(leaves_left.view_mut(), 0xff)?;
        let (mut most_meetings, mut filter) = (tuning::FIRST_MEETINGS, Filter::default());
        // A walk only asks whether the filter has groups, and takes them from the tree's labels.
        let any_groups = device.zeros(1)?;
        loop {
            let mut is_unfinished = device.zeros(1)?;
            let mut arguments = RadiusArgs {
                cores,
                parents: sets.parents_mut(),
                leaves_left: leaves_left.view_mut(),
                is_unfinished: is_unfinished.view_mut(),
                most_meetings,
                ..self.arguments()
            };
            arguments.walk.filter = filter;
            self.walk(JOIN, count, arguments)?;
            if device.release(is_unfinished)? == [0] {
                return sets.into_roots();
            }
            self.tree.label(Filter { groups: sets.roots()?.originals.view(), ..filter })?;
            filter.groups = any_groups.view();
            most_meetings *= tuning::MEETINGS_GROWTH;
        }
    }

    /// None if there are more than `most`, which is below 2^32.
    pub fn pairs(&self, most: u64) -> Result<Option<PairList>> {
        let device = &self.device;
        let (mut counts, mut at_least) = (device.zeros(self.len())?, device.zeros(1)?);
        let arguments = RadiusArgs {
            counts: counts.view_mut(),
            enough: u64::MAX,
            total: at_least.view_mut(),
            most_pairs: most,
            ..self.arguments()
        };
        self.walk(COUNT, self.len(), arguments)?;
        // Any count that was cut short leaves the sum past `most`.
        let total = self.sum(counts.view())?;
        if total > most {
            return Ok(None);
        }
        let store = device.or_host_for(PairList::bytes(total));
        let (mut pairs, mut keys) =
            (store.allocate(total as usize)?, store.allocate(total as usize)?);
        if store.is(device) {
            self.list(0..self.len(), &mut counts, pairs.view_mut(), keys.view_mut())?;
        } else {
            self.list_for_host(0..self.len(), &mut counts, pairs.view_mut(), keys.view_mut())?;
        }
        Ok(Some(PairList { device: store.clone(), pairs, keys }))
    }

    fn sum(&self, counts: View<u32>) -> Result<u64> {
        let mut total = self.device.zeros(1)?;
        let arguments = CountsArgs { counts, total: total.view_mut(), ..Default::default() };
        self.device.sweep(kernels::add_up_counts, counts.len(), arguments)?;
        Ok(self.device.release(total)?[0])
    }

    /// `pairs` and `keys` have a place for each pair that these queries have counted.
    fn list(
        &self,
        queries: Range<usize>,
        counts: &mut Buffer<u32>,
        pairs: ViewMut<u64>,
        keys: ViewMut<f64>,
    ) -> Result<()> {
        let counts = counts.view_mut();
        assert_eq!(scan(&self.device, counts.slice(queries.clone()))?, pairs.len());
        let first_query = queries.start as u64;
        let mut arguments = RadiusArgs { first_query, counts, pairs, keys, ..self.arguments() };
        arguments.walk.query_count = queries.len() as u64;
        self.walk(LIST, queries.len(), arguments)
    }

    /// The same for places on the host. The queries are halved until their pairs fit the device.
    fn list_for_host(
        &self,
        queries: Range<usize>,
        counts: &mut Buffer<u32>,
        pairs: ViewMut<u64>,
        keys: ViewMut<f64>,
    ) -> Result<()> {
        let (device, total) = (&self.device, pairs.len());
        let bytes = 16 * total + queries.len() / 4 + 64;
        if queries.len() > 1 && bytes as u64 > device.budget().available() {
            let middle = queries.start.midpoint(queries.end);
            let lower = self.sum(counts.view().slice(queries.start..middle))? as usize;
            let halves = [(queries.start..middle, 0..lower), (middle..queries.end, lower..total)];
            return halves.into_iter().try_for_each(|(half, places)| {
                self.list_for_host(half, counts, pairs.slice(places.clone()), keys.slice(places))
            });
        }
        let (mut found, mut found_keys) = (device.allocate(total)?, device.allocate(total)?);
        self.list(queries, counts, found.view_mut(), found_keys.view_mut())?;
        device.copy(pairs, found.view()).and_then(|()| device.copy(keys, found_keys.view()))
    }
}
