//! The forest of edges that several workers have between them, in the order of the workers.
//!
//! No worker solves more than it must. They all sift their own edges for the lightest that still join two
//! components, they solve that window together, and the components that it finds rule out most of the rest.
//! A heavy edge and its mirror copy in another share each cost a look at their ends. If more is left than a
//! window holds, each worker reduces its own to a forest, and those are sifted likewise. Where vertex
//! numbers have locality, each worker first settles all that it can alone, as a part does.

use super::filters::{FIRST, LAST, Sets, flag_open, mark_picked};
use super::footprint::MOST_EDGES;
use super::parts::settle;
use super::reducer::Reducer;
use super::samples::{self, Samples};
use super::slices::Slice;
use super::{Footprint, tuning};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, Flags, Shape, UnionFind, View};
use crate::engine::{Member, has_local_numbers};
use crate::model::{Bits, Goal};

pub struct Sharer<'a> {
    member: &'a Member<'a>,
    reducer: Reducer<'a>,
    /// What the least of the workers has.
    memory: u64,
}

/// The edges of all workers.
#[derive(Clone, Copy)]
struct Sizes {
    before_own: usize,
    longest: usize,
    total: usize,
}

impl<'a> Sharer<'a> {
    pub fn new(member: &'a Member<'a>, goal: Goal, memory: u64) -> Self {
        Self { member, reducer: Reducer::new(member, goal), memory }
    }

    fn sizes(&self, own: usize) -> Result<Sizes> {
        let all = self.member.share(own)?;
        let (before_own, total) = (all[..self.member.rank()].iter().sum(), all.iter().sum());
        Ok(Sizes { before_own, longest: all.into_iter().max().unwrap_or(0), total })
    }

    /// The forest's edges among those of this worker's `share`, which is on the host. They end on the
    /// workers, or all on the host.
    pub fn reduce(&self, share: EdgeView) -> Result<DeviceEdges> {
        let (worker, sizes) = (self.member.device(), self.sizes(share.len())?);
        let (vertices, longest) = (u64::from(share.vertices), sizes.longest as u64);
        // All workers must come to one plan, though an empty share lists no ids.
        let shape = Shape {
            has_ids: self.member.share(share.shape.has_ids)?.contains(&true),
            ..share.shape
        };
        let held_bytes = longest * shape.bytes_each();
        let is_local = share.len() == 0 || has_local_numbers(share, self.member.size() as u32);
        if !self.member.share(is_local)?.contains(&false)
            && sizes.total as u64 <= tuning::CONTRACTED_UP_TO_ARCS_PER_VERTEX * vertices
            && Footprint(shape).contraction(vertices, longest) <= self.memory
        {
            let held = share.held_by(worker)?;
            return held.view().selected(worker, &self.contract(held.view())?, true);
        }
        if self.capacity(share, sizes, held_bytes).is_some() {
            let held = share.held_by(worker)?;
            let chosen = self.choose(worker, held.view(), sizes, held_bytes, false)?;
            if let Some(chosen) = chosen {
                let store = self.store_for(
                    held_bytes + longest.min(vertices) * share.shape.with_ids().bytes_each(),
                );
                let (edges, chosen) = (
                    if store.is(worker) { held.view() } else { share },
                    chosen.moved(worker, store)?,
                );
                return edges.selected(store, &chosen, true);
            }
        }
        let forest = self.reducer.reduce(share)?;
        let (forest, chosen) = self.choose_anywhere(forest, 0)?;
        forest.view().selected(forest.device(), &chosen, true)
    }

    fn store_for(&self, bytes: u64) -> &'a Device {
        if bytes.saturating_add(Footprint::FIXED) <= self.memory {
            self.member.device()
        } else {
            Device::host()
        }
    }

    /// Settles the edges around the vertices that other workers have too, and then the rest together.
    fn contract(&self, edges: EdgeView) -> Result<Flags> {
        let (worker, host) = (self.member.device(), Device::host());
        let touched = edges.touched(worker)?.into_bits(worker)?;
        let (all, _) = self.member.all_gather(host, View::of(touched.words()), ())?;
        let mut boundary = Bits::zeros(edges.vertices as usize);
        let each = all.view().on_host().chunks(touched.words().len().max(1)).enumerate();
        each.filter(|it| it.0 != self.member.rank()).for_each(|(_, words)| boundary.include(words));

        let mut subgraph =
            DeviceEdges::new(worker, edges.vertices, edges.shape.with_ids(), edges.len())?;
        subgraph.extend_by_all(edges.counted())?;
        let mut chosen = Flags::zeros(worker, edges.len())?;
        let undecided = match edges.len() {
            0 => subgraph,
            _ => settle(&self.reducer, subgraph, Flags::of_bits(worker, boundary)?, &mut chosen)?,
        };
        let kept_bytes =
            self.sizes(edges.len())?.longest as u64 * (edges.shape.with_ids().bytes_each() + 1);
        let (undecided, among) = self.choose_anywhere(undecided, kept_bytes)?;
        let among = among.moved(undecided.device(), worker)?;
        undecided.moved_to(worker)?.view().mark_ids(worker, Some(&among), &mut chosen)?;
        Ok(chosen)
    }

    /// As [`Self::choose`], on the workers if they have room beside `kept_bytes`, and else on the host.
    fn choose_anywhere(&self, edges: DeviceEdges, kept_bytes: u64) -> Result<(DeviceEdges, Flags)> {
        let (worker, sizes) = (self.member.device(), self.sizes(edges.len())?);
        // The chosen ones are then copied out.
        let held_bytes = kept_bytes + 2 * sizes.longest as u64 * edges.view().shape.bytes_each();
        let mut edges = edges;
        if self.capacity(edges.view(), sizes, held_bytes).is_some() {
            edges = edges.moved_to(worker)?;
            if let Some(chosen) = self.choose(worker, edges.view(), sizes, held_bytes, true)? {
                return Ok((edges, chosen));
            }
        }
        let edges = edges.moved_to(Device::host())?;
        let chosen = self.choose(Device::host(), edges.view(), sizes, 0, true)?;
        Ok((edges, chosen.expect("the host has room for any window")))
    }

    /// What a worker has for windows beside its edges and the state of the search.
    fn room(&self, edges: EdgeView, sizes: Sizes, held_bytes: u64) -> u64 {
        let samples = Samples::BYTES * (self.sample_count() + self.member.size()) as u64;
        let flags = 2 * Flags::bytes(sizes.longest as u64);
        self.memory
            .saturating_sub(held_bytes + UnionFind::bytes(edges.vertices) + flags + 2 * samples)
    }

    fn sample_count(&self) -> usize {
        tuning::WINDOW_SAMPLES.min(self.memory as usize / 1024).max(64)
    }

    /// The edges of a window that the workers have room for, if that is enough to be worth it.
    fn capacity(&self, edges: EdgeView, sizes: Sizes, held_bytes: u64) -> Option<usize> {
        let (room, vertices) = (self.room(edges, sizes, held_bytes), u64::from(edges.vertices));
        let window = |count: u64| {
            Footprint(edges.shape).window(
                vertices,
                count,
                count.div_ceil(self.member.size() as u64),
            )
        };
        let wanted =
            [sizes.total as u64, 2 * vertices, 3 * vertices / 2, 5 * vertices / 4, vertices / 2];
        let mut fitting = wanted
            .into_iter()
            .map(|it| it.min(sizes.total as u64))
            .filter(|&it| window(it) <= room);
        fitting.next().filter(|_| sizes.longest as u64 <= MOST_EDGES).map(|it| it as usize)
    }

    /// Flags the forest's edges among this worker's, which are on `store`. None if the workers have too
    /// little room. Only edges that `are_forests` may be on the host.
    fn choose(
        &self,
        store: &Device,
        edges: EdgeView,
        sizes: Sizes,
        held_bytes: u64,
        are_forests: bool,
    ) -> Result<Option<Flags>> {
        let (member, goal, vertices) = (self.member, self.reducer.goal, edges.vertices);
        let (room, capacity) = match store.is(Device::host()) {
            true => (u64::MAX, sizes.total),
            false => (
                self.room(edges, sizes, held_bytes),
                self.capacity(edges, sizes, held_bytes).unwrap_or(0),
            ),
        };
        let (own, mut chosen) = (edges.counted(), Flags::zeros(store, edges.len())?);
        let ordered = EdgeView { first_id: sizes.before_own as u64, ..own };
        let count = (self.sample_count() * edges.len()).div_ceil(sizes.total.max(1));
        let drawn = samples::draw(store, ordered, goal, count)?;
        let (all, _) = member.all_gather(Device::host(), View::of(&drawn), ())?;
        let samples = Samples::new(store, vertices, Device::host().release(all)?)?;
        let count_for = |edges: usize| samples.count_for(edges.min(capacity), sizes.total);
        let mut most = count_for(2 * vertices as usize);
        let mut aim = count_for(tuning::light_edges(vertices)).min(most - most / 16);

        let (mut sets, mut first, mut joins) = (UnionFind::new(store, vertices)?, FIRST, 0);
        for _ in 0..if are_forests { usize::MAX } else { tuning::MOST_SHARED_WINDOWS } {
            member.progress().check()?;
            let joined = samples.sets(sets.flat_roots())?;
            let open = samples.open(&joined, first)?;
            let end = if open.len() > most { open[aim] } else { LAST };
            let open_each = samples.edges_for(open.len(), sizes.total) / member.size();
            if joins > 0
                && !are_forests
                && end != LAST
                && self.can_reduce(edges, open_each, room)
                && let Some(rest) = self.reduce_open(own, &joined, room)?
            {
                drop(joined);
                drop((sets, samples));
                let (rest, among) = self.choose_anywhere(rest, self.memory - room)?;
                let among = among.moved(rest.device(), store)?;
                rest.moved_to(store)?.view().mark_ids(store, Some(&among), &mut chosen)?;
                return Ok(Some(chosen));
            }
            // The edges of earlier windows join no two sets any more.
            let (window, known) = (first..end, (joins > 0).then_some(&joined));
            let flags = flag_open(store, ordered, known, (end != LAST).then_some((goal, &window)))?;
            drop(joined);
            let in_window = self.sizes(flags.count(store)?)?;
            let fits = |part: usize| {
                let (footprint, total) = (Footprint(edges.shape), in_window.total as u64);
                footprint.window(vertices.into(), total, part as u64) <= room
            };
            let gather = || {
                let piece = own.selected(store, &flags, false)?;
                member.gather(store, piece.view(), member.size())
            };
            let window = if fits(in_window.longest) { gather()? } else { None };
            let cut = |window| Slice::new(member, &self.reducer, window, self.sample_count() / 2);
            let slice = window.as_ref().map(cut).transpose()?.filter(|it| fits(it.longest));
            let (Some(window), Some(slice)) = (&window, slice) else {
                (aim, most) = (aim.min(open.len()) / 2, aim.min(open.len()) / 2);
                if aim == 0 {
                    break;
                }
                continue;
            };
            let solved = slice.solve(&mut sets)?;
            mark_picked(store, &flags, (&solved, in_window.before_own), &mut chosen)?;
            joins += solved.count(store)?;
            if end == LAST || joins + 1 == vertices as usize {
                return Ok(Some(chosen));
            }
            sets.join_flagged(window.view(), &solved)?;
            (first, aim) = (end, most - most / 16);
        }
        Ok(None)
    }

    /// Whether a worker has `room` to solve a copy of so many of its `edges`.
    fn can_reduce(&self, edges: EdgeView, count: usize, room: u64) -> bool {
        let (vertices, count) = (u64::from(edges.vertices), count as u64);
        let solving = Footprint(edges.shape).subgraph(vertices.min(2 * count), count);
        solving <= room.saturating_sub(2 * Flags::bytes(vertices))
    }

    /// The forest of this worker's edges that join two sets, between their roots. None unless every
    /// worker has `room` for that.
    fn reduce_open(&self, edges: EdgeView, sets: &Sets, room: u64) -> Result<Option<DeviceEdges>> {
        let worker = self.member.device();
        let open = flag_open(worker, edges, Some(sets), None)?;
        if !self.can_reduce(edges, self.sizes(open.count(worker)?)?.longest, room) {
            return Ok(None);
        }
        let mut rest = edges.selected(worker, &open, true)?;
        rest.restore(sets.roots)?;
        let numbering = rest.renumber(None)?;
        let mut forest = rest.view().selected(worker, &self.reducer.choose(&rest)?, true)?;
        forest.restore(&numbering).map(|()| Some(forest))
    }
}
