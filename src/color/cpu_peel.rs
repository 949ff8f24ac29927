//! Priority allocation on rayon: the rounds of kernels/color/peel.cuh.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::order::{self, BUMP_EVERY};
use super::predict::{DEGREE_BINS, Histogram, degree_bin};
use super::tuning::{self, CPU_TASK};
use super::{Adjacency, Peeling, Ranking};
use crate::model::{Bits, atomic_zeros};

const REMOVED: u32 = u32::MAX;

/// Returns each vertex's rank.
pub fn peel(graph: &Adjacency, peeling: Peeling) -> (Vec<u32>, Ranking) {
    let Ok(mut ranking) = Ranking::begin(peeling.theta, || Ok::<_, Infallible>(histogram(graph)));
    let shift = order::round_shift(ranking.theta, peeling.bumping);
    let left: Vec<AtomicU32> = graph.degrees().map(AtomicU32::new).collect();
    let mut peel = Peel {
        graph,
        left,
        ranks: atomic_zeros(graph.vertex_count()),
        horizon: 0,
        listed: Vec::new(),
    };

    let (mut theta, mut level, mut least) = (ranking.theta, 0, REMOVED);
    let mut remaining = graph.vertex_count() as u64;
    let mut remaining_at_bump = remaining;
    while remaining > 0 {
        if peel.listed.is_empty() {
            least = peel
                .left
                .par_iter()
                .with_min_len(CPU_TASK)
                .map(|left| left.load(Relaxed))
                .min()
                .unwrap_or(0);
        }
        level = level.max(least);
        let threshold = least.saturating_add(theta).min(REMOVED - 1);
        if peel.listed.is_empty() || threshold > peel.horizon {
            peel.list_up_to(tuning::horizon(threshold).min(REMOVED - 1));
        }
        let (removed, least_kept) =
            peel.remove(least, threshold, order::first_rank(ranking.rounds, shift));
        least = least_kept.min(peel.decrement_neighbours(&removed));

        remaining -= removed.len() as u64;
        ranking.rounds += 1;
        if peeling.bumping && ranking.rounds % BUMP_EVERY == 0 {
            theta = order::bumped(
                theta,
                ranking.theta,
                level,
                remaining_at_bump - remaining,
                remaining,
            );
            ranking.highest_theta = ranking.highest_theta.max(theta);
            remaining_at_bump = remaining;
        }
    }
    (peel.ranks.into_iter().map(AtomicU32::into_inner).collect(), ranking)
}

fn histogram(graph: &Adjacency) -> Histogram {
    let count = |mut bins: Vec<u32>, degree| {
        bins[degree_bin(degree)] += 1;
        bins
    };
    let parts: Vec<_> = graph.degrees().fold(|| vec![0; DEGREE_BINS], count).collect();
    Histogram {
        in_bin: std::array::from_fn(|bin| parts.iter().map(|bins| bins[bin]).sum()),
        highest_degree: graph.degrees().max().unwrap_or(0),
        arcs: graph.arc_count(),
    }
}

struct Peel<'a> {
    graph: &'a Adjacency,
    /// Remaining degrees.
    left: Vec<AtomicU32>,
    ranks: Vec<AtomicU32>,
    horizon: u32,
    /// Every remaining vertex whose degree is within the horizon.
    listed: Vec<u32>,
}

impl Peel<'_> {
    fn list_up_to(&mut self, horizon: u32) {
        let within =
            Bits::from_fn(self.left.len(), |vertex| self.left[vertex].load(Relaxed) <= horizon);
        (self.horizon, self.listed) = (horizon, within.gather(|vertex| vertex as u32));
    }

    /// Ranks and returns the vertices up to the threshold, with the least degree still listed.
    fn remove(&mut self, least: u32, threshold: u32, first_rank: u32) -> (Vec<u32>, u32) {
        let sort = |vertices: &[u32]| {
            let (mut removed, mut kept, mut least_kept) = (Vec::new(), Vec::new(), REMOVED);
            for &vertex in vertices {
                let left = self.left[vertex as usize].load(Relaxed);
                if left <= threshold {
                    self.left[vertex as usize].store(REMOVED, Relaxed);
                    self.ranks[vertex as usize].store(first_rank + (left - least), Relaxed);
                    removed.push(vertex);
                } else {
                    least_kept = least_kept.min(left);
                    kept.push(vertex);
                }
            }
            (removed, (kept, least_kept))
        };
        let (removed, (kept, least_kept)): (Vec<_>, (Vec<_>, Vec<_>)) =
            self.listed.par_chunks(CPU_TASK).map(sort).unzip();
        self.listed = kept.concat();
        (removed.concat(), least_kept.into_iter().min().unwrap_or(REMOVED))
    }

    /// Returns the least degree that it leaves. Exactly one decrement brings a vertex to the
    /// horizon, and lists it.
    fn decrement_neighbours(&mut self, removed: &[u32]) -> u32 {
        let decrement = |vertices: &[u32]| {
            let (mut reached, mut least) = (Vec::new(), REMOVED);
            for &end in vertices.iter().flat_map(|&vertex| self.graph.neighbours(vertex)) {
                if self.left[end as usize].load(Relaxed) != REMOVED {
                    let left = self.left[end as usize].fetch_sub(1, Relaxed) - 1;
                    least = least.min(left);
                    reached.extend((left == self.horizon).then_some(end));
                }
            }
            (reached, least)
        };
        let typical_degree =
            removed.first().map_or(0, |&vertex| self.graph.neighbours(vertex).len());
        let tasks = removed.par_chunks(CPU_TASK.div_ceil(typical_degree + 1));
        let (reached, least): (Vec<_>, Vec<_>) = tasks.map(decrement).unzip();
        self.listed.extend(reached.into_iter().flatten());
        least.into_iter().min().unwrap_or(REMOVED)
    }
}
