//! The forest of a partitioned graph.
//!
//! A part's boundary vertices, the ends of its cut edges, pick no edge. Whatever the part can contract
//! around them is in the forest. Each part sends on the spanning forest of its undecided edges, which
//! is smaller than its boundary. Those edges and the cut edges are the same problem again.

use std::ops::Range;

use super::filters::PartFilter;
use super::reducer::Reducer;
use super::{Footprint, ForestOptions, Solver, tuning};
use crate::Result;
use crate::device::{
    Blocks, Device, DeviceEdges, EdgeView, Flags, Reduction, ViewMut, for_each_chunk,
};
use crate::engine::{Member, PartEdges, Parts, Survey, Team};
use crate::model::{Bits, Goal};
use crate::progress::{Amount, Progress};

/// Consecutive parts that are solved as one.
struct Batch {
    parts: Range<u32>,
    edges: PartEdges,
    /// Otherwise all its edges stay undecided.
    fits: bool,
}

impl Batch {
    fn most_edges(&self) -> u64 {
        self.edges.inner + self.edges.cut
    }

    fn most_undecided(&self) -> u64 {
        if self.fits {
            self.edges.cut + self.edges.inner.min(self.edges.cut)
        } else {
            self.most_edges()
        }
    }
}

pub struct Schedule<'a> {
    edges: EdgeView<'a>,
    parts: &'a Parts,
    batches: Vec<Batch>,
    block_shift: u32,
    chunk: usize,
    /// Whether the workers have room for what is kept between batches. Otherwise the host keeps it.
    is_on_workers: bool,
    /// Whether they also have room for the undecided edges of all batches.
    is_merged_on_workers: bool,
}

/// Complete only in the process that leads.
pub struct Settled {
    pub chosen: Bits,
    /// The edges that no part could settle alone.
    pub merged_edges: usize,
}

impl<'a> Schedule<'a> {
    /// None if the parts could settle next to nothing.
    pub fn new(
        edges: EdgeView<'a>,
        parts: &'a Parts,
        survey: &Survey,
        memory: u64,
    ) -> Option<Self> {
        let (footprint, vertices, count) =
            (Footprint(edges.shape), u64::from(edges.vertices), edges.len() as u64);
        let schedule = |free_bytes, chunk_bytes: u64, is_on_workers| Self {
            edges,
            parts,
            batches: batches(&survey.parts, |it| {
                footprint.subgraph(it.vertices, it.inner + it.cut) <= free_bytes
            }),
            block_shift: survey.block_shift,
            chunk: (chunk_bytes / (2 * (edges.shape.bytes_each() + 8) + 1)) as usize,
            is_on_workers,
            is_merged_on_workers: false,
        };
        let undecided =
            |schedule: &Self| schedule.batches.iter().map(Batch::most_undecided).sum::<u64>();
        let chunk_bytes = tuning::chunk_bytes(memory).max(64 << survey.block_shift);
        let state = 4 * parts.runs.part.len() as u64
            + 2 * Flags::bytes(vertices)
            + 2 * Flags::bytes(count)
            + chunk_bytes;
        let for_undecided = memory / 8;
        let on_workers = schedule(memory.saturating_sub(state + for_undecided), chunk_bytes, true);
        let (most, each) = (undecided(&on_workers), edges.shape.with_ids().bytes_each());
        let bytes_of = |it: &Batch| footprint.subgraph(it.edges.vertices, it.most_edges());
        let largest = on_workers.batches.iter().map(bytes_of).max().unwrap_or(0);
        // They lie beside each batch, and in the end beside a copy that is put in order.
        let is_merged_on_workers =
            (state + most * each).saturating_add(largest.max(most * (each + 8))) <= memory;
        let fits = |it: &Batch| it.fits && it.most_undecided() * each <= for_undecided;
        if on_workers.batches.iter().all(fits) && most < 1 << 31 {
            return Some(Self { is_merged_on_workers, ..on_workers });
        }
        Some(schedule(memory, 256 << 20, false))
            .filter(|it| it.batches.iter().any(|batch| batch.fits) && undecided(it) < 1 << 31)
    }

    pub fn solve(&self, team: &Team, goal: Goal, progress: &dyn Progress) -> Result<Settled> {
        progress.begin("Solving parts", Amount::Items(self.batches.len() as u64));
        let mut all = team.each(|member| {
            let own = &self.batches[team.share_of(member.rank(), self.batches.len())];
            let (chosen, merged_edges) = self.solve_share(member, own, goal)?;
            if team.is_one_process() {
                return Ok(Settled { chosen, merged_edges });
            }
            // Each edge is settled by one worker, so the sum of the words has the flags of all.
            let mut words = chosen.into_words();
            member.all_reduce(Device::host(), ViewMut::of_mut(&mut words), Reduction::Sum)?;
            Ok(Settled { chosen: Bits::from_words(words), merged_edges })
        })?;
        let mut settled = all.swap_remove(0);
        all.iter().for_each(|other| settled.chosen.include(other.chosen.words()));
        Ok(settled)
    }

    /// Flags what this worker has settled. Worker 0 also settles and counts the undecided edges of all.
    fn solve_share(&self, member: &Member, batches: &[Batch], goal: Goal) -> Result<(Bits, usize)> {
        let (edges, reducer) = (self.edges, Reducer::new(member, goal));
        // The store is the device that holds what is kept between batches.
        let store = if self.is_on_workers { member.device() } else { Device::host() };
        let (filter, mut chosen) =
            (PartFilter::new(store, self.parts)?, Flags::zeros(store, edges.len())?);
        let list = |device, batches: &[Batch]| {
            let capacity = batches.iter().map(Batch::most_undecided).sum::<u64>() as usize;
            DeviceEdges::new(device, edges.vertices, edges.shape.with_ids(), capacity)
        };
        let merger = if self.is_merged_on_workers { store } else { Device::host() };
        let mut kept = list(merger, batches)?;
        for batch in batches {
            let spilled = (!merger.is(store)).then(|| list(store, std::slice::from_ref(batch)));
            let mut spilled = spilled.transpose()?;
            let undecided = spilled.as_mut().unwrap_or(&mut kept);
            let capacity = if batch.fits { batch.most_edges() as usize } else { 0 };
            let mut subgraph =
                DeviceEdges::new(store, edges.vertices, edges.shape.with_ids(), capacity)?;
            let mut boundary = Flags::zeros(store, edges.vertices as usize)?;
            let blocks = Blocks { numbers: &batch.edges.blocks, shift: self.block_shift };
            for_each_chunk(store, edges, Some(blocks), self.chunk, |chunk| {
                member.progress().check()?;
                let [inner, cut] = filter.flag(chunk, &batch.parts, &mut boundary)?;
                if batch.fits { &mut subgraph } else { &mut *undecided }
                    .extend(chunk, &inner.ranks(store)?)?;
                undecided.extend(chunk, &cut.ranks(store)?)
            })?;
            if subgraph.len() > 0 {
                undecided
                    .extend_by_all(settle(&reducer, subgraph, boundary, &mut chosen)?.view())?;
            }
            if let Some(spilled) = spilled {
                kept.extend_by_all(spilled.moved_to(merger)?.view())?;
            }
            member.progress().advance(1);
        }

        let (mut chosen, mut merged_edges) = (chosen.moved(store, merger)?, 0);
        let all = member.gather(merger, kept.view(), 1)?;
        drop(kept);
        if let Some(all) = all {
            let mut ordered = all.view().ordered(merger, edges.len())?;
            merged_edges = all.len();
            drop(all);
            ordered.renumber(None)?;
            let (vertices, count) = (ordered.view().vertices.into(), ordered.len() as u64);
            let bytes = Footprint(edges.shape).subgraph(vertices, count)
                - count * ordered.view().shape.bytes_each();
            let ordered = ordered.moved_to(merger.or_host_for(bytes))?;
            reducer.reduce_in_place(&ordered)?.moved_to(merger)?.view().mark_ids(
                merger,
                None,
                &mut chosen,
            )?;
        }
        Ok((chosen.into_bits(merger)?, merged_edges))
    }
}

/// Flags the ids of the subgraph's edges that are certain, and returns the forest of the undecided ones.
pub fn settle(
    reducer: &Reducer,
    mut subgraph: DeviceEdges,
    boundary: Flags,
    chosen: &mut Flags,
) -> Result<DeviceEdges> {
    let (store, worker) = (&subgraph.device().clone(), reducer.worker);
    let numbering = subgraph.renumber(Some(boundary))?;
    let mut subgraph = subgraph.moved_to(worker)?;
    let answer = Solver::contract(
        &mut subgraph,
        ForestOptions { goal: reducer.goal, boundary: numbering.first_count },
    )?;
    let mut leftover = match numbering.first_count {
        0 => DeviceEdges::new(worker, 0, subgraph.view().shape, 0)?,
        _ => subgraph.view().selected(worker, &answer.leftover, true)?,
    };
    let (subgraph, certain) = (subgraph.moved_to(store)?, answer.chosen.moved(worker, store)?);
    subgraph.view().mark_ids(store, Some(&certain), chosen)?;
    drop((subgraph, certain, answer.leftover));
    leftover.set_vertex_count(numbering.first_count);
    let mut undecided = reducer.reduce_in_place(&leftover)?.moved_to(store)?;
    undecided.restore(&numbering).map(|()| undecided)
}

fn batches(parts: &[PartEdges], fits: impl Fn(&PartEdges) -> bool) -> Vec<Batch> {
    let (most_parts, mut batches) =
        (parts.len().div_ceil(tuning::MOST_BATCHES), Vec::<Batch>::new());
    for (number, part) in (0..).zip(parts) {
        let with = |it: &PartEdges| PartEdges {
            vertices: it.vertices + part.vertices,
            inner: it.inner + part.inner,
            cut: it.cut + part.cut,
            blocks: Vec::new(),
        };
        match batches
            .last_mut()
            .filter(|last| last.parts.len() < most_parts && fits(&with(&last.edges)))
        {
            Some(last) => {
                last.parts.end += 1;
                let blocks = std::mem::take(&mut last.edges.blocks);
                last.edges = PartEdges { blocks, ..with(&last.edges) };
                last.edges.blocks.extend(&part.blocks);
            }
            None => batches.push(Batch {
                parts: number..number + 1,
                edges: part.clone(),
                fits: fits(part),
            }),
        }
    }
    for Batch { edges, .. } in &mut batches {
        edges.blocks.sort();
        edges.blocks.dedup();
    }
    batches
}
