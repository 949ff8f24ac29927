//! The device memory that searches take, on either back end.

use super::kernels::TILE;
use super::tiles::gpu_bytes_per_point;
use super::{Space, tuning};
use crate::engine::Team;

#[derive(Clone, Copy)]
pub struct Footprint {
    /// For an index and one set of visitors.
    pub fixed: u64,
    /// For a point in an index or among its visitors, while that is made and afterwards.
    pub per_point: u64,
}

impl Footprint {
    pub fn of(space: &Space, is_gpu: bool) -> Self {
        let (row, dimensions) = (space.row_bytes(), space.dimensions());
        let of_tree = (4096 + size_of_val(&*space.sides) * 2 + 96 * row, row * 5 / 2 + 32);
        let packed = if is_gpu { gpu_bytes_per_point(space) } else { 4 * space.axes() + 4 };
        let padding = if is_gpu { 2 * TILE * packed + 8 * dimensions + 8192 } else { 1024 };
        let of_tiles = (padding, (row + packed) * 5 / 4 + 2 * dimensions + 80);
        let (fixed, per_point) = match space.axes() {
            1..=tuning::SURE_TREE_DIMENSIONS => of_tree,
            // Few points stay in their tree, so they need no padding.
            _ if space.has_few_axes() => (of_tree.0, of_tree.1.max(of_tiles.1 + 16)),
            _ => of_tiles,
        };
        Self { fixed: fixed as u64, per_point: per_point as u64 }
    }

    /// With `more` for each point. An eighth is left for batches of queries.
    pub fn whole(self, space: &Space, more: u64) -> u64 {
        const MOST_POINTS: u32 = 1 << 30;
        let bytes = self.fixed.saturating_add(
            u64::from(space.count()).saturating_mul(self.per_point.saturating_add(more)),
        );
        if space.count() > MOST_POINTS { u64::MAX } else { bytes.saturating_add(bytes / 7) }
    }

    /// The points of a block, and the visitors with lists of `k` that fit beside it.
    pub fn block_and_visitors(self, memory: u64, points: usize, k: usize) -> (usize, usize) {
        let room = (memory - memory / 8).saturating_sub(self.fixed);
        let block = (room / 2 / (self.per_point + 24)).min(points as u64).min(1 << 30);
        let visitors =
            (room - block * (self.per_point + 24)) / (self.per_point + 40 + 12 * k as u64);
        (block as usize, visitors.min(1 << 24) as usize)
    }

    /// The least memory for one of each.
    pub fn least(self, k: usize) -> u64 {
        (self.fixed + 2 * (self.per_point + 40 + 12 * k as u64)) * 8 / 7 + 8
    }
}

/// Whether a worker like this one holds all the points at once.
pub fn fits(team: &Team, space: &Space) -> bool {
    space.is_matrix()
        || Footprint::of(space, team.device().is_gpu()).whole(space, 0) <= team.memory()
}
