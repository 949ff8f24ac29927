//! The device memory that searches take, on either back end.

use super::inverted::BYTES_PER_ENTRY;
use super::kernels::{RowScale, TILE};
use super::tiles::gpu_bytes_per_point;
use super::{Space, tuning};
use crate::engine::Team;

const MOST_POINTS: u32 = 1 << 30;
/// Of the lists of one batch of visitors.
const MOST_PLACES: u64 = 1 << 26;

#[derive(Clone, Copy)]
pub struct Footprint {
    /// For an index and one set of visitors.
    pub fixed: u64,
    /// For a point in an index or among its visitors, while that is made and afterwards.
    pub per_point: u64,
}

impl Footprint {
    pub fn of(space: &Space, is_gpu: bool) -> Self {
        Self::new(space, is_gpu, false)
    }

    fn new(space: &Space, is_gpu: bool, is_domain: bool) -> Self {
        if let Some(entries) = &space.entries {
            let per_point = (BYTES_PER_ENTRY * entries.mean_length + 96) as u64;
            return Self { fixed: 4096, per_point };
        }
        let (row, dimensions) = (space.row_bytes(), space.dimensions());
        let of_tree = (4096 + size_of_val(&*space.sides) * 2 + 96 * row, row * 5 / 2 + 32);
        let packed = if is_gpu { gpu_bytes_per_point(space) } else { 4 * space.axes() + 4 };
        let padding = if is_gpu { 2 * TILE * packed + 8 * dimensions + 8192 } else { 1024 };
        let scale = space.pending_scales().map_or(0, |_| size_of::<RowScale>());
        let of_tiles = (padding, (row + scale + packed) * 5 / 4 + 2 * dimensions + 80);
        let (fixed, per_point) = match space.axes() {
            axes @ 1.. if axes <= tuning::sure_tree_dimensions(is_domain) => of_tree,
            // Few points stay in their tree, so they need no padding.
            _ if space.has_few_axes() => (of_tree.0, of_tree.1.max(of_tiles.1 + 16)),
            _ => of_tiles,
        };
        Self { fixed: fixed as u64, per_point: per_point as u64 }
    }

    /// Every rank must cut alike, whatever its device.
    pub fn of_domains(space: &Space, team: &Team) -> Self {
        let [cpu, gpu] = [false, true].map(|is_gpu| Self::new(space, is_gpu, true));
        if team.has_gpus() {
            Self { per_point: gpu.per_point.max(cpu.per_point), ..gpu }
        } else {
            cpu
        }
    }

    /// With `more` for each point. An eighth is left for batches of queries.
    pub fn bytes(self, points: u32, more: u64) -> u64 {
        let each = self.per_point.saturating_add(more);
        let bytes = self.fixed.saturating_add(u64::from(points).saturating_mul(each));
        bytes.saturating_add(bytes / 7)
    }

    /// The same, but more than any device has if one index cannot take the points.
    pub fn whole(self, space: &Space, more: u64) -> u64 {
        if space.count() > MOST_POINTS { u64::MAX } else { self.bytes(space.count(), more) }
    }

    /// What a domain takes while it serves visitors, with its ids and labels.
    pub fn labelled(self, points: usize) -> u64 {
        self.fixed / 2 + points as u64 * (self.per_point + 40)
    }

    /// A domain's point leaves room for a visitor, where `more` is not in use.
    fn per_member(self, more: u64) -> u64 {
        self.per_point + 4 + more.max(36 + self.per_point)
    }

    /// A visitor has its traveller, its row, its list and its replies, each perhaps on its way twice.
    fn per_visitor(self, k: usize) -> u64 {
        2 * self.per_point + 128 + 48 * k as u64
    }

    /// What is left for visitors in any case: the least batch, twice over.
    fn for_visitors(self, k: usize, workers: usize) -> u64 {
        2 * (workers as u64 + 1) * self.per_visitor(k)
    }

    /// The least memory for a domain of one point, and its visitors with lists of `k`.
    pub fn least(self, more: u64, k: usize, workers: usize) -> u64 {
        (self.fixed + self.per_member(more) + self.for_visitors(k, workers)) * 8 / 7 + 8
    }

    /// The points of a domain in `memory`, which is no less than [`Self::least`].
    pub fn domain(self, memory: u64, more: u64, k: usize, workers: usize) -> usize {
        let room = memory - memory / 8 - self.fixed - self.for_visitors(k, workers);
        (room / self.per_member(more)).min(MOST_POINTS.into()) as usize
    }

    /// The visitors with lists of `k` that search together, in what is `spare` beside a domain.
    pub fn visitors(self, spare: u64, k: usize) -> usize {
        let room = spare.saturating_sub(self.fixed / 2) / 2;
        (room / self.per_visitor(k)).min(MOST_PLACES / k as u64).max(1) as usize
    }

    /// The travellers whose destinations are chosen together, in the same memory, and how many of those
    /// are on the device at a time. That is all of them, or whole words of flags.
    pub fn routed(self, spare: u64, workers: usize) -> (usize, usize) {
        let room = spare.saturating_sub(self.fixed / 2) / 3;
        let fitting = |bytes_each: u64| (room / bytes_each).clamp(1, MOST_PLACES) as usize;
        match fitting(self.per_point / 2 + 32 + 4 * workers as u64) {
            few @ ..64 => (few, few),
            loaded => (fitting(5 * workers as u64), loaded / 64 * 64),
        }
    }
}

/// Whether a worker like this one holds all the points at once.
pub fn fits(team: &Team, space: &Space) -> bool {
    space.is_matrix()
        || Footprint::of(space, team.device().is_gpu()).whole(space, 0) <= team.memory()
}
