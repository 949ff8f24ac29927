//! The points of one worker that search in other domains.

use std::ops::Range;

use super::owner::{Owner, Resident};
use crate::device::{Buffer, Device, Spill, View};
use crate::message::Advise;
use crate::points::Lists;
use crate::points::host_footprint::bytes_per_traveller;
use crate::points::kernels::{self, EnlistArgs, ExportListsArgs, MergeArgs, Neighbour, Traveller};
use crate::{Error, Result};

/// Travellers, each with its row and a list of `k` places.
pub struct Party {
    pub k: usize,
    pub travellers: Spill<Traveller>,
    pub rows: Spill<u32>,
    pub lists: Spill<Neighbour>,
    /// The domains that they come from, each with its travellers. It is empty if that is not known.
    homes: Vec<(usize, Range<usize>)>,
    /// No traveller has a higher bound.
    pub(super) reach: f64,
}

impl Party {
    pub fn new(device: &Device, k: usize) -> Result<Self> {
        let (travellers, rows) = (Spill::zeros(device, 0)?, Spill::zeros(device, 0)?);
        let lists = Spill::zeros(device, 0)?;
        Ok(Self { k, travellers, rows, lists, homes: Vec::new(), reach: f64::INFINITY })
    }

    /// For travellers without lists or bounds of their own, which all search as far as this key.
    pub fn within(device: &Device, reach: f64) -> Result<Self> {
        Ok(Self { reach, ..Self::new(device, 0)? })
    }

    pub fn len(&self) -> usize {
        self.travellers.len()
    }

    /// Keeps its memory for other travellers.
    pub(super) fn clear(&mut self, k: usize) -> Result<()> {
        (self.k, self.homes) = (k, Vec::new());
        self.travellers.resize(0).and(self.rows.resize(0)).and(self.lists.resize(0))
    }

    /// Those that come from a domain.
    pub fn from(&self, domain: usize) -> Range<usize> {
        let found = self.homes.binary_search_by_key(&domain, |it| it.0);
        found.map_or(0..0, |it| self.homes[it].1.clone())
    }

    /// Whether any of a range of them may come from a domain that passes the test.
    pub(super) fn has_home(&self, range: Range<usize>, test: impl Fn(usize) -> bool) -> bool {
        let later = &self.homes[self.homes.partition_point(|it| it.1.end <= range.start)..];
        self.homes.is_empty()
            || later.iter().take_while(|it| it.1.start < range.end).any(|it| test(it.0))
    }

    /// Takes the place of its own travellers with a range of another party's.
    pub(super) fn refill(&mut self, from: &Self, range: Range<usize>, width: usize) -> Result<()> {
        let host = Device::host();
        self.clear(self.k)?;
        let within = |place: usize| place.clamp(range.start, range.end) - range.start;
        let homes = from.homes.iter().map(|(home, it)| (*home, within(it.start)..within(it.end)));
        (self.homes, self.reach) = (homes.filter(|it| !it.1.is_empty()).collect(), from.reach);
        self.travellers.push(from.travellers.view(host)?.slice(range.clone()))?;
        self.rows.push(from.rows.view(host)?.slice(range.start * width..range.end * width))
    }

    /// Adds the `chosen` points of the worker's next domain, without lists. The arguments are on the
    /// device `on`, and lack only the travellers and their home.
    pub(super) fn enlist(
        &mut self,
        owner: &Owner,
        domain: usize,
        on: &Device,
        arguments: EnlistArgs,
    ) -> Result<()> {
        let (count, slots, width) = (arguments.chosen.len(), owner.slots(domain), owner.width());
        if count == 0 {
            return Ok(());
        }
        let new = self.len()..self.len() + count;
        let most = owner.room.for_travellers / bytes_per_traveller(4 * width, self.k, false);
        if new.end as u64 > most {
            let cause = format!(
                "more points lie near the borders of domains than the {most} that the cap on host memory leaves room for"
            );
            return Err(Error::OutOfMemory(cause.advise("raise", "host_memory")));
        }
        // The domains to come are likely to give as many as those so far.
        let expected = new.end * owner.own.len() / (domain + 1 - owner.own.start);
        let expected = (expected + expected / 8).min(owner.points.ids.len()).min(most as usize);
        self.travellers.resize_expecting(new.end, expected)?;
        self.rows.resize_expecting(new.end * width, expected * width)?;
        self.lists.resize_expecting(new.end * self.k, expected * self.k)?;
        self.homes.push((domain, new.clone()));

        let own = owner.points.rows.view(on)?.slice(slots.start * width..slots.end * width);
        let rows = self.rows.view_mut(on)?.slice(new.start * width..new.end * width);
        on.move_rows((own, arguments.rows), width, (rows, View::default()))?;
        let mut travellers = on.allocate(count)?;
        let (home, first_slot) = (domain as u32, slots.start as u32);
        let (bound, to) = (self.reach, travellers.view_mut());
        let arguments = EnlistArgs { travellers: to, home, first_slot, bound, ..arguments };
        on.run(kernels::enlist_travellers, count, arguments)?;
        self.travellers.store(new.start, travellers.view())
    }

    /// The same for some positions of a domain. The arguments' columns are by position.
    pub fn add(
        &mut self,
        owner: &Owner,
        domain: &Resident,
        chosen: View<u32>,
        arguments: EnlistArgs,
    ) -> Result<()> {
        let rows = owner.device.gather(domain.order(), chosen)?;
        let arguments =
            EnlistArgs { chosen, rows: rows.view(), ids: domain.ids.view(), ..arguments };
        self.enlist(owner, domain.number, owner.device, arguments)
    }

    /// Adds the positions of a domain whose lists may be wrong, with those lists, and returns them. The
    /// lists are of the `listed` positions or, if that is empty, of all.
    pub(super) fn add_leavers(
        &mut self,
        owner: &Owner,
        domain: &Resident,
        lists: &Lists,
        listed: View<u32>,
    ) -> Result<Buffer<u32>> {
        let (device, keys, k, first) = (owner.device, lists.keys.view(), self.k, self.len());
        let chosen = domain.leavers(keys, k, listed)?;
        let leavers = match listed.len() {
            0 => device.copy_of(chosen.view())?,
            _ => device.gather(listed, chosen.view())?,
        };
        self.add(owner, domain, leavers.view(), EnlistArgs::default())?;
        let new = first..self.len();
        let arguments = ExportListsArgs {
            keys,
            others: lists.others.view(),
            k: k as u64,
            ids: domain.ids.view(),
            order: chosen.view(),
            lists: self.lists.view_mut(device)?.slice(new.start * k..new.end * k),
            travellers: self.travellers.view_mut(device)?.slice(new.clone()),
            ..Default::default()
        };
        device.run(kernels::take_lists_along, new.len() * k, arguments).map(|()| leavers)
    }

    /// Gives each traveller an empty list.
    pub(super) fn start_lists(&mut self, device: &Device) -> Result<()> {
        self.lists.resize(self.len() * self.k)?;
        let (lists, travellers) = (self.lists.view_mut(device)?, self.travellers.view_mut(device)?);
        let arguments = MergeArgs { lists, travellers, k: self.k as u64, ..Default::default() };
        device.run(kernels::empty_lists, lists.len(), arguments)
    }
}

/// Ranges that cover `len` items, as long as a device has room for at `bytes_each`.
pub fn windows(
    on: &Device,
    len: usize,
    bytes_each: usize,
) -> impl Iterator<Item = Range<usize>> + use<> {
    const MOST_BYTES: u64 = 1 << 29;
    let size = ((on.budget().available() / 2).min(MOST_BYTES) as usize / bytes_each).max(1);
    (0..len).step_by(size).map(move |first| first..len.min(first + size))
}
