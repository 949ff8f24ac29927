//! Lowers the cut by moving boundary vertices in rounds, after Jet (Gilbert et al.). Moves that
//! lose a little are tried too, since together they often gain; the best round is kept.

use std::cmp::Reverse;

use rayon::iter::repeat_n;
use rayon::prelude::*;

use crate::assignment::{Assignment, Move};
use crate::graph::Graph;
use crate::hash::hash;
use crate::load::Limits;
use crate::tuning::{
    FRUITLESS_ROUNDS, REFINE_ARCS, REFINE_ROUNDS, TASK_VERTICES, TOLERATED_LOSS_PERCENT,
};

/// Never raises the cut, and never fills a part beyond its limits.
pub fn refine(graph: &Graph, assignment: &mut Assignment, limits: Limits) {
    // Filled in parallel: zeroed pages would otherwise be faulted in by the serial steps.
    let mut just_moved: Vec<bool> = repeat_n(false, graph.loads.len()).collect();
    let mut turn: Vec<u32> = repeat_n(0, graph.loads.len()).collect();
    let mut last_round: Vec<u32> = Vec::new();
    let mut undo_to_best = Vec::new();
    let (mut gain_since_best, mut fruitless_rounds, mut visits) = (0, 0, 0);

    for round in 0..REFINE_ROUNDS {
        let proposals = propose(graph, assignment, limits, &just_moved, round);
        let moves = confirm(graph, assignment, &proposals, &mut turn);
        if moves.is_empty() && last_round.is_empty() {
            break;
        }
        last_round.drain(..).for_each(|vertex| just_moved[vertex as usize] = false);
        for Move { vertex, to, .. } in moves {
            if assignment.has_room(graph, vertex, to, limits) {
                undo_to_best.push((vertex, assignment.part_of(vertex)));
                gain_since_best += assignment.move_vertex(graph, vertex, to);
                just_moved[vertex as usize] = true;
                last_round.push(vertex);
            }
        }

        fruitless_rounds = if gain_since_best > 0 { 0 } else { fruitless_rounds + 1 };
        if gain_since_best >= 0 {
            gain_since_best = 0;
            undo_to_best.clear();
        }
        let boundary = assignment.boundary.par_iter().with_min_len(TASK_VERTICES);
        visits += boundary.map(|&vertex| graph.adjacency.neighbours(vertex).len()).sum::<usize>();
        let most_visits = REFINE_ARCS.max(graph.adjacency.edge_count());
        if fruitless_rounds == FRUITLESS_ROUNDS || visits > most_visits {
            break;
        }
    }
    for (vertex, part) in undo_to_best.into_iter().rev() {
        assignment.move_vertex(graph, vertex, part);
    }
}

/// Promising moves, best first. A vertex rests for a round after moving, or it would move back.
fn propose(
    graph: &Graph,
    assignment: &Assignment,
    limits: Limits,
    just_moved: &[bool],
    round: usize,
) -> Vec<Move> {
    let fits = |vertex, to| assignment.has_room(graph, vertex, to, limits);
    let mut proposals: Vec<Move> = assignment
        .best_moves(graph, |vertex| !just_moved[vertex as usize], fits)
        .filter(|step| -100 * step.gain <= TOLERATED_LOSS_PERCENT * step.inner_weight)
        .collect();
    let draw = |vertex: u32| hash((round as u64) << 32 | u64::from(vertex));
    proposals.par_sort_unstable_by_key(|step| (Reverse(step.gain), draw(step.vertex), step.vertex));
    proposals
}

/// The proposals that lose nothing if all those before them are carried out. `turn` is scratch,
/// zero before and after; meanwhile it holds each proposing vertex's position from 1.
fn confirm(
    graph: &Graph,
    assignment: &Assignment,
    proposals: &[Move],
    turn: &mut [u32],
) -> Vec<Move> {
    (1..).zip(proposals).for_each(|(position, step)| turn[step.vertex as usize] = position);
    let loses_nothing = |step: &Move| {
        let (from, own_turn) = (assignment.part_of(step.vertex), turn[step.vertex as usize]);
        let gain = |(other, weight): (u32, u32)| {
            let part = match turn[other as usize] {
                earlier if (1..own_turn).contains(&earlier) => proposals[earlier as usize - 1].to,
                _ => assignment.part_of(other),
            };
            i64::from(weight) * (i64::from(part == step.to) - i64::from(part == from))
        };
        graph.adjacency.neighbours(step.vertex).map(gain).sum::<i64>() >= 0
    };
    let moves =
        proposals.par_iter().with_min_len(TASK_VERTICES).copied().filter(loses_nothing).collect();
    proposals.iter().for_each(|step| turn[step.vertex as usize] = 0);
    moves
}
