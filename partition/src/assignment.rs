//! A partition, with its loads and boundary kept up to date as vertices move.

use rayon::prelude::*;

use crate::graph::Graph;
use crate::load::Limits;
use crate::tuning::{ALIKE_SHARES, MOST_MOVABLE_DEGREE, TASK_VERTICES};

pub struct Assignment {
    pub part: Vec<u32>,
    pub part_loads: Vec<u64>,
    part_sizes: Vec<u64>,
    /// Every vertex with a neighbour in another part, and perhaps some that no longer have one.
    boundary: Vec<u32>,
    in_boundary: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub vertex: u32,
    pub to: u32,
    /// By how much the cut falls if no other vertex moves.
    pub gain: i64,
}

impl Assignment {
    pub fn new(graph: &Graph, part: Vec<u32>, parts: u32) -> Self {
        let (mut part_loads, mut part_sizes) = (vec![0; parts as usize], vec![0; parts as usize]);
        for (vertex, &part) in graph.vertices().zip(&part) {
            part_loads[part as usize] += graph.loads[vertex as usize];
            part_sizes[part as usize] += u64::from(graph.sizes[vertex as usize]);
        }
        let on_boundary = |vertex: u32| {
            let is_foreign = |(other, _)| part[other as usize] != part[vertex as usize];
            graph.neighbours(vertex).any(is_foreign)
        };
        let vertices = graph.vertices().into_par_iter();
        let in_boundary: Vec<bool> = vertices.clone().map(on_boundary).collect();
        let boundary = vertices.filter(|&vertex| in_boundary[vertex as usize]).collect();
        Self { part, part_loads, part_sizes, boundary, in_boundary }
    }

    pub fn part_of(&self, vertex: u32) -> u32 {
        self.part[vertex as usize]
    }

    pub fn load_of(&self, part: u32) -> u64 {
        self.part_loads[part as usize]
    }

    pub fn heaviest(&self) -> u64 {
        self.part_loads.iter().copied().max().unwrap_or(0)
    }

    /// Whether each part is within both limits, or its load and size are so alike that evening
    /// out one will even out the other.
    pub fn sizes_suit_loads(&self, limits: Limits) -> bool {
        let Some(most_size) = limits.size else { return true };
        self.part_sizes.iter().zip(&self.part_loads).all(|(&size, &load)| {
            let fullness = [size as f64 / most_size as f64, load as f64 / limits.wanted as f64];
            fullness.iter().all(|&share| share <= 1.0)
                || (fullness[0] / fullness[1] - 1.0).abs() <= ALIKE_SHARES
        })
    }

    pub fn move_vertex(&mut self, graph: &Graph, vertex: u32, to: u32) {
        let from = std::mem::replace(&mut self.part[vertex as usize], to);
        self.part_loads[from as usize] -= graph.loads[vertex as usize];
        self.part_loads[to as usize] += graph.loads[vertex as usize];
        self.part_sizes[from as usize] -= u64::from(graph.sizes[vertex as usize]);
        self.part_sizes[to as usize] += u64::from(graph.sizes[vertex as usize]);
        self.add_to_boundary(vertex);
        for (other, _) in graph.neighbours(vertex) {
            if self.part_of(other) == from {
                self.add_to_boundary(other);
            }
        }
    }

    fn add_to_boundary(&mut self, vertex: u32) {
        if !std::mem::replace(&mut self.in_boundary[vertex as usize], true) {
            self.boundary.push(vertex);
        }
    }

    /// For each boundary vertex that `may_leave`, its best move to a neighbouring part that it
    /// `may_enter`, if there is one.
    pub fn best_moves(
        &self,
        graph: &Graph,
        may_leave: impl Fn(u32) -> bool + Send + Sync,
        may_enter: impl Fn(u32, u32) -> bool + Send + Sync,
    ) -> impl ParallelIterator<Item = Move> {
        let best_move = move |foreign: &mut Vec<(u32, i64)>, &vertex: &u32| {
            if !may_leave(vertex) {
                return None;
            }
            let neighbours = graph.neighbours(vertex);
            if neighbours.len() > MOST_MOVABLE_DEGREE {
                return None;
            }
            let mut inner_weight = 0;
            foreign.clear();
            for (other, weight) in neighbours {
                match self.part_of(other) {
                    part if part == self.part_of(vertex) => inner_weight += i64::from(weight),
                    part => foreign.push((part, weight.into())),
                }
            }
            foreign.sort_unstable();
            let (weight, to) = (foreign.chunk_by(|a, b| a.0 == b.0))
                .filter(|arcs| may_enter(vertex, arcs[0].0))
                .map(|arcs| (arcs.iter().map(|arc| arc.1).sum::<i64>(), arcs[0].0))
                .max()?;
            Some(Move { vertex, to, gain: weight - inner_weight })
        };
        let boundary = self.boundary.par_iter().with_min_len(TASK_VERTICES);
        boundary.map_init(Vec::new, best_move).flatten_iter()
    }
}
