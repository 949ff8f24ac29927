//! Constants that set the speed of searches by sketches. None of them changes an exact answer.

use crate::points::tuning::SearchTuning;

// Those of the trial and of the cells do decide which pairs an approximate search looks at.

pub const LEAST_SKETCHED_POINTS: usize = 4096;
/// The trial holds so many points of a sample against all others of it.
pub const TRIED_POINTS: usize = 32;
pub const POINTS_PER_TRIAL_POINT: usize = 32;
pub const MOST_TRIAL_POINTS: usize = 2048;
/// Rounding may cost a point so many exact keys, and one more for each so many points.
pub const FREE_KEYS: usize = 256;
pub const PAIRS_PER_KEY: usize = 256;
/// Tiles are faster if they leave fewer than one pair in this many.
pub const TILES_PAY_ONE_IN: usize = 8;

pub fn most_cells(points: usize) -> usize {
    4 * points.isqrt()
}
pub const SAMPLES_PER_CELL: usize = 32;
pub const CELL_ROUNDS: usize = 5;

/// A stage ends this many times as far on as the one before.
pub const STAGE_GROWTH: usize = 3;
/// The hits that are gathered before their points take them.
pub const MOST_GPU_HITS: usize = 1 << 26;
pub const MOST_CPU_HITS: usize = 1 << 23;
/// More room than this for hits would be better spent on points.
pub const ROOMY_SHORTLIST_BYTES: u64 = 4 << 30;
pub const EXPECTED_PROBES: usize = 32;
/// A band of rows is cut short enough for a cache, and for so many meetings to share out.
pub const MOST_BAND_BYTES: usize = 3 << 20;
pub const LEAST_MEETINGS: usize = 4096;
/// The pairs between two looks at whether the search is cancelled.
pub const GPU_LAUNCH_PAIRS: u64 = 1 << 36;
pub const CPU_LAUNCH_PAIRS: u64 = 1 << 30;
pub const LEAST_BLOCK_POINTS: u64 = 512;

/// The longest lists that one search fills in the host's memory, in places.
pub const HOST_BATCH_PLACES: usize = 1 << 28;

/// A search passes all points whatever its bounds, so it takes one pass, and keeps enough for later rounds.
pub const OF_SKETCHES: SearchTuning =
    SearchTuning { k: SearchTuning::TILES_K, reach: 1.5, most_branches: u32::MAX, passes: &[1] };

/// The products of bytes that a GPU's multiprocessor and a CPU's thread make in a second.
pub const MULTIPROCESSOR_RATE: f64 = 2.5e12;
pub const THREAD_RATE: f64 = 6e10;
/// A search that would take longer than this says so.
pub const LONG_SECONDS: f64 = 120.0;
