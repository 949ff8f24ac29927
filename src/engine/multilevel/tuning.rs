//! Constants that may change a partition, never its validity.

/// The host can take a graph of this many vertices, or this many for each part if that is more.
pub const HOST_VERTICES: usize = 1 << 16;
pub const HOST_VERTICES_PER_PART: usize = 256;
/// If coarsening stalls, it may also have this many edges for each of those vertices.
pub const HOST_EDGES_PER_VERTEX: usize = 8;
/// A graph that small goes to the host at once, unless it has more edges than this.
pub const HOST_EDGES: usize = 1 << 22;
/// A device coarsens to this many vertices, or this many for each part, unless it stalls.
pub const COARSE_VERTICES: usize = 1 << 13;
pub const COARSE_VERTICES_PER_PART: usize = 96;
/// A cluster may weigh this many times the mean at which coarsening stops.
pub const HEAVIEST_CLUSTER: u64 = 8;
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
/// Refinement of a level ends after this many rounds, or this many without a better cut.
pub const REFINE_ROUNDS: u64 = 32;
pub const FRUITLESS_ROUNDS: u64 = 6;
/// It fills a part to at most this much over its share, in thousandths.
pub const SLACK_PERMILLE: u64 = 30;
