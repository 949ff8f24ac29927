//! Constants that may change a partition, never its validity.

/// A graph of up to this many vertices, or this many for each part, and this many edges is partitioned
/// on the host, where no device need be opened. Only levels that small are rebalanced.
pub const HOST_VERTICES: usize = 1 << 16;
pub const HOST_VERTICES_PER_PART: usize = 256;
pub const HOST_EDGES: usize = 1 << 22;
/// Coarsening stops at this many vertices, or this many for each part, up to a limit.
pub const COARSE_VERTICES: usize = 1 << 13;
pub const COARSE_VERTICES_PER_PART: usize = 96;
pub const MOST_COARSE_VERTICES: usize = 1 << 19;
/// It goes on while there are more than this many edges for each of those vertices.
pub const COARSE_EDGES_PER_VERTEX: usize = 8;
/// A cluster may weigh this many times the mean at which coarsening stops.
pub const HEAVIEST_CLUSTER: u64 = 8;
/// The pieces of trees that exceed that draw their numbers from this many, so that few coincide.
pub const PIECE_NUMBERS_PER_VERTEX: usize = 8;
pub const MOST_PIECE_NUMBERS: usize = 1 << 20;
/// A level that keeps more than this percentage of vertices plus edges shows that there is no small
/// cut to find. Roads and meshes keep under 50.
pub const STALLED_PERCENT: usize = 80;

/// A rough partition starts from about this many runs of consecutive vertices, and coarsens further.
pub const ROUGH_RUNS: usize = 1 << 19;
pub const ROUGH_COARSE_VERTICES: usize = 1 << 11;
pub const LEAST_RUNS_PER_PART: usize = 64;
/// The first try's room for the edges between runs.
pub const SLOTS_PER_RUN: usize = 12;
/// Workers share the pass over the input if it has this many edges a run, so that they send little.
pub const SHARED_ABOVE_EDGES_PER_RUN: usize = 256;
/// Edges sampled to tell whether vertex numbers have locality, and the percentage that must be short.
pub const LOCALITY_SAMPLES: usize = 1024;
pub const SHORT_PERCENT: usize = 90;

/// Without runs, a graph is sampled down to this many edges, or this many a vertex if that is more.
/// That is enough for a mesh or a neighbour graph to keep its shape.
pub const SAMPLED_EDGES: usize = 1 << 26;
pub const SAMPLED_EDGES_PER_VERTEX: usize = 4;

/// Vertices up to this many edges from the cut may move.
pub const BAND_WIDTH: usize = 2;
/// Refinement of a level ends after this many rounds, or this many that have not lowered the cut by
/// one part in this many.
pub const REFINE_ROUNDS: u64 = 32;
pub const FRUITLESS_ROUNDS: u64 = 6;
pub const FRUITFUL_SHARE: u64 = 1000;
/// It also ends when its rounds have visited this many edges, or twice the level's if that is more.
pub const REFINE_EDGES: usize = 1 << 21;
