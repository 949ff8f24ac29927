//! Lists without repeats (CSR). A GPU makes them by kernels/color/lists.h.

use std::iter::once;
use std::mem::replace;
use std::ops::Range;

use rayon::prelude::*;

use super::kernels::{self, BuildListsArgs, Csr, Direction};
use super::tuning::CPU_TASK;
use crate::Result;
use crate::device::{Buffer, Device, Flags, View, scan};
use crate::model::{self, tasks};

/// Edges on a device, each of which puts its `v` in the list of its `u`.
#[derive(Clone, Copy)]
pub struct Arcs<'a> {
    pub device: &'a Device,
    pub u: View<'a, u32>,
    pub v: View<'a, u32>,
    pub owners: usize,
    pub direction: Direction,
    /// Is added to each `u`.
    pub first_u: u32,
}

pub struct Lists {
    /// Where each list starts and the last ends. One of the two is empty.
    pub narrow: Buffer<u32>,
    pub wide: Buffer<u64>,
    pub ends: Buffer<u32>,
}

impl Lists {
    /// Whatever owns a list is below `arcs.owners`. On a GPU, there are at most `footprint::MOST_ARCS`.
    pub fn new(arcs: Arcs) -> Result<Self> {
        let device = arcs.device;
        if !device.is_gpu() {
            let (starts, ends) = match arcs.starts_if_in_order() {
                Some(starts) => (starts, arcs.v.on_host().par_iter().copied().collect()),
                None => arcs.sorted(|end| end).packed(|arc| arc as u32),
            };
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
        let HashedLists { mut counts, mut slots, filled } = arcs.hashed(View::default())?;
        let filled = filled.ranks(device)?;
        let mut ends = device.allocate(filled.count)?;
        let arguments = BuildListsArgs {
            counts: counts.view_mut(),
            slots: slots.view_mut(),
            filled: filled.ranked(),
            ends: ends.view_mut(),
            ..Default::default()
        };
        device.run(kernels::pack_ends, arguments.slots.len(), arguments)?;
        device.run(kernels::pack_starts, arguments.counts.len(), arguments)?;
        Ok(Self { narrow: counts, wide: device.allocate(0)?, ends })
    }

    pub fn count(&self) -> usize {
        self.narrow.len() + self.wide.len() - 1
    }

    pub fn csr(&self) -> Csr<'_> {
        Csr { narrow: self.narrow.view(), wide: self.wide.view(), ends: self.ends.view() }
    }

    /// The lists of these owners, who are then numbered from 0.
    pub fn csr_of(&self, owners: Range<usize>) -> Csr<'_> {
        let (starts, all) = (owners.start..owners.end + 1, self.csr());
        Csr {
            narrow: all.narrow.slice_if_any(starts.clone()),
            wide: all.wide.slice_if_any(starts),
            ..all
        }
    }

    /// The arcs in the lists before this one.
    pub fn start(&self, device: &Device, owner: usize) -> Result<u64> {
        Ok(match self.wide.len() {
            0 => device.read(self.narrow.view().slice(owner..owner + 1))?[0].into(),
            _ => device.read(self.wide.view().slice(owner..owner + 1))?[0],
        })
    }

    /// A function that gives each owner's list. The lists must be on the host.
    pub fn reader<'a>(&'a self) -> impl Fn(u32) -> &'a [u32] + Sync + Copy {
        let (narrow, wide) = (self.narrow.view().on_host(), self.wide.view().on_host());
        let ends = self.ends.view().on_host();
        let start =
            move |at: usize| narrow.get(at).map_or_else(|| wide[at] as usize, |&it| it as usize);
        move |owner| &ends[start(owner as usize)..start(owner as usize + 1)]
    }
}

struct HashedLists {
    counts: Buffer<u32>,
    slots: Buffer<u32>,
    filled: Flags,
}

impl<'a> Arcs<'a> {
    /// Whether an edge joins two vertices of one colour.
    pub fn have_clash(self, colors: View<u32>) -> Result<bool> {
        let mut found = self.device.zeros(1)?;
        let arguments = BuildListsArgs { ends: found.view_mut(), ..self.arguments(colors) };
        self.device.run(kernels::find_clashes, self.u.len(), arguments)?;
        Ok(self.device.release(found)? != [0])
    }

    /// The distinct colours in each list, added up.
    pub fn count_colors(self, colors: View<u32>) -> Result<usize> {
        if self.device.is_gpu() {
            return self.hashed(colors)?.filled.count(self.device);
        }
        let colors = colors.on_host();
        let Some(starts) = self.starts_if_in_order() else {
            return Ok(self.sorted(|end| colors[end as usize]).arc_count());
        };
        // For each colour, where the last list that had it ends.
        let count_in = |seen_by: &mut Vec<usize>, list: &[usize]| {
            let ends = self.v.on_host()[list[0]..list[1]].iter();
            ends.filter(|&&end| {
                replace(&mut seen_by[colors[end as usize] as usize], list[1]) != list[1]
            })
            .count()
        };
        let lists = starts.par_windows(2).with_min_len(CPU_TASK);
        Ok(lists.map_init(|| vec![0; colors.len()], count_in).sum())
    }

    /// Where each list starts, if the arcs on the host already are the lists, as a CSR matrix's entries are.
    fn starts_if_in_order(self) -> Option<Vec<usize>> {
        let (u, v) = (self.u.on_host(), self.v.on_host());
        let ascend = |task: &Range<usize>| {
            let arc = |index: usize| u64::from(u[index]) << 32 | u64::from(v[index]);
            (task.start.max(1)..task.end).all(|index| arc(index - 1) < arc(index))
        };
        if self.direction != Direction::OneWay || !tasks(u.len()).par_iter().all(ascend) {
            return None;
        }
        let mut starts = vec![0; self.owners + 1];
        starts.par_chunks_mut(CPU_TASK).enumerate().for_each(|(task, starts)| {
            let mut arc = u.partition_point(|&it| (it as usize) < task * CPU_TASK);
            for (start, owner) in starts.iter_mut().zip(task * CPU_TASK..) {
                *start = arc;
                arc += u[arc..].iter().take_while(|&&it| it as usize == owner).count();
            }
        });
        Some(starts)
    }

    fn loop_count(self) -> usize {
        if self.direction == Direction::BothWaysAndLoops { self.owners } else { 0 }
    }

    pub fn arguments(self, colors: View<'a, u32>) -> BuildListsArgs<'a> {
        BuildListsArgs {
            u: self.u,
            v: self.v,
            colors,
            edge_count: self.u.len() as u64,
            direction: self.direction as u32,
            first_u: self.first_u,
            ..Default::default()
        }
    }

    /// The arcs before each owner's, and the slots of a hash table for each.
    pub fn empty_tables(self) -> Result<(Buffer<u32>, Buffer<u32>)> {
        let (device, items) = (self.device, self.u.len() + self.loop_count());
        let mut counts = device.zeros(self.owners + 1)?;
        let arguments =
            BuildListsArgs { counts: counts.view_mut(), ..self.arguments(View::default()) };
        device.run(kernels::count_arcs, items, arguments)?;
        let arcs = scan(device, arguments.counts)?;
        // One more, so that the end of the last table has a rank.
        Ok((counts, device.zeros(arcs + arcs / 2 + 1)?))
    }

    fn hashed(self, colors: View<u32>) -> Result<HashedLists> {
        let (device, items) = (self.device, self.u.len() + self.loop_count());
        let (mut counts, mut slots) = self.empty_tables()?;
        let arguments = BuildListsArgs {
            counts: counts.view_mut(),
            slots: slots.view_mut(),
            ..self.arguments(colors)
        };
        device.run(kernels::insert_arcs, items, arguments)?;
        let filled = device.flag(kernels::flag_filled_slots, arguments.slots.len(), arguments)?;
        Ok(HashedLists { counts, slots, filled })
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
            let ends = u[edges.clone()].iter().map(move |u| u + self.first_u).zip(&v[edges]);
            let ends = ends.filter(move |(u, v)| is_one_way || u != *v);
            ends.flat_map(move |(u, &v)| once(arc(u, v)).chain((!is_one_way).then(|| arc(v, u))))
                .chain(loops.map(move |owner| arc(owner as u32, owner as u32)))
        };
        let distinct = |sorted: &[u64], kept: &mut [u64]| {
            sorted.chunk_by(u64::eq).zip(kept).map(|(equal, slot)| *slot = equal[0]).count()
        };
        model::Lists::build(self.owners, &tasks, arcs, |arc| (arc >> 32) as u32, distinct)
    }
}
