//! Moves vertices out of parts that are too heavy, at the least cost to the cut.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::assignment::{Assignment, Move};
use crate::graph::Graph;
use crate::load::Limits;
use crate::tuning::REBALANCE_ROUNDS;

pub fn rebalance(graph: &Graph, assignment: &mut Assignment, limits: Limits) {
    for _ in 0..REBALANCE_ROUNDS {
        if assignment.heaviest() <= limits.wanted || !shed_to_neighbours(graph, assignment, limits)
        {
            break;
        }
    }
    for _ in 0..REBALANCE_ROUNDS {
        if assignment.heaviest() <= limits.tolerated || !shed_to_lightest(graph, assignment, limits)
        {
            break;
        }
    }
}

/// Whether a move leaves both parts lighter than the heavier was. The receiver may end up over
/// the limit, and then passes load on in the next round.
fn evens_out(graph: &Graph, assignment: &Assignment, vertex: u32, to: u32) -> bool {
    assignment.load_of(to) + graph.loads[vertex as usize] < own_part_load(assignment, vertex)
}

fn own_part_load(assignment: &Assignment, vertex: u32) -> u64 {
    assignment.load_of(assignment.part_of(vertex))
}

/// Puts first the vertices that shed most load for each cut edge they add.
fn sort_cheapest_first(graph: &Graph, moves: &mut [Move]) {
    moves.par_sort_unstable_by_key(|step| {
        let load = graph.loads[step.vertex as usize];
        // Floats that are not negative order as their bits do.
        let loss_per_load = ((-step.gain).max(0) as f32 / load as f32).to_bits();
        (loss_per_load, Reverse(step.gain), Reverse(load), step.vertex)
    });
}

/// Returns whether anything moved.
fn shed_to_neighbours(graph: &Graph, assignment: &mut Assignment, limits: Limits) -> bool {
    let mut moves: Vec<Move> = assignment
        .best_moves(
            graph,
            |vertex| own_part_load(assignment, vertex) > limits.wanted,
            |vertex, to| evens_out(graph, assignment, vertex, to),
        )
        .collect();
    sort_cheapest_first(graph, &mut moves);
    let mut moved = false;
    for Move { vertex, to, .. } in moves {
        if own_part_load(assignment, vertex) > limits.wanted
            && evens_out(graph, assignment, vertex, to)
        {
            assignment.move_vertex(graph, vertex, to);
            moved = true;
        }
    }
    moved
}

/// For stars, separate components and parts hemmed in by full ones. Returns whether anything
/// moved.
fn shed_to_lightest(graph: &Graph, assignment: &mut Assignment, limits: Limits) -> bool {
    let departure = |vertex: u32| {
        let home = assignment.part_of(vertex);
        let inner = graph.neighbours(vertex).filter(|a| assignment.part_of(a.0) == home);
        let inner_weight: i64 = inner.map(|(_, weight)| i64::from(weight)).sum();
        Move { vertex, to: home, gain: -inner_weight }
    };
    let mut departures: Vec<Move> = (graph.vertices().into_par_iter())
        .filter(|&vertex| own_part_load(assignment, vertex) > limits.tolerated)
        .map(departure)
        .collect();
    sort_cheapest_first(graph, &mut departures);

    let mut by_load: BTreeSet<(u64, u32)> =
        assignment.part_loads.iter().copied().zip(0..).collect();
    let mut moved = false;
    for Move { vertex, .. } in departures {
        let &(_, lightest) = by_load.first().expect("there is at least one part");
        if own_part_load(assignment, vertex) > limits.tolerated
            && evens_out(graph, assignment, vertex, lightest)
        {
            let changed = [assignment.part_of(vertex), lightest];
            for part in changed {
                by_load.remove(&(assignment.load_of(part), part));
            }
            assignment.move_vertex(graph, vertex, lightest);
            by_load.extend(changed.map(|part| (assignment.load_of(part), part)));
            moved = true;
        }
    }
    moved
}
