//! An estimate of the host memory that searches take.

use super::footprint::Footprint;
use super::{Space, tuning};
use crate::engine::Team;

#[derive(Clone, Copy)]
pub struct ListLengths {
    /// Of the list that each point keeps.
    pub kept: usize,
    /// Of those that are held for a batch of points at a time.
    pub longest: usize,
}

impl ListLengths {
    pub fn of_tree(min_samples: usize) -> Self {
        let kept = if min_samples <= tuning::LONGEST_KEPT_FOR_CORES { min_samples } else { 0 };
        Self { kept: kept.max(tuning::MANY_DIMENSIONS_K), longest: min_samples }
    }
}

/// About what this process's workers take of the host's memory for a search. The result is not counted.
pub fn host_bytes(team: &Team, space: &Space, lengths: ListLengths, queries: usize) -> u64 {
    // A place of a list is held by its traveller, as a reply, and on its way between the two.
    const BYTES_PER_PLACE: f64 = 64.0;
    let (count, k) = (f64::from(space.count()), lengths.kept.min(space.count() as usize) as f64);
    let whole = Footprint::of_team(space, team).bytes(space.count(), 28 * k as u64 + 160);
    let workers = if team.is_one_process() { team.size() as u64 } else { 1 };
    let on_cpu = if team.device().is_gpu() { 0 } else { team.memory().saturating_mul(workers) };
    let domains = whole.div_ceil(team.memory().max(1)).max(team.size() as u64) as f64;
    if domains == 1.0 && queries == 0 {
        return on_cpu;
    }
    // The share of the points that have their `k`-th neighbour beyond a border.
    let axes = if space.has_few_axes() { space.axes() as f64 } else { f64::INFINITY };
    let share = (1.5 * axes * (k * domains / count).powf(axes.recip())).min(1.0);
    let travellers = share * count + queries as f64;
    let batched = (share * count * lengths.longest as f64)
        .min((tuning::TOURING_PLACES as u64 * workers) as f64);
    let of_travellers = 96.0 * travellers + BYTES_PER_PLACE * batched.max(travellers * k);
    on_cpu.saturating_add((count * (2 * space.row_bytes() + 64) as f64 + of_travellers) as u64)
}
