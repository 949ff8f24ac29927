//! An estimate of the host memory that searches take.

use super::footprint::Footprint;
use super::{Indexed, tuning};
use crate::engine::Team;

#[derive(Clone, Copy)]
pub struct ListLengths {
    /// Of the list that each point keeps.
    pub kept: usize,
    /// Of those that are held for a batch of points at a time.
    pub longest: usize,
    /// Whether those that cross a border become edges of a tree.
    pub are_linked: bool,
}

impl ListLengths {
    pub fn of_tree(min_samples: usize) -> Self {
        let kept = if min_samples <= tuning::LONGEST_KEPT_FOR_CORES { min_samples } else { 0 };
        Self { kept: kept.max(tuning::MANY_DIMENSIONS_K), longest: min_samples, are_linked: true }
    }
}

/// About what this process's workers take of the host's memory for a search. The result is not counted.
#[derive(Clone, Copy, Default)]
pub struct HostBytes {
    pub fixed: u64,
    /// For the points near the borders of domains, whose number only the search can tell.
    pub of_travellers: u64,
}

/// For a traveller, with room to grow and the links that it may find.
pub(super) fn bytes_per_traveller(row_bytes: usize, k: usize, is_linked: bool) -> u64 {
    (3 * (40 + row_bytes) / 2 + k * if is_linked { 48 } else { 20 }) as u64
}

pub fn host_bytes(
    team: &Team,
    points: &Indexed,
    lengths: ListLengths,
    queries: usize,
) -> HostBytes {
    let (space, count) = (&points.space, f64::from(points.count()));
    let k = lengths.kept.min(count as usize);
    let whole = Footprint::of_domains(space, team).bytes(points.count(), 24 * k as u64 + 160);
    let workers = if team.is_one_process() { team.size() } else { 1 };
    let on_cpu =
        if team.device().is_gpu() { 0 } else { team.memory().saturating_mul(workers as u64) };
    let domains = whole.div_ceil(team.memory().max(1)).max(team.size() as u64) as f64;
    if domains == 1.0 && queries == 0 {
        return HostBytes { fixed: on_cpu, of_travellers: 0 };
    }
    // The share of the points that have their `k`-th neighbour beyond a border.
    let axes = if space.has_few_axes() { space.axes() as f64 } else { f64::INFINITY };
    let share = (1.5 * axes * (k as f64 * domains / count).powf(axes.recip())).min(1.0);
    let own = workers as f64 / team.size() as f64;
    let each = bytes_per_traveller(space.row_bytes(), k, lengths.are_linked) as f64;
    let longest = if lengths.longest > k { lengths.longest } else { 0 };
    let batched =
        (own * share * count * longest as f64).min((tuning::TOURING_PLACES * workers) as f64);
    let of_points = own * count * (2 * space.row_bytes() + 48) as f64 + 16.0 * batched;
    HostBytes {
        fixed: on_cpu.saturating_add(of_points as u64),
        of_travellers: (own * (share * count + queries as f64) * each) as u64,
    }
}
