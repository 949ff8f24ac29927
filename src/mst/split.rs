//! The forest of a partitioned graph.
//!
//! A part's boundary vertices, the ends of its cut edges, pick no edge. Whatever the part can
//! contract around them is in the forest. Of the edges left between them, only those of their own
//! forest stay candidates: fewer than the boundary vertices. The candidates and the cut edges are
//! then the same problem again, on the boundary alone.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Answer, Footprint, ForestOptions, Leftover, Solver, batches, solve_on, tuning};
use crate::device::Device;
use crate::engine::{Payload, Team};
use crate::model::{
    AtomicBits, Bits, Edges, Goal, Groups, Partition, Weight, atomic_zeros, spread_sample,
};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, with_weights};

pub struct Split {
    /// Complete only in the process that leads.
    pub chosen: Bits,
    /// The edges that no part could settle alone.
    pub merged_edges: usize,
}

pub fn solve(
    team: &mut Team,
    graph: &Edges,
    partition: &Partition,
    goal: Goal,
    progress: &dyn Progress,
) -> Result<Split> {
    let edges = graph.edge_count();
    if has_large_cut(graph, partition) {
        return Ok(Split {
            chosen: batches::solve(team, graph, goal, progress)?,
            merged_edges: edges,
        });
    }
    let parts = Parts::new(graph, partition, team.memory());
    progress.begin("Solving parts", Amount::Items(parts.solvable.len() as u64));
    let load = |device: &Device, task: usize| {
        let (local, boundary) = parts.local_graph(parts.solvable[task])?;
        Ok((Solver::upload(device, &local, ForestOptions { goal, boundary })?, local, boundary))
    };
    let solve = |device: &Device, (mut solver, local, boundary): (Solver, Edges<'static>, u32)| {
        solver.solve(device, &local)?;
        let Answer { chosen, leftover } = solver.download(device)?;
        let candidates = candidates(device, &local, boundary, leftover, goal)?;
        progress.advance(1);
        Ok(Payload::default().with(chosen.words()).with(&candidates))
    };
    let results = team.run(0..parts.solvable.len(), parts.two_fit, &load, &solve)?;

    let chosen = AtomicBits::zeros(edges);
    let open = parts.open_edges(results, &chosen, team.leads());
    let merged = batches::solve(team, &parts.boundary_graph(&open)?, goal, progress)?;
    merged.ones().for_each(|index| chosen.set(open[index].edge as usize));
    Ok(Split { chosen: chosen.into_bits(), merged_edges: open.len() })
}

/// Then nearly every vertex is on a boundary, and the parts could contract next to nothing.
fn has_large_cut(graph: &Edges, partition: &Partition) -> bool {
    let is_cut = |&edge: &usize| partition.of(graph.u()[edge]) != partition.of(graph.v()[edge]);
    let samples = graph.edge_count().min(tuning::SAMPLES);
    let cut = spread_sample(graph.edge_count(), samples).filter(is_cut).count();
    cut as f64 > tuning::LARGEST_USEFUL_CUT * samples as f64
}

/// The leftover edges that are in the forest of the leftover edges.
fn candidates(
    device: &Device,
    local: &Edges,
    boundary: u32,
    leftover: Vec<Leftover>,
    goal: Goal,
) -> Result<Vec<Leftover>> {
    if leftover.is_empty() {
        return Ok(leftover);
    }
    let contracted = local.rebuilt(boundary, leftover.len(), &|index| {
        let Leftover { edge, u, v } = leftover[index];
        (edge as usize, u, v)
    });
    let answer = solve_on(device, &contracted.map_err(Error::refused)?, goal.into())?;
    Ok(answer.chosen.ones().map(|index| leftover[index]).collect())
}

/// An edge that is still to be decided, between two boundary numbers.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct OpenEdge {
    edge: u64,
    u: u32,
    v: u32,
}

struct Parts<'a> {
    graph: &'a Edges<'a>,
    partition: &'a Partition,
    /// Each part's inner edges, and last the cut edges.
    edges: Groups,
    /// The parts that fit a worker. All vertices of any other count as boundary.
    solvable: Vec<usize>,
    two_fit: bool,
    /// Each vertex's number in its part, boundary vertices first.
    numbers: Vec<AtomicU32>,
    vertex_counts: Vec<u32>,
    /// Where each part's vertices begin among the boundary numbers, and where the last end.
    boundary_starts: Vec<u32>,
}

impl<'a> Parts<'a> {
    fn new(graph: &'a Edges<'a>, partition: &'a Partition, memory: u64) -> Self {
        let (u, v, count) = (graph.u(), graph.v(), partition.count as usize);
        let boundary = AtomicBits::zeros(graph.vertex_count() as usize);
        let edges = Groups::new(u.len(), count + 1, |edge| {
            let part = partition.of(u[edge]);
            if part == partition.of(v[edge]) {
                return part;
            }
            boundary.set(u[edge] as usize);
            boundary.set(v[edge] as usize);
            partition.count
        });
        let vertices = Groups::new(partition.part.len(), 2 * count, |vertex| {
            2 * partition.part[vertex] + u32::from(!boundary.get(vertex))
        });

        let numbers: Vec<AtomicU32> = atomic_zeros(partition.part.len());
        let number_part = |part: usize| {
            let on_boundary = vertices.len(2 * part);
            for (group, first) in [(2 * part, 0), (2 * part + 1, on_boundary)] {
                vertices.for_each(group, |rank, vertex| {
                    numbers[vertex].store((first + rank) as u32, Relaxed)
                });
            }
            (on_boundary + vertices.len(2 * part + 1)) as u32
        };
        let vertex_counts: Vec<u32> = (0..count).into_par_iter().map(number_part).collect();

        let footprint = Footprint::of(graph.weights());
        let edge_counts: Vec<u64> =
            (0..count).into_par_iter().map(|part| edges.len(part) as u64).collect();
        let fits_in = |part: usize, memory| {
            footprint.fits(vertex_counts[part].into(), edge_counts[part], memory)
        };
        let fits = |part| fits_in(part, memory);
        let solvable: Vec<usize> =
            (0..count).filter(|&part| fits(part) && vertex_counts[part] > 0).collect();
        let two_fit = solvable.iter().all(|&part| fits_in(part, memory / 2));
        let mut boundary_starts = vec![0];
        for part in 0..count {
            let on_boundary =
                if fits(part) { vertices.len(2 * part) as u32 } else { vertex_counts[part] };
            boundary_starts.push(boundary_starts[part] + on_boundary);
        }
        Self { graph, partition, edges, solvable, two_fit, numbers, vertex_counts, boundary_starts }
    }

    fn number(&self, vertex: u32) -> u32 {
        self.numbers[vertex as usize].load(Relaxed)
    }

    /// A part's inner edges, and how many of its vertices are on the boundary.
    fn local_graph(&self, part: usize) -> Result<(Edges<'static>, u32)> {
        let [u, v] = [self.graph.u(), self.graph.v()]
            .map(|ends| self.edges.gather(part, |edge| self.number(ends[edge])));
        let weights = with_weights!(self.graph.weights(), all => {
            Weight::wrap(self.edges.gather(part, |edge| all[edge]))
        });
        let local = Edges::new(self.vertex_counts[part], u, v, weights).map_err(Error::refused)?;
        Ok((local, self.boundary_starts[part + 1] - self.boundary_starts[part]))
    }

    /// The candidates and the edges that no worker saw, in the input's order. With `record`, what
    /// the parts settled goes into `chosen`.
    fn open_edges(
        &self,
        results: Vec<Payload>,
        chosen: &AtomicBits,
        record: bool,
    ) -> Vec<OpenEdge> {
        let of_solved = |(&part, mut result): (&usize, Payload)| {
            let settled = Bits::from_words(result.take());
            if record {
                self.edges.for_each(part, |rank, edge| {
                    if settled.get(rank) {
                        chosen.set(edge);
                    }
                });
            }
            let (candidates, first): (Vec<Leftover>, _) =
                (result.take(), self.boundary_starts[part]);
            let edges = self
                .edges
                .members_at(part, candidates.iter().map(|candidate| candidate.edge as usize));
            let open = move |(edge, candidate): (usize, Leftover)| OpenEdge {
                edge: edge as u64,
                u: first + candidate.u,
                v: first + candidate.v,
            };
            edges.into_iter().zip(candidates).map(open)
        };
        let mut open: Vec<OpenEdge> =
            self.solvable.par_iter().zip(results).flat_map_iter(of_solved).collect();

        let on_boundary =
            |vertex| self.boundary_starts[self.partition.of(vertex) as usize] + self.number(vertex);
        for group in (0..=self.partition.count as usize)
            .filter(|group| self.solvable.binary_search(group).is_err())
        {
            open.extend(self.edges.gather(group, |edge| OpenEdge {
                edge: edge as u64,
                u: on_boundary(self.graph.u()[edge]),
                v: on_boundary(self.graph.v()[edge]),
            }));
        }
        open.par_sort_unstable_by_key(|open| open.edge);
        open
    }

    fn boundary_graph(&self, open: &[OpenEdge]) -> Result<Edges<'static>> {
        let vertices = self.boundary_starts[self.partition.count as usize];
        let edge = |index: usize| (open[index].edge as usize, open[index].u, open[index].v);
        self.graph.rebuilt(vertices, open.len(), &edge).map_err(Error::refused)
    }
}
