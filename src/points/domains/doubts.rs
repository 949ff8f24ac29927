//! The searches abroad of the points whose floors cast doubt on their component's best link.

use super::components::{Components, NOTHING};
use super::owner::{Labels, Owner, Resident};
use super::party::Party;
use super::tour::Tour;
use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, Reduction, View};
use crate::model::spread_sample;
use crate::points::kernels::{self, DoubtArgs, EnlistArgs, HomecomingArgs, HookArgs};
use crate::points::spanning::Patience;
use crate::points::tuning::{self, SearchTuning};

pub struct Doubts {
    party: Party,
    tuning: SearchTuning,
    patience: Patience,
}

/// Which of the doubters set out.
#[derive(Clone, Copy)]
struct Call {
    /// A component that does not search, or `NONE`.
    skipped: u32,
    sampled_one_in: usize,
    /// With more than this on one worker, the call fails.
    most: usize,
}

impl Doubts {
    /// Gives the components their floors. All workers call this together.
    pub fn new(components: &mut Components, owner: &mut Owner, party: Party) -> Result<Self> {
        let tuning = match owner.domains.axes {
            0 => SearchTuning::of_tiles(true),
            axes => SearchTuning::of_tree(axes, true),
        };
        let mut doubts = Self { party, tuning, patience: Patience::new(tuning) };
        let store = components.store(owner);
        let mut floors = store.filled(components.count, NOTHING)?;
        let arguments =
            DoubtArgs { least_floors: floors.view_mut(), limit: NONE, ..Default::default() };
        doubts.enlist(components, owner, store, arguments, usize::MAX)?;
        owner.member.all_reduce(store, floors.view_mut(), Reduction::Minimum)?;
        components.least_floors.push(floors.view()).map(|()| doubts)
    }

    /// Lets the doubters search, and returns the components that still do not know their best edge. All
    /// workers call this together.
    pub fn settle(&mut self, components: &mut Components, owner: &mut Owner) -> Result<Flags> {
        let skipped = if self.patience.skips_largest { largest(components, owner)? } else { NONE };
        let all = Call { skipped, sampled_one_in: 1, most: usize::MAX };
        // Very many doubt only where the bounds are loose, and a sample tightens those.
        let most = owner.points.ids.len() / tuning::SCOUTS_ONE_IN;
        if !self.call(components, owner, Call { most, ..all })? {
            self.call(components, owner, Call { sampled_one_in: tuning::SCOUTS_ONE_IN, ..all })?;
            self.search(components, owner)?;
            self.call(components, owner, all)?;
        }
        let (stuck, store) = (self.search(components, owner)?, components.store(owner));
        let arguments =
            HookArgs { stuck: stuck.view(), skipped: skipped.into(), ..Default::default() };
        let waiting = store.flag(kernels::flag_stuck, components.count, arguments)?;
        self.patience.note(waiting.count(store)? - usize::from(skipped != NONE), components.count);
        Ok(waiting)
    }

    /// Makes a party of doubters, and returns whether every worker could. The other points give the
    /// components new floors.
    fn call(&mut self, components: &mut Components, owner: &mut Owner, call: Call) -> Result<bool> {
        let (member, store, count) = (owner.member, components.store(owner), components.count);
        let (mut keys, mut greatest) = (components.least_keys(member, store)?, store.zeros(1)?);
        let arguments = HookArgs {
            keys: keys.view_mut(),
            greatest_key: greatest.view_mut(),
            ..Default::default()
        };
        store.run(kernels::find_greatest_key, count, arguments)?;
        // Floors far above every key are of no use yet, and passing over them saves most of the time.
        let greatest = f64::from_bits(store.release(greatest)?[0]).min(f64::INFINITY);
        let limit = ((greatest * self.tuning.reach.powi(2)).to_bits() >> 32) as u32;
        let mut floors = store.filled(count, u64::from(limit + 1) << 32)?;
        let arguments = DoubtArgs {
            keys: keys.view(),
            least_floors: floors.view_mut(),
            limit,
            skipped: call.skipped,
            sampled_one_in: call.sampled_one_in as u64,
            ..Default::default()
        };
        let is_complete = self.enlist(components, owner, store, arguments, call.most)?;
        components.least_floors.store(0, floors.view())?;
        Ok(!member.share(is_complete)?.contains(&false))
    }

    /// Goes through the worker's points, unless more than `most` of them cast doubt.
    fn enlist(
        &mut self,
        components: &Components,
        owner: &Owner,
        store: &Device,
        arguments: DoubtArgs,
        most: usize,
    ) -> Result<bool> {
        self.party.clear(self.tuning.k)?;
        for (domain, groups) in owner.own.clone().zip(&components.groups_by_turn) {
            let slots = owner.slots(domain);
            let of_groups = components.of_groups.load(groups.clone(), store)?;
            let floors = components.floors.load(slots.clone(), store)?;
            let groups = components.groups.load(slots.clone(), store)?;
            let (floors, groups, of_groups) = (floors.view(), groups.view(), of_groups.view());
            let doubting = DoubtArgs { floors, groups, components: of_groups, ..arguments };
            let chosen = store.select(kernels::flag_doubters, slots.len(), doubting)?;
            if self.party.len() + chosen.len() > most {
                return Ok(false);
            }
            let arguments = EnlistArgs {
                chosen: chosen.view(),
                rows: chosen.view(),
                ids: owner.points.ids.view(store)?.slice(slots.clone()),
                cores: components.cores.view(store)?.slice_if_any(slots),
                groups,
                components: of_groups,
                component_keys: arguments.keys,
                reach: self.tuning.reach,
                ..Default::default()
            };
            self.party.enlist(owner, domain, store, arguments)?;
        }
        Ok(true)
    }

    /// Adds the links that the party finds to other components. Returns a word for each component, which
    /// is 0 unless a member gave up.
    fn search(&mut self, components: &mut Components, owner: &mut Owner) -> Result<Buffer<u64>> {
        let (member, device, first) = (owner.member, owner.device, owner.own.start);
        let labels = |domain: &Resident| {
            let groups = components.groups_by_turn[domain.number - first].clone();
            let of_groups = components.of_groups.load(groups, device)?;
            let tags =
                device.gather(of_groups.view(), domain.arranged(&components.groups)?.view())?;
            Ok(Labels { tags, first_tag: 0, cores: domain.arranged(&components.cores)? })
        };
        let most_branches = self.patience.most_branches;
        self.party.start_lists(device)?;
        let tour =
            Tour { labels: Some(&labels), avoids_own_group: true, most_branches, ..Tour::ABROAD };
        owner.tour(&mut self.party, tour)?;

        let (store, count) = (components.store(owner), components.count);
        let mut floors = store.copy_of(components.least_floors.view(store)?.slice(0..count))?;
        let mut stuck = store.zeros(count)?;
        let arguments = HomecomingArgs {
            least_floors: floors.view_mut(),
            stuck: stuck.view_mut(),
            ..Default::default()
        };
        components.take_lists(store, &self.party, arguments)?;
        member.all_reduce(store, arguments.least_floors, Reduction::Minimum)?;
        member.all_reduce(store, arguments.stuck, Reduction::Sum)?;
        components.least_floors.store(0, floors.view()).map(|()| stuck)
    }
}

/// The component that has most of a sample of all points. All workers call this together.
fn largest(components: &Components, owner: &Owner) -> Result<u32> {
    let (groups, of_groups) = (components.groups.on_host()?, components.of_groups.on_host()?);
    let component = |slot: usize| {
        let turn = owner.points.starts.partition_point(|&start| start <= slot) - 1;
        of_groups[components.groups_by_turn[turn].start + groups[slot] as usize]
    };
    let own = spread_sample(groups.len(), groups.len().min(tuning::SIZING_SAMPLES)).map(component);
    let host = Device::host();
    let mut all =
        host.release(owner.member.all_gather(host, View::of(&Vec::from_iter(own)), ())?.0)?;
    all.sort_unstable();
    Ok(all.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(NONE, |run| run[0]))
}
