//! Colouring a partitioned graph, with the very colours of the unsplit one.
//!
//! The ranks are global. A vertex's colour depends only on the neighbours that outrank it, so the
//! coordinator first settles each vertex that outranks a neighbour in another part, with all that
//! it depends on in turn. No conflict can arise after that, and the workers colour the rest of
//! their parts side by side. Either stage goes in batches of consecutive priority that fit a worker.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::tuning::CPU_TASK;
use super::{Adjacency, Coloring, Order, Solver, cpu, footprint, order};
use crate::Result;
use crate::device::{Budget, Device};
use crate::engine::{Payload, Team};
use crate::model::{AtomicBits, Groups, Partition, atomic_zeros};

pub fn solve(
    team: &Team,
    graph: &Adjacency,
    partition: &Partition,
    order: Order,
    salt: u32,
) -> Result<Coloring> {
    let (vertices, arcs) = (graph.vertex_count() as u64, graph.arc_count() as u64);
    let memory = team.memory().min(footprint::largest(vertices, arcs));
    // Peeling needs the whole graph at once, so the host does it if no worker can.
    let (ranks, ranking) =
        if matches!(order, Order::SmallestLast(_)) && footprint::bytes(vertices, arcs) <= memory {
            let mut solver = Solver::upload(team.device(), graph)?;
            let ranking = solver.rank(order, salt)?;
            (solver.download_ranks()?, ranking)
        } else {
            cpu::ranks(graph, order)
        };
    let job = Job::new(graph, &ranks, salt);

    let boundary = job.boundary(partition);
    let parts = partition.count as usize;
    let groups = Groups::new(ranks.len(), parts + 1, |vertex| {
        if boundary.get(vertex) { partition.count } else { partition.part[vertex] }
    });
    let mut stages: Vec<Stage> =
        (0..=parts).into_par_iter().map(|group| job.stage(&groups, group, memory)).collect();

    let boundary = stages.pop().expect("the boundary is the last group");
    for (turn, batch) in boundary.batches().enumerate() {
        job.color(team, turn, &[batch])?;
    }
    let mut parts: Vec<_> = stages.iter().map(Stage::batches).collect();
    loop {
        let batches: Vec<&[u32]> = parts.iter_mut().filter_map(Iterator::next).collect();
        if batches.is_empty() {
            break;
        }
        job.color(team, 0, &batches)?;
    }
    Ok(Coloring {
        colors: job.states.into_iter().map(|state| state.into_inner() - 1).collect(),
        ranking,
    })
}

/// No vertex needs to know of more colours than it awaits neighbours.
fn batch_bytes(vertices: usize, arcs: usize, most_awaited: usize) -> u64 {
    footprint::bytes(vertices as u64, arcs as u64) - footprint::BINS + 4 * (most_awaited as u64 + 1)
}

/// Vertices by falling priority, cut into batches.
struct Stage {
    vertices: Vec<u32>,
    cuts: Vec<Range<usize>>,
}

impl Stage {
    fn batches(&self) -> impl Iterator<Item = &[u32]> {
        self.cuts.iter().map(|cut| &self.vertices[cut.clone()])
    }
}

struct Job<'a> {
    graph: &'a Adjacency,
    priorities: Vec<u64>,
    /// How many neighbours outrank each vertex.
    awaited: Vec<u32>,
    /// Each vertex's number in its batch.
    numbers: Vec<AtomicU32>,
    /// A colour plus one, or zero.
    states: Vec<AtomicU32>,
}

impl<'a> Job<'a> {
    fn new(graph: &'a Adjacency, ranks: &[u32], salt: u32) -> Self {
        let (numbers, states) = (atomic_zeros(ranks.len()), atomic_zeros(ranks.len()));
        let mut job = Self {
            graph,
            priorities: order::priorities(ranks, salt),
            awaited: Vec::new(),
            numbers,
            states,
        };
        job.awaited =
            job.all_vertices().map(|vertex| job.outranking(vertex).count() as u32).collect();
        job
    }

    fn all_vertices(&self) -> impl IndexedParallelIterator<Item = u32> + use<> {
        (0..self.graph.vertex_count() as u32).into_par_iter().with_min_len(CPU_TASK)
    }

    fn outranking(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let own = self.priorities[vertex as usize];
        self.graph
            .neighbours(vertex)
            .iter()
            .copied()
            .filter(move |&end| self.priorities[end as usize] > own)
    }

    /// The vertices whose colours another part's depend on.
    fn boundary(&self, partition: &Partition) -> AtomicBits {
        let boundary = AtomicBits::zeros(self.graph.vertex_count());
        self.all_vertices().for_each_init(Vec::new, |reached, vertex| {
            reached.extend(
                self.outranking(vertex).filter(|&end| partition.of(end) != partition.of(vertex)),
            );
            while let Some(vertex) = reached.pop() {
                if !boundary.get(vertex as usize) {
                    boundary.set(vertex as usize);
                    reached
                        .extend(self.outranking(vertex).filter(|&end| !boundary.get(end as usize)));
                }
            }
        });
        boundary
    }

    fn stage(&self, groups: &Groups, group: usize, memory: u64) -> Stage {
        let mut sorted = groups.gather(group, |vertex| [!self.priorities[vertex], vertex as u64]);
        sorted.par_sort_unstable();
        let vertices: Vec<u32> = sorted.iter().map(|entry| entry[1] as u32).collect();
        let mut cuts: Vec<Range<usize>> = Vec::new();
        let (mut arcs, mut most) = (0, 0);
        for (index, &vertex) in vertices.iter().enumerate() {
            let awaited = self.awaited[vertex as usize] as usize;
            (arcs, most) = (arcs + awaited, most.max(awaited));
            match cuts.last_mut() {
                Some(cut) if batch_bytes(cut.len() + 1, arcs, most) <= memory => cut.end += 1,
                _ => {
                    cuts.push(index..index + 1);
                    (arcs, most) = (awaited, awaited);
                }
            }
        }
        Stage { vertices, cuts }
    }

    /// Colours batches that do not depend on each other, from worker `turn` on.
    fn color(&self, team: &Team, turn: usize, batches: &[&[u32]]) -> Result<()> {
        let (memory, host) = (team.memory(), Device::Cpu(Budget::new(u64::MAX)));
        let color = |device: &Device, task: usize| {
            let lists = self.lists(batches[task - turn]);
            // A hub that awaits more neighbours than a worker holds is a batch alone, for the host.
            let is_too_large = lists.vertex_count() == 1
                && batch_bytes(1, lists.arc_count(), lists.arc_count()) > memory;
            let device = if is_too_large { &host } else { device };
            let colored = Solver::upload(device, &lists)?.solve(Order::ByNumber, 0)?;
            Ok(Payload::default().with(&colored.colors))
        };
        for (batch, mut result) in batches.iter().zip(team.map(turn..turn + batches.len(), &color)?)
        {
            let colors: Vec<u32> = result.take();
            let colored = batch.par_iter().rev().zip(colors).with_min_len(CPU_TASK);
            colored.for_each(|(&vertex, color)| {
                self.states[vertex as usize].store(color + 1, Relaxed)
            });
        }
        Ok(())
    }

    /// The batch as a graph of its own, numbered by rising priority.
    fn lists(&self, batch: &[u32]) -> Adjacency {
        let number = |(number, &vertex): (usize, &u32)| {
            self.numbers[vertex as usize].store(number as u32, Relaxed);
            self.awaited[vertex as usize] as usize
        };
        let lengths: Vec<usize> =
            batch.par_iter().rev().enumerate().with_min_len(CPU_TASK).map(number).collect();
        // No vertex is pushed past the most that any awaits, so that colour stands for all above it.
        let last_color = lengths.iter().max().map_or(0, |&most| most as u32);
        Adjacency::batch(lengths, last_color + 1, |number, list| {
            for end in self.outranking(batch[batch.len() - 1 - number]) {
                list(match self.states[end as usize].load(Relaxed) {
                    0 => self.numbers[end as usize].load(Relaxed),
                    state => batch.len() as u32 + last_color.min(state - 1),
                });
            }
        })
    }
}
