//! The forest of a graph that has too many vertices for a worker to stream it.
//!
//! A window is a range of the order of preference, found by one pass over the edges. It lacks the
//! edges that lighter windows put inside a component, and its vertices are numbered densely. So a
//! worker needs room for a window and a label a vertex, and the host can even keep the labels.

use std::ops::Range;

use super::filters::{FIRST, LAST, Order, Sets, flag_open};
use super::samples::{self, Samples};
use super::{Footprint, tuning};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, Flags, UnionFind, for_each_chunk, require};
use crate::model::Goal;
use crate::progress::Progress;

type Reduce<'a> = dyn Fn(&DeviceEdges) -> Result<DeviceEdges> + 'a;

/// Flags the forest's edges, on the host. The edges are there too, with their positions as ids.
pub fn solve(
    worker: &Device,
    edges: EdgeView,
    goal: Goal,
    progress: &dyn Progress,
    reduce: &Reduce,
) -> Result<Flags> {
    let (memory, vertices, footprint) =
        (worker.budget().available(), u64::from(edges.vertices), Footprint(edges.shape));
    require(memory, Footprint::LEAST)?;
    let samples = edges.len().min(tuning::WINDOW_SAMPLES);
    let solver = |store, chunk, capacity, window| WindowSolver {
        store,
        edges,
        goal,
        progress,
        reduce,
        chunk,
        capacity,
        window,
    };

    let chunk_bytes = tuning::chunk_bytes(memory);
    let few_samples = samples.min(memory as usize / 256);
    let state = UnionFind::bytes(edges.vertices)
        + Flags::bytes(edges.len() as u64)
        + Samples::BYTES * few_samples as u64
        + chunk_bytes;
    let capacity = footprint.subgraph_capacity(vertices, memory.saturating_sub(state));
    if state <= memory / 3 * 2 && capacity >= 1000 {
        let (chunk, window) =
            (chunk_bytes / (2 * edges.shape.bytes_each() + 1), capacity - capacity / 8);
        if let Some(chosen) = solver(worker, chunk as usize, capacity, window).run(few_samples)? {
            return chosen.moved(worker, Device::host());
        }
    }
    // Such a window may still not fit the worker, and is then cut into windows itself.
    let window =
        (edges.len() / tuning::HOST_WINDOWS).max(footprint.subgraph_capacity(vertices, memory) / 2);
    Ok(solver(Device::host(), 1 << 24, usize::MAX, window)
        .run(samples)?
        .expect("the host has room for any window"))
}

struct WindowSolver<'a> {
    /// The device that has the labels and filters the edges.
    store: &'a Device,
    edges: EdgeView<'a>,
    goal: Goal,
    progress: &'a dyn Progress,
    reduce: &'a Reduce<'a>,
    chunk: usize,
    /// The most edges that a window may have, and how many to aim for.
    capacity: usize,
    window: usize,
}

impl WindowSolver<'_> {
    /// None if the samples are too far apart for windows of this capacity.
    fn run(&self, samples: usize) -> Result<Option<Flags>> {
        let Self { store, edges, .. } = *self;
        let samples = samples::draw(Device::host(), edges, self.goal, samples)?;
        let samples = Samples::new(store, edges.vertices, samples)?;
        let window = self.window.min(tuning::useful_window(edges.vertices));
        let mut open_samples = samples.count_for(window, edges.len());

        let (mut sets, mut chosen) =
            (UnionFind::new(store, edges.vertices)?, Flags::zeros(store, edges.len())?);
        let (mut start, mut joins) = (Some(FIRST), 0);
        while let Some(first) = start.filter(|_| joins + 1 < edges.vertices as usize) {
            let joined = samples.sets(sets.roots()?)?;
            let end = samples.open(&joined, first)?.get(open_samples).copied();
            let Some(mut window) = self.select(&joined, &(first..end.unwrap_or(LAST)))? else {
                open_samples /= 2;
                if open_samples == 0 {
                    return Ok(None);
                }
                continue;
            };
            window.restore(joined.roots)?;
            drop(joined);
            let numbering = window.renumber(None)?;
            let mut forest = (self.reduce)(&window)?;
            forest.restore(&numbering)?;
            forest.view().mark_ids(store, None, &mut chosen)?;
            sets.join(forest.view())?;
            (start, joins) = (end, joins + forest.len());
        }
        Ok(Some(chosen))
    }

    /// The window's open edges; none if they are too many.
    fn select(&self, sets: &Sets, window: &Range<Order>) -> Result<Option<DeviceEdges>> {
        let Self { store, edges, .. } = *self;
        let capacity = self.capacity.min(edges.len()).min(2 * self.window);
        let mut found =
            Some(DeviceEdges::new(store, edges.vertices, edges.shape.with_ids(), capacity)?);
        for_each_chunk(store, edges, None, self.chunk, |chunk| {
            self.progress.check()?;
            let flags = flag_open(store, chunk, Some(sets), Some((self.goal, window)))?;
            let ranks = flags.ranks(store)?;
            found.take_if(|found| found.len() + ranks.count > self.capacity);
            found.as_mut().map_or(Ok(()), |found| found.extend(chunk, &ranks))
        })?;
        Ok(found)
    }
}
