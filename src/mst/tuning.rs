//! Constants that set the speed. None of them changes an answer.

/// Above this many edges a vertex, the light edges are solved first and the rest filtered.
const FILTER_ABOVE_EDGES_PER_VERTEX: f64 = 2.0;

/// Enough for most vertices to end in one component, which then swallows most heavy edges.
const LIGHT_EDGES_PER_VERTEX: f64 = 1.15;

/// Weights sampled to find the light edges.
pub const SAMPLES: usize = 1024;

/// A warp's range of the edge list is at most this long at first. Short ones keep the part of the
/// graph that is being worked on within the L2 cache.
pub const LONGEST_GPU_SEGMENT: usize = 1024;

/// Edges or components in one task of the CPU back end.
pub const CPU_TASK: usize = 1 << 14;

/// The rank among the samples of the heaviest light edge, if filtering pays.
pub fn light_rank(vertices: u32, edges: usize) -> Option<usize> {
    let vertices_per_edge = f64::from(vertices) / edges as f64;
    (vertices_per_edge * FILTER_ABOVE_EDGES_PER_VERTEX < 1.0)
        .then_some((LIGHT_EDGES_PER_VERTEX * vertices_per_edge * SAMPLES as f64) as usize)
}

/// How many of the lightest edges to solve first.
pub fn light_edges(vertices: u32) -> usize {
    (LIGHT_EDGES_PER_VERTEX * f64::from(vertices)) as usize
}

/// Shares that need more windows, for lack of room, are first reduced to their forests. That takes about as
/// long as this many windows.
pub const MOST_SHARED_WINDOWS: usize = 16;

/// With more arcs a vertex, mirror copies included, a window is less work than a share.
pub const CONTRACTED_UP_TO_ARCS_PER_VERTEX: u64 = 8;

/// Above this many edges a vertex, streaming keeps so little that a partition cannot pay.
pub const PARTS_UP_TO_EDGES_PER_VERTEX: u64 = 4;
/// Nor can it beside windows, unless the forest fills more than this many of them.
pub const FEW_WINDOWS: u64 = 4;

/// More parts than this are solved several at a time, where they fit.
pub const MOST_BATCHES: usize = 256;

/// The edges of a streamed chunk. Each solve goes over the forest again, so a chunk outweighs that,
/// but the first chunk's copy and the last one's solve overlap with nothing.
pub fn streamed_chunk(forest: u64) -> u64 {
    (3 * forest).max(1 << 23)
}

/// What the two chunks of a pass that only filters edges may take of a device's memory.
pub fn chunk_bytes(memory: u64) -> u64 {
    (memory / 6).min(256 << 20)
}

/// Edges sampled to cut the order of all edges into windows.
pub const WINDOW_SAMPLES: usize = 1 << 14;

/// Edges sampled for each worker, to cut a window into slices.
pub const SAMPLES_A_SLICE: usize = 512;

/// On the host, a window is at least this share of the edges, which bounds the passes.
pub const HOST_WINDOWS: usize = 16;

/// Much more than an edge a vertex mostly takes edges that a smaller window would have ruled out.
pub fn useful_window(vertices: u32) -> usize {
    (2 * vertices as usize).max(1 << 20)
}
