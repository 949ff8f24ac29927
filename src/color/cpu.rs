//! The CPU back end.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::tuning::CPU_TASK;
use super::{Adjacency, Order, Ranking, cpu_peel, footprint, order};
use crate::Result;
use crate::device::{Budget, Reservation};
use crate::model::atomic_zeros;

pub struct Solver {
    pub ranks: Vec<u32>,
    pub colors: Vec<u32>,
    salt: u32,
    _memory: Reservation,
}

impl Solver {
    pub fn new(budget: &Budget, graph: &Adjacency) -> Result<Self> {
        let bytes = footprint::bytes(graph.vertex_count() as u64, graph.arc_count() as u64);
        let bytes = if graph.is_whole() {
            bytes
        } else {
            bytes - footprint::BINS + 4 * u64::from(graph.known_colors())
        };
        Ok(Self { ranks: Vec::new(), colors: Vec::new(), salt: 0, _memory: budget.reserve(bytes)? })
    }

    pub fn rank(&mut self, graph: &Adjacency, order: Order, salt: u32) -> Ranking {
        let ranking;
        (self.ranks, ranking) = ranks(graph, order);
        self.salt = salt;
        ranking
    }

    pub fn color(&mut self, graph: &Adjacency) {
        let vertices = graph.vertex_count();
        let mut priorities = order::priorities(&self.ranks, self.salt);
        priorities.resize(vertices + graph.known_colors() as usize, 0);
        let mut states: Vec<AtomicU32> = atomic_zeros(vertices);
        states.extend((1..=graph.known_colors()).map(AtomicU32::new));

        let painter = || Painter {
            graph,
            priorities: &priorities,
            states: &states,
            path: Vec::new(),
            seen_by: Vec::new(),
        };
        (0..vertices as u32)
            .into_par_iter()
            .with_min_len(CPU_TASK)
            .for_each_init(painter, Painter::color);
        self.colors =
            states.into_iter().take(vertices).map(|state| state.into_inner() - 1).collect();
    }
}

pub fn ranks(graph: &Adjacency, order: Order) -> (Vec<u32>, Ranking) {
    match order {
        Order::SmallestLast(peeling) => cpu_peel::peel(graph, peeling),
        Order::LargestFirst => (graph.degrees().collect(), Ranking::default()),
        Order::Given(ranks) => (ranks.to_vec(), Ranking::default()),
        Order::ByNumber => ((0..graph.vertex_count() as u32).collect(), Ranking::default()),
    }
}

/// A state is a colour plus one.
const OPEN: u32 = 0;

/// Jones-Plassmann without waiting: a thread that meets an open neighbour of higher priority
/// colours that one first. Two threads may colour one vertex, and then give it the same colour.
struct Painter<'a> {
    graph: &'a Adjacency,
    priorities: &'a [u64],
    states: &'a [AtomicU32],
    /// Vertices that wait for the next one, each with how many of its neighbours are settled.
    path: Vec<(u32, usize)>,
    /// For each state, the last vertex that saw it on a neighbour.
    seen_by: Vec<u32>,
}

impl Painter<'_> {
    fn state(&self, vertex: u32) -> u32 {
        self.states[vertex as usize].load(Relaxed)
    }

    fn color(&mut self, start: u32) {
        self.path.push((start, 0));
        while let Some((vertex, settled)) = self.path.pop() {
            if self.state(vertex) != OPEN {
                continue;
            }
            let (ends, own) = (self.graph.neighbours(vertex), self.priorities[vertex as usize]);
            let goes_first =
                |&end: &u32| (self.state(end) == OPEN) & (self.priorities[end as usize] > own);
            match ends[settled..].iter().position(goes_first) {
                Some(index) => {
                    self.path.extend([(vertex, settled + index + 1), (ends[settled + index], 0)])
                }
                None => self.first_fit(vertex, ends),
            }
        }
    }

    fn first_fit(&mut self, vertex: u32, ends: &[u32]) {
        // No state past the degree plus one can matter.
        let beyond = ends.len() + 2;
        if self.seen_by.len() <= beyond {
            self.seen_by.resize(beyond + 1, u32::MAX);
        }
        for &end in ends {
            let state = self.state(end) as usize;
            self.seen_by[state.min(beyond)] = vertex;
        }
        let free =
            (1..beyond).find(|&state| self.seen_by[state] != vertex).expect("a colour is free");
        self.states[vertex as usize].store(free as u32, Relaxed);
    }
}
