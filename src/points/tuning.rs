//! Constants that set the speed. None of them changes an answer.

/// The most dimensions in which each back end uses a spatial tree.
pub const CPU_TREE_DIMENSIONS: usize = 12;
pub const GPU_TREE_DIMENSIONS: usize = 4;

pub const FEW_DIMENSIONS_K: usize = 7;
pub const MANY_DIMENSIONS_K: usize = 16;

/// Longer lists than this are not kept for the tree, and give only the core distances.
pub const LONGEST_KEPT_FOR_CORES: usize = 64;

/// Neighbours that a repeated search keeps in many dimensions, for the rounds after its own.
pub const REPAIR_K: usize = 4;
/// Rounds go on without searching while at least one component in this many is proven.
pub const PROVEN_ONE_IN: usize = 4;
/// In few dimensions, one in this many points searches first, to give the others a bound.
pub const SCOUT_ONE_IN: usize = 32;
/// A bounded search reaches this far past its component's best key, so that its result lasts.
pub const REACH: f64 = 2.0;

/// Longer lists are heaps while they are searched for.
pub const LONGEST_SORTED: usize = 48;
/// Lists that are wanted only for their last key are found this many places at a time.
pub const CORE_BATCH_PLACES: usize = 1 << 26;

pub const MOST_BATCH_QUERIES: usize = 1 << 24;
/// The tiles on a GPU keep a bit for each of this many queries and each point of a stage.
pub const MOST_TILED_QUERIES: usize = 1 << 18;
pub const MOST_STAGE_TILES: usize = 256;
/// A stage is this many times as long as all before it.
pub const STAGE_GROWTH: usize = 2;

/// Exact keys take this many waves of blocks: few enough that a warp averages over several queries,
/// and enough to even out the multiprocessors.
pub const REFINE_WAVES: usize = 8;

/// Points sampled for the scale of the tiles, and for the quantiles of the curve.
pub const SAMPLES: usize = 4096;

pub const CPU_LEAF: usize = 16;
/// Queries and points that the CPU compares at a time, both within the second-level cache.
pub const CPU_TILE_QUERIES: usize = 64;
pub const CPU_TILE_BYTES: usize = 24 << 10;
pub const CPU_TASK: usize = 1 << 12;
