//! Reducing any edges to their forest on one worker: whole, streamed, or in windows.

use std::cell::Cell;

use super::{Footprint, Solver, tuning, windows};
use crate::Result;
use crate::device::{Device, DeviceEdges, EdgeView, Flags, for_each_chunk};
use crate::engine::Member;
use crate::model::Goal;
use crate::progress::Progress;

/// Edges keep their order and their ids, so ties go as they would in the whole graph.
pub struct Reducer<'a> {
    pub worker: &'a Device,
    pub goal: Goal,
    pub progress: &'a dyn Progress,
    /// How many solves it has made.
    pub solves: Cell<u32>,
}

impl<'a> Reducer<'a> {
    pub fn new(member: &'a Member, goal: Goal) -> Self {
        Self { worker: member.device(), goal, progress: member.progress(), solves: 0.into() }
    }

    /// The forest of edges on the host. It is on the worker, unless that has no room for it.
    pub fn reduce(&self, edges: EdgeView) -> Result<DeviceEdges> {
        let (footprint, memory) = (Footprint(edges.shape), self.worker.budget().available());
        let (vertices, count) = (u64::from(edges.vertices), edges.len() as u64);
        let useful = tuning::streamed_chunk(vertices.min(count));
        let chunk = footprint.chunk(vertices, count, memory).map(|chunk| chunk.min(useful));
        // On a GPU, streaming also overlaps the copy with the solves, in less memory.
        let is_long = self.worker.is_gpu() && chunk == Some(useful) && count > 2 * useful;
        match chunk {
            _ if footprint.whole(vertices, count) <= memory && !is_long => {
                self.solve(edges.held_by(self.worker)?.view())
            }
            Some(chunk) => self.stream(edges, chunk as usize),
            None => {
                let chosen = windows::solve(
                    self.worker,
                    edges.counted(),
                    self.goal,
                    self.progress,
                    &|edges| self.reduce_in_place(edges),
                )?;
                edges.selected(Device::host(), &chosen, true)
            }
        }
    }

    /// The forest of edges that the host holds, or that the worker holds and has room to solve. It
    /// ends where they were.
    pub fn reduce_in_place(&self, edges: &DeviceEdges) -> Result<DeviceEdges> {
        match edges.device().is(self.worker) {
            true => self.solve(edges.view()),
            false => self.reduce(edges.view())?.moved_to(edges.device()),
        }
    }

    /// The same as flags of the edges. Those that are not on the worker have no ids.
    pub fn choose(&self, edges: &DeviceEdges) -> Result<Flags> {
        let mut chosen = Flags::zeros(edges.device(), edges.len())?;
        match edges.device().is(self.worker) {
            _ if edges.len() == 0 => Ok(chosen),
            true => self.flag(edges.view()),
            false => {
                let forest = self.reduce_in_place(edges)?;
                forest.view().mark_ids(edges.device(), None, &mut chosen).map(|()| chosen)
            }
        }
    }

    fn solve(&self, edges: EdgeView) -> Result<DeviceEdges> {
        edges.selected(self.worker, &self.flag(edges)?, true)
    }

    fn flag(&self, edges: EdgeView) -> Result<Flags> {
        self.progress.check()?;
        self.solves.set(self.solves.get() + 1);
        Ok(Solver::new(self.worker, edges, self.goal)?.into_answer()?.chosen)
    }

    /// One pass: the forest so far and the next chunk make the next forest.
    fn stream(&self, edges: EdgeView, chunk: usize) -> Result<DeviceEdges> {
        let (shape, most) =
            (edges.shape.with_ids(), edges.len().min(edges.vertices as usize + chunk));
        let mut both = DeviceEdges::new(self.worker, edges.vertices, shape, most)?;
        let mut forest = None::<DeviceEdges>;
        for_each_chunk(self.worker, edges, None, chunk, |chunk| {
            both.clear();
            forest.take().map_or(Ok(()), |forest| both.extend_by_all(forest.view()))?;
            both.extend_by_all(chunk)?;
            forest = Some(self.solve(both.view())?);
            self.progress.advance(chunk.len() as u64);
            Ok(())
        })?;
        Ok(forest.unwrap_or(both))
    }
}
