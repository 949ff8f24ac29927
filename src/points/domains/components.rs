//! What one worker knows of the components that the domains could not join alone.
//!
//! It has some links between components, and each of its points has a floor under its edges to other
//! domains that are not among those.

use std::ops::Range;

use super::owner::{Owner, Resident};
use super::party::{Party, windows};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Reduction, Spill, Step, UnionFind, View, ViewMut};
use crate::engine::Member;
use crate::model::starts;
use crate::points::Lists;
use crate::points::kernels::{
    self, FaceArgs, HomecomingArgs, HookArgs, Link, RenameArgs, SettleArgs, UnpackArgs,
};
use crate::points::spanning::{TreeEdges, span};

/// What a round takes for each component.
const BYTES_EACH: u64 = 44;

/// The word of a component for which nothing has been offered.
pub const NOTHING: u64 = u64::MAX;

/// Edges of the tree: the bits of their keys, and their pairs.
pub struct Settled {
    pub keys: Spill<u64>,
    pub pairs: Spill<u64>,
}

impl Settled {
    pub fn with_room(device: &Device, edges: usize) -> Result<Self> {
        let mut settled = Self { keys: Spill::zeros(device, 0)?, pairs: Spill::zeros(device, 0)? };
        settled.keys.reserve(edges).and(settled.pairs.reserve(edges)).map(|()| settled)
    }

    pub fn push(&mut self, keys: View<u64>, pairs: View<u64>) -> Result<()> {
        self.keys.push(keys).and_then(|()| self.pairs.push(pairs))
    }
}

pub struct Components {
    /// For each slot. A group is of the rows of one domain that its certain edges join. There may be no cores.
    pub groups: Spill<u32>,
    pub cores: Spill<f64>,
    pub floors: Spill<u32>,
    /// The component that each group is now in, and the groups of each domain.
    pub of_groups: Spill<u32>,
    pub groups_by_turn: Vec<Range<usize>>,
    pub links: Spill<Link>,
    /// Of all workers.
    pub count: usize,
    /// For each component, the bits of its members' least floor.
    pub least_floors: Spill<u64>,
}

impl Components {
    /// Without any yet. Until its domain is contracted, a slot's group is free for other use.
    pub fn new(owner: &Owner, has_cores: bool) -> Result<Self> {
        Ok(Self {
            groups: owner.column(true)?,
            cores: owner.column(has_cores)?,
            floors: owner.column(true)?,
            of_groups: owner.column(false)?,
            groups_by_turn: vec![0..0; owner.own.len()],
            links: owner.column(false)?,
            count: 0,
            least_floors: owner.column(false)?,
        })
    }

    /// Finds the own tree of the worker's next domain. Its certain edges are `settled`, and the others
    /// become links. Its travellers get their groups and cores.
    pub fn contract(
        &mut self,
        owner: &Owner,
        domain: &mut Resident,
        lists: Lists,
        party: &mut Party,
        settled: &mut Settled,
    ) -> Result<()> {
        let (device, count, slots) = (owner.device, domain.len(), domain.slots.clone());
        let (cores, mut borders) = (domain.arranged(&self.cores)?, device.allocate(count)?);
        let arguments =
            FaceArgs { borders: borders.view_mut(), cores: cores.view(), ..domain.faces() };
        device.run(kernels::measure_borders, count, arguments)?;
        let mut floors = device.allocate(count)?;
        let arguments = SettleArgs {
            borders: borders.view(),
            order: domain.order(),
            floors: floors.view_mut(),
            ..Default::default()
        };
        device.run(kernels::note_floors, count, arguments)?;
        self.floors.store(slots.start, floors.view())?;
        drop(floors);
        let TreeEdges { keys, pairs } =
            span(&mut domain.index, lists, cores.view(), borders.view_mut(), owner.turns)?;
        drop(cores);

        let (mut u, mut v) = (device.allocate(count)?, device.allocate(count)?);
        let edges = SettleArgs { keys: keys.view(), pairs: pairs.view(), ..Default::default() };
        let arguments =
            SettleArgs { borders: borders.view(), u: u.view_mut(), v: v.view_mut(), ..edges };
        let certain = device.select(kernels::flag_certain, count, arguments)?;
        let uncertain = device.select(kernels::flag_uncertain, count, arguments)?;
        let mut sets = UnionFind::new(device, count as u32)?;
        sets.join(EdgeView::of_ends(count as u32, u.view(), v.view()))?;
        let groups = sets.into_numbers()?;
        self.groups.store(slots.start, groups.view())?;
        drop((u, v, borders));

        let (ids, cores) = (
            owner.points.ids.load(slots.clone(), device)?,
            self.cores.load(slots.clone(), device)?,
        );
        let (mut keys, mut pairs) =
            (device.allocate::<u64>(certain.len())?, device.allocate(certain.len())?);
        let (mut links, travellers) =
            (device.allocate(uncertain.len())?, party.from(domain.number));
        let arguments = SettleArgs {
            ids: ids.view(),
            groups: groups.view(),
            links: links.view_mut(),
            certain_keys: keys.view_mut().cast(),
            certain_pairs: pairs.view_mut(),
            travellers: party.travellers.view_mut(device)?.slice(travellers.clone()),
            cores: cores.view(),
            first_slot: slots.start as u32,
            first_group: self.count as u32,
            ..edges
        };
        device.run(
            kernels::list_certain,
            certain.len(),
            SettleArgs { chosen: certain.view(), ..arguments },
        )?;
        device.run(
            kernels::list_uncertain,
            uncertain.len(),
            SettleArgs { chosen: uncertain.view(), ..arguments },
        )?;
        device.run(kernels::group_travellers, travellers.len(), arguments)?;
        let first = self.count;
        self.count += uncertain.len() + 1;
        self.groups_by_turn[domain.number - owner.own.start] = first..self.count;
        settled.push(keys.view(), pairs.view()).and_then(|()| self.links.push(links.view()))
    }

    /// Numbers the groups of all workers as components, and takes the links between domains from the
    /// party's lists. All workers call this together, once their domains are contracted.
    pub fn link_domains(&mut self, owner: &mut Owner, party: &Party) -> Result<()> {
        let (member, groups) = (owner.member, self.count);
        let (counts, travellers): (Vec<_>, Vec<_>) =
            member.share((groups, party.len()))?.into_iter().unzip();
        let firsts = starts(counts);
        let first = firsts[member.rank()];
        self.count = firsts[member.size()];
        let store =
            owner.store_for(4 * self.count as u64 + 24 * travellers.iter().sum::<usize>() as u64);
        let numbers = store.counting(first + groups)?;
        let own = numbers.view().slice(first..first + groups);
        self.of_groups.push(own)?;
        if first > 0 {
            self.rename_links(store, own)?;
        }
        drop(numbers);

        // A worker without points has no cores to show that there are any.
        let has_cores = member.share(self.cores.len() > 0)?.contains(&true);
        let (mut groups, mut cores) = (
            store.allocate(party.len())?,
            store.allocate(if has_cores { party.len() } else { 0 })?,
        );
        for window in windows(store, party.len(), 48) {
            let travellers = party.travellers.load(window.clone(), store)?;
            let arguments = UnpackArgs {
                travellers: travellers.view(),
                cores: cores.view_mut().slice_if_any(window.clone()),
                groups: groups.view_mut().slice(window.clone()),
                first_group: first as u64,
                ..Default::default()
            };
            store.run(kernels::unpack_travellers, window.len(), arguments)?;
        }
        let groups = member.all_gather(store, groups.view(), ())?.0;
        let cores = member.all_gather(store, cores.view(), ())?.0;
        let (known_groups, known_cores, first_group) = (groups.view(), cores.view(), first as u64);
        self.take_lists(
            store,
            party,
            HomecomingArgs { known_groups, known_cores, first_group, ..Default::default() },
        )
    }

    /// Adds the links that a party has found, and raises its floors.
    pub fn take_lists(
        &mut self,
        store: &Device,
        party: &Party,
        arguments: HomecomingArgs,
    ) -> Result<()> {
        let k = party.k;
        for window in windows(store, party.len(), 48 + 48 * k) {
            let travellers = party.travellers.load(window.clone(), store)?;
            let lists = party.lists.load(window.start * k..window.end * k, store)?;
            let arguments = HomecomingArgs {
                travellers: travellers.view(),
                lists: lists.view(),
                k: k as u64,
                floors: self.floors.view_mut(store)?,
                ..arguments
            };
            let chosen = store.select(kernels::flag_linked_places, window.len() * k, arguments)?;
            let mut links = store.allocate(chosen.len())?;
            let listing =
                HomecomingArgs { chosen: chosen.view(), links: links.view_mut(), ..arguments };
            store.run(kernels::list_links, chosen.len(), listing)?;
            store.run(kernels::raise_floors, window.len(), arguments)?;
            self.links.push(links.view())?;
        }
        Ok(())
    }

    /// Where a round's arrays are.
    pub fn store<'a>(&self, owner: &mut Owner<'a>) -> &'a Device {
        owner.store_for(BYTES_EACH * self.count as u64 + 1024)
    }

    /// Lets the links of all workers lower these `words`, which are among the step's arguments.
    pub fn offer(
        &self,
        member: &Member,
        store: &Device,
        step: Step<HookArgs<'static>>,
        arguments: HookArgs,
        words: ViewMut<u64>,
    ) -> Result<()> {
        for window in windows(store, self.links.len(), 24) {
            let links = self.links.load(window.clone(), store)?;
            store.run(step, window.len(), HookArgs { links: links.view(), ..arguments })?;
        }
        member.all_reduce(store, words, Reduction::Minimum)
    }

    /// The bits of the key of each component's best link.
    pub fn least_keys(&self, member: &Member, store: &Device) -> Result<Buffer<u64>> {
        let mut keys = store.filled(self.count, NOTHING)?;
        let arguments = HookArgs { keys: keys.view_mut(), ..Default::default() };
        self.offer(member, store, kernels::offer_keys, arguments, arguments.keys).map(|()| keys)
    }

    /// Gives each component a new number, and drops the links inside one.
    pub fn rename(&mut self, store: &Device, numbers: &Buffer<u32>) -> Result<()> {
        for window in windows(store, self.of_groups.len(), 8) {
            let renamed =
                store.gather(numbers.view(), self.of_groups.load(window.clone(), store)?.view())?;
            self.of_groups.store(window.start, renamed.view())?;
        }
        self.rename_links(store, numbers.view())
    }

    fn rename_links(&mut self, store: &Device, numbers: View<u32>) -> Result<()> {
        let mut kept = 0;
        for window in windows(store, self.links.len(), 56) {
            let links = self.links.load(window.clone(), store)?;
            let arguments = RenameArgs { links: links.view(), numbers, ..Default::default() };
            let chosen = store.select(kernels::flag_outer_links, window.len(), arguments)?;
            let mut renamed = store.allocate(chosen.len())?;
            let arguments =
                RenameArgs { chosen: chosen.view(), renamed: renamed.view_mut(), ..arguments };
            store.run(kernels::rename_links, chosen.len(), arguments)?;
            drop(links);
            self.links.store(kept, renamed.view())?;
            kept += renamed.len();
        }
        self.links.resize(kept)
    }
}
