//! A worker with its domains, one of which is on its device.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::boxes::Domains;
use super::dealing::{Dealt, deal};
use super::turns::Turns;
use crate::Result;
use crate::device::{Buffer, Device, Spill, View};
use crate::engine::Member;
use crate::points::Space;
use crate::points::footprint::Footprint;
use crate::points::index::Index;
use crate::points::kernels::{self, FaceArgs};
use crate::points::rows::HeldRows;
use crate::points::searcher::Searcher;

/// What every worker may take of its device.
#[derive(Clone, Copy)]
pub struct Room {
    pub footprint: Footprint,
    pub memory: u64,
    /// The most points of a domain.
    pub capacity: usize,
    pub has_only_gpus: bool,
    /// What its travellers may take of the host.
    pub for_travellers: u64,
}

pub struct Owner<'a> {
    pub member: &'a Member<'a>,
    pub device: &'a Device,
    /// The rows that it started with, which have the form of all.
    pub space: &'a Space<'a>,
    pub domains: Domains,
    /// The numbers of its domains.
    pub own: Range<usize>,
    pub points: Dealt,
    pub room: Room,
    /// The memory that any worker has beside a domain with its labels.
    pub(super) spare: u64,
    pub(super) turns: &'a Turns<'a>,
    /// Each domain's rows in the order of its tree, if domains come back to the device.
    orders: Spill<u32>,
    /// For each domain whose order has been kept, whether it has one. Tiles have none.
    has_tree: Vec<Option<bool>>,
    pub(super) resident: Option<Resident<'a>>,
    /// The order of its last round of visits, which is that of all workers.
    pub(super) goes_backwards: bool,
}

/// A domain on its worker's device.
pub struct Resident<'a> {
    pub number: usize,
    pub slots: Range<usize>,
    pub index: Index<'a, 'a>,
    /// The id at each position.
    pub ids: Buffer<u32>,
    faces: Buffer<f64>,
    /// Those of the tour that is under way.
    pub(super) labels: Option<Labels>,
}

/// What a domain's positions have during a tour. Either array may be empty.
pub struct Labels {
    /// A visitor is told the tags of the points that it finds, with `first_tag` added.
    pub tags: Buffer<u32>,
    pub first_tag: usize,
    pub cores: Buffer<f64>,
}

impl<'a> Owner<'a> {
    /// All workers call this together, each with its own rows of `count` points and the id of its first.
    pub(super) fn new(
        member: &'a Member<'a>,
        rows: (&'a Space<'a>, usize),
        count: usize,
        room: Room,
        turns: &'a Turns<'a>,
        loads_again: bool,
    ) -> Result<Self> {
        let (device, (domains, points)) =
            (member.device(), deal(member, rows, count, room.capacity)?);
        let (own, largest) = (domains.len() / member.size(), points.sizes.iter().max());
        Ok(Self {
            member,
            device,
            space: rows.0,
            own: member.rank() * own..(member.rank() + 1) * own,
            spare: room.memory - room.footprint.labelled(largest.copied().unwrap_or(0)),
            orders: Spill::zeros(
                device,
                if loads_again && own > 1 { points.ids.len() } else { 0 },
            )?,
            has_tree: vec![None; own],
            domains,
            points,
            room,
            turns,
            resident: None,
            goes_backwards: false,
        })
    }

    pub fn slots(&self, domain: usize) -> Range<usize> {
        let turn = domain - self.own.start;
        self.points.starts[turn]..self.points.starts[turn + 1]
    }

    /// The points of all workers.
    fn count(&self) -> usize {
        self.points.sizes.iter().sum()
    }

    /// The words of a row.
    pub fn width(&self) -> usize {
        self.space.row_bytes() / 4
    }

    /// A value for each slot, or none at all.
    pub fn column<T: Pod>(&self, is_wanted: bool) -> Result<Spill<T>> {
        Spill::zeros(self.device, if is_wanted { self.points.ids.len() } else { 0 })
    }

    /// Keeps its points, and these columns that no longer change, on a GPU that has room to spare for
    /// them, so that a domain comes back sooner.
    pub(super) fn mirror(&mut self, narrow: &mut Spill<u32>, wide: &mut Spill<f64>) -> Result<()> {
        let slots = self.points.sizes.chunks(self.own.len()).map(|own| own.iter().sum::<usize>());
        let bytes = (slots.max().unwrap_or(0) * (self.space.row_bytes() + 20)) as u64;
        if !self.room.has_only_gpus || bytes > self.spare / 2 {
            return Ok(());
        }
        (self.spare, self.room.memory) = (self.spare - bytes, self.room.memory - bytes);
        let Dealt { ids, rows, .. } = &mut self.points;
        let rows = Arc::get_mut(rows).expect("a GPU's index has rows of its own");
        let of_index = (self.own.len() > 1).then_some([ids, rows, &mut self.orders]);
        of_index.into_iter().flatten().chain([narrow]).try_for_each(Spill::mirror)?;
        wide.mirror()
    }

    /// Frees the device for other work.
    pub fn unload(&mut self) {
        self.resident = None;
    }

    /// Where arrays of so many bytes are worked on. The choice is the same on all workers.
    pub(super) fn store_for(&mut self, bytes: u64) -> &'a Device {
        if !self.room.has_only_gpus || bytes > self.room.memory / 8 * 5 {
            return Device::host();
        } else if bytes > self.spare / 2 {
            self.unload();
        }
        self.device
    }

    /// An index of rows that are on its device or on the host.
    pub fn index_of(&self, rows: &[View<u32>]) -> Result<Index<'a, 'a>> {
        Index::among(self.hold(rows)?, self.count(), self.turns)
    }

    pub fn hold(&self, rows: &[View<u32>]) -> Result<HeldRows<'a>> {
        HeldRows::new(self.device, self.space.with_rows(self.device, rows)?)
    }

    /// Gives `work` each of its domains that has points.
    pub fn pass(
        &mut self,
        mut work: impl FnMut(&Self, &mut Resident<'a>) -> Result<()>,
    ) -> Result<()> {
        for domain in self.own.clone() {
            self.turns.next(Turns::PASS / self.own.len() as u64);
            if !self.slots(domain).is_empty() {
                self.visit(domain, &mut work)?;
            }
        }
        self.turns.next(0);
        Ok(())
    }

    /// Gives `work` one of its domains that has points, which takes the place of the last one.
    pub(super) fn visit<T>(
        &mut self,
        domain: usize,
        work: impl FnOnce(&Self, &mut Resident<'a>) -> Result<T>,
    ) -> Result<T> {
        self.member.progress().check()?;
        let mut resident = match self.resident.take().filter(|it| it.number == domain) {
            Some(resident) => resident,
            None => self.load(domain)?,
        };
        work(self, &mut resident).inspect(|_| self.resident = Some(resident))
    }

    fn load(&mut self, number: usize) -> Result<Resident<'a>> {
        let (device, slots, width) = (self.device, self.slots(number), self.width());
        let words = slots.start * width..slots.end * width;
        let rows = match device.is_gpu() {
            true => self.hold(&[self.points.rows.load(words, device)?.view()])?,
            false => {
                let bytes = Spill::shared(&self.points.rows).slice(4 * words.start..4 * words.end);
                let array = self.space.array.with_bytes(Device::host(), bytes);
                HeldRows::new(device, self.space.with(array))?
            }
        };
        let count = self.count();
        let has_tree = &mut self.has_tree[number - self.own.start];
        let index = match *has_tree {
            Some(has_tree) => {
                let order =
                    self.orders.load(if has_tree { slots.clone() } else { 0..0 }, device)?;
                Index::again(rows, order.view(), self.turns)?
            }
            None => Index::among(rows, count, self.turns)?,
        };
        if has_tree.is_none() && self.orders.len() > 0 {
            self.orders.store(slots.start, index.tree_order())?;
            *has_tree = Some(index.tree_order().len() > 0);
        }
        let ids = self.points.ids.load(slots.clone(), device)?;
        let ids = device.gather(ids.view(), index.ids().view())?;
        let faces = device.copy_of(self.domains.box_of(number))?;
        Ok(Resident { number, slots, index, ids, faces, labels: None })
    }
}

impl Resident<'_> {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// The row at each position.
    pub fn order(&self) -> View<'_, u32> {
        self.index.ids().view()
    }

    /// Its part of a column, by position. An empty column stays empty.
    pub fn arranged<T: Pod>(&self, column: &Spill<T>) -> Result<Buffer<T>> {
        let device = self.index.device();
        device.gather(column.load(self.slots.clone(), device)?.view(), self.order())
    }

    /// The reverse of that.
    pub fn store<T: Pod>(&self, values: View<T>, column: &mut Spill<T>) -> Result<()> {
        let (device, all) = (self.index.device(), View::default());
        let mut by_row = device.allocate(values.len())?;
        device.move_rows((values, all), 1, (by_row.view_mut(), self.order()))?;
        column.store(self.slots.start, by_row.view())
    }

    pub fn faces(&self) -> FaceArgs<'_> {
        FaceArgs {
            rows: self.index.points().rows(),
            faces: self.faces.view(),
            axes: self.faces.len() as u64 / 2,
            order: self.order(),
            ..Default::default()
        }
    }

    /// The lists whose ball leaves it. Each has `k` keys, the last of which is the ball's. They are those of
    /// the `listed` positions or, if that is empty, of all.
    pub(super) fn leavers(
        &self,
        keys: View<f64>,
        k: usize,
        listed: View<u32>,
    ) -> Result<Buffer<u32>> {
        let arguments = FaceArgs { keys, k: k as u64, listed, ..self.faces() };
        self.index.device().select(kernels::flag_leavers, keys.len() / k, arguments)
    }

    /// The positions whose `k` nearest may not all be within it.
    pub(super) fn possible_leavers(&self, k: usize) -> Result<Buffer<u32>> {
        let arguments = FaceArgs { run: (k + 1).next_power_of_two() as u64, ..self.faces() };
        self.index.device().select(kernels::flag_possible_leavers, self.len(), arguments)
    }
}
