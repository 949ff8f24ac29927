//! Lists without repeats (CSR). A GPU makes them by kernels/color/lists.h.

use std::iter::once;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::tuning::CPU_TASK;
use crate::Result;
use crate::device::{Buffer, Device, Flags, Module, Pointer, Ranked, View, scan, step};
use crate::model::{self, tasks};

pub const FRONTS: Module =
    Module { name: "fronts", ptx: include_str!("../../kernels/ptx/fronts.ptx"), ptx_80: None };

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Csr {
    pub narrow: Pointer<u32>,
    wide: Pointer<u64>,
    pub ends: Pointer<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Building {
    u: Pointer<u32>,
    v: Pointer<u32>,
    colors: Pointer<u32>,
    counts: Pointer<u32>,
    slots: Pointer<u32>,
    flags: Pointer<u64>,
    filled: Ranked,
    ends: Pointer<u32>,
    edge_count: u64,
    direction: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    OneWay,
    /// Without self-loops.
    BothWays,
    /// Every owner is in its own list.
    BothWaysAndLoops,
}

/// Edges on a device, each of which puts its `v` in the list of its `u`.
#[derive(Clone, Copy)]
pub struct Arcs<'a> {
    pub device: &'a Device,
    pub u: View<'a, u32>,
    pub v: View<'a, u32>,
    pub owners: usize,
    pub direction: Direction,
}

pub struct Lists {
    /// Where each list starts and the last ends. One of the two is empty.
    pub narrow: Buffer<u32>,
    pub wide: Buffer<u64>,
    pub ends: Buffer<u32>,
}

impl Lists {
    /// # Safety
    /// Whatever owns a list is below `arcs.owners`. On a GPU, there are at most `footprint::MOST_ARCS`.
    pub unsafe fn new(arcs: Arcs) -> Result<Self> {
        let device = arcs.device;
        if !device.is_gpu() {
            let (starts, ends) = arcs.sorted(|end| end).packed(|arc| arc as u32);
            let (narrow, wide) = match u32::try_from(ends.len()) {
                Ok(_) => {
                    let narrow = starts.par_iter().with_min_len(CPU_TASK).map(|&it| it as u32);
                    (narrow.collect(), Vec::new())
                }
                Err(_) => (Vec::new(), bytemuck::cast_vec(starts)),
            };
            let (narrow, wide) = (device.adopt(narrow)?, device.adopt(wide)?);
            return Ok(Self { narrow, wide, ends: device.adopt(ends)? });
        }
        let Tables { counts, slots, filled } = unsafe { arcs.hashed(Pointer::NULL) }?;
        let filled = filled.ranks(device)?;
        let ends = device.allocate(filled.count)?;
        let arguments = Building {
            counts: counts.pointer(),
            slots: slots.pointer(),
            filled: filled.ranked(),
            ends: ends.pointer(),
            ..Zeroable::zeroed()
        };
        unsafe {
            device.run(step!(FRONTS, pack_ends), slots.len(), arguments)?;
            device.run(step!(FRONTS, pack_starts), counts.len(), arguments)?;
        }
        Ok(Self { narrow: counts, wide: device.allocate(0)?, ends })
    }

    pub fn count(&self) -> usize {
        self.narrow.len() + self.wide.len() - 1
    }

    pub fn csr(&self) -> Csr {
        let (narrow, wide) = (self.narrow.view().pointer(), self.wide.view().pointer());
        Csr { narrow, wide, ends: self.ends.pointer() }
    }

    /// The arcs in the lists before this one.
    pub fn start(&self, device: &Device, owner: usize) -> Result<u64> {
        Ok(match self.wide.len() {
            0 => device.read(self.narrow.view().slice(owner..owner + 1))?[0].into(),
            _ => device.read(self.wide.view().slice(owner..owner + 1))?[0],
        })
    }

    /// For lists on the host.
    pub fn reader<'a>(&'a self) -> impl Fn(u32) -> &'a [u32] + Sync + Copy {
        let (narrow, wide) = (self.narrow.view().on_host(), self.wide.view().on_host());
        let ends = self.ends.view().on_host();
        let start =
            move |at: usize| narrow.get(at).map_or_else(|| wide[at] as usize, |&it| it as usize);
        move |owner| &ends[start(owner as usize)..start(owner as usize + 1)]
    }
}

struct Tables {
    counts: Buffer<u32>,
    slots: Buffer<u32>,
    filled: Flags,
}

impl Arcs<'_> {
    /// Whether an edge joins two vertices of one colour.
    ///
    /// # Safety
    /// The colours are on the device, and every end has one.
    pub unsafe fn have_clash(self, colors: View<u32>) -> Result<bool> {
        let found = self.device.zeros(1)?;
        let arguments = Building { ends: found.pointer(), ..self.arguments(colors.pointer()) };
        unsafe { self.device.run(step!(FRONTS, find_clashes), self.u.len(), arguments) }?;
        Ok(self.device.release(found)? != [0])
    }

    /// The distinct colours in each list, added up.
    ///
    /// # Safety
    /// As for [`Lists::new`] and [`Self::have_clash`].
    pub unsafe fn count_colors(self, colors: View<u32>) -> Result<usize> {
        if self.device.is_gpu() {
            return unsafe { self.hashed(colors.pointer()) }?.filled.count(self.device);
        }
        let colors = colors.on_host();
        Ok(self.sorted(|end| colors[end as usize]).arc_count())
    }

    fn loop_count(self) -> usize {
        if self.direction == Direction::BothWaysAndLoops { self.owners } else { 0 }
    }

    fn arguments(self, colors: Pointer<u32>) -> Building {
        Building {
            u: self.u.pointer(),
            v: self.v.pointer(),
            colors,
            edge_count: self.u.len() as u64,
            direction: self.direction as u64,
            ..Zeroable::zeroed()
        }
    }

    unsafe fn hashed(self, colors: Pointer<u32>) -> Result<Tables> {
        let (device, items) = (self.device, self.u.len() + self.loop_count());
        let counts = device.zeros(self.owners + 1)?;
        let arguments = Building { counts: counts.pointer(), ..self.arguments(colors) };
        unsafe { device.run(step!(FRONTS, count_arcs), items, arguments) }?;
        let arcs = scan(device, &counts)?;
        // One more, so that the end of the last table has a rank.
        let slots = device.zeros(arcs + arcs / 2 + 1)?;
        let filled = Flags::unset(device, slots.len())?;
        let arguments = Building { slots: slots.pointer(), flags: filled.pointer(), ..arguments };
        unsafe {
            device.run(step!(FRONTS, insert_arcs), items, arguments)?;
            device.run(step!(FRONTS, flag_filled_slots), slots.len(), arguments)?;
        }
        Ok(Tables { counts, slots, filled })
    }

    /// The CPU sorts by buckets, since it would wait for memory at every slot of a table.
    fn sorted(self, listed_as: impl Fn(u32) -> u32 + Sync) -> model::Lists<u64> {
        let (u, v, listed_as) = (self.u.on_host(), self.v.on_host(), &listed_as);
        let is_one_way = self.direction == Direction::OneWay;
        let tasks = tasks(u.len() + self.loop_count());
        let arc = move |from: u32, to| (from, u64::from(from) << 32 | u64::from(listed_as(to)));
        let arcs = move |items: &Range<usize>| {
            let edges = items.start.min(u.len())..items.end.min(u.len());
            let loops = items.start.max(u.len()) - u.len()..items.end.max(u.len()) - u.len();
            let ends = u[edges.clone()].iter().zip(&v[edges]);
            let ends = ends.filter(move |(u, v)| is_one_way || u != v);
            ends.flat_map(move |(&u, &v)| once(arc(u, v)).chain((!is_one_way).then(|| arc(v, u))))
                .chain(loops.map(move |owner| arc(owner as u32, owner as u32)))
        };
        let distinct = |sorted: &[u64], kept: &mut [u64]| {
            sorted.chunk_by(u64::eq).zip(kept).map(|(equal, slot)| *slot = equal[0]).count()
        };
        model::Lists::build(self.owners, &tasks, arcs, |arc| (arc >> 32) as u32, distinct)
    }
}
